"""The long-run solution of a Markov chain.

A solution x balances each state's flows: x[s] * (its rates out) = the sum of x[r] * rate(r, s).
Over the tangible states it is the share of time, and sums to 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tez2gspn.solvers.exact.budget import Budget
from tez2gspn.solvers.native.kernels import Kernel, Records
from tez2gspn.solvers.options import Progress
from tez2gspn.solvers.rewards import Floats

_DIRECT_STATES = 5_000
_DIRECT_WORK = 2e10  # states * bandwidth ** 2, the cost of a banded LU
_DIRECT_ENTRIES = 3e7  # states * bandwidth, its size
_WORK_IN_A_SECOND = 1e9  # an LU cannot be interrupted, so it must be sure to end in time
_RESIDUAL = 1e-9


@dataclass(frozen=True)
class Chain:
    """The edges of state s are `starts[s]` to `starts[s + 1]`. State 0 is the initial one."""

    starts: Records
    targets: Records
    rates: Floats
    tangible: Records


@dataclass(frozen=True)
class LongRun:
    """Where the chain ends up. It is absorbed in a dead state with some probability, and
    where that is 1, after a mean time."""

    solution: Floats
    absorption_probability: float = 0.0
    absorption_time: float = 0.0


class TimelessError(Exception):
    """The chain can end up among states that take no time."""


def load_kernels(progress: Progress) -> None:
    starts, targets, rates = np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0)
    _one_pass.prepare((starts, targets, rates, rates, targets, targets), progress)
    _sweep.prepare((starts, targets, rates, rates, rates), progress)
    uniformized.prepare((starts, targets, rates, rates, starts, rates), progress)


def long_run(chain: Chain, budget: Budget, size: int) -> LongRun:
    """`size` is the bytes that the chain and its markings take already."""
    count = len(chain.tangible)
    solution, pending, order = np.zeros(count), np.zeros(count, np.int32), np.zeros(count, np.int32)
    if _one_pass(chain.starts, chain.targets, chain.rates, solution, pending, order):
        return LongRun(_normalized(solution, chain.tangible))
    budget.check(count, size + 120 * count + 80 * len(chain.targets))  # SciPy makes copies
    return _by_classes(chain, budget)


@Kernel
def _one_pass(
    starts: Records, targets: Records, rates: Floats, x: Floats, pending: Records, order: Records
) -> bool:
    """Solve in topological order, if every path returns to state 0 and every cycle meets it."""
    for edge in range(len(targets)):
        pending[targets[edge]] += 1
    x[0], listed = 1.0, 1
    for position in range(len(x)):
        state = order[position]
        if position == listed or starts[state] == starts[state + 1]:
            return False
        leaving = 0.0
        for edge in range(starts[state], starts[state + 1]):
            leaving += rates[edge]
        x[state] /= leaving
        for edge in range(starts[state], starts[state + 1]):
            target = targets[edge]
            if target != 0:
                x[target] += x[state] * rates[edge]
                pending[target] -= 1
                if pending[target] == 0:
                    order[listed] = target
                    listed += 1
    return True


def _by_classes(chain: Chain, budget: Budget) -> LongRun:
    """Solve each closed class of states, and weigh it by the chance of ending up there."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    count = len(chain.tangible)
    sources = np.repeat(np.arange(count), np.diff(chain.starts))
    matrix = sparse.csr_array((chain.rates, (sources, chain.targets)), shape=(count, count))
    classes, class_of = connected_components(matrix, connection="strong")
    is_open = np.zeros(classes, np.bool_)
    is_open[class_of[sources[class_of[sources] != class_of[chain.targets]]]] = True
    transient = is_open[class_of]
    chance, lifetime = np.ones(classes), 0.0
    if transient.any():
        # Sent back to the start whenever it leaves them, the transient states form a class too.
        inside, local = transient[sources], np.cumsum(transient) - 1
        ends = np.where(transient[chain.targets], local[chain.targets], 0)
        size = int(transient.sum())
        edges = chain.rates[inside], (local[sources[inside]], ends[inside])
        x = np.zeros(count)
        x[transient] = _stationary(sparse.csr_array(edges, shape=(size, size)), budget)
        leaving = x[sources] * chain.rates * ~transient[chain.targets]
        chance = np.bincount(class_of[chain.targets], leaving, classes) / leaving.sum()
        lifetime = float(x[chain.tangible].sum() / leaving.sum())
    dead = np.diff(chain.starts) == 0
    solution = np.where(dead, chance[class_of], 0.0)
    living = np.flatnonzero(~transient & ~dead)
    living = living[np.argsort(class_of[living], kind="stable")]
    for members in np.split(living, np.flatnonzero(np.diff(class_of[living])) + 1):
        if len(members):
            budget.check(count)
            x = _stationary(matrix[members][:, members], budget)
            solution[members] = (
                _normalized(x, chain.tangible[members]) * chance[class_of[members[0]]]
            )
    absorbed = float(solution[dead].sum()) if len(living) else 1.0
    return LongRun(solution, absorbed, lifetime)


def _normalized(x: Floats, tangible: Records) -> Floats:
    if not tangible.any():
        raise TimelessError
    return x / float(x[tangible].sum())


def _stationary(rates: Any, budget: Budget) -> Floats:
    """For an irreducible chain: Gauss-Seidel, or LU where that is cheap. Both are checked."""
    from scipy import sparse
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    count = rates.shape[0]
    if count == 1:
        return np.ones(1)
    rates = (rates - sparse.diags_array(rates.diagonal())).tocsr()
    leaving, entering = rates.sum(axis=1), rates.T.tocsr()
    arrays = entering.indptr.astype(np.int64), entering.indices.astype(np.int32), entering.data

    def balanced(x: Floats) -> bool:
        residual = np.abs(entering @ x - leaving * x).sum()
        return bool(residual <= _RESIDUAL * (leaving * x).sum() and x.min() > -1e-12)

    x, change = np.full(count, 1 / count), np.inf
    rounds = 0
    while True:
        before = x.copy()
        for _ in range(5):
            budget.check(count)
            _sweep(*arrays, leaving, x)
        swept = x / x.sum()
        _sweep(*arrays, leaving, x)
        x = (swept + x / x.sum()) / 2  # two sweeps in a row, averaged, cannot swing
        last, change = change, float(np.abs(x - before).sum())
        # What is left to go is the sum of a geometric series of changes.
        if (change < 1e-14 or change < 1e-11 * (1 - change / last)) and balanced(x):
            return np.asarray(x)
        if rounds == (0 if count <= _DIRECT_STATES else 60):
            position = np.argsort(reverse_cuthill_mckee(rates))
            rows, columns = rates.nonzero()
            band = float(np.abs(position[rows] - position[columns]).max())
            work = min(_DIRECT_WORK, _WORK_IN_A_SECOND * budget.seconds_left)
            is_cheap = count * band**2 < work and count * band < _DIRECT_ENTRIES
            if is_cheap or (count <= _DIRECT_STATES and budget.seconds_left > count**3 / 1e10):
                direct = _factorized((entering - sparse.diags_array(leaving)).tocsc(), x)
                if balanced(direct):
                    return direct
        rounds += 1


def _factorized(balance: Any, guess: Floats) -> Floats:
    """Fix the likeliest state at 1, which keeps the others in range, and solve for them."""
    from scipy.sparse.linalg import splu

    x = guess
    for _ in range(3):
        pivot = int(np.argmax(np.abs(np.nan_to_num(x))))
        rest = np.arange(len(x)) != pivot
        x = np.ones(len(x))
        try:
            x[rest] = splu(balance[rest][:, rest]).solve(-balance[:, [pivot]].toarray()[rest, 0])
        except RuntimeError:  # singular in floating point
            return guess
        if np.abs(x).max() < 1e3:
            return x / float(x.sum())
    return guess


@Kernel
def _sweep(starts: Records, sources: Records, rates: Floats, leaving: Floats, x: Floats) -> int:
    for state in range(len(x)):
        inflow = 0.0
        for edge in range(starts[state], starts[state + 1]):
            inflow += x[sources[edge]] * rates[edge]
        # Denormal numbers are slow, and an overflow would spoil the next normalization.
        x[state] = min(max(inflow / leaving[state], 1e-250), 1e250)
    return 0


@Kernel
def uniformized(
    starts: Records, targets: Records, chances: Floats, x: Floats, window: Records, left: Floats
) -> int:
    """Take an even number of steps, note the chance that is `left` after each, and count the work.

    The two halves of `x` take turns. Only the `window` of states that have any chance is visited,
    which in a long chain is a small part.
    """
    count, work = len(starts) - 1, 0
    for step in range(len(left)):
        now = count * (step & 1)
        low, high, total = count, 0, 0.0
        for state in range(window[0], window[1]):
            chance, x[now + state] = x[now + state], 0.0
            if chance > 1e-22:
                for edge in range(starts[state], starts[state + 1]):
                    target = int(targets[edge])
                    x[count - now + target] += chance * chances[edge]
                    total += chance * chances[edge]
                    low, high = min(low, target), max(high, target + 1)
                work += starts[state + 1] - starts[state]
            work += 1
        window[0], window[1], left[step] = low, high, total
    return work

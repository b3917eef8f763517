"""What the state equation rules out: a marking is the initial one plus the changes of firings.

It knows nothing of order, priorities or times, so what it cannot reach, the net cannot either.
"""

import ctypes
import math
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np
from scipy import optimize, sparse

from tez2gspn.metamodels.net import Net
from tez2gspn.transforms.incidence import by_place, incidence

_INFEASIBLE, _MOST_BRANCHES = 2, 200
_LARGEST_BOUND, _LARGEST = 10**7, 10**9  # more would drown the solver's tolerances


@contextmanager
def _off_standard_output() -> Iterator[None]:
    """Where HiGHS repairs a whole-number solution it prints a line, which would spoil the JSON.

    The stream is the whole process's, so only the main thread diverts it, to standard error.
    """
    has_streams = os.name == "posix" and sys.__stdout__ and sys.__stderr__
    if not has_streams or threading.current_thread() is not threading.main_thread():
        yield
        return
    kept = os.dup(1)
    try:
        os.dup2(2, 1)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


class StateEquation:
    """A program that is not solved within `seconds` rules nothing out."""

    def __init__(self, net: Net, seconds: float) -> None:
        self._net, self._seconds = net, seconds
        self._row = {place.id: number for number, place in enumerate(net.places)}
        self._initial = np.array([place.tokens for place in net.places], float)
        self._changes = incidence(net)

    def bounds(self, places: list[str]) -> dict[str, int]:
        """The most tokens in those of these places that have a bound."""
        found, ends = {}, perf_counter() + self._seconds
        for place in places:
            if (left := ends - perf_counter()) <= 0:
                break
            row = self._row[place]
            best = optimize.milp(
                -self._changes[[row]].toarray()[0],
                constraints=optimize.LinearConstraint(self._changes, -self._initial),
                options={"time_limit": left},
            )
            if best.success:
                found[place] = math.floor((self._initial[row] - best.fun) * (1 + 1e-9) + 1e-6)
        return found

    @_off_standard_output()
    def rules_out_deadlock(self, bounds: Mapping[str, int]) -> bool:
        """Whether every solution enables some transition.

        The unknowns are the firings, the marking, and for each arc whether it blocks.
        """
        if max(self._initial.max(), abs(self._changes).max()) > _LARGEST:
            return False
        transitions, places = self._net.transitions, len(self._row)
        arcs: dict[tuple[str, int, bool], list[int]] = defaultdict(list)
        for number, t in enumerate(transitions):
            for inhibits, some in enumerate((t.takes, t.inhibitors)):
                for place, weight in some.items():
                    arcs[place, weight, bool(inhibits)].append(number)
        blocks = sparse.dok_array((len(transitions), len(arcs)))
        tokens, slack, most = [], [], []
        for column, ((place, weight, inhibits), blocked) in enumerate(arcs.items()):
            blocks[blocked, column] = 1
            bound = bounds.get(place, math.inf)
            tokens.append({place: -1 if inhibits else 1})
            slack.append(
                weight if inhibits else bound - weight + 1 if bound <= _LARGEST_BOUND else 0
            )
            most.append(0 if inhibits else bound)
        parts: Any = [
            [-self._changes, sparse.eye_array(places), None],
            [None, by_place(self._net, tokens).T, sparse.diags_array(np.array(slack, float))],
            [None, None, blocks],
        ]
        matrix: Any = sparse.block_array(parts)
        low = [*self._initial, *[-math.inf] * len(arcs), *[1] * len(transitions)]
        high = [*self._initial, *most, *[math.inf] * len(transitions)]
        limits = [math.inf] * (len(transitions) + places) + [1] * len(arcs)
        for whole in (0, 1):  # fractions of firings are quicker, and whole ones rule out more
            solution = optimize.milp(
                np.zeros(len(limits)),
                integrality=np.repeat([whole, 1], [len(transitions), places + len(arcs)]),
                bounds=optimize.Bounds(0, limits),
                constraints=optimize.LinearConstraint(matrix, low, high),
                options={"time_limit": self._seconds, "node_limit": _MOST_BRANCHES},
            )
            if not solution.success:
                break
        return bool(solution.status == _INFEASIBLE)

    def throughput(self, ends: set[str]) -> tuple[float, dict[str, float]] | None:
        """The most that the `ends` can fire in a second, and the invariant that holds them to it.

        This is the linear program of Campos and Silva. The rates balance each place, and by
        Little's law the mean marking, which solves the equation too, holds each busy server's
        tokens. The prices of those tokens are the weights of the invariant.
        """
        transitions, takers = self._net.transitions, defaultdict(list)
        rivals = defaultdict(list)
        for number, t in enumerate(transitions):
            for place in t.changes.keys() & t.takes.keys():
                takers[place].append(t)
            if not (t.delay and t.takes):  # a choice by weight, or the rates of arrivals
                key = frozenset(t.takes.items()), frozenset(t.inhibitors.items()), t.priority
                rivals[key].append((number, 1 / t.delay.mean if t.delay else t.weight))
        held = []
        for t in transitions:
            seconds = 0.0
            if t.delay and all(takers[place] == [t] for place in t.takes):  # never cut short
                least = min(factor for _, factor in t.slowdown.points) if t.slowdown else 1
                seconds = t.delay.mean * least
            held.append({place: weight * seconds for place, weight in t.takes.items()})
        pairs = [(some[0], other) for some in rivals.values() for other in some[1:]]
        ratios = sparse.dok_array((len(pairs), len(transitions)))
        for row, ((a, weight_a), (b, weight_b)) in enumerate(pairs):
            ratios[row, a], ratios[row, b] = weight_b / weight_a, -1
        balance, count = sparse.vstack([self._changes, ratios]), len(transitions)
        signs: list[tuple[float | None, None]] = [(0, None)] * count
        signs += [(None, None)] * count
        upper: Any = sparse.hstack([by_place(self._net, held), -self._changes])
        equal: Any = sparse.hstack([balance, sparse.csr_array(balance.shape)])
        best: Any = optimize.linprog(
            [-float(t.id in ends) for t in transitions] + [0] * count,
            upper,
            self._initial,
            equal,
            np.zeros(balance.shape[0]),
            signs,
            options={"time_limit": 5 * self._seconds},
        )
        if not (best.success and best.fun < 0):
            return None
        prices = zip(self._row, (-best.ineqlin.marginals).tolist(), strict=True)
        return -best.fun, {place: price for place, price in prices if price > 0}

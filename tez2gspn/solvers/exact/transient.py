"""The distribution of a response time, by following one job through the Markov chain.

The chain gets a layer for each position that the job can have in its queue, and one for each copy
of its subnet that can run it. The job's end leaves them. Uniformization then gives the chance that
it is still there after each step of a Poisson process.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse, special
from scipy.sparse.csgraph import breadth_first_order

from tez2gspn.metamodels.measures import Measures, Name, Span
from tez2gspn.solvers.exact.graph import Graph
from tez2gspn.solvers.exact.markov import Chain, uniformized
from tez2gspn.solvers.rewards import Floats

_MOST_EDGES = 10**7
_MOST_STEPS = 2**24
_TAIL = 1e-12  # the chance that is left when the steps end


@dataclass(frozen=True, eq=False)
class PhaseType:
    """`left[k]` is the chance that the job has not ended after k steps, which come at `rate`."""

    left: Floats
    rate: float

    @property
    def mean(self) -> float:
        return float(self.left.sum() / self.rate)

    def chance(self, seconds: float) -> float:
        """That the job ends within this time."""
        steps = min(self.rate * seconds, 4.0 * len(self.left) + 1000)
        reach = 9 * math.sqrt(steps) + 30
        k = np.arange(max(int(steps - reach), 0), int(steps + reach))
        poisson = np.exp(special.xlogy(k, steps) - steps - special.gammaln(k + 1))
        return float(poisson @ (1 - self.left.take(k, mode="clip")) / poisson.sum())

    def percentile(self, percent: float) -> float:
        share, latest = percent / 100, (2 * len(self.left) + 100) / self.rate
        if not self.chance(0) < share < 1 - _TAIL:
            return 0.0 if share <= self.chance(0) else math.inf
        return float(optimize.brentq(lambda t: self.chance(t) - share, 0, latest, rtol=1e-12))

    def curve(self, points: int) -> list[tuple[float, float]]:
        """Evenly spaced times, each with its `chance`, over all but the two far ends."""
        times = np.linspace(self.percentile(0.01), self.percentile(99.99), points).tolist()
        return [(time, self.chance(time)) for time in times]

    def bins(self) -> tuple[Floats, Floats]:
        """As a histogram of a million jobs."""
        times, chances = np.array(self.curve(4000)).T
        return (times[1:] + times[:-1]) / 2, 1e6 * np.diff(chances)


class _Route(NamedTuple):
    """The transitions that submit a job, and for each copy those that admit and that end it."""

    submit: tuple[str, ...]
    wait: Span | None
    copies: list[tuple[tuple[str, ...], tuple[str, ...]]]


def _route(measures: Measures, name: Name) -> _Route:
    copies, wait = [], None
    for last in (span for span in measures.spans if span.name == name):
        first = last
        while first.continues and measures.span[first.continues] not in measures.waits:
            first = measures.span[first.continues]
        wait = measures.span[first.continues] if first.continues else None
        copies.append((first.begin, last.end))
    return _Route(wait.begin if wait else copies[0][0], wait, copies)


def response_time(
    graph: Graph, chain: Chain, solution: Floats, measures: Measures, name: Name, work: float
) -> PhaseType | None:
    """None where it takes more than this `work`, which is counted in edges."""
    route = _route(measures, name)
    marks = [route.submit, *(transitions for copy in route.copies for transitions in copy)]
    if len(marks) > 63 or len(chain.targets) > min(_MOST_EDGES, work / 500):
        return None
    fired, waiting = graph.marks(marks, measures.spans.index(route.wait) if route.wait else None)
    if (waiting.max() + len(route.copies)) * len(chain.targets) > _MOST_EDGES:
        return None
    rates, states = _layers(chain, solution, len(route.copies), fired, waiting)
    leaving = np.bincount(_sources(chain), chain.rates)[states]
    rates = _without_vanishing(rates, leaving, tangible := chain.tangible[states])
    rate = float(leaving[tangible].max())
    steps = (rates[1:] / rate + sparse.diags_array(1 - leaving[tangible] / rate)).tocsr()
    x = np.append(rates[:1].toarray()[0], np.zeros(steps.shape[0]))
    arrays = steps.indptr.astype(np.int64), steps.indices.astype(np.int32), steps.data, x
    window, left = np.array([0, steps.shape[0]], np.int64), [np.array([x.sum()])]
    while left[-1][-1] > _TAIL:
        left.append(np.zeros(64))
        work -= uniformized(*arrays, window, left[-1]) + 10_000
        if work < 0 or 64 * len(left) > _MOST_STEPS or graph.budget.seconds_left < 0:
            return None
    return PhaseType(np.concatenate(left), rate)


def _sources(chain: Chain) -> Any:
    return np.repeat(np.arange(len(chain.tangible)), np.diff(chain.starts))


def _layers(chain: Chain, solution: Floats, copies: int, fired: Any, waiting: Any) -> Any:
    """The rates among the layers' states that a job can reach, and the chain's state of each.

    Before them come a row and a column for the job's submission. The layers of the copies are
    first, and then those of the positions.
    """
    count, sources, targets = len(chain.tangible), _sources(chain), chain.targets.astype(np.int64)
    admits, ends = ([fired >> 2 * c + bit & 1 == 1 for c in range(copies)] for bit in (1, 2))
    admitted, copy = np.sum(admits, axis=0), np.argmax(admits, axis=0)

    def entering(position: Any) -> Any:
        return 1 + targets + count * np.where(position > 0, copies + position - 1, copy)

    flows = solution[sources] * chain.rates * (fired & 1)
    parts = [(flows / flows.sum(), 0 * sources, entering(waiting[targets]))]
    for layer in range(copies + waiting.max()):
        rows, position = 1 + sources + count * layer, layer - copies + 1
        if position > 0:
            parts.append((chain.rates, rows, entering(position - admitted)))
        else:
            parts.append((chain.rates * ~ends[layer], rows, 1 + targets + count * layer))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    size = 1 + count * (len(parts) - 1)
    rates = sparse.csr_array((values, (rows, columns)), shape=(size, size))
    rates.eliminate_zeros()
    order = breadth_first_order(rates, 0, return_predecessors=False)
    return rates[order][:, order], (order[1:] - 1) % count


def _without_vanishing(rates: Any, leaving: Floats, tangible: Any) -> Any:
    """Follow each edge on to the states that take time. The submission keeps only its row."""
    onwards = sparse.diags_array(~tangible / leaving) @ rates[1:, 1:]
    onwards += sparse.diags_array(tangible * 1.0)
    rates = rates[np.append(True, tangible)][:, 1:]
    while (rates @ (~tangible * 1.0) > _TAIL * rates.sum(axis=1)).any():
        rates = rates @ onwards
    return rates[:, tangible]

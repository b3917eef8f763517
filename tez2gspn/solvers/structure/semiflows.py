"""Minimal place and transition invariants, by Farkas' algorithm in whole numbers."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle, islice, product
from time import perf_counter
from typing import NamedTuple

from tez2gspn.metamodels.net import Net

# A net can have exponentially many invariants, as a DAG has paths. So one step may make only so
# many rows, and fewer where the net is large and each row can be long.
_MOST_ROWS, _MOST_ENTRIES = 1_000, 50_000

Weights = dict[str, int]


class Semiflows(NamedTuple):
    """Where they are too many, `found` has only some, and those need not be minimal."""

    found: list[Weights]
    are_all: bool


class _Row(NamedTuple):
    """A sum of nodes, and what is `left` of the columns that must cancel."""

    weights: Weights
    left: Weights


def of_places(net: Net, seconds: float) -> Semiflows:
    matrix: dict[str, Weights] = {place.id: {} for place in net.places}
    for t in net.transitions:
        for place, change in t.changes.items():
            matrix[place][t.id] = change
    return _Farkas(matrix).solve(seconds)


def of_transitions(net: Net, seconds: float) -> Semiflows:
    return _Farkas({t.id: t.changes for t in net.transitions}).solve(seconds)


class _Farkas:
    def __init__(self, matrix: Mapping[str, Weights]) -> None:
        self._order = {node: number for number, node in enumerate(matrix)}
        self._rows: dict[int, _Row] = {}
        self._signs: dict[str, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
        self._by_first: dict[str, set[int]] = defaultdict(set)
        self._columns: list[tuple[int, int, str]] = []  # a heap, whose costs may be out of date
        self._lengths: dict[str, int] = defaultdict(int)  # of the rows that have each column
        self._made = 0
        self._replace([], [_Row({node: 1}, left) for node, left in matrix.items()])

    def solve(self, seconds: float) -> Semiflows:
        """Cancel one column after another, each time the one that adds the fewest rows."""
        rows, are_all = self._rows, True
        most = min(_MOST_ROWS, _MOST_ENTRIES // len(self._order))
        ends = perf_counter() + seconds
        while self._columns and perf_counter() < ends:
            growth, _, column = entry = heapq.heappop(self._columns)
            if entry != self._cost(column):
                continue
            gains, losses = map(sorted, self._signs[column])
            pairs = None
            if growth <= (5 * most if are_all else 0):
                pairs = [pair for pair in product(gains, losses) if self._is_minimal(*pair)]
            if pairs is None or len(pairs) > max(most, len(gains) + len(losses)):
                # Each row still gets a partner, so that most nodes stay covered.
                each = zip(cycle(gains), cycle(losses))
                pairs, are_all = list(islice(each, max(len(gains), len(losses)))), False
            self._replace(gains + losses, [_sum(rows[a], rows[b], column) for a, b in pairs])
        place = self._order.__getitem__
        ready = [row.weights for row in rows.values() if not row.left]
        found = [{node: weights[node] for node in sorted(weights, key=place)} for weights in ready]
        found.sort(key=lambda weights: [*map(place, weights)])
        return Semiflows(found, are_all and len(ready) == len(rows))

    def _cost(self, column: str) -> tuple[int, int, str]:
        """Short rows go first, so that a long one is made by halves and not node by node."""
        gains, losses = map(len, self._signs[column])
        return gains * losses - gains - losses, self._lengths[column], column

    def _is_minimal(self, a: int, b: int) -> bool:
        nodes = self._rows[a].weights.keys() | self._rows[b].weights.keys()
        others = (n for node in nodes for n in self._by_first[node] if n not in (a, b))
        return not any(self._rows[n].weights.keys() <= nodes for n in others)

    def _replace(self, old: list[int], new: list[_Row]) -> None:
        changed: set[str] = set()
        for number in old:
            row = self._rows.pop(number)
            self._by_first[next(iter(row.weights))].remove(number)
            for column, value in row.left.items():
                self._signs[column][value < 0].remove(number)
                self._lengths[column] -= len(row.weights)
            changed.update(row.left)
        for number, row in enumerate(new, self._made):
            self._rows[number] = row
            self._by_first[next(iter(row.weights))].add(number)
            for column, value in row.left.items():
                self._signs[column][value < 0].add(number)
                self._lengths[column] += len(row.weights)
            changed.update(row.left)
        self._made += len(new)
        for column in changed:
            heapq.heappush(self._columns, self._cost(column))


def _sum(gain: _Row, loss: _Row, column: str) -> _Row:
    a, b = -loss.left[column], gain.left[column]
    weights, left = (
        {key: value for key in x | y if (value := a * x.get(key, 0) + b * y.get(key, 0))}
        for x, y in zip(gain, loss, strict=True)
    )
    common = math.gcd(*weights.values())
    return _Row(*({key: n // common for key, n in each.items()} for each in (weights, left)))

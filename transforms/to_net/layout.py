"""Positions for the drawing.

Each box is laid out on its own, with its tokens flowing from left to right, and the boxes stand in
columns. An automatic layout of the whole net would be ruined by the host's place, which every
vertex touches.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

Cell = tuple[int, int]

_CELL_WIDTH, _CELL_HEIGHT = 96, 80


def arrange(
    boxes: Iterable[tuple[int, Sequence[str]]], successors: Mapping[str, Sequence[str]]
) -> dict[str, tuple[float, float]]:
    """Each node's position, from each box's column and nodes, and from where tokens flow."""
    columns = defaultdict(list)
    for column, nodes in boxes:
        if nodes:
            inside = set(nodes)
            onward = (tuple(s for s in successors.get(node, ()) if s in inside) for node in nodes)
            columns[column].append(_cells(tuple(nodes), tuple(onward)))
    positions: dict[str, tuple[float, float]] = {}
    left = 1
    for _, stacked in sorted(columns.items()):
        top = 1
        for cells in stacked:
            for node, (x, y) in cells.items():
                positions[node] = (left + x) * _CELL_WIDTH, (top + y) * _CELL_HEIGHT
            top += max(y for _, y in cells.values()) + 2
        left += max(x for cells in stacked for x, _ in cells.values()) + 2
    return positions


@lru_cache(maxsize=256)  # the points of a sweep have the same boxes
def _cells(nodes: tuple[str, ...], successors: tuple[tuple[str, ...], ...]) -> dict[str, Cell]:
    """A node stands right of what feeds it, in the row of the first of those if that is free."""
    onward: dict[str, Sequence[str]] = dict(zip(nodes, successors, strict=True))
    order = _flow_order(nodes, onward)
    index = {node: number for number, node in enumerate(order)}
    onward = {node: [s for s in onward[node] if index[s] > index[node]] for node in nodes}
    column = dict.fromkeys(nodes, 0)
    feeder: dict[str, int] = {}
    for node in order:
        for successor in onward[node]:
            column[successor] = max(column[successor], column[node] + 1)
    for node in reversed(order):  # what nothing feeds moves up to what it feeds
        if onward[node]:
            column[node] = min(column[successor] for successor in onward[node]) - 1
    cells: dict[str, Cell] = {}
    free_row: dict[int, int] = defaultdict(int)
    for node in nodes:
        row = max(feeder.get(node, 0), free_row[column[node]])
        cells[node], free_row[column[node]] = (column[node], row), row + 1
        for successor in onward[node]:
            feeder.setdefault(successor, row)
    return cells


def _flow_order(nodes: Sequence[str], onward: Mapping[str, Sequence[str]]) -> list[str]:
    """Reverse postorder: only an arc that closes a cycle leads backwards in it."""
    finished, seen = [], set()
    for root in nodes:
        stack = [] if root in seen else [(root, iter(onward[root]))]
        seen.add(root)
        while stack:
            node, rest = stack[-1]
            successor = next((s for s in rest if s not in seen), None)
            if successor is None:
                finished.append(node)
                stack.pop()
            else:
                seen.add(successor)
                stack.append((successor, iter(onward[successor])))
    return finished[::-1]

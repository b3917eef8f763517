"""Positions for the drawing.

Each pattern places its own nodes on the grid of a box, and the boxes stand in columns by the
depth of their vertex. An automatic layout of the whole net would be ruined by the host's place,
which every vertex touches.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Cell = tuple[int, int]

_CELL_WIDTH, _CELL_HEIGHT = 96, 80
_ROWS_IN_A_LANE = 4


@dataclass(eq=False)
class Box:
    label: str
    prefix: str
    column: int
    cells: set[Cell] = field(default_factory=set)
    _next_row: dict[Cell, int] = field(default_factory=dict)

    def claim(self, at: Cell, lane: int) -> Cell:
        """The cell that was asked for, or the first free one below it."""
        wanted = column, row = at[0], at[1] + lane * _ROWS_IN_A_LANE
        row = self._next_row.get(wanted, row)
        while (column, row) in self.cells:
            row += 1
        self._next_row[wanted] = row + 1
        self.cells.add((column, row))
        return column, row


def arrange(boxes: Sequence[Box]) -> Callable[[Box, Cell], tuple[float, float]]:
    """Where each cell is drawn. Rows and columns that a box leaves empty take no room."""
    columns = defaultdict(list)
    for box in boxes:
        columns[box.column].append(box)
    xs: dict[Box, dict[int, int]] = {}
    ys: dict[Box, dict[int, int]] = {}
    left = 1
    for _, stacked in sorted(columns.items()):
        top = 1
        for box in stacked:
            xs[box] = {c: n for n, c in enumerate(sorted({c for c, _ in box.cells}), left)}
            ys[box] = {r: n for n, r in enumerate(sorted({r for _, r in box.cells}), top)}
            top += len(ys[box]) + 1
        left += max(len(xs[box]) for box in stacked) + 1
    return lambda box, cell: (xs[box][cell[0]] * _CELL_WIDTH, ys[box][cell[1]] * _CELL_HEIGHT)

"""The charts of a sweep."""

import math
from itertools import cycle
from typing import Any

import numpy as np
from markupsafe import Markup

from tez2gspn.questions.axes import Axis, Level, shown
from tez2gspn.questions.costs import unit_of
from tez2gspn.questions.study import Point
from tez2gspn.questions.sweep.answer import Sweep
from tez2gspn.questions.sweep.rows import Row, column
from tez2gspn.report.html.charts import FAINT, HALF, INK, PAPER, SERIES, WIDE, chart, svg
from tez2gspn.report.html.rendering import short
from tez2gspn.report.html.scales import plain_ticks, scale, thinned, whole_ticks
from tez2gspn.support.figures import number
from tez2gspn.support.tables import grouped

_MOST_CELLS = 48  # along a side of the heat map
_MOST_LABELLED = 10  # cells in a row that have room for their figures on a phone


def _by_length(swept: Sweep) -> list[int]:
    """The axes' numbers: first those of numbers, and of them the one with the most values."""
    axes = swept.study.axes

    def rank(number: int) -> tuple[bool, int]:
        count = len(axes[number].values)
        return not axes[number].is_numeric or count < 2, -count

    return sorted(range(len(axes)), key=rank)


def _position(axis: Axis, value: Level) -> float:
    return axis.values.index(value) if isinstance(value, str) else float(axis.as_typed(value))


def curves(swept: Sweep, figure: str, owners: list[str]) -> Markup:
    """A figure along the longest axis, for each of these classes and some other settings."""
    along, held = _by_length(swept)[0], unit_of(swept.subject)
    label, size = {
        "response_time": (f"response time, {swept.unit.name}", swept.unit.size),
        "core_seconds": (f"{held.name} a job", held.size),
        "cost": ("cost of a job", 1),
    }[figure]
    axis = swept.study.axes[along]
    axes, key, colours = chart(HALF, 3.3), {}, cycle(SERIES)
    heights: list[float] = []
    for setting, rows in _series(swept, along).items():
        x = [_position(axis, row.point[along]) for row in rows]
        for owner in owners:
            y, width = (
                np.array([row.figures.get(column(n, owner), math.nan) for row in rows]) / size
                for n in (figure, "half_width")
            )
            colour = key[setting or owner] = next(colours)
            axes.plot(x, y, marker="o" if len(rows) <= 40 else "", markersize=3, color=colour)
            if figure == "response_time":
                axes.fill_between(x, y - width, y + width, color=colour, alpha=0.25, lw=0)
            heights += y.tolist()
    for marked, marker in ((swept.best_row, "*"), (swept.knee, "P")):
        for owner in owners:
            if marked and (height := marked.figures.get(column(figure, owner))):
                where = _position(axis, marked.point[along]), height / size
                axes.plot(*where, marker, color=INK, markeredgecolor=PAPER, markersize=12)
    axes.set(xlabel=short(axis.title, 40), ylabel=label)
    if axis.is_numeric:
        whole_ticks(axes.xaxis, x)
    else:
        axes.set_xticks(range(len(axis.values)), [short(shown(v), 12) for v in axis.values])
    scale(axes, "y", heights)
    return svg(axes, label, key if any(key) else None)


def _series(swept: Sweep, along: int) -> dict[str, list[Row]]:
    """The rows of some settings of the other axes, the best's among them, by their label."""
    assert swept.best_row
    axes = swept.study.axes
    others = [n for n, axis in enumerate(axes) if n != along and len(axis.values) > 1]

    def setting(row: Row) -> Point:
        return tuple(row.point[n] for n in others)

    rows = sorted(swept.points, key=lambda row: _position(axes[along], row.point[along]))
    series = grouped(rows, setting)
    chosen = sorted({*thinned(sorted(series), len(SERIES) - 1), setting(swept.best_row)})

    def label(values: Point) -> str:
        most = max(32 // len(others), 8) if others else 0
        pairs = ((axes[n], value) for n, value in zip(others, values, strict=True))
        return ", ".join(f"{short(axis.name, most)} = {axis.shown(v)}" for axis, v in pairs)

    return {label(values): thinned(series[values], 600) for values in chosen}


def heat_map(swept: Sweep, owner: str) -> Markup:
    """The two longest axes. Where there are more, a cell has the fastest of its points."""
    sides, best = _by_length(swept)[:2], swept.fastest[owner].point
    values = [
        sorted({*thinned(sorted(swept.study.axes[n].values), _MOST_CELLS), best[n]}) for n in sides
    ]
    xs, ys = ({value: index for index, value in enumerate(some)} for some in values)
    grid = np.full((len(ys), len(xs)), math.nan)
    for row in swept.points:
        x, y = (row.point[side] for side in sides)
        if row.figures and x in xs and y in ys:
            grid[ys[y], xs[x]] = np.fmin(grid[ys[y], xs[x]], row.time(owner) / swept.unit.size)
    axes = chart(WIDE, min(1.9 + 0.34 * len(ys), 6))
    steep = np.nanmax(grid) > 8 * np.nanmin(grid)
    mesh = axes.pcolormesh(
        grid, cmap="viridis_r", norm="log" if steep else "linear", edgecolors="face", lw=0.3
    )
    label = f"response time, {swept.unit.name}"
    bar = axes.figure.colorbar(mesh, label=label, location="bottom", aspect=40, shrink=0.8)
    plain_ticks(bar.ax.xaxis)
    if len(xs) <= _MOST_LABELLED and len(ys) <= 16:
        _label_cells(axes, mesh, grid)
    left, bottom = xs[best[sides[0]]], ys[best[sides[1]]]
    corners = left + np.array([0, 1, 1, 0]), bottom + np.array([0, 0, 1, 1])
    axes.fill(*corners, fill=False, ec=SERIES[3], lw=2, clip_on=False)
    for axis, side, some in zip((axes.xaxis, axes.yaxis), sides, (xs, ys), strict=True):
        ticks, varied = list(some)[:: len(some) // 13 + 1], swept.study.axes[side]
        axis.set_ticks([some[v] + 0.5 for v in ticks], [short(varied.shown(v), 12) for v in ticks])
        axis.set_label_text(short(varied.name, 40))
    axes.grid(False)
    return svg(axes, "Heat map of the response time")


def _label_cells(axes: Any, mesh: Any, grid: Any) -> None:
    for (y, x), time in np.ndenumerate(grid):
        colour = FAINT if math.isnan(time) else "white" if mesh.norm(time) > 0.45 else "black"
        text = "none" if math.isnan(time) else number(float(time), 3)
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=8)

"""The charts of a sweep and of a sizing."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, NullFormatter

from tez2gspn.report.figures import number
from tez2gspn.report.html.charts import FAINT, HALF, INK, PAPER, SERIES, WIDE, chart, svg
from tez2gspn.report.html.rendering import short
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept
from tez2gspn.studies.axes import spelt
from tez2gspn.studies.study import Point
from tez2gspn.studies.sweep import Row

_MOST_CELLS = 48  # along a side of the heat map


def by_length(swept: Swept) -> list[int]:
    """The axes' numbers, the one with the most values first."""
    axes = swept.study.axes
    return sorted(range(len(axes)), key=lambda number: -len(axes[number].values))


def curves(swept: Swept, figure: str) -> Markup:
    """A figure along the longest axis, with a curve for some settings of the others."""
    assert swept.best
    along, study, is_time = by_length(swept)[0], swept.study, figure == "response_time"

    def others(row: Row) -> Point:
        return row.point[:along] + row.point[along + 1 :]

    series = defaultdict(list)
    for row in sorted(swept.rows, key=lambda row: row.point[along]):
        series[others(row)].append(row)
    chosen = sorted({*_thinned(sorted(series), len(SERIES) - 1), others(swept.best)})
    names = [axis.name for number, axis in enumerate(study.axes) if number != along]
    axes, size = chart(HALF, 3.3), swept.unit.size if is_time else 1
    lines = []
    for key in chosen:
        rows = _thinned(series[key], 600)
        x = [float(row.point[along]) for row in rows]
        y, width = (
            np.array([row.figures.get(n, math.nan) for row in rows]) / size
            for n in (figure, "half_width")
        )
        lines += axes.plot(x, y, marker="o" if len(rows) <= 40 else "", markersize=3)
        if is_time:
            axes.fill_between(
                x, y - width, y + width, color=lines[-1].get_color(), alpha=0.25, lw=0
            )
    for marked, marker in ((swept.best, "*"), (swept.thrifty, "P")):
        if marked and figure in marked.figures:
            where = float(marked.point[along]), marked.figures[figure] / size
            axes.plot(*where, marker, color=INK, markeredgecolor=PAPER, markersize=12)
    if names:
        labels = [", ".join(map(spelt, key)) for key in chosen]
        axes.legend(lines, labels, title=short(", ".join(names), 40), ncols=1 + len(lines) // 5)
    label = f"response time, {swept.unit.name}" if is_time else "core-seconds a job"
    axes.set(xlabel=short(study.axes[along].name, 40), ylabel=label)
    _scale(axes, "y", [y for line in lines for y in line.get_ydata()])
    return svg(axes, label)


def heat_map(swept: Swept) -> Markup:
    """The two longest axes. Where there are more, a cell has the fastest of its points."""
    assert swept.best
    sides, best = by_length(swept)[:2], swept.best.point
    values = [
        sorted({*_thinned(sorted(swept.study.axes[n].values), _MOST_CELLS), best[n]}) for n in sides
    ]
    xs, ys = ({value: index for index, value in enumerate(some)} for some in values)
    grid = np.full((len(ys), len(xs)), math.nan)
    for row in swept.rows:
        x, y = (row.point[side] for side in sides)
        if row.figures and x in xs and y in ys:
            grid[ys[y], xs[x]] = np.fmin(grid[ys[y], xs[x]], row.time / swept.unit.size)
    axes = chart(WIDE, min(1.2 + 0.34 * len(ys), 6))
    steep = np.nanmax(grid) > 8 * np.nanmin(grid)
    mesh = axes.pcolormesh(
        grid, cmap="viridis_r", norm="log" if steep else "linear", edgecolors="face", lw=0.3
    )
    bar = axes.figure.colorbar(mesh, label=f"response time, {swept.unit.name}", pad=0.02, aspect=14)
    _plain_ticks(bar.ax.yaxis)
    if len(xs) <= 16 and len(ys) <= 16:
        for (y, x), time in np.ndenumerate(grid):
            colour = FAINT if math.isnan(time) else "white" if mesh.norm(time) > 0.45 else "black"
            text = "cannot run" if math.isnan(time) else number(float(time), 3)
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=8)
    left, bottom = xs[best[sides[0]]], ys[best[sides[1]]]
    axes.fill(
        left + np.array([0, 1, 1, 0]),
        bottom + np.array([0, 0, 1, 1]),
        fill=False,
        ec=SERIES[3],
        lw=2,
        clip_on=False,
    )
    for axis, side, some in zip((axes.xaxis, axes.yaxis), sides, (xs, ys), strict=True):
        ticks = list(some)[:: len(some) // 17 + 1]
        axis.set_ticks([some[value] + 0.5 for value in ticks], map(spelt, ticks))
        axis.set_label_text(short(swept.study.axes[side].name, 40))
    axes.grid(False)
    return svg(axes, "Heat map of the response time")


def search(sized: Sized, close_up: bool) -> Markup:
    """The whole range, or only the dozen trials that are nearest to the answer."""
    sizing, size, axes = sized.sizing, sized.unit.size, chart(HALF, 3.2)
    trials = [trial for trial in sizing.trials if trial.result]
    fluid = _thinned(sorted(pair for pair in sizing.fluid.items() if pair[1] < math.inf), 600)
    if close_up:
        trials, fluid = sorted(trials, key=lambda t: abs(t.value - sizing.answer.value))[:12], []
    xs, ys = [float(value) for value, _ in fluid], [time / size for _, time in fluid]
    axes.plot(xs, ys, color=FAINT, linewidth=1, label="fluid engine" if fluid else None)
    axes.axhline(sizing.deadline.seconds / size, color=INK, linestyle="--", lw=1, label="deadline")
    for meets, colour, marker in ((False, SERIES[3], "s"), (True, SERIES[2], "o")):
        if some := [trial for trial in trials if trial.meets == meets]:
            responses = [
                t.result.response_time for t in some if t.result and t.result.response_time
            ]
            axes.errorbar(
                [float(trial.value) for trial in some],
                [trial.time / size for trial in some],
                None if sizing.deadline.percentile else [r.half_width / size for r in responses],
                fmt=marker,
                color=colour,
                markersize=4,
                label="met" if meets else "missed",
            )
    where = float(sizing.answer.value), sizing.answer.time / size
    axes.plot(*where, "o", markersize=13, markerfacecolor="none", markeredgecolor=INK)
    axes.set(
        xlabel=short(sized.name, 40), ylabel=f"{sized.statistic} response time, {sized.unit.name}"
    )
    if not close_up:
        _scale(axes, "x", [*xs, where[0]])
        _scale(axes, "y", [*ys, where[1]])
    axes.legend()
    return svg(axes, "The values that were tried")


def _scale(axes: Any, side: str, values: Sequence[float]) -> None:
    """Logarithmic where the values span too much to tell the small ones apart; else from 0."""
    known = [value for value in values if math.isfinite(value)]
    if known and 0 < 20 * min(known) < max(known):
        axes.set(**{f"{side}scale": "log"})
        _plain_ticks(getattr(axes, f"{side}axis"))
    elif side == "y":
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])


def _plain_ticks(axis: Any) -> None:
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        axis.get_major_locator().set_params(subs=(1, 2, 5) if high < 2000 * low else (1,))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        axis.set_minor_formatter(NullFormatter())


def _thinned(items: Sequence[Any], most: int) -> list[Any]:
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(most, len(items)))]

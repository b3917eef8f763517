"""The charts of logged runs, alone and beside what the model predicts."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats, node_name
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.report.html import charts
from tez2gspn.report.html.charts import FAINT, HALF, SERIES, WIDE
from tez2gspn.report.html.run_charts import PHASE_KEY, phase_rows, since_start
from tez2gspn.solvers.result import Result
from tez2gspn.solvers.sim.timeline import Timeline
from tez2gspn.support.figures import time_unit

_SLICES = 400
_MOST_ROWS = 24
_MOST_NODES = 60
_POINTS = 150  # of one curve


def measured_timeline(run: Observed) -> Timeline:
    """The attempts that the tasks kept, in the phases of a simulated run."""
    times = np.linspace(0, max(run.last_end, np.nan_to_num(run.run.seconds), 1e-3), _SLICES + 1)
    granted = np.append(np.where(run.attempts.cold, run.attempts.granted, np.nan), np.nan)
    tasks = {}
    for name, own in run.vertices.items():
        given = np.fmin(np.fmax(granted[own.attempt], own.released), own.start)
        given = np.where(np.isnan(granted[own.attempt]), own.start, given)
        moments = np.fmin(own.released, given), given, own.start, own.ready, own.end
        passed = [_mean_passed(moment[~np.isnan(own.end)], times) for moment in moments]
        phases = zip(PHASES, passed, passed[1:], strict=False)
        tasks[name] = {phase: (began - ended).round(4).clip(0) for phase, began, ended in phases}
    return Timeline(times, {}, tasks)


def _mean_passed(moments: Floats, times: Floats) -> Floats:
    """For each slice of time, how many of the moments had passed, on average."""
    moments = np.sort(moments)
    count = np.searchsorted(moments, times)
    area = count * times - np.append(0, moments.cumsum())[count]
    means: Floats = np.diff(area) / times[1]
    return means


def timelines(runs: Mapping[str, Timeline]) -> list[tuple[str, Markup]]:
    """A chart for each run, by its title. They share their rows and their scales."""
    first = next(iter(runs.values()))
    busy = {name: np.count_nonzero(own["working"]) for name, own in first.tasks.items()}
    shown = set(sorted(busy, key=lambda name: -busy[name])[:_MOST_ROWS])
    names, drawn = [name for name in first.tasks if name in shown], []
    for number, (title, run) in enumerate(runs.items(), 1):
        axes = phase_rows(run, runs.values(), names, HALF)
        drawn.append((title, charts.svg(axes, title, PHASE_KEY if number == len(runs) else None)))
    return drawn


def times_by_node(run: Observed, name: str, longest: float = 0) -> Markup:
    """The distribution of a vertex's task times on each node. Of many, the slowest are named.

    The axis goes at least to `longest` seconds.
    """
    work, nodes = run.vertices[name].work, run.nodes_of(name)
    known = ~np.isnan(work)
    times = {int(node): work[known & (nodes == node)] for node in np.unique(nodes[known])}
    slowest = sorted(times, key=lambda node: -np.median(times[node]))[:_MOST_NODES]
    named = sorted(slowest if len(slowest) <= len(SERIES) else slowest[:3])
    colours = dict(zip(named, SERIES, strict=False))
    if run.run.nodes <= len(SERIES):  # a node then has one colour in all charts
        colours = {node: SERIES[node - 1] if node else FAINT for node in named}
    longest = max(longest, float(work[known].max()), 1e-3)
    unit, axes = time_unit(longest), charts.chart(HALF, 2.5)
    for node in reversed(slowest):
        values, shares = _thinned(np.sort(times[node]))
        width, colour = (1.6, colours[node]) if node in colours else (0.5, FAINT)
        curve = np.append(values[0], values) / unit.size, 100 * np.append(0, shares)
        axes.step(*curve, where="post", color=colour, linewidth=width)
    axes.set(xlim=(0, 1.04 * longest / unit.size), ylim=(0, 103), xlabel=f"task time, {unit.name}")
    axes.set_ylabel("% of the node's tasks")
    key = {node_name(node): colour for node, colour in colours.items()}
    others = {"other nodes": FAINT} if len(slowest) > len(named) else {}
    return charts.svg(axes, f"Task times of {name} by node", key | others)


def tasks_left(run: Observed, fluid: Result, names: Sequence[str]) -> Markup:
    """Solid as measured, and dashed as the fluid engine has it."""
    end = max(run.last_end, *(vertex.end.mean for vertex in fluid.vertices.values()))
    unit, axes = time_unit(end), charts.chart(WIDE)
    key = dict(zip(names, SERIES, strict=False))
    for name, colour in key.items():
        ends = run.vertices[name].end
        times, done = _thinned(np.sort(ends[~np.isnan(ends)]))
        left = len(ends) - np.append(0, done) * np.count_nonzero(~np.isnan(ends))
        axes.step(np.append(0, times) / unit.size, left, where="post", color=colour)
        steps = fluid.remaining[name]
        times, left = np.array([(0, len(ends)), *steps[:: len(steps) // _POINTS + 1], steps[-1]]).T
        axes.step(times / unit.size, left, "--", where="post", color=colour, linewidth=1)
    axes.set(xlim=(0, 1.02 * end / unit.size), ylim=(0, None), ylabel="tasks left")
    axes.yaxis.get_major_locator().set_params(integer=True)
    axes.set_xlabel(since_start(unit))
    return charts.svg(axes, "Tasks left, as measured and in the fluid model", key)


def _thinned(values: Floats) -> tuple[Floats, Floats]:
    """Some of the sorted values, with the first and the last, and the share up to each."""
    picked = np.unique(np.linspace(0, len(values) - 1, _POINTS).round().astype(int))
    return values[picked], (picked + 1) / len(values)


def busiest(run: Observed) -> list[str]:
    """The vertices, by how long their tasks worked in all."""
    return sorted(run.vertices, key=lambda name: -np.nansum(run.vertices[name].work))

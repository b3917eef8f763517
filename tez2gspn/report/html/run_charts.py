"""The charts of one run."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.questions.costs import counts_memory
from tez2gspn.report.html import charts
from tez2gspn.report.html.charts import FAINT, HALF, INK, PHASE_COLOURS, WIDE, band, chart, svg
from tez2gspn.report.html.rendering import short
from tez2gspn.report.wording import PHASE_NAMES
from tez2gspn.solvers.result import Result, Spread
from tez2gspn.solvers.sim.timeline import Timeline
from tez2gspn.support.figures import Unit, time_unit

_HELD = PHASES[:0:-1]  # working at the bottom of a stack
PHASE_KEY = {name: PHASE_COLOURS[phase] for phase, name in PHASE_NAMES.items()}


def timeline(run: Timeline, names: Sequence[str], critical: Sequence[str]) -> Markup:
    axes = phase_rows(run, [run], names, WIDE)
    for name, label in zip(names, axes.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if name in critical else "normal")
    return svg(axes, "Timeline of a typical run, by vertex", PHASE_KEY)


def phase_rows(
    run: Timeline, among: Collection[Timeline], names: Sequence[str], width: float
) -> Any:
    """A row for each vertex: its tasks in containers above the line, those that wait below.

    The scales suit all the runs that it is `among`.
    """

    def peak(name: str, phases: Sequence[str]) -> float:
        sums = (np.sum([each.tasks[name][p] for p in phases], axis=0) for each in among)
        return float(max(np.max(counts) for counts in sums)) or 1.0

    end = max(each.times[-1] for each in among)
    unit, axes = (
        time_unit(end),
        chart(width, 0.7 + len(names) * (0.45 if len(names) <= 10 else 0.3)),
    )
    times = run.times / unit.size
    for row, name in enumerate(names):
        tasks, base = run.tasks[name], np.full(len(times) - 1, -float(row))
        below = -0.25 * tasks["waiting"] / peak(name, ["waiting"])
        band(axes, times, base, below, PHASE_COLOURS["waiting"])
        for phase in _HELD:
            heights = 0.6 * tasks[phase] / peak(name, _HELD)
            base = band(axes, times, base, heights, PHASE_COLOURS[phase])
    axes.axvline(times[-1], color=FAINT, linestyle="--", linewidth=1)
    labels = [short(name, 22 if width == WIDE else 16) for name in names]
    axes.set_yticks(-np.arange(len(names)), labels, va="bottom", color=INK)
    axes.set(xlim=(0, 1.02 * end / unit.size), ylim=(0.6 - len(names), 0.75))
    axes.set_xlabel(since_start(unit))
    return axes


def cores(run: Timeline, job: Job, host: Host) -> Markup:
    """The cores that the job's containers hold, below the most that they can.

    An imported job's cores stand for memory, and are drawn as that.
    """
    unit = time_unit(run.times[-1])
    times, axes = run.times / unit.size, chart(HALF)
    base, vertices = np.zeros(len(times) - 1), [v for v in job.vertices if v.host == host]
    key: dict[str, str] = {}
    what, label, scale = "Cores", "cores", 1.0
    if counts_memory(job) and host.memory and host.cores:
        what, label, scale = "Memory", "GB", host.memory / host.cores / 1024
    for phase in _HELD:
        used = scale * np.sum([v.cores * run.tasks[v.name][phase] for v in vertices], axis=0)
        base = band(axes, times, base, used, PHASE_COLOURS[phase])
        key |= {PHASE_NAMES[phase]: PHASE_COLOURS[phase]} if used.any() else {}
    if host.total_cores:
        held = host.total_cores * run.rewards["hosts", host.name, "utilization"]
        if (spares := (scale * (held - host.reserved_cores) - base).round(3).clip(0)).any():
            band(axes, times, base, spares, key.setdefault("kept for reuse", charts.SPARE_COLOUR))
        most = scale * _usable_cores(host, vertices)
        axes.axhline(most, color=FAINT, linestyle="--", linewidth=1)
    axes.set(xlim=(0, times[-1]), ylim=(0, None), xlabel=since_start(unit))
    axes.set_ylabel(f"{label} of {short(host.name)}" if host.name else label)
    return svg(axes, f"{what} in use over time", key)


def _usable_cores(host: Host, vertices: Sequence[Vertex]) -> int:
    """Where containers have one size, memory and the nodes' size can leave cores unusable."""
    cores = host.free_cores or 0
    size, *others = {host.size(v.container) for v in vertices}
    by_memory = host.free_memory and host.free_memory // size.memory
    counts = filter(None, (cores // size.cores, by_memory, host.slots(size)))
    return cores if others else min(counts) * size.cores


def distribution(histogram: Spread, deadline: float | None) -> Markup:
    values, counts = histogram.bins()
    unit, axes = time_unit(histogram.percentile(50)), chart(HALF)
    span = values[0] / unit.size, histogram.percentile(99.9) / unit.size * (1 + 1e-9)
    bins = int(np.clip(counts.sum() ** 0.5, 8, 48))
    shares, edges = np.histogram(
        values / unit.size, bins, span, weights=100 * counts / counts.sum()
    )
    axes.stairs(shares, edges, fill=True, alpha=0.8)
    marks = {f"p{percent}": histogram.percentile(percent) for percent in (50, 95)}
    if deadline and 0.7 * span[0] < deadline / unit.size < 1.3 * span[1]:
        marks["deadline"] = deadline
    for row, (name, seconds) in enumerate(marks.items()):
        colour = PHASE_COLOURS["idle"] if name == "deadline" else INK
        axes.axvline(seconds / unit.size, color=colour, linestyle="--", linewidth=1)
        where = seconds / unit.size, 0.95 - 0.08 * row
        axes.annotate(name, where, (4, 0), ("data", "axes fraction"), "offset points", color=colour)
    axes.set(
        xlabel=f"response time, {unit.name}", ylabel="% of jobs", ylim=(0, 1.15 * shares.max())
    )
    return svg(axes, "Distribution of the response time")


def staircase(fluid: Result, names: Sequence[str]) -> Markup:
    end = max(v.end.mean for v in fluid.vertices.values())
    unit, axes = time_unit(end), chart(WIDE, 2.6)
    key = dict(zip(names, charts.SERIES, strict=False))
    for name, colour in key.items():
        steps = fluid.remaining[name]
        times, left = np.array([*steps[:: len(steps) // 400 + 1], steps[-1], (end, 0)]).T
        axes.step(times / unit.size, left, where="post", color=colour)
    axes.set(xlim=(0, None), ylim=(0, None), xlabel=since_start(unit), ylabel="tasks left")
    return svg(axes, "Remaining tasks in the fluid model", key)


def since_start(unit: Unit) -> str:
    return f"time from the job's start, {unit.name}"

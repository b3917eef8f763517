"""The charts of a mix. A class has the same colour in each."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from tez2gspn.report.html.charts import FAINT, SERIES, WIDE, band, chart, svg
from tez2gspn.report.html.scales import plain_ticks
from tez2gspn.solvers.result import Spread
from tez2gspn.solvers.sim.timeline import Timeline
from tez2gspn.support.figures import time_unit


def holders(run: Timeline, names: Sequence[str]) -> Markup:
    """The share of the cluster that each class holds, stacked."""
    unit, axes = time_unit(run.times[-1]), chart(WIDE)
    times, key = run.times / unit.size, dict(zip(names, SERIES, strict=False))
    held = [100 * run.rewards["jobs", name, "utilization"].round(6) for name in names]
    if len(names) > len(SERIES):
        held[len(SERIES) :] = [np.sum(held[len(SERIES) :], axis=0)]
        key["all other jobs"] = FAINT
    base = np.zeros(len(times) - 1)
    for shares, colour in zip(held, key.values(), strict=False):
        base = band(axes, times, base, shares, colour)
    is_nearly_idle = 0 < base.max() < 10  # as where a week's runs take minutes
    axes.set(xlim=(0, times[-1]), ylim=(0, 1.1 * base.max() if is_nearly_idle else 100))
    axes.set(xlabel=f"time, {unit.name}", ylabel="% of the cluster")
    return svg(axes, "Who uses the cluster over time", key)


def distributions(histograms: Mapping[str, Spread]) -> Markup:
    """For each class, the share of its jobs that have ended by each response time."""
    percents, axes = np.linspace(0.1, 99.9, 120), chart(WIDE, 2.6)
    key = dict(zip(histograms, SERIES, strict=False))
    times = np.array([[histograms[name].percentile(p) for p in percents] for name in key])
    unit = time_unit(float(np.median(times)))
    for seconds, colour in zip(times, key.values(), strict=True):
        axes.plot(seconds / unit.size, percents, color=colour)
    if times[:, -1].max() > 20 * times[:, -1].min():
        axes.set_xscale("log")
        plain_ticks(axes.xaxis)
    else:
        axes.set_xlim(left=0)
    axes.set(ylim=(0, 100), xlabel=f"response time, {unit.name}", ylabel="% of jobs ended")
    return svg(axes, "Distribution of each job's response time", key)

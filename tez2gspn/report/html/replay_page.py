"""The page of a replay."""

import numpy as np
from markupsafe import Markup

from tez2gspn.questions.chart_data import ChartData
from tez2gspn.questions.prediction import Prediction
from tez2gspn.questions.replay import Replayed, means
from tez2gspn.report import replay, wording
from tez2gspn.report.document import Charts, Document, Section
from tez2gspn.report.html import mix_charts
from tez2gspn.report.html.charts import FAINT, SERIES, WIDE, chart, svg
from tez2gspn.support.figures import time_unit
from tez2gspn.support.tables import grouped

_SLICES = 48


def document(run: Prediction, data: ChartData) -> Document:
    return Document(
        replay.answer(run),
        details(run, data),
        lead=[*replay.lead(run), *replay.by_queue(run).blocks],
        title="The logged runs, replayed",
        about=wording.method(run, timed=False),
        warnings=[*run.notes, *run.result.warnings],
    )


def details(run: Prediction, data: ChartData) -> list[Section]:
    assert run.result.makespan
    span, queues = run.result.makespan.mean, list(run.result.jobs)
    charts = [("Mean time of a run", _times(replay.runs_of(run), span))]
    if data.timeline:
        charts.append(("Who uses the cluster", mix_charts.holders(data.timeline, queues)))
    over_time = Section([Charts(charts, pairs=False)], "Over time")
    return [over_time, replay.by_hour(run), replay.furthest(run)]


def _times(runs: list[Replayed], span: float) -> Markup:
    groups = grouped(runs, lambda run: round(_SLICES * run.submitted / span)).values()
    times = np.array([means(some) for some in groups])
    across, unit, axes = time_unit(span), time_unit(float(times.mean())), chart(WIDE, 2.6)
    when = [np.mean([run.submitted for run in some]) / across.size for some in groups]
    key = {"logged": FAINT, "replayed" if runs[0].unchanged is None else "what if": SERIES[0]}
    for column, colour, width in zip(times.T, key.values(), (3, 1.2), strict=True):
        axes.plot(when, column / unit.size, ".-", color=colour, linewidth=width, clip_on=False)
    axes.set(xlim=(0, span / across.size), ylim=(0, 1.1 * times.max() / unit.size))
    axes.set(xlabel=f"time of submission, {across.name}", ylabel=f"response time, {unit.name}")
    return svg(axes, "Logged and replayed response times", key)

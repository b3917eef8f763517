"""The page of a survey."""

from datetime import UTC
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from tez2gspn.questions.survey.answer import Survey, moment
from tez2gspn.questions.survey.queries import Query
from tez2gspn.report import survey as words
from tez2gspn.report.document import Charts, Document, Section
from tez2gspn.report.html import charts

_ROWS, _TRENDS = 20, 6
_TICKS = ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%H:%M:%S"]  # from years to seconds apart
_HOUR, _DAY = 3600, 86_400


def document(survey: Survey) -> Document:
    trends = [(query.title, _trend(query)) for query in survey.slower[:_TRENDS]]
    use = Section([Charts([("", _use(survey))], pairs=False)], "Over time")
    return words.document(survey, _ROWS, [use], [Section([Charts(trends)] if trends else [])])


def _use(survey: Survey) -> str:
    """A bar for each day or hour, with the costliest queries apart."""
    first, last = survey.runs[0].submitted, survey.runs[-1].submitted
    step, unit = (_DAY, "a day") if last - first > 2 * _DAY else (_HOUR, "an hour")
    axes, named = charts.chart(charts.WIDE), survey.queries[: len(charts.SERIES) - 1]
    groups = {
        f"{n}. {words.short_title(q)}": (q.runs, charts.SERIES[n - 1])
        for n, q in enumerate(named, 1)
    }
    if rest := tuple(run for query in survey.queries[len(named) :] for run in query.runs):
        groups["the others"] = rest, charts.PHASE_COLOURS["waiting"]
    used = np.unique([run.submitted // step for run in survey.runs])
    top, middles = np.zeros(len(used)), [moment(at * step) for at in used]
    for runs, colour in groups.values():
        bars = np.searchsorted(used, [run.submitted // step for run in runs])
        heights = np.bincount(bars, [run.gb_hours for run in runs], len(used))
        axes.bar(middles, heights, 0.8 * step / _DAY, top, color=colour)
        top += heights
    _dated(axes, f"GB-hours {unit}")
    return charts.svg(axes, "Memory held over time", {name: c for name, (_, c) in groups.items()})


def _trend(query: Query) -> str:
    axes, runs = charts.chart(charts.HALF, 2.2), query.succeeded
    colours = [charts.SERIES[3 * (run.submitted >= query.since.submitted)] for run in runs]
    axes.scatter(
        [moment(run.submitted) for run in runs], [run.seconds for run in runs], 18, colours
    )
    axes.set_ylim(0, 1.1 * max(run.seconds for run in runs))
    _dated(axes, "seconds")
    return charts.svg(axes, "The time of each run")


def _dated(axes: Any, label: str) -> None:
    locator = AutoDateLocator(UTC, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    formatter = ConciseDateFormatter(locator, UTC, _TICKS, show_offset=False)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    axes.set_ylabel(label)

"""The pages of a sweep and of a sizing."""

from dataclasses import replace

from tez2gspn.report import wording
from tez2gspn.report.html import charts, study_charts
from tez2gspn.report.html.frame import page
from tez2gspn.report.html.pages import of_run
from tez2gspn.report.run import Exhibits
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept

_MOST_POINTS = 2_000


def sizing_page(sized: Sized, exhibits: Exhibits) -> str:
    assert sized.run.subject
    run = replace(sized.run, deadlines=(sized.sizing.deadline,))
    with charts.style():
        return page(
            "sizing.html",
            sized.run.subject.name,
            sized.headline,
            wording.method(run, timed=False),
            [*sized.notes(), *sized.sizing.warnings],
            sized=sized,
            searches=[study_charts.search(sized, close_up) for close_up in (False, True)],
            **of_run(run, exhibits, sized.study.options),
        )


def sweep_page(swept: Swept) -> str:
    assert swept.best
    assert swept.job
    is_grid = sum(len(axis.values) > 1 for axis in swept.study.axes) > 1
    has_cost = "core_seconds" in swept.best.figures
    with charts.style():
        return page(
            "sweep.html",
            swept.job.name,
            swept.findings()[0],
            notes=[*swept.notes(), *swept.warnings],
            swept=swept,
            grid=swept.table(_MOST_POINTS),
            times=study_charts.curves(swept, "response_time"),
            costs=has_cost and study_charts.curves(swept, "core_seconds"),
            heat_map=is_grid and study_charts.heat_map(swept),
        )

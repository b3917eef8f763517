"""The pages of a sweep and of a sizing."""

from tez2gspn.report import answers, wording
from tez2gspn.report.figures import counted
from tez2gspn.report.html import charts, sizing_charts, sweep_charts
from tez2gspn.report.html.frame import page
from tez2gspn.report.html.pages import of_run
from tez2gspn.report.run import Exhibits
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept
from tez2gspn.studies.loading import Loaded
from tez2gspn.studies.mixes.classes import stem
from tez2gspn.studies.study import Study
from tez2gspn.support.errors import listed

_MOST_POINTS, _MOST_CLASSES = 2_000, 6


def sizing_page(sized: Sized, exhibits: Exhibits) -> str:
    run, names = sized.run, _names(sized.study)
    assert run.subject
    question = f"The {'setting' if sized.is_grid else 'value'} of {names} that meets the deadline"
    with charts.style():
        return page(
            "sizing.html",
            f"{question} of {answers.name_of(run)}",
            f"{sized.headline.replace('no ', 'No ', not sized.search.answer.meets)}.",
            f"{wording.size_of(run.subject)}. {wording.method(run, timed=False)}",
            [*sized.notes(), *sized.warnings],
            sized=sized,
            searches=sizing_charts.searches(sized),
            **of_run(run, exhibits, sized.study.options),
        )


def sweep_page(swept: Swept) -> str:
    study = swept.study
    assert swept.best
    assert swept.subject
    is_grid = sum(len(axis.values) > 1 for axis in study.axes) > 1
    cost = "cost" if study.price or len(study.classes) > 1 else "core_seconds"
    # A curve for each class, or in a grid a chart for each.
    groups = [[name] for name in study.classes[:_MOST_CLASSES]] if is_grid else [study.classes]
    name, files = _name(swept), listed(path.name for path in study.loaded.paths)
    with charts.style():
        return page(
            "sweep.html",
            f"How {_names(study)} change{'s' * (len(study.axes) == 1)} the time of {name}",
            swept.findings()[0][1],
            f"{files}: {counted(study.size, 'point')}, by the {study.engine} engine.",
            [*swept.notes(), *swept.warnings],
            swept=swept,
            grid=swept.table(_MOST_POINTS),
            times=[(g, sweep_charts.curves(swept, "response_time", g)) for g in groups],
            costs=cost in swept.best.figures and sweep_charts.curves(swept, cost, [""]),
            heat_maps=[(g[0], sweep_charts.heat_map(swept, g[0])) for g in groups if is_grid],
        )


def _name(swept: Swept) -> str:
    """An imported model's scenario has only the DAG's id for a name, so its file stands for it."""
    loaded = swept.study.loaded
    if not isinstance(loaded, Loaded):
        *others, last = loaded.classes
        return f"{listed(others, _MOST_CLASSES)} and {last}" if others else last
    return stem(loaded.path) if loaded.model.origin else loaded.model.scenario.name


def _names(study: Study) -> str:
    return " and ".join(axis.name for axis in study.axes)

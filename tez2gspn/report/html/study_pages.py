"""The pages of a sweep and of a sizing."""

from dataclasses import replace

from tez2gspn.questions.chart_data import ChartData
from tez2gspn.questions.prediction import title_of
from tez2gspn.questions.sizing.answer import Sizing
from tez2gspn.questions.study import Study
from tez2gspn.questions.sweep.answer import Sweep
from tez2gspn.report import sizing, sweep, wording
from tez2gspn.report.document import Block, Charts, Document, Section, Text
from tez2gspn.report.html import run_page, sizing_charts, sweep_charts
from tez2gspn.report.html.rendering import short
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import counted

_MOST_POINTS, _MOST_CLASSES = 2_000, 6


def of_sizing(sized: Sizing, data: ChartData) -> Document:
    run, search, study = sized.run, sized.search, sized.study
    assert run.subject
    meets, charts = search.answer.meets, sizing_charts.searches(sized)
    key = f"A deadline is dashed, and the {'answer' if meets else 'best in reach'} is ringed."
    if len(charts) > 1:
        key += " The second chart is a close-up."
    lead: list[Block] = [
        sizing.table(sized),
        *(Text(why, "aside") for why in (search.neighbour.error if search.neighbour else ())),
        Charts([("", chart) for chart in charts]),
        Text(f"{key} {sizing.method(sized)}", "aside"),
    ]
    where = f"{'At' if meets else 'The best in reach:'} {study.label(search.answer.point)}"
    what = f"The {'setting' if sized.is_grid else 'value'} of {_names(study)}"
    return Document(
        f"{sized.headline}." if meets else f"N{sized.headline[1:]}.",
        [Section(run_page.summary(run), where), *run_page.details(run, data, study.options)],
        lead=lead,
        title=f"{what} that meets the deadline of {title_of(run.subject)}",
        about=f"{wording.size_of(run.subject)}. {wording.method(run, timed=False)}",
        warnings=[*sized.notes(), *sized.warnings],
    )


def of_sweep(swept: Sweep) -> Document:
    study, best, subject = swept.study, swept.best_row, swept.subject
    assert best
    assert subject
    is_grid = sum(len(axis.values) > 1 for axis in study.axes) > 1
    if is_grid and study.cases[0]:  # the rows of a table lie on no curve
        return replace(
            sweep.document(swept, _MOST_POINTS), title=f"The cases of {title_of(subject)}"
        )
    # A curve for each class, or in a grid a chart for each.
    groups = [[name] for name in study.classes[:_MOST_CLASSES]] if is_grid else [study.classes]
    charts = [
        (_of("Response time", names), sweep_charts.curves(swept, "response_time", names))
        for names in groups
    ]
    key = "★ is the answer. A band is a 95 % interval."
    cost = "cost" if study.price or len(study.classes) > 1 else "core_seconds"
    if cost in best.figures:
        charts.append(("What a job costs", sweep_charts.curves(swept, cost, [""])))
        held = "that it has them" if "" in study.classes else "between two jobs' ends"
        key += f" A job pays for all the nodes, for the time {held}."
    framed = "The fastest point is framed."
    if len(study.axes) > 2:
        framed += " Each cell has the fastest setting of the other variables."
    maps = (
        Section(
            [Charts([("", sweep_charts.heat_map(swept, g[0]))], False)], _of("Heat map", g), framed
        )
        for g in (groups if is_grid else ())
    )
    (_, answer), *others = swept.findings()
    table, reasons = sweep.points(swept, _MOST_POINTS)
    files = listed(path.name for path in study.setup.paths)
    verb = "changes" if len(study.axes) == 1 else "change"
    return Document(
        answer,
        [
            Section([Charts(charts), Text(key, "aside")]),
            *maps,
            Section([*table.blocks, *reasons], "Points"),
            run_page.inputs(subject, study.options, f"Inputs at {study.label(best.point)}"),
        ],
        lead=[Text(f"✚ {text}" if mark == "+" else text) for mark, text in others],
        title=f"How {_names(study)} {verb} the time of {title_of(subject)}",
        about=f"{files}: {counted(study.size, 'point')}, by the {study.engine} engine.",
        warnings=[*swept.notes(), *swept.warnings],
    )


def _of(title: str, classes: list[str]) -> str:
    return f"{title} of {short(classes[0])}" if len(classes) == 1 and classes[0] else title


def _names(study: Study) -> str:
    return " and ".join(axis.name for axis in study.axes)

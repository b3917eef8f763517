"""The pages of an import, of advice and of a comparison."""

from collections.abc import Mapping, Sequence

import numpy as np

from tez2gspn.questions.advice.answer import Advice
from tez2gspn.questions.chart_data import ChartData
from tez2gspn.questions.compare.answer import Comparison
from tez2gspn.questions.imports import Import, ImportedModel
from tez2gspn.report import advice, compare, imports
from tez2gspn.report.document import Charts, Document, Section, Table, Text
from tez2gspn.report.html import log_charts
from tez2gspn.solvers.sim.timeline import Timeline
from tez2gspn.support import figures
from tez2gspn.support.errors import listed

MOST_DRAWN = 12  # models; a folder may have hundreds
_MOST_BY_NODE = 4
_LEAST_TASKS = 4


def of_advice(advised: Advice, timelines: Mapping[str, Timeline]) -> Document:
    """`timelines` has a typical run as it is, and one with the advice, by their titles."""
    troubled = (
        f.vertices for f in advised.findings if f.kind in ("slow node", "skew", "straggler")
    )
    names = list(dict.fromkeys(name for some in troubled for name in some[:2]))[:_MOST_BY_NODE]
    runs = advised.subject.runs[:1]
    by_node = [(name, log_charts.times_by_node(run, name)) for run in runs for name in names]
    charts = _timelines("A typical run, as predicted", timelines), _by_node(by_node)
    return advice.document(advised, charts)


def of_comparison(compared: Comparison) -> Document:
    old, new = (subject.runs[0] for subject in compared.subjects)
    runs, by_node = {"Old": old, "New": new}, []
    if any(cause.kind == "slow node" for cause in compared.causes):
        name = log_charts.busiest(new)[0]
        longest = max(float(np.nanmax(run.vertices[name].work)) for run in runs.values())
        for side, run in runs.items():
            by_node.append(
                (f"{name}, {side.lower()}", log_charts.times_by_node(run, name, longest))
            )
    measured = {side: log_charts.measured_timeline(run) for side, run in runs.items()}
    charts = _timelines("The two runs, as measured", measured), _by_node(by_node)
    return compare.document(compared, charts)


def of_import(imported: Import, data: Sequence[ChartData]) -> Document:
    """`data` is that of the first models, at most `MOST_DRAWN`."""
    models = imported.models
    if len(models) == 1:
        return Document(
            _answer(models[0]),
            _sections(models[0], data[0]),
            title=f"{_title(models[0])}: the run and its model",
            about=_about(models[0]),
            warnings=imported.warnings,
        )
    answer = "No run finished, so the models have nothing to be held against."
    if errors := [abs(m.predicted / m.measured - 1) for m in models if m.measured]:
        answer = (
            f"The models are off their own runs by {100 * sum(errors) / len(errors):.0f} % on "
            f"average, and by {100 * max(errors):.0f} % at most."
        )
    rows = [(m.path.name, *imports.times(m.measured, m.predicted, m.predicted)) for m in models]
    some = f"The first {len(data)} are drawn below." if len(data) < len(models) else ""
    sections = [Section([Table(("Model", "Measured", "Predicted", "Difference"), rows)], "", some)]
    for model, own in zip(models, data, strict=False):
        sections.append(Section([Text(_answer(model), "strong")], _title(model), _about(model)))
        sections += _sections(model, own)
    title = f"{len(models):,} jobs: their runs and their models"
    return Document(answer, sections, title=title, warnings=imported.warnings)


def _title(model: ImportedModel) -> str:
    name = model.logs.sketch.name
    return model.path.stem if name in model.logs.dags and model.path.stem != "model" else name


def _answer(model: ImportedModel) -> str:
    unit = figures.time_unit(model.predicted)
    predicted = unit.plain(model.predicted)
    if not model.measured:
        return f"The model predicts {predicted} for a run that did not finish."
    runs = "The run took" if len(model.logs.runs) == 1 else "The runs took on average"
    percent = round(100 * (model.predicted / model.measured - 1))
    difference = f"{percent:+d} %" if percent else "0 %"
    return (
        f"{runs} {unit.plain(model.measured)}, and the model predicts {predicted} ({difference})."
    )


def _about(model: ImportedModel) -> str:
    logs = model.logs
    slots = figures.counted(logs.slots, "slot")
    about = f"{model.path.name} is from {listed(logs.dags, 3)}, on {slots}."
    return f"{about} The charts show the first run." if len(logs.runs) > 1 else about


def _sections(model: ImportedModel, data: ChartData) -> list[Section]:
    run = model.logs.runs[0]
    names, lines = log_charts.busiest(run), {"Measured": log_charts.measured_timeline(run)}
    if data.timeline:
        lines["Predicted, in a typical run"] = data.timeline
    wide = [name for name in names if run.counts[name] >= _LEAST_TASKS] or names[:1]
    many = [name for name in names if run.counts[name] > 1 or name == names[0]]
    left = [("", log_charts.tasks_left(run, data.waves, many[:6]))] if data.waves else []
    return [
        _timelines("Timeline", lines),
        Section(
            [Charts(left, pairs=False)] if left else [],
            "Tasks left",
            "Solid lines are measured. Dashed ones are the fluid model, in which a vertex's tasks "
            "all take the same time, so that they end in waves.",
        ),
        _by_node([(name, log_charts.times_by_node(run, name)) for name in wide[:_MOST_BY_NODE]]),
        Section([imports.ends(model)], "When each vertex ended"),
        Section(list(map(Text, model.logs.notes)), "What the model assumes"),
    ]


def _timelines(title: str, runs: Mapping[str, Timeline]) -> Section:
    return Section(
        [Charts(log_charts.timelines(runs))] if runs else [],
        title,
        "Each row has a vertex's tasks in containers above its line, and those that wait for one "
        "below. The dashed line is the job's end.",
    )


def _by_node(charts: Sequence[tuple[str, str]]) -> Section:
    return Section(
        [Charts(charts)] if charts else [],
        "Task times by node",
        "Each curve says how many of a node's tasks took at most so long, once they had "
        "their input. A curve far to the right is a slow node. Nodes are numbered in order of "
        "first use.",
    )

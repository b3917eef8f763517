"""The page of an import: each model beside the run that it came from."""

from collections.abc import Sequence
from typing import Any

from tez2gspn.report import comparison, figures
from tez2gspn.report.html import charts, log_charts
from tez2gspn.report.html.frame import page
from tez2gspn.report.imports import Import, ImportedModel
from tez2gspn.report.run import Exhibits
from tez2gspn.support.errors import listed

MOST_DRAWN = 12  # models; a folder may have hundreds
_MOST_BY_NODE = 4
_LEAST_TASKS = 4


def import_page(imported: Import, exhibits: Sequence[Exhibits]) -> str:
    """`exhibits` are those of the first models, at most `MOST_DRAWN`."""
    models = imported.models
    with charts.style():
        drawn = [_parts(*pair) for pair in zip(models, exhibits, strict=False)]
    if len(models) == 1:
        title, answer, about = (drawn[0][key] for key in ("title", "answer", "about"))
        title = f"{title}: the run and its model"
    else:
        errors = [abs(m.predicted / m.measured - 1) for m in models if m.measured]
        title, about = f"{len(models):,} jobs: their runs and their models", ""
        answer = "No run finished, so the models have nothing to be held against."
        if errors:
            answer = (
                f"The models are off their own runs by {100 * sum(errors) / len(errors):.0f} % on "
                f"average, and by {100 * max(errors):.0f} % at most."
            )
    rows = [(m.path.name, *_times(m.measured, m.predicted)) for m in models]
    return page("import.html", title, answer, about, imported.warnings, models=drawn, rows=rows)


def _parts(model: ImportedModel, exhibits: Exhibits) -> dict[str, Any]:
    imported = model._imported
    run, names = imported.runs[0], log_charts.busiest(imported.runs[0])
    measured, predicted, difference = _times(model.measured, model.predicted)
    answer = f"The model predicts {predicted} for a run that did not finish."
    if model.measured:
        runs = "The run took" if len(imported.runs) == 1 else "The runs took on average"
        answer = f"{runs} {measured}, and the model predicts {predicted} ({difference})."
    slots = figures.counted(imported.slots, "slot")
    about = f"{model.path.name} is from {listed(imported.dags, 3)}, on {slots}."
    if len(imported.runs) > 1:
        about += " The charts show the first run."
    lines = {"Measured": log_charts.measured_timeline(run)}
    if exhibits.timeline:
        lines["Predicted, in a typical run"] = exhibits.timeline
    wide = [name for name in names if run.counts[name] >= _LEAST_TASKS] or names[:1]
    is_unnamed = imported.sketch.name in imported.dags and model.path.stem != "model"
    many = [name for name in names if run.counts[name] > 1 or name == names[0]]
    return {
        "title": model.path.stem if is_unnamed else imported.sketch.name,
        "answer": answer,
        "about": about,
        "timelines": log_charts.timelines(lines),
        "left": exhibits.waves and log_charts.tasks_left(run, exhibits.waves, many[:6]),
        "by_node": [(name, log_charts.times_by_node(run, name)) for name in wide[:_MOST_BY_NODE]],
        "ends": [
            (name, f"{model.result.vertices[name].tasks:,}", *_times(*pair))
            for name, pair in comparison.pairs(imported, model.result).items()
        ],
        "notes": imported.notes,
    }


def _times(measured: float | None, predicted: float) -> tuple[str, str, str]:
    unit = figures.time_unit(predicted)
    if not measured:
        return "unknown", unit.plain(predicted), ""
    percent = round(100 * (predicted / measured - 1))
    return unit.plain(measured), unit.plain(predicted), f"{percent:+d} %" if percent else "0 %"

"""The documents of an import: one model beside its run, or a table of many."""

from pathlib import Path
from typing import Any

from tez2gspn.loading.logs import far_off, vertex_ends
from tez2gspn.questions.imports import Import, ImportedModel
from tez2gspn.report.document import Document, Section, Table, Text
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import counted, time_unit

_TIMES = "Measured", "Predicted", "Difference"


def of_one(model: ImportedModel) -> Document:
    logs, result = model.logs, model.result
    notes = list(logs.notes)
    if aside := [name for name in far_off(logs, result) if name not in result.critical_path]:
        notes.insert(
            0,
            f"The predicted end of {listed(aside, 5)} is far off, as where tasks got containers in "
            "another order, but it is not on the job's critical path.",
        )
    return Document(
        f"{model.path}: from {listed(logs.dags, 3)}, on {counted(logs.slots, 'slot')}",
        [Section([ends(model)]), Section([Text(note, "note") for note in notes])],
    )


def document(imported: Import) -> Document:
    rows = imported.rows()
    headings = "Model", "First log", "Runs", "Vertices", "Tasks", "Slots", *_TIMES
    notes = (
        Section([Text(str(model.path)), *(Text(f"  {n}", "note") for n in model.logs.notes)])
        for model in imported.models
        if model.logs.notes
    )
    return Document(
        f"{counted(len(rows), 'job')} in {counted(sum(row['runs'] for row in rows), 'run')}",
        [Section([Table(headings, list(map(_cells, rows)), left=(0, 1))]), *notes],
        warnings=imported.warnings,
    )


def ends(model: ImportedModel) -> Table:
    """When each vertex and the job ended."""
    vertices, whole = model.result.vertices, model.predicted
    rows = [
        (name, f"{vertices[name].tasks:,}", *times(*pair, whole))
        for name, pair in vertex_ends(model.logs, model.result).items()
    ]
    tasks = sum(vertex.tasks for vertex in vertices.values())
    rows.append(("The job", f"{tasks:,}", *times(model.measured, whole, whole)))
    return Table(("End of", "Tasks", *_TIMES), rows, marked=[len(rows) - 1])


def times(measured: float | None, predicted: float, whole: float) -> tuple[str, str, str]:
    """Both, and their difference, in the unit of the `whole` job's time."""
    unit = time_unit(whole)
    if not measured:
        return "unknown", unit.plain(predicted, 4), ""
    difference = f"{100 * (predicted / measured - 1):+.1f} %"
    if predicted > 2 * measured:  # a share of a short time tells nothing
        difference = f"+{unit.plain(predicted - measured)}"
    return unit.plain(measured, 4), unit.plain(predicted, 4), difference


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    counts = (f"{row[key]:,}" for key in ("runs", "vertices", "tasks", "slots"))
    both = times(row["measured"], row["predicted"], row["predicted"])
    return row["model"], Path(row["log"]).name, *counts, *both

"""The models that an import wrote, and the table of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from tez2gspn.history.importing import Imported
from tez2gspn.metamodels.job import Job
from tez2gspn.report import comparison
from tez2gspn.report.figures import counted, time_unit
from tez2gspn.report.notebook import html_table
from tez2gspn.report.records import plain
from tez2gspn.report.tables import line, table
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import listed

_HEADINGS = (
    "Model",
    "First log",
    "Runs",
    "Vertices",
    "Tasks",
    "Slots",
    "Measured",
    "Predicted",
    "Difference",
)


@dataclass(frozen=True, repr=False)
class ImportedModel:
    """A model that was written at `path`, with its `job` and the `result` of simulating it."""

    path: Path
    job: Job
    result: Result
    warnings: tuple[str, ...]
    _imported: Imported

    @property
    def measured(self) -> float | None:
        """The mean seconds of its runs, unless none of them finished."""
        return self._imported.measured

    @property
    def predicted(self) -> float:
        return comparison.predicted(self.result)

    def __repr__(self) -> str:
        return f"<ImportedModel {self.path}, from {listed(self._imported.dags, 3)}>"

    def record(self) -> dict[str, Any]:
        """What `import --json` prints for it."""
        record = comparison.record(self._imported, self.job, self.result, self.path)
        return dict(plain(record | {"name": self._imported.sketch.name, "warnings": self.warnings}))

    def row(self) -> dict[str, Any]:
        return {
            "model": str(self.path),
            "name": self._imported.sketch.name,
            "log": self._imported.runs[0].run.source.file,
            "runs": len(self._imported.dags),
            "vertices": len(self.result.vertices),
            "tasks": sum(vertex.tasks for vertex in self.result.vertices.values()),
            "slots": self._imported.slots,
            "measured": self.measured,
            "predicted": self.predicted,
        }


@dataclass(frozen=True, repr=False)
class Import:
    """What `import_log` wrote. `warnings` has each model's, and names what was passed over."""

    models: tuple[ImportedModel, ...]
    warnings: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        """A row for each model, as `pandas.DataFrame` takes them. Times are seconds."""
        return [model.row() for model in self.models]

    def __repr__(self) -> str:
        return f"<Import of {listed((str(model.path) for model in self.models), 3)}>"

    def _repr_html_(self) -> str:
        return html_table(_title(self), _HEADINGS, map(_cells, self.rows()), self.warnings)


def of_one(model: ImportedModel) -> Iterator[RenderableType]:
    return comparison.report(model._imported, model.job, model.result, model.path)


def of_folder(imported: Import) -> Iterator[RenderableType]:
    yield line(_title(imported), "bold")
    yield line()
    yield table(_HEADINGS, map(_cells, imported.rows()), left=(0, 1))
    yield line()
    for model in imported.models:
        if notes := model._imported.notes:
            yield line(str(model.path))
            yield from (line(f"  {note}", "yellow") for note in notes)
            yield line()
    first = imported.models[0]
    yield from comparison.next_steps(first.job, first.result, first.path)


def _title(imported: Import) -> str:
    runs = counted(sum(row["runs"] for row in imported.rows()), "run")
    return f"{counted(len(imported.models), 'job')} in {runs}"


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    measured, predicted = row["measured"], row["predicted"]
    unit = time_unit(predicted)
    return (
        row["model"],
        Path(row["log"]).name,
        *(f"{row[key]:,}" for key in ("runs", "vertices", "tasks", "slots")),
        unit.plain(measured, 4) if measured else "unknown",
        unit.plain(predicted, 4),
        f"{100 * (predicted / measured - 1):+.1f} %" if measured else "",
    )

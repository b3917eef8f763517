"""The document of a comparison: the causes of the difference, and the two runs side by side."""

from collections.abc import Sequence

from tez2gspn.hadoop import properties
from tez2gspn.questions.compare.answer import Comparison, VertexRun
from tez2gspn.questions.compare.causes import both
from tez2gspn.report.document import Document, Section, Table
from tez2gspn.support import figures
from tez2gspn.support.figures import spelt


def document(compared: Comparison, charts: Sequence[Section] = ()) -> Document:
    names = [subject.member.name for subject in compared.subjects]
    ids = [subject.runs[0].run.id for subject in compared.subjects]
    old, new = ids if names[0] == names[1] else names
    settings = [(key, *(_shown(key, v) for v in pair)) for key, pair in compared.settings.items()]
    changed = [Table(("Setting", "Old", "New"), settings, wraps=True)] if settings else []
    return Document(
        compared.answer,
        [
            Section([_causes(compared)], "Causes", "Each is priced by making that one change."),
            *charts,
            Section(
                [_vertices(compared)], "Vertices", "A task's time leaves out its wait for input."
            ),
            Section(changed, "Settings that differ"),
        ],
        title=f"{new} against {old}",
        about=" ".join(
            f"The {side} run is {id_}, from {subject.member.path.name}."
            for side, id_, subject in zip(("old", "new"), ids, compared.subjects, strict=True)
        ),
        warnings=compared.warnings,
    )


def _causes(compared: Comparison) -> Table:
    unit = figures.time_unit(compared.old)
    decimals = 1 if max(compared.old, compared.new) < 100 * unit.size else 0

    def signed(seconds: float) -> str:
        return f"{round(seconds / unit.size, decimals) + 0.0:+,.{decimals}f} {unit.name}"

    rows = [(row["cause"], signed(row["seconds"]), row["text"]) for row in compared.rows()]
    total = "in all", signed(compared.difference), ""
    return Table(("Cause", "Adds", "What differs"), [*rows, total], (0, 2), [len(rows)])


def _vertices(compared: Comparison) -> Table:
    def cells(ran: VertexRun) -> tuple[str, ...]:
        size = f"{figures.number(ran.input_bytes / 1e6, 3)} MB" if ran.input_bytes else "unknown"
        return f"{ran.tasks:,}", spelt(ran.task_seconds), spelt(ran.end - ran.start), size

    vertices, headings = compared.vertices, ["Vertex", "Tasks", "Mean task", "Runs for"]
    if any(ran.input_bytes for pair in vertices.values() for ran in pair):
        headings.append("Input")
    rows = [(name, *map(both, *map(cells, pair))) for name, pair in vertices.items()]
    return Table(headings, [row[: len(headings)] for row in rows])


def _shown(key: str, value: float | None) -> str:
    return "not set" if value is None else properties.spelt(key, value)

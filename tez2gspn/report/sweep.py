"""The document of a sweep."""

from tez2gspn.questions import costs
from tez2gspn.questions.sweep.answer import Sweep
from tez2gspn.questions.sweep.rows import Row, column, excess
from tez2gspn.report.document import Block, Document, Section, Table, Text
from tez2gspn.solvers.result import Measure
from tez2gspn.support.errors import option
from tez2gspn.support.figures import PERCENT, PLAIN, Unit, counted, rate_unit, time_unit

_MOST_ROWS = 200
_MOST_CLASSES = 4  # whose percentiles and throughputs the table has room for


def document(swept: Sweep, most: int = _MOST_ROWS) -> Document:
    study = swept.study
    name = f"{swept.subject.name}, " if swept.subject else ""
    table, reasons = points(swept, most)
    findings = (Text(f"{mark} {text}") for mark, text in swept.findings())
    return Document(
        f"{study.setup.label}: {name}at {counted(study.size, 'point')}",
        [table, Section([*reasons, *findings, *(Text(note, "note") for note in swept.notes())])],
        warnings=swept.warnings,
    )


def points(swept: Sweep, most: int) -> tuple[Section, list[Text]]:
    """The table, and each reason why a point cannot run, which stands once where it has room."""
    headings, rows = _cells(swept, most)
    reasons = {e: n for n, e in enumerate(dict.fromkeys(r.error for r, _ in rows if r.error), 1)}
    marks = {row.point: mark for row, mark in ((swept.knee, "+"), (swept.best_row, "*")) if row}
    lines = []
    for row, cells in rows:
        failure = [f"cannot run ({reasons[row.error]})"] if row.error else []
        lines.append([marks.get(row.point, ""), *cells, *failure])
    marked = [number for number, (row, _) in enumerate(rows) if row is swept.best_row]
    blocks: list[Block] = [Table(("", *headings), lines, marked=marked)]
    if hidden := len(swept.points) - len(rows):
        failed = sum(not row.figures for row in swept.points)
        some = f"; in all, {failed:,} cannot run" if failed else ""
        text = f"  and {hidden:,} slower points, which {option('csv')} lists{some}"
        blocks.append(Text(text, "aside"))
    return Section(blocks), [Text(f"({n}) {reason}", "error") for reason, n in reasons.items()]


def _cells(swept: Sweep, most: int) -> tuple[list[str], list[tuple[Row, list[str]]]]:
    """Headings, and at most so many rows: the fastest, in their order. A row that could not
    run has only its point."""
    shown = _columns(swept)

    def cell(row: Row, name: str) -> str:
        if name not in row.figures:
            return ""
        unit, (figure, _, owner) = shown[name][1], name.partition(" ")
        if figure != "response_time":
            return unit.plain(row.figures[name])
        width = row.figures.get(column("half_width", owner), 0)
        return unit.measure(Measure(row.figures[name], width), 4)

    ranked = sorted(swept.points, key=lambda row: excess(row, swept.fastest))
    marked = swept.best_row, swept.knee, *swept.fastest.values()
    kept = {row.point for row in (*ranked[:most], *marked) if row}
    headings = [*(axis.name for axis in swept.study.axes), *(h for h, _ in shown.values())]
    return headings, [
        (row, [*swept.study.shown(row.point), *(cell(row, name) for name in shown if row.figures)])
        for row in swept.points
        if row.point in kept
    ]


def _columns(swept: Sweep) -> dict[str, tuple[str, Unit]]:
    """The heading and the unit of each figure that the table shows."""
    figures, shown = swept.best_row.figures if swept.best_row else {}, {}
    for name in swept.study.classes:
        shown[column("response_time", name)] = name or "Response time", swept.unit
        if len(swept.fastest) <= _MOST_CLASSES and "makespan" not in figures:
            if swept.study.engine != "fluid":  # whose jobs all take the same time
                shown[column("p95", name)] = "p95", swept.unit
            rate = rate_unit(figures.get(column("throughput", name), 1))
            shown[column("throughput", name)] = "Throughput", rate
    used = [name for name in figures if name.startswith("utilization ")]
    hosts = [name for name in used if not name.startswith("utilization queue.")][:3]
    shown["makespan"] = "All end after", time_unit(figures.get("makespan", 1))
    shown |= {h: (f"U{h[1:]}" if len(hosts) > 1 else "Utilization", PERCENT) for h in hosts}
    if "" in swept.fastest:
        unit = costs.unit_of(swept.subject)
        shown["core_seconds"] = costs.heading(unit), Unit("", unit.size)
    shown["cost"] = "Cost a job", PLAIN
    return {name: entry for name, entry in shown.items() if name in figures}

"""A sweep as a table, in words and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tez2gspn.report import records
from tez2gspn.report.figures import PERCENT, PLAIN, Unit, counted, number, rate_unit, time_unit
from tez2gspn.report.run import Run, notes_on
from tez2gspn.report.wording import what_a_core_is
from tez2gspn.solvers.result import Measure
from tez2gspn.studies.axes import spelt
from tez2gspn.studies.rows import Row, balanced, best, column, excess
from tez2gspn.studies.study import Study, Subject, core_seconds, cores_of
from tez2gspn.studies.sweep import Outcome
from tez2gspn.support.errors import option

if TYPE_CHECKING:
    from rich.console import RenderableType

SLACK = 0.1
_MOST_ROWS = 200
_MOST_CLASSES = 4  # whose percentiles and throughputs the table has room for


@dataclass(frozen=True)
class Swept:
    """`remarks` are further notes for the reader."""

    study: Study
    rows: list[Row]
    warnings: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @cached_property
    def best(self) -> Row | None:
        """The fastest point, or with several classes the best balance between them."""
        first, *others = self.study.classes
        return balanced(self.rows, self.fastest) if others else self.fastest.get(first)

    @cached_property
    def fastest(self) -> dict[str, Row]:
        return {name: row for name in self.study.classes if (row := best(self.rows, name))}

    @cached_property
    def thrifty(self) -> Row | None:
        """The point of diminishing returns, if one has fewer cores than the best."""
        first, *others = self.study.classes
        if others or not (self.subject and (row := best(self.rows, first, SLACK))):
            return None
        return row if cores_of(self.study.subject(row.point)) < cores_of(self.subject) else None

    @cached_property
    def subject(self) -> Subject | None:
        return self.study.subject(self.best.point) if self.best else None

    @property
    def unit(self) -> Unit:
        return time_unit(min((row.time(name) for name, row in self.fastest.items()), default=1))

    def findings(self) -> list[tuple[str, str]]:
        """Sentences, each with the mark that its point has in the table."""
        if not self.best:
            return []
        if len(self.fastest) == 1:
            near = f"Cheapest within {PERCENT.plain(SLACK)} of that"
            thrifty = [("+", f"{near}: {self._told(self.thrifty)}")] if self.thrifty else []
            return [("*", f"Fastest: {self._told(self.best)}"), *thrifty]
        point, over = self.study.label(self.best.point), excess(self.best, self.fastest)
        if over < 0.005:
            return [("*", f"Fastest for every class: {point}.")]
        fair = f"where no class takes over {PERCENT.whole(over)} longer than at its fastest"
        return [("*", f"Best balance: {point}, {fair}.")] + [
            (" ", f"Fastest for {name}: {self._told(row, name)}")
            for name, row in self.fastest.items()
        ]

    def notes(self) -> list[str]:
        is_varied = any(axis.option == "cv" for axis in self.study.axes)
        own = notes_on(self.subject, self.study.engine) if self.subject and not is_varied else []
        if self.subject and "" in self.fastest:
            own += what_a_core_is(self.subject)
        return [*own, *self.remarks]

    def table(self, most: int) -> tuple[list[str], list[tuple[Row, list[str]]]]:
        """Headings, and at most so many rows: the fastest, in their order. A row that could not
        run has only its point."""
        shown = self._columns()

        def cell(row: Row, name: str) -> str:
            if name not in row.figures:
                return ""
            unit, (figure, _, owner) = shown[name][1], name.partition(" ")
            if figure != "response_time":
                return unit.plain(row.figures[name])
            width = row.figures.get(column("half_width", owner), 0)
            return unit.measure(Measure(row.figures[name], width), 4)

        ranked = sorted(self.rows, key=lambda row: excess(row, self.fastest))
        marked = self.best, self.thrifty, *self.fastest.values()
        kept = {row.point for row in (*ranked[:most], *marked) if row}
        headings = [*(axis.name for axis in self.study.axes), *(h for h, _ in shown.values())]
        return headings, [
            (row, [*map(spelt, row.point), *(cell(row, name) for name in shown if row.figures)])
            for row in self.rows
            if row.point in kept
        ]

    def _columns(self) -> dict[str, tuple[str, Unit]]:
        """The heading and the unit of each figure that the table shows."""
        figures, shown = self.best.figures if self.best else {}, {}
        for name in self.study.classes:
            shown[column("response_time", name)] = name or "Response time", self.unit
            if len(self.fastest) <= _MOST_CLASSES and "makespan" not in figures:
                shown[column("p95", name)] = "p95", self.unit
                rate = rate_unit(figures.get(column("throughput", name), 1))
                shown[column("throughput", name)] = "Throughput", rate
        used = [name for name in figures if name.startswith("utilization ")]
        hosts = [name for name in used if not name.startswith("utilization queue.")][:3]
        shown["makespan"] = "All end", self.unit
        shown |= {h: (f"U{h[1:]}" if len(hosts) > 1 else "Utilization", PERCENT) for h in hosts}
        if "" in self.fastest:
            shown["core_seconds"] = "Core-seconds", PLAIN
        shown["cost"] = "Cost", PLAIN
        return {name: entry for name, entry in shown.items() if name in figures}

    def _told(self, row: Row, name: str | None = None) -> str:
        costs = "" if name or not row.cost else f" and {cost_in_words(self.study, row.cost)}"
        time = self.unit.plain(row.time(name or self.study.classes[0]))
        return f"{self.study.label(row.point)}, with {time}{costs}."


def cost_in_words(study: Study, cost: float) -> str:
    return f"a cost of {number(cost, 3)}" if study.price else f"{number(cost, 3)} core-seconds"


def report(swept: Swept) -> Iterator["RenderableType"]:
    from tez2gspn.report.tables import line, table

    study = swept.study
    name = f"{swept.subject.name}, " if swept.subject else ""
    yield line(f"{study.loaded.label}: {name}at {counted(study.size, 'point')}", "bold")
    yield line()
    headings, rows = swept.table(_MOST_ROWS)
    # Each reason stands once below the table, where it has room.
    reasons = {e: n for n, e in enumerate(dict.fromkeys(r.error for r, _ in rows if r.error), 1)}
    marks = {row.point: mark for row, mark in ((swept.thrifty, "+"), (swept.best, "*")) if row}
    yield table(
        ("", *headings),
        (
            (
                marks.get(row.point, ""),
                *cells,
                *([f"cannot run ({reasons[row.error]})"] if row.error else []),
            )
            for row, cells in rows
        ),
        bold=[number for number, (row, _) in enumerate(rows) if row is swept.best],
    )
    if hidden := len(swept.rows) - len(rows):
        failed = sum(not row.figures for row in swept.rows)
        some = f"; in all, {failed:,} cannot run" if failed else ""
        yield line(f"  and {hidden:,} slower points, which {option('csv')} lists{some}", "dim")
    yield line()
    yield from (line(f"({number}) {reason}", "red") for reason, number in reasons.items())
    yield from (line(f"{mark} {text}") for mark, text in swept.findings())
    yield from (line(note, "yellow") for note in swept.notes())


def record(study: Study, outcome: Outcome) -> dict[str, Any]:
    label, point = study.loaded.label, study.named(outcome.point)
    if not (outcome.subject and outcome.result):
        return {"model": label, "variables": point, "point": point, "error": outcome.error}
    entries = records.record(Run(label, outcome.result, outcome.subject, price=study.price))
    entries |= {"variables": {**entries["variables"], **point}, "point": point}
    cost = core_seconds(outcome.subject, outcome.result)
    return entries | ({"core_seconds": cost} if cost else {})

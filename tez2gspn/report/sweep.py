"""A sweep as a table, in words and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rich.console import RenderableType

from tez2gspn.metamodels.job import Job
from tez2gspn.report import records
from tez2gspn.report.figures import PERCENT, Unit, counted, number, rate_unit, time_unit
from tez2gspn.report.run import Run, notes_on
from tez2gspn.report.tables import line, table
from tez2gspn.solvers.result import Measure
from tez2gspn.studies.axes import spelt
from tez2gspn.studies.study import Study, core_seconds
from tez2gspn.studies.sweep import Outcome, Row, best

SLACK = 0.1
_MOST_ROWS = 200


@dataclass(frozen=True)
class Swept:
    study: Study
    rows: list[Row]
    warnings: tuple[str, ...]

    @cached_property
    def best(self) -> Row | None:
        return best(self.rows)

    @cached_property
    def thrifty(self) -> Row | None:
        """The point of diminishing returns, if one has fewer cores than the best."""
        row = best(self.rows, SLACK)
        return row if self._cores(row) < self._cores(self.best) else None

    @cached_property
    def job(self) -> Job | None:
        return self.study.job(self.best.point) if self.best else None

    @property
    def unit(self) -> Unit:
        return time_unit(self.best.time if self.best else 1)

    def findings(self) -> list[str]:
        def told(row: Row) -> str:
            cost = row.figures.get("core_seconds")
            costs = f" and {number(cost)} core-seconds" if cost else ""
            return f"{self.study.label(row.point)}, with {self.unit.plain(row.time, 4)}{costs}."

        lines = [f"Fastest: {told(self.best)}"] if self.best else []
        if self.thrifty:
            lines.append(f"Cheapest within {PERCENT.plain(SLACK)} of that: {told(self.thrifty)}")
        return lines

    def notes(self) -> list[str]:
        is_varied = any(axis.option == "cv" for axis in self.study.axes)
        return notes_on(self.job, self.study.engine) if self.job and not is_varied else []

    def table(self, most: int) -> tuple[list[str], list[tuple[Row, list[str]]]]:
        """Headings, and at most so many rows: the fastest, in their order. A row that could not
        run has only its point."""
        unit, figures = self.unit, self.best.figures if self.best else {}
        rate = rate_unit(figures.get("throughput", 1))
        hosts = [name for name in figures if name.startswith("utilization ")][:3]
        shown = {"p95": ("p95", unit), "throughput": ("Throughput", rate)}
        shown |= {h: (f"U{h[1:]}" if len(hosts) > 1 else "Utilization", PERCENT) for h in hosts}
        shown |= {"core_seconds": ("Core-seconds", Unit(""))}
        shown = {name: column for name, column in shown.items() if name in figures}

        def cells(row: Row) -> list[str]:
            if not row.figures:
                return list(map(spelt, row.point))
            time = unit.measure(Measure(row.time, row.figures.get("half_width", 0)), 4)
            rest = (
                u.plain(row.figures[n]) if n in row.figures else "" for n, (_, u) in shown.items()
            )
            return [*map(spelt, row.point), time, *rest]

        ranked = sorted(self.rows, key=lambda row: row.time if row.figures else float("inf"))
        kept = {row.point for row in (*ranked[:most], self.best, self.thrifty) if row}
        names = [axis.name for axis in self.study.axes]
        headings = [*names, "Response time", *(heading for heading, _ in shown.values())]
        return headings, [(row, cells(row)) for row in self.rows if row.point in kept]

    def _cores(self, row: Row | None) -> int:
        return sum(host.cores or 0 for host in self.study.job(row.point).hosts) if row else 0


def report(swept: Swept) -> Iterator[RenderableType]:
    study = swept.study
    name = study.loaded.model.scenario.name
    yield line(f"{study.loaded.path}: {name}, at {counted(study.size, 'point')}", "bold")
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
        yield line(f"  and {hidden:,} slower points, which --csv and --json list{some}", "dim")
    yield line()
    yield from (line(f"({number}) {reason}", "red") for reason, number in reasons.items())
    yield from (line(f"{mark} {text}") for mark, text in zip("*+", swept.findings(), strict=False))
    yield from (line(note, "yellow") for note in swept.notes())


def record(study: Study, outcome: Outcome) -> dict[str, Any]:
    path, point = study.loaded.path, study.named(outcome.point)
    if not (outcome.job and outcome.result):
        return {"model": str(path), "variables": point, "point": point, "error": outcome.error}
    cost = core_seconds(outcome.job, outcome.result)
    extra = {"point": point} | ({"core_seconds": cost} if cost else {})
    return records.record(Run(path, outcome.result, outcome.job)) | extra

"""A sweep, from its request to its answer."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tez2gspn.loading import trust
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.mix import Mix
from tez2gspn.questions import Answer, records
from tez2gspn.questions.axes import Vary
from tez2gspn.questions.costs import core_seconds, cores_of, unit_of
from tez2gspn.questions.prediction import Prediction, notes_on
from tez2gspn.questions.study import Study, Subject
from tez2gspn.questions.sweep.journal import Journal
from tez2gspn.questions.sweep.points import Outcome, solve_points
from tez2gspn.questions.sweep.rows import Row, balanced, best, columns, excess, row_of
from tez2gspn.support.errors import NOWHERE, option
from tez2gspn.support.figures import PERCENT, Unit, priced, time_unit
from tez2gspn.support.files import Outputs

_NEAR = 0.1  # a point within this share of the fastest is nearly as good


@dataclass(frozen=True)
class Sweep(Answer):
    """The points of a sweep.

    `best` has the values of the fastest point, or in a mix of the best balance between its classes.
    """

    best: Mapping[str, float | str]
    warnings: tuple[str, ...]
    study: Study = field(repr=False, compare=False, kw_only=True)
    points: list[Row] = field(repr=False, compare=False, kw_only=True)
    remarks: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each point, with the columns of the CSV file, as a DataFrame takes them."""
        return as_dicts(self.study, self.points)

    def __str__(self) -> str:
        return "\n".join(text for _, text in self.findings())

    @cached_property
    def best_row(self) -> Row | None:
        """The fastest point, or with several classes the best balance between them."""
        first, *others = self.study.classes
        return balanced(self.points, self.fastest) if others else self.fastest.get(first)

    @cached_property
    def fastest(self) -> dict[str, Row]:
        return {name: row for name in self.study.classes if (row := best(self.points, name))}

    @cached_property
    def knee(self) -> Row | None:
        """The point of diminishing returns, if one has fewer cores than the best."""
        first, *others = self.study.classes
        if others or not (self.subject and (row := best(self.points, first, _NEAR))):
            return None
        return row if cores_of(self.study.subject(row.point)) < cores_of(self.subject) else None

    @cached_property
    def subject(self) -> Subject | None:
        return self.study.subject(self.best_row.point) if self.best_row else None

    @property
    def unit(self) -> Unit:
        return time_unit(min((row.time(name) for name, row in self.fastest.items()), default=1))

    def findings(self) -> list[tuple[str, str]]:
        """Sentences, each with the mark that its point has in the table."""
        if not self.best_row:
            return []
        if len(self.fastest) == 1:
            near = f"Cheapest within {PERCENT.plain(_NEAR)} of that"
            knee = [("+", f"{near}: {self._told(self.knee)}")] if self.knee else []
            return [("*", f"Fastest: {self._told(self.best_row)}"), *knee]
        point, over = self.study.label(self.best_row.point), excess(self.best_row, self.fastest)
        each = "queue" if isinstance(self.subject, Mix) and self.subject.logged else "job"
        if over < 0.005:
            return [("*", f"Fastest for every {each}: {point}.")]
        fair = f"where no {each} takes over {PERCENT.whole(over)} longer than at its fastest"
        return [("*", f"Best balance: {point}, {fair}.")] + [
            (" ", f"Fastest for {name}: {self._told(row, name)}")
            for name, row in self.fastest.items()
        ]

    def notes(self) -> list[str]:
        is_varied = any(axis.option == "cv" for axis in self.study.axes)
        own = notes_on(self.subject, self.study.engine) if self.subject and not is_varied else []
        return [*own, *self.remarks]

    def _told(self, row: Row, name: str | None = None) -> str:
        costs = "" if name or not row.cost else f" and {self._cost_in_words(row)}"
        time = self.unit.plain(row.time(name or self.study.classes[0]))
        return f"{self.study.label(row.point)}, with {time}{costs}."

    def _cost_in_words(self, row: Row) -> str:
        if price := self.study.price:
            return f"a cost of {priced(row.cost, price)}"
        return unit_of(self.study.subject(row.point)).plain(row.cost)


def sweep(
    request: Request,
    vary: Vary | None,
    csv: Path | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    each: Callable[[Study, Outcome], None] = lambda study, outcome: None,
    may_spawn: bool = False,
    points: Path | None = None,
) -> Sweep:
    """`each` hears of every point as it is solved."""
    if resume and not csv:
        fault = f"{option('resume')} needs the file of the sweep that was interrupted"
        raise NOWHERE.error(fault, f"give it as {option('csv')}")
    for output in (path for path in (csv, request.html) if path and points):
        Outputs([points]).claim(output)
    study = Study.of(request, vary, points)
    journal = Journal(request.claim(csv), study, resume) if csv else None
    rows = dict(journal.rows) if journal else {}
    told = dict.fromkeys(journal.warnings if journal else ())
    left = [point for point in study.points() if point not in rows]
    with closing(solve_points(study, left, scheduler, request.watch, may_spawn)) as outcomes:
        for outcome in outcomes:
            rows[outcome.point] = row_of(study, outcome)
            if journal:
                journal.add(rows[outcome.point])
            told |= dict.fromkeys(outcome.result.warnings if outcome.result else ())
            each(study, outcome)
    swept = Sweep({}, tuple(told), study=study, points=[rows[point] for point in study.points()])
    if not (chosen := swept.best_row):
        return swept
    # The ends of the range are furthest from the logged run, so their doubts stand for all.
    solved = [row.point for row in swept.points if row.figures]
    first, last, at_best = (
        trust.of_classes(study.subject(point)) for point in (solved[0], solved[-1], chosen.point)
    )
    doubts = (warning for end in (first, last) for one in end.values() for warning in one.warnings)
    warnings = dict.fromkeys((*told, *study.cautions(chosen.point), *doubts))
    remarks = dict.fromkeys(
        trust.error_note(kind for found in (first, at_best, last) for kind in found[name].kinds)
        for name in at_best
    )
    return replace(
        swept, best=study.named(chosen.point), warnings=tuple(warnings), remarks=tuple(remarks)
    )


def as_dicts(study: Study, rows: Iterable[Row]) -> list[dict[str, Any]]:
    names = columns(study)
    return [
        {**study.named(row.point), **{n: row.figures.get(n) for n in names}, "error": row.error}
        for row in rows
    ]


def record(study: Study, outcome: Outcome) -> dict[str, Any]:
    label, point = study.setup.label, study.named(outcome.point)
    if not (outcome.subject and outcome.result):
        return {"model": label, "variables": point, "point": point, "error": outcome.error}
    entries = records.record(Prediction(label, outcome.result, outcome.subject, price=study.price))
    entries |= {"variables": {**entries["variables"], **point}, "point": point}
    cost = core_seconds(outcome.subject, outcome.result)
    return entries | ({"core_seconds": cost} if cost else {})

"""Solving one model many times: over a grid of values, or until a deadline is met."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

from tez2gspn.api import arguments
from tez2gspn.api.arguments import Deadlines, File, Files, Values
from tez2gspn.api.studying import Question, Vary
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept
from tez2gspn.solvers.result import Result
from tez2gspn.studies.rows import Row, columns, row_of
from tez2gspn.studies.study import Study
from tez2gspn.studies.sweep import Outcome
from tez2gspn.support.errors import NOWHERE, Tez2GspnError

_MOST_ROWS = 60  # that a notebook shows


@dataclass(frozen=True)
class Sweep:
    """The points of a sweep.

    `best` has the values of the fastest point, or in a mix of the best balance between its classes.
    """

    best: Mapping[str, float | str]
    warnings: tuple[str, ...]
    _swept: Swept = field(repr=False, compare=False)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each point, with the columns of the CSV file, as a DataFrame takes them."""
        return _as_rows(self._swept.study, self._swept.rows)

    def __str__(self) -> str:
        return "\n".join(text for _, text in self._swept.findings())

    def _repr_html_(self) -> str:
        headings, rows = self._swept.table(_MOST_ROWS)
        cells = [[*cells, row.error] if row.error else cells for row, cells in rows]
        hidden = len(self._swept.rows) - len(rows)
        notes = [f"rows() has {hidden:,} more points."] * bool(hidden) + self._swept.notes()
        return _as_html(str(self), headings, cells, notes, self.warnings)


@dataclass(frozen=True)
class Sizing:
    """The answer to a sizing.

    `values` has the setting that meets the deadline, by name, and `result` its measures. Where no
    setting does, both are None, and `str()` tells how near the best came.
    """

    values: Mapping[str, float | str] | None
    result: Result | None = field(repr=False)
    warnings: tuple[str, ...]
    _sized: Sized = field(repr=False, compare=False)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each setting that was solved, as for a sweep, and whether it `meets`."""
        study, trials = self._sized.study, self._sized.search.trials
        outcomes = (Outcome(t.point, t.subject, t.result, " | ".join(t.error)) for t in trials)
        rows = _as_rows(study, (row_of(study, outcome) for outcome in outcomes))
        return [row | {"meets": trial.meets} for row, trial in zip(rows, trials, strict=True)]

    def __str__(self) -> str:
        return self._sized.headline if self.values else str(self._sized.failure)

    def _repr_html_(self) -> str:
        headings, rows, _ = self._sized.table()
        return _as_html(str(self), headings, rows, self._sized.notes(), self.warnings)


def sweep(
    path: Files,
    vary: Vary | None = None,
    values: Values | None = None,
    *,
    csv: File | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Sweep:
    """Solve a model at every point of a range or a grid. A point that cannot run says why.

    Args:
        path: A model's file, as for `load`. With `together=True` it may be a list.
        vary: The values to try, by name: a list, a `range`, or a text such as "1:64:x2". A name is
            one that `values` takes, or "users", "think", "arrival_rate" or "cv". By default, the
            ranges that the model declares.
        values: The values of other variables, as for `load`.
        csv: Write each row to this file as it comes.
        resume: Keep the points that the `csv` file already has.
        scheduler: The address of a Dask scheduler to solve on.
        **options: `params`, `scenario`, `cv`, `with_am`, `users`, `think`, `arrival_rate`,
            `together` and `queues`, as for `load`. `engine`, `precision`, `runs`, `max_seconds`,
            `seed`, `threads`, `max_states`, `unfold`, `price` and `html`, as for `solve`.
    """
    question = Question.of(path, vary, values=values, csv=csv, **options)
    swept = question.sweep(
        arguments.as_flag(resume, "resume"), arguments.as_text(scheduler, "scheduler")
    )
    if not swept.best:
        raise Tez2GspnError(NOWHERE.says("no point could run"), swept.rows[-1].error)
    if question.page:
        question.write_page(swept)
    return Sweep(question.study.named(swept.best.point), swept.warnings, swept)


def size(
    path: Files,
    vary: Vary | None = None,
    values: Values | None = None,
    *,
    deadline: Deadlines | None = None,
    percentile: float | None = None,
    largest: bool = False,
    **options: Any,
) -> Sizing:
    """Find the smallest value that meets a deadline, or the cheapest setting of several variables.

    Args:
        path, vary, values, **options: As for `sweep`.
        deadline: The time to stay within, or in a mix a time for each class by name. By default,
            the model's own.
        percentile: Hold this percentile, such as 95, to the deadline, and not the mean.
        largest: Find the largest value, as for users and arrival rates.
    """
    if "csv" in options:
        raise NOWHERE.error("a sizing writes no csv", "use its rows()")
    question = Question.of(path, vary, values=values, **options)
    sized = question.size(deadline, percentile, largest)
    if question.page:
        question.write_page(sized)
    if not (answer := sized.search.answer).meets:
        return Sizing(None, None, sized.warnings, sized)
    result = replace(sized.run.result, notes=tuple(sized.notes()))
    return Sizing(question.study.named(answer.point), result, sized.warnings, sized)


def _as_rows(study: Study, rows: Iterable[Row]) -> list[dict[str, Any]]:
    names = columns(study)
    return [
        {**study.named(row.point), **{n: row.figures.get(n) for n in names}, "error": row.error}
        for row in rows
    ]


def _as_html(
    answer: str,
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    notes: Iterable[str],
    warnings: Iterable[str],
) -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        return "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)

    body = "".join(f"<tr>{line(cells, 'td')}</tr>" for cells in rows)
    after = line([*notes, *(f"Warning: {warning}" for warning in warnings)], "p")
    table = f"<table><tr>{line(headings, 'th')}</tr>{body}</table>"
    return line(answer.splitlines(), "p") + table + after

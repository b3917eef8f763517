"""The document of a survey: one screen in a terminal, and more rows on a page."""

from collections.abc import Sequence

from tez2gspn.questions.survey.answer import Survey, moment
from tez2gspn.questions.survey.queries import Query
from tez2gspn.report.document import Block, Document, Section, Step, Table, Text
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import PERCENT, counted, number, sentence, time_unit
from tez2gspn.support.tables import grouped

_TITLE = 40


def document(
    survey: Survey, most: int = 5, use: Sequence[Section] = (), trends: Sequence[Section] = ()
) -> Document:
    """Each list has at `most` so many entries. `use` and `trends` are a page's charts."""
    first, last = (f"{moment(r.submitted):%Y-%m-%d}" for r in (survey.runs[0], survey.runs[-1]))
    few = max(most * 3 // 5, 1)
    return Document(
        survey.answer,
        [
            Section(_queries(survey, most), "Where the cluster went"),
            *use,
            Section([_uses(survey, few)], "By user and queue"),
            Section(_cut([_slower(q) for q in survey.slower], few), "What got slower"),
            *trends,
            Section(_cut(_failures(survey), few), "What failed"),
            Section(_cut(_changes(survey), few), "What to change", "From each query's latest run."),
        ],
        title=f"The runs of {first}" + f" to {last}" * (first != last),
        about="Times run from submission, dates are in UTC, and GB-hours are of memory.",
        warnings=survey.warnings,
    )


def _queries(survey: Survey, most: int) -> list[Block]:
    def row(query: Query) -> list[str]:
        last = query.runs[-1]
        times = (
            _time(query.seconds["median"]),
            _time(last.seconds) if last.succeeded else last.status.lower(),
        )
        return [short_title(query), f"{len(query.runs):,}", *_held(survey, query.gb_hours), *times]

    headings = "Query", "Runs", *_held_headings(survey), "Median", "Latest"
    rows = [row(query) for query in survey.queries[:most]]
    if rest := survey.queries[most:]:
        held = _held(survey, sum(query.gb_hours for query in rest))
        rows.append([f"{len(rest):,} more", f"{sum(len(q.runs) for q in rest):,}", *held, "", ""])
    return [Table(headings, rows)]


def _uses(survey: Survey, most: int) -> Table:
    rows = [
        [name, f"{runs:,}", *_held(survey, gb_hours), _time(waited)]
        for key in ("user", "queue")
        for own, runs, gb_hours, waited in survey.use_by(key)[:most]
        for name in [own if key in own else f"{key} {own}"]
    ]
    return Table(("User or queue", "Runs", *_held_headings(survey), "Mean wait"), rows, wraps=True)


def _slower(query: Query) -> Step:
    assert query.slower
    since = f"{moment(query.since.submitted):%Y-%m-%d %H:%M} ({query.since.dag})"
    return Step(
        f"{short_title(query)} is {PERCENT.whole(query.slower.by)} slower since {since}",
        [f"Of a typical run before and one since: {query.why[:1].lower()}{query.why[1:]}"],
    )


def _failures(survey: Survey) -> list[Step]:
    by_query, steps = grouped(survey.failed, lambda run: run.query), []
    for query in (query for query in survey.queries if query.id in by_query):
        runs = by_query[query.id]
        last, dags = runs[-1], listed((run.dag for run in reversed(runs)), 1)
        why = f"{sentence(last.reason)} {sentence(last.remedy)}"
        ended = "failed" if last.status == "FAILED" else f"ended as {last.status}"
        steps.append(
            Step(f"{short_title(query)} {ended} in {counted(len(runs), 'run')} ({dags})", [why])
        )
    return steps


def _changes(survey: Survey) -> list[Step]:
    steps = []
    for query in survey.queries:
        if change := query.change:
            held = (
                f"{number(abs(query.saves), 2)} GB-hours {'less' if query.saves >= 0 else 'more'}"
            )
            shorter = PERCENT.whole(query.shorter)
            gain = f"That saves {shorter} of its latest run's time, with {held} in all."
            text = " ".join(filter(None, [gain, change["caveat"], *change["conditions"]]))
            steps.append(Step(f"{short_title(query)}: {change['action']}", [text], query.commands))
        elif query.advice:
            steps.append(Step(f"{short_title(query)}: {query.advice}", []))
    return steps


def _cut(steps: Sequence[Step], most: int) -> list[Block]:
    more = [Text(f"  and {len(steps) - most:,} more, which the JSON lists", "aside")]
    return [*steps[:most], *(more if len(steps) > most else ())]


def _held_headings(survey: Survey) -> list[str]:
    return ["GB-hours", "Of all", *(["Cost"] if survey.price else [])]


def _held(survey: Survey, gb_hours: float) -> list[str]:
    cost = [number(survey.price * gb_hours, 3)] if survey.price else []
    return [number(gb_hours, 3), PERCENT.whole(survey.share(gb_hours)), *cost]


def short_title(query: Query) -> str:
    return query.title if len(query.title) <= _TITLE else f"{query.title[: _TITLE - 1]}…"


def _time(seconds: float | None) -> str:
    return "" if seconds is None else time_unit(max(seconds, 1)).plain(round(seconds, 1))

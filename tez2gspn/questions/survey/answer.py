"""A survey, from its request to its answer."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from tez2gspn.history.readers.assembly import Queries
from tez2gspn.history.readers.notes import NoLog
from tez2gspn.loading.arguments import as_moment
from tez2gspn.loading.request import Request
from tez2gspn.questions import Answer
from tez2gspn.questions.survey import entries, slowdowns
from tez2gspn.questions.survey.entries import Entry, Part
from tez2gspn.questions.survey.queries import Query, studied
from tez2gspn.questions.sweep import workers
from tez2gspn.solvers.options import Progress, cores, silent
from tez2gspn.support.errors import NOWHERE, Message, Source, Tez2GspnError, listed, option
from tez2gspn.support.figures import PERCENT, counted, number, priced
from tez2gspn.support.files import write_whole
from tez2gspn.support.tables import csv_of, grouped

_COSTLY = 0.01  # a query that held less of the memory gets no advice
_MOST_ADVISED = 12
_BATCH = 32  # parts that a worker reads in one go
_RUNS = 24  # simulated jobs, which are enough to rank changes
_ON_LOSS = "run it again, with fewer threads if memory ran out"
_COLUMNS = (
    *("dag", "query", "title", "user", "queue", "submitted", "waited", "seconds", "status"),
    *("reason", "tasks", "gb_hours"),
)

_Each = Callable[[Callable[[Any], Any], Sequence[Any], str], list[Any]]
"""Maps a function over items, while the progress bar shows a text."""


class Period(NamedTuple):
    """In seconds since 1970."""

    since: float = -math.inf
    until: float = math.inf

    @classmethod
    def of(cls, since: object, until: object) -> "Period":
        """A day that ends it is part of it."""
        return cls(as_moment(since, "since", -math.inf), as_moment(until, "until", math.inf, True))


class Use(NamedTuple):
    """What a user or a queue took. `waited` is the mean seconds before a run began."""

    name: str
    runs: int
    gb_hours: float
    waited: float


@dataclass(frozen=True, repr=False)
class Survey(Answer):
    """What many runs cost, which queries got slower or failed, and what to change in them.

    `queries` are the costliest first. `price` is that of a GB-hour. `damaged` has a message for
    each fault of a file. `passed` is false if a query has become as much slower as was not allowed.
    """

    queries: tuple[Query, ...]
    price: float | None
    damaged: tuple[str, ...]
    warnings: tuple[str, ...]
    passed: bool

    @cached_property
    def runs(self) -> list[Entry]:
        return sorted((run for q in self.queries for run in q.runs), key=lambda run: run.submitted)

    @cached_property
    def gb_hours(self) -> float:
        return sum(run.gb_hours for run in self.runs)

    @property
    def slower(self) -> list[Query]:
        return [query for query in self.queries if query.slower]

    @property
    def failed(self) -> list[Entry]:
        return [run for run in self.runs if run.status not in ("SUCCEEDED", "UNFINISHED")]

    @property
    def unfinished(self) -> list[Entry]:
        return [run for run in self.runs if run.status == "UNFINISHED"]

    @property
    def saves(self) -> float:
        return sum(query.saves for query in self.queries)

    def share(self, gb_hours: float) -> float:
        return gb_hours / self.gb_hours if self.gb_hours else 0

    def use_by(self, key: str) -> list[Use]:
        """By `user` or by `queue`, the largest first."""
        uses = [
            Use(
                name,
                len(runs),
                sum(r.gb_hours for r in runs),
                sum(r.waited for r in runs) / len(runs),
            )
            for name, runs in grouped(self.runs, lambda run: getattr(run, key)).items()
        ]
        return sorted(uses, key=lambda use: -use.gb_hours)

    @property
    def answer(self) -> str:
        queries = counted(len(self.queries), "query", "queries")
        held = f"{number(self.gb_hours, 3)} GB-hours"
        if self.price:
            held += f", which cost {priced(self.price * self.gb_hours, self.price, 'a GB-hour')}"
        text = f"{counted(len(self.runs), 'run')} of {queries} held {held}."
        slower = counted(len(self.slower), "query", "queries") if self.slower else "No query"
        failed = counted(len(self.failed), "run") if self.failed else "no run"
        text += f" {slower} got slower, and {failed} failed."
        if self.unfinished:
            text += f" The logs lack the end of {counted(len(self.unfinished), 'run')}."
        if changed := [query for query in self.queries if query.change]:
            less = PERCENT.whole(abs(self.share(self.saves)))
            text += f" {counted(len(changed), 'query', 'queries')} can be made faster, with {less}"
            text += f" {'less' if self.saves >= 0 else 'more'} memory held in all."
        return text

    def rows(self) -> list[dict[str, Any]]:
        """A row for each run, as `pandas.DataFrame` takes them. Times are seconds, or in UTC."""
        return [
            {key: getattr(run, key) for key in _COLUMNS}
            | {"submitted": moment(run.submitted).isoformat(timespec="seconds")}
            | {"seconds": None if math.isnan(run.seconds) else run.seconds}
            | self._cost(run.gb_hours)
            for run in self.runs
        ]

    def record(self) -> dict[str, Any]:
        """What `survey --json` prints."""
        uses = {
            f"{key}s": [use._asdict() | self._cost(use.gb_hours) for use in self.use_by(key)]
            for key in ("user", "queue")
        }
        why = "dag", "query", "status", "reason", "remedy"
        return {
            "runs": len(self.runs),
            "total": {"gb_hours": self.gb_hours, "saves": self.saves, **self._cost(self.gb_hours)},
            "queries": [self._record(query) for query in self.queries],
            **uses,
            "failed": [{key: getattr(run, key) for key in why} for run in self.failed],
            "unfinished": [run.dag for run in self.unfinished],
            "damaged": self.damaged,
            "passed": self.passed,
            "answer": self.answer,
            "warnings": self.warnings,
        }

    def _record(self, query: Query) -> dict[str, Any]:
        slower = None
        if query.slower:
            slower = {"since": query.since.dag, "by": query.slower.by}
            slower |= {"causes": query.causes, "answer": query.why}
        return {
            "id": query.id,
            "title": query.title,
            "dags": [run.dag for run in query.runs],
            "gb_hours": query.gb_hours,
            "share": self.share(query.gb_hours),
            **self._cost(query.gb_hours),
            "seconds": query.seconds,
            "slower": slower,
            "change": query.change,
            "saves": query.saves if query.change else None,
        }

    def _cost(self, gb_hours: float) -> dict[str, float]:
        return {"cost": self.price * gb_hours} if self.price else {}

    def __repr__(self) -> str:
        return f"<Survey: {self.answer}>"


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def survey(
    request: Request, period: Period, csv: Path | None, gate: float | None, may_spawn: bool = False
) -> Survey:
    table, parts = csv and request.claim(csv), entries.parts_of(request.paths)
    count = request.options.threads or cores()
    is_large = count > 1 and len(parts) > _BATCH
    pool = workers.local(count, may_spawn, _ON_LOSS) if is_large else nullcontext()
    with pool as team, request.watch() as progress:
        each = partial(_shown, team.map if team else map, progress)
        runs, settings, damaged = _read(parts, request.names, each)
        queries = _queries(_within(runs, period, damaged, request), gate)
        asked = [
            (query, is_costly)
            for query, is_costly in zip(queries, _costly(queries), strict=True)
            if is_costly or query.slower
        ]
        options = replace(
            request.options, runs=request.options.runs or _RUNS, threads=1 if team else count
        )
        quiet = replace(request, options=options, watch=_unwatched)
        done = each(partial(studied, quiet, entries.Rereader(settings)), asked, "studying queries")
    by_id = {query.id: query for query in (*queries, *done)}
    price, warnings = _price(queries, request)
    warnings += [*_of_damage(damaged, request), *_of_settings(queries)]
    passed = gate is None or all(not q.slower or q.slower.by < gate for q in queries)
    answer = Survey(tuple(by_id.values()), price, tuple(damaged), tuple(warnings), passed)
    if table:
        write_whole({table: csv_of(answer.rows())})
    return answer


def _of_damage(damaged: Sequence[str], request: Request) -> Iterator[str]:
    """One line, in which files that are no logs at all do not hide the logs that are damaged."""
    faults = (each for each in damaged if isinstance(each, Message) and not isinstance(each, NoLog))
    parts = []
    if logs := dict.fromkeys(fault.place.file or request.label for fault in faults):
        parts.append(f"{counted(len(logs), 'log')} could not be read in full ({listed(logs, 3)})")
    if others := sum(each.files for each in damaged if isinstance(each, NoLog)):
        parts.append(f"{counted(others, 'file')} held no log")
    if parts:
        yield NOWHERE.says(", and ".join(parts), f"{option('json', True)} says why, under damaged")


def _of_settings(queries: Sequence[Query]) -> Iterator[str]:
    if dags := [run.dag for query in queries for run in query.runs if not run.has_settings]:
        fault = f"the settings of {counted(len(dags), 'run')} are missing ({listed(dags, 1)})"
        yield NOWHERE.says(
            f"{fault}, so their GB-hours may rest on default sizes of container",
            "add each job's _conf.xml, or Tez's app_data",
        )


def _unwatched() -> AbstractContextManager[Progress]:
    return nullcontext(silent)


def _shown(
    mapped: Any, progress: Progress, function: Callable[[Any], Any], items: Sequence[Any], what: str
) -> list[Any]:
    done = []
    for result in mapped(function, items):
        done.append(result)
        progress(what, len(done) / len(items))
    return done


def _read(parts: list[Part], names: bool, each: _Each) -> tuple[list[Entry], Queries, list[str]]:
    """The runs, their queries' own settings, and the faults of the files.

    The settings come first, since they can change the size of a run's containers.
    """
    settings, faults, spent = dict[str, Mapping[str, float]](), list[str](), set()
    alike: dict[frozenset[Any], Mapping[str, float]] = {}  # one copy of each goes to the workers
    first = list(filter(entries.may_have_queries, parts))
    found = each(entries.queries_in, first, "reading query_data")
    for part, (queries, wrong, was_all) in zip(first, found, strict=True):
        settings |= {key: alike.setdefault(frozenset(s.items()), s) for key, s in queries.items()}
        faults += wrong
        if was_all:
            spent.add(part)
    parts = [part for part in parts if part not in spent]
    batches = [parts[at : at + _BATCH] for at in range(0, len(parts), _BATCH)]
    runs = []
    for some, wrong in each(partial(entries.read, names, settings), batches, "reading"):
        runs += some
        faults += wrong
    return runs, settings, list(dict.fromkeys(faults))


def _within(
    runs: list[Entry], period: Period, damaged: Sequence[str], request: Request
) -> list[Entry]:
    """The oldest first. Of two copies of a run, the one that got further stands."""
    at = Source(request.label)
    if not runs:
        why = at.says("no run is logged here", "give a folder of Tez's or MapReduce's history")
        raise Tez2GspnError(*damaged[:3], why)
    ended = {(run.dag, run.submitted) for run in runs if run.seconds >= 0}
    distinct = {
        (run.dag, run.submitted, run.query, str(run.seconds)): run
        for run in sorted(runs, key=lambda run: run.gb_hours)
        if run.seconds >= 0 or (run.dag, run.submitted) not in ended
    }
    runs = sorted(distinct.values(), key=lambda run: run.submitted)
    if not (chosen := [run for run in runs if period.since <= run.submitted < period.until]):
        first, last = (f"{moment(run.submitted):%Y-%m-%d}" for run in (runs[0], runs[-1]))
        raise at.error("no run was submitted in that period", f"the logs are of {first} to {last}")
    return chosen


def _queries(runs: list[Entry], gate: float | None) -> list[Query]:
    groups = list(grouped(runs, lambda run: run.query).values())
    times = [[run.seconds for run in own if run.succeeded] for own in groups]
    noise, least = slowdowns.usual_noise(times), min(gate or math.inf, slowdowns.LEAST)
    queries = [
        Query(tuple(own), slowdowns.slowdown(seconds, noise, least))
        for own, seconds in zip(groups, times, strict=True)
    ]
    return sorted(queries, key=lambda query: -query.gb_hours)


def _costly(queries: Sequence[Query]) -> list[bool]:
    least = _COSTLY * sum(query.gb_hours for query in queries)
    return [n < _MOST_ADVISED and (q.gb_hours >= least or n < 3) for n, q in enumerate(queries)]


def _price(queries: Sequence[Query], request: Request) -> tuple[float | None, list[str]]:
    """A node's price, spread over the memory that it offers."""
    sizes = Counter(run.node_gb for query in queries for run in query.runs if run.node_gb)
    if request.price and not sizes:
        fault = "no log has a node's memory, so a GB-hour has no price"
        return None, [NOWHERE.says(fault, "multiply the GB-hours by your price for one")]
    return request.price and request.price / sizes.most_common(1)[0][0], []

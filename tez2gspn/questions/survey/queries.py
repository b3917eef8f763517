"""The runs of one query, why it got slower, and its best change."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tez2gspn.history.importing import Imported, import_run
from tez2gspn.loading.logs import member_of
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.job import Job
from tez2gspn.questions import records
from tez2gspn.questions.advice.answer import advice_on
from tez2gspn.questions.advice.changes import Change, applied
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.questions.compare.answer import Comparison, compared
from tez2gspn.questions.survey.entries import Entry, Rereader
from tez2gspn.questions.survey.slowdowns import Slowdown
from tez2gspn.solvers.result import Result, seconds_of
from tez2gspn.support.errors import Tez2GspnError, listed
from tez2gspn.support.tables import grouped

_MOST_SET_UPS = 4


@dataclass(frozen=True)
class Query:
    """`runs` are the oldest first. `causes` and `change` are as `compare` and `advise` give them.

    `why` is the comparison's answer, and `advice` that of the advice. With the change, the latest
    run is `shorter` by this share of its time, and all would have held `saves` GB-hours less.
    """

    runs: tuple[Entry, ...]
    slower: Slowdown | None = None
    causes: tuple[dict[str, Any], ...] = ()
    why: str = ""
    advice: str = ""
    change: dict[str, Any] | None = None
    commands: tuple[str, ...] = ()
    shorter: float = 0
    saves: float = 0

    @property
    def id(self) -> str:
        return self.runs[0].query

    @property
    def title(self) -> str:
        return self.runs[-1].title

    @property
    def gb_hours(self) -> float:
        return sum(run.gb_hours for run in self.runs)

    @property
    def succeeded(self) -> list[Entry]:
        return [run for run in self.runs if run.succeeded]

    @property
    def seconds(self) -> dict[str, float | None]:
        """Of the runs that succeeded."""
        times = [run.seconds for run in self.succeeded]
        values = (*np.percentile(times, [50, 95]).tolist(), times[-1]) if times else (None,) * 3
        return dict(zip(("median", "p95", "latest"), values, strict=True))

    @property
    def since(self) -> Entry:
        assert self.slower
        return self.succeeded[self.slower.since]


def studied(request: Request, logs: Rereader, asked: tuple[Query, bool]) -> Query:
    """With the causes of its slowdown and, if it is costly, with advice from its latest run."""
    query, is_costly = asked
    if query.slower:
        runs, since = query.succeeded, query.slower.since
        try:
            old, new = (_log(_typical(some), logs) for some in (runs[:since], runs[since:]))
            comparison = compared(old, new, request.names, request.options)
            query = replace(
                query, causes=tuple(map(asdict, comparison.causes)), why=_why(comparison)
            )
        except Tez2GspnError as error:
            query = replace(query, why=f"The runs cannot be compared, since {error.fault}.")
    if not (is_costly and query.succeeded):
        return query
    try:
        return _advised(query, request, logs)
    except Tez2GspnError as error:  # such as a run on LLAP, which has no model
        return replace(query, advice=f"It gets no advice, since {error.args[-1].fault}.")


def _why(comparison: Comparison) -> str:
    """A setting that changed may be behind a cause, and is what an operator can undo."""
    changed = [
        f"{name} from {old:,.12g} to {new:,.12g}"
        for name, (old, new) in comparison.settings.items()
        if old is not None and new is not None
    ]
    return comparison.answer + (f" Settings changed: {listed(changed, 3)}." if changed else "")


def _advised(query: Query, request: Request, logs: Rereader) -> Query:
    path, imported = _log(query.succeeded[-1], logs)
    advice = advice_on(member_of(path, imported.with_names(request.names)), request)
    # Room in a queue is only taken from other jobs.
    best = next((c for c in advice.changes if c.kind not in ("nodes", "queue")), None)
    if not best:
        return replace(query, advice=advice.answer if advice.findings else "")
    statement = advice.subject.framework.statement
    return replace(
        query,
        advice=advice.answer,
        change=records.plain(advice.record_of(best)),
        commands=tuple(statement.format(*setting) for setting in best.settings.items()),
        shorter=1 - best.seconds / seconds_of(advice.baseline),
        saves=sum(_savings(query, best, advice.subject, logs)),
    )


def _savings(query: Query, change: Change, latest: Subject, logs: Rereader) -> Iterator[float]:
    """The GB-hours of each set-up that held the most, by a typical run of it.

    Other runs than the latest may have started cold, or have had the change already.
    """
    by_set_up = grouped(query.succeeded, lambda run: run.set_up)
    ranked = sorted(by_set_up.values(), key=lambda runs: -sum(run.gb_hours for run in runs))
    for runs in ranked[:_MOST_SET_UPS]:
        before, job, result = latest, change.job, change.result
        if runs[-1] is not query.succeeded[-1]:
            try:
                before = replace(latest, member=member_of(*_log(_typical(runs), logs)))
                job = applied(change, latest, before)
                result = before.solve(job)
            except Tez2GspnError:  # it had another plan, or has no model
                continue
        held = _held(job, result) / _held(before.job, before.result)
        yield (1 - held) * sum(run.gb_hours for run in runs)


def _held(job: Job, result: Result) -> float:
    """The MB-seconds of one run, with its master."""
    (host,), (used,) = job.hosts, result.hosts.values()
    assert host.total_memory
    assert used.memory
    assert host.free_memory is not None
    master = host.total_memory - host.free_memory
    return (used.memory.mean * host.free_memory + master) * seconds_of(result)


def _typical(runs: Sequence[Entry]) -> Entry:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def _log(entry: Entry, logs: Rereader) -> tuple[Path, Imported]:
    run = logs.run_of(entry)
    return Path(run.source.file), import_run(run)

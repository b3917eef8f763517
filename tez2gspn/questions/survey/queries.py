"""The runs of one query, why it got slower, and its best change."""

from collections.abc import Sequence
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
from tez2gspn.questions.compare.answer import compared
from tez2gspn.questions.survey.entries import Entry, Rereader
from tez2gspn.questions.survey.slowdowns import Slowdown
from tez2gspn.solvers.result import Result, seconds_of
from tez2gspn.support.errors import Tez2GspnError


@dataclass(frozen=True)
class Query:
    """`runs` are the oldest first. `causes` and `change` are as `compare` and `advise` give them.

    `why` is the comparison's answer, and `advice` that of the advice. With the change, a run is
    `shorter` by this share of its time, and the runs would have held `saves` GB-hours less.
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
                query, causes=tuple(map(asdict, comparison.causes)), why=comparison.answer
            )
        except Tez2GspnError as error:
            query = replace(query, why=f"The runs cannot be compared, since {error.fault}.")
    if not (is_costly and query.succeeded):
        return query
    try:
        return _advised(query, request, logs)
    except Tez2GspnError as error:  # such as a run on LLAP, which has no model
        return replace(query, advice=f"It gets no advice, since {error.args[-1].fault}.")


def _advised(query: Query, request: Request, logs: Rereader) -> Query:
    path, imported = _log(query.succeeded[-1], logs)
    advice = advice_on(member_of(path, imported.with_names(request.names)), request)
    # Room in a queue is only taken from other jobs.
    best = next((c for c in advice.changes if c.kind not in ("nodes", "queue")), None)
    if not best:
        return replace(query, advice=advice.answer if advice.findings else "")
    held = _held(best.job, best.result) / _held(advice.subject.job, advice.baseline)
    statement = advice.subject.framework.statement
    return replace(
        query,
        advice=advice.answer,
        change=records.plain(advice.record_of(best)),
        commands=tuple(statement.format(*setting) for setting in best.settings.items()),
        shorter=1 - best.seconds / seconds_of(advice.baseline),
        saves=(1 - held) * sum(run.gb_hours for run in query.succeeded),
    )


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

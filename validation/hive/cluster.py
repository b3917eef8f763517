"""Runs queries on a cluster, alone or from several sessions at once, and keeps their logs."""

import hashlib
import json
import os
import re
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from hive.dags import History
from hive.governor import Governor
from hive.queries import QUERIES, Query
from hive.results import SETTINGS, Results, Run
from hive.server import Server
from hive.session import Session
from hive.settings import Shape
from hive.threads import side_by_side

FORMATS, SIZES = ("orc", "text"), (1, 2, 4)
WARM_UP_RUNS = 2  # in one, a container may get no task of a small vertex


class Job(NamedTuple):
    """A query that is submitted `time` seconds after the start, or when its session is free."""

    time: float
    query: str | Query
    user: str = "user"
    queue: str = "default"
    sets: Mapping | None = None
    data: int = 1
    format: str = "orc"

    @property
    def named(self) -> Query:
        return QUERIES[self.query] if isinstance(self.query, str) else self.query

    @property
    def assignments(self) -> list[str]:
        return [
            f"{key}={str(value).lower() if isinstance(value, bool) else value}"
            for key, value in (self.sets or {}).items()
        ]

    @property
    def statements(self) -> list[str]:
        """The job's settings follow the query's own, and so win."""
        *own, last = self.named.statements
        sets = (f"set {assignment}" for assignment in self.assignments)
        return [f"use {self.format}_{self.data}", *own, *sets, last]


class Cluster:
    """Made by `Bench.cluster`. One thread at a time may use it."""

    def __init__(
        self,
        shape: Shape,
        server: Server,
        governor: Governor,
        results: Results,
        *,
        timed: bool,
        query_data: str,
    ):
        self.shape, self._server, self._governor, self._results = shape, server, governor, results
        self._timed, self._query_data = timed, query_data
        self._history = History(server.folder / "history")
        self._session = Session(server, {"tez.am.session.min.held-containers": shape.slots})
        self._warm = set()

    def warm(self, query: str | Query, format: str = "orc") -> None:
        """Lets the containers load and compile a query's code, at full speed, unless they have."""
        if (query, format) not in self._warm:
            self._session.open()
            for _ in range(WARM_UP_RUNS):
                answer = self._session.run(Job(0, query, format=format).statements)
                self._history.take(answer["query"])
            self._warm.add((query, format))

    def run(
        self,
        query: str | Query,
        sets: Mapping | None = None,
        data: int = 1,
        format: str = "orc",
        cold: bool = False,
        kind: str = "",
    ) -> Run:
        """Runs a query alone. A cold one gets a new master and new containers.

        If the query has several DAGs, all are kept, and the last is returned.
        """
        job = Job(0, query, sets=sets, data=data, format=format)
        if cold:
            self.cool()
        else:
            self.warm(query, format)
        with self._governor.span(self._timed) as use:
            answer, row = _submit(self._session, job, time.monotonic())
        return self._keep(job, answer, row | asdict(use) | {"kind": kind, "cold": int(cold)})

    def run_together(self, sessions: Iterable[Iterable[tuple]], kind: str = "") -> list[list[Run]]:
        """Runs a list of jobs in each session. A session starts cold, at its first job."""
        self.cool()
        lists = [[Job(*job) for job in jobs] for jobs in sessions]
        self._load_compiler({job.named for jobs in lists for job in jobs})
        keeping = threading.Lock()

        def follow(jobs: list[Job]) -> list[Run]:
            session, runs = Session(self._server), []
            for job in jobs:
                time.sleep(max(0, start + job.time - time.monotonic()))
                answer, row = _submit(session, job, start)
                with keeping:
                    runs.append(self._keep(job, answer, row | {"kind": kind}))
            session.close()
            return runs

        with self._governor.span(self._timed):
            start = time.monotonic()
            return side_by_side(follow, lists)

    def cool(self) -> None:
        """Ends the session of `run`, with its master and its containers."""
        self._session.close()
        self._warm.clear()

    def _load_compiler(self, queries: set[Query]) -> None:
        """Hive's first compilation takes many seconds, which no user of a running server sees."""
        session = Session(self._server, {"hive.cli.tez.initialize.session": False})
        session.open()
        for query in queries:
            session.run(["use orc_1", f"explain logical {query.statements[-1]}"])
        session.close()

    def _keep(self, job: Job, answer: dict, row: dict) -> Run:
        dags = self._history.take(answer["query"])
        if row.get("cold") == 0 and any(dag.containers_started for dag in dags):
            row["kind"] = "outlier"  # it lost warm containers, as when Tez preempts its own
            self._warm.clear()
        row |= {
            "query": job.named.name,
            "timed": int(self._timed),
            "nodes": self.shape.nodes,
            "node_mb": self.shape.node_mb,
            "slots": self.shape.slots,
            "data": job.data,
            "settings": ";".join(job.assignments),
            "load": round(os.getloadavg()[0], 2),
            "result": hashlib.md5(json.dumps(sorted(answer["rows"])).encode()).hexdigest()[:8],
            "format": job.format,
            "user": job.user,
            "queue": job.queue,
        }
        name = f"{self.shape}-{job.named.name}"
        record = Path(f"{self._results.next_stem(name)}.query_data")
        self._keep_query_data(job, answer["query"], record)
        runs = [self._results.add(self._results.next_stem(name), d, record, row) for d in dags]
        return runs[-1]

    def _keep_query_data(self, job: Job, query_id: str, file: Path) -> None:
        own = (re.match(r"(?i)set ([^=\s]+)", statement) for statement in job.statements)
        keys = ["hive.query.string", *(found[1] for found in own if found)]
        needed = [SETTINGS.pattern, *(f"{re.escape(key)}$" for key in keys)]
        self._server.ask(
            "query_data",
            query=query_id,
            file=str(file),
            form=self._query_data,
            settings="|".join(needed) if self._query_data == "needed" else "",
            paths=self._results.private_paths,
        )


def _submit(session: Session, job: Job, start: float) -> tuple[dict, dict]:
    """Hive's answer, and the times as the user sees them."""
    submitted = time.monotonic()
    session.open(job.user, job.queue)
    answer = session.run(job.statements)
    times = {"start": submitted - start, "seconds": time.monotonic() - submitted}
    return answer, {name: round(seconds, 2) for name, seconds in times.items()}

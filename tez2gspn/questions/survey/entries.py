"""Reads a folder of logs in independent parts, and keeps one small entry for each run."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history import endings, jobs, naming, waiting
from tez2gspn.history.readers.reading import files_below, read_runs
from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems, Source, Tez2GspnError

Part = tuple[Path, ...]
"""Files that must be read together."""

_APPLICATION = re.compile(r"(?<!\d)\d{13}_\d{4,}")
_QUERIES = "query_data"


@dataclass(frozen=True, slots=True)
class Entry:
    """One run. `submitted` is in seconds since 1970, and `seconds` run from then; nan with no end.

    `reason` and `remedy` are for a run that did not succeed. `node_gb` is 0 if it was not logged.
    """

    dag: str
    query: str
    title: str
    user: str
    queue: str
    submitted: float
    waited: float
    seconds: float
    status: str
    reason: str
    remedy: str
    tasks: int
    gb_hours: float
    node_gb: float
    part: Part

    @property
    def succeeded(self) -> bool:
        return self.status == "SUCCEEDED" and self.seconds > 0


def parts_of(paths: Sequence[Path]) -> list[Part]:
    """Files go together by the application in their path. Timeline's JSON goes by its folder.

    Hive's records of queries are left out, since they name no application.
    """

    def unlisted(error: OSError) -> None:
        parts[error.filename].append(Path(error.filename))  # reading it tells why

    parts: dict[object, list[Path]] = defaultdict(list)
    for path in paths:
        if not os.path.exists(path) and str(path) != "-":
            raise Source(str(path)).error("there is no such file or folder", "check the path")
        for file in files_below(path, unlisted) if os.path.isdir(path) else [path]:
            key: object = file.parent if ".json" in file.suffixes else file
            own = str(file.relative_to(path.parent))
            if _QUERIES not in file.parts:
                parts[(_APPLICATION.findall(own) or [key])[-1]].append(file)
    return [tuple(files) for files in parts.values()]


def read(names: bool, parts: Sequence[Part]) -> tuple[list[Entry], list[str]]:
    """The entries, and what was wrong with the files."""
    entries: list[Entry] = []
    faults: list[str] = []
    for part in parts:
        problems = Problems()
        try:
            for run in read_runs(part, problems):
                if np.isnan(run.start) or not run.vertices:
                    problems.warn(run.source, "the log lacks the run's start or its plan")
                else:
                    entries.append(_entry(run, part, names))
        except Tez2GspnError as error:
            faults += error.args
        faults += problems.warnings
    return entries, faults


def run_of(entry: Entry) -> Run:
    """Reads it again."""
    return next(
        run
        for run in read_runs(entry.part)
        if (run.id, waiting.submitted(run)) == (entry.dag, entry.submitted)
    )


def _entry(run: Run, part: Part, names: bool) -> Entry:
    submitted, ending = waiting.submitted(run), endings.of_ending(run)
    return Entry(
        run.id,
        jobs.query_id(run),
        naming.title_of(run, names),
        naming.asker_of(run, names),
        naming.queue_of(run, names),
        submitted,
        waiting.waited(run),
        round(run.end - submitted, 3),
        run.status or "UNFINISHED",
        ending.fault if ending else "",
        ending.remedy if ending else "",
        sum(len(vertex.tasks.winner) for vertex in run.vertices.values()),
        float(sum(_held(run))) / 1024 / 3600,
        run.configuration.positive(properties.NODE_MEMORY) / 1024,
        part,
    )


def _held(run: Run) -> Iterator[float]:
    """The MB-seconds of its master, and of each container from its grant or first task on."""
    attempts = [vertex.attempts for vertex in run.vertices.values()]
    start, end, container = (
        np.concatenate([getattr(a, column) for a in attempts])
        for column in ("start", "end", "container")
    )
    last = np.fmax.reduce([run.start, run.end, *end[np.isfinite(end)].tolist()])
    master = run.masters[0].launched if run.framework == "mapreduce" and run.masters else run.start
    yield run.configuration.master.rounded * max(last - np.fmax(master, run.start), 0)

    sizes = [run.configuration.container(name).rounded for name in run.vertices]
    memory = np.repeat(sizes, [len(a.start) for a in attempts])
    granted = np.append(run.containers.launched, np.nan)[container]
    start = np.where(granted >= run.start, np.minimum(granted, start), start)
    ran = start <= (end := np.nan_to_num(end, nan=last))
    own = np.where(container < 0, -1 - np.arange(len(container)), container)
    distinct, rows, which = np.unique(own[ran], return_index=True, return_inverse=True)
    first, final = np.full(len(distinct), np.inf), np.zeros(len(distinct))
    np.minimum.at(first, which, start[ran])
    np.maximum.at(final, which, end[ran])
    yield float((memory[ran][rows] * (final - first)).sum())

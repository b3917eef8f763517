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
from tez2gspn.history.readers import protobuf
from tez2gspn.history.readers.assembly import Queries
from tez2gspn.history.readers.reading import files_below, read_notes, read_runs, source_of
from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems, Source, Tez2GspnError
from tez2gspn.support.files import head_of

Part = tuple[Path, ...]
"""Files that must be read together."""

_APPLICATION = re.compile(r"(?<!\d)\d{13}_\d{4,}")


@dataclass(frozen=True, slots=True)
class Entry:
    """One run. `submitted` is in seconds since 1970, and `seconds` run from then; nan with no end.

    `reason` and `remedy` are for a run that did not succeed. `node_gb` is 0 if it was not logged.
    One change should do about the same for the runs of a query that have one `set_up`.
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
    set_up: tuple[int, ...]
    has_settings: bool
    part: Part

    @property
    def succeeded(self) -> bool:
        return self.status == "SUCCEEDED" and self.seconds > 0


def parts_of(paths: Sequence[Path]) -> list[Part]:
    """Files go together by the application in their path. Timeline's JSON goes by its folder."""

    def unlisted(error: OSError) -> None:
        parts[error.filename].append(Path(error.filename))  # reading it tells why

    parts: dict[object, list[Path]] = defaultdict(list)
    for path in paths:
        if str(path) == "-" or (os.path.exists(path) and path.is_fifo()):
            fault = "a survey reads a log more than once, which a pipe does not allow"
            raise source_of(path).error(fault, "save it as a file")
        if not os.path.exists(path):
            raise Source(str(path)).error("there is no such file or folder", "check the path")
        for file in files_below(path, unlisted) if os.path.isdir(path) else [path]:
            key: object = file.parent if ".json" in file.suffixes else file
            own = str(file.relative_to(path.parent))
            parts[(_APPLICATION.findall(own) or [key])[-1]].append(file)
    return [tuple(files) for files in parts.values()]


def may_have_queries(part: Part) -> bool:
    """Hive's `query_data` names no application. It is protobuf, unless it has been packed."""
    file = part[0]
    if _APPLICATION.search(file.name):
        return False
    return "query_data" in file.name or protobuf.recognizes(head_of(file, 3))


def queries_in(part: Part) -> tuple[Queries, list[str], bool]:
    """The settings of Hive's queries, what was wrong with the files, and whether that was all."""
    problems = Problems()
    try:
        files = read_notes(part, problems)
    except Tez2GspnError as error:
        return {}, list(error.args), True
    queries = {key: own for notes in files for key, own in notes.queries.items()}
    return queries, list(problems.warnings), not any(notes.runs for notes in files)


def read(names: bool, queries: Queries, parts: Sequence[Part]) -> tuple[list[Entry], list[str]]:
    """The entries, and what was wrong with the files."""
    entries: list[Entry] = []
    faults: list[str] = []
    for part in parts:
        problems = Problems()
        try:
            for run in read_runs(part, problems, queries):
                if np.isnan(run.start) or not run.vertices:
                    problems.warn(run.source, "the log lacks the run's start or its plan")
                else:
                    entries.append(_entry(run, part, names))
        except Tez2GspnError as error:
            faults += error.args
        faults += problems.warnings
    return entries, faults


class Rereader:
    """Gives an entry's whole run. It keeps the latest part, since an archive may have them all."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._latest: tuple[Part, list[Run]] = (), []

    def run_of(self, entry: Entry) -> Run:
        part, runs = self._latest
        if part != entry.part:
            runs = read_runs(entry.part, queries=self._queries)
            self._latest = entry.part, runs
        for run in runs:
            if (run.id, waiting.submitted(run)) == (entry.dag, entry.submitted):
                return run
        raise source_of(entry.part[0]).error("its log changed during the survey", "survey a copy")


def _entry(run: Run, part: Part, names: bool) -> Entry:
    submitted, ending = waiting.submitted(run), endings.of_ending(run)
    return Entry(
        run.id,
        jobs.query_id(run),
        naming.title_of(run, names),
        naming.asker_of(run, names),
        naming.queue_of(run, names),
        submitted,
        waiting.until_running(run),
        round(run.end - submitted, 3),
        run.status or "UNFINISHED",
        ending.fault if ending else "",
        ending.remedy if ending else "",
        sum(len(vertex.tasks.winner) for vertex in run.vertices.values()),
        float(sum(_held(run))) / 1024 / 3600,
        run.configuration.positive(properties.NODE_MEMORY) / 1024,
        _set_up(run),
        run.has_settings,
        part,
    )


def _set_up(run: Run) -> tuple[int, ...]:
    """Whether it started containers and reused any, and its tasks to within a factor of 2."""
    used = np.concatenate([vertex.attempts.container for vertex in run.vertices.values()])
    distinct = np.unique(used[used >= 0])
    is_cold = bool((run.containers.launched[distinct] >= run.start).sum() > len(distinct) / 2)
    counts = (len(vertex.tasks.winner).bit_length() for vertex in run.vertices.values())
    return is_cold, len(distinct) < int((used >= 0).sum()), *counts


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

"""What a reader notes down from one file, in the order that the file says it.

A run may be spread over many files, and an attempt over several events, so nothing is joined here.
Times are milliseconds since 1970, as they are logged, and 0 is a time that is not known. What there
is much of is packed into rows of doubles, which is several times quicker than setting columns.
"""

import hashlib
import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from tez2gspn.hadoop.diagnostics import Cause
from tez2gspn.hadoop.properties import KNOWN
from tez2gspn.history.run import Counters, Edge, Framework, Names, Sql
from tez2gspn.support.errors import Message, Source, Tez2GspnError
from tez2gspn.support.names import printable

TASK = "task", "released", "winner"
START = "task", "number", "start", "container", "node"
END = "task", "number", "outcome", "start", "end", "created"
PHASES = "task", "number", "shuffle_end", "sort_end"
COUNTERS = "task", "number", *Counters._fields
CONTAINER = "container", "launched", "stopped"
task_row, start_row, end_row, phases_row, counters_row, container_row = (
    struct.Struct(f"{len(columns)}d").pack
    for columns in (TASK, START, END, PHASES, COUNTERS, CONTAINER)
)
CONTAINERS_OF_A_MASTER = 2**40
MISSHAPEN = AttributeError, LookupError, TypeError, ValueError, OverflowError, struct.error
"""What taking notes raises on a record that has not the shape that its writer gives it."""


class NoLog(Message):
    """It tells of so many `files` that are something else than history logs."""

    files = 1


class NoLogError(Tez2GspnError):
    """The file is something else than a history log, rather than a damaged one."""

    @classmethod
    def of(cls, name: str, fault: str = "") -> Self:
        fault = fault or "the file is no Tez history log, nor one of MapReduce"
        remedy = (
            "give Tez's history.txt or protobuf files, the output of yarn logs, the Tez UI's "
            "download, JSON from the Timeline server, or a .jhist file"
        )
        return cls(NoLog(Source(name), fault, remedy))


class PlannedVertex(NamedTuple):
    name: str
    manager: str = ""
    has_initializer: bool = False
    inputs: str = ""


class Plan(NamedTuple):
    vertices: tuple[PlannedVertex, ...]
    edges: dict[tuple[str, str], Edge]
    unions: tuple[tuple[str, ...], ...] = ()
    ranks_by_id: bool = True
    name: str = ""  # a digest
    query: str = ""  # a digest of Hive's id for it
    asked: float = math.nan
    is_hive_4: bool = False
    sql: Sql | None = None
    stage: str = ""
    names: Names = Names()
    settings: Mapping[str, float] | None = None  # the query's own


@dataclass(slots=True)
class VertexNotes:
    name: str = ""
    scheduler: str = ""
    init_requested: float = 0
    initialized: float = 0
    start: float = 0
    end: float = 0
    raw_splits: float = 0
    files: float = 0
    rows: float = 0
    causes: dict[tuple[int, int], Cause] = field(default_factory=dict)  # by task and attempt
    counts: dict[float, int] = field(default_factory=dict)  # its tasks, by when they were set
    tasks: bytearray = field(default_factory=bytearray)
    starts: bytearray = field(default_factory=bytearray)
    ends: bytearray = field(default_factory=bytearray)
    phases: bytearray = field(default_factory=bytearray)
    counters: bytearray = field(default_factory=bytearray)


@dataclass(slots=True)
class RunNotes:
    application: str
    format: str
    framework: Framework
    plan: Plan | None = None
    is_hive: bool = False
    queue: str = ""
    user: str = ""
    submitted: float = 0
    start: float = 0
    end: float = 0
    status: str = ""
    cause: Cause | None = None
    held: int = 0
    implied: dict[str, float] = field(default_factory=dict)  # settings that its counters show
    files: dict[str, None] = field(default_factory=dict)
    vertices: dict[int, VertexNotes] = field(default_factory=lambda: defaultdict(VertexNotes))


@dataclass(slots=True)
class ApplicationNotes:
    """`is_hive`, `inputs` and `stage` are what a MapReduce job's settings tell of it."""

    submitted: float = 0
    is_hive: bool = False
    inputs: str = ""
    stage: str = ""
    user: str = ""
    settings: dict[str, float] = field(default_factory=dict)
    launched: dict[int, float] = field(default_factory=dict)  # by master
    started: dict[int, float] = field(default_factory=dict)
    containers: bytearray = field(default_factory=bytearray)


class Notes:
    """The notes on one file. `master` is the number of the master that wrote it."""

    def __init__(self, file: str, format_: str) -> None:
        named = re.search(r"appattempt_\d+_\d+_(\d{1,6})[^/]*$", file, re.ASCII)
        self.file, self.format = file, format_
        self.master = int(named[1]) if named else 1
        self.applications: dict[str, ApplicationNotes] = defaultdict(ApplicationNotes)
        self.runs: dict[str, RunNotes] = {}
        self.queries: dict[str, dict[str, float]] = {}  # the settings of Hive's queries
        self.hosts: dict[str, int] = {}

    def run(self, id_: str, application: str, framework: Framework) -> RunNotes:
        if id_ not in self.runs:
            self.runs[id_] = RunNotes(application, self.format, framework, files={self.file: None})
        return self.runs[id_]

    def node(self, name: str | None) -> int:
        """A number that stands for a node until nodes are numbered, and that a double holds."""
        if name and name not in self.hosts:
            self.hosts[name] = int(digest([name]), 16) + 1
        return self.hosts[name] if name else 0

    def container(self, id_: str | None) -> int:
        """A container's master and its own number, as one number; its own is 0 if unknown."""
        if not id_:
            return self.master * CONTAINERS_OF_A_MASTER
        _, master, own = id_.rsplit("_", 2)
        return int(master) * CONTAINERS_OF_A_MASTER + int(own)


def merge(into: Any, other: Any) -> None:
    """Add one file's notes on something to those of earlier files, whose single facts stand."""
    for name in (one.name for one in fields(into)):
        ours, theirs = getattr(into, name), getattr(other, name)
        if name == "vertices":
            for key, vertex in theirs.items():
                merge(ours[key], vertex)
        elif not ours:
            setattr(into, name, theirs)
        elif isinstance(ours, bytearray):
            ours += theirs
        elif isinstance(ours, dict):
            ours |= theirs


def number(value: Any) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return result if abs(result) < 1e15 else math.nan


def time(value: Any) -> float:
    """An attempt that never started has a start of 0 or -1."""
    milliseconds = number(value)
    return milliseconds if milliseconds > 0 else 0


def shown(file: str) -> str:
    """A file's name for messages. That of a .jhist holds the user and, from Hive, the SQL."""
    return re.sub(r"(job_\d+_\d+)-\d+-[^/]*(?=\.jhist)", r"\1-*", file)


def skipped(count: int, thing: str) -> str:
    return f"{count:,} {thing}{' is' if count == 1 else 's are'} skipped"


def vertex_name(text: str) -> str:
    return printable(" ".join(text.split()))[:200] or "vertex"


def label(value: Any) -> str:
    """A user's, a queue's or a table's name, fit to be shown. The Timeline server lists them."""
    text = next(iter(value), "") if isinstance(value, list) else value
    return printable(" ".join(str(text or "").split()))[:200]


def word(text: str) -> str:
    """A constant of Tez's or Hadoop's, such as a status. Any other text could be a secret."""
    return text if re.fullmatch(r"[A-Z_]{1,20}", text) else "UNKNOWN"


def class_name(text: str | None) -> str:
    simple = (text or "").rpartition(".")[2]
    return simple if re.fullmatch(r"[\w$]{0,80}", simple, re.ASCII) else "Unknown"


def digest(names: Iterable[str | None]) -> str:
    """What tells sets of names apart without holding them. It is empty for no name."""
    text = "\n".join(sorted({name for name in names if name}))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12] if text else ""


def recurring(names: Iterable[str]) -> str:
    """A digest of names without the dates and ids in them, which change with each run of a job."""
    return digest(re.sub(r"[\da-f-]{8,}|(?<!Stage-)\d+", "", name) for name in names)


def known_settings(config: Mapping[str, object]) -> dict[str, float]:
    """Only the properties that we know, and only where they are numbers or booleans."""
    texts = {key: str(config[key]).strip().lower() for key in KNOWN if key in config}
    values = {key: _BOOLEANS.get(text, number(text)) for key, text in texts.items()}
    return {key: value for key, value in values.items() if not math.isnan(value)}


_BOOLEANS = {"true": 1.0, "false": 0.0}

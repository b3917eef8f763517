"""The neutral record of one run of a job, whichever format its log had.

Times are seconds since 1970, and a time or a counter that was not logged is nan. Tasks and attempts
are read-only columns of numbers, since an object for each of a million would take a gigabyte. Apart
from `Names`, nodes and containers are numbers, and queues and tables are digests.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeAlias

from tez2gspn.hadoop.configuration import Configuration
from tez2gspn.hadoop.diagnostics import Cause
from tez2gspn.hadoop.frameworks import FRAMEWORKS, HIVE
from tez2gspn.support.errors import Source

if TYPE_CHECKING:  # so that telling a log from a model does not load NumPy
    import numpy as np
    from numpy.typing import NDArray

# Unlike a bare string, Annotated can stand in a union.
Floats: TypeAlias = Annotated["NDArray[np.float64]", "a column"]
Ints: TypeAlias = Annotated["NDArray[np.int64]", "a column"]
Framework: TypeAlias = Literal["tez", "mapreduce"]


class Outcome(IntEnum):
    """How an attempt ended."""

    UNFINISHED = 0  # the log is cut, or the attempt died with its master
    SUCCEEDED = 1  # and it is the attempt that its task kept
    FAILED = 2
    KILLED = 3
    PREEMPTED_BY_MASTER = 4  # by Tez or MapReduce, for a more urgent task of the same job
    PREEMPTED_BY_YARN = 5
    SPECULATION = 6  # it lost the race with its twin
    OUTPUT_LOST = 7  # it succeeded, at `end`, but its task had to run again


class Counters(NamedTuple):
    """A column for each counter, by attempt. Times are in seconds.

    All are nan for an attempt that logged none. Otherwise one that it did not log is 0.
    """

    split_bytes: Floats  # the length of its split, which only Tez 0.9 and later log
    read_bytes: Floats  # from any file system but the local disk
    object_bytes: Floats  # those of them that came from an object store, such as S3
    shuffle_bytes: Floats  # over edges, as they were moved
    input_records: Floats  # from files and unordered edges
    reduce_input_records: Floats  # from sorted edges
    reduce_input_groups: Floats
    output_records: Floats
    output_bytes: Floats
    spilled_records: Floats  # a sorted output counts each record once without any lack of memory
    extra_spills: Floats  # for lack of memory; Tez only
    cpu: Floats
    garbage_collection: Floats
    merge_phase: Floats  # from its start until its input was fetched and merged; Tez only
    physical_memory_bytes: Floats  # in Tez, the heap that was committed
    remote: Floats  # 1 if it ran on none of the nodes that have its split; Tez only


@dataclass(frozen=True, eq=False)
class Attempts:
    """A vertex's attempts, in order of task and then of number."""

    task: Ints
    number: Ints
    created: Floats
    start: Floats
    end: Floats
    shuffle_end: Floats  # MapReduce only, as is `sort_end`; both lie within the attempt
    sort_end: Floats
    outcome: Ints  # of `Outcome`
    container: Ints  # its row in `Run.containers`, or -1
    node: Ints  # from 1, in order of first use in the run, or 0
    master: Ints  # the number of the master that ran it, from 1
    counters: Counters


@dataclass(frozen=True, eq=False)
class Tasks:
    """A vertex's tasks, by number. MapReduce logs a reducer's creation, and not its release."""

    released: Floats
    winner: Ints  # the row in `Attempts` of the attempt that it kept, or -1


@dataclass(frozen=True, eq=False)
class Containers:
    """The containers of the whole application, in the order that YARN granted them.

    Protobuf history lacks what happened to them between two DAGs.
    """

    launched: Floats
    stopped: Floats


@dataclass(frozen=True, eq=False)
class Vertex:
    """A vertex as it was planned and as it ran. Classes go by their simple names, or are empty."""

    name: str
    manager: str  # its own vertex manager
    has_initializer: bool
    inputs: str  # a digest of the names of the tables that it reads, or empty
    scheduler: str  # its task scheduler, such as TezYarn or LLAP
    init_requested: float
    initialized: float
    start: float
    end: float
    parallelism: tuple[tuple[float, int], ...]  # (when, tasks): the first count, then each change
    raw_splits: float  # Hive's RAW_INPUT_SPLITS
    files: float  # Hive's INPUT_FILES
    rows: float  # Hive's RECORDS_IN, where an attempt's input records may be batches of rows
    causes: tuple[Cause, ...]  # of each failed attempt
    tasks: Tasks
    attempts: Attempts


@dataclass(frozen=True)
class Edge:
    """`kind` is SCATTER_GATHER, BROADCAST, ONE_TO_ONE or CUSTOM."""

    kind: str


@dataclass(frozen=True)
class Master:
    """One attempt of the application master. A restart has the next number."""

    number: int
    launched: float
    started: float


class Sql(NamedTuple):
    """What is kept of a query's text."""

    digest: str  # with its literals masked, so that it is the same on another day
    is_ordered: bool  # whether it ends with ORDER BY, which Hive gives to one task
    has_lone_stage: bool  # whether anything within it may demand one task too


class Names(NamedTuple):
    """What a log calls things. Only `naming` reads these, and shows them only if asked to."""

    user: str = ""  # as YARN knows it, which may be Hive's server
    asker: str = ""  # who sent the query
    queue: str = ""
    query: str = ""  # Hive's id for it
    title: str = ""  # the start of its SQL or its name, with the literals masked
    tables: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # by the nodes' numbers


@dataclass(frozen=True, eq=False)
class Run:
    """One run of a Tez DAG or of a MapReduce job, whose vertices are `Map` and `Reduce`.

    A job's time runs from `start` to `end`. For MapReduce, `start` is the submission.
    """

    id: str
    application: str  # the DAGs of a session share it
    source: Source
    files: tuple[str, ...]
    format: str  # of its log: simple, Timeline, protobuf or jhist
    framework: Framework
    is_hive: bool
    program: str  # a digest of a DAG's name; empty for Hive, which names a DAG by its SQL
    queue: str  # a digest of the last part of its name, which is all that some logs have
    settings: dict[str, float]  # only those of `hadoop.properties`; true is 1, and false is 0
    has_settings: bool  # of its own, and not only those that its counters or times imply
    is_hive_4: bool  # or later
    sql: Sql | None
    stage: str  # of its query, such as Stage-1, or empty
    application_submitted: float
    masters: tuple[Master, ...]
    containers: Containers
    asked: float  # the time in Hive's id of the query, as if in UTC; only for its first stage
    submitted: float
    start: float
    end: float
    status: str  # such as SUCCEEDED or FAILED; empty if the log stops before the end
    cause: Cause  # of its failure
    vertices: dict[str, Vertex]  # in the plan's order; empty if the log lacks the plan
    edges: dict[tuple[str, str], Edge]  # by producer and consumer
    unions: tuple[tuple[str, ...], ...]
    ranks_by_id: bool  # whether vertices of equal depth are served in the plan's order
    nodes: int  # how many ran an attempt
    held: int  # the containers that its session held when it began, where Tez counted them
    names: Names = field(repr=False)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @cached_property
    def configuration(self) -> Configuration:
        return Configuration(
            HIVE if self.is_hive and self.framework == "tez" else FRAMEWORKS[self.framework],
            self.settings,
        )


def node_name(node: int) -> str:
    """How a node is shown."""
    return f"node {node}" if node else "an unknown node"

"""What the patterns hand to each other: the dotted interfaces of the paper's figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Container
from tez2gspn.metamodels.distributions import Distribution
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft
from tez2gspn.transforms.to_net.priorities import Priority

BySize = Mapping[Container, Arcs]


@dataclass(frozen=True)
class Cap:
    """A job's limit on its tasks. A place is None where the job has no need of it.

    `waiting` counts the ready tasks without a container, on all hosts.
    """

    free: str | None
    waiting: str | None


@dataclass(frozen=True)
class Heartbeat:
    """A host's permit to grant a container, and where a grant puts it until the next beat."""

    permit: Arcs = field(default_factory=dict)
    spent: Arcs = field(default_factory=dict)


@dataclass(frozen=True)
class Supply:
    """The new containers that one job can get from one host.

    A container fits if its `room` is there. A grant `takes` that and more, and `puts`; the end of
    the container `releases`, but where the job may want its room at once it `returns`. An eviction
    needs the host's `permit`, and leaves `after_eviction`.
    """

    room: BySize
    takes: BySize
    puts: BySize
    returns: BySize
    releases: BySize
    permit: Arcs
    after_eviction: Arcs
    prelaunch: Priority = Priority.PRELAUNCH
    precedence: int = 0  # among the jobs that would evict at one instant


@dataclass(frozen=True)
class Condition:
    """It holds while the tokens `present` are there, and those `absent` are not."""

    present: Arcs
    absent: Arcs = field(default_factory=dict)

    def guard(self, draft: Draft) -> Draft:
        return draft.test(self.present).unless(self.absent)


@dataclass(frozen=True)
class Demand:
    """The places that count a job's tasks without a container on one host.

    A task adds to `ready` or to `early` while it asks. `waiting` counts all the ready ones, and
    `waiting_for` those of one size.
    """

    ready: BySize
    early: BySize
    waiting: str | None
    waiting_for: Mapping[Container, str]


@dataclass(frozen=True)
class Acquisition:
    """One way for a task to get a container: a new one, or a spare."""

    pattern: str | None  # where it is not that of the vertex
    suffix: str  # of the transitions that take it
    verbs: tuple[str, str]  # of the time until the task can run in it
    delay: Distribution
    takes: Arcs
    puts: Arcs
    start: Priority
    prelaunch: Priority


@dataclass(frozen=True)
class Containers:
    """All that the tasks of one vertex need to know of their host and their job.

    A task that ends puts `ended`, and one that fails or is evicted puts `killed`.
    """

    acquisitions: tuple[Acquisition, ...]
    ended: Arcs
    killed: Arcs
    ready: Arcs
    early: Arcs
    waiting: str | None
    cap: Cap
    supply: Supply


@dataclass(frozen=True)
class Lane:
    """All the tasks of a vertex, or task `number` alone where one-to-one edges tell them apart.

    `asking` are the tokens of a ready task without a container. `launched` is where each way of
    getting one leads a task that is not ready, and `attempt` where a task starts to work.
    """

    number: int | None
    tasks: int
    rank: int
    queued: str
    asking: Arcs
    starts: tuple[Draft, ...]
    launched: tuple[str, ...]
    preparing: tuple[str, ...]
    idle: str | None
    attempt: str
    working: tuple[str, ...]
    work: Draft


@dataclass(frozen=True)
class Tasks:
    """A vertex's part of the net."""

    vertex: Vertex
    box: Box
    lanes: tuple[Lane, ...]
    done: str

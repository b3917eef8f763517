"""What the patterns hand to each other: the dotted interfaces of the paper's figures."""

from collections import Counter
from dataclasses import dataclass, field

from tez2gspn.metamodels.job import Host, Vertex
from tez2gspn.transforms.to_net.builder import Step, tokens
from tez2gspn.transforms.to_net.layout import Box


@dataclass
class Scenario:
    box: Box
    p_ini: str
    t_ini: Step
    started: Step  # fires when the start-up time is over
    cap: str | None
    waiting_anywhere: str | None
    submit: Step | None = None
    queue: str | None = None
    leaves: dict[str, int] = field(default_factory=dict)  # where the user of an ended job goes
    leftovers: Counter[str] = field(default_factory=Counter)  # tokens that t_end must clear


@dataclass(frozen=True)
class Pool:
    """What the tasks of one host compete for. A place is None where there is no such limit."""

    host: Host
    cores: str | None
    memory: str | None
    cap: str | None
    waiting: str | None
    waiting_anywhere: str | None

    def container(self, vertex: Vertex) -> dict[str, int]:
        return tokens({self.cores: vertex.cores, self.memory: vertex.memory, self.cap: 1})


@dataclass(frozen=True)
class Lane:
    """All the tasks of a vertex, or task `number` alone where one-to-one edges tell them apart."""

    number: int | None
    tasks: int
    rank: int
    pool: Pool
    queued: str
    start: Step
    preparing: tuple[str, ...]
    idle: str | None
    working: str
    work: Step

    def ready_tasks(self, count: int) -> dict[str, int]:
        """The tokens of `count` ready tasks that wait for a container."""
        pool = self.pool
        return tokens({self.queued: count, pool.waiting: count, pool.waiting_anywhere: count})


@dataclass
class Tasks:
    """A vertex's part of the net."""

    vertex: Vertex
    box: Box
    lanes: list[Lane]
    done: str
    needs: dict[str, int] = field(default_factory=dict)  # a token from each all-to-all input
    signals: dict[str, int] = field(default_factory=dict)  # what its end hands on
    ready: str | None = None  # marked once those inputs have ended, where a task must ask
    released: list[str] = field(default_factory=list)
    prelaunches: list[Step] = field(default_factory=list)

    def all_ready(self) -> dict[str, int]:
        arcs: Counter[str] = Counter()
        for lane in self.lanes:
            arcs.update(lane.ready_tasks(lane.tasks))
        return arcs


# Who gets a container: ready tasks by rank, then eviction from the lowest rank up, then tasks
# that are not ready by rank. `second` orders the two transitions of one rule.
def start_priority(rank: int) -> int:
    return (3 << 40) - rank


def evict_priority(rank: int, second: bool = False) -> int:
    return (2 << 40) + 2 * rank - second


def prelaunch_priority(rank: int, second: bool = False) -> int:
    return (1 << 40) - 2 * rank - second

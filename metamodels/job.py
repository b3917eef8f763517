"""The Tez application with every value known: a typed DAG, its hosts and its workload."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from functools import cached_property
from typing import Literal

from tez2gspn.metamodels.distributions import INSTANT, Deterministic, Distribution, Exponential
from tez2gspn.support.errors import NOWHERE, Source


class Movement(Enum):
    """How an edge routes data. The values are the profile's literals."""

    ONE_TO_ONE = "OneToOne"
    SCATTER_GATHER = "ScatterGather"
    BROADCAST = "Broadcast"


@dataclass(frozen=True, slots=True)
class Host:
    """A pool of cores and memory (MB); None is no limit. The application master is `reserved`."""

    name: str
    cores: int | None = None
    memory: float | None = None
    launch: Distribution = INSTANT
    reserved_cores: int = 0
    reserved_memory: int = 0
    source: Source = NOWHERE

    @property
    def free_cores(self) -> int | None:
        return None if self.cores is None else self.cores - self.reserved_cores

    @property
    def free_memory(self) -> int | None:
        return None if self.memory is None else int(self.memory) - self.reserved_memory


@dataclass(frozen=True, slots=True)
class Vertex:
    """`tasks` tasks that each hold `cores` and `memory` on `host`, and work for `time`."""

    name: str
    tasks: int
    time: Distribution
    host: Host
    cores: int = 1
    memory: int = 1024
    min_fraction: Fraction = Fraction(1)
    max_fraction: Fraction = Fraction(1)
    source: Source = NOWHERE


@dataclass(frozen=True, slots=True)
class Edge:
    producer: str
    consumer: str
    movement: Movement
    fetch: Distribution = INSTANT
    source: Source = NOWHERE


@dataclass(frozen=True, slots=True)
class Terminal:
    """An initial or final node, with the roots it starts or the sinks it waits for."""

    name: str
    vertices: tuple[str, ...]
    source: Source = NOWHERE


@dataclass(frozen=True, slots=True)
class Closed:
    """Users who each submit a job, wait for it, and think for an exponential time."""

    users: int
    think: float


@dataclass(frozen=True, slots=True)
class Open:
    """Poisson arrivals, in jobs a second."""

    rate: float


@dataclass(frozen=True, slots=True)
class Output:
    """A variable that the model wants filled with a measure, divided by `unit`."""

    name: str
    measure: Literal["response_time", "throughput", "utilization"]
    unit: float = 1.0
    host: str = ""


@dataclass(frozen=True)
class Job:
    """One Tez DAG. `vertices` are in rank order, so producers come before their consumers."""

    name: str
    vertices: tuple[Vertex, ...]
    edges: tuple[Edge, ...]
    hosts: tuple[Host, ...]
    initial_nodes: tuple[Terminal, ...] = ()
    final_nodes: tuple[Terminal, ...] = ()
    startup: Distribution = INSTANT
    cap: int | None = None
    workload: Closed | Open | None = None
    outputs: tuple[Output, ...] = ()
    deadline: float | None = None
    variables: Mapping[str, Fraction] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    source: Source = NOWHERE

    @cached_property
    def vertex(self) -> Mapping[str, Vertex]:
        return {v.name: v for v in self.vertices}

    @cached_property
    def inputs(self) -> Mapping[str, list[Edge]]:
        return self._edges_by("consumer")

    @cached_property
    def outgoing(self) -> Mapping[str, list[Edge]]:
        return self._edges_by("producer")

    @cached_property
    def depth(self) -> Mapping[str, int]:
        """Each vertex's longest distance from a root."""
        depth: dict[str, int] = {}
        for v in self.vertices:
            depth[v.name] = max((depth[e.producer] + 1 for e in self.inputs[v.name]), default=0)
        return depth

    @property
    def all_exponential(self) -> bool:
        times = [v.time for v in self.vertices if v.time != INSTANT]
        return bool(times) and all(isinstance(time, Exponential) for time in times)

    @property
    def is_fixed(self) -> bool:
        """Whether nothing in it is random."""
        times = [self.startup, *(h.launch for h in self.hosts), *(e.fetch for e in self.edges)]
        times += [v.time for v in self.vertices]
        return not self.workload and all(isinstance(time, Deterministic) for time in times)

    def inputs_by(self, vertex: Vertex, *movements: Movement) -> list[Edge]:
        return [e for e in self.inputs[vertex.name] if e.movement in movements]

    def pacing(self, vertex: Vertex) -> list[Edge]:
        """The inputs whose ended fraction drives the vertex's slow start."""
        if self.inputs_by(vertex, Movement.ONE_TO_ONE):
            return []
        return self.inputs_by(vertex, Movement.SCATTER_GATHER) or self.inputs[vertex.name]

    def launches_early(self, vertex: Vertex) -> bool:
        """Whether a task of the vertex can be released before it is ready."""
        pacing = self.pacing(vertex)
        waits_for_all = vertex.min_fraction == 1 and len(pacing) == len(self.inputs[vertex.name])
        return bool(pacing) and not waits_for_all

    def preparation(self, vertex: Vertex) -> list[tuple[Host | Edge, Distribution]]:
        """What a task does in its container before it can work: launch, then each fetch."""
        steps: list[tuple[Host | Edge, Distribution]] = [(vertex.host, vertex.host.launch)]
        steps += [(e, e.fetch) for e in self.inputs[vertex.name]]
        return [(cause, time) for cause, time in steps if time != INSTANT]

    def _edges_by(self, end: str) -> dict[str, list[Edge]]:
        edges: dict[str, list[Edge]] = {v.name: [] for v in self.vertices}
        for edge in self.edges:
            edges[getattr(edge, end)].append(edge)
        return edges

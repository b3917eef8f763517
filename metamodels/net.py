"""The generalized stochastic Petri net, and the measures that it declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

from tez2gspn.metamodels.distributions import Distribution
from tez2gspn.support.errors import NOWHERE, Source

INFINITE: Final = 0
"""As `servers`: one server for each set of tokens that enables the transition."""

PHASES: Final = ("waiting", "preparing", "idle", "working")

Arcs = Mapping[str, int]
"""Arc weights by place id."""


@dataclass(frozen=True, slots=True)
class Trace:
    """The pattern and the UML element that a node comes from, and the box it is drawn in."""

    pattern: str
    element: str
    element_id: str
    group: str


class _Node:
    __slots__ = ()
    name: str
    trace: Trace | None

    @property
    def group(self) -> str:
        return self.trace.group if self.trace else ""

    @property
    def short_name(self) -> str:
        """The name within its box: `queued` for `Map 1.queued`."""
        return self.name.removeprefix(f"{self.trace.group}.") if self.trace else self.name


@dataclass(frozen=True, slots=True)
class Place(_Node):
    id: str
    name: str
    tokens: int = 0
    position: tuple[float, float] = (0, 0)
    trace: Trace | None = None


@dataclass(frozen=True, slots=True)
class Transition(_Node):
    """Immediate where `delay` is None: then the highest priority fires, and weights break ties.

    An inhibitor of weight k disables the transition while its place holds k tokens or more.
    """

    id: str
    name: str
    delay: Distribution | None = None
    servers: int = 1
    priority: int = 1
    weight: float = 1.0
    takes: Arcs = field(default_factory=dict)
    puts: Arcs = field(default_factory=dict)
    inhibitors: Arcs = field(default_factory=dict)
    position: tuple[float, float] = (0, 0)
    trace: Trace | None = None

    @property
    def changes(self) -> dict[str, int]:
        """What a firing adds to each place that it changes."""
        changes = {place: -weight for place, weight in self.takes.items()}
        for place, weight in self.puts.items():
            changes[place] = changes.get(place, 0) + weight
        return {place: change for place, change in changes.items() if change}


@dataclass(frozen=True, slots=True)
class HostMeasure:
    """A host's size, and the places that hold what is free of it."""

    name: str
    cores: int
    free_cores: str
    memory: float | None = None
    free_memory: str | None = None


@dataclass(frozen=True, slots=True)
class VertexMeasure:
    """A vertex starts when one of `start` first fires in a job, and ends when `end` does."""

    name: str
    tasks: int
    cores: int
    host: str
    producers: tuple[str, ...]
    start: tuple[str, ...]
    end: str
    phases: Mapping[str, tuple[str, ...]]  # the places of each of PHASES


@dataclass(frozen=True, slots=True)
class Measures:
    """A job runs from `begin` to `end`. Under a workload, `submit` first puts it in `queue`."""

    begin: str
    end: str
    hosts: tuple[HostMeasure, ...] = ()
    vertices: tuple[VertexMeasure, ...] = ()
    submit: str | None = None
    queue: str | None = None


@dataclass(frozen=True, slots=True)
class Net:
    """A GSPN whose times are in seconds. `measures` is None for a net from another tool."""

    name: str
    places: tuple[Place, ...]
    transitions: tuple[Transition, ...]
    measures: Measures | None = None
    source: Source = field(default=NOWHERE, compare=False)
    warnings: tuple[str, ...] = field(default=(), compare=False)

    @property
    def nodes(self) -> tuple[Place | Transition, ...]:
        return (*self.places, *self.transitions)

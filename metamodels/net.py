"""The generalized stochastic Petri net."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

from tez2gspn.metamodels.distributions import Distribution
from tez2gspn.metamodels.measures import Measures
from tez2gspn.support.errors import NOWHERE, Source

INFINITE: Final = 0
"""As `servers`: one server for each set of tokens that enables the transition."""

JOB_DONE: Final = "job_done"
"""In the net of one job, the place that first gets a token when the job has ended."""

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
    """The tokens of all the places that name one `load` add up to it, for a `Slowdown`."""

    id: str
    name: str
    tokens: int = 0
    position: tuple[float, float] = (0, 0)
    trace: Trace | None = None
    load: str | None = None


@dataclass(frozen=True, slots=True)
class DelayWeights:
    """Multiplies the delays of the transitions that share it, in the order in which they start.

    `steps` are a step function on [0, 1] that is scaled to a mean of 1. The i-th delay of each
    `period` gets its mean from i / period to (i + 1) / period.
    """

    id: str
    steps: tuple[float, ...]
    period: int


@dataclass(frozen=True, slots=True)
class DelayFactor:
    """A gamma factor, of mean 1 and this `cv`, on the delays of the transitions that share it.

    It is drawn anew each time that the transition `drawn_by` fires.
    """

    cv: float
    drawn_by: str


@dataclass(frozen=True, slots=True)
class Slowdown:
    """A factor on a transition's delays that follows the marking, also for delays that have begun.

    `points` pair rising values of the `load` with the factor, which is linear between them and
    level outside them. `typical` stands in where a tool cannot follow the marking.
    """

    load: str
    points: tuple[tuple[int, float], ...]
    typical: float


@dataclass(frozen=True, slots=True)
class Transition(_Node):
    """A transition, which is immediate where `delay` is None.

    Of the enabled immediate ones, the highest `priority` fires, and `weight` breaks ties. An
    inhibitor of weight k disables the transition while its place holds k tokens or more. A
    timed one that loses a server drops a delay at random, or with `loses_newest` the last to have
    begun, and then gives back the last weight that was drawn.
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
    delay_weights: DelayWeights | None = None
    delay_factor: DelayFactor | None = None
    slowdown: Slowdown | None = None
    loses_newest: bool = False

    @property
    def changes(self) -> dict[str, int]:
        """What a firing adds to each place that it changes."""
        changes = {place: -weight for place, weight in self.takes.items()}
        for place, weight in self.puts.items():
            changes[place] = changes.get(place, 0) + weight
        return {place: change for place, change in changes.items() if change}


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

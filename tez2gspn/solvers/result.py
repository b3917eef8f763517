"""What the engines answer. Times are seconds; what an engine cannot give is None or empty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tez2gspn.solvers.histogram import Histogram


@dataclass(frozen=True)
class Measure:
    """A mean and the half-width of its 95 % interval: 0 if exact, nan if there is none."""

    mean: float
    half_width: float = 0.0


@dataclass(frozen=True)
class ResponseTime(Measure):
    p50: float | None = None
    p95: float | None = None
    p99: float | None = None


@dataclass(frozen=True)
class HostResult:
    """Shares of the host: cores held, cores that prepare or work, and memory held."""

    utilization: Measure
    busy: Measure
    memory: Measure | None = None


@dataclass(frozen=True)
class VertexResult:
    """`phases` gives the seconds that one task spends waiting, preparing, idle and working."""

    tasks: int
    start: Measure
    end: Measure
    phases: Mapping[str, Measure]


@dataclass(frozen=True)
class Deadlock:
    """The chance of reaching a dead marking, and the mean time to it where it is certain."""

    probability: Measure
    time: Measure | None


@dataclass(frozen=True)
class Result:
    """The measures of a job, or of a net's places (mean tokens) and transitions (throughput)."""

    engine: str
    response_time: ResponseTime | None = None
    queueing_time: Measure | None = None
    throughput: Measure | None = None
    hosts: Mapping[str, HostResult] = field(default_factory=dict)
    vertices: Mapping[str, VertexResult] = field(default_factory=dict)
    critical_path: tuple[str, ...] = ()
    outputs: Mapping[str, float] = field(default_factory=dict)
    places: Mapping[str, Measure] = field(default_factory=dict)
    transitions: Mapping[str, Measure] = field(default_factory=dict)
    deadlock: Deadlock | None = None
    runs: int | None = None
    states: int | None = None
    bounds: tuple[float, float] | None = None
    remaining: Mapping[str, Sequence[tuple[float, int]]] = field(default_factory=dict, repr=False)
    # For the reports and for sizing; not part of the public API.
    _histogram: "Histogram | None" = field(default=None, repr=False, compare=False)
    solve_seconds: float = field(default=0.0, compare=False)
    warnings: tuple[str, ...] = ()


def critical_path(
    producers: Mapping[str, Sequence[str]], vertices: Mapping[str, VertexResult]
) -> tuple[str, ...]:
    """From the vertex that ends last back to a root, each time by the source that ends last."""
    path: list[str] = []
    choices = list(vertices)
    while choices:
        # A consumer that takes no time ends with its producer, and is the later in rank.
        path.append(max(reversed(choices), key=lambda name: vertices[name].end.mean))
        choices = list(producers[path[-1]])
    return tuple(reversed(path))

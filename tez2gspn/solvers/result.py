"""What the engines answer. Times are seconds; what an engine cannot give is None or empty."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from html import escape
from typing import TYPE_CHECKING, Any, Protocol

from tez2gspn.metamodels import quantities
from tez2gspn.metamodels.measures import PHASES, Measures, Name, VertexFacts
from tez2gspn.support.errors import NOWHERE, option

if TYPE_CHECKING:
    from numpy.typing import NDArray

Curve = Sequence[tuple[float, float]]
"""Times, each with the chance that a job ends within it."""


class Spread(Protocol):
    """The distribution of a response time, simulated or exact."""

    def percentile(self, percent: float) -> float: ...
    def bins(self) -> "tuple[NDArray[Any], NDArray[Any]]": ...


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
class QueueResult:
    """The share of the cluster that a queue's jobs hold."""

    utilization: Measure


@dataclass(frozen=True)
class Elapsed:
    """Seconds of the response time.

    `queueing` is spent before the job begins. `waiting` is what passes between vertices of the
    critical path while nothing of the job's own is in their way.
    """

    queueing: float
    startup: float
    vertices: Mapping[str, float]
    waiting: float
    closing: float


class _Percentiles:
    response_time: ResponseTime | None
    _histogram: Spread | None

    def percentile(self, percent: float) -> float:
        """The response time that this `percent` of the jobs, from 0 to 100, do not exceed."""
        percent = quantities.number(percent, "a percentile", most=100)
        if self._histogram:
            return self._histogram.percentile(percent)
        if self.response_time and self.response_time.p50 is not None:  # every job is alike
            return self.response_time.p50
        remedy = f"simulate with {option('engine', 'sim')}, and in a mix ask one of its jobs"
        raise NOWHERE.error("this result has no percentiles", remedy)


@dataclass(frozen=True)
class JobResult(_Percentiles):
    """The measures of one class of jobs in a mix.

    `queueing_time` ends with the master's container, and `utilization` is the share of the cluster
    that the class holds. `alone` is the response time of one job on
    the empty cluster, and `slowdown` how many times as long it takes in the mix.
    """

    response_time: ResponseTime
    queueing_time: Measure
    throughput: Measure
    vertices: Mapping[str, VertexResult]
    critical_path: tuple[str, ...]
    utilization: Measure | None = None
    on_time: Measure | None = None
    alone: Measure | None = None
    slowdown: Measure | None = None
    cost: Measure | None = None
    elapsed: Elapsed | None = field(default=None, compare=False)
    _histogram: Spread | None = field(default=None, repr=False, compare=False)
    distribution: Curve = field(default=(), repr=False)


@dataclass(frozen=True)
class Result(_Percentiles):
    """The measures of a job, of a mix, or of a net's places (mean tokens) and transitions.

    A mix has `jobs` by class, `queues`, and a `makespan` where each class runs once. `on_time` is
    the chance of meeting a deadline, and `cost` that of one job. `measures` has whatever else the
    net declares.
    """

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
    _histogram: Spread | None = field(default=None, repr=False, compare=False)
    solve_seconds: float = field(default=0.0, compare=False)
    warnings: tuple[str, ...] = ()
    jobs: Mapping[str, JobResult] = field(default_factory=dict)
    queues: Mapping[str, QueueResult] = field(default_factory=dict)
    makespan: Measure | None = None
    on_time: Measure | None = None
    measures: Mapping[str, Measure] = field(default_factory=dict)
    cost: Measure | None = None
    elapsed: Elapsed | None = field(default=None, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    distribution: Curve = field(default=(), repr=False)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each measure, with its `mean` and `half_width`, as a DataFrame takes them."""
        return [
            {"measure": ".".join(name), "mean": measure.mean, "half_width": measure.half_width}
            for name, measure in _measures_in(self, ())
        ]

    def _repr_html_(self) -> str:
        cells = (
            f"<tr><td style='text-align:left'>{escape(row['measure'])}</td>"
            f"<td>{row['mean']:.5g}</td><td>{row['half_width']:.2g}</td></tr>"
            for row in self.rows()
            if ".phases." not in row["measure"]
        )
        head = f"<tr><th>measure, by {self.engine}</th><th>mean</th><th>± (95 %)</th></tr>"
        warnings = "".join(f"<p>Warning: {escape(warning)}</p>" for warning in self.warnings)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return f"<table>{head}{''.join(cells)}</table>{notes}{warnings}"


def seconds_of(result: Result) -> float:
    """The mean response time of one job."""
    assert result.response_time
    return result.response_time.mean


def _measures_in(value: object, name: Name) -> Iterator[tuple[Name, Measure]]:
    if isinstance(value, Measure):
        yield name, value
    elif isinstance(value, Mapping):
        for key, entry in value.items():
            yield from _measures_in(entry, (*name, key))
    elif is_dataclass(value):
        for entry in fields(value):
            yield from _measures_in(getattr(value, entry.name), (*name, entry.name))


def result_of(
    engine: str,
    values: Mapping[Name, Measure],
    declared: Measures,
    histograms: Mapping[Name, Spread] | None = None,
    curves: Mapping[Name, Curve] | None = None,
) -> Result:
    """Put each of a net's measures where its name says. No engine on nets reads those names."""
    left, histograms = dict(values), histograms or {}

    def has(*names: Name) -> bool:
        return all(name in left for name in names)

    def of_job(job: Name, facts: Sequence[VertexFacts]) -> dict[str, Any]:
        response, histogram = left.pop(name := (*job, "response_time")), histograms.get(name)
        tail = [histogram.percentile(percent) for percent in (50, 95, 99)] if histogram else []
        own = {
            v.name: VertexResult(
                v.tasks,
                left.pop((*at, "start")),
                left.pop((*at, "end")),
                {phase: left.pop((*at, "phases", phase), Measure(0.0)) for phase in PHASES},
            )
            for v in facts
            if has((*(at := (*job, "vertices", v.name)), "start"), (*at, "end"))
        }
        producers = {v.name: [name for name in v.producers if name in own] for v in facts}
        return {
            "response_time": ResponseTime(response.mean, response.half_width, *tail),
            **{k: left.pop((*job, k), None) for k in ("queueing_time", "throughput", "on_time")},
            "vertices": own,
            "critical_path": critical_path(producers, own),
            "_histogram": histogram,
            "distribution": (curves or {}).get(name, ()),
        }

    def owners(kind: str, *wanted: str) -> list[str]:
        found = dict.fromkeys(name[1] for name in left if len(name) == 3 and name[0] == kind)
        return [owner for owner in found if has(*((kind, owner, one) for one in wanted))]

    facts = defaultdict(list)
    for v in declared.facts:
        facts[v.job].append(v)
    alone = of_job((), facts[""]) if has(("response_time",)) else {}
    return Result(
        engine,
        **alone,
        jobs={
            name: JobResult(
                **of_job(("jobs", name), facts[name]),
                utilization=left.pop(("jobs", name, "utilization"), None),
            )
            for name in owners("jobs", "response_time", "queueing_time", "throughput")
        },
        hosts={
            name: HostResult(
                left.pop(("hosts", name, "utilization")),
                left.pop(("hosts", name, "busy")),
                left.pop(("hosts", name, "memory"), None),
            )
            for name in owners("hosts", "utilization", "busy")
        },
        queues={
            name: QueueResult(left.pop(("queues", name, "utilization")))
            for name in owners("queues", "utilization")
        },
        makespan=left.pop(("makespan",), None),
        measures={".".join(name): measure for name, measure in left.items() if name},
    )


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

"""The Tez application with every value known: a typed DAG, apart from where and when it runs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError
from numbers import Real

from tez2gspn.metamodels import quantities
from tez2gspn.metamodels.cluster import USUAL, Container, Host
from tez2gspn.metamodels.distributions import INSTANT, Distribution, duration
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Source, listed, quoted, suggest
from tez2gspn.support.graphs import depths


class Movement(Enum):
    """How an edge routes data. The values are the profile's literals."""

    ONE_TO_ONE = "OneToOne"
    SCATTER_GATHER = "ScatterGather"
    BROADCAST = "Broadcast"

    @classmethod
    def named(cls, text: str) -> "Movement | None":
        """The movement that is spelt so, in any letter case and with any separators."""
        letters = re.sub(r"[\s_-]", "", text).lower()
        return next((movement for movement in cls if movement.value.lower() == letters), None)


ANY_HOST = Host("")
"""As a vertex's host: the only one that there is."""

IDLE_TIMEOUT = 7.5  # seconds; Tez keeps an unused container for 5 to 10


@dataclass(frozen=True, slots=True)
class Vertex:
    """A set of like tasks, each of which runs in a container.

    Args:
        name: What edges and results call it.
        tasks: The number of tasks.
        time: How long one task works: a distribution, or the mean of an exponential one.
        host: The host of its containers, or that host's name. By default, the only one.
        cores, memory: The size of a task's container; memory is in MB.
        min_fraction, max_fraction: Slow start: the ended share of the sources at which the
            first and the last task are released. By default, Tez's.
        source: Where a model file has it.
        weights: Uneven tasks: the k-th to start takes its time, times the k-th weight. They are
            scaled to a mean of 1, and stretched to the number of tasks.
        max_concurrency: The most of its tasks that hold a container at once.
        release_delay: The time until a release takes effect, as while splits are computed.
        failure_probability: The chance that an attempt fails.
        failure_time: How long an attempt works before it fails. By default, `time`.
        cpu_share: The part of `time` that is spent computing, which stretches where its host has
            too few `physical_cores`.
        crowding: Further factors on `time` while 1, 2, 3 and so on tasks work on a node, as where
            they share disks. The last holds for any more.
    """

    name: str
    tasks: int
    time: Distribution
    host: Host = ANY_HOST
    cores: int = 1
    memory: int = 1024
    min_fraction: Fraction | None = None
    max_fraction: Fraction | None = None
    source: Source = NOWHERE
    _: KW_ONLY
    weights: tuple[float, ...] = ()
    max_concurrency: int | None = None
    release_delay: Distribution = INSTANT
    failure_probability: float = 0.0
    failure_time: Distribution | None = None
    cpu_share: float = 1.0
    crowding: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        name = quantities.name(self.name, "a vertex's name")
        at = quantities.place(self.source, name)
        host: object = self.host
        quantities.settle(
            self,
            name=name,
            source=at,
            tasks=quantities.count(self.tasks, "tasks", at, most=limits.PARALLELISM),
            time=duration(self.time, "time", at),
            host=Host.named(host)
            if isinstance(host, str)
            else quantities.one(host, Host, "host", at),
            cores=quantities.count(self.cores, "cores", at),
            memory=quantities.count(self.memory, "memory", at),
            weights=_weights(self.weights, at),
            cpu_share=quantities.number(self.cpu_share, "cpu_share", at, most=1),
            crowding=_crowding(self.crowding, at),
            release_delay=duration(self.release_delay, "release_delay", at),
            failure_probability=quantities.number(
                self.failure_probability, "failure_probability", at, most=1
            ),
        )
        for optional, read in (
            ("min_fraction", quantities.fraction),
            ("max_fraction", quantities.fraction),
            ("max_concurrency", quantities.count),
            ("failure_time", duration),
        ):
            if (value := getattr(self, optional)) is not None:
                quantities.settle(self, **{optional: read(value, optional, at)})
        if self.failure_probability == 1:
            raise at.error("every attempt fails, so no task ever ends", "give a chance below 1")

    @property
    def container(self) -> Container:
        return self.host.size(Container.of(self.cores, self.memory))

    @property
    def slow_start(self) -> tuple[Fraction, Fraction]:
        """The two fractions, which the vertex's application has filled in."""
        assert self.min_fraction is not None
        assert self.max_fraction is not None
        return self.min_fraction, self.max_fraction


def _crowding(factors: tuple[float, ...], at: Source) -> tuple[float, ...]:
    given = quantities.several(factors, Real, "crowding", at)  # type: ignore[type-abstract]
    checked = tuple(quantities.number(f, "a factor of crowding", at, least=1) for f in given)
    return checked if set(checked) - {1} else ()


def _weights(weights: tuple[float, ...], at: Source) -> tuple[float, ...]:
    if type(weights) is not tuple or not all(type(w) is float and 0 < w < 1e18 for w in weights):
        given = quantities.several(weights, Real, "weights", at)  # type: ignore[type-abstract]
        weights = tuple(quantities.number(w, "a weight", at, least=1e-18) for w in given)
    if len(weights) > limits.WEIGHTS:
        fault = f"its {len(weights):,} weights are above the limit of {limits.WEIGHTS:,}"
        raise at.error(fault, "give each the mean of several tasks")
    return weights if len(set(weights)) > 1 else ()


@dataclass(frozen=True, slots=True)
class Edge:
    """The flow of data from one vertex to another.

    Args:
        producer, consumer: The names of its two vertices.
        movement: "scatter-gather", "broadcast" or "one-to-one".
        fetch: The time that each consumer task takes to fetch its input.
        source: Where a model file has it.
    """

    producer: str
    consumer: str
    movement: Movement = Movement.SCATTER_GATHER
    fetch: Distribution = INSTANT
    source: Source = NOWHERE

    def __post_init__(self) -> None:
        ends = {end: quantities.name(getattr(self, end), end) for end in ("producer", "consumer")}
        at = quantities.place(self.source, " -> ".join(ends.values()))
        given: object = self.movement
        if not (movement := given if isinstance(given, Movement) else Movement.named(str(given))):
            remedy = "use scatter-gather, broadcast or one-to-one"
            raise at.error(f"{quoted(str(given))} is no data movement", remedy)
        fetch = duration(self.fetch, "fetch", at)
        quantities.settle(self, **ends, movement=movement, fetch=fetch, source=at)


@dataclass(frozen=True, slots=True)
class Terminal:
    """An initial or final node, with the roots it starts or the sinks it waits for."""

    name: str
    vertices: tuple[str, ...]
    source: Source = NOWHERE


@dataclass(frozen=True)
class Application:
    """One Tez DAG. `Job` describes the fields.

    It puts its vertices in rank order, so producers come before their consumers, and fills in
    what was left out: slow start, and a node for roots and sinks that have none.
    """

    name: str
    vertices: tuple[Vertex, ...]
    edges: tuple[Edge, ...] = ()
    initial_nodes: tuple[Terminal, ...] = ()
    final_nodes: tuple[Terminal, ...] = ()
    startup: Distribution = INSTANT
    cap: int | None = None
    source: Source = NOWHERE
    reuse: bool = False
    reuse_time: Distribution = INSTANT
    idle_timeout: float = IDLE_TIMEOUT
    close_time: Distribution = INSTANT
    run_variation: float = 0.0
    master: Container = USUAL
    master_start: Distribution = INSTANT
    master_is_known: bool = True  # a model need give it no values while it is not modelled
    hold_time: Distribution = INSTANT

    def __post_init__(self) -> None:
        name = quantities.name(self.name, "a job's name", may_be_empty=True)
        at = quantities.place(self.source, name)
        times = ("startup", "reuse_time", "close_time", "master_start", "hold_time")
        quantities.settle(
            self,
            name=name,
            source=at,
            vertices=quantities.several(self.vertices, Vertex, "vertices", at),
            edges=quantities.several(self.edges, Edge, "edges", at),
            cap=None if self.cap is None else quantities.count(self.cap, "cap", at),
            reuse=quantities.flag(self.reuse, "reuse", at),
            idle_timeout=quantities.seconds(self.idle_timeout, "idle_timeout", at),
            run_variation=round(
                quantities.number(self.run_variation, "run_variation", at, most=100), 12
            ),
            master=quantities.one(self.master, Container, "master", at),
            **{time: duration(getattr(self, time), time, at) for time in times},
        )
        self._require_a_graph()
        ranked = sorted(self.vertices, key=lambda v: self.depth[v.name])
        # In one order however they were listed, so that a saved job gives the same net.
        rank = {v.name: number for number, v in enumerate(ranked)}
        quantities.settle(self, edges=tuple(sorted(self.edges, key=lambda e: rank[e.producer])))
        quantities.settle(self, inputs=self._edges_by("consumer"))
        roots = [v.name for v in ranked if not self.inputs[v.name]]
        sinks = [v.name for v in ranked if not self.outgoing[v.name]]
        quantities.settle(
            self,
            vertices=tuple(map(self._with_slow_start, ranked)),
            initial_nodes=_covering(self.initial_nodes, roots, "initial"),
            final_nodes=_covering(self.final_nodes, sinks, "final"),
        )

    @cached_property
    def inputs(self) -> Mapping[str, list[Edge]]:
        return self._edges_by("consumer")

    @cached_property
    def outgoing(self) -> Mapping[str, list[Edge]]:
        return self._edges_by("producer")

    @cached_property
    def depth(self) -> Mapping[str, int]:
        """Each vertex's longest distance from a root, in rank order."""
        try:
            depth = depths(self.inputs, ((e.producer, e.consumer) for e in self.edges))
        except CycleError as error:
            fault = f"the edges form a cycle through {listed(error.args[1][:-1])}"
            raise self.source.error(fault, "remove one of them") from None
        return dict(sorted(depth.items(), key=lambda entry: entry[1]))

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

    def _edges_by(self, end: str) -> dict[str, list[Edge]]:
        edges: dict[str, list[Edge]] = {v.name: [] for v in self.vertices}
        for edge in self.edges:
            edges[getattr(edge, end)].append(edge)
        return edges

    def _require_a_graph(self) -> None:
        if not 0 < len(self.vertices) <= limits.VERTICES or len(self.edges) > limits.EDGES:
            raise self.source.error(
                f"it has {len(self.vertices):,} vertices and {len(self.edges):,} edges",
                f"give 1 to {limits.VERTICES:,} vertices, and at most {limits.EDGES:,} edges",
            )
        names: dict[str, None] = {}
        for v in self.vertices:
            if v.name in names:
                raise v.source.error("its name is used twice", "rename one")
            names[v.name] = None
        joined = set()
        for edge in self.edges:
            for end in (ends := (edge.producer, edge.consumer)):
                if end not in names:
                    raise edge.source.error(f"no vertex is named {end}", suggest(end, names))
            if ends in joined:
                raise edge.source.error("these vertices have two edges", "keep one")
            joined.add(ends)

    def _with_slow_start(self, v: Vertex) -> Vertex:
        pacing = self.pacing(v)
        low, high = (
            slow_start(pacing[0].movement, v.min_fraction, v.max_fraction) if pacing else (1, 1)
        )
        if low > high:
            fault = f"slow start from {float(low):g} to {float(high):g} is not possible"
            raise v.source.error(fault, "keep min_fraction <= max_fraction")
        if (low, high) == (v.min_fraction, v.max_fraction):
            return v
        return quantities.with_fields(v, min_fraction=Fraction(low), max_fraction=Fraction(high))


def slow_start(
    pace: Movement, low: Fraction | None, high: Fraction | None
) -> tuple[Fraction, Fraction]:
    """The two fractions, with Tez's defaults for scatter-gather and a barrier for broadcast."""
    gathers = pace is Movement.SCATTER_GATHER
    usual_low, usual_high = (Fraction(1, 4), Fraction(3, 4)) if gathers else (Fraction(1),) * 2
    high = max(usual_low if low is None else low, usual_high) if high is None else high
    return min(usual_low, high) if low is None else low, high


def _covering(nodes: Iterable[Terminal], names: list[str], kind: str) -> tuple[Terminal, ...]:
    """The nodes, cut to these vertices, and one more for the vertices that they leave out."""
    left, covering = dict.fromkeys(names, True), []
    for node in quantities.several(nodes, Terminal, f"{kind} nodes"):
        if own := tuple(name for name in node.vertices if left.pop(name, False)):
            covering.append(replace(node, vertices=own))
    return (*covering, Terminal(kind, tuple(left))) if left else tuple(covering)

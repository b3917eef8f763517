"""The tags of vertices and edges, as the parts of an application."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.application import Edge, Movement, Vertex, slow_start
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.units import SHARE
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.support import limits
from tez2gspn.support.errors import quoted
from tez2gspn.transforms.from_uml.resources import container
from tez2gspn.transforms.from_uml.tags import Tags
from tez2gspn.transforms.from_uml.wiring import Flow


def read_vertex(
    tags: Tags,
    scenario: Tagged,
    tagged: Tagged,
    host: Host,
    speed: Fraction | int,
    inputs: set[Movement],
) -> Vertex:
    tasks = tags.count(tagged, "parallelism", 1, most=limits.PARALLELISM)
    size = container(tags, scenario, host, ("taskVirtualCores", "taskMemory"), tagged)
    time = distributions.scaled(tags.duration(tagged, "hostDemand"), float(1 / speed))
    low, high = _fractions(tags, tagged, inputs)
    uneven = tags.cv is None
    failing = float(
        tags.first(tagged, "failureProbability", Fraction(0), partial(_failure_chance, tags))
    )
    timed_failure = failing and "failureTime" in tagged.tags
    return Vertex(
        tagged.name,
        tasks,
        time,
        Host.named(host.name),
        size.cores,
        size.memory,
        low,
        high,
        tagged.source,
        weights=tags.first(tagged, "taskWeights", (), tags.reader.weights) if uneven else (),
        max_concurrency=tags.limit(tagged, "maxConcurrency"),
        release_delay=tags.duration(tagged, "releaseDelay"),
        failure_probability=failing,
        failure_time=tags.duration(tagged, "failureTime") if timed_failure else None,
        cpu_share=float(
            tags.first(tagged, "cpuShare", Fraction(1), lambda v: tags.reader.within(v, 1, SHARE))
        ),
        crowding=tags.first(tagged, "crowding", (), partial(_crowding, tags)),
    )


def _crowding(tags: Tags, value: Value) -> tuple[float, ...]:
    if min(factors := tags.reader.weights(value)) < 1:
        fault = f"{value.tag} has the factor {min(factors):g}, but neighbours make no task quicker"
        raise value.source.error(fault, "give hostDemand for a task alone, and factors from 1 up")
    return factors


def _failure_chance(tags: Tags, value: Value) -> Fraction:
    if float(chance := tags.reader.within(value, 1, SHARE)) == 1:
        fault = f"{value.tag} is 1, so every attempt fails and no task ever ends"
        raise value.source.error(fault, "give a chance below 1")
    return chance


def _fractions(tags: Tags, vertex: Tagged, inputs: set[Movement]) -> tuple[Fraction, Fraction]:
    names = "minSrcFraction", "maxSrcFraction"
    given, barrier = [vertex.tags[t][0] for t in names if t in vertex.tags], Fraction(1)
    if not inputs or Movement.ONE_TO_ONE in inputs:
        where = "a vertex with a one-to-one input" if inputs else "a root"
        for value in given:
            tags.problems.warn(value.source, f"{value.tag} has no effect on {where}")
        return barrier, barrier
    pace = Movement.SCATTER_GATHER if Movement.SCATTER_GATHER in inputs else Movement.BROADCAST
    read = tags.reader.number
    low, high = slow_start(
        pace, *(tags.first(vertex, t, None, lambda v: read(v, SHARE)) for t in names)
    )
    if 0 <= low <= high <= 1:
        return low, high
    if tags.unread.isdisjoint(given):
        tags.problems.error(
            given[0].source,
            f"slow start from {float(low):g} to {float(high):g} is not possible",
            "keep 0 <= minSrcFraction <= maxSrcFraction <= 1",
        )
    return barrier, barrier


def read_edges(tags: Tags, flows: Iterable[Flow]) -> tuple[Edge, ...]:
    edges: dict[tuple[str, str], Edge] = {}
    for flow in flows:
        for edge in _readings(tags, flow):
            first = edges.setdefault((flow.producer, flow.consumer), edge)
            if (first.movement, first.fetch) != (edge.movement, edge.fetch):
                fault = f"line {first.source.line} gives these vertices a different edge"
                tags.problems.error(edge.source, fault, "keep one TezEdge")
    return tuple(edges.values())


def _readings(tags: Tags, flow: Flow) -> list[Edge]:
    ends = flow.producer, flow.consumer
    if not flow.edges:
        fault = "the flow has no TezEdge, and is taken as scatter-gather"
        tags.problems.warn(flow.source, fault, "apply TezEdge to say what it is")
        return [Edge(*ends, Movement.SCATTER_GATHER, source=flow.source)]
    return [
        Edge(*ends, _movement(tags, e), tags.duration(e, "hostDemand"), e.source)
        for e in flow.edges
    ]


def _movement(tags: Tags, edge: Tagged) -> Movement:
    if "dataMovementType" not in edge.tags:
        return tez.DEFAULT_MOVEMENT
    value = edge.tags["dataMovementType"][0]
    if movement := Movement.named(value.text):
        return movement
    fault = f"{value.tag} {quoted(value.text)} is no data movement"
    tags.problems.error(value.source, fault, "use OneToOne, ScatterGather or Broadcast")
    return Movement.SCATTER_GATHER

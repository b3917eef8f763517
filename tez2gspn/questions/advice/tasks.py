"""The times of a vertex's single tasks, and jobs in which those are changed."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tez2gspn.history.fitting.work import stretched
from tez2gspn.history.run import Floats
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import scaled
from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.result import Result, seconds_of
from tez2gspn.support import limits
from tez2gspn.transforms.from_uml import skew

_MOST_VERTICES = 6


def longest(result: Result, vertices: Iterable[Vertex]) -> list[Vertex]:
    """The few of them that run long enough to matter."""
    spans = {name: v.end.mean - v.start.mean for name, v in result.vertices.items()}
    long = [v for v in vertices if spans[v.name] > 0.03 * seconds_of(result)]
    return sorted(long, key=lambda v: -spans[v.name])[:_MOST_VERTICES]


def times(vertex: Vertex) -> Floats:
    """The mean seconds of each task, in the order that they start."""
    weights = stretched(np.array(vertex.weights or (1.0,)), vertex.tasks)
    return weights * (vertex.time.mean / float(weights.mean()))


def with_times(vertex: Vertex, seconds: Floats) -> Vertex:
    if not (mean := float(seconds.mean())) > 0:
        return with_mean(vertex, 0)
    weights = stretched(seconds / mean, min(len(seconds), limits.WEIGHTS))
    return replace(with_mean(vertex, mean), weights=tuple(weights.round(6).clip(1e-6).tolist()))


def with_mean(vertex: Vertex, seconds: float) -> Vertex:
    mean = vertex.time.mean
    return replace(vertex, time=scaled(vertex.time, seconds / mean)) if mean else vertex


def with_vertices(job: Job, vertices: Iterable[Vertex]) -> Job:
    changed = {vertex.name: vertex for vertex in vertices}
    if not changed:
        return job
    own = tuple(changed.get(v.name, v) for v in job.vertices)
    return replace(job, application=replace(job.application, vertices=own))


def with_hosts(job: Job, hosts: Iterable[Host]) -> Job:
    return replace(job, cluster=replace(job.cluster, hosts=tuple(hosts)))


def excess(seconds: Floats) -> Floats:
    """What each heavy task takes beyond the usual one."""
    return np.array(skew.excesses(seconds.tolist()))


def is_skewed(vertex: Vertex) -> bool:
    return bool(excess(times(vertex)).any())


def slots(job: Job, name: str) -> int:
    """The most tasks of the vertex that can run at once."""
    vertex = job.vertex[name]
    host, container = vertex.host, vertex.container
    bounds = [host.slots(container), job.cap]
    if host.free_cores is not None:
        bounds.append(host.free_cores // container.cores)
    if host.free_memory is not None:
        bounds.append(host.free_memory // container.memory)
    return min((bound for bound in bounds if bound), default=vertex.tasks)

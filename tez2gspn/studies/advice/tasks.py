"""The times of a vertex's single tasks, and jobs in which those are changed."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tez2gspn.history.fitting.work import stretched
from tez2gspn.history.run import Floats
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import scaled
from tez2gspn.metamodels.job import Job
from tez2gspn.support import limits

_HEAVY = 2  # times the usual task; cold starts and locality stay below that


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


def usual(seconds: Floats) -> float:
    """The median task, apart from the longest, so that one of two can stand out."""
    return float(np.median(np.sort(seconds)[: max(len(seconds) - 1, 1)]))


def heavy(seconds: Floats) -> NDArray[np.bool_]:
    return seconds > _HEAVY * usual(seconds)


def excess(seconds: Floats) -> Floats:
    """What each heavy task takes beyond the usual one."""
    return np.where(heavy(seconds), seconds - usual(seconds), 0)


def keeping_skew(before: Job, after: Job) -> Job:
    """More tasks do not split a heavy key, though a model's weights alone would let them.

    Nobody knows which of the new tasks gets such a key, so it is given to the last.
    """
    kept = []
    for vertex in after.vertices:
        old = before.vertex[vertex.name]
        if vertex.tasks > old.tasks and old.weights and (extra := excess(times(old))).any():
            rest = max(vertex.time.mean - extra.sum() / vertex.tasks, 0)
            whole = np.append(np.zeros(vertex.tasks - old.tasks), np.sort(extra))
            kept.append(with_times(vertex, rest + whole))
    return with_vertices(after, kept)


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

"""Jobs without the troubles that a log shows, by which both advice and comparisons price them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tez2gspn.hadoop.frameworks import MAP
from tez2gspn.history import waiting
from tez2gspn.history.fitting import containers
from tez2gspn.history.fitting.work import stretched
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import tasks

Factors = Mapping[str, Floats]
"""For some vertices, a factor on the time of each task, by its number."""

SLOW = 1.3  # times the other tasks; cold starts give less
_LEAST_TASKS = 3
_SAMPLE = 5000  # tasks are enough for a median


@dataclass(frozen=True)
class SlowNode:
    """On `node`, `count` tasks took `ratio` times as long as those of their vertices elsewhere."""

    node: int
    count: int
    ratio: float
    cure: Factors


def slow_nodes(run: Observed) -> list[SlowNode]:
    """A node is slow if nearly all its tasks were, or else nearly all those of some vertices."""
    slow = []
    for node, ratios in _ratios(run).items():
        if not _are_slow(np.concatenate([*ratios.values()])):
            ratios = {name: some for name, some in ratios.items() if _are_slow(some)}
        if ratios:
            every = np.concatenate([*ratios.values()])
            cure = {
                name: np.where(run.nodes_of(name) == node, 1 / max(np.median(some), 1), 1)
                for name, some in ratios.items()
            }
            slow.append(SlowNode(node, len(every), float(np.median(every)), cure))
    return slow


def _ratios(run: Observed) -> dict[int, dict[str, Floats]]:
    """By node and vertex, each task's time over that of the vertex's usual task elsewhere."""
    ratios: dict[int, dict[str, Floats]] = defaultdict(dict)
    for name, own in run.vertices.items():
        nodes = run.nodes_of(name)
        known = (own.work > 0) & (nodes > 0)
        work, size, nodes = own.work[known], own.input_bytes[known], nodes[known]
        sample = np.arange(0, len(work), len(work) // _SAMPLE + 1)
        order = np.argsort(nodes, kind="stable")
        for here in np.split(order, np.flatnonzero(np.diff(nodes[order])) + 1):
            if len(here) and len(others := sample[nodes[sample] != nodes[here[0]]]) >= 2:
                ratio = work[here] / np.median(work[others])
                if (usual := np.median(size[others])) > 0:  # more input is no slowness
                    ratio /= np.fmax(size[here] / usual, 1)
                ratios[int(nodes[here[0]])][name] = ratio
    return ratios


def _are_slow(ratios: Floats) -> bool:
    is_usual = np.median(ratios) >= SLOW and (ratios > 1.1).mean() >= 0.8
    return len(ratios) > _LEAST_TASKS and bool(is_usual)


def slowness(run: Observed, name: str, some: NDArray[np.bool_]) -> float | None:
    """Their time for a byte over that of the vertex's other tasks, if there are a few of each."""
    own = run.vertices[name]
    is_known = (own.input_bytes > 0) & (own.work > 0)
    these, others = is_known & some, is_known & ~some
    if min(these.sum(), others.sum()) < _LEAST_TASKS:
        return None
    pace = own.work / np.fmax(own.input_bytes, 1)
    return float(np.median(pace[these]) / np.median(pace[others]))


def without(spent: Floats, whole: Floats) -> Floats:
    """The factors that take these seconds out of each task's whole time."""
    factors: Floats = 1 - np.nan_to_num(spent / np.fmax(whole, 1e-3)).clip(0, 0.95)
    return factors


def empty_tasks(run: Observed, name: str) -> int:
    """How many tasks of a reader had no input, if those are most and the others had some."""
    sizes, records = run.vertices[name].input_bytes, run.counter(name, "input_records")
    empty = int(((records == 0) & (sizes < 1024) if (records > 0).any() else sizes == 0).sum())
    is_reader = run.run.vertices[name].has_initializer or name == MAP
    return empty if is_reader and len(sizes) > empty > max(len(sizes) / 2, 10) else 0


def cured(job: Job, run: Observed, cure: Factors) -> Job:
    """The job with these factors on its tasks, which it has in the order that they began."""
    vertices = []
    for name, factors in cure.items():
        if name in job.vertex and (factors != 1).any():
            own, vertex = run.vertices[name], job.vertex[name]
            in_order = stretched(factors[np.lexsort((own.start, own.ready))], vertex.tasks)
            vertices.append(tasks.with_times(vertex, tasks.times(vertex) * in_order))
    return tasks.with_vertices(job, vertices)


def on_sound_nodes(job: Job, run: Observed) -> Job:
    for slow in slow_nodes(run):
        job = cured(job, run, slow.cure)
    return job


def without_failures(job: Job) -> Job:
    failing = (v for v in job.vertices if v.failure_probability)
    return tasks.with_vertices(job, (replace(v, failure_probability=0.0) for v in failing))


def waited_for_containers(run: Observed, predicted: float) -> float:
    """The seconds behind other applications, which a model leaves out.

    A task may wait while others work, so it is at most what the run took beyond its model.
    """
    beyond = run.run.seconds - predicted
    if run.run.framework == "mapreduce":  # its time runs from submission
        beyond -= waiting.for_the_master(run.run)
    return min(containers.costs(run).queued, beyond) if beyond > 0 else 0.0


def waited_for_yarn(run: Observed, predicted: float) -> float:
    """The same, with a wait for the master that is part of the run's time."""
    master = waiting.for_the_master(run.run) if run.run.framework == "mapreduce" else 0
    return waited_for_containers(run, predicted) + master

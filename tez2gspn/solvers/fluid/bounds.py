"""Bounds on the time of one job with fixed task times, in the manner of ARIA (Verma et al. 2011).

Both include the times to start and to close the job. The low one takes no task to be slowed by
others, and the high one takes each to be slowed as much as it can be.

- The low bound is the larger of two times. One is that of the longest chain of vertices, if each
  runs its waves with its host to itself. The other is the work that the scarcest resource must do,
  divided by its size. A resource is cores, memory, the slots of the nodes, or a cap.
- The high bound follows Graham's argument. Along some chain of tasks, at each moment one task is
  running, or is waiting because so much of a resource is held that the largest task would not fit.
  The total work limits how long such waiting can last. Each step of the chain also allows for its
  release delay, for heartbeats, and for one preparation that is later evicted. For N tasks on C
  cores this comes to ARIA's (N - 1) T / C + T.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from tez2gspn.metamodels.application import Movement, Vertex
from tez2gspn.metamodels.job import Job

_Resource = tuple[str, str]


def demands(job: Job, v: Vertex) -> Iterator[tuple[_Resource, int, int]]:
    """Each limit that a task meets, with what it takes of it and what there is."""
    for number, (_, free, takes) in enumerate(job.limits[v.host.name]):
        if v.container in takes:
            yield (f"limit {number}", v.host.name), takes[v.container], free
    if job.cap is not None:
        yield ("cap", ""), 1, job.cap
    if v.max_concurrency is not None:
        yield ("concurrency", v.name), 1, v.max_concurrency


def preparations(job: Job, v: Vertex) -> list[float]:
    """The time until a task can work, in each kind of container that it may get."""
    fetching, application = sum(edge.fetch.mean for edge in job.inputs[v.name]), job.application
    starts = [v.host.launch, application.reuse_time] if application.reuse else [v.host.launch]
    return [start.mean + fetching for start in starts]


def overhead(job: Job) -> float:
    application = job.application
    master_start = application.master_start.mean if job.with_am else 0.0
    return master_start + job.startup.mean + application.close_time.mean


def low(job: Job) -> float:
    """No job beats its longest chain of vertices, nor the work that its scarcest resource does."""
    first_end: dict[str, float] = {}
    last_end: dict[str, float] = {}
    load: dict[_Resource, float] = defaultdict(float)
    for v in job.vertices:
        held = min(preparations(job, v)) + v.time.mean
        slots = min((there // takes for _, takes, there in demands(job, v)), default=v.tasks)
        waves, inputs = -(-v.tasks // slots), job.inputs[v.name]
        ends = (first_end if e.movement is Movement.ONE_TO_ONE else last_end for e in inputs)
        ready = max((end[e.producer] for end, e in zip(ends, inputs, strict=True)), default=0.0)
        step = v.time.mean if job.launches_early(v) else v.release_delay.mean + held
        first_end[v.name] = ready + step
        after_sources = max((last_end[e.producer] + step for e in inputs), default=0.0)
        last_end[v.name] = max(ready + step + (waves - 1) * held, after_sources)
        for resource, takes, there in demands(job, v):
            load[resource] += v.tasks * held * takes / there
    return overhead(job) + max(*last_end.values(), *load.values(), 0.0)


def high(job: Job) -> float:
    """Graham's argument: along some chain a task is always either running, or waiting while
    others hold nearly all of a resource, which the total work limits."""
    sizes: dict[_Resource, list[int]] = defaultdict(list)
    for v in job.vertices:
        for resource, takes, _ in demands(job, v):
            sizes[resource].append(takes)
    unit_and_largest = {resource: (math.gcd(*some), max(some)) for resource, some in sizes.items()}
    # A preparation that is later evicted is no part of the total work, so it is waited out.
    wasted = max(
        (max(preparations(job, v)) for v in job.vertices if job.launches_early(v)), default=0.0
    )
    longest_pause = max(host.pause.mean for host in job.hosts)
    several_hosts = len({v.host.name for v in job.vertices}) > 1

    def share(resource: _Resource, takes: int, there: int) -> float:
        unit, largest = unit_and_largest[resource]
        if resource[0] == "cap" and wasted and several_hosts:
            return 1.0
        return min(1.0, takes / (((there - largest) // unit + 1) * unit))

    chain: dict[str, float] = {}
    blocked = 0.0
    for v in job.vertices:
        held = max(preparations(job, v)) + v.time.mean * job.worst_slowdowns.get(v.name, 1)
        weight = max((share(*demand) for demand in demands(job, v)), default=0.0)
        blocked += v.tasks * (held * weight + v.host.pause.mean)
        before = max((chain[e.producer] for e in job.inputs[v.name]), default=0.0)
        chain[v.name] = (
            before + v.release_delay.mean + 2 * longest_pause + wasted + held * (1 - weight)
        )
    return overhead(job) + max(chain.values()) + blocked

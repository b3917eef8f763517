"""The fluid engine: every time at its mean, one job in waves, and its queue by formula."""

from collections import defaultdict
from collections.abc import Iterator
from time import perf_counter

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.metamodels.workload import Once
from tez2gspn.solvers.fluid import bounds
from tez2gspn.solvers.fluid.stage import Stage
from tez2gspn.solvers.fluid.waves import Waves
from tez2gspn.solvers.queues import fixed_service
from tez2gspn.solvers.result import (
    HostResult,
    Measure,
    ResponseTime,
    Result,
    VertexResult,
    critical_path,
)
from tez2gspn.support.errors import listed, option

_APPROXIMATED = ("idleTimeout", "physicalCores", "crowding")


def solve_fluid(job: Job) -> Result:
    started = perf_counter()
    waves = Waves(job)
    if not (service := waves.now):
        raise job.source.error("the job takes no time", "give a vertex a hostDemand above 0")
    response, throughput = ResponseTime(service, 0.0, service, service, service), 1 / service
    if isinstance(job.workload, Once):
        raise job.source.error("a start time has a meaning only in a mix", "leave it out")
    if job.workload:
        mean, throughput = fixed_service(job.workload, service, job.source)
        response = ResponseTime(mean)
    vertices = {
        s.vertex.name: VertexResult(
            s.vertex.tasks,
            Measure(s.start),
            Measure(s.steps[-1][0]),
            {ph: Measure(t / s.vertex.tasks) for ph, t in zip(PHASES, _seconds(s), strict=True)},
        )
        for s in waves.stages
    }
    producers = {name: [e.producer for e in edges] for name, edges in job.inputs.items()}
    return Result(
        "fluid",
        response,
        Measure(max(response.mean - service, 0.0)) if job.workload else None,
        Measure(throughput),
        _hosts(job, waves, throughput),
        vertices,
        critical_path(producers, vertices),
        bounds=(bounds.low(job), bounds.high(job)),
        remaining={s.vertex.name: s.steps for s in waves.stages},
        solve_seconds=perf_counter() - started,
        warnings=tuple(_left_out(job)),
    )


def _left_out(job: Job) -> Iterator[str]:
    if tags := [tag for tag in job.irregularities if tag not in _APPROXIMATED]:
        fault = f"the fluid engine leaves out {listed(tags)}"
        yield job.source.says(fault, f"use {option('engine', 'sim')} to count them in")
    if "idleTimeout" in job.irregularities:
        yield job.source.says("the fluid engine keeps each spare for just the mean idleTimeout")
    if slowed := job.worst_slowdowns:
        fault = f"the fluid engine slows {listed(slowed, 4)} as in a full wave, whatever the load"
        yield job.source.says(fault, f"use {option('engine', 'sim')} to follow the contention")


def _seconds(stage: Stage) -> tuple[float, float, float, float]:
    """Task-seconds in each phase."""
    working = stage.vertex.tasks * stage.work
    return max(stage.waited, 0.0), stage.prepared, max(stage.idled, 0.0), working


def _hosts(job: Job, waves: Waves, throughput: float) -> dict[str, HostResult]:
    means: dict[tuple[str, str], float] = defaultdict(float)
    for room in waves.rooms:
        for size, spares in room.spares.items():
            means[room.name, "held"] += throughput * size.cores * spares.seconds
            means[room.name, "memory"] += throughput * size.memory * spares.seconds
    for stage in waves.stages:
        v, (_, preparing, idle, working) = stage.vertex, _seconds(stage)
        means[v.host.name, "held"] += throughput * v.cores * (preparing + idle + working)
        means[v.host.name, "busy"] += throughput * v.cores * (preparing + working)
        means[v.host.name, "memory"] += throughput * v.memory * (preparing + idle + working)
    return {
        h.name: HostResult(
            Measure((means[h.name, "held"] + h.reserved_cores) / h.total_cores),
            Measure(means[h.name, "busy"] / h.total_cores),
            Measure((means[h.name, "memory"] + h.reserved_memory) / h.total_memory)
            if h.total_memory
            else None,
        )
        for h in job.hosts
        if h.total_cores
    }

"""The fluid engine: every time at its mean, one job in waves, and its queue by formula."""

from collections import defaultdict
from time import perf_counter

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import PHASES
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


def solve_fluid(job: Job) -> Result:
    started = perf_counter()
    waves = Waves(job)
    service = waves.now
    response, throughput = ResponseTime(service, 0.0, service, service, service), 1 / service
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
        _hosts(job, waves.stages, throughput),
        vertices,
        critical_path(producers, vertices),
        bounds=(bounds.low(job), bounds.high(job)),
        remaining={s.vertex.name: s.steps for s in waves.stages},
        solve_seconds=perf_counter() - started,
    )


def _seconds(stage: Stage) -> tuple[float, float, float, float]:
    """Task-seconds in each phase."""
    preparing, working = stage.launches * stage.preparation, stage.vertex.tasks * stage.work
    return max(stage.waited, 0.0), preparing, max(stage.idled, 0.0), working


def _hosts(job: Job, stages: list[Stage], throughput: float) -> dict[str, HostResult]:
    means: dict[tuple[str, str], float] = defaultdict(float)
    for stage in stages:
        v, (_, preparing, idle, working) = stage.vertex, _seconds(stage)
        means[v.host.name, "held"] += throughput * v.cores * (preparing + idle + working)
        means[v.host.name, "busy"] += throughput * v.cores * (preparing + working)
        means[v.host.name, "memory"] += throughput * v.memory * (preparing + idle + working)
    return {
        h.name: HostResult(
            Measure((means[h.name, "held"] + h.reserved_cores) / h.cores),
            Measure(means[h.name, "busy"] / h.cores),
            Measure((means[h.name, "memory"] + h.reserved_memory) / h.memory) if h.memory else None,
        )
        for h in job.hosts
        if h.cores
    }

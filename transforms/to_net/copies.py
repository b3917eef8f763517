"""How many copies of its subnet a class gets: one for each job that its load makes run at once."""

import math
from collections.abc import Iterable, Mapping

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.support import limits

_FEW = 32  # so few copies in all are not worth sparing
_DEVIATIONS = 3


def for_load(mix: Mix) -> dict[str, int]:
    """A first guess, by Little's law. A simulation shows where it was too low."""
    most = {name: mix.copies(name) for name in mix.jobs}
    if mix.runs_once or sum(most.values()) <= _FEW:
        return most
    times = {name: _time_alone(job) for name, job in mix.jobs.items()}
    load = max(
        sum(_rate(job, times[name]) * _work(job, host) for name, job in mix.jobs.items())
        / mix.hosts[host].capacity
        for host in mix.hosts
    )
    copies = {}
    for name, job in mix.jobs.items():
        time = times[name] / max(1 - load**2, 1 / 4)  # others are in its way
        present = _rate(job, time) * (time + job.application.hold_time.mean)
        copies[name] = min(most[name], math.ceil(present + _DEVIATIONS * math.sqrt(present) + 1))
    if (count := sum(copies.values())) > limits.COPIES:
        raise mix.source.error(
            f"its load needs {count:,} copies of a job, above the limit of {limits.COPIES:,}",
            "lower the load, or admit fewer jobs at once, with a queue's setting jobs",
        )
    return copies


def more(mix: Mix, built: Mapping[str, int], short: Iterable[str]) -> dict[str, int] | None:
    """With twice the copies of the classes that were `short`. None where there can be no more."""
    grown = {**built, **{name: min(2 * built[name], mix.copies(name)) for name in short}}
    return grown if grown != built and sum(grown.values()) <= limits.COPIES else None


def _rate(job: Job, time: float) -> float:
    if isinstance(job.workload, Open):
        return job.workload.rate
    assert isinstance(job.workload, Closed)
    return job.workload.users / (time + job.workload.think)


def _task_time(job: Job, name: str) -> float:
    v = job.vertex[name]
    return v.time.mean + sum(time.mean for _, time in job.preparation(v))


def _work(job: Job, host: str) -> float:
    own = (v for v in job.vertices if v.host.name == host)
    return sum(v.tasks * _task_time(job, v.name) * v.host.use(v.container) for v in own)


def _time_alone(job: Job) -> float:
    """Roughly: the longest chain of vertices, each in whole waves."""
    ends: dict[str, float] = {}
    for v in job.vertices:
        slots = max(v.host.capacity // v.host.use(v.container), 1)
        waves = math.ceil(v.tasks / min(filter(None, (slots, job.cap, v.max_concurrency))))
        ready = max((ends[edge.producer] for edge in job.inputs[v.name]), default=0.0)
        granted = min(v.tasks, slots) * v.host.pause.mean
        ends[v.name] = ready + v.release_delay.mean + granted + waves * _task_time(job, v.name)
    around = job.application.master_start, job.startup, job.application.close_time
    return max(ends.values()) + sum(time.mean for time in around) or 1.0

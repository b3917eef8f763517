"""A bound that a job's mean response time never beats, whatever its times' distributions.

The fluid engine's bound counts whole waves, which random or uneven tasks can beat. This one
counts only chains of mean times, and work over room. Failures, queueing and other jobs only add.
"""

from collections import defaultdict

from tez2gspn.metamodels.application import Movement
from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.fluid.bounds import demands, overhead, preparations


def floor(job: Job) -> float:
    mean_end: dict[str, float] = {}  # of a vertex's tasks
    last_end: dict[str, float] = {}
    load: dict[object, float] = defaultdict(float)
    for v in job.vertices:
        paired = [e.producer for e in job.inputs_by(v, Movement.ONE_TO_ONE)]
        others = [e.producer for e in job.inputs[v.name] if e.producer not in paired]
        ready = max((last_end[name] for name in others), default=0.0)
        slots = min((there // takes for _, takes, there in demands(job, v)), default=v.tasks)
        mean_end[v.name] = max([ready, *(mean_end[name] for name in paired)]) + v.time.mean
        last_end[v.name] = max(mean_end[v.name], ready + v.tasks * v.time.mean / slots)
        for resource, takes, there in demands(job, v):
            load[resource] += v.tasks * (min(preparations(job, v)) + v.time.mean) * takes / there
    return overhead(job) + max(*last_end.values(), *load.values(), 0.0)

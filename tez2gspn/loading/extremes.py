"""The quickest and the slowest that an imported job may be, where its log leaves a doubt.

One run shows the total work of a vertex, but seldom how much of it is each task's fixed cost. That
matters as soon as the tasks are more or fewer for the same data.
"""

from dataclasses import replace

from tez2gspn.hadoop.laws import LEAST_FIXED
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.distributions import scaled
from tez2gspn.metamodels.job import Job

_NOTICEABLE = 0.05  # of a vertex's work


def extremes(job: Job, base: Job | None = None) -> tuple[Job, Job] | None:
    """None where the doubt does not matter. The work is known in the logged run, or in `base`."""
    factors = {v.name: _factors(job, v, base) for v in job.vertices} if job.origin else {}
    if all(high - low < _NOTICEABLE for low, high in factors.values()):
        return None

    def at(end: int) -> Job:
        vertices = (replace(v, time=scaled(v.time, factors[v.name][end])) for v in job.vertices)
        return replace(job, application=replace(job.application, vertices=tuple(vertices)))

    return at(0), at(1)


def _factors(job: Job, vertex: Vertex, base: Job | None) -> tuple[float, float]:
    assert job.origin
    own, logged, now = job.origin.vertices[vertex.name], job.origin.logged, job.variables
    is_set = {own.fixed, own.work} & job.origin.given
    if is_set or own.fixed_known or not vertex.time.mean or own.fixed not in logged:
        return 1, 1
    # Older releases stored only their guess, which was a bound.
    fixed = float(logged[own.fixed])
    least, most = (
        logged.get(own.fixed_least, min(fixed, LEAST_FIXED)),
        logged.get(own.fixed_most, fixed),
    )
    known = base.vertex[vertex.name].tasks if base else logged[own.tasks] * now.get(own.data, 1)
    more = (1 - known / vertex.tasks) / vertex.time.mean
    low, high = sorted(
        max(float(1 + more * (end - fixed)), 0.05) for end in map(float, (least, most))
    )
    return min(low, 1), max(high, 1)

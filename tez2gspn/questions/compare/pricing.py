"""Why two runs of a job took different times.

One run's model is turned into the other's, a cause at a time, and each step is simulated. That is
done in both directions and averaged, so that swapping the runs only changes the signs.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tez2gspn.hadoop import laws
from tez2gspn.hadoop.frameworks import MAPREDUCE
from tez2gspn.history import jobs
from tez2gspn.history.observed import HEAVY_DATA, Observed
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import cures, tasks
from tez2gspn.questions.advice.case import LEAST_SAVING
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.result import seconds_of

REUSE, CONTAINERS, SLOW_START = "container reuse", "containers", "slow start"
COUNTS, DATA, STARTING, SPEED = "task counts", "data", "starting and closing", "task speed"
FAILURES, SLOW_NODE, WAITING, CAP = "failures", "slow node", "waiting for YARN", "concurrency"
PLAN, SKEW = "plan", "skew"

_SETTINGS = {
    REUSE: ("reuse",),
    CONTAINERS: ("nodes", "node_cores", "node_memory", "container_memory", "slots"),
    SLOW_START: ("slow_start", "slow_start_max"),
}
_OTHER_DATA = 0.1  # the share by which a vertex's input must differ
_CHANCE = 2  # standard deviations of a run's time

Step = tuple[str, str]
"""A kind of cause, and its vertex or nothing."""


@dataclass(frozen=True)
class Priced:
    """The seconds that each step adds to the old run's time, and whether the runs are `alike`.

    `slowdown` is how many times as long each vertex's tasks took, beyond the other causes.
    """

    seconds: Mapping[Step, float]
    slowdown: Mapping[str, float]
    alike: bool


def price(old: Subject, new: Subject) -> Priced:
    seconds: dict[Step, float] = defaultdict(float)
    slowdown = dict.fromkeys(old.job.vertex, 1.0)
    for done, (sign, start, goal) in enumerate([(1, old, new), (-1, new, old)]):
        start.options.progress("pricing the differences", done / 2)
        last = None
        for step, job in _path(start, goal):
            now = last[1] if last and job == last[0] else _seconds(start, job)
            if last and now != last[1]:
                seconds[step] += sign * (now - last[1]) / 2
            if last and step[0] == SPEED:
                was, became = (one.vertex[step[1]].time.mean for one in (last[0], job))
                slowdown[step[1]] *= (became / was) ** (sign / 2) if was and became else 1
            last = job, now
        for step, cost in _troubles(goal):
            seconds[step] += sign * cost
    before, after = (subject.runs[0].run.seconds for subject in (old, new))
    mean, variation = (before + after) / 2, old.job.application.run_variation
    changed = any(
        abs(cost) > LEAST_SAVING * mean
        for (kind, _), cost in seconds.items()
        if kind not in (SPEED, STARTING)
    )
    alike = not changed and abs(after - before) <= _CHANCE * variation * mean
    return Priced(dict(seconds), slowdown, alike)


def _seconds(subject: Subject, job: Job) -> float:
    return seconds_of(subject.result if job == subject.job else subject.solve(job))


def _troubles(subject: Subject) -> Iterator[tuple[Step, float]]:
    """What the run's own troubles cost it. The path between the runs leaves them out."""
    run, job = subject.runs[0], subject.job
    reliable = cures.without_failures(job)
    times = [_seconds(subject, one) for one in (job, reliable, _sound(reliable, run))]
    yield (FAILURES, ""), times[0] - times[1]
    yield (SLOW_NODE, ""), times[1] - times[2]
    yield (WAITING, ""), cures.waited_for_yarn(run, times[0])


def _sound(job: Job, run: Observed) -> Job:
    return cures.on_sound_nodes(cures.without_failures(job), run)


def _path(start: Subject, goal: Subject) -> Iterator[tuple[Step, Job]]:
    """The start's job, and then the job after each step."""
    run, target = start.runs[0], _sound(goal.job, goal.runs[0])
    count_of = {v.name: start.of_vertex(v.name).tasks for v in start.job.vertices}
    values: dict[str, float] = {count_of[v.name]: v.tasks for v in start.job.vertices}

    def made() -> Job:
        return _sound(start.job_with(values), run)

    yield ("", ""), (job := made())
    ours, theirs = start.by_role(), goal.by_role()
    if theirs["nodes"] < ours["nodes"] and not goal.runs[0].was_held_back:
        # Its log names only the nodes that it used, and does not show that it had no more.
        theirs = {role: value for role, value in theirs.items() if role not in ("nodes", "slots")}
    for kind, roles in _SETTINGS.items():
        shared = [role for role in roles if role in ours and role in theirs]
        differs = {role for role in shared if ours[role] != theirs[role]}
        is_denser = "nodes" in differs and (job.worst_slowdowns or target.worst_slowdowns)
        if differs and (kind != CONTAINERS or "slots" in differs or is_denser):
            values |= start.named({role: theirs[role] for role in shared})
            yield (kind, ""), (job := made())
    for name, vertex in start.job.vertex.items():
        if name not in target.vertex:
            continue
        count, growth = target.vertex[name].tasks, data_ratio(start, goal, name)
        if growth != 1:
            if (count - vertex.tasks) * (growth - 1) > 0:  # the count followed the data
                values[count_of[name]] = count
            now = start.by_role(name)
            work = laws.Work.inverse(now["work"], vertex.tasks, now["fixed"])
            total = start.of_vertex(name).work
            values[total] = round(work.value(int(values[count_of[name]]), growth), 3)
            yield (DATA, name), (job := made())
            values[total] = round(work.value(count, growth), 3)
        if values[count_of[name]] != count:
            values[count_of[name]] = count
            if growth == 1:
                values |= _fitted_work(start, target.vertex[name])
            yield (COUNTS, name), (job := made())
    caps = {v.name: v.max_concurrency for v in (*job.vertices, *target.vertices)}
    if start.framework is not MAPREDUCE:  # whose cap stands for its slow start
        capped = (replace(v, max_concurrency=caps[v.name]) for v in job.vertices)
        yield (CAP, ""), (job := tasks.with_vertices(job, capped))
    yield (STARTING, ""), (job := _with_overheads(job, target))
    for vertex in (vertex for vertex in target.vertices if vertex.name in job.vertex):
        if _skew_differs(run, goal.runs[0], vertex.name):
            uneven = replace(job.vertex[vertex.name], weights=vertex.weights)
            yield (SKEW, vertex.name), (job := tasks.with_vertices(job, [uneven]))
        speed = {key: getattr(vertex, key) for key in ("time", "weights", "cpu_share", "crowding")}
        own = replace(job.vertex[vertex.name], **speed)
        yield (SPEED, vertex.name), (job := tasks.with_vertices(job, [own]))
    if jobs.shape(run) != jobs.shape(goal.runs[0]):
        yield (PLAN, ""), target


def _skew_differs(one: Observed, other: Observed, name: str) -> bool:
    """Whether the longest task had far more of the input in one run than in the other."""
    ours, theirs = one.data_of_the_longest(name), other.data_of_the_longest(name)
    return ours > HEAVY_DATA * max(theirs, 1) or theirs > HEAVY_DATA * max(ours, 1)


def _fitted_work(start: Subject, goal: Vertex) -> dict[str, float]:
    """Two runs show a task's fixed cost, so it is taken as whatever they allow within its range."""
    now, own = start.by_role(goal.name), start.of_vertex(goal.name)
    if "fixed_least" not in now:
        return {}
    more = goal.tasks - now["tasks"]
    low, high = sorted(now["work"] + more * now[end] for end in ("fixed_least", "fixed_most"))
    return {own.work: round(min(max(goal.tasks * goal.time.mean, low), high), 3)}


def _with_overheads(job: Job, target: Job) -> Job:
    host, times = target.hosts[0], target.application
    matched = (v for v in job.vertices if v.name in target.vertex)
    delayed = (replace(v, release_delay=target.vertex[v.name].release_delay) for v in matched)
    job = tasks.with_vertices(job, delayed)
    own = replace(job.cluster.hosts[0], launch=host.launch, heartbeat=host.heartbeat)
    application = replace(
        job.application,
        startup=times.startup,
        reuse_time=times.reuse_time,
        close_time=times.close_time,
    )
    return tasks.with_hosts(replace(job, application=application), [own])


def input_bytes(run: Observed, name: str) -> float | None:
    return float(np.nansum(run.vertices[name].input_bytes)) or None


def data_ratio(old: Subject, new: Subject, name: str) -> float:
    """How many times as much the vertex read; 1 for about as much, or where nothing shows it.

    Without sizes, more splits are taken as more data if the work grew with them.
    """
    before, after = (input_bytes(subject.runs[0], name) for subject in (old, new))
    ratio = after / before if before and after else 1.0
    if not (before and after) and old.runs[0].run.vertices[name].has_initializer:
        one, other = old.job.vertex[name], new.job.vertex[name]
        if one.time.mean and other.time.mean:
            splits, slower = other.tasks / one.tasks, other.time.mean / one.time.mean
            ratio = splits if abs(math.log(slower)) < abs(math.log(slower * splits)) else 1
    return ratio if abs(math.log(ratio)) > _OTHER_DATA else 1.0

"""P1: the TezScenario, and the workload that submits it."""

from dataclasses import dataclass
from typing import assert_never

from tez2gspn.metamodels.distributions import Deterministic, Exponential, simplified
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.metamodels.workload import Closed, Once, Open, Workload
from tez2gspn.support.errors import Source
from tez2gspn.transforms.to_net.builder import Box, Draft, one
from tez2gspn.transforms.to_net.patterns.ports import Cap
from tez2gspn.transforms.to_net.priorities import Priority


@dataclass(frozen=True)
class Submission:
    """`submit` puts a job in `queue`. A job that has ended puts `leaves`."""

    submit: Draft
    queue: str
    leaves: Arcs


@dataclass(frozen=True)
class Round:
    """One run of a mix whose classes are each submitted once. Each job's end puts `job_ends`."""

    begin: Draft
    end: Draft
    job_ends: Arcs


def scenario(
    box: Box, job: Job, priority: Priority = Priority.BOOKKEEPING, *order: int
) -> tuple[str, Draft]:
    """One token lets one job run at a time.

    (p_ini: 1) --> |t_ini|
    """
    sub = box.subnet("P1", job.source)
    p_ini = sub.place("p_ini", tokens=1)
    return p_ini, sub.immediate("t_ini", priority, *order).take(one(p_ini))


def start_up(box: Box, job: Job, begun: Draft) -> Draft:
    """The start-up time passes before any task is released.

    |t_ini| --> (starting) --> [start_up] --> P2
    """
    return box.subnet("P1", job.source).wait(begun, "starting", "start_up", job.startup)


def task_cap(box: Box, job: Job) -> Cap:
    """`p_maxtask` caps the tasks that hold a container.

    (p_maxtask: cap)   (waiting)

    Through the cap, an idle task can be in the way of a ready one on another host. Then `waiting`
    counts the ready tasks of all hosts.
    """
    if job.cap is None:
        return Cap(None, None)
    sub = box.subnet("P1", job.source)
    spans_hosts = len({v.host.name for v in job.vertices}) > 1
    counted = spans_hosts and any(job.launches_early(v) for v in job.vertices)
    return Cap(sub.place("p_maxtask", job.cap), sub.place("waiting") if counted else None)


def rounds(box: Box, source: Source, classes: int) -> Round:
    """When every job has ended, the net begins again.

    (p_round: 1) --> |begin_round| --> ... --> (finished) -n-> |end_round| --> (p_round)
    """
    sub = box.subnet("P1", source)
    p_round, finished = one(sub.place("p_round", tokens=1)), sub.place("finished")
    begin = sub.immediate("begin_round").take(p_round)
    end = sub.immediate("end_round", Priority.END_OF_ROUND).take({finished: classes}).put(p_round)
    return Round(begin, end, one(finished))


def workload(box: Box, source: Source, load: Workload, cue: Draft | None = None) -> Submission:
    """Submitted jobs wait in `queue`, first come first served.

    closed:  P6 --> (users: N) --> [think] --> (queue) --> |t_ini|
    open:                         [arrive] --> (queue) --> |t_ini|
    once:      |cue| --> (due) --> [submit] --> (queue) --> |t_ini|
    """
    sub, leaves = box.subnet("P1", source), {}
    match load:
        case Closed(users, think):
            leaves = one(sub.place("users", tokens=users))
            submit = sub.timed("think", simplified(Exponential(think))).take(leaves)
        case Open(rate):
            submit = sub.timed("arrive", Exponential(1 / rate), servers=1)
        case Once(start):
            assert cue
            cue.put(due := one(sub.place("due")))
            submit = sub.timed("submit", Deterministic(start), servers=1).take(due)
        case _:
            assert_never(load)
    queue = sub.place("queue")
    return Submission(submit.put(one(queue)), queue, leaves)

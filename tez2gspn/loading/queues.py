"""The queues of a mix: those that are drawn or that YARN's file has, and changes to them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tez2gspn.hadoop.scheduler.capacity import Scheduler
from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.job import DEFAULT_QUEUE, Job
from tez2gspn.metamodels.mix import MOST_JOBS_BY_DEFAULT
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import NOWHERE, Problems, Source, listed, option, suggest

SETTINGS = ("capacity", "maximum", "ordering", "jobs", "user-limit-factor")
_FACTOR = "user-limit-factor"
Changes = Mapping[tuple[str, str], Value]
"""Values by queue and setting."""


def settle(
    jobs: Mapping[str, Job], drawn: Iterable[Queue], scheduler: Scheduler | None, changes: Changes
) -> tuple[dict[str, Job], list[Queue], list[str]]:
    """The jobs with the names of their queues, the queues, and warnings."""
    problems, factors = Problems(), dict[str, Fraction]()
    if scheduler:
        jobs = {name: _submitted(name, job, scheduler) for name, job in jobs.items()}
        changes = {(scheduler.leaf(queue), key): value for (queue, key), value in changes.items()}
        shares, used = scheduler.shares(jobs.values(), problems), {j.queue for j in jobs.values()}
        drawn = [
            scheduler.queue(name, shares[path]) if name in used else Queue(name, shares[path][0])
            for name, path in scheduler.leaves.items()
        ]
        factors = {name: scheduler.user_limit_factor(name) for name in used}
    queues = _merged(drawn, changes)
    for name, job in jobs.items():
        known = job.queue in queues or any(job.queue == queue for queue, _ in changes)
        if queues and not known and job.queue != DEFAULT_QUEUE:
            fault = f"the queue {job.queue} of {name} is not drawn, and has the default settings"
            problems.warn(job.source, fault, suggest(job.queue, queues))
    queues = _sharing_the_rest(queues, changes, problems)
    for (name, key), value in changes.items():
        if key == _FACTOR:
            factors[name] = _read(key, value)
        else:
            queues[name] = _changed(queues.get(name) or Queue(name), key, value)
    for queue in queues.values():
        if (queue.capacity or 0) > queue.maximum:
            fault = f"the capacity of {queue.name} is above its maximum, which still caps it"
            problems.warn(NOWHERE, fault, f"raise queue.{queue.name}.maximum too")
    for name, factor in factors.items():
        if members := [job for job in jobs.values() if job.queue == name]:
            queue = _with_user_limit(queues.get(name) or Queue(name), factor, members)
            queues[name] = _with_job_limit(queue, scheduler, members) if scheduler else queue
    return dict(jobs), list(queues.values()), list(problems.warnings)


def _submitted(name: str, job: Job, scheduler: Scheduler) -> Job:
    leaf = scheduler.leaf(job.queue)
    if leaf not in scheduler.names:
        choose = option("values", {f"{name}.queue": scheduler.names[0]})
        remedy = f"choose one, as with {choose}" if job.queue == DEFAULT_QUEUE else ""
        raise Source(str(scheduler.path)).error(
            f"{name} is submitted to {job.queue}, but the leaves are {listed(scheduler.names)}",
            remedy or suggest(job.queue, scheduler.names),
        )
    return job if leaf == job.queue else replace(job, queue=leaf)


def _merged(drawn: Iterable[Queue], changes: Changes) -> dict[str, Queue]:
    """Several models may draw one queue, if they agree on what is not set."""
    queues: dict[str, Queue] = {}
    for queue in drawn:
        first = queues.setdefault(queue.name, queue)
        for key in SETTINGS:
            ours, theirs = getattr(queue, key, None), getattr(first, key, None)
            if ours != theirs and (queue.name, key) not in changes:
                value = variables.as_number(theirs) if isinstance(theirs, Fraction) else theirs
                settles = option("values", {f"queue.{queue.name}.{key}": value or "VALUE"})
                raise queue.source.error(f"its {key} differs between classes", f"add {settles}")
    return queues


def _sharing_the_rest(
    queues: dict[str, Queue], changes: Changes, problems: Problems
) -> dict[str, Queue]:
    """Where a file shares out the whole cluster, what one queue gains the others lose."""
    given = {name: _read(key, v) for (name, key), v in changes.items() if key == "capacity"}
    others = {name: q.capacity for name, q in queues.items() if q.capacity and name not in given}
    left, held = 100 - sum(given.values()), sum(others.values())
    whole = sum(queue.capacity or 0 for queue in queues.values()) == 100
    if not (whole and held and 0 <= left != held):
        return queues
    if len(others) > 1:
        fault = f"{listed(others)} share the capacity that {listed(given)} leaves them"
        problems.warn(NOWHERE, f"{fault}, in the proportions that they had")
    return queues | {
        name: replace(queues[name], capacity=capacity * left / held)
        for name, capacity in others.items()
    }


def _changed(queue: Queue, key: str, value: Value) -> Queue:
    source = replace(value.source, element=f"queue {queue.name}")
    return replace(queue, source=source, **{key: _read(key, value)})


def _read(key: str, value: Value) -> Any:
    if key == "ordering":
        return value.text.lower()
    with variables.reading(replace(value, tag=value.tag.removeprefix("$"))):
        text = value.text.removesuffix("%") if key in ("capacity", "maximum") else value.text
        return variables.constant(expressions.parse(text))


def _with_user_limit(queue: Queue, factor: Fraction, members: list[Job]) -> Queue:
    """One job may hold `factor` times the queue's capacity; -1 is no limit.

    YARN refuses only a user who is already above the limit, so a job can always run a task.
    """
    if factor == -1:
        return queue
    if factor <= 0 or queue.capacity is None:
        fault = f"its {_FACTOR} must be above 0, or -1, and the queue needs a capacity"
        raise queue.source.error(fault, f"set queue.{queue.name}.capacity, and such a factor")
    least = max(
        _percent(v.host, v.container) + (_master(job) if v.host.name == job.hosts[0].name else 0)
        for job in members
        for v in job.vertices
    )
    return replace(queue, job_maximum=min(max(queue.capacity * factor, least), Fraction(100)))


def _with_job_limit(queue: Queue, scheduler: Scheduler, members: list[Job]) -> Queue:
    """The file's limit on running jobs, where it is below what the masters' share admits."""
    most = scheduler.most_running(queue.name, queue.capacity or Fraction(0))
    fitting = queue.master_share * queue.maximum / max(map(_master, members))
    binds = most <= fitting and most <= MOST_JOBS_BY_DEFAULT
    return replace(queue, jobs=most) if binds and not queue.jobs else queue


def _master(job: Job) -> Fraction:
    return _percent(job.hosts[0], job.application.master)


def _percent(host: Host, container: Container) -> Fraction:
    return Fraction(100 * host.use(container), host.capacity or 1)

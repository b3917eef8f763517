"""The queues of a mix: those that are drawn or that YARN's file has, and changes to them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tez2gspn.hadoop.scheduler import site
from tez2gspn.hadoop.scheduler.capacity import Scheduler
from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.job import DEFAULT_QUEUE, Job
from tez2gspn.metamodels.scheduling import PLAIN, Preemption, Scheduling
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import NOWHERE, Problems, listed, option, quoted, suggest

_MASTERS = "maximum-am-resource-percent"
SETTINGS = {
    "capacity": "capacity",
    "maximum": "maximum",
    "ordering": "ordering",
    "jobs": "jobs",
    "user-limit-factor": "user_limit_factor",
    "minimum-user-limit-percent": "minimum_user_limit",
    _MASTERS: "master_share",
}
"""The field of a `Queue` that each sets."""
_PERCENTAGES = "capacity", "maximum", "minimum-user-limit-percent"
PREEMPTION = "preemption"
_SWITCH = {"1": True, "true": True, "0": False, "false": False}
Changes = Mapping[tuple[str, str], Value]
"""Values by queue and setting."""


def settle(
    jobs: Mapping[str, Job], drawn: Iterable[Queue], scheduler: Scheduler | None, changes: Changes
) -> tuple[list[Queue], list[str]]:
    """The queues, and warnings. With a scheduler, each job names a leaf of it."""
    problems, used = Problems(), {job.queue for job in jobs.values()}
    if scheduler:
        changes = {(scheduler.leaf(queue), key): value for (queue, key), value in changes.items()}
        drawn = scheduler.queues(used, scheduler.shares(jobs.values(), problems))
    queues = _merged(drawn, changes)
    for name, job in jobs.items():
        known = job.queue in queues or any(job.queue == queue for queue, _ in changes)
        if queues and not known and job.queue != DEFAULT_QUEUE:
            fault = f"the queue {job.queue} of {name} is not drawn, and has the default settings"
            problems.warn(job.source, fault, suggest(job.queue, queues))
    queues = _sharing_the_rest(queues, changes, problems)
    for (name, key), value in changes.items():
        if key in ("capacity", "maximum") and name in queues:
            _warn_if_nested(queues[name], key, problems)
        queues[name] = _changed(queues.get(name) or Queue(name), key, value)
    for queue in queues.values():
        if (queue.capacity or 0) > queue.maximum:
            fault = f"the capacity of {queue.name} is above its maximum, which still caps it"
            problems.warn(NOWHERE, fault, f"raise queue.{queue.name}.maximum too")
    if scheduler:
        queues |= {name: scheduler.accepting(q) for name, q in queues.items() if name in used}
    else:
        queues = {name: _for_each_job(queue, jobs.values()) for name, queue in queues.items()}
    return list(queues.values()), list(problems.warnings)


def submitted(
    jobs: Mapping[str, Job], scheduler: Scheduler
) -> tuple[dict[str, Job], Scheduler, list[str]]:
    """The jobs with the names of their leaves, the scheduler with those, and warnings."""
    grown, leaves = scheduler.placed({n: (job.queue, job.user or n) for n, job in jobs.items()})
    warnings: list[str] = []
    for name, job in jobs.items():
        known = [*grown.leaves, *(f"{parent}.NAME" for parent in grown.creating)]
        if leaves[name] not in grown.leaves:
            choose = option("values", {f"{name}.queue": known[0]})
            remedy = f"choose one, as with {choose}" if job.queue == DEFAULT_QUEUE else ""
            raise grown.source.error(
                f"{name} is submitted to {job.queue}, but the leaves are {listed(known)}",
                remedy or suggest(job.queue, known),
            )
        if scheduler.leaf(job.queue) not in scheduler.leaves and scheduler.creator(job.queue):
            fault = f"{job.queue} is a parent, so {name} runs in {grown.leaves[leaves[name]]}"
            warnings.append(grown.source.says(fault, f"name a leaf, as in {job.queue}.NAME"))
    placed = {
        n: j if leaves[n] == j.queue else replace(j, queue=leaves[n]) for n, j in jobs.items()
    }
    return placed, grown, warnings


def scheduling(scheduler: Scheduler | None, switch: Value | None, changes: Changes) -> Scheduling:
    """YARN's own where its files are given. `switch` turns preemption on or off."""
    preempts = _SWITCH.get(switch.text.lower()) if switch else None
    if switch and preempts is None:
        raise switch.source.error(f"{PREEMPTION} cannot be {quoted(switch.text)}", "give 1 or 0")
    if scheduler:
        return site.scheduling(scheduler.properties, preempts)
    moves = any(key == _MASTERS for _, key in changes)
    return replace(PLAIN, preemption=Preemption() if preempts else None, moving_master_limit=moves)


def _merged(drawn: Iterable[Queue], changes: Changes) -> dict[str, Queue]:
    """Several models may draw one queue, if they agree on what is not set."""
    queues: dict[str, Queue] = {}
    for queue in drawn:
        first = queues.setdefault(queue.name, queue)
        for key, field in SETTINGS.items():
            ours, theirs = getattr(queue, field), getattr(first, field)
            if ours != theirs and (queue.name, key) not in changes:
                value = variables.as_number(theirs) if isinstance(theirs, Fraction) else theirs
                settles = option("values", {f"queue.{queue.name}.{key}": value or "VALUE"})
                raise queue.source.error(f"its {key} differs between the models", f"add {settles}")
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


def _warn_if_nested(queue: Queue, key: str, problems: Problems) -> None:
    if queue.parent not in (None, "root"):
        fault = (
            f"queue.{queue.name}.{key} is a percentage of the whole cluster, of which it had "
            f"{float(getattr(queue, key) or 0):g} %, and not of its parent as in YARN's file"
        )
        problems.warn(NOWHERE, fault, "to change a parent, edit a copy of the file")


def _changed(queue: Queue, key: str, value: Value) -> Queue:
    source = replace(value.source, element=f"queue {queue.name}")
    if key == _MASTERS and not 0 <= _read(key, value) <= 1:
        raise source.error(f"its {key} cannot be {value.text}", "give a fraction from 0 to 1")
    return replace(queue, source=source, **{SETTINGS[key]: _read(key, value)})


def _read(key: str, value: Value) -> Any:
    if key == "ordering":
        return value.text.lower()
    with variables.reading(replace(value, tag=value.tag.removeprefix("$"))):
        text = value.text.removesuffix("%") if key in _PERCENTAGES else value.text
        return variables.constant(expressions.parse(text))


def _for_each_job(queue: Queue, jobs: Iterable[Job]) -> Queue:
    """Where no user is named and YARN's files are not given, the factor is a plain cap on a job.

    It always leaves room for the master and one task.
    """
    members, factor = [job for job in jobs if job.queue == queue.name], queue.user_limit_factor
    if factor is None or not members or any(job.user for job in members):
        return queue
    if factor == -1:
        return replace(queue, user_limit_factor=None)
    if queue.capacity is None:
        fault = "a user-limit-factor needs a capacity"
        raise queue.source.error(fault, f"set queue.{queue.name}.capacity")
    least = max(
        _percent(v.host, v.container) + (_master(job) if v.host.name == job.hosts[0].name else 0)
        for job in members
        for v in job.vertices
    )
    most = min(max(queue.capacity * factor, least), Fraction(100))
    return replace(queue, job_maximum=most, user_limit_factor=None)


def _master(job: Job) -> Fraction:
    return _percent(job.hosts[0], job.application.master)


def _percent(host: Host, container: Container) -> Fraction:
    return Fraction(100 * host.use(container), host.capacity or 1)

"""Warnings for what a capacity-scheduler.xml sets, the model lacks, and would change the result."""

import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from fractions import Fraction

from tez2gspn.hadoop.scheduler import shares, site
from tez2gspn.hadoop.scheduler.capacity import Scheduler, lineage
from tez2gspn.hadoop.scheduler.files import PREFIX, Property
from tez2gspn.metamodels.mix import Mix
from tez2gspn.support.errors import Message, listed, nearest

_FEW_JOBS = 100  # arrivals that a cluster can carry hardly make a longer line


def _unless(*neutral: str) -> Callable[[str], bool]:
    return lambda text: re.sub(r"\.0*$", "", text.lower()) not in neutral


_ON, _SET = _unless("false"), _unless()
_PREEMPTION = "a queue is helped only up to its capacity, and at the end of the wait"
_USERS = "all users have the same limits"
_MAPPING = "each job stays in the queue that it is given"
_HEARTBEAT = "a node grants one container at each heartbeat"

# By the part of the name after the queue's path: when it matters, and what the model does.
_UNMODELLED: Mapping[str, tuple[Callable[[str], bool], str]] = {
    "lazy-preemption-enabled": (_ON, _PREEMPTION),
    "*underutilized-preemption.enabled": (_ON, _PREEMPTION),
    "*preemption-to-balance-queue-after-satisfied.enabled": (_ON, _PREEMPTION),
    "yarn.resourcemanager.scheduler.class": (
        lambda text: not text.endswith("CapacityScheduler"),
        "the rules are those of the Capacity Scheduler",
    ),
    "user-settings.*.weight": (_unless("1"), _USERS),
    "user.*max-parallel-apps": (_SET, _USERS),
    "priority": (_unless("0"), "the queue that uses least of its capacity goes first"),
    "ordering-policy.fair.enable-size-based-weight": (_ON, "the job that uses least goes first"),
    "default-node-label-expression": (_SET, "a job may use every node"),
    "accessible-node-labels.*.capacity": (_unless("0", "-1"), "a job may use every node"),
    "resource-calculator": (
        lambda text: not text.endswith("DefaultResourceCalculator"),
        "capacities are counted in memory alone, where the host has a limit on it",
    ),
    "queue-mappings": (_SET, _MAPPING),
    "yarn.scheduler.queue-placement-rules.app-name": (_SET, _MAPPING),
    "reservable": (_ON, "no room is booked in advance"),
    "mapping-rule-json*": (_SET, _MAPPING),
    "workflow-priority-mappings": (_SET, "all jobs have one priority"),
    "*-application-lifetime": (_unless("-1", "0"), "no job is killed"),
    "schedule-asynchronously.enable": (_ON, _HEARTBEAT),
    "multi-node-placement-enabled": (_ON, _HEARTBEAT),
    "per-node-heartbeat.maximum-offswitch-assignments": (_unless("1"), _HEARTBEAT),
}
_MODELLED = (
    *("queues", "capacity", "maximum-capacity", "state", "ordering-policy", "user-limit-factor"),
    *("maximum-am-resource-percent", "maximum-applications", "max-parallel-apps"),
    *("global-queue-max-application", "maximum-allocation-mb", "maximum-allocation-vcores"),
    *("minimum-user-limit-percent", "disable_preemption"),
)
_OF_LEAVES = ("user-limit-factor", "maximum-am-resource-percent", "minimum-user-limit-percent")
_HARMLESS = (
    *("acl_*", "accessible-node-labels*", "*locality*", "default-application-priority"),
    *("queue-mappings-override.*", "workflow-priority-mappings-override.*", "mapping-rule-format"),
    *("auto-*", "leaf-queue-template.*", "schedule-asynchronously.*", "per-node-heartbeat.*"),
    *("application.fail-fast", "legacy-queue-mode.enabled", "reservations-continue-look-*"),
    *("multi-node-sorting.*", "ordering-policy.*", "user-metrics.*", "queue.auto.*"),
    *("allow-zero-capacity-sum", "skip-allocate-*", "reservation-*", "show-reservations-*"),
    *("intra-queue-preemption.*", "*.auto-queue-creation-v2.*"),
)


def warnings(scheduler: Scheduler, mix: Mix) -> Iterator[Message]:
    """Only for the whole scheduler, the queues in use, and their parents."""
    every = set(shares.paths(scheduler.properties))
    in_use = {path for queue in mix.in_use for path in lineage(scheduler.leaves[queue.name])}
    for name, entry in scheduler.properties.items():
        path = next((p for p in reversed(lineage(name)[:-1]) if p in every), "")
        key = name.removeprefix(f"{path}.")
        if path in in_use and key in _OF_LEAVES and path not in scheduler.leaves.values():
            yield entry.source.says("YARN ignores it on a parent queue", "set it on each leaf")
        elif not path or path in in_use:
            yield from _of_setting(key, entry)
    yield from _of_preemption_within(scheduler, mix)
    yield from _of_rejections(scheduler, mix)
    yield from _of_rounding(scheduler, mix)


def _of_setting(key: str, entry: Property) -> Iterator[Message]:
    for pattern, (matters, instead) in _UNMODELLED.items():
        if fnmatchcase(key, pattern):
            if matters(entry.text):
                yield entry.source.says(f"it is not modelled: {instead}")
            return
    known = any(fnmatchcase(key, pattern) for pattern in (*_MODELLED, *_HARMLESS))
    if not entry.source.element.startswith(PREFIX):
        if nearest(key[: len(PREFIX)], [PREFIX], 0.9):
            yield entry.source.says("it is unknown, and ignored", f"start its name with {PREFIX}")
        return
    if known:
        return
    if key.partition(".")[2] in _MODELLED:
        yield entry.source.says("no parent lists this queue, so it is ignored")
    elif not any(fnmatchcase(key.partition(".")[2], p) for p in (*_UNMODELLED, *_HARMLESS)):
        near = nearest(key, _MODELLED, 0.8)
        remedy = f"did you mean {near}?" if near else ""
        yield entry.source.says("it is unknown, and ignored", remedy)


def _of_preemption_within(scheduler: Scheduler, mix: Mix) -> Iterator[Message]:
    """It acts only between users, in a queue that limits them to less than all of it."""
    key = f"{site.PREEMPTION}intra-queue-preemption.enabled"
    acts = mix.scheduling.preemption and any(q.minimum_user_limit < 100 for q in mix.in_use)
    if acts and site.is_on(scheduler.properties, key):
        fault = "it is not modelled: no job takes a container from another in its own queue"
        yield scheduler.properties[key].source.says(fault)


def _of_rounding(scheduler: Scheduler, mix: Mix) -> Iterator[Message]:
    if not (least := mix.scheduling.minimum_allocation):
        return
    sizes = {v.memory for job in mix.jobs.values() for v in job.vertices if v.host.memory}
    sizes |= {master.memory for host, master in map(mix.master, mix.jobs) if host.memory}
    if odd := [f"{size:,}" for size in sorted(sizes) if size % least]:
        fault = f"YARN would round containers of {listed(odd, 4)} MB up, and the model does not"
        remedy = f"give tasks and masters multiples of {least:,} MB, or the times are too short"
        yield scheduler.properties[site.MINIMUM].source.says(fault, remedy)


def _of_rejections(scheduler: Scheduler, mix: Mix) -> Iterator[Message]:
    for queue in mix.in_use:
        names = mix.classes_in(queue)
        most, entry = scheduler.most_submitted(queue.name, queue.capacity or Fraction(0))
        if entry and most < sum(min(mix.population(name), _FEW_JOBS) for name in names):
            fault = f"YARN rejects more than {most} jobs in {queue.name}; in the model they wait"
            yield entry.source.says(fault)
        sizes = [v.container for name in names for v in mix.jobs[name].vertices]
        sizes += [mix.master(name)[1] for name in names]
        for unit, largest in (
            ("mb", max(size.memory for size in sizes)),
            ("vcores", max(size.cores for size in sizes)),
        ):
            keys = (f"{p}.maximum-allocation-{unit}" for p in lineage(scheduler.leaves[queue.name]))
            for limit in [scheduler.properties[k] for k in keys if k in scheduler.properties][-1:]:
                if 0 < limit.number < largest:
                    yield limit.source.says(f"YARN would refuse a container of {largest} {unit}")

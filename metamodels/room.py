"""Refuses a mix in which a job could never run, or in which masters could leave it no room."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Protocol

from tez2gspn.metamodels import packing
from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.queue_limits import QueueLimits
from tez2gspn.metamodels.queue_tree import Lineage
from tez2gspn.support.errors import Message

_WHOLE = Fraction(100)


class _Mix(Protocol):
    """What is needed of a `Mix`, which checks itself here."""

    @property
    def jobs(self) -> Mapping[str, Job]: ...
    @property
    def hosts(self) -> Mapping[str, Host]: ...
    @property
    def in_use(self) -> tuple[Queue, ...]: ...
    @property
    def lineages(self) -> Mapping[str, Lineage]: ...
    @property
    def runs_once(self) -> bool: ...
    def queue_of(self, name: str) -> Queue: ...
    def classes_in(self, queue: Queue) -> list[str]: ...
    def master(self, name: str) -> tuple[Host, Container]: ...
    def copies(self, name: str) -> int: ...
    def admitted(self, queue: Queue) -> int: ...
    def states_jobs(self, queue: Queue) -> bool: ...
    def limits(self, queue: Queue, host: Host) -> QueueLimits: ...


def require_room(mix: _Mix) -> None:
    checked = set()
    masters = cache(lambda queue, host, user: _masters(mix, queue, host, user))
    for name, job in mix.jobs.items():
        queue, (home, master) = mix.queue_of(name), mix.master(name)
        if home.use(master) > min(queue.maximum, queue.job_maximum) / 100 * home.capacity:
            fault = f"the master of {name} is larger than its queue allows"
            raise job.source.error(fault, _larger(mix, queue))
        for v in job.vertices:
            host, task = mix.hosts[v.host.name], v.container
            case = queue.name, job.user, home.name, master, host.name, task
            if case not in checked:
                checked.add(case)
                _require(mix, name, f"a task of {v.name} of {name}", host, task, masters)


def _require(
    mix: _Mix,
    name: str,
    what: str,
    host: Host,
    task: Container,
    masters: Callable[[Queue, Host, str | None], Counter[Container]],
) -> None:
    job, queue, (home, master) = mix.jobs[name], mix.queue_of(name), mix.master(name)
    own = [master] if home is host else []

    def worst(
        q: Queue, size: Callable[[Container], int], user: str | None = None
    ) -> list[Container]:
        """The largest masters that the queue could hold at once."""
        if mix.runs_once and not mix.states_jobs(q):  # whether they meet, only a run can tell
            return own if q is queue else []
        ranked = Counter(dict(sorted(masters(q, host, user).items(), key=lambda m: -size(m[0]))))
        return list(islice(ranked.elements(), mix.admitted(q)))

    def within(limit: int | None, q: Queue, some: list[Container]) -> list[Container]:
        """As many as a limit on masters admits, which is at least one."""
        if limit is None or mix.states_jobs(q) or not some:
            return some
        return some[: max(1, limit // host.use(some[0]))]

    def refuse(beside: list[Container], where: str, remedy: str) -> Exception:
        fault = f"{what} has no room in {where}"
        if len(beside) > 1:
            fewer = f"{remedy}, or lower queue.{queue.name}.jobs"
            return job.source.error(f"{fault} beside {len(beside)} masters", fewer)
        return job.source.error(f"{fault} beside its master" if beside else fault, remedy)

    if not _fit(own, task, host, queue.job_maximum):
        raise refuse(own, "what one job may hold", "raise its queue's job_maximum")
    limits = mix.limits(queue, host)
    beside = within(limits.masters_when_idle, queue, worst(queue, host.use))
    if not _fit(beside, task, host, queue.maximum) and queue.maximum < 100:
        raise refuse(beside, "its queue's maximum", _larger(mix, queue))
    of_user = within(limits.masters_of_user, queue, worst(queue, host.use, job.user))
    of_user = of_user if job.user else own
    if limits.user is not None and sum(map(host.use, of_user)) > limits.user:
        remedy = f"raise queue.{queue.name}.user-limit-factor, or the queue's capacity"
        raise refuse(of_user, "what YARN lets one user hold", remedy)
    for size in (host.use, attrgetter("cores"), task.__eq__):
        everyone = [
            master
            for q in mix.in_use
            for master in within(mix.limits(q, host).masters_when_busy, q, worst(q, size))
        ]
        for some in (beside, everyone):
            if not _fit(some, task, host, _WHOLE):
                raise refuse(some, f"the host {host.name}", "enlarge that")


def _larger(mix: _Mix, leaf: Queue) -> str:
    """How to raise a leaf's maximum, which may be that of a parent."""
    binding = next(q for q in mix.lineages[leaf.name] if q.maximum == leaf.maximum)
    if binding.name == leaf.name or leaf.maximum == 100:
        return f"raise queue.{leaf.name}.maximum"
    return f"raise the maximum of its parent {binding.name}"


def cautions(mix: _Mix) -> Iterator[Message]:
    """The net pools the nodes, so it cannot see that masters have made each of them too small."""
    tasks = {(v.host.name, v.container) for job in mix.jobs.values() for v in job.vertices}
    for name, task in sorted(tasks):
        if ((host := mix.hosts[name]).nodes or 1) == 1:
            continue
        node, count = replace(host, nodes=1), 0
        for queue in mix.in_use:
            masters = _masters(mix, queue, host, None).items()
            large = sum(n for master, n in masters if not _fit([master], task, node, _WHOLE))
            count += min(large, mix.admitted(queue))
        if count >= (host.nodes or 1):
            fault = "masters may take every node, and a task does not fit beside one"
            remedy = "YARN would then hang, which the times leave out; admit fewer jobs at once"
            yield host.source.says(fault, remedy)


def _masters(mix: _Mix, queue: Queue, host: Host, user: str | None) -> Counter[Container]:
    """How many of each size the queue's classes could have there, or those of one user."""
    found = Counter[Container]()
    for name in mix.classes_in(queue):
        home, master = mix.master(name)
        if home is host and user in (None, mix.jobs[name].user):
            found[master] += mix.copies(name)
    return found


def _fit(masters: list[Container], task: Container, host: Host, percent: Fraction) -> bool:
    containers = Counter([*masters, task])
    used = sum(count * host.use(size) for size, count in containers.items())
    return used <= percent / 100 * host.capacity and all(
        sum(containers[size] * amount for size, amount in takes.items()) <= free
        for _, free, takes in packing.limits(host, containers)
        if task in takes
    )

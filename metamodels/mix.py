"""A mix: classes of jobs that share one cluster under YARN's queues."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from tez2gspn.metamodels import distributions, packing, quantities, room
from tez2gspn.metamodels.cluster import USUAL, Cluster, Container, Host, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.queue_limits import QueueLimits
from tez2gspn.metamodels.queue_tree import Lineage, lineages
from tez2gspn.metamodels.scheduling import PLAIN, Scheduling
from tez2gspn.metamodels.workload import Closed, Logged, Once, Open
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Message, Source, Tez2GspnError, listed, nearest, option


class HostsDifferError(Tez2GspnError):
    """The classes `between` give the host named `host` different sizes."""

    host: str
    between: tuple[str, str]


@dataclass(frozen=True, init=False)
class Mix:
    """Classes of jobs that run side by side, each job with a master of its own.

    Args:
        jobs: The classes: a `Job` for each name, or a list of jobs with different names. A job's
            `workload`, `queue` and `user` say when, where and by whom it is submitted; with no
            workload it is submitted once, at time 0. Hosts of one name are one host.
        queues: The `Queue` settings. A queue that is left out has the defaults.
        warnings, source: What the files that it was read from were told, and where they are.
        scheduling: A `Scheduling`, for preemption and the finer rules of YARN's.

    `hosts` has the shared hosts by name, and `in_use` the queues that have a class, with their
    defaults filled in.
    """

    jobs: Mapping[str, Job]
    queues: tuple[Queue, ...]
    source: Source
    scheduling: Scheduling
    warnings: tuple[str, ...] = field(init=False)
    hosts: Mapping[str, Host] = field(init=False, repr=False)
    in_use: tuple[Queue, ...] = field(init=False, repr=False)

    def __init__(
        self,
        jobs: Mapping[str, Job] | Iterable[Job],
        queues: Iterable[Queue] = (),
        warnings: Iterable[str] = (),
        source: Source = NOWHERE,
        *,
        scheduling: Scheduling = PLAIN,
    ) -> None:
        classes = _classes(jobs)
        given = Cluster((), quantities.several(queues, Queue, "queues")).queues
        quantities.settle(self, jobs=classes, queues=given, source=source)
        quantities.settle(self, scheduling=quantities.one(scheduling, Scheduling, "scheduling"))
        quantities.settle(self, hosts=_shared_hosts(classes))
        leaves = (lineage[-1] for lineage in self.lineages.values())
        quantities.settle(self, in_use=tuple(replace(q, jobs=self._most_jobs(q)) for q in leaves))
        room.require_room(self)
        told = *warnings, *(w for job in classes.values() for w in job.warnings), *self._cautions()
        quantities.settle(self, warnings=tuple(dict.fromkeys(told)))

    @property
    def name(self) -> str:
        return "replay" if self.logged else " + ".join(self.jobs)

    @cached_property
    def runs_once(self) -> bool:
        return all(isinstance(job.workload, Once) for job in self.jobs.values())

    @cached_property
    def logged(self) -> Mapping[str, Logged]:
        """The runs of a replay, in order of submission. Any other mix has none."""
        found = {n: j.workload for n, j in self.jobs.items() if isinstance(j.workload, Logged)}
        return (
            dict(sorted(found.items(), key=lambda run: run[1].start))
            if len(found) == len(self.jobs)
            else {}
        )

    @cached_property
    def sessions(self) -> list[list[str]]:
        """The classes that take turns with one master. Only in a replay are there several."""
        found: dict[object, list[str]] = {}
        for name in self.logged or self.jobs:
            job, session = self.jobs[name], self.logged and self.logged[name].session
            key = (session, job.queue, job.user, self.master(name)) if session else name
            found.setdefault(key, []).append(name)
        return list(found.values())

    @cached_property
    def lineages(self) -> Mapping[str, Lineage]:
        """Each queue in use, after its parents."""
        return lineages(self.queues, self._classes, self.source)

    @property
    def notes(self) -> list[str]:
        """Where the limit on masters can keep some jobs waiting."""
        return [
            f"The queue {q.name} admits {q.jobs} at once, since masters may take "
            f"{float(100 * q.master_share):g} % of it; "
            f"queue.{q.name}.maximum-am-resource-percent or queue.{q.name}.jobs changes that."
            for q in self.in_use
            if not (self.states_jobs(q) or self.logged)
            and q.jobs != q.parallel_apps
            and sum(map(self.population, self.classes_in(q))) > self.admitted(q)
        ]

    def queue_of(self, name: str) -> Queue:
        return self._queues[self.jobs[name].queue]

    def classes_in(self, queue: Queue) -> list[str]:
        return list(self._classes.get(queue.name, ()))

    def states_jobs(self, queue: Queue) -> bool:
        """Whether the queue's own `jobs` stands in place of the limits on masters."""
        return self.lineages[queue.name][-1].jobs is not None

    def limits(self, queue: Queue, host: Host) -> QueueLimits:
        least = self.scheduling.minimum_allocation or self._least_memory
        return QueueLimits(
            queue, host, least if host.memory else 1, self.scheduling.moving_master_limit
        )

    def population(self, name: str) -> float:
        """The most jobs of the class that can have been submitted, and not have ended."""
        load = self.jobs[name].workload
        return load.users if isinstance(load, Closed) else math.inf if isinstance(load, Open) else 1

    def copies(self, name: str) -> int:
        """The most jobs of the class that can be admitted at once."""
        job, most = self.jobs[name], self.population(name)
        # A user can submit again while the last jobs still hold their containers.
        if isinstance(job.workload, Closed) and (held := job.application.hold_time.mean):
            shortest = job.startup.mean + max(v.time.mean for v in job.vertices)
            most *= 1 + math.ceil(held / shortest) if shortest else math.inf
        return int(min(most, self.queue_of(name).jobs or 1))

    def admitted(self, queue: Queue) -> int:
        """The most jobs that can be admitted to the queue at once."""
        return self._admitted[queue.name]

    def master(self, name: str) -> tuple[Host, Container]:
        job = self.jobs[name]
        host = self.hosts[job.hosts[0].name]
        return host, host.size(job.application.master)

    def alone(self, name: str) -> Job:
        """One job of the class, with the cluster to itself."""
        job = self.jobs[name]
        hosts = (replace(h, heartbeat=self.hosts[h.name].heartbeat) for h in job.cluster.hosts)
        return replace(job, cluster=Cluster(tuple(hosts)), workload=None)

    @cached_property
    def has_circle_of_hosts(self) -> bool:
        """Whether idle tasks on each of some hosts can be waiting for a task on the next."""
        waits_for: dict[str, set[str]] = {}
        for job in self.jobs.values():
            upstream: dict[str, set[str]] = {}
            for v in job.vertices:
                producers = [job.vertex[edge.producer] for edge in job.inputs[v.name]]
                upstream[v.name] = {h for p in producers for h in (p.host.name, *upstream[p.name])}
                if job.launches_early(v):
                    others = upstream[v.name] - {v.host.name}
                    waits_for.setdefault(v.host.name, set()).update(others)
        try:
            TopologicalSorter(waits_for).prepare()
        except CycleError:
            return sum(map(self.admitted, self.in_use)) > 1
        return False

    @cached_property
    def _classes(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, job in self.jobs.items():
            found.setdefault(job.queue, []).append(name)
        return found

    @cached_property
    def _queues(self) -> Mapping[str, Queue]:
        return {queue.name: queue for queue in self.in_use}

    @cached_property
    def _admitted(self) -> Mapping[str, int]:
        return {
            q.name: min(q.jobs or 1, sum(map(self.copies, self.classes_in(q)))) for q in self.in_use
        }

    @cached_property
    def _least_memory(self) -> int:
        masters = (job.application.master.memory for job in self.jobs.values())
        tasks = (v.memory for job in self.jobs.values() for v in job.vertices)
        return min(USUAL.memory, *masters, *tasks)

    def _most_jobs(self, queue: Queue) -> int:
        """As many of its smallest masters as YARN admits on an idle cluster."""
        if queue.jobs:
            return queue.jobs
        fitting: dict[str, int] = {}
        for host, master in dict.fromkeys(map(self.master, self.classes_in(queue))):
            count = self.limits(queue, host).masters_when_idle // host.use(master)
            fitting[host.name] = max(fitting.get(host.name, 1), count)
        stated = (q.parallel_apps for q in self.lineages[queue.name] if q.parallel_apps)
        return min(sum(fitting.values()), limits.USERS, *stated)

    def _cautions(self) -> Iterator[Message]:
        stated, used = ({queue.name for queue in some} for some in (self.queues, self.in_use))
        # A queue that has only a capacity may stand for other people's, and needs no class.
        idle = {q.name for q in self.queues if q != Queue(q.name, q.capacity, parent=q.parent)}
        idle -= {*used, *(queue.parent for queue in self.queues)}
        for name in sorted(used - stated):
            if meant := nearest(name, sorted(stated - used), cutoff=0.8) or listed(sorted(idle)):
                fault = f"no settings are given for the queue {name}, and no job uses {meant}"
                yield self.source.says(fault, "give both one name if they are the same")
        yield from room.cautions(self)
        several = sum(map(self.admitted, self.in_use)) > 1
        reserves = self.scheduling.reservations
        for host in self.hosts.values():
            users = [job for job in self.jobs.values() if host.name in _host_names(job)]
            sizes = {v.container for job in users for v in job.vertices if v.host.name == host.name}
            yield from packing.cautions(host, sizes)
            if several and len(sizes) > 1 and not reserves:
                yield host.source.says(
                    "its tasks differ in size, and no room is reserved, so small containers can "
                    "starve large ones",
                    f"give {option('queues')} for YARN's reservations",
                )
        if len(self.jobs) > 1 and sum(map(len, map(_host_names, self.jobs.values()))) == len(
            self.hosts
        ):
            fault = f"no two jobs share a host ({listed(self.hosts)}), so they never compete"
            yield self.source.says(fault, "give their hosts one name")


def _classes(jobs: Mapping[str, Job] | Iterable[Job]) -> dict[str, Job]:
    members = quantities.several(jobs.values() if isinstance(jobs, Mapping) else jobs, Job, "jobs")
    names = jobs if isinstance(jobs, Mapping) else [job.name for job in members]
    classes = {
        quantities.name(name, "a job's name"): replace(
            job, workload=job.workload or Once(), with_am=True
        )
        for name, job in zip(names, members, strict=True)
    }
    if not members or len(classes) < len(members):
        raise NOWHERE.error("a mix needs one or more jobs with different names", "give such")
    once = [name for name, job in classes.items() if isinstance(job.workload, Once)]
    if 0 < len(once) < len(classes):
        raise classes[once[0]].source.error(
            f"{listed(once)} would be submitted once, and the other jobs again and again",
            f"give {once[0]} users or an arrival rate too",
        )
    return classes


def _host_names(job: Job) -> list[str]:
    return [host.name for host in job.hosts]


def _shared_hosts(classes: Mapping[str, Job]) -> dict[str, Host]:
    alike: dict[str, dict[str, Host]] = {}
    for name, job in classes.items():
        for host in job.cluster.hosts:
            if not host.cores:
                raise job.source.error(f"{name} has no host to share", "give it one, with cores")
            alike.setdefault(host.name, {})[name] = host
    return {name: _shared(by_class) for name, by_class in alike.items()}


def _shared(by_class: Mapping[str, Host]) -> Host:
    (first, host), *others = by_class.items()
    for name, other in others:
        if _size(other) != _size(host):
            fault = f"the host has {_size(other)} in {name}, but {_size(host)} in {first}"
            error = HostsDifferError(other.source.says(fault, "give it one size"))
            error.host, error.between = host.name, (first, name)
            raise error
    heartbeat = max((h.heartbeat for h in by_class.values()), key=lambda time: time.mean)
    if len({h.heartbeat for h in by_class.values()}) > 1:
        mean = sum(h.heartbeat.mean for h in by_class.values()) / len(by_class)
        heartbeat = distributions.scaled(heartbeat, mean / heartbeat.mean)
    return replace(host, heartbeat=heartbeat, master_allowance=False)


def _size(host: Host) -> str:
    memory = f" and {host.memory:,.10g} MB" if host.memory else ""
    return f"{host.nodes} nodes of " * ((host.nodes or 1) > 1) + f"{host.cores} cores{memory}"


def jobs_of(subject: Job | Mix) -> Mapping[str, Job]:
    """By class. One job is a class with the empty name."""
    return subject.jobs if isinstance(subject, Mix) else {"": subject}


def reported(subject: Job | Mix) -> Mapping[str, Job]:
    """A job for each name that has measures: a class, or in a replay a queue."""
    if isinstance(subject, Mix) and subject.logged:
        return {q.name: subject.jobs[subject.classes_in(q)[0]] for q in subject.in_use}
    return jobs_of(subject)


def hosts_of(subject: Job | Mix) -> list[Host]:
    return list(subject.hosts.values() if isinstance(subject, Mix) else subject.hosts)

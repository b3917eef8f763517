"""A mix: classes of jobs that share one cluster under YARN's queues."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter

from tez2gspn.metamodels import distributions, quantities
from tez2gspn.metamodels.cluster import Cluster, Container, Host, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.workload import Closed, Once, Open
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Message, Source, Tez2GspnError, listed, nearest

MOST_JOBS_BY_DEFAULT = 32


class HostsDifferError(Tez2GspnError):
    """The classes `between` give the host named `host` different sizes."""

    host: str
    between: tuple[str, str]


@dataclass(frozen=True, init=False)
class Mix:
    """Classes of jobs that run side by side, each job with a master of its own.

    Args:
        jobs: The classes: a `Job` for each name, or a list of jobs with different names. A job's
            `workload` and `queue` say when and where it is submitted; with no workload it is
            submitted once, at time 0. Hosts of one name are one host.
        queues: The `Queue` settings. A queue that is left out has the defaults.
        warnings, source: What the files that it was read from were told, and where they are.

    `hosts` has the shared hosts by name, and `in_use` the queues that have a class, with their
    defaults filled in.
    """

    jobs: Mapping[str, Job]
    queues: tuple[Queue, ...]
    source: Source
    warnings: tuple[str, ...] = field(init=False)
    hosts: Mapping[str, Host] = field(init=False, repr=False)
    in_use: tuple[Queue, ...] = field(init=False, repr=False)

    def __init__(
        self,
        jobs: Mapping[str, Job] | Iterable[Job],
        queues: Iterable[Queue] = (),
        warnings: Iterable[str] = (),
        source: Source = NOWHERE,
    ) -> None:
        classes = _classes(jobs)
        given = Cluster((), quantities.several(queues, Queue, "queues")).queues
        quantities.settle(self, jobs=classes, queues=given, source=source)
        quantities.settle(self, hosts=_shared_hosts(classes))
        quantities.settle(self, in_use=tuple(self._settled_queues()))
        if (copies := sum(map(self.copies, classes))) > limits.COPIES:
            raise source.error(
                f"its classes need {copies:,} copies of a job, above the limit of {limits.COPIES}",
                "admit fewer jobs at once, with a queue's setting jobs",
            )
        self._require_room_for_tasks()
        told = *warnings, *(w for job in classes.values() for w in job.warnings), *self._cautions()
        quantities.settle(self, warnings=tuple(dict.fromkeys(told)))

    @property
    def name(self) -> str:
        return " + ".join(self.jobs)

    @property
    def runs_once(self) -> bool:
        return all(isinstance(job.workload, Once) for job in self.jobs.values())

    @property
    def notes(self) -> list[str]:
        """Where the default limit on a queue's jobs keeps some waiting."""
        stated, notes = {queue.name for queue in self.queues if queue.jobs}, []
        for queue in self.in_use:
            wanted, fitting = (
                sum(map(self.population, self.classes_in(queue))),
                self._fitting_masters(queue),
            )
            if queue.name not in stated and wanted > self.admitted(queue):
                why = (
                    f"by default, although YARN would admit {fitting:,}"
                    if fitting > MOST_JOBS_BY_DEFAULT
                    else f"since masters may take {float(100 * queue.master_share):g} % of it"
                )
                notes.append(
                    f"The queue {queue.name} admits {queue.jobs} at once, {why}; "
                    f"queue.{queue.name}.jobs changes that."
                )
        return notes

    def queue_of(self, name: str) -> Queue:
        return next(queue for queue in self.in_use if queue.name == self.jobs[name].queue)

    def classes_in(self, queue: Queue) -> list[str]:
        return [name for name, job in self.jobs.items() if job.queue == queue.name]

    def population(self, name: str) -> float:
        """The most jobs of the class that can have been submitted, and not have ended."""
        load = self.jobs[name].workload
        return load.users if isinstance(load, Closed) else math.inf if isinstance(load, Open) else 1

    def copies(self, name: str) -> int:
        """The most jobs of the class that can be admitted at once."""
        return int(min(self.population(name), self.queue_of(name).jobs or 1))

    def admitted(self, queue: Queue) -> int:
        """The most jobs that can be admitted to the queue at once."""
        return min(queue.jobs or 1, sum(map(self.copies, self.classes_in(queue))))

    def master(self, name: str) -> tuple[Host, Container]:
        job = self.jobs[name]
        host = self.hosts[job.hosts[0].name]
        return host, host.size(job.application.master)

    def alone(self, name: str) -> Job:
        """One job of the class, with the cluster to itself."""
        job = self.jobs[name]
        hosts = (replace(h, heartbeat=self.hosts[h.name].heartbeat) for h in job.cluster.hosts)
        return replace(job, cluster=Cluster(tuple(hosts)), workload=None)

    def _settled_queues(self) -> Iterator[Queue]:
        queues = {job.queue: Queue(job.queue) for job in self.jobs.values()}
        used = list(queues)
        queues |= {queue.name: queue for queue in self.queues}
        stated = [queue.capacity for queue in queues.values() if queue.capacity is not None]
        if sum(stated) > 100:
            shares = (f"{q.name} {float(q.capacity):g}" for q in queues.values() if q.capacity)
            fault = f"the capacities come to {float(sum(stated)):g} % ({listed(shares)})"
            raise self.source.error(fault, "keep them within 100 in all")
        part = Fraction(100 - sum(stated)) / max(len(queues) - len(stated), 1)
        for queue in (queues[name] for name in used):
            capacity = part if queue.capacity is None else queue.capacity
            yield replace(queue, capacity=capacity, jobs=queue.jobs or self._default_jobs(queue))

    def _default_jobs(self, queue: Queue) -> int:
        return max(1, min(self._fitting_masters(queue), MOST_JOBS_BY_DEFAULT))

    def _fitting_masters(self, queue: Queue) -> int:
        return min(
            int(queue.master_share * queue.maximum / 100 * host.capacity / host.use(master))
            for host, master in map(self.master, self.classes_in(queue))
        )

    def _masters(
        self, queue: Queue, host: Host, size: Callable[[Container], int]
    ) -> list[Container]:
        """The masters of the queue that can be on the host at once, and are largest by `size`."""
        masters = [
            master
            for name in self.classes_in(queue)
            for home, master in [self.master(name)] * self.copies(name)
            if home is host
        ]
        return sorted(masters, key=size, reverse=True)[: self.admitted(queue)]

    def _require_room_for_tasks(self) -> None:
        for name, job in self.jobs.items():
            queue, (home, master) = self.queue_of(name), self.master(name)
            needs = {(v.host.name, v.container): f"a task of {v.name}" for v in job.vertices}
            for (host_name, task), what in needs.items():
                host = self.hosts[host_name]
                worst = [
                    [m for each in self.in_use for m in self._masters(each, host, size)]
                    for size in (host.use, attrgetter("cores"), task.__eq__)
                ]
                for masters, share, where, remedy in (
                    (
                        [master] * (home is host),
                        queue.job_maximum,
                        "what one job may hold",
                        "raise",
                    ),
                    (
                        self._masters(queue, host, host.use),
                        queue.maximum,
                        "its queue's maximum",
                        "raise",
                    ),
                    *((all_, Fraction(100), f"the host {host.name}", "enlarge") for all_ in worst),
                ):
                    if not _fit([*masters, task], host, share):
                        beside = f" beside {len(masters)} master{'s' * (len(masters) > 1)}"
                        fewer = f", or lower queue.{queue.name}.jobs" * (len(masters) > 1)
                        raise job.source.error(
                            f"{what} of {name} has no room in {where}{beside * bool(masters)}",
                            f"{remedy} that{fewer}",
                        )
            if home.use(master) > min(queue.maximum, queue.job_maximum) / 100 * home.capacity:
                fault = f"the master of {name} is larger than its queue allows"
                raise job.source.error(fault, f"raise queue.{queue.name}.maximum")

    def _cautions(self) -> Iterator[Message]:
        stated, used = ({queue.name for queue in some} for some in (self.queues, self.in_use))
        # A queue that has only a capacity may stand for other people's, and needs no class.
        idle = {q.name for q in self.queues if q != Queue(q.name, q.capacity)} - used
        for name in sorted(used - stated):
            if meant := nearest(name, sorted(stated - used), cutoff=0.8) or listed(sorted(idle)):
                fault = f"no settings are given for the queue {name}, and no class uses {meant}"
                yield self.source.says(fault, "give both one name if they are the same")
        several = sum(map(self.admitted, self.in_use)) > 1
        for host in self.hosts.values():
            users = [job for job in self.jobs.values() if host.name in _host_names(job)]
            tasks = (v for job in users for v in job.vertices if v.host.name == host.name)
            if several and len({v.container for v in tasks}) > 1:
                yield host.source.says(
                    "its tasks differ in size, and the model reserves no room as YARN would, so "
                    "small containers can starve large ones"
                )
        if len(self.jobs) > 1 and sum(map(len, map(_host_names, self.jobs.values()))) == len(
            self.hosts
        ):
            fault = f"no two classes share a host ({listed(self.hosts)}), so they never compete"
            yield self.source.says(fault, "give their hosts one name")
        if several and (hosts := _circle_of_hosts(self.jobs.values())):
            yield self.source.says(
                f"early tasks on each of {listed(hosts)} wait for tasks on another, so two jobs "
                "can block each other for ever",
                "set minSrcFraction to 1 on one of them",
            )


def _classes(jobs: Mapping[str, Job] | Iterable[Job]) -> dict[str, Job]:
    members = quantities.several(jobs.values() if isinstance(jobs, Mapping) else jobs, Job, "jobs")
    names = jobs if isinstance(jobs, Mapping) else [job.name for job in members]
    classes = {
        quantities.name(name, "a class's name"): replace(
            job, workload=job.workload or Once(), with_am=True
        )
        for name, job in zip(names, members, strict=True)
    }
    if not members or len(classes) < len(members):
        raise NOWHERE.error("a mix needs one or more jobs with different names", "give such")
    once = [name for name, job in classes.items() if isinstance(job.workload, Once)]
    if 0 < len(once) < len(classes):
        raise classes[once[0]].source.error(
            f"{listed(once)} would be submitted once, and the other classes again and again",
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


def _fit(containers: list[Container], host: Host, percent: Fraction) -> bool:
    """Whether the containers, of which the last is a task, can all be held at once."""
    slots = host.slots(containers[-1])
    return (
        sum(map(host.use, containers)) <= percent / 100 * host.capacity
        and sum(container.cores for container in containers) <= (host.total_cores or 0)
        and (slots is None or containers.count(containers[-1]) <= slots)
    )


def _circle_of_hosts(jobs: Iterable[Job]) -> list[str]:
    """Hosts on each of which an idle task can be waiting for a task on the next."""
    waits_for: dict[str, set[str]] = {}
    for job in jobs:
        upstream: dict[str, set[str]] = {}
        for v in job.vertices:
            producers = [job.vertex[edge.producer] for edge in job.inputs[v.name]]
            upstream[v.name] = {h for p in producers for h in (p.host.name, *upstream[p.name])}
            if job.launches_early(v):
                waits_for.setdefault(v.host.name, set()).update(upstream[v.name] - {v.host.name})
    try:
        TopologicalSorter({host: sorted(others) for host, others in waits_for.items()}).prepare()
    except CycleError as error:
        return sorted(set(error.args[1]))
    return []


def jobs_of(subject: Job | Mix) -> Mapping[str, Job]:
    """By class. One job is a class with the empty name."""
    return subject.jobs if isinstance(subject, Mix) else {"": subject}


def hosts_of(subject: Job | Mix) -> list[Host]:
    return list(subject.hosts.values() if isinstance(subject, Mix) else subject.hosts)

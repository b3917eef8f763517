"""A job: one application, on a cluster, under a workload. It is valid however it was built."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from tez2gspn.metamodels import contention, quantities
from tez2gspn.metamodels.application import Application, Edge, Movement, Terminal, Vertex
from tez2gspn.metamodels.cluster import Cluster, Container, Host
from tez2gspn.metamodels.distributions import INSTANT, Deterministic, Distribution, Exponential
from tez2gspn.metamodels.origin import Origin
from tez2gspn.metamodels.packing import Limit, cautions, limits
from tez2gspn.metamodels.units import OF_MEASURES
from tez2gspn.metamodels.workload import Workload
from tez2gspn.support.errors import NOWHERE, Message, Source, Tez2GspnError, listed, option, suggest

DEFAULT_QUEUE = "default"
_KEEP: Any = type("Keep", (), {"__repr__": lambda _: "..."})()  # an argument that was left out
_OF_APPLICATION = [each.name for each in fields(Application)]


@dataclass(frozen=True, slots=True)
class Output:
    """A variable that the model wants filled with a measure, divided by `unit`."""

    name: str
    measure: Literal["response_time", "throughput", "utilization"]
    unit: float = 1.0
    host: str = ""

    @property
    def unit_name(self) -> str:
        """As MARTE spells it. A plain share has none."""
        sizes = OF_MEASURES[self.measure].sizes.items()
        return next(
            (names.split()[0] for names, size in sizes if math.isclose(size, self.unit)), ""
        )


class MisfitError(Tez2GspnError):
    """Values that are each in order, but with which the job cannot run.

    `about` has, for each message, the names of the elements whose values it rests on.
    """

    about: tuple[set[str], ...] = ()


@dataclass(frozen=True, init=False)
class Job:
    """A Tez application with every value known, the hosts that it runs on, and its workload.

    `dataclasses.replace` takes every argument. Times are seconds, text such as "3min", or
    distributions.

    Args:
        name: What reports call it.
        vertices: Its `Vertex` list. Among vertices of equal depth, the earlier is served first.
        edges: Its `Edge` list.
        hosts: Its `Host` list. With none, it runs on unlimited cores.
        initial_nodes, final_nodes: The nodes of its activity diagram, which change no result.
        startup: The time before any task is released.
        cap: The most tasks that hold a container at once, over the whole job.
        workload: `Closed`, `Open`, or in a mix `Once`. With None, one job follows another.
        outputs, variables, warnings, source: What a model file asked for, used and was told.
        deadline: A time to hold the response time against.
        with_am: Model the application master, which holds a container on the first host.
        queue: The name of the queue that it is submitted to in a mix.
        user: Who submits it in a mix. With None, each job has a user of its own.
        notes, origin: How far to trust it, and what its log said, where it was imported.
        application, cluster: The parts that the other arguments go into.
        **scenario: More of the application:
            `reuse`, whether a task's container is kept for later tasks;
            `reuse_time`, what a task pays for such a container in place of a launch;
            `idle_timeout`, the mean time for which an unused container is kept;
            `close_time`, from the last task's end to the job's;
            `run_variation`, the coefficient of variation of a factor on all times of one job;
            `master`, the master's `Container`;
            `master_start`, from the master's container to the start-up time;
            `hold_time`, for which in a mix it keeps its master and its spares after its end.
    """

    application: Application
    cluster: Cluster
    workload: Workload | None
    with_am: bool
    queue: str
    user: str | None
    outputs: tuple[Output, ...]
    deadline: float | None
    variables: Mapping[str, Fraction]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    origin: Origin | None = field(compare=False, repr=False)

    def __init__(
        self,
        name: str = _KEEP,
        vertices: Iterable[Vertex] = _KEEP,
        edges: Iterable[Edge] = _KEEP,
        hosts: Iterable[Host] = _KEEP,
        initial_nodes: Iterable[Terminal] = _KEEP,
        final_nodes: Iterable[Terminal] = _KEEP,
        startup: Distribution | float | str = _KEEP,
        cap: int | None = _KEEP,
        workload: Workload | None = None,
        outputs: Iterable[Output] = (),
        deadline: float | str | None = None,
        variables: Mapping[str, Fraction] | None = None,
        warnings: Iterable[str] = (),
        source: Source = _KEEP,
        *,
        with_am: bool = False,
        queue: str = DEFAULT_QUEUE,
        user: str | None = None,
        notes: Iterable[str] = (),
        origin: Origin | None = None,
        application: Application | None = None,
        cluster: Cluster | None = None,
        **scenario: Any,
    ) -> None:
        for key in scenario.keys() - _OF_APPLICATION:
            raise NOWHERE.error(f"a job has no {key}", suggest(key, _OF_APPLICATION))
        given = name, vertices, edges, initial_nodes, final_nodes, startup, cap, source
        changes = {k: v for k, v in zip(_OF_APPLICATION, given, strict=False) if v is not _KEEP}
        application = _changed(application, changes | scenario)
        cluster = Cluster(()) if cluster is None else quantities.one(cluster, Cluster, "cluster")
        if hosts is not _KEEP:
            cluster = replace(cluster, hosts=quantities.several(hosts, Host, "hosts"))
        application, cluster = _apart(application, cluster, vertices_win=hosts is _KEEP)
        if (first := cluster.hosts[0]).reserved_cores:  # as `hosts` shows the master
            reserved = Container(first.reserved_cores, first.reserved_memory or 1)
            if "master" not in scenario and first.size(reserved) != first.size(application.master):
                application = replace(application, master=reserved)
            with_am = with_am or not first.master_allowance
            bare = replace(first, reserved_cores=0, reserved_memory=0)
            cluster = replace(cluster, hosts=(bare, *cluster.hosts[1:]))
        if with_am and not application.master_is_known:
            fault = "the model's tags of the application master could not be worked out"
            raise application.source.error(fault, f"load it with {option('with_am', True)}")
        if not isinstance(workload, Workload | None):
            raise application.source.error(
                "its workload is of no known kind", "give Closed or Open"
            )
        quantities.settle(
            self,
            application=application,
            cluster=cluster,
            workload=workload,
            with_am=quantities.flag(with_am, "with_am"),
            queue=quantities.name(queue, "a queue's name"),
            user=None if user is None else quantities.name(user, "a user's name"),
            outputs=quantities.several(outputs, Output, "outputs"),
            deadline=None if deadline is None else quantities.seconds(deadline, "deadline"),
            variables=variables or {},
            origin=origin and quantities.one(origin, Origin, "origin"),
            notes=quantities.several(notes, str, "notes"),
            warnings=quantities.several(warnings, str, "warnings"),
        )
        if misfits := list(self._misfits()):
            error = MisfitError(*(message for message, _ in misfits))
            error.about = tuple(names for _, names in misfits)
            raise error

    @property
    def cautions(self) -> list[Message]:
        """What a result for this job alone should warn of."""
        return [caution for h in self.hosts for caution in cautions(h, self.sizes_on(h))]

    def sizes_on(self, host: Host) -> list[Container]:
        """The sizes of its tasks' containers there, in rank order."""
        return list(dict.fromkeys(v.container for v in self.vertices if v.host.name == host.name))

    @cached_property
    def limits(self) -> Mapping[str, list[Limit]]:
        """By host, what its tasks must find room in."""
        return {h.name: list(limits(h, self.sizes_on(h))) for h in self.hosts}

    @cached_property
    def hosts(self) -> tuple[Host, ...]:
        """The cluster's hosts, with the master's room reserved on the first where it is."""
        first, *others = self.cluster.hosts
        if self.with_am or first.master_allowance:
            master = first.size(self.application.master)
            first = replace(first, reserved_cores=master.cores, reserved_memory=master.memory)
        return first, *others

    @cached_property
    def vertices(self) -> tuple[Vertex, ...]:
        """The application's vertices in rank order, each with its host looked up in `hosts`."""
        hosts = {host.name: host for host in self.hosts}
        return tuple(
            quantities.with_fields(v, host=hosts[v.host.name]) for v in self.application.vertices
        )

    @cached_property
    def vertex(self) -> Mapping[str, Vertex]:
        return {v.name: v for v in self.vertices}

    @property
    def name(self) -> str:
        return self.application.name

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self.application.edges

    @property
    def initial_nodes(self) -> tuple[Terminal, ...]:
        return self.application.initial_nodes

    @property
    def final_nodes(self) -> tuple[Terminal, ...]:
        return self.application.final_nodes

    @property
    def startup(self) -> Distribution:
        return self.application.startup

    @property
    def cap(self) -> int | None:
        return self.application.cap

    @property
    def source(self) -> Source:
        return self.application.source

    @property
    def inputs(self) -> Mapping[str, list[Edge]]:
        return self.application.inputs

    @property
    def outgoing(self) -> Mapping[str, list[Edge]]:
        return self.application.outgoing

    @property
    def depth(self) -> Mapping[str, int]:
        return self.application.depth

    def inputs_by(self, vertex: Vertex, *movements: Movement) -> list[Edge]:
        return self.application.inputs_by(vertex, *movements)

    def pacing(self, vertex: Vertex) -> list[Edge]:
        return self.application.pacing(vertex)

    def launches_early(self, vertex: Vertex) -> bool:
        return self.application.launches_early(vertex)

    def preparation(self, vertex: Vertex) -> list[tuple[Host | Edge, Distribution]]:
        """What a task does in a new container before it can work: launch, then each fetch."""
        steps: list[tuple[Host | Edge, Distribution]] = [(vertex.host, vertex.host.launch)]
        steps += [(e, e.fetch) for e in self.inputs[vertex.name]]
        return [(cause, time) for cause, time in steps if time != INSTANT]

    @property
    def all_exponential(self) -> bool:
        times = [v.time for v in self.application.vertices if v.time != INSTANT]
        return bool(times) and all(isinstance(time, Exponential) for time in times)

    @property
    def is_fixed(self) -> bool:
        """Whether nothing in it is random and all tasks of a vertex are alike."""
        fixed = all(isinstance(time, Deterministic) for time in self._times())
        return fixed and not self.workload and not self.irregularities

    @property
    def irregularities(self) -> list[str]:
        """The tags by which it differs from a job with every time fixed at its mean."""
        application, vertices = self.application, self.application.vertices
        slowed = [self.vertex[name] for name in self.worst_slowdowns]
        present = {
            "taskWeights": any(v.weights for v in vertices),
            "failureProbability": any(v.failure_probability for v in vertices),
            "runVariation": application.run_variation,
            "idleTimeout": application.reuse and application.idle_timeout,
            "physicalCores": any(v.host.physical_cores for v in slowed),
            "crowding": any(v.crowding for v in slowed),
        }
        return [tag for tag, is_present in present.items() if is_present]

    @cached_property
    def worst_slowdowns(self) -> Mapping[str, float]:
        """A bound on the factor of each vertex that the job's own tasks can slow."""
        exposed = [v for v in self.vertices if contention.applies_to(v)]
        most = {host: contention.most_working(host, [self]) for host in {v.host for v in exposed}}
        curves = {v.name: contention.curve(v, most[v.host]) for v in exposed}
        return {name: max(f for _, f in points) for name, points in curves.items() if points}

    def _times(self) -> Iterator[Distribution]:
        application = self.application
        yield from (application.startup, application.close_time, *(e.fetch for e in self.edges))
        yield from [application.master_start] * self.with_am
        yield from [application.reuse_time] * application.reuse
        for v in self.vertices:
            yield from (v.time, v.release_delay, v.host.launch, v.host.heartbeat)

    def _misfits(self) -> Iterator[tuple[Message, set[str]]]:
        for edge in self.edges:
            producer, consumer = self.vertex[edge.producer], self.vertex[edge.consumer]
            if edge.movement is Movement.ONE_TO_ONE and producer.tasks != consumer.tasks:
                message = edge.source.says(
                    f"a one-to-one edge joins {producer.tasks} tasks to {consumer.tasks}",
                    "give both ends the same parallelism, or set dataMovementType "
                    "(a TezEdge with no tag is one-to-one)",
                )
                yield message, {producer.name, consumer.name}
        first = self.hosts[0]
        if first.reserved_cores and self.cluster.hosts[0].shortage(
            master := self.application.master
        ):
            sizes = f"{master.memory:,} MB, where there are {first.memory or 0:,g}"
            sizes = sizes if first.memory and first.memory < master.memory else "cores"
            fault = f"the application master does not fit with its {sizes}"
            message = first.source.says(fault, "enlarge the host")
            yield message, {first.name, self.name}
            return
        for v in self.vertices:
            if shortage := v.host.shortage(v.container):
                yield v.source.says(*shortage), {v.name, v.host.name, self.name}
        if all(time == INSTANT for time in self._times()):
            message = self.source.says(
                "the job takes no time", "give a vertex a hostDemand above 0"
            )
            yield message, {self.name, first.name, *self.vertex}


def _changed(application: Application | None, changes: dict[str, Any]) -> Application:
    if application is None:
        return Application(**{"name": "job", "vertices": (), **changes})
    application = quantities.one(application, Application, "application")
    return replace(application, **changes) if changes else application


def _apart(
    application: Application, cluster: Cluster, vertices_win: bool
) -> tuple[Application, Cluster]:
    """Keep each host in the cluster alone, and only its name in a vertex.

    A whole `Host` in a vertex stands for the cluster's host of that name, unless hosts were given.
    """
    hosts = {host.name: host for host in cluster.hosts}
    whole = dict.fromkeys(v.host for v in application.vertices if v.host.cores)
    if whole and vertices_win:
        known = {name: replace(h, reserved_cores=0, reserved_memory=0) for name, h in hosts.items()}
        new = [
            h for h in whole if replace(h, reserved_cores=0, reserved_memory=0) != known.get(h.name)
        ]
        hosts = {name: h for name, h in hosts.items() if name}
        hosts |= {host.name: host for host in Cluster(tuple(new)).hosts if new}
        cluster = replace(cluster, hosts=tuple(hosts.values()))
    names = {name: Host.named(name) for name in hosts}
    if len(names) == 1:
        names[""] = names[cluster.hosts[0].name]
    for v in application.vertices:
        if not v.host.name and "" not in names:
            raise v.source.error(f"it could run on any of {listed(hosts)}", "name its host")
        if v.host.name not in names:
            raise v.source.error(f"no host is named {v.host.name}", suggest(v.host.name, hosts))
    if any(v.host != names[v.host.name] for v in application.vertices):
        vertices = tuple(
            quantities.with_fields(v, host=names[v.host.name]) for v in application.vertices
        )
        application = quantities.with_fields(application, vertices=vertices)
    return application, cluster

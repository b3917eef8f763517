"""The cluster: hosts, the containers that they grant, and YARN's queues."""

from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Literal, get_args

from tez2gspn.metamodels import distributions, quantities
from tez2gspn.metamodels.distributions import INSTANT, Distribution, duration
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Source, suggest

Ordering = Literal["fifo", "fair"]


@dataclass(frozen=True, slots=True, order=True)
class Container:
    """The size of a container: its `cores`, and its `memory` in MB."""

    cores: int = 1
    memory: int = 1024

    def __post_init__(self) -> None:
        quantities.settle(
            self,
            cores=quantities.count(self.cores, "a container's cores"),
            memory=quantities.count(self.memory, "a container's memory"),
        )

    @staticmethod
    @lru_cache(maxsize=256)
    def of(cores: int, memory: int) -> "Container":
        return Container(cores, memory)


USUAL = Container()


@dataclass(frozen=True, slots=True)
class Host:
    """A pool of cores and memory that containers are taken from.

    Args:
        name: What vertices and results call it.
        cores: Its cores, or one node's where it has `nodes`.
        memory: Its memory in MB, or one node's; None is no limit.
        launch: The time from when a task gets a new container until it can run in it.
        reserved_cores, reserved_memory: What the application master holds. `Job.hosts` fills
            these in; set the job's `master` and `with_am` instead.
        source: Where a model file has it.
        nodes: The number of equal nodes that it is made of. A container must fit on one.
        heartbeat: The time between two heartbeats of a node, each of which grants one container.
        master_allowance: Keep the master's room free even where the master is not modelled.
        pooled_nodes: Where it has no `nodes`, how many it stands for. A price needs that, and so
            does contention.
        physical_cores: The cores that really compute, on one node. More tasks than that slow one
            another. By default, tasks never do.
    """

    name: str
    cores: int | None = None
    memory: float | None = None
    launch: Distribution = INSTANT
    reserved_cores: int = 0
    reserved_memory: int = 0
    source: Source = NOWHERE
    nodes: int | None = field(default=None, kw_only=True)
    heartbeat: Distribution = field(default=INSTANT, kw_only=True)
    master_allowance: bool = field(default=False, kw_only=True)
    pooled_nodes: int = field(default=1, kw_only=True)
    physical_cores: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        name = quantities.name(self.name, "a host's name", may_be_empty=True)
        at = quantities.place(self.source, name)
        cores, memory, nodes = self.cores, self.memory, self.nodes
        quantities.settle(
            self,
            name=name,
            source=at,
            cores=None if cores is None else quantities.count(cores, "cores", at),
            memory=None if memory is None else quantities.number(memory, "memory", at, 1e-18),
            nodes=None if nodes is None else quantities.count(nodes, "nodes", at),
            reserved_cores=quantities.count(self.reserved_cores, "reserved_cores", at, least=0),
            reserved_memory=quantities.count(self.reserved_memory, "reserved_memory", at, least=0),
            launch=duration(self.launch, "launch", at),
            heartbeat=duration(self.heartbeat, "heartbeat", at),
            master_allowance=quantities.flag(self.master_allowance, "master_allowance", at),
            pooled_nodes=quantities.count(self.pooled_nodes, "pooled_nodes", at),
        )
        if self.physical_cores is not None:
            real = quantities.number(self.physical_cores, "physical_cores", at, least=1e-3)
            quantities.settle(self, physical_cores=real)

    @staticmethod
    @lru_cache(maxsize=256)
    def named(name: str) -> "Host":
        """What a vertex keeps of its host."""
        return Host(name)

    @property
    def paid_nodes(self) -> int:
        return self.nodes or self.pooled_nodes

    @property
    def total_cores(self) -> int | None:
        return None if self.cores is None else self.cores * (self.nodes or 1)

    @property
    def total_memory(self) -> float | None:
        return None if self.memory is None else self.memory * (self.nodes or 1)

    @property
    def free_cores(self) -> int | None:
        return None if self.total_cores is None else self.total_cores - self.reserved_cores

    @property
    def free_memory(self) -> int | None:
        return None if self.total_memory is None else int(self.total_memory) - self.reserved_memory

    @property
    def pause(self) -> Distribution:
        """The time after each grant in which the host grants nothing."""
        return distributions.scaled(self.heartbeat, 1 / (self.nodes or 1))

    @property
    def capacity(self) -> int:
        """All that queues can use of it: its memory where that is limited, else its cores."""
        return int(self.total_memory or self.total_cores or 0)

    def use(self, container: Container) -> int:
        """What a container counts for against `capacity`."""
        return container.memory if self.memory else container.cores

    def size(self, container: Container) -> Container:
        """The container as this host tells sizes apart: only by what it has a limit on."""
        return Container.of(
            container.cores if self.cores else USUAL.cores,
            container.memory if self.memory else USUAL.memory,
        )

    def slots(self, container: Container) -> int | None:
        """How many more containers of one size fit on its nodes; None where it has no nodes."""
        if not (self.nodes and self.cores):
            return None
        fitting = self.cores // container.cores
        if self.memory:
            fitting = min(fitting, int(self.memory) // container.memory)
        reserved = self.reserved_cores and Container(self.reserved_cores, self.reserved_memory)
        return self.nodes * fitting - bool(reserved and self.size(reserved) == self.size(container))

    def shortage(self, container: Container) -> tuple[str, str] | None:
        """The fault and its remedy, if a task's container does not fit on the empty host."""
        beside = " beside the application master" if self.reserved_cores else ""
        cores = "core" if container.cores == 1 else "cores"
        resources = [
            (container.cores, self.cores, self.free_cores, cores, "resMult"),
            (container.memory, self.memory, self.free_memory, "MB", "memSize"),
        ]
        # On YARN's nodes it is memory that counts.
        for needed, on_a_node, free, unit, tag in reversed(resources) if self.nodes else resources:
            needs, remedy = f"a task needs {needed} {unit}, and", f"shrink the task, or raise {tag}"
            if self.nodes and on_a_node is not None and on_a_node < needed:
                return f"{needs} a node of {self.name} has {on_a_node:g}", remedy
            if free is not None and free < needed:
                return f"{needs} its host {self.name} has {free}{beside}", remedy
        if self.slots(container) == 0:
            return (
                f"no node of {self.name} has room for a task{beside}",
                "add a node, or enlarge them",
            )
        return None


@dataclass(frozen=True, slots=True)
class Queue:
    """A queue of YARN's Capacity Scheduler. Shares are in percent of the cluster.

    Args:
        name: What jobs and results call it.
        capacity: Its guarantee. By default, an equal part of what the other queues leave.
        maximum: The most that it may hold.
        ordering: Who gets a free container: the oldest job ("fifo"), or the one that holds
            least ("fair").
        jobs: The most jobs that it admits at once, in place of YARN's limits on masters.
        job_maximum: The most that one job may hold.
        master_share: The share, from 0 to 1, that masters may take of its capacity, or of the room
            that other queues leave it where that is more.
        source: Where a file has it.
        parent: The name of the queue above it. Only leaves take jobs. A parent's capacity is by
            default that of its leaves.
        user_limit_factor: A user who holds more than this many times its capacity gets no more;
            -1 is no limit. With a factor, one user's masters are limited too.
        minimum_user_limit: Users who hold at most this percentage of its capacity go first, and
            then the one who holds least.
        parallel_apps: The most jobs that run at once, beside the limits on masters.
        preemptable: Whether preemption may kill its containers.
    """

    name: str
    capacity: Fraction | None = None
    maximum: Fraction = Fraction(100)
    ordering: Ordering = "fifo"
    jobs: int | None = None
    job_maximum: Fraction = Fraction(100)
    master_share: Fraction = Fraction(1, 10)
    source: Source = field(default=NOWHERE, compare=False)
    _: KW_ONLY
    parent: str | None = None
    user_limit_factor: Fraction | None = None
    minimum_user_limit: Fraction = Fraction(100)
    parallel_apps: int | None = None
    preemptable: bool = True

    def __post_init__(self) -> None:
        name = quantities.name(self.name, "a queue's name")
        at = quantities.place(self.source, f"queue {name}")
        if str(self.ordering) not in get_args(Ordering):
            remedy = suggest(str(self.ordering), get_args(Ordering))
            raise at.error(f"there is no ordering {self.ordering}", remedy)
        shares = {
            setting: quantities.fraction(getattr(self, setting), setting, at, most=100)
            for setting in ("capacity", "maximum", "job_maximum", "minimum_user_limit")
            if setting != "capacity" or self.capacity is not None
        }
        counts = {
            setting: quantities.count(getattr(self, setting), setting, at, most=limits.USERS)
            for setting in ("jobs", "parallel_apps")
            if getattr(self, setting) is not None
        }
        quantities.settle(
            self,
            name=name,
            source=at,
            master_share=quantities.fraction(self.master_share, "master_share", at),
            parent=None if self.parent is None else quantities.name(self.parent, "a parent's name"),
            user_limit_factor=_factor(self.user_limit_factor, at),
            preemptable=quantities.flag(self.preemptable, "preemptable", at),
            **shares,
            **counts,
        )


def _factor(given: Fraction | None, at: Source) -> Fraction | None:
    if given is None:
        return None
    if isinstance(given, Real) and given == -1:
        return Fraction(-1)
    if isinstance(given, Real) and given <= 0:
        raise at.error(f"its user-limit-factor is {float(given):g}", "give one above 0, or -1")
    return quantities.fraction(given, "user-limit-factor", at, most=limits.MAGNITUDE)


@dataclass(frozen=True)
class Cluster:
    """Hosts and queues. Masters run on the first host."""

    hosts: tuple[Host, ...]
    queues: tuple[Queue, ...] = ()

    def __post_init__(self) -> None:
        quantities.settle(
            self,
            hosts=quantities.several(self.hosts, Host, "hosts") or (Host(""),),
            queues=quantities.several(self.queues, Queue, "queues"),
        )
        for members in (self.hosts, self.queues):
            seen = set()
            for member in members:
                if member.name in seen:
                    raise member.source.error("its name is used twice", "rename one")
                seen.add(member.name)
        for host in self.hosts:
            if host.cores is None and (host.name or host.memory or host.nodes):
                raise host.source.error("the host has no cores", "give it some")

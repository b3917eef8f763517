"""The tags of hosts, containers and queues, as the parts of a cluster."""

import math
from dataclasses import replace
from typing import Any

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import USUAL, Container, Host, Queue
from tez2gspn.metamodels.units import COUNT, DATA, Dimension
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.from_uml.tags import Tags


def read_host(tags: Tags, tagged: Tagged) -> Host:
    return Host(
        tagged.name,
        cores=tags.count(tagged, "resMult", 1),
        memory=float(tags.positive(tagged, "memSize", DATA)) if "memSize" in tagged.tags else None,
        launch=tags.duration(tagged, "cntxtSwT"),
        source=tagged.source,
        nodes=tags.count(tagged, "nodes", 1) if "nodes" in tagged.tags else None,
        pooled_nodes=tags.count(tagged, "pooledNodes", 1),
        heartbeat=tags.duration(tagged, "heartbeat"),
        master_allowance=tags.flag(tagged, "masterAllowance"),
        physical_cores=float(tags.within(tagged, "physicalCores", 10**6) or 0) or None,
    )


def cut_to_slots(
    tags: Tags, tagged: Tagged, host: Host, vertices: list[Vertex], master: Container | None
) -> Host:
    """With `slots`, the host is one pool for that many of its largest task, and the master."""
    own = [Container.of(v.cores, v.memory) for v in vertices if v.host.name == host.name]
    if not ((slots := tags.limit(tagged, "slots")) and own):
        return host
    task = Container.of(max(size.cores for size in own), max(size.memory for size in own))
    with tags.problems.noted():
        return replace(
            host,
            cores=slots * task.cores + (master.cores if master else 0),
            memory=host.memory and slots * task.memory + (master.memory if master else 0),
            nodes=None,
            heartbeat=host.pause,
            pooled_nodes=_nodes_for(slots, task, master, host),
        )
    return host


def _nodes_for(slots: int, task: Container, master: Container | None, host: Host) -> int:
    """The host's nodes, and as many more as it takes to hold the slots."""

    def fitting(cores: int, memory: int) -> int:
        by_cores = ((host.cores or 0) - cores) // task.cores
        return min(by_cores, int(host.memory - memory) // task.memory) if host.memory else by_cores

    if not (host.nodes and (each := fitting(0, 0))):
        return host.paid_nodes
    first = max(0, fitting(master.cores, master.memory)) if master else each
    return max(host.nodes, 1 + math.ceil((slots - first) / each))


def container(
    tags: Tags, scenario: Tagged, host: Host, shared: tuple[str, ...], vertex: Tagged | None = None
) -> Container:
    """Cores and memory: the vertex's own, else those of the scenario's `shared` tags."""

    def size(own: str, shared: str, default: int, dimension: Dimension) -> int:
        owner, tag = (vertex, own) if vertex and own in vertex.tags else (scenario, shared)
        return tags.count(owner, tag, default, dimension=dimension)

    return Container.of(
        size("virtualCores", shared[0], USUAL.cores, COUNT) if host.cores else USUAL.cores,
        size("memory", shared[1], USUAL.memory, DATA) if host.memory else USUAL.memory,
    )


def read_queues(tags: Tags, model: Model) -> list[Queue]:
    queues = []
    for tagged in model.queues:
        settings: dict[str, Any] = {
            "capacity": tags.within(tagged, "capacity", 100),
            "maximum": tags.within(tagged, "maximum", 100),
            "ordering": tags.first(tagged, "ordering", None, lambda v: v.text.lower()),
            "jobs": tags.limit(tagged, "jobs"),
        }
        with tags.problems.noted():
            given = {name: value for name, value in settings.items() if value is not None}
            queues.append(Queue(tagged.name, source=tagged.source, **given))
    return queues

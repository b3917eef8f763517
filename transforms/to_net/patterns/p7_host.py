"""P7: a GaExecHost."""

from collections.abc import Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.packing import shared_slots
from tez2gspn.transforms.to_net.builder import Box, one
from tez2gspn.transforms.to_net.patterns.ports import BySize, Cap, Demand


@dataclass(frozen=True)
class Resources:
    """What is free of a host, and the `room` that a container of each size takes of it."""

    host: Host
    cores: str | None
    memory: str | None
    room: BySize


def host(box: Box, h: Host, sizes: Sequence[Container]) -> Resources:
    """The free cores and megabytes, which a task takes when it starts and returns when it ends.

    (p_R: resMult)   (p_mem: memSize)   (p_slots: nodes * what fits on one)

    A host of nodes has a `p_slots` for each size of container, since none can span two nodes.
    Sizes of which equally many fit on a node also share a `p_fit`.
    """
    sub = box.subnet("P7", h.source)
    cores = None if h.free_cores is None else sub.place("p_R", h.free_cores)
    memory = None if h.free_memory is None else sub.place("p_mem", h.free_memory)
    room = {}
    for size in sizes:
        room[size] = {
            place: n for place, n in ((cores, size.cores), (memory, size.memory)) if place
        }
        if (slots := h.slots(size)) is not None:
            room[size][sub.place("p_slots", slots, of=label(size, sizes))] = 1
    for number, (group, most) in enumerate(shared_slots(h, sizes).items(), 1):
        shared = sub.place("p_fit", most, of=str(number))
        for size in room.keys() & group:
            room[size][shared] = 1
    return Resources(h, cores, memory, room)


def demand(box: Box, job: Job, h: Host, cap: Cap, by_size: bool = False) -> Demand:
    """`waiting` counts the ready tasks that have no container. Early tasks yield to them (P9).

    (waiting)   (waiting_for.SIZE)

    With `by_size`, the tasks of each size of container are counted apart too.
    """
    sub, sizes = box.subnet("P7", h.source), task_sizes(job, h)
    has_early_tasks = any(job.launches_early(v) for v in job.vertices if v.host.name == h.name)
    waiting = sub.place("waiting") if has_early_tasks and (h.cores or cap.free) else None
    waiting_for = {s: sub.place("waiting_for", of=label(s, sizes)) for s in sizes if by_size}
    ready = {size: one(waiting, cap.waiting, waiting_for.get(size)) for size in sizes}
    return Demand(ready, {size: {} for size in sizes}, waiting, waiting_for)


def task_sizes(job: Job, h: Host) -> list[Container]:
    return list(dict.fromkeys(v.container for v in job.vertices if v.host.name == h.name))


def label(size: Container, sizes: Sequence[Container]) -> str:
    """What tells the nodes of one size of container from those of the others."""
    return f"c{size.cores}m{size.memory}" if len(sizes) > 1 else ""

"""P7: a GaExecHost."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.packing import limits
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
    room: dict[Container, dict[str, int]] = {size: {} for size in sizes}
    cores = memory = None
    numbers = count(1)
    for kind, free, takes in limits(h, sizes):
        match kind:
            case "cores":
                place = cores = sub.place("p_R", free)
            case "memory":
                place = memory = sub.place("p_mem", free)
            case "slots":
                place = sub.place("p_slots", free, of=label(next(iter(takes)), sizes))
            case "shared slots":
                place = sub.place("p_fit", free, of=str(next(numbers)))
        for size, amount in takes.items():
            room[size][place] = amount
    return Resources(h, cores, memory, room)


def demand(box: Box, job: Job, h: Host, cap: Cap, by_size: bool = False) -> Demand:
    """`waiting` counts the ready tasks that have no container. Early tasks yield to them (P9).

    (waiting)   (waiting_for.SIZE)

    With `by_size`, the tasks of each size of container are counted apart too.
    """
    sub, sizes = box.subnet("P7", h.source), job.sizes_on(h)
    has_early_tasks = any(job.launches_early(v) for v in job.vertices if v.host.name == h.name)
    waiting = sub.place("waiting") if has_early_tasks and (h.cores or cap.free) else None
    waiting_for = {s: sub.place("waiting_for", of=label(s, sizes)) for s in sizes if by_size}
    ready = {size: one(waiting, cap.waiting, waiting_for.get(size)) for size in sizes}
    return Demand(ready, {size: {} for size in sizes}, waiting, waiting_for)


def label(size: Container, sizes: Sequence[Container]) -> str:
    """What tells the nodes of one size of container from those of the others."""
    return f"c{size.cores}m{size.memory}" if len(sizes) > 1 else ""

"""P18: which job of a queue gets a host's next container. The job then picks the task."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Subnet, one, total
from tez2gspn.transforms.to_net.patterns import p7_host as p7
from tez2gspn.transforms.to_net.patterns.p19_level import Mark, Order, seek
from tez2gspn.transforms.to_net.patterns.p20_age import Age
from tez2gspn.transforms.to_net.patterns.ports import Cap, Condition, Demand
from tez2gspn.transforms.to_net.priorities import Priority, Step

Requests = dict[str, tuple[Container, Condition]]
"""By kind: the size that a job asks for, and when it does."""


def requests(
    box: Box, job: Job, h: Host, cap: Cap, waiting_anywhere: str | None
) -> tuple[Demand, Requests]:
    """The places that count a job's tasks, and each condition under which one could start.

    (asking)   or, by size:   (waiting_for.SIZE)   (early_for.SIZE)

    One counter will do where it makes no difference whether the task is ready or early. With
    `waiting_anywhere`, early tasks yield to the job's ready ones on every host.
    """
    sub, sizes, free = box.subnet("P18", job.source), job.sizes_on(h), one(cap.free)
    if len(sizes) == 1 and not cap.waiting and not waiting_anywhere:
        demand, size, asking = p7.demand(box, job, h, cap), sizes[0], one(sub.place("asking"))
        demand = replace(
            demand, ready={size: total(demand.ready[size], asking)}, early={size: asking}
        )
        return demand, {"task": (size, Condition(total(asking, free)))}

    demand, found = p7.demand(box, job, h, cap, by_size=True), {}
    if waiting_anywhere:
        ready = {size: total(arcs, one(waiting_anywhere)) for size, arcs in demand.ready.items()}
        demand = replace(demand, ready=ready, waiting=waiting_anywhere)
    early = dict(demand.early)
    own = [v for v in job.vertices if v.host.name == h.name]
    for size in sizes:
        of = p7.label(size, sizes)
        found[f"task{of}"] = size, Condition(total(one(demand.waiting_for[size]), free))
        if any(v.container == size and job.launches_early(v) for v in own):
            early[size] = asking = one(sub.place("early_for", of=of))
            present = total(asking, free, free if cap.waiting else {})
            found[f"early{of}"] = size, Condition(present, one(demand.waiting))
            if cap.waiting:
                absent = one(cap.waiting, waiting_anywhere)
                found[f"last{of}"] = size, Condition(total(asking, free), absent)
    return replace(demand, early=early), found


def offer(
    sub: Subnet,
    marks: Sequence[Mark],
    age: Age,
    asks: Mapping[str, tuple[Condition, Arcs]],
    leads: Arcs,
    order: Order,
) -> None:
    """The oldest job with a request that can be met gets the turn, which its `start` takes.

    (leads.Q) --> |offer.k| --> (turn) --> |start| --> (granting), or (paused)
                     <-> (position.k), the request, and room for it

    Each of `asks` has what its offer puts. Age counts only among the jobs that are lowest at each
    of `marks` in turn, such as what they hold.
    """
    for number, (kind, (request, puts)) in enumerate(asks.items()):
        lowest = seek(sub, [*marks, *age.marks], kind, request, leads, order)
        for rank, position in age.positions.items():
            of = str(rank + 1) if position else ""
            draft = sub.immediate(f"offer_{kind}", *order, Step.OFFER, rank, number, of=of)
            lowest.guard(draft).test(position).take(leads).put(puts)


def decline(
    sub: Subnet, turn: Arcs, granting: Arcs, demand: Demand, cap: Cap, may_lapse: bool
) -> None:
    """A job hands back a turn that it cannot use, as after an eviction that made too little room.

    (turn) --> |decline| --> (granting)

    An offer `may_lapse` where a cap lets the job take only one of several hosts' offers.
    """
    drafts = []
    if demand.waiting:
        drafts.append(sub.immediate("decline", Priority.DECLINE).test(one(demand.waiting)))
    if may_lapse and cap.free:
        drafts.append(sub.immediate("decline_for_cap", Priority.DECLINE).unless(one(cap.free)))
    if may_lapse:
        drafts.append(sub.immediate("lapse", Priority.WITHDRAW_OFFER))
    for draft in drafts:
        draft.take(turn).put(granting)

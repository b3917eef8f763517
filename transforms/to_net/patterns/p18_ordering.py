"""P18: which job of a queue gets a host's next container. The job then picks the task."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, Subnet, one, total
from tez2gspn.transforms.to_net.patterns import p7_host as p7
from tez2gspn.transforms.to_net.patterns.ports import BySize, Cap, Condition, Demand
from tez2gspn.transforms.to_net.priorities import Priority, Step

_STRIDE = 8  # between the sizes of two steps of a level


def requests(
    box: Box, job: Job, h: Host, cap: Cap, room: BySize
) -> tuple[Demand, dict[str, Condition]]:
    """The places that count a job's tasks, and each condition under which one could start.

    (asking)   or, by size:   (waiting_for.SIZE)   (early_for.SIZE)

    One counter will do where it makes no difference whether the task is ready or early.
    """
    sub, sizes, free = box.subnet("P18", job.source), p7.task_sizes(job, h), one(cap.free)
    if len(sizes) == 1 and not cap.waiting:
        demand, size, asking = p7.demand(box, job, h, cap), sizes[0], one(sub.place("asking"))
        demand = replace(
            demand, ready={size: total(demand.ready[size], asking)}, early={size: asking}
        )
        return demand, {"task": Condition(total(asking, room[size], free))}

    demand, found = p7.demand(box, job, h, cap, by_size=True), {}
    early = dict(demand.early)
    own = [v for v in job.vertices if v.host.name == h.name]
    for size in sizes:
        of, fits = p7.label(size, sizes), total(room[size], free)
        found[f"task{of}"] = Condition(total(one(demand.waiting_for[size]), fits))
        if any(v.container == size and job.launches_early(v) for v in own):
            early[size] = asking = one(sub.place("early_for", of=of))
            spare_unit = free if cap.waiting else {}
            found[f"early{of}"] = Condition(total(asking, fits, spare_unit), one(demand.waiting))
            if cap.waiting:
                found[f"last{of}"] = Condition(total(asking, fits), one(cap.waiting))
    return replace(demand, early=early), found


def offer(
    box: Box,
    job: Job,
    positions: Sequence[Arcs],
    conditions: Mapping[str, Condition],
    leads: Arcs,
    turn: Arcs,
    priority: Priority,
) -> list[Draft]:
    """The oldest job with a request that can be met gets the turn, which its `start` takes.

    (leads.Q) --> |offer.k| --> (turn) --> |start| --> (granting), or (paused)
                     <-> (position.k), the request, and room for it
    """
    offers = []
    for at, position in enumerate(positions):
        sub = box.subnet("P18", job.source, at + 1)
        for kind, request in conditions.items():
            draft = request.guard(sub.immediate(f"offer_{kind}", priority, Step.OFFER, at))
            offers.append(draft.test(position).take(leads).put(turn))
    return offers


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


@dataclass(frozen=True)
class Level:
    """The holding at which a fair queue serves its jobs, in `unit`s of use.

    A job's margin has `even` tokens where it holds just that. `moves` has, for each size of step,
    the transitions that lower and raise the level, each with the tokens that set it off.
    """

    unit: int
    even: int
    moves: Mapping[int, tuple[tuple[Draft, Arcs], tuple[Draft, Arcs]]]


def level(box: Box, queue: Queue, h: Host, sizes: Sequence[Container]) -> Level:
    """The level moves to the least holding among the jobs with a request, as water would.

    (lowering.STEP) --> |lower| <-- (margin) of every job
    (raising.STEP) ---> |raise| --> (margin) of every job

    `sizes` has a task's size first, since the level most often moves by that.
    """
    sub, unit = box.subnet("P18", queue.source), math.gcd(*map(h.use, sizes))
    task, moves = h.use(sizes[0]) // unit, {}
    for step in sorted({1, min(math.isqrt(task), 32), task, _STRIDE * task, _STRIDE**2 * task}):
        of = f"{queue.name}.{step}"
        down, up = (one(sub.place(name, of=of)) for name in ("lowering", "raising"))
        lower, lift = (sub.immediate(name, Priority.RETURN, of=of) for name in ("lower", "raise"))
        moves[step] = (lower.take(down), down), (lift.take(up), up)
    return Level(unit, h.capacity // unit + max(moves), moves)


def margin(sub: Subnet, water: Level) -> str:
    """The level, less what one job holds. A grant takes from it, and a container's end puts back.

    (margin: even)
    """
    place = sub.place("margin", water.even)
    for step, ((lower, _), (lift, _)) in water.moves.items():
        lower.takes[place] = lift.puts[place] = step
    return place


def hold_to_level(
    sub: Subnet,
    water: Level,
    own_margin: str,
    offers: Sequence[Draft],
    conditions: Mapping[str, Condition],
    leads: Arcs,
    priority: Priority,
) -> None:
    """Only a job at the level gets an offer. One below lowers it first; one above raises it last.

    (margin) <-> |below| --> (lowering.STEP)        (margin) <-> |above| --> (raising.STEP)
    """
    for draft in offers:
        draft.test({own_margin: water.even})
    steps = list(water.moves)
    for kind, request in conditions.items():
        for step, larger in zip(steps, [*steps[1:], water.even + 1], strict=True):
            (_, down), (_, up) = water.moves[step]
            below = sub.immediate(f"below_{kind}", priority, Step.LOWER, -step, of=str(step))
            request.guard(below).test(leads, {own_margin: water.even + step}).put(down)
            above = sub.immediate(f"above_{kind}", priority, Step.RAISE, step, of=str(step))
            request.guard(above).test(leads, {own_margin: water.even - larger + 1}).put(up)

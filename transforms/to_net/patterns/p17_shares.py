"""P17: the queues' shares of one host: the most that each may hold, and which goes first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Subnet, one, times, total
from tez2gspn.transforms.to_net.patterns.p7_host import label
from tez2gspn.transforms.to_net.patterns.ports import BySize, Condition
from tez2gspn.transforms.to_net.priorities import Priority, Step

_FINEST = 10**6  # parts of a percent


@dataclass(frozen=True)
class Share:
    """A queue's account on one host.

    A grant to it needs `room`, and also `takes` and `puts`; the container's end `returns`. It may
    grant while it has the token `leads`. It `beats` another queue under a condition.
    """

    room: BySize
    takes: BySize
    puts: BySize
    returns: BySize
    leads: Arcs
    beats: list[tuple[str, Arcs, Condition]]


def limit(sub: Subnet, name: str, h: Host, percent: Fraction, of: str = "") -> tuple[str, int]:
    """A place with what may still be held of the host, and its tokens."""
    tokens = int(percent / 100 * h.capacity)
    return sub.place(name, tokens, of=of), tokens


def shares(
    box: Box, h: Host, queues: Sequence[Queue], sizes: Sequence[Container], granting: Arcs
) -> dict[str, Share]:
    """Each queue has a place for its maximum, and each pair of queues a balance.

    (p_max.Q: maximum)   (balance.A.B)   (leads.Q)   (freed.Q) --> |settle| <-> (balance.A.B)

    Beyond its initial marking, a balance holds use(A) * capacity(B) - use(B) * capacity(A), so B
    has the lesser use for its capacity where that is above 0. A wins a tie, and is the larger.
    """
    sub = box.subnet("P17", h.source)
    ranked = sorted(queues, key=lambda queue: -(queue.capacity or 0))
    leads = {q.name: one(sub.place("leads", of=q.name)) if queues[1:] else granting for q in queues}
    raises: dict[str, dict[str, int]] = {q.name: {} for q in queues}  # by one unit of its use
    lowers: dict[str, dict[str, int]] = {q.name: {} for q in queues}
    beats: dict[str, list[tuple[str, Arcs, Condition]]] = {q.name: [] for q in queues}
    for a, b in combinations(ranked, 2):
        above = {}
        if a.capacity and b.capacity:
            ratio = (b.capacity / a.capacity).limit_denominator(100 * _FINEST)
            even = ratio.denominator * h.capacity
            balance = sub.place("balance", even, of=f"{a.name}.{b.name}")
            raises[a.name][balance], lowers[b.name][balance] = ratio.as_integer_ratio()
            above = {balance: even + 1}
            beats[b.name].append((a.name, leads[a.name], Condition(above)))
        beats[a.name].append((b.name, leads[b.name], Condition({}, above)))

    found = {}
    for q in queues:
        most = limit(sub, "p_max", h, q.maximum, of=q.name)[0] if q.maximum < 100 else None
        room = {size: times(h.use(size), one(most)) for size in sizes}
        takes = {size: times(h.use(size), lowers[q.name]) for size in sizes}
        puts = {size: times(h.use(size), raises[q.name]) for size in sizes}
        returns = {size: total(room[size], takes[size]) for size in sizes}
        # A task's end is timed, so it must take from no balance: that is left to `settle`.
        for size in sizes if raises[q.name] else ():
            of = ".".join(filter(None, (q.name, label(size, sizes))))
            freed = one(sub.place("freed", of=of))
            sub.immediate("settle", Priority.RETURN, of=of).take(freed, puts[size])
            returns[size] = total(returns[size], freed)
        found[q.name] = Share(room, takes, puts, returns, leads[q.name], beats[q.name])
    return found


def contest(
    sub: Subnet, share: Share, granting: Arcs, requests: Mapping[str, Condition], priority: Priority
) -> None:
    """A job with a request nominates its queue, or takes the lead from a queue that it beats.

    (granting) --> |nominate| --> (leads.A) --> |challenge| --> (leads.B) --> P18
    """
    for kind, request in requests.items() if share.leads != granting else ():
        nominate = sub.immediate(f"nominate_{kind}", priority, Step.NOMINATE)
        request.guard(nominate).take(granting).put(share.leads)
        for name, its_lead, condition in share.beats:
            challenge = sub.immediate(f"challenge_{kind}", priority, Step.CHALLENGE, of=name)
            condition.guard(request.guard(challenge)).take(its_lead).put(share.leads)

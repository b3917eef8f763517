"""P17: the queues' shares of one host: the most that each may hold, and which goes first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations

from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.net import Arcs
from tez2gspn.metamodels.queue_tree import Lineage
from tez2gspn.transforms.to_net.builder import Box, Draft, Subnet, one, times, total
from tez2gspn.transforms.to_net.patterns.p7_host import label
from tez2gspn.transforms.to_net.patterns.p19_level import Order
from tez2gspn.transforms.to_net.patterns.ports import Condition
from tez2gspn.transforms.to_net.priorities import Priority, Step

_FINEST = 10**6  # parts of a percent


@dataclass
class Share:
    """A leaf's account on one host.

    A grant to it takes `room` and `puts`; the container's end `returns`. It may grant while it has
    the token `leads`. Where queues compete, a request puts `opens`, and then each queue
    is `polled` for whether it `bids`.
    """

    lineage: Lineage
    leads: Arcs
    opens: Arcs = field(default_factory=dict)
    polled: Arcs = field(default_factory=dict)
    bids: list[str] = field(default_factory=list)
    room: dict[Container, Arcs] = field(default_factory=dict)
    puts: dict[Container, Arcs] = field(default_factory=dict)
    returns: dict[Container, Arcs] = field(default_factory=dict)
    ledger: list[tuple[int, Draft, Draft]] = field(default_factory=list)

    def count(self, place: str, each: int = 1) -> None:
        """Keep so many tokens more in the place, or fewer, for each unit that the queue holds."""
        for use, charge, settle in self.ledger:
            adds, removes = (charge, settle) if each > 0 else (settle, charge)
            adds.put({place: use * abs(each)})
            removes.take({place: use * abs(each)})

    def is_under(self, name: str) -> bool:
        return any(queue.name == name for queue in self.lineage)


def limit(sub: Subnet, name: str, h: Host, percent: Fraction, of: str = "") -> tuple[str, int]:
    """A place with what may still be held of the host, and its tokens."""
    tokens = int(percent / 100 * h.capacity)
    return sub.place(name, tokens, of=of), tokens


def shares(
    box: Box, h: Host, leaves: Mapping[Lineage, Sequence[Container]], granting: Arcs, order: Order
) -> dict[str, Share]:
    """Each queue with a maximum has a place for it, and each leaf keeps count of what it holds.

    (p_max.Q: maximum)   (granted.Q) --> |charge|   (freed.Q) --> |settle|

    A task's end is timed, so it must take from no counter: that is left to `settle`.
    """
    sub, maxima, found = box.subnet("P17", h.source), dict[str, str](), dict[str, Share]()
    for lineage, sizes in leaves.items():
        above = Fraction(100)
        for q in lineage:
            if q.maximum < above and q.name not in maxima:
                maxima[q.name] = limit(sub, "p_max", h, q.maximum, of=q.name)[0]
            above = q.maximum
        share = found[lineage[-1].name] = Share(lineage, granting)
        for size in sizes:
            room = times(h.use(size), one(*(maxima.get(q.name) for q in lineage)))
            share.room[size], share.puts[size], share.returns[size] = room, {}, room
            if len(leaves) > 1:
                of = ".".join(filter(None, (lineage[-1].name, label(size, sizes))))
                granted, freed = (one(sub.place(name, of=of)) for name in ("granted", "freed"))
                charge = sub.immediate("charge", Priority.RETURN, of=of).take(granted)
                settle = sub.immediate("settle", Priority.RETURN, of=of).take(freed)
                share.puts[size], share.returns[size] = granted, total(room, freed)
                share.ledger.append((h.use(size), charge, settle))
    if len(found) > 1:
        _poll(sub, found, order)
        _contest(sub, h, list(found.values()), 0, order)
    return found


def _poll(sub: Subnet, leaves: Mapping[str, Share], order: Order) -> None:
    """Each leaf is asked once, so that a grant costs the same however many jobs want it.

    (opened) --> |poll| --> (leads.root), (polled.Q) --> |bid|, or else |abstain|
    """
    opened, root = one(sub.place("opened")), one(sub.place("leads", of="root"))
    poll = sub.immediate("poll", *order, Step.BID, 0).take(opened).put(root)
    for name, share in leaves.items():
        share.opens, share.polled, share.leads = opened, one(sub.place("polled", of=name)), root
        poll.put(share.polled)
        sub.immediate("abstain", *order, Step.BID, 1, of=name).take(share.polled)


def _contest(sub: Subnet, h: Host, below: list[Share], depth: int, order: Order) -> None:
    """Among siblings that bid, the lead goes to the one with the least use for its capacity.

    (leads.PARENT) --> |nominate| --> (leads.A) --> |challenge| --> (leads.B) --> ... P18
                           ^                           ^   <-> (balance.A.B)
                       (bids.A)                    (bids.B) --> |withdraw|

    Beyond its initial marking, a balance holds use(A) * capacity(B) - use(B) * capacity(A), so B
    has the lesser use for its capacity where that is above 0. A wins a tie, and is the larger.
    """
    if len(below) < 2:
        return
    children: dict[Queue, list[Share]] = defaultdict(list)
    for share in below:
        children[share.lineage[depth]].append(share)

    def step(name: str, turn: int, of: str) -> Draft:
        return sub.immediate(name, *order, Step.CONTEST, depth, turn, of=of)

    ranked = sorted(children, key=lambda queue: -(queue.capacity or 0)) if len(children) > 1 else []
    above, leads, bids = below[0].leads, {}, {}
    for q in ranked:
        leads[q], bids[q] = (one(sub.place(name, of=q.name)) for name in ("leads", "bids"))
        step("nominate", 1, q.name).take(above, bids[q]).put(leads[q])
        step("withdraw", 2, q.name).take(bids[q])
        for share in children[q]:
            share.leads = leads[q]
            share.bids += bids[q]
    for a, b in combinations(ranked, 2):
        a_has_more = {}
        if b.capacity or not a.capacity:  # else B, with no capacity, always goes last
            ratio = b.capacity / a.capacity if a.capacity and b.capacity else Fraction(1)
            rise, fall = ratio.limit_denominator(100 * _FINEST).as_integer_ratio()
            balance = sub.place("balance", fall * h.capacity, of=f"{a.name}.{b.name}")
            for q, each in ((a, rise), (b, -fall)):
                for share in children[q]:
                    share.count(balance, each)
            a_has_more = {balance: fall * h.capacity + 1}
            challenge = step("challenge", 0, f"{b.name}.{a.name}").test(a_has_more)
            challenge.take(leads[a], bids[b]).put(leads[b])
        challenge = step("challenge", 0, f"{a.name}.{b.name}").unless(a_has_more)
        challenge.take(leads[b], bids[a]).put(leads[a])
    for some in children.values():
        _contest(sub, h, some, depth + 1, order)


def bid(
    sub: Subnet, share: Share, granting: Arcs, kind: str, request: Condition, order: Order
) -> None:
    """A job with a request opens a contest, and bids for its queue and that queue's parents.

    (granting) --> |open| --> (opened)        (polled.Q) --> |bid| --> (bids.Q)
    """
    if share.opens:
        opener = request.guard(sub.immediate(f"open_{kind}", *order, Step.OPEN))
        opener.take(granting).put(share.opens)
        bidder = request.guard(sub.immediate(f"bid_{kind}", *order, Step.BID, 0))
        bidder.take(share.polled).put(one(*share.bids))

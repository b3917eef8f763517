"""The one builder that every pattern draws on. It names, traces and places each node."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from tez2gspn.metamodels.distributions import INSTANT, Distribution
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import (
    INFINITE,
    Arcs,
    DelayFactor,
    DelayWeights,
    Net,
    Place,
    Trace,
    Transition,
)
from tez2gspn.support import limits
from tez2gspn.support.errors import Source
from tez2gspn.support.names import Names, identifier
from tez2gspn.transforms.to_net.contention import Contention
from tez2gspn.transforms.to_net.layout import arrange
from tez2gspn.transforms.to_net.priorities import Priority


@dataclass(eq=False, slots=True)
class Draft:
    """A transition that later patterns can still attach arcs to."""

    id: str
    source: Source
    delay: Distribution | None = None
    servers: int = 1
    urgency: tuple[int, ...] = (Priority.BOOKKEEPING,)  # the lowest fires first
    weight: float = 1.0
    delay_weights: DelayWeights | None = None
    delay_factor: DelayFactor | None = None
    is_the_jobs_own: bool = True  # its delay is one that a job's run variation scales
    takes: dict[str, int] = field(default_factory=dict)
    puts: dict[str, int] = field(default_factory=dict)
    inhibitors: dict[str, int] = field(default_factory=dict)

    def take(self, *arcs: Arcs) -> Self:
        _add_to(self.takes, arcs)
        return self

    def put(self, *arcs: Arcs) -> Self:
        _add_to(self.puts, arcs)
        return self

    def test(self, *arcs: Arcs) -> Self:
        """Need these tokens, and leave them."""
        return self.take(*arcs).put(*arcs)

    def unless(self, *arcs: Arcs) -> Self:
        """Fire only while each of these places holds fewer tokens than its weight."""
        for some in arcs:
            self.inhibitors |= some
        return self


class NetBuilder:
    def __init__(self) -> None:
        self.boxes: list[Box] = []
        self.labels, self.prefixes = Names(numbered="{} ({})"), Names()
        self.ids, self.names = Names(), Names(numbered="{} ({})")
        self.shown: dict[str, tuple[str, Trace]] = {}
        self.tokens: dict[str, int] = {}
        self.drafts: list[Draft] = []
        self.contention = Contention()
        self.interrupted: set[str] = set()  # the places from which preemption takes tasks

    def box(self, label: str, column: int, *, prefixed: bool = True) -> "Box":
        """A frame in the drawing. Its nodes get ids such as `Map_1.queued`."""
        prefix = self.prefixes.unique(identifier(label)) if prefixed else ""
        self.boxes.append(Box(self, self.labels.unique(label), prefix, column))
        return self.boxes[-1]

    def freeze(self, name: str, measures: Measures, source: Source) -> Net:
        successors: dict[str, list[str]] = defaultdict(list)
        for t in self.drafts:
            if max([0, *t.takes.values(), *t.puts.values()]) > limits.TOKENS:
                raise overflow(t.source)
            for place, weight in t.takes.items():
                if weight != t.puts.get(place):
                    successors[place].append(t.id)
            successors[t.id] = [p for p, weight in t.puts.items() if weight > t.takes.get(p, 0)]
        at = arrange(((box.column, box.nodes) for box in self.boxes), successors)
        used = sorted({t.urgency for t in self.drafts if not t.delay}, reverse=True)
        priority = {urgency: number for number, urgency in enumerate(used, 1)}
        slowdowns = self.contention.slowdowns()
        loads = self.contention.loads(slowdowns.values())
        slowed = {
            t.id: slowdowns[p] for t in self.drafts if t.delay for p in t.takes if p in slowdowns
        }
        places = (
            Place(id_, self.shown[id_][0], tokens, at[id_], self.shown[id_][1], loads.get(id_))
            for id_, tokens in self.tokens.items()
        )
        transitions = (
            Transition(
                t.id,
                self.shown[t.id][0],
                t.delay,
                servers=t.servers,
                priority=1 if t.delay else priority[t.urgency],
                weight=t.weight,
                takes=t.takes,
                puts=t.puts,
                inhibitors=t.inhibitors,
                position=at[t.id],
                trace=self.shown[t.id][1],
                delay_weights=t.delay_weights,
                delay_factor=t.delay_factor,
                slowdown=slowed.get(t.id),
                loses_newest=bool(t.delay) and not self.interrupted.isdisjoint(t.takes),
            )
            for t in self.drafts
        )
        return Net(name, tuple(places), tuple(transitions), measures, source)


@dataclass(eq=False)
class Box:
    """The nodes that are drawn together, as those of one vertex are."""

    net: NetBuilder
    label: str
    prefix: str
    column: int
    nodes: list[str] = field(default_factory=list)

    def subnet(self, pattern: str, source: Source, lane: int | None = None) -> "Subnet":
        """Where a pattern builds what one UML element becomes."""
        return Subnet(self, Trace(pattern, source.element, source.id, self.label), source, lane)


@dataclass(frozen=True, slots=True)
class Subnet:
    """Makes nodes that are traced to one pattern and element.

    `of` names what a node is one of several for, as the producer in `after.Map`.
    """

    _box: Box
    _trace: Trace
    _source: Source
    _lane: int | None

    def place(self, name: str, tokens: int = 0, of: str = "") -> str:
        if tokens > limits.TOKENS:
            raise overflow(self._source)
        id_ = self._add(name, of)
        self._box.net.tokens[id_] = tokens
        return id_

    def immediate(
        self, name: str, priority: Priority = Priority.BOOKKEEPING, *order: int, of: str = ""
    ) -> Draft:
        """Within a priority the lowest `order` fires first, and then the one made first."""
        draft = self._draft(name, of)
        if priority is not Priority.BOOKKEEPING:
            draft.urgency = priority, *order, len(self._box.net.drafts)
        return draft

    def choice(self, weights: Mapping[str, float], priority: Priority, *order: int) -> list[Draft]:
        """Immediate transitions whose weights decide among them, and any others of this order."""
        drafts = [self._draft(name, "") for name in weights]
        for draft, weight in zip(drafts, weights.values(), strict=True):
            draft.urgency, draft.weight = (priority, *order), weight
        return drafts

    def timed(
        self,
        name: str,
        delay: Distribution,
        servers: int = INFINITE,
        weights: DelayWeights | None = None,
        of: str = "",
    ) -> Draft:
        """A delay of 0 makes an immediate transition."""
        draft = self._draft(name, of)
        if delay != INSTANT:
            draft.delay, draft.servers, draft.delay_weights = delay, servers, weights
        return draft

    def wait(self, before: Draft, place: str, name: str, delay: Distribution) -> Draft:
        """The transition that fires `delay` after `before`, which is itself if that is 0."""
        if delay == INSTANT:
            return before
        waiting = {self.place(place): 1}
        before.put(waiting)
        return self.timed(name, delay, servers=1).take(waiting)

    def _draft(self, name: str, of: str) -> Draft:
        self._box.net.drafts.append(draft := Draft(self._add(name, of), self._source))
        return draft

    def _add(self, name: str, of: str) -> str:
        box, net = self._box, self._box.net
        lane = "" if self._lane is None else str(self._lane)
        id_parts = box.prefix, name, of if of.isdigit() else of and identifier(of), lane
        name_parts = box.prefix and box.label, name, of, lane
        id_ = net.ids.unique(".".join(filter(None, id_parts)))
        net.shown[id_] = net.names.unique(".".join(filter(None, name_parts))), self._trace
        box.nodes.append(id_)
        return id_


def overflow(source: Source) -> Exception:
    return source.error(
        "its numbers would overflow a marking", "make them smaller, or give fractions fewer digits"
    )


def one(*places: str | None) -> dict[str, int]:
    """An arc of weight 1 to each of those places that exist."""
    return {place: 1 for place in places if place is not None}


def times(count: int, arcs: Arcs) -> dict[str, int]:
    return {place: count * weight for place, weight in arcs.items()}


def total(*arcs: Arcs) -> dict[str, int]:
    return _add_to({}, arcs)


def summed(arcs: Iterable[Arcs]) -> dict[str, int]:
    return _add_to({}, arcs)


def _add_to(sums: dict[str, int], arcs: Iterable[Arcs]) -> dict[str, int]:
    for some in arcs:
        for place, weight in some.items():
            if weight:
                sums[place] = sums.get(place, 0) + weight
    return sums

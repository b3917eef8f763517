"""The one builder that every pattern draws on. It names, traces and places each node."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from tez2gspn.metamodels.distributions import INSTANT, Distribution
from tez2gspn.metamodels.net import INFINITE, Arcs, Measures, Net, Place, Trace, Transition
from tez2gspn.support import limits
from tez2gspn.support.errors import Source
from tez2gspn.support.names import Names, identifier
from tez2gspn.transforms.to_net.layout import Box, Cell, arrange

STEP = 1 << 62
"""The priority of steps that only keep the books. None of them can disable another, so their
order is of no account. Priorities are renumbered from 1 when the net is frozen."""

CLOSING = 0
"""The lowest priority: a job ends only when nothing else is left to do."""


@dataclass
class Step:
    """A transition that later patterns can still attach arcs to."""

    id: str
    source: Source
    takes: Counter[str] = field(default_factory=Counter)
    puts: Counter[str] = field(default_factory=Counter)
    inhibitors: dict[str, int] = field(default_factory=dict)

    def take(self, *arcs: Arcs) -> "Step":
        for some in arcs:
            self.takes.update(some)
        return self

    def put(self, *arcs: Arcs) -> "Step":
        for some in arcs:
            self.puts.update(some)
        return self

    def test(self, arcs: Arcs) -> "Step":
        """Need these tokens, and leave them."""
        return self.take(arcs).put(arcs)

    def unless(self, *places: str) -> "Step":
        """Fire only while these places are empty."""
        self.inhibitors |= dict.fromkeys(places, 1)
        return self


@dataclass(frozen=True, slots=True)
class _Node:
    name: str
    trace: Trace
    box: Box
    cell: Cell


class NetBuilder:
    def __init__(self) -> None:
        self._boxes: list[Box] = []
        self._labels, self._prefixes = Names(numbered="{} ({})"), Names()
        self._ids, self._names = Names(), Names(numbered="{} ({})")
        self._nodes: dict[str, _Node] = {}
        self._tokens: dict[str, int] = {}
        self._steps: list[tuple[Step, Distribution | None, int, int]] = []

    def box(self, label: str, column: int, *, prefixed: bool = True) -> Box:
        """A frame in the drawing. Its nodes get ids such as `Map_1.queued`."""
        prefix = self._prefixes.unique(identifier(label)) if prefixed else ""
        self._boxes.append(Box(self._labels.unique(label), prefix, column))
        return self._boxes[-1]

    def subnet(self, pattern: str, source: Source, box: Box, lane: int | None = None) -> "Subnet":
        """Where a pattern builds what one UML element becomes."""
        return Subnet(self, Trace(pattern, source.element, source.id, box.label), source, box, lane)

    def freeze(self, name: str, measures: Measures, source: Source) -> Net:
        locate = arrange(self._boxes)
        used = sorted({priority for _, delay, _, priority in self._steps if delay is None})
        level = {priority: number for number, priority in enumerate(used, 1)}
        places = [
            Place(id_, node.name, tokens, locate(node.box, node.cell), node.trace)
            for id_, tokens in self._tokens.items()
            for node in [self._nodes[id_]]
        ]
        transitions = []
        for step, delay, servers, priority in self._steps:
            node = self._nodes[step.id]
            if max([0, *step.takes.values(), *step.puts.values()]) > limits.TOKENS:
                raise overflow(step.source)
            transitions.append(
                Transition(
                    step.id,
                    node.name,
                    delay,
                    servers=servers if delay else 1,
                    priority=1 if delay else level[priority],
                    takes=dict(+step.takes),
                    puts=dict(+step.puts),
                    inhibitors=step.inhibitors,
                    position=locate(node.box, node.cell),
                    trace=node.trace,
                )
            )
        return Net(name, tuple(places), tuple(transitions), measures, source)


@dataclass(frozen=True, slots=True)
class Subnet:
    """`at` is a node's (column, row) in its box; `of` names what it is one of several for."""

    _net: NetBuilder
    _trace: Trace
    _source: Source
    _box: Box
    _lane: int | None

    def place(self, name: str, at: Cell, tokens: int = 0, of: str = "") -> str:
        if tokens > limits.TOKENS:
            raise overflow(self._source)
        id_ = self._add(name, at, of)
        self._net._tokens[id_] = tokens
        return id_

    def immediate(self, name: str, at: Cell, priority: int = STEP) -> Step:
        return self._step(self._add(name, at, ""), None, 1, priority)

    def timed(
        self, name: str, at: Cell, delay: Distribution, servers: int = INFINITE, of: str = ""
    ) -> Step:
        """A duration of 0 is an immediate step."""
        return self._step(
            self._add(name, at, of), None if delay == INSTANT else delay, servers, STEP
        )

    def _step(self, id_: str, delay: Distribution | None, servers: int, priority: int) -> Step:
        step = Step(id_, self._source)
        self._net._steps.append((step, delay, servers, priority))
        return step

    def _add(self, name: str, at: Cell, of: str) -> str:
        net, box = self._net, self._box
        lane = "" if self._lane is None else str(self._lane)
        id_parts = box.prefix, name, of and identifier(of), lane
        name_parts = box.prefix and box.label, name, of, lane
        id_ = net._ids.unique(".".join(filter(None, id_parts)))
        shown = net._names.unique(".".join(filter(None, name_parts)))
        net._nodes[id_] = _Node(shown, self._trace, box, box.claim(at, self._lane or 0))
        return id_


def overflow(source: Source) -> Exception:
    return source.error(
        "its numbers would overflow a marking", "make them smaller, or give fractions fewer digits"
    )


def tokens(arcs: Mapping[str | None, int]) -> dict[str, int]:
    """The arcs to those places that exist."""
    return {place: weight for place, weight in arcs.items() if place is not None}

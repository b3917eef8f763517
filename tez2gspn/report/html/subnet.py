"""Draws a net or a part of it. Nodes outside a part are dashed, as interfaces are in the paper."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from tez2gspn.metamodels.distributions import describe
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.report.html.rendering import render
from tez2gspn.report.html.untangling import untangle

_COLUMN, _ROW, _RADIUS, _MARGIN = 108, 92, 15, 50
_MOST_OUTSIDERS = 4  # of one node: a host's place is touched by every vertex
_MOST_USES = 2
_SWEEPS, _SWEEPS_FOR_A_FILE = 4, 40

_Node = Place | Transition


@dataclass(frozen=True)
class _Arc:
    """`takes` leads into the transition and `puts` out of it; both together are a test."""

    place: str
    transition: str
    takes: int
    puts: int
    inhibits: bool = False

    @property
    def ends(self) -> tuple[str, str]:
        return (self.place, self.transition) if self.takes else (self.transition, self.place)

    @property
    def moves(self) -> bool:
        return not self.inhibits and not (self.takes and self.puts)


class Drawer:
    def __init__(self, net: Net) -> None:
        self._nodes = {node.id: node for node in net.nodes}
        self._arcs: dict[str, list[_Arc]] = defaultdict(list)
        for t in net.transitions:
            arcs = [
                _Arc(p, t.id, t.takes.get(p, 0), t.puts.get(p, 0)) for p in {**t.takes, **t.puts}
            ]
            arcs += [_Arc(p, t.id, weight, 0, inhibits=True) for p, weight in t.inhibitors.items()]
            for arc in arcs:
                self._arcs[arc.place].append(arc)
                self._arcs[t.id].append(arc)

    def extent(self, own: Collection[_Node]) -> int:
        """How many nodes the drawing of these would have, with their neighbours."""
        return len(self._surroundings(own, {node.id for node in own})[0])

    def draw(self, own: Collection[_Node], alone: bool = False) -> Markup:
        """The nodes must be of one box. `alone` makes it a file, with its own styles."""
        inside = {node.id for node in own}
        group, (nodes, arcs) = next(iter(own)).group, self._surroundings(own, inside)
        at = _positions(nodes, inside, arcs, _SWEEPS_FOR_A_FILE if alone else _SWEEPS)
        return self._drawing(nodes, arcs, at, inside, group, alone)

    def whole(self) -> Markup:
        """Every node where the net's files have it, in a frame for each box."""
        nodes = list(self._nodes.values())
        at = {n.id: complex(*n.position) for n in nodes}
        frames = []
        for label in dict.fromkeys(node.group for node in nodes):
            xs, ys = zip(*(n.position for n in nodes if n.group == label), strict=True)
            frames.append((label, min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)))
        arcs = list(dict.fromkeys(arc for arcs in self._arcs.values() for arc in arcs))
        return self._drawing(nodes, arcs, at, set(at), None, frames=frames)

    def _drawing(
        self,
        nodes: list[_Node],
        arcs: list[_Arc],
        at: dict[str, complex],
        inside: set[str],
        group: str | None,
        alone: bool = False,
        frames: Sequence[tuple[str, float, float, float, float]] = (),
    ) -> Markup:
        # A label goes on the side that fewer arcs leave by.
        downward: dict[str, float] = defaultdict(float)
        for arc in arcs:
            span = at[arc.transition] - at[arc.place]
            steepness = (span.imag / abs(span)) ** 3
            downward[arc.place] += steepness
            downward[arc.transition] -= steepness
        shapes = [
            {
                "at": at[node.id],
                "kind": _kind(node),
                "style": node.trace.pattern if node.trace and node.id in inside else "port",
                "owner": node.group
                if group not in (None, node.group) and node.short_name != node.name
                else "",
                "name": node.short_name,
                "above": downward[node.id] > 1e-9,
                "tokens": node.tokens if isinstance(node, Place) else 0,
                "title": _title(node),
            }
            for node in nodes
        ]
        size = (
            max(p.real for p in at.values()) + _COLUMN / 2 + 8,
            max(p.imag for p in at.values()) + _MARGIN,
        )
        plain = {(arc.place, arc.transition) for arc in arcs if not arc.inhibits}
        lines = [_line(arc, at, arc.inhibits and arc.ends in plain) for arc in arcs]
        for arc, line in zip(arcs, lines, strict=True) if frames else ():
            if self._nodes[arc.place].group != self._nodes[arc.transition].group:
                line["kind"] = f"{line['kind']} across"
        parts = {"shapes": shapes, "lines": lines, "frames": frames}
        return render("subnet.svg", size=size, alone=alone, label=group, **parts)

    def _surroundings(
        self, own: Collection[_Node], inside: set[str]
    ) -> tuple[list[_Node], list[_Arc]]:
        """The nodes and arcs to draw. A much-used outside place is drawn once for each arc."""
        chosen: dict[_Arc, None] = {}
        for node in own:
            touching = self._arcs[node.id]
            within = [a for a in touching if {a.place, a.transition} <= inside]
            most = _MOST_OUTSIDERS * (1 if isinstance(node, Place) else 2)
            chosen |= dict.fromkeys([*within, *[a for a in touching if a not in within][:most]])
        uses = Counter(arc.place for arc in chosen if arc.place not in inside)
        nodes, arcs = {node.id: node for node in own}, []
        for arc in chosen:
            place = self._nodes[arc.place]
            if uses[place.id] > _MOST_USES:
                place = replace(place, id=f"{place.id} at {arc.transition}")
            nodes |= {place.id: place, arc.transition: self._nodes[arc.transition]}
            arcs.append(replace(arc, place=place.id))
        return list(nodes.values()), arcs


def _kind(node: _Node) -> str:
    if isinstance(node, Place):
        return "place"
    return "timed" if node.delay else "immediate"


def _title(node: _Node) -> str:
    text = f"{node.trace.pattern}: {node.name}" if node.trace else node.name
    if isinstance(node, Place):
        return text
    return f"{text}, {describe(node.delay) if node.delay else f'priority {node.priority}'}"


def _positions(
    nodes: list[_Node], inside: set[str], arcs: Collection[_Arc], sweeps: int
) -> dict[str, complex]:
    """Start from the net's own layout, with each outside node in the nearest free cell."""
    home = [node for node in nodes if node.id in inside]
    columns, rows = (sorted({node.position[axis] for node in home}) for axis in (0, 1))
    cells = {n.id: (columns.index(n.position[0]) + 1, rows.index(n.position[1]) + 1) for n in home}
    if len(rows) > 2 * len(columns):
        cells = {id_: (y, x) for id_, (x, y) in cells.items()}
    width, height = (max(cell[axis] for cell in cells.values()) + 2 for axis in (0, 1))
    free = {(x, y) for x in range(width) for y in range(height + len(nodes))} - {*cells.values()}
    for arc in arcs:
        for one, other in (arc.ends, arc.ends[::-1]):
            if one not in cells:
                x, y = cells[other]
                cells[one] = min(free, key=lambda c: ((c[0] - x) ** 2 + (c[1] - y) ** 2, c))
                free.remove(cells[one])
    number = {id_: index for index, id_ in enumerate(cells)}
    links = tuple(
        (number[tail], number[head], arc.moves * (4 if {tail, head} <= inside else 1))
        for arc in arcs
        for tail, head in [arc.ends]
    )
    return {
        id_: complex((x + 0.6) * _COLUMN, y * _ROW + _MARGIN)
        for id_, (x, y) in zip(cells, untangle(tuple(cells.values()), links, sweeps), strict=True)
    }


def _line(arc: _Arc, at: dict[str, complex], doubles: bool) -> dict[str, object]:
    """A curve that bends just enough to clear other nodes, and any arc that it `doubles`."""
    start, end = (at[id_] for id_ in arc.ends)
    span = end - start
    side = span / abs(span) * (-1j if span.real >= 0 else 1j)
    others = [(point - start) / span for point in at.values() if point not in (start, end)]

    def clears(bend: float) -> bool:
        sign = (side * abs(span) / span).imag
        return all(
            abs(o.imag * abs(span) - sign * 2 * bend * o.real * (1 - o.real)) > _RADIUS + 4
            for o in others
            if 0 < o.real < 1
        )

    bends = (0, 30, -30, 56, -56, 84, -84)[doubles:]
    control = start + span / 2 + side * next(filter(clears, bends), 56)
    start, end = (p + (control - p) / abs(control - p) * (_RADIUS + 1) for p in (start, end))
    weights = dict.fromkeys(weight for weight in (arc.takes, arc.puts) if weight)
    return {
        "path": "M{} Q{} {}".format(*(f"{p.real:.0f},{p.imag:.0f}" for p in (start, control, end))),
        "kind": "inhibitor" if arc.inhibits else "test" if arc.takes and arc.puts else "arc",
        "weight": "/".join(map(str, weights)) if math.prod(weights) > 1 else "",
        "label": 0.36 * start + 0.48 * control + 0.16 * end + (0 if abs(span.real) > 1 else 6j),
    }

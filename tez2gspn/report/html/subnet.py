"""Draws a part of a net. Nodes outside it are dashed, as interfaces are in the paper."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean

from markupsafe import Markup

from tez2gspn.metamodels.distributions import describe
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.report.html.rendering import render

_COLUMN, _ROW, _RADIUS = 88, 92, 15
_MOST_OUTSIDERS = 4  # of one node: a host's place is touched by every vertex

_Node = Place | Transition


@dataclass(frozen=True)
class _Arc:
    """`takes` leads into the transition and `puts` out of it; both together are a test."""

    place: str
    transition: str
    takes: int
    puts: int
    inhibits: bool = False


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

    def draw(self, own: Collection[_Node], alone: bool = False) -> Markup:
        """The nodes must be of one box. `alone` makes it a file, with its own styles."""
        inside = {node.id for node in own}
        arcs: dict[_Arc, None] = {}
        for node in own:
            touching = self._arcs[node.id]
            within = [a for a in touching if {a.place, a.transition} <= inside]
            most = _MOST_OUTSIDERS * (1 if isinstance(node, Place) else 2)
            arcs |= dict.fromkeys([*within, *[a for a in touching if a not in within][:most]])
        group = next(iter(own)).group
        ends = (end for arc in arcs for end in (arc.place, arc.transition))
        nodes = [self._nodes[id_] for id_ in dict.fromkeys([*(node.id for node in own), *ends])]
        at = _positions(nodes, group, arcs)
        # A label goes on the side that fewer arcs leave by.
        downward: dict[str, float] = defaultdict(float)
        for arc in arcs:
            span = at[arc.transition] - at[arc.place]
            downward[arc.place] += span.imag / abs(span)
            downward[arc.transition] -= span.imag / abs(span)
        shapes = [
            {
                "at": at[node.id],
                "kind": _kind(node),
                "style": node.trace.pattern if node.trace and node.id in inside else "port",
                "owner": node.group if node.group != group and node.short_name != node.name else "",
                "name": node.short_name,
                "above": downward[node.id] > 0,
                "tokens": node.tokens if isinstance(node, Place) else 0,
                "title": _title(node),
            }
            for node in nodes
        ]
        size = (
            max(p.real for p in at.values()) + _COLUMN / 2 + 8,
            max(p.imag for p in at.values()) + 48,
        )
        lines = [_line(arc, at) for arc in arcs]
        return render("subnet.svg", size=size, shapes=shapes, lines=lines, alone=alone, label=group)


def _kind(node: _Node) -> str:
    if isinstance(node, Place):
        return "place"
    return "timed" if node.delay else "immediate"


def _title(node: _Node) -> str:
    text = f"{node.trace.pattern}: {node.name}" if node.trace else node.name
    if isinstance(node, Place):
        return text
    return f"{text}, {describe(node.delay) if node.delay else f'priority {node.priority}'}"


def _positions(nodes: list[_Node], group: str, arcs: Collection[_Arc]) -> dict[str, complex]:
    """The box's nodes keep their grid. Other boxes' places go below it, and their transitions
    on the nearer side."""
    home = [node for node in nodes if node.group == group]
    columns, rows = (sorted({node.position[axis] for node in home}) for axis in (0, 1))
    cells = {n.id: (columns.index(n.position[0]), rows.index(n.position[1])) for n in home}
    near = defaultdict(list)
    for arc in arcs:
        for one, other in ((arc.place, arc.transition), (arc.transition, arc.place)):
            if other in cells and one not in cells:
                near[one].append(cells[other])
    taken = set(cells.values())
    for node in (node for node in nodes if node.id in near):
        wanted, height = (fmean(cell[axis] for cell in near[node.id]) for axis in (0, 1))
        row = len(rows) if isinstance(node, Place) or 2 * height > len(rows) - 1 else -1
        free = (c for c in range(len(columns) + len(near)) if (c, row) not in taken)
        cells[node.id] = min(free, key=lambda column: abs(column - wanted)), row
        taken.add(cells[node.id])
    top = min(row for _, row in taken)
    return {
        id_: complex((column + 0.6) * _COLUMN, (row - top) * _ROW + 48)
        for id_, (column, row) in cells.items()
    }


def _line(arc: _Arc, at: dict[str, complex]) -> dict[str, object]:
    """A curve that bends just enough to clear the nodes on its way."""
    start, end = at[arc.place], at[arc.transition]
    if not arc.takes:
        start, end = end, start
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

    bends = (60, -60, 0) if arc.inhibits else (0, 30, -30, 56, -56, 84, -84)
    control = start + span / 2 + side * next(filter(clears, bends), 56)
    start, end = (p + (control - p) / abs(control - p) * (_RADIUS + 1) for p in (start, end))
    weights = dict.fromkeys(weight for weight in (arc.takes, arc.puts) if weight)
    return {
        "path": "M{} Q{} {}".format(*(f"{p.real:.0f},{p.imag:.0f}" for p in (start, control, end))),
        "kind": "inhibitor" if arc.inhibits else "test" if arc.takes and arc.puts else "arc",
        "weight": "/".join(map(str, weights)) if math.prod(weights) > 1 else "",
        "middle": (start + 2 * control + end) / 4 + (0 if abs(span.real) > 1 else 12 + 6j),
    }

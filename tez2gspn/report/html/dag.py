"""Lays out a job's DAG, with each vertex shaded by its part of the response time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from markupsafe import Markup

from tez2gspn.metamodels.application import Edge
from tez2gspn.metamodels.job import Job
from tez2gspn.report.html.rendering import render
from tez2gspn.solvers.result import JobResult, Result
from tez2gspn.support.figures import PERCENT, counted, part_of

WIDTH, HEIGHT = 164, 54
_GAP, _LANE = 14, 6  # between vertices, and for an edge that passes between them
_MOST_LANES = 2_000
_SCREENS = {"wide": 1_000, "narrow": 400}  # pixels
_MOST_SIDEWAYS = 5, 8  # the layers, and the vertices in one, of a DAG that runs left to right

_Slot = str | tuple[Edge, int]


@dataclass(frozen=True)
class _Box:
    name: str
    detail: str
    shade: float
    split: dict[str, float]
    critical: bool


def draw(job: Job, result: Result | JobResult, seconds: Mapping[str, float]) -> Markup:
    """A drawing for each width of screen. `seconds` has each vertex's part of the time."""
    assert result.response_time
    total, critical = result.response_time.mean, result.critical_path
    most, boxes = max(seconds.values()) or 1, []
    for name, v in result.vertices.items():
        life, share = sum(m.mean for m in v.phases.values()) or 1, seconds[name] / total
        part = f": {part_of(seconds[name], total)}, {PERCENT.whole(share)}" * (share >= 0.005)
        split = {phase: m.mean / life for phase, m in v.phases.items()}
        detail = counted(v.tasks, "task") + part
        boxes.append(_Box(name, detail, seconds[name] / most, split, name in critical))
    common = {"boxes": boxes, "steps": set(pairwise(critical)), "width": WIDTH, "height": HEIGHT}
    return Markup().join(
        render("dag.svg", screen=screen, **common, **_layout(job, room))
        for screen, room in _SCREENS.items()
    )


def _layout(job: Job, room: int) -> dict[str, object]:
    """The drawing's size, each vertex's corner and each edge's path, within `room` pixels."""
    depths = Counter(job.depth.values())
    most_layers, most_in_one = _MOST_SIDEWAYS
    sideways = room > 800 and len(depths) <= most_layers and max(depths.values()) <= most_in_one
    level = _levels(job, len(job.vertices) if sideways else room // (WIDTH + _GAP))
    layers, routes = _layers(job, level)
    along, across = (WIDTH, HEIGHT) if sideways else (HEIGHT, WIDTH)
    step = along + (46 if sideways else 34)
    offsets: dict[_Slot, float] = {}
    half = 0.0
    for layer in layers:
        vertices = sum(isinstance(slot, str) for slot in layer)
        left = room - vertices * (across + _GAP)
        lane = _LANE if sideways else min(_LANE, left / (len(layer) - vertices or 1))
        sizes = [across + _GAP if isinstance(slot, str) else lane for slot in layer]
        edge_of_slot, half = -sum(sizes) / 2, max(half, sum(sizes) / 2)
        for slot, size in zip(layer, sizes, strict=True):
            offsets[slot], edge_of_slot = edge_of_slot + size / 2, edge_of_slot + size

    def point(distance: float, offset: float) -> tuple[float, float]:
        x, y = round(distance + 4), round(offset + half)
        return (x, y) if sideways else (y, x)

    def path(edge: Edge) -> str:
        stops = [(level[s] if isinstance(s, str) else s[1], offsets[s]) for s in routes[edge]]
        parts = []
        for (first, a), (second, b) in pairwise(stops):
            start, end = first * step + along, second * step
            bends = (start, a), (start + 24, a), (end - 24, b), (end - 1, b)
            parts.append("{} C{} {} {}".format(*("{:g},{:g}".format(*point(*p)) for p in bends)))
        return "M" + " L".join(parts)

    return {
        "size": point((len(layers) - 1) * step + along + 4, half),
        "corners": {v: point(level[v] * step, offsets[v] - across / 2) for v in level},
        "edges": [(edge, path(edge)) for edge in routes],
    }


def _levels(job: Job, most: int) -> dict[str, int]:
    """Each vertex's layer: the last one before its consumers that has fewer than `most`."""
    height: dict[str, int] = {}
    filled: Counter[int] = Counter()
    for v in reversed(job.vertices):
        free = max((height[edge.consumer] + 1 for edge in job.outgoing[v.name]), default=0)
        while filled[free] == most:
            free += 1
        height[v.name] = free
        filled[free] += 1
    return {v.name: len(filled) - 1 - height[v.name] for v in job.vertices}


def _layers(
    job: Job, level: Mapping[str, int]
) -> tuple[list[list[_Slot]], dict[Edge, list[_Slot]]]:
    """Sugiyama's method: a long edge gets a slot in each layer that it passes, and a layer is
    sorted by the mean position of what it feeds."""
    layers: list[list[_Slot]] = [[] for _ in range(max(level.values()) + 1)]
    for name, number in level.items():
        layers[number].append(name)
    routes, fed, lanes = {}, defaultdict(list), 0
    for edge in job.edges:
        passed = range(level[edge.producer] + 1, level[edge.consumer])
        lanes += len(passed)
        slots = [(edge, number) for number in passed] if lanes <= _MOST_LANES else []
        for slot in slots:
            layers[slot[1]].append(slot)
        route: list[_Slot] = [edge.producer, *slots, edge.consumer]
        routes[edge] = route
        for before, after in pairwise(route):
            fed[before].append(after)
    position: dict[_Slot, float] = {}
    for layer in reversed(layers):
        layer.sort(key=lambda slot: fmean([position[s] for s in fed[slot]] or [0]))
        position |= {slot: (number + 0.5) / len(layer) for number, slot in enumerate(layer)}
    return layers, routes

"""Lays out a job's DAG, with each vertex shaded by its share of the time spent in containers."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from markupsafe import Markup

from tez2gspn.metamodels.application import Edge
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.report.figures import PERCENT, counted
from tez2gspn.report.html.rendering import render
from tez2gspn.solvers.result import Result

WIDTH, HEIGHT = 164, 54
_GAP, _LANE = 14, 6  # between vertices, and for an edge that passes between them
_MOST_LANES = 2_000

_Slot = str | tuple[Edge, int]


@dataclass(frozen=True)
class _Box:
    name: str
    detail: str
    x: float
    y: float
    shade: float
    split: dict[str, float]
    critical: bool


def draw(job: Job, result: Result) -> Markup:
    layers, routes = _layers(job)
    broadest = max(sum(isinstance(slot, str) for slot in layer) for layer in layers)
    downwards = len(layers) > 5 and broadest < len(layers)
    along, across = (HEIGHT, WIDTH) if downwards else (WIDTH, HEIGHT)
    step = along + (34 if downwards else 52)
    offsets: dict[_Slot, float] = {}
    for layer in layers:
        sizes = [across + _GAP if isinstance(slot, str) else _LANE for slot in layer]
        edge_of_slot = -sum(sizes) / 2
        for slot, size in zip(layer, sizes, strict=True):
            offsets[slot], edge_of_slot = edge_of_slot + size / 2, edge_of_slot + size
    half = max(map(abs, offsets.values())) + across / 2 + 4

    def point(distance: float, offset: float) -> tuple[float, float]:
        x, y = round(distance + 4, 1), round(offset + half, 1)
        return (y, x) if downwards else (x, y)

    def path(edge: Edge) -> str:
        stops = [(job.depth[s] if isinstance(s, str) else s[1], offsets[s]) for s in routes[edge]]
        parts = []
        for (first, a), (second, b) in pairwise(stops):
            start, end = first * step + along, second * step
            bends = (start, a), (start + 24, a), (end - 24, b), (end - 1, b)
            parts.append("{} C{} {} {}".format(*("{:g},{:g}".format(*point(*p)) for p in bends)))
        return "M" + " L".join(parts)

    held = {
        name: v.tasks * sum(v.phases[phase].mean for phase in PHASES[1:])
        for name, v in result.vertices.items()
    }
    total, most, critical = sum(held.values()) or 1, max(held.values()) or 1, result.critical_path
    boxes = []
    for name, v in result.vertices.items():
        life = sum(m.mean for m in v.phases.values()) or 1
        boxes.append(
            _Box(
                name,
                f"{counted(v.tasks, 'task')}, {PERCENT.plain(held[name] / total, 2)} of time",
                *point(job.depth[name] * step, offsets[name] - across / 2),
                shade=held[name] / most,
                split={phase: m.mean / life for phase, m in v.phases.items()},
                critical=name in critical,
            )
        )
    steps = set(pairwise(critical))
    edges = [(path(e), e.movement.value, (e.producer, e.consumer) in steps) for e in routes]
    canvas = point((len(layers) - 1) * step + along + 4, half)
    return render("dag.svg", size=canvas, boxes=boxes, edges=edges, width=WIDTH, height=HEIGHT)


def _layers(job: Job) -> tuple[list[list[_Slot]], dict[Edge, list[_Slot]]]:
    """Sugiyama's method: a long edge gets a slot in each layer that it passes, and a layer is
    sorted by the mean position of what feeds it."""
    layers: list[list[_Slot]] = [[] for _ in range(max(job.depth.values()) + 1)]
    for name, depth in job.depth.items():
        layers[depth].append(name)
    routes, feeds, lanes = {}, defaultdict(list), 0
    for edge in job.edges:
        passed = range(job.depth[edge.producer] + 1, job.depth[edge.consumer])
        lanes += len(passed)
        slots = [(edge, depth) for depth in passed] if lanes <= _MOST_LANES else []
        for slot in slots:
            layers[slot[1]].append(slot)
        route: list[_Slot] = [edge.producer, *slots, edge.consumer]
        routes[edge] = route
        for before, after in pairwise(route):
            feeds[after].append(before)
    position: dict[_Slot, float] = {}
    for layer in layers:
        layer.sort(key=lambda slot: fmean([position[s] for s in feeds[slot]] or [0]))
        position |= {slot: (number + 0.5) / len(layer) for number, slot in enumerate(layer)}
    return layers, routes

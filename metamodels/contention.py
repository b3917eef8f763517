"""How much longer a task takes while others work on its node.

A task's time alone is part CPU and part waiting. Where more tasks work on a node than it has cores,
the CPU part stretches. Tasks that wait leave the cores to others meanwhile, so the node is the
machine-repair model with a server for each core. For tasks that only compute, the factor is then
tasks / cores.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Protocol

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.support import limits

Points = tuple[tuple[int, float], ...]
_STRAIGHT = 1e-10
_NEGLIGIBLE = 1e-40


class _Job(Protocol):
    @property
    def vertices(self) -> tuple[Vertex, ...]: ...

    @property
    def cap(self) -> int | None: ...


def slowdown(vertex: Vertex, tasks: float) -> float:
    """The factor on the time of the vertex's tasks while this many work on each node."""
    return factor(tasks, vertex.host.physical_cores, vertex.cpu_share, vertex.crowding)


def factor(
    tasks: float, cores: float | None, cpu_share: float, crowding: tuple[float, ...] = ()
) -> float:
    """It is linear between two whole numbers of tasks, and that of one task below one."""
    low = max(math.floor(tasks), 1)
    part = max(tasks - low, 0)
    below, above = (
        _for_cores(count, cores, cpu_share) * (crowding[:count] or (1.0,))[-1]
        for count in (low, low + 1)
    )
    return below + part * (above - below)


def applies_to(vertex: Vertex) -> bool:
    """Whether there is any load that would slow the vertex's tasks."""
    computes = vertex.host.physical_cores and vertex.cpu_share
    return bool(computes or vertex.crowding) and vertex.time.mean + vertex.failure_probability > 0


def in_full_wave(job: _Job, vertex: Vertex) -> float:
    """The factor while as many of the vertex's tasks work as can, and no others."""
    return slowdown(vertex, _wave(job, vertex) / vertex.host.paid_nodes)


def most_working(host: Host, jobs: Iterable[_Job]) -> int:
    """A bound on the tasks that work on the host at once, with one of each job running."""
    tasks, sizes = 0, set()
    for job in jobs:
        own = [v for v in job.vertices if v.host.name == host.name]
        waves = sum(_wave(job, v) for v in own)
        tasks += min(waves, job.cap or waves)
        sizes |= {v.container for v in own}
    return min(tasks, _room(host, sizes))


def curve(vertex: Vertex, most: int) -> Points:
    """The factor by the tasks that work on the whole host, up to `most`. Empty where always 1."""
    host, nodes = vertex.host, vertex.host.paid_nodes
    on_a_node = -(-most // nodes)
    corners = _corners(on_a_node, host.physical_cores, vertex.cpu_share, vertex.crowding)
    points = tuple((tasks * nodes, value) for tasks, value in corners)
    return points if any(value > 1 for _, value in points) else ()


def _wave(job: _Job, v: Vertex) -> int:
    bounds = v.tasks, v.max_concurrency, job.cap, _room(v.host, {v.container})
    return min(bound for bound in bounds if bound)


def _room(host: Host, sizes: Collection[Container]) -> int:
    """A bound on the containers of these sizes that the host holds at once."""
    bounds = [limits.TOKENS]
    if host.free_cores is not None:
        bounds.append(host.free_cores // min(size.cores for size in sizes))
    if host.free_memory is not None:
        bounds.append(host.free_memory // min(size.memory for size in sizes))
    if host.nodes:
        bounds.append(sum(host.slots(size) or 0 for size in sizes))
    return min(bounds)


@lru_cache(maxsize=1024)
def _corners(most: int, cores: float | None, share: float, crowding: tuple[float, ...]) -> Points:
    """Enough points of `factor`, from 1 to `most` tasks, that it is linear between them."""

    def point(tasks: int) -> tuple[int, float]:
        return tasks, factor(tasks, cores, share, crowding)

    points = [point(tasks) for tasks in range(1, min(len(crowding) or 1, most) + 1)]
    # Beyond the crowding it is convex, so a stretch is straight if its middle is on the chord.
    ahead = [point(most)] if most > len(points) else []
    if cores and len(points) < int(cores) < most:
        ahead.append(point(int(cores)))
    while ahead:
        (low, below), (high, above) = points[-1], ahead[-1]
        middle, value = point((low + high) // 2)
        on_chord = below + (above - below) * (middle - low) / (high - low)
        if math.isclose(value, on_chord, rel_tol=_STRAIGHT):
            points.append(ahead.pop())
        else:
            ahead.append((middle, value))
    return tuple(points)


def _for_cores(tasks: int, cores: float | None, share: float) -> float:
    if not cores or tasks <= cores or not share:
        return 1.0
    if share == 1:
        return tasks / cores

    def gain(k: int) -> float:
        """The chance that k tasks want a core, over the chance that k - 1 do."""
        return share / (1 - share) * (tasks - k + 1) / min(k, cores)

    # Outwards from the likeliest k, so that nothing overflows and few terms count.
    low = high = bisect_left(range(1, tasks + 1), True, key=lambda k: gain(k) < 1)
    chances = {low: 1.0}
    while high < tasks and chances[high] > _NEGLIGIBLE:
        chances[high + 1] = chances[high] * gain(high + 1)
        high += 1
    while low > 0 and chances[low] > _NEGLIGIBLE:
        chances[low - 1] = chances[low] / gain(low)
        low -= 1
    busy = sum(min(k, cores) * chance for k, chance in chances.items()) / sum(chances.values())
    return max(tasks * share / busy, 1.0)

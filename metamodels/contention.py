"""How much longer a task takes while others work on its node.

A task's time alone is part CPU and part waiting. Where more tasks work on a node than it has cores,
the CPU part stretches. Tasks that wait leave the cores to others meanwhile, so the node is the
machine-repair model with a server for each core. For tasks that only compute, the factor is then
tasks / cores.
"""

import math

from tez2gspn.metamodels.application import Vertex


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


def _for_cores(tasks: int, cores: float | None, share: float) -> float:
    if not cores or tasks <= cores or not share:
        return 1.0
    if share == 1:
        return tasks / cores
    # The chance that k tasks want a core, up to a constant, in logarithms since it may be vast.
    odds, weights = math.log(share / (1 - share)), [0.0]
    for k in range(1, tasks + 1):
        weights.append(weights[-1] + odds + math.log((tasks - k + 1) / min(k, cores)))
    top = max(weights)
    chances = [math.exp(weight - top) for weight in weights]
    busy = sum(min(k, cores) * chance for k, chance in enumerate(chances)) / sum(chances)
    return max(tasks * share / busy, 1.0)

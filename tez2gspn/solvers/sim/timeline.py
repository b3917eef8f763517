"""One typical job, replayed from the simulator's log of firings."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tez2gspn.metamodels.net import PHASES, Net
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.tables import tabulate

MOST_TASKS = 2_000_000
_SLICES = 400


@dataclass(frozen=True)
class Timeline:
    """`tasks[vertex][phase]` is the mean count of tasks between each two `times`."""

    times: Floats
    tasks: dict[str, dict[str, Floats]]


def typical_job(net: Net, options: Options) -> Timeline:
    """The median of some jobs. The net must have measures, and no workload."""
    assert net.measures
    tables, vertices = tabulate(net), net.measures.vertices
    simulator, tasks = Simulator(tables, options), sum(v.tasks for v in vertices)
    numbers = np.arange(max(1, min(101, MOST_TASKS // tasks)))
    durations = simulator.run(blocks_of(numbers, 0, 1)).times
    median = blocks_of([np.argsort(durations)[len(numbers) // 2]], 0, 1)
    room = 4 * tasks + len(tables.order)
    while len(log := simulator.run(median, log=room).log) == room:
        room *= 2

    # A firing counts in its own slice for the part that is left of it, and in full after that.
    times = np.linspace(0, log["time"][-1], _SLICES + 1)
    position = log["time"] / times[1]
    whole = position.astype(np.intp)
    cells, size = (
        log["transition"] * np.intp(_SLICES + 2) + whole,
        len(tables.order) * (_SLICES + 2),
    )
    steps = np.bincount(cells, whole + 1 - position, size)
    steps += np.bincount(cells + 1, position - whole, size)
    fired = steps.reshape(len(tables.order), -1).cumsum(axis=1)[:, :_SLICES]

    tokens: dict[str, Floats] = defaultdict(lambda: np.zeros(_SLICES))
    for t, firings in zip(tables.order, fired, strict=True):
        for place, change in t.changes.items():
            tokens[place] += change * firings

    def count(places: tuple[str, ...]) -> Floats:
        return np.round(sum((tokens[place] for place in places), np.zeros(_SLICES)), 6)

    return Timeline(times, {v.name: {ph: count(v.phases[ph]) for ph in PHASES} for v in vertices})

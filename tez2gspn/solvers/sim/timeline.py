"""A stretch of a simulation, replayed from its log of firings: a typical job, or a mix."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tez2gspn.metamodels.measures import PHASES, Name
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Chunk, Simulator, blocks_of
from tez2gspn.solvers.sim.plan import NetWorkload
from tez2gspn.solvers.tables import Tables, tabulate

MOST_TASKS = 2_000_000
_MOST_FIRINGS = 2**23
_SLICES = 400


@dataclass(frozen=True)
class Timeline:
    """`rewards` has the mean of each of the net's rewards between each two `times`.

    For a single job, `tasks[vertex][phase]` is the mean count of tasks.
    """

    times: Floats
    rewards: Mapping[Name, Floats]
    tasks: dict[str, dict[str, Floats]]


def typical_run(net: Net, options: Options) -> Timeline:
    """The median of some jobs, or rounds of a mix. With users or arrivals, their first jobs.

    It raises `OutOfTimeError` at the time limit.
    """
    workload, tables = NetWorkload(net), tabulate(net)
    simulator = Simulator(tables, options, workload.shares)

    def run(blocks: Records, log: int = 0) -> Chunk:
        (chunk,) = simulator.each([blocks], lambda chunk: chunk, log)
        return chunk

    if any(workload.population.values()):
        block = blocks_of([0], 1, 2 * min(sum(workload.population.values()), 20))
    else:
        numbers = np.arange(max(1, min(101, MOST_TASKS // workload.tasks // len(workload.copies))))
        durations = run(blocks_of(numbers, 0, 1)).rows[:, state.DURATION]
        block = blocks_of([np.argsort(durations)[len(numbers) // 2]], 0, 1)
    room = 4 * workload.tasks + len(tables.order)
    while len(log := run(block, log=room).log) == room and (
        workload.starts_afresh or room < _MOST_FIRINGS
    ):
        room *= 4

    times = np.linspace(0, log["time"][-1], _SLICES + 1)
    tokens = _mean_tokens(tables, log, times[1])
    rewards = {
        r.name: sum((tokens[p] * c for p, c in r.terms.items()), np.full(_SLICES, r.constant))
        for r in workload.measures.rewards
    }
    tasks = {
        v.name: {p: (v.tasks * rewards["vertices", v.name, "phases", p]).round(6) for p in PHASES}
        for v in workload.measures.facts
        if not v.job
    }
    return Timeline(times, rewards, tasks)


def _mean_tokens(tables: Tables, log: Records, width: float) -> dict[str, Floats]:
    """A firing counts in its own slice for the part that is left of it, and in full after that."""
    position = log["time"] / width
    whole = position.astype(np.intp)
    cells = log["transition"] * np.intp(_SLICES + 2) + whole
    size = len(tables.order) * (_SLICES + 2)
    steps = np.bincount(cells, log["count"] * (whole + 1 - position), size)
    steps += np.bincount(cells + 1, log["count"] * (position - whole), size)
    fired = steps.reshape(len(tables.order), -1).cumsum(axis=1)[:, :_SLICES]
    tokens: dict[str, Floats] = defaultdict(lambda: np.zeros(_SLICES))
    for place in tables.net.places:
        tokens[place.id] += place.tokens
    for t, firings in zip(tables.order, fired, strict=True):
        for id_, change in t.changes.items():
            tokens[id_] += change * firings
    return tokens

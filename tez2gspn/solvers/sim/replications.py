"""Independent runs of a net that declares no jobs, each of a given number of timed firings.

Run i is the same trajectory at every length, so two lengths can be compared run by run.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tez2gspn.metamodels.net import Transition
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of

FIRST_LENGTH = 500
GROWTH = 4  # of the length, from one round to the next
LEAST_RUNS = 25

_SCOUTS = 400
_NUMBERS = 4_000_000  # in the rows of one round
_FIRINGS_IN_A_CHUNK = 200_000
_FIRINGS_IN_A_SECOND = 1e8  # more than the simulator manages
_DELAYS_IN_A_RUN = 10
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly


@dataclass(frozen=True)
class Round:
    """The rows of some runs, whose `length` in timed firings follows any warm-up."""

    length: int
    rows: Floats

    @property
    def died(self) -> Floats:
        return self.rows[:, state.DIED]

    @property
    def durations(self) -> Floats:
        return self.rows[:, state.DURATION]

    @cached_property
    def means(self) -> Floats:
        """Each run's own time averages: the tokens of places, and then the throughputs.

        Pooling the runs' times instead would favour those that fell into a slow closed class.
        """
        return self.rows[:, state.AREAS :] / np.maximum(self.durations[:, None], 1e-300)


class Replications:
    def __init__(self, simulator: Simulator, max_seconds: float) -> None:
        self._simulator, self.tables = simulator, simulator.tables
        self._most_firings = _FIRINGS_IN_A_SECOND * max_seconds
        width = len(self.tables.places) + len(self.tables.order)
        self.most = max(LEAST_RUNS, _NUMBERS // width)
        self.scouts = min(_SCOUTS, self.most)  # the first, short runs, which look for rare fates

    def run(self, first: int, count: int, length: int, warm: bool = True) -> Round:
        numbers = np.arange(first, first + count)
        # Warm-ups differ, so that the runs do not all cut a cyclic net at the same point.
        warm_ups = length * (0.5 + numbers * _GOLDEN_RATIO % 1 / 4) if warm else 0
        blocks = blocks_of(numbers, warm_ups, length)
        size = max(_FIRINGS_IN_A_CHUNK // length, 1 + count // 64)
        chunks = (blocks[start : start + size] for start in range(0, count, size))
        return Round(length, np.vstack(list(self._simulator.each(chunks, lambda c: c.rows))))

    def too_slow(self, runs: Round) -> tuple[list[Transition], bool]:
        """The transitions for which the runs were too short, and whether longer ones could do.

        Such a transition seldom fired in a run that had tokens for it, and its delay is not small
        beside that run. However steady the means look, it may yet change them all.
        """
        tables, places = self.tables, len(self.tables.places)
        index = {place.id: number for number, place in enumerate(tables.net.places)}
        alive = runs.died == 0
        means, durations = runs.means[alive], runs.durations[alive]
        slow, factors = [], []
        for column, t in enumerate(tables.order, places):
            if not t.delay:
                continue
            wanted = _DELAYS_IN_A_RUN * t.delay.mean
            short = (durations < wanted) & (means[:, column] * durations < _DELAYS_IN_A_RUN)
            for place in t.takes:
                short &= means[:, index[place]] > 0
            if short.any():
                slow.append(t)
                factors.append(wanted / max(durations[short].min(), 1e-300))
        return slow, LEAST_RUNS * runs.length * min(factors, default=0) < self._most_firings

"""Independent runs of a net that declares no jobs, and what they tell of its deadlock.

A run has a given number of timed firings. Run i is the same trajectory at every length, so two
lengths can be compared run by run.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tez2gspn.metamodels.net import Transition
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Deadlock, Measure, Result
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.sim.estimates import Ratios, never_sure
from tez2gspn.support.errors import listed

FIRST_LENGTH = 500
GROWTH = 4  # of the length, from one round to the next
LEAST_RUNS = 25

_SCOUTS = 400
_NUMBERS = 4_000_000  # in the rows of one round
_FIRINGS_IN_A_CHUNK = 200_000
_FIRINGS_IN_A_SECOND = 1e8  # more than the simulator manages
_DELAYS_IN_A_RUN = 10
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly
_QUIET = 64  # survivors are believed once they outlive the last death by this factor
_RUNS_FOR_A_CHANCE = 1_000
_FOR_EVER = 2**60


@dataclass(frozen=True)
class Runs:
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

    def run(self, first: int, count: int, length: int, warm: bool = True) -> Runs:
        numbers = np.arange(first, first + count)
        # Warm-ups differ, so that the runs do not all cut a cyclic net at the same point.
        warm_ups = length * (0.5 + numbers * _GOLDEN_RATIO % 1 / 4) if warm else 0
        blocks = blocks_of(numbers, warm_ups, length)
        size = max(_FIRINGS_IN_A_CHUNK // length, 1 + count // 64)
        chunks = (blocks[start : start + size] for start in range(0, count, size))
        return Runs(length, np.vstack(list(self._simulator.each(chunks, lambda c: c.rows))))

    def too_slow(self, runs: Runs) -> tuple[list[Transition], bool]:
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


def lifetimes(
    replications: Replications, options: Options, seen: int, certain: bool
) -> Iterator[Result]:
    """Ever better results: the chance of a deadlock, and the mean time to it if it is certain.

    A run has died within `seen` firings; `certain` says that all must.
    """
    horizon = _FOR_EVER
    warnings: tuple[str, ...] = ()
    if not certain:
        horizon, warnings = yield from _horizon(replications, seen)
    ratios = Ratios()
    while True:
        count = min(max(ratios.blocks // 2, 100), replications.most)
        runs = replications.run(ratios.blocks, count, horizon, warm=False)
        ratios.add(np.column_stack([runs.died, runs.durations]), np.ones(count))
        result = _result(ratios, replications, certain)
        yield replace(result, warnings=warnings)
        share, time = ratios.measures()
        if share.mean > 1 - 1e-12:
            precise = time.half_width <= options.precision * time.mean
        else:
            precise = (
                share.half_width <= options.precision / 2 and ratios.blocks >= _RUNS_FOR_A_CHANCE
            )
        if ratios.blocks >= options.runs if options.runs else precise:
            return


def _horizon(
    replications: Replications, seen: int
) -> Generator[Result, None, tuple[int, tuple[str, ...]]]:
    """The number of firings after which a run is taken to go on for ever, and any warning."""
    length, horizon, deaths = FIRST_LENGTH, FIRST_LENGTH, 0
    while True:
        runs = replications.run(0, replications.scouts, length, warm=False)
        if runs.died.all():
            return max(100 * length, 1_000_000), ()
        ratios = Ratios()
        ratios.add(np.column_stack([runs.died, runs.durations]), np.ones(len(runs.died)))
        source = replications.tables.net.source
        so_far = source.says(
            f"runs were followed for {length:,} firings, and more may deadlock later"
        )
        yield replace(_result(ratios, replications, certain=False), warnings=(so_far,))
        slow, in_reach = replications.too_slow(runs)
        if runs.died.sum() > deaths:
            horizon, deaths = GROWTH * length, runs.died.sum()
        if length >= max(_QUIET * horizon // GROWTH, 2 * seen) and not (slow and in_reach):
            fault = f"the runs were too short for {listed(t.name for t in slow)} to fire"
            warning = source.says(f"{fault}, so more may deadlock")
            return horizon, (warning,) if slow else ()
        length *= GROWTH


def _result(ratios: Ratios, replications: Replications, certain: bool) -> Result:
    share, time = ratios.measures()
    is_fixed, all_died = replications.tables.deterministic, share.mean > 1 - 1e-12
    if all_died and not time.mean:
        raise replications.tables.dead("no transition is enabled after 0 s")
    share = Measure(1.0) if all_died else share
    deadlock = Deadlock(
        share if certain or is_fixed else never_sure(share, ratios.blocks, 1),
        (time if is_fixed else never_sure(time, ratios.blocks, time.mean)) if all_died else None,
    )
    return Result("sim", runs=ratios.blocks, deadlock=deadlock)

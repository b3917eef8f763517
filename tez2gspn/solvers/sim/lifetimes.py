"""Simulates a net that can deadlock: the chance of that, and the mean time if it is certain."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Deadlock, Measure, Result
from tez2gspn.solvers.sim.estimates import Ratios, never_sure
from tez2gspn.solvers.sim.replications import FIRST_LENGTH, GROWTH, Replications
from tez2gspn.support.errors import listed

_QUIET = 64  # survivors are believed once they outlive the last death by this factor
_LEAST_RUNS = 1_000
_FOR_EVER = 2**60


def lifetimes(
    replications: Replications, options: Options, seen: int, certain: bool
) -> Iterator[Result]:
    """Ever better results. A run has died within `seen` firings; `certain` says that all must."""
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
            precise = share.half_width <= options.precision / 2 and ratios.blocks >= _LEAST_RUNS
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
        fault = "the net is dead: no transition is enabled after 0 s"
        raise replications.tables.net.source.error(
            fault, "check its initial marking and arc weights"
        )
    share = Measure(1.0) if all_died else share
    deadlock = Deadlock(
        share if certain or is_fixed else never_sure(share, ratios.blocks, 1),
        (time if is_fixed else never_sure(time, ratios.blocks, time.mean)) if all_died else None,
    )
    return Result("sim", runs=ratios.blocks, deadlock=deadlock)

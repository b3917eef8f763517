"""Simulates a net that declares no jobs: mean tokens and throughputs, or the time to deadlock.

Nothing says how long such a net takes to forget its initial marking. So the work goes in rounds
of independent blocks, each round with a longer warm-up and run than the last, until one is
precise enough and agrees with the round before it.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count
from time import perf_counter

import numpy as np

from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.jit import Records
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Deadlock, Measure, Result
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import OutOfTimeError, Simulator, blocks_of
from tez2gspn.solvers.sim.estimates import Ratios
from tez2gspn.solvers.tables import tabulate
from tez2gspn.support.errors import listed, option

FLOOR = 1e-3
"""The precision holds for the throughputs that are at least this share of the largest."""

_BLOCKS = 24
_FIRST_LENGTH = 20_000
_PATIENCE = 3  # rounds that a drifting mean gets once the throughputs are precise
_LONGEST_LIFE = 5_000_000


def simulate_steady(net: Net, options: Options) -> Result:
    simulator = Simulator(tabulate(net), options)
    results: list[Result] = []  # the latest is the best
    warnings = []
    try:
        _rounds(simulator, options, results)
    except OutOfTimeError:
        fault = f"the simulation had not settled after {options.max_seconds:g} s"
        remedy = f"raise {option('max_seconds')}, and check that the net is bounded"
        if not results:
            raise net.source.error(fault, remedy) from None
        warnings.append(net.source.says(fault, remedy))
    if silent := [name for name, rate in results[-1].transitions.items() if rate.mean == 0]:
        warnings.append(net.source.says(f"after the warm-up, {listed(silent)} never fired"))
    seconds = perf_counter() - simulator.started
    return replace(results[-1], solve_seconds=seconds, warnings=(*results[-1].warnings, *warnings))


def _rounds(simulator: Simulator, options: Options, results: list[Result]) -> None:
    tables = simulator.tables
    places = len(tables.places)
    length = max(_FIRST_LENGTH, options.runs // _BLOCKS + 1 if options.runs else 0)
    previous: tuple[Floats, Floats] | None = None
    patience = _PATIENCE
    for number in count():
        # Warm-ups differ, so that the blocks do not all cut a cyclic net at the same point.
        chunks = (
            blocks_of([number * _BLOCKS + i], length // 2 + i * length // (2 * _BLOCKS), length)
            for i in range(_BLOCKS)
        )
        rows = np.vstack(list(simulator.each(chunks, lambda chunk: chunk.rows)))
        if rows[:, state.DIED].any():
            return _lifetimes(simulator, options, results, max(_LONGEST_LIFE, 100 * length))
        ratios = Ratios()
        ratios.add(rows[:, state.AREAS :], rows[:, state.DURATION])
        measures = ratios.measures()
        by_name = tables.by_name(measures[:places], measures[places:])
        results[:] = [Result("sim", runs=_BLOCKS * length, **by_name)]

        means, widths = ratios.intervals()
        rates, rate_widths = means[places:], widths[places:]
        counted = rates >= FLOOR * rates.max()
        shortfall = (rate_widths[counted] / (options.precision * rates[counted])).max() ** 2
        options.progress("simulating", min(1, 1 / shortfall) if shortfall else 1)
        if options.runs:
            break
        if previous and shortfall <= 1:
            slack = 2 * (widths + previous[1]) + options.precision * np.maximum(means, 1e-3) / 2
            moving = np.flatnonzero(np.abs(means - previous[0]) > slack)
            patience -= 1
            if not len(moving):
                break
            if patience < 0:
                names = [node.name for node in (*tables.net.places, *tables.order)]
                drifting = listed(names[index] for index in moving)
                fault = f"the means of {drifting} still change with the length of the run"
                warning = tables.net.source.says(fault, "check that the net is bounded")
                results[-1] = replace(results[-1], warnings=(warning,))
                break
        previous, length = (means, widths), int(length * min(max(1.2 * shortfall, 2), 8))
    return None


def _lifetimes(simulator: Simulator, options: Options, results: list[Result], longest: int) -> None:
    """Run the net from its initial marking until it dies, many times."""
    width = len(simulator.tables.places) + len(simulator.tables.order)

    def chunks() -> Iterator[Records]:
        first = 0
        while True:
            size = max(1, min(first // 4, 2_000_000 // width))
            yield blocks_of(np.arange(first, first + size) + 2**40, 0, longest)
            first += size

    ratios = Ratios()
    with closing(simulator.each(chunks(), lambda chunk: chunk.rows)) as all_rows:
        for rows in all_rows:
            ratios.add(rows[:, [state.DIED, state.DURATION]], np.ones(len(rows)))
            share, time = ratios.measures()
            certain = share.mean > 1 - 1e-12
            deadlock = Deadlock(Measure(1.0) if certain else share, time if certain else None)
            results[:] = [Result("sim", runs=ratios.blocks, deadlock=deadlock)]
            # A survivor costs a whole `longest`, so the chance alone is found to 10 points.
            precise = (
                time.half_width <= options.precision * time.mean
                if certain
                else share.half_width <= 0.1
            )
            if ratios.blocks >= (options.runs or 100) and (options.runs or precise):
                return

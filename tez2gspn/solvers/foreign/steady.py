"""Simulates a net that declares no jobs: mean tokens and throughputs, or its deadlock.

Nothing says how long such a net takes to forget its initial marking, or whether it ever does. So
the work goes in rounds of independent runs, each round longer than the last, until two agree and
the last is precise enough. The first rounds have many runs, to find the fates that are rare.

The first round has 400 runs of 500 firings, and each is four times as long as the one before. They
end only when a run has at least 32,000 firings and ten delays of any slow transition, every
transition that still fires can do so for ever, and no place still gains a tenth in a round. A place
that grows with no bound in the net's structure gets no mean from half a million firings on, and
means that still drift after 2 million get a warning. A measure that came out alike in every run has
an interval of 0 only if the structure or the Markov chain shows that it cannot vary.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from time import perf_counter
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.solvers.foreign.invariants import constant_nodes, repeatable
from tez2gspn.solvers.foreign.replications import (
    FIRST_LENGTH,
    GROWTH,
    LEAST_RUNS,
    Replications,
    Runs,
    lifetimes,
)
from tez2gspn.solvers.options import Options, TimeRanOut
from tez2gspn.solvers.result import Result
from tez2gspn.solvers.rewards import Floats, measures_of
from tez2gspn.solvers.sim.blocks import OutOfTimeError, Simulator
from tez2gspn.solvers.sim.estimates import Ratios, intervals, never_sure
from tez2gspn.solvers.tables import tabulate
from tez2gspn.support.errors import listed, option

FLOOR = 1e-3
"""The precision holds for the throughputs that are at least this share of the largest."""

Flags: TypeAlias = NDArray[np.bool_]

_LEAST_LENGTH = 32_000
_PATIENCE = 2_000_000  # the length at which a mean that still moves is given up


def simulate_steady(net: Net, options: Options, chain: Result | None, limit: float) -> Result:
    """`chain` solves the net with exponential times. `limit` is the user's, in seconds."""
    simulator = Simulator(tabulate(net), options)
    result = None
    try:
        for better in _Rounds(Replications(simulator, limit), options, chain).results():
            result = better
    except OutOfTimeError:
        fault = f"the simulation had not settled after {limit:g} s"
        remedy = f"raise {option('max_seconds')}"
        if not result:
            raise net.source.error(fault, remedy) from None
        result = replace(result, warnings=(TimeRanOut(net.source, fault, remedy), *result.warnings))
    assert result
    return replace(result, solve_seconds=perf_counter() - simulator.started)


class _Rounds:
    """In its arrays, a column is a place's mean tokens or else a transition's throughput."""

    def __init__(self, replications: Replications, options: Options, chain: Result | None) -> None:
        self._replications, self._options, self._chain = replications, options, chain
        self._tables = tables = replications.tables
        self._nodes: tuple[Place | Transition, ...] = (*tables.net.places, *tables.order)
        self._is_place = np.arange(len(self._nodes)) < len(tables.places)
        self._constants = constant_nodes(tables.net)
        lasting = repeatable(tables.net)
        self._repeatable = np.array([node.id in lasting for node in self._nodes])
        self._rounds: list[Runs] = []

    def results(self) -> Iterator[Result]:
        """Ever better results."""
        options, replications = self._options, self._replications
        length = last = max(_LEAST_LENGTH, (options.runs or 0) // LEAST_RUNS + 1)
        while length >= GROWTH * FIRST_LENGTH:
            length = -(-length // GROWTH)
        count = replications.scouts
        while True:
            self._rounds.append(runs := replications.run(0, count, length))
            if runs.died.any():
                dead = self._chain and self._chain.deadlock
                yield from lifetimes(replications, options, 2 * length, bool(dead and dead.time))
                return
            means, widths = intervals(runs.means)
            yield self._result(means, widths)
            options.progress("simulating", 1 / max(1, self._shortfall(means, widths)))
            slow, in_reach = replications.too_slow(runs)
            is_settled = length >= _PATIENCE or not self._moving().any()
            if length >= last and options.runs:
                return
            if length >= last and is_settled and not (slow and in_reach):
                if self._shortfall(means, widths) <= 1:
                    return
                if short := self._long_enough(means, widths):
                    yield from self._more_runs(short, means, widths)
                    return
            if len(self._rounds) > 1 and not self._fateful(self._rounds[-2]).any():
                count = max(LEAST_RUNS, count // GROWTH)
            length *= GROWTH

    def _gains(self, earlier: Runs) -> Floats:
        """How much higher each run's means are in the last round than in an earlier one."""
        means = self._rounds[-1].means
        return means - earlier.means[: len(means)]

    def _fateful(self, earlier: Runs) -> Flags:
        """The columns in which runs differ for good, as they do between closed classes."""
        means = self._rounds[-1].means
        spread = means.var(axis=0)
        differs = spread > (1e-9 * means.mean(axis=0)) ** 2
        return np.asarray(differs & (self._gains(earlier).var(axis=0) < spread / 2))

    def _moving(self) -> Flags:
        """The columns whose means changed from the round before by more than chance.

        So must the throughput of a transition that still fires, but cannot do so for ever.
        """
        if len(self._rounds) < 2:
            return np.zeros(len(self._nodes), np.bool_)
        gains, widths = intervals(self._gains(self._rounds[-2]))
        means = np.abs(self._rounds[-1].means.mean(axis=0))
        # A full place that drains slowly changes little beside what it holds.
        sizes = np.where(self._is_place, np.minimum(means, 1), means)
        slack = 2 * widths + min(self._options.precision, 0.01) * sizes / 2 + 1e-9 * means
        fading = ~self._is_place & ~self._repeatable & (means > 0)
        changed = np.abs(gains) > slack + 1e-9 * self._is_place
        return np.asarray(fading | self._switching() | self._filling() | changed)

    def _filling(self) -> Flags:
        """The places that gain much in the last round, and surely gained over the last two.

        A queue near its capacity varies so much that one round's gain looks like chance.
        """
        if len(self._rounds) < 3:
            return np.zeros(len(self._nodes), np.bool_)
        gains, widths = intervals(self._gains(self._rounds[-3]))
        before, now = (runs.means.mean(axis=0) for runs in self._rounds[-2:])
        return np.asarray(self._is_place & (gains > widths) & (now > 1.1 * before + 0.1))

    def _switching(self) -> Flags:
        """The columns in which runs seem to differ for good, yet ever more of them change over.

        Within a closed class, the change from one round to the next would shrink.
        """
        if len(self._rounds) < 3:
            return np.zeros(len(self._nodes), np.bool_)
        first, second, third = (
            runs.means[: len(self._rounds[-1].rows)] for runs in self._rounds[-3:]
        )
        before = np.maximum((second - first).var(axis=0), 1e-3 * third.var(axis=0))
        return np.asarray(self._fateful(self._rounds[-2]) & ((third - second).var(axis=0) > before))

    def _shortfall(self, means: Floats, widths: Floats) -> float:
        """How many times the work it would take for the throughputs to be precise."""
        counted = ~self._is_place & (means >= FLOOR * means[~self._is_place].max())
        return float((widths[counted] / (self._options.precision * means[counted])).max() ** 2)

    def _long_enough(self, means: Floats, widths: Floats) -> Runs | None:
        """The shortest round of which more runs would bring the precision, if there is one."""
        for earlier in self._rounds[:-1]:
            left = np.where(self._fateful(earlier), intervals(self._gains(earlier))[1], widths)
            if self._shortfall(means, left) < 0.8:
                return earlier
        return None

    def _more_runs(self, short: Runs, means: Floats, widths: Floats) -> Iterator[Result]:
        """A two-level Monte Carlo estimate: many short runs weigh the closed classes, and the
        few long ones tell how far a short run is off."""
        fateful, ratios = self._fateful(short), Ratios()
        gains, gain_widths = intervals(self._gains(short))
        while (shortfall := self._shortfall(means, widths)) > 1:
            self._options.progress("simulating", 1 / shortfall)
            count = min(max(2 * len(short.rows), ratios.blocks // 4), self._replications.most)
            runs = self._replications.run(len(short.rows) + ratios.blocks, count, short.length)
            if runs.died.any():
                yield from lifetimes(self._replications, self._options, 2 * short.length, False)
                return
            ratios.add(runs.means, np.ones(count))
            short_means, short_widths = ratios.intervals()
            means = np.where(fateful, short_means + gains, means)
            widths = np.where(fateful, np.hypot(short_widths, gain_widths), widths)
            yield self._result(means, widths, ratios.blocks * short.length)

    def _result(self, means: Floats, widths: Floats, more_firings: int = 0) -> Result:
        runs, tables, chain = self._rounds[-1], self._tables, self._chain
        known = {**chain.places, **chain.transitions} if chain else {}
        slow = [t.name for t in self._replications.too_slow(runs)[0]]
        samples = 3 if slow else self._replications.scouts  # runs that are too short prove nothing
        # A transition that never fired might have done so once in a run, even in the shortest.
        firing = self._replications.scouts / len(runs.rows) / float(runs.durations.min() or 1)
        measures = []
        for node, measure in zip(self._nodes, measures_of(means, widths), strict=True):
            is_known = node.name in known and math.isclose(known[node.name].mean, measure.mean)
            if not (tables.deterministic or is_known or node.id in self._constants):
                unit = 1 if isinstance(node, Place) else firing
                measure = never_sure(measure, samples, max(measure.mean, unit))
            measures.append(measure)
        by_name = tables.by_name(measures[: len(tables.places)], measures[len(tables.places) :])
        # In a short run, a queue that is still filling looks the same as one that never stops.
        growing = self._named(self._growing()) if runs.length >= _PATIENCE // GROWTH else []
        places = {name: m for name, m in by_name["places"].items() if name not in growing}
        return Result(
            "sim",
            places=places,
            transitions=by_name["transitions"],
            runs=len(runs.rows) * runs.length + more_firings,
            warnings=tuple(self._warnings(means, slow)),
        )

    def _growing(self) -> Flags:
        """The places that rose in each of the last rounds, at least as a random walk does."""
        growing = self._is_place & self._moving() & (len(self._rounds) > 3)
        for earlier, later in pairwise(runs.means.mean(axis=0) for runs in self._rounds[-3:]):
            growing &= later > 1.3 * earlier
        return np.asarray(growing & self._repeatable)

    def _warnings(self, means: Floats, slow: list[str]) -> Iterator[str]:
        source, longer = self._tables.net.source, f"raise {option('runs')}, or leave it out"
        remedy = longer if self._options.runs else ""
        if (growing := self._growing()).any():
            fault = (
                f"the tokens of {listed(self._named(growing))} keep growing, and may have no mean"
            )
            bound = "if the net is unbounded, limit them with an inhibitor arc"
            yield source.says(fault, bound)
        if (moving := self._moving() & ~growing).any():
            fault = f"the means of {listed(self._named(moving))} still change with the run's length"
            yield source.says(f"{fault}, so they are no steady state", remedy)
        if slow:
            fault = f"the runs were too short for the slow {listed(slow)} to fire often"
            yield source.says(f"{fault}, so the long-run means may be quite different", remedy)
        never = ~self._is_place & (means == 0)
        marked = {node.id for node, mean in zip(self._nodes, means, strict=True) if mean > 0}
        is_fed = [isinstance(t, Transition) and marked >= t.takes.keys() for t in self._nodes]
        pending = never & ~self._repeatable & is_fed
        if final := [name for name in self._named(pending) if name not in slow]:
            fault = f"{listed(final)} may yet fire, which cannot be undone"
            yield source.says(f"{fault}, and the means hold until then")
        if silent := [name for name in self._named(never & ~pending) if name not in slow]:
            yield source.says(f"after the warm-up, {listed(silent)} never fired")

    def _named(self, columns: Flags) -> list[str]:
        return [self._nodes[column].name for column in np.flatnonzero(columns)]

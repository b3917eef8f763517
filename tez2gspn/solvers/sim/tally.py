"""Turns the blocks of a simulation into measures with intervals, and says when they will do."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tez2gspn.metamodels.measures import Name, on_time_of, owner_of, throughput_of
from tez2gspn.solvers.histogram import Histogram
from tez2gspn.solvers.options import Deadline, Options
from tez2gspn.solvers.result import Measure, Result, result_of
from tez2gspn.solvers.rewards import Floats, Rewards
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Chunk
from tez2gspn.solvers.sim.estimates import Ratios, never_sure
from tez2gspn.solvers.sim.plan import LEAST_BLOCKS, LEAST_LONG_BLOCKS, NetWorkload
from tez2gspn.solvers.sim.rare_events import RareEvents
from tez2gspn.solvers.tables import Tables

_FOR_PERCENTILES = 1000  # jobs


@dataclass(frozen=True)
class BlockSums:
    """Each block's numerator and denominator of every measure, and each primary name's times."""

    numerators: Floats
    denominators: Floats
    times: list[Floats]


class Tally:
    """Its columns are the jobs on time, the spans' times, the throughputs, rewards and nodes."""

    def __init__(self, tables: Tables, workload: NetWorkload, options: Options) -> None:
        self._tables, self._options, self._measures = tables, options, workload.measures
        self._rewards, primary = Rewards(tables.net, self._measures), self._measures.primary
        self._deadlines = [options.deadline_of(owner_of(name)) for name in primary]
        self._ratios, self._histograms = Ratios(), [Histogram() for _ in primary]
        self._rare_events = RareEvents(workload)
        self._precise = 0.0
        self._ended = np.zeros(len(primary), np.int64)
        # A divisor is a column of the spans' counts, or the duration, which follows them.
        column: dict[Name | None, int] = {n: i for i, n in enumerate(self._measures.names)}
        self._nodes = len(tables.net.nodes) if options.every_node else 0
        self._divisors = [
            *range(len(primary)),
            *column.values(),
            *[-1] * len(primary),
            *(column.get(reward.per, -1) for reward in self._measures.rewards),
            *[-1] * self._nodes,
        ]

    @property
    def jobs(self) -> int:
        return int(self._ended.sum())

    @property
    def blocks(self) -> int:
        return self._ratios.blocks

    def sum_up(self, chunk: Chunk) -> BlockSums:
        """This runs on the worker threads."""
        rows, names = chunk.rows, len(self._measures.names)
        duration, totals, counts = (
            rows[:, state.DURATION],
            rows[:, -2 * names : -names],
            rows[:, -names:],
        )
        if not duration.sum() > 0:
            raise self._tables.net.source.error("the job takes no time", "give it a timed step")
        times, on_time = [], []
        by_name = chunk.times["time"]
        if len(self._deadlines) > 1:
            by_name = by_name[np.argsort(chunk.times["name"], kind="stable")]
        ends = np.cumsum([0, *counts[:, : len(self._deadlines)].sum(axis=0)]).astype(np.intp)
        for number, deadline in enumerate(self._deadlines):
            times.append(by_name[ends[number] : ends[number + 1]])
            starts = (np.cumsum(counts[:, number]) - counts[:, number]).astype(np.intp)
            is_on_time = times[-1] <= (deadline.limit if deadline else 0)
            on_time.append(np.add.reduceat(is_on_time, starts, dtype=np.float64))
        nodes = rows[:, state.AREAS :]
        rewards = self._rewards.integrals(nodes, duration)
        sums = *on_time, totals, counts[:, : len(times)], rewards, nodes[:, : self._nodes]
        divisors = np.column_stack([counts, duration])[:, self._divisors]
        return BlockSums(np.column_stack(sums), divisors, times)

    def add(self, sums: BlockSums) -> None:
        self._ratios.add(sums.numerators, sums.denominators)
        self._ended += [len(times) for times in sums.times]
        for histogram, times in zip(self._histograms, sums.times, strict=True):
            histogram.add(times)

    @property
    def is_precise(self) -> bool:
        """Whether the intervals are as narrow as was asked for, and rest on enough blocks."""
        return self.blocks >= LEAST_LONG_BLOCKS and self._precise >= 1

    def done(self, least: int, is_long: bool = False) -> float:
        """The share of the work that is done, as far as can be told; 1 or more means stop."""
        blocks, count = self.blocks / LEAST_BLOCKS, len(self._deadlines)
        enough = min(blocks, self.jobs / max(least, 1))
        if self.blocks < 2:
            return enough
        deciding = self._options.until_decided and any(self._deadlines)
        measures, precise, missed = self._ratios.measures(slice(2 * count)), math.inf, 0.0
        for number, deadline in enumerate(self._deadlines):
            on_time, response = measures[number], measures[count + number]
            width, wanted = response.half_width, self._options.precision * response.mean
            if self._rare_events.primary_varies:
                width = never_sure(response, int(self._ended[number]), response.mean).half_width
            if deciding and not deadline:
                continue
            if deciding and deadline:
                width, wanted, late = self._against(deadline, response, on_time, number)
                # A short run of a queue errs on the fast side, so a plain miss is believed at once.
                missed = blocks if late > 2 * width else missed
            precise = min(precise, (wanted / width) ** 2 if width else 1)
        self._precise = precise
        if is_long:  # fewer blocks will do, for an interval that is narrower in proportion
            early = self.blocks / LEAST_LONG_BLOCKS, self.jobs / _FOR_PERCENTILES, precise * blocks
            enough = max(enough, min(early))
        return max(missed, min(enough, precise))

    def _against(
        self, deadline: Deadline, response: Measure, on_time: Measure, number: int
    ) -> tuple[float, float, float]:
        """The interval of what decides a deadline, the one that will do, and how late it is."""
        precision = self._options.precision
        width, wanted = response.half_width, precision * response.mean
        late = response.mean - deadline.seconds
        if deadline.percentile:
            # The share of jobs on time says on which side of the deadline the percentile is.
            share = deadline.percentile / 100
            independent = 1.96 * math.sqrt(share * (1 - share) / self._ended[number])
            width = max(on_time.half_width, independent)
            wanted, late = 10 * precision * share * (1 - share), share - on_time.mean
        # Twice the interval, because the test is made again after every chunk.
        return width, max(wanted, abs(late) / 2), late

    def values(self, exact: bool) -> dict[Name, Measure]:
        """What the net declares, by name."""
        declared, primary = self._measures, self._measures.primary
        measures = self._ratios.measures(exact=exact)
        names = *declared.names, *map(throughput_of, primary), *(r.name for r in declared.rewards)
        values = dict(zip(names, measures[len(primary) :], strict=False))
        ended = dict(zip(primary, self._ended.tolist(), strict=True))
        values = values if exact else self._rare_events.widened(values, ended)
        for name, deadline, share, jobs in zip(
            primary, self._deadlines, measures, self._ended.tolist(), strict=False
        ):
            if deadline:
                # Where all jobs or none were on time, the rule of three gives the interval.
                is_sure = exact or share.half_width != 0
                values[on_time_of(name)] = share if is_sure else Measure(share.mean, 3 / jobs)
        return values

    def result(self, exact: bool) -> Result:
        histograms = dict(zip(self._measures.primary, self._histograms, strict=True))
        measures = self._ratios.measures(exact=exact)
        nodes = measures[len(measures) - self._nodes :]
        places = len(self._tables.places)
        return replace(
            result_of("sim", self.values(exact), self._measures, histograms),
            **self._tables.by_name(nodes[:places], nodes[places:]),
            runs=self.jobs,
        )

"""Simulates a net that declares jobs, until its response time is known well enough.

Intervals come from independent blocks, each started from the initial marking. Without a workload
jobs are independent anyway. With open arrivals a block runs on until the queue is empty, which is
a regeneration point. With users the queue may never empty, so a block drops a warm-up.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from tez2gspn.metamodels.net import Measures, Net
from tez2gspn.solvers.histogram import Histogram
from tez2gspn.solvers.jit import Records
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.queues import overloaded
from tez2gspn.solvers.result import Measure, ResponseTime, Result
from tez2gspn.solvers.rewards import Floats, Rewards
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Chunk, OutOfTimeError, Simulator, blocks_of
from tez2gspn.solvers.sim.estimates import Ratios
from tez2gspn.solvers.tables import tabulate
from tez2gspn.support.errors import option

_LEAST_BLOCKS = 24
_TASKS_IN_A_BLOCK = 1_000
_TASKS_IN_A_CHUNK = 400_000


@dataclass(frozen=True)
class _Plan:
    """In jobs: a block's warm-up and length, and the least before the interval is trusted."""

    warm_up: int
    length: int
    least: int
    tasks: int
    queued: bool


def simulate_jobs(net: Net, measures: Measures, options: Options) -> Result:
    submit = next((t for t in net.transitions if t.id == measures.submit), None)
    is_open = submit is not None and not submit.takes
    simulator = Simulator(tabulate(net), options, drains=is_open)
    exact = simulator.tables.deterministic and not submit
    tasks = sum(v.tasks + 1 for v in measures.vertices) + 1
    length = max(1, _TASKS_IN_A_BLOCK // tasks)
    # Percentiles need more jobs than a mean does, so run a thousand where that is cheap.
    plan = _Plan(0, length, min(1000, 2_000_000 // tasks), tasks, queued=submit is not None)
    if exact:
        plan = replace(plan, length=1)
    elif submit and is_open:
        load = _load(net, measures, 1 / submit.delay.mean if submit.delay else math.inf, options)
        plan = replace(plan, least=math.ceil(1000 / (1 - load) ** 2))
    elif submit:
        # A queue of N users forgets where it started in about N jobs.
        warm_up = 10 + 5 * sum(p.tokens for p in net.places if p.id in submit.takes)
        plan = replace(plan, warm_up=warm_up, length=max(length, 2 * warm_up))
    if options.runs:
        plan = replace(plan, length=max(1, min(plan.length, options.runs // _LEAST_BLOCKS)))

    tally = _Tally(simulator, measures, options)
    runs = options.runs or (1 if exact else None)
    warnings = []
    try:
        with closing(simulator.each(_chunks(plan, runs), tally.digest)) as digests:
            for digest in digests:
                tally.add(*digest)
                done = tally.jobs / runs if runs else tally.done(plan.least)
                options.progress("simulating", min(done, 1))
                if done >= 1:
                    break
    except OutOfTimeError:
        if not tally.jobs:
            raise net.source.error(
                f"the simulation had no result after {options.max_seconds:g} s",
                f"raise {option('max_seconds')}, or use {option('engine', 'fluid')}",
            ) from None
        warnings.append(
            net.source.says(
                f"the simulation was ended after {options.max_seconds:g} s and {tally.jobs:,} "
                "jobs, with the interval reached by then",
                f"raise {option('max_seconds')} for a narrower one",
            )
        )
    if tally.per_job.blocks < 2 and not exact:
        warnings.append(net.source.says("so few jobs give no interval", "simulate more"))
    seconds = perf_counter() - simulator.started
    return replace(tally.result(exact), solve_seconds=seconds, warnings=tuple(warnings))


def _chunks(plan: _Plan, runs: int | None) -> Iterator[Records]:
    """Blocks in chunks that grow by a quarter of what went before, whatever the threads."""
    most = max(1, _TASKS_IN_A_CHUNK // (plan.tasks * (plan.warm_up + plan.length)))
    first = max(_LEAST_BLOCKS, plan.least // plan.length + 1) // 2 + 1
    total = math.inf if runs is None else -(-runs // plan.length)
    block = 0
    while block < total:
        count = min(most, max(first if block <= first else 1, block // 4), total - block)
        numbers = np.arange(block, block + count, dtype=np.int64)
        length = (
            plan.length if runs is None else np.minimum(plan.length, runs - numbers * plan.length)
        )
        # Job j has the same seed in any plan, so that sweeps share their random numbers.
        yield blocks_of(numbers * (2**32 if plan.queued else plan.length), plan.warm_up, length)
        block += int(count)


def _load(net: Net, measures: Measures, rate: float, options: Options) -> float:
    """The arrival rate as a share of the capacity, from the same net with no queue."""
    saturated = tuple(
        replace(t, takes={p: w for p, w in t.takes.items() if p != measures.queue})
        for t in net.transitions
        if t.id != measures.submit
    )
    alone = replace(measures, submit=None, queue=None)
    net = replace(net, transitions=saturated, measures=alone)
    for precision in (0.01, 0.001):
        wanted = replace(options, precision=precision, runs=None, deadline=None, every_node=False)
        service = simulate_jobs(net, alone, wanted).response_time or Measure(math.nan)
        if abs(1 / rate - service.mean) > 2 * service.half_width:
            break
    if not rate * (service.mean + service.half_width) < 1:
        raise overloaded(net.source, rate, service.mean)
    return rate * service.mean


class _Tally:
    def __init__(self, simulator: Simulator, measures: Measures, options: Options) -> None:
        self._tables, self._options = simulator.tables, options
        self._rewards = Rewards(simulator.tables.net, measures)
        self.jobs = 0
        self.per_job, self._per_second, self._histogram = Ratios(), Ratios(), Histogram()

    def digest(self, chunk: Chunk) -> tuple[Floats, ...]:
        """The sums that are wanted of each block. This runs on the worker threads."""
        rows, tables, deadline = chunk.rows, self._tables, self._options.deadline
        jobs, duration = rows[:, state.JOBS], rows[:, state.DURATION]
        nodes_end = rows.shape[1] - tables.milestones
        areas = rows[:, state.AREAS : state.AREAS + len(tables.places)]
        starts = (np.cumsum(jobs) - jobs).astype(np.intp)
        on_time = chunk.times <= (deadline.limit if deadline else 0)
        per_job = (
            np.add.reduceat(chunk.times, starts),
            np.add.reduceat(on_time, starts, dtype=np.float64),
            rows[:, nodes_end:],
            self._rewards.seconds.of(areas, duration),
        )
        nodes = rows[:, state.AREAS : nodes_end if self._options.every_node else 0]
        per_second = (jobs, nodes, self._rewards.shares.of(areas, duration))
        return np.column_stack(per_job), jobs, np.column_stack(per_second), duration, chunk.times

    def add(
        self, per_job: Floats, jobs: Floats, per_second: Floats, duration: Floats, times: Floats
    ) -> None:
        if not duration.sum() > 0:
            raise self._tables.net.source.error("the job takes no time", "give it a timed step")
        self.jobs += len(times)
        self.per_job.add(per_job, jobs)
        self._per_second.add(per_second, duration)
        self._histogram.add(times)

    def done(self, least: int) -> float:
        """The share of the work that is done, as far as can be told; 1 or more means stop."""
        blocks = self.per_job.blocks / _LEAST_BLOCKS
        enough = min(blocks, self.jobs / max(least, 1))
        if self.per_job.blocks < 2:
            return enough
        response, on_time = self.per_job.measures(slice(2))
        precision, deadline = self._options.precision, self._options.deadline
        width, wanted = response.half_width, precision * response.mean
        if deadline and deadline.percentile:
            # The share of jobs on time says on which side of the deadline the percentile is.
            share = deadline.percentile / 100
            independent = 1.96 * math.sqrt(share * (1 - share) / self.jobs)
            width = max(on_time.half_width, independent)
            wanted, late = 10 * precision * share * (1 - share), share - on_time.mean
        elif deadline:
            late = response.mean - deadline.seconds
        if deadline:
            # Twice the interval, because the test is made again after every chunk.
            wanted = max(wanted, abs(late) / 2)
            # A short run of a queue errs on the fast side, so a plain miss is believed at once.
            enough = blocks if late > 2 * width else enough
        return min(enough, (wanted / width) ** 2 if width else 1)

    def result(self, exact: bool) -> Result:
        tables = self._tables
        response, _, *per_job = self.per_job.measures(exact=exact)
        throughput, *per_second = self._per_second.measures(exact=exact)
        places = len(tables.places) if self._options.every_node else 0
        nodes = places + len(tables.order) if places else 0
        percentiles = [self._histogram.percentile(percent) for percent in (50, 95, 99)]
        result = self._rewards.result(
            "sim",
            ResponseTime(response.mean, response.half_width, *percentiles),
            throughput,
            shares=per_second[nodes:],
            seconds=per_job[tables.milestones :],
            milestones=per_job[: tables.milestones],
        )
        return replace(
            result,
            **tables.by_name(per_second[:places], per_second[places:nodes]),
            runs=self.jobs,
            _histogram=self._histogram,
        )

"""Whether open arrivals can be carried, and how long their queue takes to settle."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tez2gspn.metamodels.measures import Name
from tez2gspn.metamodels.net import Net, Transition
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.queues import OverloadedError, overloaded
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.sim.plan import Sources

_PILOT_BLOCKS = 8
_PILOT_TASKS = 20_000_000  # in the longest round


def settling(
    simulator: Simulator,
    sources: Sources,
    options: Options,
    simulate: Callable[[Net, Options], Result],
) -> float:
    """About how many jobs go by until the queue is forgotten: 1 / (1 - load)² for one server."""
    if len(sources.submit) > 1:
        return _by_pilot_runs(simulator, sources)
    ((name, submit),) = sources.open.items()
    rate, net = _rate(submit), _saturated(sources, name)
    for precision in (0.01, 0.001):
        wanted = replace(options, precision=precision, runs=None, deadlines=(), every_node=False)
        result = simulate(net, wanted)
        most = next(iter(result.jobs.values()), result).throughput or Measure(math.nan)
        if abs(rate - most.mean) > 2 * most.half_width:
            break
    if not rate < (most.mean - most.half_width) * (1 - 1e-12):
        raise overloaded(net.source, rate, 1 / most.mean)
    return (1 - rate / most.mean) ** -2


def _saturated(sources: Sources, name: Name) -> Net:
    """The same net with a queue that is never empty."""
    net, measures, submit = sources.net, sources.measures, sources.open[name]
    transitions = tuple(
        replace(t, takes={p: w for p, w in t.takes.items() if p not in submit.puts})
        for t in net.transitions
        if t is not submit
    )
    spans = tuple(replace(s, continues=None) for s in measures.spans if submit.id not in s.begin)
    return replace(net, transitions=transitions, measures=replace(measures, spans=spans))


def _by_pilot_runs(simulator: Simulator, sources: Sources) -> float:
    """Run ever longer from an empty cluster, and watch each open class's backlog.

    A queue at its capacity grows with the square root of the jobs that have gone by, and one above
    it in proportion. One below it levels off, at a length whose square is small beside the run's.
    """
    length, before = 50 + 25 * sum(sources.crowd.values()), math.inf
    while True:
        blocks = (
            blocks_of([~np.uint64(i) << np.uint64(32)], 1, length) for i in range(_PILOT_BLOCKS)
        )
        sums = np.vstack(list(simulator.each(blocks, lambda chunk: chunk.rows))).sum(axis=0)
        backlogs = _backlogs(sources, sums)
        backlog, (_, name, arrived, ended) = sum(b[0] for b in backlogs), max(backlogs)
        jobs = sum(b[3] for b in backlogs) * sums[state.DURATION] / _PILOT_BLOCKS
        is_level = backlog < 1 or (math.isfinite(before) and backlog < 1.5 * before + 1)
        if is_level and 20 * backlog**2 < jobs:
            return (backlog + 1) ** 2
        grows = backlog > 3 * before and backlog**2 > 4 * jobs
        if grows or length * sources.tasks * _PILOT_BLOCKS > _PILOT_TASKS:
            outcome = "grows without end" if grows else "does not settle"
            fault = (
                f"{arrived:.6g} jobs of {name[-2]} arrive a second, and the cluster ends "
                f"{ended:.3g} of them, so their queue {outcome}"
            )
            remedy = "lower the arrival rates, or give their queue more of the cluster"
            raise OverloadedError(sources.net.source.says(fault, remedy))
        length, before = 4 * length, backlog


def _backlogs(sources: Sources, sums: Floats) -> list[tuple[float, Name, float, float]]:
    """For each open class: its mean backlog, its name, and the rates of its arrivals and ends."""
    names = sources.measures.names
    per_second = sums[-2 * len(names) :].reshape(2, -1) / sums[state.DURATION]
    present, ended = (dict(zip(names, row.tolist(), strict=True)) for row in per_second)
    return [
        (max(present[name] - sources.copies[name], 0), name, _rate(submit), ended[name])
        for name, submit in sources.open.items()
    ]


def _rate(submit: Transition) -> float:
    return 1 / submit.delay.mean if submit.delay else math.inf

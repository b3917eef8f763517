"""Whether open arrivals can be carried, and how long their queue takes to settle.

One kind of job is held against the jobs a second that end when the queue is never empty. A mix is
held against pilot runs.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tez2gspn.metamodels.measures import Name, owner_of, throughput_of
from tez2gspn.metamodels.net import Net, Transition
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.queues import OverloadedError, overloaded
from tez2gspn.solvers.result import Measure
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.sim.plan import NetWorkload

_PILOT_BLOCKS = 6
_LONGEST_PILOT = 200_000  # jobs


def settling(
    simulator: Simulator,
    workload: NetWorkload,
    options: Options,
    simulate: Callable[[Net, Options], Mapping[Name, Measure]],
) -> float:
    """About how many jobs go by until the queue is forgotten: 1 / (1 - load)² for one server."""
    if len(workload.submit) > 1:
        return _by_pilot_runs(simulator, workload)
    ((name, submit),) = workload.open.items()
    rate, net = _rate(submit), _saturated(workload, name)
    for precision in (0.01, 0.001):
        wanted = replace(options, precision=precision, runs=None, deadlines=(), every_node=False)
        most = simulate(net, wanted)[throughput_of(name)]
        if abs(rate - most.mean) > 2 * most.half_width:
            break
    if not rate < (most.mean - most.half_width) * (1 - 1e-12):
        raise overloaded(net.source, rate, 1 / most.mean)
    return (1 - rate / most.mean) ** -2


def _saturated(workload: NetWorkload, name: Name) -> Net:
    """The same net with a queue that is never empty."""
    net, measures, submit = workload.net, workload.measures, workload.open[name]
    transitions = tuple(
        replace(t, takes={p: w for p, w in t.takes.items() if p not in submit.puts})
        for t in net.transitions
        if t is not submit
    )
    spans = tuple(replace(s, continues=None) for s in measures.spans if submit.id not in s.begin)
    return replace(net, transitions=transitions, measures=replace(measures, spans=spans))


class _Backlog(NamedTuple):
    """An open class in a pilot run: its mean backlog, and how many of its jobs ended in a block."""

    jobs: float
    ended: float
    name: Name


def _by_pilot_runs(simulator: Simulator, workload: NetWorkload) -> float:
    """Run ever longer from an empty cluster, and watch each open class's backlog.

    A queue at its capacity grows with the square root of the jobs that have gone by, and one above
    it in proportion. One below it levels off, at a length whose square is small beside the run's.
    """
    length, before = 50 + 25 * sum(workload.population.values()), math.inf
    while True:
        seeds = (~np.uint64(number) << np.uint64(32) for number in range(_PILOT_BLOCKS))
        chunks = list(simulator.each((blocks_of([seed], 1, length) for seed in seeds), lambda c: c))
        seconds = sum(chunk.rows[0, state.DURATION] for chunk in chunks)
        times = np.concatenate([chunk.times for chunk in chunks])
        backlogs = [_backlog(workload, name, times, seconds) for name in workload.open]
        whole = _Backlog(sum(b.jobs for b in backlogs), sum(b.ended for b in backlogs), ())
        if all(20 * b.jobs**2 < b.ended for b in (whole, *backlogs)):
            return (whole.jobs + 1) ** 2
        grows = whole.jobs > 3 * before and any(b.jobs**2 > 4 * b.ended for b in (whole, *backlogs))
        if grows or length > _LONGEST_PILOT:
            _, ended, name = max(backlogs)
            capacity = f"the cluster ends only {ended * _PILOT_BLOCKS / seconds:.3g}"
            fault = (
                f"{_rate(workload.open[name]):.6g} jobs of {owner_of(name)} arrive a second, and "
                + (
                    f"{capacity}, so their queue grows without end"
                    if grows
                    else "the cluster is so near its capacity that their queue does not settle"
                )
            )
            remedy = "lower the arrival rates, or give their queue more of the cluster"
            raise OverloadedError(workload.net.source.says(fault, remedy))
        length, before = 4 * length, whole.jobs


def _backlog(workload: NetWorkload, name: Name, times: Records, seconds: float) -> _Backlog:
    """By Little's law, the jobs that are there only because they take longer than the quickest."""
    own = times["time"][times["name"] == workload.measures.names.index(name)]
    return _Backlog(float((own - own.min()).sum() / seconds), len(own) / _PILOT_BLOCKS, name)


def _rate(submit: Transition) -> float:
    return 1 / submit.delay.mean if submit.delay else math.inf

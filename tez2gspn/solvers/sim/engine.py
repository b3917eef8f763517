"""Simulates a net that declares spans, until its primary ones are known well enough."""

from contextlib import closing
from dataclasses import replace
from time import perf_counter

from tez2gspn.metamodels.measures import WITHOUT_COPY, Name
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers import shortage
from tez2gspn.solvers.options import Options, TimeRanOut
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.solvers.sim.arrivals import settling
from tez2gspn.solvers.sim.blocks import OutOfTimeError, Simulator
from tez2gspn.solvers.sim.plan import BlockPlan, NetWorkload
from tez2gspn.solvers.sim.tally import Tally
from tez2gspn.solvers.tables import tabulate
from tez2gspn.support.errors import option


def simulate_jobs(net: Net, options: Options) -> Result:
    tally, is_exact, warnings, started = _simulate(net, options)
    seconds = perf_counter() - started
    return replace(tally.result(is_exact), solve_seconds=seconds, warnings=tuple(warnings))


def _values(net: Net, options: Options) -> dict[Name, Measure]:
    tally, is_exact, _, _ = _simulate(net, options)
    return tally.values(is_exact)


def _simulate(net: Net, options: Options) -> tuple[Tally, bool, list[str], float]:
    """The tally, whether it is exact, any warnings, and when the clock was started."""
    workload = NetWorkload(net)
    simulator = Simulator(tabulate(net), options, workload.shares)
    tally = Tally(simulator.tables, workload, options)
    warnings: list[str] = []
    may_abandon = options.may_abandon and any(
        reward.name[-1] == WITHOUT_COPY for reward in workload.measures.rewards
    )
    try:
        memory = settling(simulator, workload, options, _values) if workload.open else 0
        plan = BlockPlan.of(workload, simulator.tables.deterministic, memory, options.runs)
        with closing(simulator.each(plan.chunks(), tally.sum_up)) as chunks:
            for sums in chunks:
                tally.add(sums)
                done = tally.jobs / plan.runs if plan.runs else tally.done(plan.least, plan.is_long)
                options.progress("simulating", min(done, 1))
                if done >= 1 or (may_abandon and shortage.of(tally.result(False), options)):
                    break
                may_abandon = may_abandon and tally.blocks < 2  # a plain shortage shows at once
    except OutOfTimeError:
        if not tally.jobs:
            other = "lower the load" if workload.overlap else "use the fluid engine"
            raise net.source.error(
                f"the simulation had no result after {options.max_seconds:g} s",
                f"raise {option('max_seconds')}, or {other}",
            ) from None
        if options.runs or not tally.is_precise:
            warnings.append(
                TimeRanOut(
                    net.source,
                    f"the simulation was ended after {options.max_seconds:g} s and {tally.jobs:,} "
                    "jobs, with the interval reached by then",
                    f"raise {option('max_seconds')} for a narrower one",
                )
            )
    if tally.blocks < 2 and not plan.exact:
        warnings.append(net.source.says("so few jobs give no interval", "simulate more"))
    elif workload.open and options.runs and tally.jobs < plan.least:
        fault = f"{tally.jobs:,} jobs are too few for so long a queue, so the interval may mislead"
        warnings.append(net.source.says(fault, f"simulate at least {plan.least:,}"))
    elif options.runs and options.runs < plan.least_runs:
        fault = (
            f"{options.runs:,} jobs are too few for so many at once, so the interval may mislead"
        )
        warnings.append(net.source.says(fault, f"simulate at least {plan.least_runs:,}"))
    return tally, plan.exact, warnings, simulator.started

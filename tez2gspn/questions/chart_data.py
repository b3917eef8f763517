"""Gathers what a run's page draws beyond its result, since reports solve nothing."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, jobs_of
from tez2gspn.metamodels.net import Net
from tez2gspn.questions.prediction import Prediction, time_left
from tez2gspn.questions.study import results_of
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result, Spread
from tez2gspn.solvers.sim.blocks import OutOfTimeError
from tez2gspn.solvers.sim.timeline import MOST_TASKS, Timeline, typical_run
from tez2gspn.support.errors import Tez2GspnError

_LEAST_SECONDS = 1.0


@dataclass(frozen=True)
class ChartData:
    """What could not be had is None.

    `histograms` has the response times of each class, and of a single job under "". `waves` is
    the fluid engine's result for one job.
    """

    net: Net | None
    timeline: Timeline | None
    histograms: Mapping[str, Spread]
    waves: Result | None


def chart_data(run: Prediction, options: Options, unfold: bool = False) -> ChartData:
    """For the run of a job or a mix. `unfold` is for its net, where the run has none yet."""
    assert run.subject
    result, net = run.result, run.net or _net_of(run.subject, unfold)
    jobs = jobs_of(run.subject).values()
    replayed, waves = net, None
    if run.job:
        alone = replace(run.job, workload=None)
        replayed = _net_of(alone) if run.job.workload else net
        waves = result if result.engine == "fluid" else solve(Problem(alone), "fluid", options)
    small = sum(v.tasks for job in jobs for v in job.vertices) <= MOST_TASKS
    # A short limit is meant for a long run, and should not cost a quick job its picture.
    options = replace(options, max_seconds=max(time_left(result, options), _LEAST_SECONDS))
    typical = None
    with suppress(OutOfTimeError):
        typical = typical_run(replayed, options) if replayed and small else None
    has_all = all(each.distribution for each in results_of(result).values())
    if result.engine == "exact" and net and not has_all:
        with suppress(Tez2GspnError):
            brief = replace(options, max_seconds=min(options.max_seconds, 5))
            result = solve(Problem(net), "sim", brief)
    measured = {name: own._histogram for name, own in results_of(result).items()}
    histograms = {name: histogram for name, histogram in measured.items() if histogram}
    return ChartData(net, typical, histograms, waves)


def _net_of(subject: Job | Mix, unfold: bool = False) -> Net | None:
    """The fluid engine solves jobs whose net would be too large."""
    try:
        return Problem(subject, unfold).net
    except Tez2GspnError:
        return None

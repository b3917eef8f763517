"""Gathers what a run's page draws beyond its result, since reports solve nothing."""

from contextlib import suppress
from dataclasses import replace

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.report.run import Exhibits, Run
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim import timeline
from tez2gspn.support.errors import Tez2GspnError


def exhibits(run: Run, options: Options, unfold: bool = False) -> Exhibits:
    """For the run of a job or a mix. `unfold` is for its net, where the run has none yet."""
    assert run.subject
    result, net = run.result, run.net or _net_of(run.subject, unfold)
    jobs = run.mix.jobs.values() if run.mix else [run.job]
    replayed, waves = net, None
    if run.job:
        alone = replace(run.job, workload=None)
        replayed = _net_of(alone) if run.job.workload else net
        waves = result if result.engine == "fluid" else solve(Problem(alone), "fluid", options)
    small = sum(v.tasks for job in jobs if job for v in job.vertices) <= timeline.MOST_TASKS
    typical = timeline.typical_run(replayed, options) if replayed and small else None
    if result.engine == "exact" and net:  # which gives no distribution
        with suppress(Tez2GspnError):
            result = solve(Problem(net), "sim", replace(options, max_seconds=5))
    measured = {name: job._histogram for name, job in result.jobs.items()} or {
        "": result._histogram
    }
    histograms = {name: histogram for name, histogram in measured.items() if histogram}
    return Exhibits(net, typical, histograms, waves)


def _net_of(subject: Job | Mix, unfold: bool = False) -> Net | None:
    """The fluid engine solves jobs whose net would be too large."""
    try:
        return Problem(subject, unfold).net
    except Tez2GspnError:
        return None

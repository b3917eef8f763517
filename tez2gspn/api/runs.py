"""Solving one job, mix or net."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tez2gspn.api import arguments
from tez2gspn.api.arguments import Deadlines, File, Time
from tez2gspn.api.inputs import Case
from tez2gspn.api.nets import problem_of
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.report.run import Run
from tez2gspn.solvers import costs, engines
from tez2gspn.solvers.engines import Problem
from tez2gspn.solvers.options import Deadline, Options
from tez2gspn.solvers.options import engine_for as engine_for
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.support.errors import NOWHERE, Tez2GspnError, option, suggest
from tez2gspn.support.files import Outputs, write_whole


def solve(
    subject: Job | Mix | Net,
    engine: str | None = None,
    *,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time = Options.max_seconds,
    seed: int | None = None,
    threads: int | None = None,
    max_states: int = Options.max_states,
    unfold: bool = False,
    deadline: Deadlines | None = None,
    price: float | None = None,
    html: File | None = None,
) -> Result:
    """Predict the measures of a job or a mix, or those of each place and transition of a net.

    Args:
        subject: A `Job`, a `Mix` or a `Net`.
        engine: "sim", "exact" or, for a job, "fluid". The default is "sim", except that another
            tool's net with few states is solved exactly unless `precision`, `runs` or `seed` is
            given.
        precision: Simulate until the 95 % interval is within this share of the mean; 0.01 by
            default.
        runs: Simulate this many jobs instead.
        max_seconds: End the solving after this long.
        seed: The same seed gives the same numbers; 1 by default.
        threads: The number of cores to work on; all by default.
        max_states: The most states that the exact engine explores.
        unfold: As for `transform`.
        deadline: A time, or in a mix a time for each class by name. The result's `on_time` is
            then the chance of meeting it.
        price: What one node costs for an hour. The result's `cost` is then that of one job.
        html: Write the report of a job or a mix to this file.
    """
    problem = problem_of(subject, unfold)
    engine = engine_for(arguments.as_text(engine, "engine"), precision, runs, seed)
    options = arguments.as_options(precision, runs, max_seconds, seed, threads, max_states)
    options = replace(options, deadlines=arguments.as_deadlines(deadline))
    page = None
    if html is not None:
        if isinstance(subject, Net):
            raise subject.source.error("a net has no HTML report", "solve the job or the mix")
        page = Outputs(_files_of(subject)).claim(arguments.as_path(html, "html"))
    case = Case(subject, "" if isinstance(subject, Mix) else subject.source.file)
    run = predict(case, problem, engine, options, arguments.as_price(price))
    if page:
        write_report(run, page, options, problem.unfold)
    return replace(run.result, notes=tuple(run.notes))


def predict(
    case: Case, problem: Problem, engine: str, options: Options, price: float | None = None
) -> Run:
    """Solve, and add what takes more than one solution or a price."""
    subject, asked = problem.subject, options.deadlines
    if isinstance(subject, Net) and price is not None:
        raise subject.source.error("a net has no nodes to pay for", "solve the job or the mix")
    deadlines = _deadlines(subject, asked)
    options = replace(options, deadlines=deadlines, every_node=isinstance(subject, Net))
    result = engines.solve(problem, engine, options)
    if asked and result.engine != "sim":
        fault = f"the {result.engine} engine gives no chance of meeting a deadline"
        result = _warned(result, NOWHERE.says(fault, f"use {option('engine', 'sim')}"))
    if isinstance(subject, Net):
        return Run(case.label, result, net=subject, deadlines=deadlines)
    if isinstance(subject, Mix):
        result = with_slowdowns(result, subject, options)
    if price is not None:
        result = with_costs(result, subject, price)
    net = None if result.engine == "fluid" else problem.net
    return Run(case.label, result, subject, net, None, price, deadlines, trust=case.trusted)


def write_report(run: Run, path: Path, options: Options, unfold: bool = False) -> None:
    """Write the run's HTML page, at a path that has been claimed."""
    options.progress("drawing the report", None)
    from tez2gspn.api.exhibits import exhibits
    from tez2gspn.report.html.pages import run_page

    page = run_page(run, exhibits(run, options, unfold), options)
    write_whole({path: page.encode(errors="backslashreplace")})


def _files_of(subject: Job | Mix) -> list[str]:
    jobs = subject.jobs.values() if isinstance(subject, Mix) else ()
    return [each.source.file for each in (subject, *jobs)]


def _deadlines(subject: Job | Mix | Net, asked: tuple[Deadline, ...]) -> tuple[Deadline, ...]:
    """Those that were asked for, and for each other job the one that its model has."""
    own: dict[str, float | None] = {}
    if isinstance(subject, Job):
        own[""] = subject.deadline
    elif isinstance(subject, Mix):
        own = {name: job.deadline for name, job in subject.jobs.items()}
    elif subject.measures:
        own = {name[-2] if len(name) > 1 else "": None for name in subject.measures.primary}
    elif asked:
        raise subject.source.error("the net has no response time", "give it no deadline")
    named = {deadline.job for deadline in asked}
    for name in sorted(named - {"", *own}):
        remedy = "give one time, with no name" if "" in own else suggest(name, own)
        raise NOWHERE.error(f"a deadline is given for {name}, but no class has that name", remedy)
    unnamed = {} if "" in named else {n: time for n, time in own.items() if n not in named}
    return *asked, *(Deadline(time, job=name) for name, time in unnamed.items() if time)


def with_slowdowns(result: Result, mix: Mix, options: Options) -> Result:
    """Solve one job of each class on the empty cluster, all within one more time limit."""
    seconds = max(options.max_seconds / len(mix.jobs), 1e-3)
    options, jobs = replace(options, deadlines=(), max_seconds=seconds), dict(result.jobs)
    for name, shared in result.jobs.items():
        with suppress(Tez2GspnError):  # the mix's own measures stand without it
            alone = engines.solve(Problem(mix.alone(name)), result.engine, options).response_time
            assert alone
            ratio = shared.response_time.mean / alone.mean
            spread = math.hypot(*(m.half_width / m.mean for m in (shared.response_time, alone)))
            jobs[name] = replace(
                shared,
                alone=Measure(alone.mean, alone.half_width),
                slowdown=Measure(ratio, ratio * spread),
            )
    return replace(result, jobs=jobs)


def with_costs(result: Result, subject: Job | Mix, price: float) -> Result:
    if not (cost := costs.cost(subject, result, price)):
        fault = "the job runs on unlimited cores, which have no cost"
        return _warned(result, subject.source.says(fault, "give it a host"))
    jobs = {
        name: replace(job, cost=costs.cost(subject, result, price, name))
        for name, job in result.jobs.items()
    }
    return replace(result, cost=cost, jobs=jobs)


def _warned(result: Result, warning: str) -> Result:
    return replace(result, warnings=(*result.warnings, warning))

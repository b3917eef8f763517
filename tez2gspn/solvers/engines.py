"""One door to the three engines. Each is imported on use, since NumPy is slow to load."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from time import perf_counter

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers import shortage
from tez2gspn.solvers.elapsed import split
from tez2gspn.solvers.options import AUTOMATIC, Options
from tez2gspn.solvers.queues import DeadError, OverloadedError
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import NOWHERE, listed, option, suggest
from tez2gspn.transforms.to_net import copies
from tez2gspn.transforms.to_net.job import to_net

_TASKS_OF_A_REPLAY, _MOST_ROUNDS = 200_000, 100


@dataclass
class Problem:
    """What is to be solved. Its net is made when it is first wanted, which `fluid` never does.

    Solving a mix can replace its net by one with more `copies` of its classes.
    """

    subject: Job | Mix | Net
    unfold: bool = False
    copies: Mapping[str, int] | None = None

    @cached_property
    def net(self) -> Net:
        subject = self.subject
        return subject if isinstance(subject, Net) else to_net(subject, self.unfold, self.copies)


Engine = Callable[[Problem, Options], Result]


def solve(problem: Problem, engine: str, options: Options) -> Result:
    if engine not in _ENGINES:
        raise NOWHERE.error(f"there is no engine {engine}", suggest(str(engine), _ENGINES))
    subject = problem.subject
    if isinstance(subject, Mix) and subject.logged:
        options = _for_a_replay(subject, options)
    if isinstance(subject, Mix) and engine != "fluid":
        result = _with_enough_copies(problem, subject, _ENGINES[engine], options)
    else:
        result = _ENGINES[engine](problem, options)
    result = shortage.told(result, subject.source, options)
    if isinstance(subject, Job):
        result = replace(result, elapsed=split(subject, result))
    elif isinstance(subject, Mix) and not subject.logged:
        jobs = {n: replace(j, elapsed=split(subject.jobs[n], j)) for n, j in result.jobs.items()}
        result = replace(result, jobs=jobs)
    outputs = {}
    for output in subject.outputs if isinstance(subject, Job) else ():
        owner = result.hosts[output.host] if output.host else result
        outputs[output.name] = getattr(owner, output.measure).mean / output.unit
    cautions = subject.cautions if isinstance(subject, Job) else ()
    warnings = *subject.warnings, *cautions, *result.warnings
    if engine != "fluid":
        from tez2gspn.solvers.native import kernels

        warnings += kernels.warnings()
    return replace(result, outputs=outputs, warnings=warnings)


def _for_a_replay(mix: Mix, options: Options) -> Options:
    """One round has many runs, so a few rounds will do unless more is asked for."""
    if options.runs or options.precision != Options.precision:
        return options
    tasks = sum(v.tasks for job in mix.jobs.values() for v in job.vertices)
    return replace(options, runs=min(max(_TASKS_OF_A_REPLAY // tasks, 2), _MOST_ROUNDS))


def _with_enough_copies(problem: Problem, mix: Mix, engine: Engine, options: Options) -> Result:
    """Solve again with more copies, for as long as admitted jobs had to wait for one."""
    spent = 0.0
    while True:
        built, began = problem.copies or copies.for_load(mix), perf_counter()
        # A try is given up only if there can be another, which gets a third of the time at least.
        may_grow = spent < options.max_seconds / 2 and bool(copies.more(mix, built, mix.jobs))
        own = replace(options, may_abandon=may_grow, spent=min(spent, options.max_seconds * 2 / 3))
        try:
            result = engine(problem, own)
            spent += result.solve_seconds
            if not (may_grow and (more := copies.more(mix, built, shortage.of(result, options)))):
                return replace(result, solve_seconds=spent)
        except OverloadedError as error:
            spent += perf_counter() - began
            if not (more := copies.more(mix, built, mix.jobs)):
                raise _overloaded(mix, error) from None
        except DeadError:
            fault = "masters took all the room that their jobs' tasks need, so no job can go on"
            remedy = "lower maximum-am-resource-percent or a queue's jobs, or enlarge the cluster"
            raise mix.source.error(fault, remedy) from None
        problem.copies = more
        del problem.net


def _overloaded(mix: Mix, error: OverloadedError) -> OverloadedError:
    """More cores are no help where a limit on jobs, or on one user, is what binds."""
    limits = (f"queue.{queue.name}.jobs from {queue.jobs}" for queue in mix.in_use)
    remedy = f"{error.remedy}, or let more run at once by raising {listed(limits)}"
    of_a_user = (mix.queue_of(name) for name, job in mix.jobs.items() if job.user)
    if factors := dict.fromkeys(
        f"queue.{queue.name}.user-limit-factor"
        for queue in of_a_user
        if any(mix.limits(queue, host).user for host in mix.hosts.values())
    ):
        remedy = f"let one user have more by raising {listed(factors)}, or {remedy}"
    return OverloadedError(error.place.says(error.fault, remedy))


def _sim(problem: Problem, options: Options, is_asked: bool = True) -> Result:
    if not problem.net.measures:
        from tez2gspn.solvers.foreign import solve_foreign

        return solve_foreign(problem.net, options, simulate=is_asked)
    from tez2gspn.solvers.sim.engine import simulate_jobs

    return simulate_jobs(problem.net, options)


def _exact(problem: Problem, options: Options) -> Result:
    from tez2gspn.solvers.exact.engine import solve_exactly

    return solve_exactly(problem.net, options)


def _fluid(problem: Problem, options: Options) -> Result:
    from tez2gspn.solvers.fluid.engine import solve_fluid

    subject, remedy = problem.subject, f"use {option('engine', 'sim')} or exact"
    if isinstance(subject, Net):
        raise subject.source.error("the fluid engine needs the model, not its net", remedy)
    if isinstance(subject, Mix):
        raise subject.source.error("the fluid engine runs one job at a time, not a mix", remedy)
    return solve_fluid(subject)


_ENGINES: dict[str, Engine] = {
    "sim": _sim,
    "exact": _exact,
    "fluid": _fluid,
    AUTOMATIC: partial(_sim, is_asked=False),
}

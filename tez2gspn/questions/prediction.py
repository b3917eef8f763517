"""The first question: how long does this job, mix or net take? Its answer is a `Prediction`."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from tez2gspn.loading.extremes import extremes
from tez2gspn.loading.members import name_of
from tez2gspn.loading.request import Request
from tez2gspn.loading.trust import Trust, of_classes
from tez2gspn.metamodels.application import Application
from tez2gspn.metamodels.cluster import Cluster, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, jobs_of, reported
from tez2gspn.metamodels.net import Net
from tez2gspn.questions import costs
from tez2gspn.solvers import engines
from tez2gspn.solvers.engines import Problem
from tez2gspn.solvers.options import Deadline, Options, silent
from tez2gspn.solvers.result import JobResult, Measure, Result, seconds_of
from tez2gspn.support.errors import NOWHERE, Tez2GspnError, listed, option, suggest
from tez2gspn.support.figures import spelt

_MOST_CLASSES = 4
_LEAST_FOR_ONE = 0.05  # seconds; in less, a simulation may have no result
_NARROW = 0.03


def notes_on(subject: Job | Mix, engine: str) -> list[str]:
    """What a reader should know of the model itself."""
    jobs = jobs_of(subject).values()
    notes = []
    if isinstance(subject, Mix):
        notes = [*subject.notes, *_user_limits(subject), *_master_limits(subject)]
    if engine == "fluid" and not all(job.is_fixed for job in jobs):
        notes.append(
            "The fluid engine fixes every time at its mean, so all jobs take the same time. "
            f"For percentiles use {option('engine', 'sim')}."
        )
    drawn = subject if isinstance(subject, Job) and not subject.origin else None
    if drawn and not drawn.with_am and (start := drawn.application.master_start.mean):
        with_am = option("with_am", True)
        notes.append(f"The master's start of {spelt(start)} counts only with {with_am}.")
    if engine != "fluid" and all(job.all_exponential for job in jobs):
        notes.append(
            "All task times are exponential, which overestimates real runs; "
            f"real tasks are near {option('cv', 0.25)}."
        )
    return notes


def _user_limits(mix: Mix) -> Iterator[str]:
    """YARN's default keeps a job out of an idle cluster, and a queue made here does not."""

    def factor(names: list[str]) -> str:
        return f"queue.{names[0] if len(names) == 1 else 'QUEUE'}.user-limit-factor"

    def is_held(q: Queue) -> bool:
        return q.job_maximum < q.maximum or any(mix.limits(q, h).user for h in mix.hosts.values())

    if held := [queue.name for queue in mix.in_use if is_held(queue)]:
        yield (
            f"YARN's user limit holds a job back even on an idle cluster, in {listed(held)}; "
            f"{factor(held)} changes that."
        )
    unlimited = (q for q in mix.in_use if q.user_limit_factor is None)
    if free := [q.name for q in unlimited if (q.capacity or 0) < q.maximum <= q.job_maximum]:
        yield (
            f"One job may borrow what other queues leave idle, in {listed(free)}. YARN's default "
            f"does not allow that; {factor(free)}=1 gives that default."
        )


def _master_limits(mix: Mix) -> Iterator[str]:
    """Where YARN's own limit on masters could keep jobs waiting that run here."""

    def could_wait(queue: Queue) -> bool:
        host, master = mix.master(mix.classes_in(queue)[0])
        busy = replace(mix.limits(queue, host), moves=True).masters_when_busy
        return not mix.states_jobs(queue) and max(busy // host.use(master), 1) < mix.admitted(queue)

    if mix.scheduling.moving_master_limit or len(mix.in_use) == 1:
        return
    if names := [queue.name for queue in mix.in_use if could_wait(queue)]:
        yield (
            f"While other queues are busy, YARN admits fewer jobs to {listed(names)} than here; "
            f"queue.{names[0]}.maximum-am-resource-percent=0.1 gives its rule."
        )


class Verdict(NamedTuple):
    """A deadline, the time that is held against it, and the chance that one job meets it."""

    deadline: Deadline
    time: Measure
    probability: Measure | None

    @property
    def met(self) -> bool:
        return self.time.mean <= self.deadline.limit


class Part(NamedTuple):
    """A part of the response time, which is a vertex's or some other."""

    name: str
    seconds: float
    share: float
    is_vertex: bool


@dataclass(frozen=True)
class Prediction:
    """A result, with what was solved and what was asked.

    Args:
        path: The file, or for a mix its files in words. It is empty for what was built in Python.
        subject: None for a net file.
        net_file: None where no net was written.
        price: What one node costs for an hour.
        deadlines: Those of the `Options` that it was solved with. They come before a job's own.
        unchanged: For a replay that was given values, the result of the same runs without them.
        range: The mean response time at both ends of what a log allows for a task's fixed cost.
    """

    path: Path | str
    result: Result
    subject: Job | Mix | None = None
    net: Net | None = None
    net_file: Path | None = None
    price: float | None = None
    deadlines: tuple[Deadline, ...] = ()
    range: tuple[float, float] | None = None
    unchanged: Result | None = None

    @cached_property
    def trust(self) -> Mapping[str, Trust]:
        return of_classes(self.subject) if self.subject else {}

    @property
    def job(self) -> Job | None:
        return self.subject if isinstance(self.subject, Job) else None

    @property
    def mix(self) -> Mix | None:
        return self.subject if isinstance(self.subject, Mix) else None

    @property
    def notes(self) -> list[str]:
        own = notes_on(self.subject, self.result.engine) if self.subject else []
        if self.is_mostly_queueing:
            own.append(
                "Most of this time is spent waiting for earlier jobs, which run one at a time "
                f"here. If your cluster runs jobs side by side, add {option('together', True)}."
            )
        jobs = jobs_of(self.subject) if self.subject else {}
        told = {name: found.notes for name, found in self.trust.items()}
        told |= {name: job.notes for name, job in jobs.items() if job.notes}
        if self.mix and told and any(job.alone for job in self.result.jobs.values()):
            own.append(
                "In a mix each job first starts a master of its own, so even alone it can take "
                "longer than its logged DAG did."
            )
        classes = Counter(note for notes in told.values() for note in set(notes))
        for name, notes in told.items():
            own += [note if classes[note] == len(told) else f"{name}: {note}" for note in notes]
        return list(dict.fromkeys(own))

    @property
    def is_mostly_queueing(self) -> bool:
        """Whether jobs that run one at a time wait for longer than they run."""
        queueing, response = self.result.queueing_time, self.result.response_time
        return bool(self.job and queueing and response and queueing.mean > response.mean / 2)

    def measured(self, name: str = "") -> Result | JobResult:
        """The measures of the job, or of the class `name`."""
        return self.result.jobs[name] if name else self.result

    def cost(self, name: str = "") -> Measure | None:
        """The cost of one job, or of one of the class `name`."""
        if self.price is None or not self.subject:
            return None
        return costs.cost(self.subject, self.result, self.price, name)

    def verdict(self, name: str = "") -> Verdict | None:
        """On the job's deadline, or on that of the class `name`."""
        job = reported(self.mix).get(name) if self.mix else self.job
        measured = self.measured(name)
        by_class = {deadline.job: deadline for deadline in self.deadlines}
        asked = by_class.get(name, by_class.get(""))
        deadline = asked or (Deadline(job.deadline) if job and job.deadline else None)
        if not (deadline and measured.response_time):
            return None
        time: Measure = measured.response_time
        if deadline.percentile:
            time = Measure(measured.percentile(deadline.percentile))
        return Verdict(deadline, time, measured.on_time if asked else None)

    @property
    def meets_deadline(self) -> bool | None:
        """Whether every deadline is met; None where there is none."""
        verdicts = [v for name in self.result.jobs or [""] if (v := self.verdict(name))]
        return all(verdict.met for verdict in verdicts) if verdicts else None

    def parts_of_time(self, name: str = "", most: int = 10) -> list[Part]:
        """Where the job's time goes, the largest part first. The last gathers the small ones."""
        if not (elapsed := self.measured(name).elapsed):
            return []
        others = {
            "queueing": elapsed.queueing,
            "start-up": elapsed.startup,
            "waiting": elapsed.waiting,
            "closing": elapsed.closing,
        }
        total = sum(others.values()) + sum(elapsed.vertices.values())
        parts = [
            Part(label, seconds, seconds / total, kind is not others)
            for kind in (elapsed.vertices, others)
            for label, seconds in kind.items()
            if seconds > 1e-9 * total
        ]
        parts.sort(key=lambda part: -part.seconds)
        shown = [part for part in parts[:most] if part.share >= 0.005] or parts[:1]
        if len(parts) - len(shown) <= 1:
            return parts
        rest = sum(part.seconds for part in parts[len(shown) :])
        return [*shown, Part("the rest", rest, rest / total, False)]


def predict(
    problem: Problem, label: str, request: Request, unchanged: Mix | None = None
) -> Prediction:
    """Solve, and add what takes more than one solution or a price."""
    subject, asked, price = problem.subject, request.options.deadlines, request.price
    if isinstance(subject, Net) and price is not None:
        raise subject.source.error("a net has no nodes to pay for", "solve the job or the mix")
    deadlines = _deadlines(subject, asked)
    with request.watching() as options:
        options = replace(options, deadlines=deadlines, every_node=isinstance(subject, Net))
        result = engines.solve(problem, request.engine, options)
        if asked and result.engine == "fluid":
            fault = f"the {result.engine} engine gives no chance of meeting a deadline"
            result = warned(result, NOWHERE.says(fault, f"use {option('engine', 'sim')}"))
        if isinstance(subject, Net):
            return Prediction(label, result, net=subject, deadlines=deadlines)
        result = completed(result, subject, options, price)
        ends = _range(problem, result, options)
        before = _unchanged(unchanged, result, options) if unchanged else None
    net = None if result.engine == "fluid" else problem.net
    return Prediction(label, result, subject, net, None, price, deadlines, ends, before)


def _unchanged(mix: Mix, result: Result, options: Options) -> Result | None:
    own = replace(options, deadlines=(), max_seconds=time_left(result, options))
    with suppress(Tez2GspnError):  # the answer stands without it
        return engines.solve(Problem(mix), result.engine, own)
    return None


def _range(problem: Problem, result: Result, options: Options) -> tuple[float, float] | None:
    """Both ends get the same few random numbers as the job itself, so only their ratios count."""
    job = problem.subject
    if not (isinstance(job, Job) and not job.workload and (ends := extremes(job))):
        return None
    few = replace(options, runs=max((result.runs or 0) // 8, 8), deadlines=(), progress=silent)
    usual, *times = (seconds_of(engines.solve(Problem(one), "sim", few)) for one in (job, *ends))
    low, high = (seconds_of(result) * time / usual for time in times)
    return (low, high) if high > (1 + _NARROW) * low else None


def completed(result: Result, subject: Job | Mix, options: Options, price: float | None) -> Result:
    """With the slowdowns of a mix, and the costs at a price."""
    if isinstance(subject, Mix) and not subject.logged:
        result = _with_slowdowns(result, subject, options)
    return result if price is None else _with_costs(result, subject, price)


def title_of(subject: Job | Mix) -> str:
    """What its owner calls it. An imported job may have only its run's id for a name."""
    if isinstance(subject, Mix) and subject.logged:
        return "the replayed runs"
    if isinstance(subject, Mix):
        *others, last = subject.jobs
        return f"{listed(others, _MOST_CLASSES)} and {last}" if others else last
    if subject.origin and subject.source.file and subject.name.startswith(("dag_", "job_")):
        return name_of(Path(subject.source.file), subject.name)
    return subject.name


def path_of(result: Result | JobResult) -> str:
    path = list(result.critical_path)
    if len(path) > 8:
        path[4:-3] = [f"({len(path) - 7} more)"]
    return " > ".join(path)


def require_classes(deadlines: Iterable[Deadline], classes: Collection[str]) -> None:
    for name in sorted({deadline.job for deadline in deadlines} - {"", *classes}):
        remedy = "give one time, with no name" if "" in classes else suggest(name, classes)
        raise NOWHERE.error(f"a deadline is given for {name}, but no job has that name", remedy)


def _deadlines(subject: Job | Mix | Net, asked: tuple[Deadline, ...]) -> tuple[Deadline, ...]:
    """Those that were asked for, and for each other job the one that its model has."""
    own: dict[str, float | None] = {}
    if not isinstance(subject, Net):
        own = {name: job.deadline for name, job in reported(subject).items()}
    elif subject.measures:
        own = {name[-2] if len(name) > 1 else "": None for name in subject.measures.primary}
    elif asked:
        raise subject.source.error("the net has no response time", "give it no deadline")
    require_classes(asked, own)
    named = {deadline.job for deadline in asked}
    unnamed = {} if "" in named else {n: time for n, time in own.items() if n not in named}
    return *asked, *(Deadline(time, job=name) for name, time in unnamed.items() if time)


def time_left(result: Result, options: Options) -> float:
    """For what is worked out beside a result: the rest of its time limit, or a tenth more."""
    return max(options.max_seconds - result.solve_seconds, options.max_seconds / 10, 1e-3)


def _with_slowdowns(result: Result, mix: Mix, options: Options) -> Result:
    """Solve one job of each class on the empty cluster, as far as time allows."""
    ends, jobs = perf_counter() + time_left(result, options), dict(result.jobs)
    solved: dict[tuple[Application, Cluster], Measure | None] = {}  # classes may be alike
    for number, (name, shared) in enumerate(result.jobs.items()):
        job = mix.jobs[name]
        if (key := (job.application, job.cluster)) not in solved and perf_counter() < ends:
            seconds = max((ends - perf_counter()) / (len(jobs) - number), _LEAST_FOR_ONE)
            own = replace(options, deadlines=(), max_seconds=seconds, percentiles=False)
            with suppress(Tez2GspnError):  # the mix's own measures stand without it
                found = engines.solve(Problem(mix.alone(name)), result.engine, own)
                solved[key] = found.response_time
        if alone := solved.get(key):
            ratio = shared.response_time.mean / alone.mean
            spread = math.hypot(*(m.half_width / m.mean for m in (shared.response_time, alone)))
            jobs[name] = replace(
                shared,
                alone=Measure(alone.mean, alone.half_width),
                slowdown=Measure(ratio, ratio * spread),
            )
    return replace(result, jobs=jobs)


def _with_costs(result: Result, subject: Job | Mix, price: float) -> Result:
    if not (cost := costs.cost(subject, result, price)):
        fault = "the job runs on unlimited cores, which have no cost"
        return warned(result, subject.source.says(fault, "give it a host"))
    jobs = {
        name: replace(job, cost=costs.cost(subject, result, price, name))
        for name, job in result.jobs.items()
    }
    return replace(result, cost=cost, jobs=jobs)


def warned(result: Result, warning: str) -> Result:
    return replace(result, warnings=(*result.warnings, warning))

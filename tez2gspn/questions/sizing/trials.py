"""Holds the points of a study against its deadlines, and remembers what it has solved.

The simulation of a point stops as soon as it is clear whether it meets the deadline. In a close
call it goes on until the interval is five times narrower than the precision asked for. With users,
arrivals or a mix that would take too long, so there it stops at that precision.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from time import perf_counter

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, reported
from tez2gspn.questions.prediction import require_classes
from tez2gspn.questions.sizing.floor import floor
from tez2gspn.questions.study import Point, Study, Subject, results_of
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.fluid import bounds
from tez2gspn.solvers.options import Deadline, Options
from tez2gspn.solvers.queues import OverloadedError
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import NOWHERE, Source, Tez2GspnError, option
from tez2gspn.transforms.from_uml.to_job import MissingValuesError

Index = tuple[int, ...]
"""A point, as the number of its value on each axis. Values are sorted, the most wanted first."""

FAR = 1.25
"""A lateness that the values between those that were tried will not make up for."""

_SAMPLE, _LARGE_SAMPLE = 32, 1024


@dataclass(frozen=True)
class Trial:
    """A point, and what came of it.

    `times` has the mean or the percentile of each class that has a deadline. `lateness` is the
    largest of them as a multiple of its deadline, so that 1 or less meets all. `cost` is that of
    one job, or for a mix that never stops that of an hour or, with no price, its cores.
    """

    point: Point
    subject: Subject | None = None
    result: Result | None = None
    times: Mapping[str, float] = field(default_factory=dict)
    lateness: float = math.inf
    cost: float = math.inf
    error: tuple[str, ...] = ()

    @property
    def meets(self) -> bool:
        return self.lateness <= 1


def spread(total: int, count: int) -> list[int]:
    """About `count` numbers below `total`, closer together among the small ones."""
    if total <= count:
        return list(range(total))
    shares = [step / max(count // 2, 1) for step in range(max(count // 2, 1) + 1)]
    return sorted({round((total - 1) * s) for s in shares} | {round(total**s) - 1 for s in shares})


class Trials:
    """`solved` has the points that the study's engine solved, and `fluid` those of first guesses.

    `is_fixed` says that the fluid engine's answers are the study's own.
    """

    def __init__(
        self, study: Study, asked: Sequence[Deadline], percentile: float | None, largest: bool
    ) -> None:
        self.study, self._largest = study, largest
        self._values = [sorted(axis.values, reverse=largest) for axis in study.axes]
        self.shape = tuple(map(len, self._values))
        self.solved: dict[Index, Trial] = {}
        self.fluid: dict[Index, Trial] = {}
        self.warnings: list[str] = []
        self._prepared: dict[Index, Trial] = {}
        self._full: set[Index] = set()
        subjects = self._sample()
        self.example = subjects[0]
        self.deadlines = _deadlines(self.example, asked, percentile)
        all_fixed = all(isinstance(each, Job) and each.is_fixed for each in subjects)
        if percentile and study.engine == "fluid" and not all_fixed:
            fault = f"the {study.engine} engine gives no percentiles here"
            raise Source(option("percentile")).error(fault, f"use {option('engine', 'sim')}")
        self.has_fluid = isinstance(self.example, Job)
        self.is_fixed = self.has_fluid and (study.engine == "fluid" or all_fixed)

    def grid(self, count: int) -> Iterator[Index]:
        """About `count` points over the whole study."""
        along = max(round(count ** (1 / len(self.shape))), 2)
        sides = [spread(total, along) for total in self.shape]
        if self._largest:
            sides = [
                [n - 1 - i for i in reversed(s)] for n, s in zip(self.shape, sides, strict=True)
            ]
        return product(*sides)

    def prepared(self, index: Index) -> Trial:
        """The point with its job or mix, or with the reason that it has none."""
        if index not in self._prepared:
            if len(self._prepared) > _LARGE_SAMPLE:
                self._prepared.clear()
            point = tuple(values[i] for values, i in zip(self._values, index, strict=True))
            try:
                self._prepared[index] = Trial(point, self.study.subject(point))
            except MissingValuesError:
                raise
            except Tez2GspnError as error:
                self._prepared[index] = Trial(point, error=error.args)
        return self._prepared[index]

    def least(self, index: Index) -> tuple[float, float]:
        """A lateness and a cost that the point cannot beat."""
        if not (subject := self.prepared(index).subject):
            return math.inf, math.inf
        jobs, exact = reported(subject), self.is_fixed
        if isinstance(subject, Mix) and subject.logged:  # one run is no bound on its queue's mean
            return 0, (self._standing_cost(subject) or 0) * (1 - 1e-9)
        times = {name: bounds.low(job) if exact else floor(job) for name, job in jobs.items()}
        # A percentile of random times can lie below their mean.
        late = (times[n] / d.limit for n, d in self.deadlines.items() if exact or not d.percentile)
        cost = self._standing_cost(subject) or self.study.rate(subject) * times.get("", 0)
        return max(late, default=0) * (1 - 1e-9), cost * (1 - 1e-9)

    def guess(self, index: Index) -> Trial:
        """What the fluid engine makes of the point; it keeps only the figures."""
        if index not in self.fluid:
            trial = self.prepared(index)
            try:
                if trial.subject:
                    result = solve(Problem(trial.subject), "fluid", Options())
                    trial = self._judged(trial, result)
            except OverloadedError as error:
                trial = replace(trial, error=error.args)
            self.fluid[index] = replace(trial, subject=None, result=None)
        return self.fluid[index]

    def decided(self, index: Index) -> Trial:
        """Simulate only until it is plain on which side of the deadlines the point is."""
        if index not in self.solved:
            self.solved[index] = self._solve(index, until_decided=True)
        return self.solved[index]

    def in_full(self, index: Index) -> Trial:
        """The point at the precision that was asked for, or finer if its verdict needed that."""
        if index not in self._full:
            self._full.add(index)
            trials = filter(None, (self._solve(index, until_decided=False), self.solved.get(index)))
            self.solved[index] = max(trials, key=lambda t: (t.result and t.result.runs) or 0)
        return self.solved[index]

    @property
    def are_exact(self) -> bool:
        """Whether each simulation so far was one run with nothing random, and so took no time."""
        results = [trial.result for trial in self.solved.values() if trial.result]
        return bool(results) and all(r.engine == "sim" and _is_exact(r) for r in results)

    def one_by_one(self, indexes: Iterator[Index], count: int) -> Iterator[Index]:
        """The `count` points, for as long as the time limit allows."""
        options = self.study.options
        ends = perf_counter() + options.max_seconds
        for number, index in enumerate(indexes):
            options.progress("trying each value", number / count)
            if perf_counter() > ends:
                fault = f"time ran out with only the first {number:,} values each tried"
                remedy = f"raise {option('max_seconds')}, or narrow the range"
                self.warnings.append(Source(option("vary")).says(fault, remedy))
                return
            yield index

    def _sample(self) -> list[Subject]:
        for count in (_SAMPLE, _LARGE_SAMPLE):
            trials = [self.prepared(index) for index in self.grid(count)]
            if subjects := [trial.subject for trial in trials if trial.subject]:
                return subjects
        raise Tez2GspnError(*trials[-1].error)

    def _solve(self, index: Index, until_decided: bool) -> Trial:
        trial, options = self.prepared(index), self.study.options
        if not trial.subject:
            return trial
        label = self.study.label(trial.point)
        # A close call gets more runs, unless a queue makes them dear.
        is_cheap = until_decided and isinstance(trial.subject, Job) and not trial.subject.workload
        options = replace(
            options,
            deadlines=tuple(self.deadlines.values()),
            until_decided=until_decided,
            precision=max(options.precision / (5 if is_cheap else 1), 1e-9),
            progress=lambda what, done: self.study.options.progress(f"{label}: {what}", done),
        )
        try:
            return self._judged(trial, self.study.solve(trial.subject, options))
        except OverloadedError as error:
            return replace(trial, error=error.args)
        except Tez2GspnError as error:
            if not (isinstance(trial.subject, Mix) and self.study.engine == "sim"):
                raise
            self.warnings.append(NOWHERE.says(f"{label} counts as a miss: {error}"))  # starved
            return replace(trial, error=error.args)

    def _judged(self, trial: Trial, result: Result) -> Trial:
        assert trial.subject
        times = {}
        for name, deadline in self.deadlines.items():
            own = results_of(result)[name]
            assert own.response_time
            has_tail = deadline.percentile and result.engine != "fluid"
            times[name] = (
                own.percentile(deadline.percentile or 0) if has_tail else own.response_time.mean
            )
        lateness = max(times[name] / deadline.limit for name, deadline in self.deadlines.items())
        cost = self._standing_cost(trial.subject) or self.study.cost(trial.subject, result)
        return replace(trial, result=result, times=times, lateness=lateness, cost=cost or math.inf)

    def _standing_cost(self, subject: Subject) -> float | None:
        if not never_stops(subject):
            return None
        return self.study.rate(subject) * (3600 if self.study.price else 1)


def never_stops(subject: Subject) -> bool:
    """Whether its cluster is paid for all the time, however many jobs it gets through."""
    return isinstance(subject, Mix) and (bool(subject.logged) or not subject.runs_once)


def _is_exact(result: Result) -> bool:
    times = [own.response_time for own in results_of(result).values()]
    return all(time and time.half_width == 0 for time in times)


def _deadlines(
    subject: Subject, asked: Sequence[Deadline], percentile: float | None
) -> dict[str, Deadline]:
    """For each class its own that was asked for, else the one for all, else its model's."""
    jobs, seconds = reported(subject), {deadline.job: deadline.seconds for deadline in asked}
    require_classes(asked, jobs)
    deadlines = {
        name: Deadline(time, percentile, name)
        for name, job in jobs.items()
        if (time := seconds.get(name) or seconds.get("") or job.deadline)
    }
    if not deadlines:
        example = {next(iter(jobs)): "TIME"} if isinstance(subject, Mix) else "TIME"
        remedy = f"add {option('deadline', example)}, or a respT with source=req to the scenario"
        raise subject.source.error("there is no deadline", remedy)
    return deadlines

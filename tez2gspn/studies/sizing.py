"""Finds the first value of one axis that meets a deadline.

More cores can make a schedule slower, so bisection is never the last word. With fixed times the
fluid engine is exact and tries every value before the answer. With random times it maps the range,
which gives the first guess and shows the dips where an earlier value might do.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, pairwise
from time import perf_counter

from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.fluid import bounds
from tez2gspn.solvers.options import Deadline, Options
from tez2gspn.solvers.queues import OverloadedError
from tez2gspn.solvers.result import Result
from tez2gspn.studies.study import Study
from tez2gspn.support.errors import Source, Tez2GspnError, option
from tez2gspn.transforms.from_uml.to_job import MissingValuesError

_NEIGHBOURS = 4
_DIPS = 24
_COARSE, _FINE = 32, 1024  # values on the fluid engine's map
_GAP = 64  # values in a row that cannot run, beyond which no neighbour is looked for


@dataclass(frozen=True)
class Trial:
    """`time` is the mean or the percentile that is held against the deadline."""

    value: Fraction
    job: Job | None = None
    result: Result | None = None
    time: float = math.inf
    meets: bool = False
    error: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sizing:
    """Where no value meets the deadline, `answer` is the fastest that was found."""

    deadline: Deadline
    largest: bool
    answer: Trial
    neighbour: Trial | None
    trials: tuple[Trial, ...]
    fluid: dict[Fraction, float]
    warnings: tuple[str, ...]


def size(study: Study, seconds: float | None, percentile: float | None, largest: bool) -> Sizing:
    """`seconds` is None for the model's own deadline."""
    return _Search(study, seconds, percentile, largest).run()


class _Search:
    """Works on indexes into the values, the most wanted first."""

    def __init__(
        self, study: Study, seconds: float | None, percentile: float | None, largest: bool
    ) -> None:
        self._study, self._largest = study, largest
        self._values = sorted(study.axes[0].values, reverse=largest)
        self._fluid: dict[int, float] = {}
        self._trials: dict[int, Trial] = {}
        self._full: set[int] = set()
        self._warnings: list[str] = []
        jobs = [job for i in self._spread(_COARSE) if (job := self._prepare(i).job)]
        job = jobs[0] if jobs else self._any_job()
        if not (seconds := seconds or job.deadline):
            remedy = f"add {option('deadline', 'TIME')}, or a respT with source=req to the scenario"
            raise job.source.error("there is no deadline", remedy)
        if percentile and (study.engine == "exact" or (study.engine == "fluid" and job.workload)):
            fault = f"the {study.engine} engine gives no percentiles here"
            raise Source(option("percentile")).error(fault, f"use {option('engine', 'sim')}")
        self._deadline = Deadline(seconds, percentile)
        self._limit = self._deadline.limit
        self._fixed = study.engine == "fluid" or all(j.is_fixed for j in (job, *jobs))

    def run(self) -> Sizing:
        index, checked = self._in_waves() if self._fixed else self._by_trial(), None
        while index != checked:  # more runs can turn a close verdict, which moves the answer
            answer, checked = self._in_full(index), index
            neighbour = self._in_full(index - 1) if index and answer.meets else None
            index = index if self._fixed else self._by_trial()
        if not answer.result:
            raise Tez2GspnError(*answer.error)
        trials = sorted(self._trials.values(), key=lambda trial: trial.value)
        told = [*answer.result.warnings, *self._warnings]
        told += [text for trial in trials if trial.result for text in trial.result.warnings]
        fluid = {self._values[i]: time for i, time in sorted(self._fluid.items())}
        return Sizing(
            self._deadline,
            self._largest,
            answer,
            neighbour,
            tuple(trials),
            fluid,
            tuple(dict.fromkeys(told)),
        )

    def _in_waves(self) -> int:
        self._map(self._spread(_COARSE))
        found = min((i for i, time in self._fluid.items() if time <= self._limit), default=None)
        if found is not None:  # an answer to fall back on, should time run out
            missed = max((i for i in self._fluid if i < found), default=-1)
            between = range(missed + 1, found)
            found = missed + 1 + bisect_left(between, True, key=self._meets_in_waves)
        ends = perf_counter() + self._study.options.max_seconds
        before = len(self._values) if found is None else found
        for index in range(before):
            self._study.options.progress("trying each value", index / before)
            if perf_counter() > ends:
                fault = f"time ran out with only the first {index:,} values each tried"
                self._warnings.append(
                    Source(option("vary")).says(
                        fault, f"raise {option('max_seconds')}, or narrow the range"
                    )
                )
                break
            hopeless = self._limit if found is not None else min(self._fluid.values())
            if self._waves(index, hopeless) <= self._limit:
                return index
        return min(sorted(self._fluid), key=self._fluid.__getitem__) if found is None else found

    def _meets_in_waves(self, index: int) -> bool:
        return self._waves(index) <= self._limit

    def _by_trial(self) -> int:
        self._map(self._spread(_COARSE))
        times = [time for _, time in sorted(self._fluid.items()) if time < math.inf]
        if not times or any(after > 1.01 * before for before, after in pairwise(times)):
            self._map(self._spread(_FINE))
        found = next((i for i in self._guesses() if self._try(i).meets), None)
        if found is None:
            return self._fastest()
        while True:
            found = self._bisect(found)
            # Random times are hardly ever faster than fixed ones, so only low dips can do.
            dips = [i for i in self._dips() if i < found and self._fluid[i] <= 1.05 * self._limit]
            others = [*islice(self._runnable(found - 1), _NEIGHBOURS), *dips[:_DIPS]]
            earlier = next((i for i in sorted(others) if self._try(i).meets), None)
            if earlier is None:
                return found
            found = earlier

    def _guesses(self) -> Iterator[int]:
        """The fluid engine's answer, ever further beyond it, its dips, then around the best."""
        last = len(self._values) - 1
        guess = min((i for i, time in self._fluid.items() if time <= self._limit), default=last)
        for power in range(last.bit_length() + 1):
            yield next(self._runnable(index := min(guess + 2**power - 1, last)), index)
        yield from self._dips()[:_DIPS]
        step = 2 ** max(last.bit_length() - 3, 0)
        while step:
            best = self._fastest()
            yield from (i for i in (best - step, best + step) if 0 <= i <= last)
            step //= 2 if self._fastest() == best else 1

    def _fastest(self) -> int:
        return min(sorted(self._trials), key=lambda index: self._trials[index].time)

    def _bisect(self, meets: int) -> int:
        missed = max((i for i, t in self._trials.items() if i < meets and not t.meets), default=-1)
        while meets - missed > 1:
            middle = (missed + meets) // 2
            probe = next(self._runnable(middle), missed)
            if probe > missed and self._try(probe).meets:
                meets = probe
            else:
                missed = middle
        return meets

    def _dips(self) -> list[int]:
        """Where the fluid engine's time is about to rise, the lowest first."""
        times = sorted((i, time) for i, time in self._fluid.items() if time < math.inf)
        steps = zip([(0, math.inf), *times], times, [*times[1:], (0, math.inf)], strict=False)
        dips = [i for (_, before), (i, time), (_, after) in steps if before >= time < after]
        return sorted(dips, key=self._fluid.__getitem__)

    def _spread(self, count: int) -> list[int]:
        """Indexes over the whole range, and closer together among the small values."""
        total = len(self._values)
        if total <= count:
            return list(range(total))
        shares = [step / (count // 2) for step in range(count // 2 + 1)]
        spread = {round((total - 1) * s) for s in shares} | {round(total**s) - 1 for s in shares}
        return sorted(total - 1 - i if self._largest else i for i in spread)

    def _map(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self._study.options.progress("taking a first guess", index / len(self._values))
            self._waves(index)

    def _waves(self, index: int, hopeless: float = math.inf) -> float:
        """The fluid engine's time. It is not asked where the low bound is above `hopeless`."""
        if index not in self._fluid:
            job, time = self._prepare(index).job, math.inf
            if job and bounds.low(job) > hopeless * (1 + 1e-9):
                return time
            try:
                response = job and solve(Problem(job), "fluid", Options()).response_time
                time = response.mean if response else time
            except OverloadedError:
                pass
            self._fluid[index] = time
        return self._fluid[index]

    def _runnable(self, start: int) -> Iterator[int]:
        return (i for i in range(start, max(start - _GAP, -1), -1) if self._prepare(i).job)

    def _any_job(self) -> Job:
        for index in self._spread(_FINE):
            if job := (trial := self._prepare(index)).job:
                return job
        raise Tez2GspnError(*trial.error)

    def _prepare(self, index: int) -> Trial:
        value = self._values[index]
        try:
            return Trial(value, self._study.job((value,)))
        except MissingValuesError:
            raise
        except Tez2GspnError as error:
            return Trial(value, error=error.args)

    def _try(self, index: int) -> Trial:
        """Simulate only until it is plain on which side of the deadline the value is."""
        if index not in self._trials:
            self._trials[index] = self._solved(index, self._deadline)
        return self._trials[index]

    def _in_full(self, index: int) -> Trial:
        """The value at the precision that was asked for, or finer if its verdict needed that."""
        if index not in self._full:
            self._full.add(index)
            trials = filter(None, (self._solved(index, None), self._trials.get(index)))
            self._trials[index] = max(trials, key=lambda t: (t.result and t.result.runs) or 0)
        return self._trials[index]

    def _solved(self, index: int, deadline: Deadline | None) -> Trial:
        trial, options = self._prepare(index), self._study.options
        if not trial.job:
            return trial
        label = self._study.label((trial.value,))
        options = replace(
            options,
            deadlines=(deadline,) if deadline else (),
            until_decided=True,
            # A close call gets more runs, unless a queue makes them dear.
            precision=max(
                options.precision / (5 if deadline and not trial.job.workload else 1), 1e-9
            ),
            progress=lambda what, done: self._study.options.progress(f"{label}: {what}", done),
        )
        try:
            result = self._study.solve(trial.job, options)
        except OverloadedError as error:
            return replace(trial, error=error.args)
        assert result.response_time
        time = result.response_time.mean
        if self._deadline.percentile and result._histogram:
            time = result._histogram.percentile(self._deadline.percentile)
        return replace(trial, result=result, time=time, meets=time <= self._limit)

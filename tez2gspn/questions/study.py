"""A model or a mix that is loaded once, and solved at many points."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Self

from tez2gspn.loading import classes
from tez2gspn.loading.mix import MixSetup
from tez2gspn.loading.opening import open_setup
from tez2gspn.loading.queues import PREEMPTION
from tez2gspn.loading.request import Request
from tez2gspn.loading.setup import Setup
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions import axes, costs
from tez2gspn.questions.axes import LABEL, Axis, Level, Vary, is_like_a_tag, plain, spelt
from tez2gspn.questions.cases import read_cases
from tez2gspn.questions.costs import core_seconds, cores_of, nodes_of
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import AUTOMATIC, Options
from tez2gspn.solvers.result import JobResult, Result
from tez2gspn.support import limits
from tez2gspn.support.errors import Message, Source, Tez2GspnError, option
from tez2gspn.transforms.from_uml.to_job import Overrides

Point = tuple[Level, ...]
"""A value for each axis."""
Subject = Job | Mix
_NO_VARIABLES = *classes.OPTIONS, PREEMPTION


@dataclass(frozen=True)
class Study:
    """All points have the one seed of `options`, so they share their random numbers."""

    setup: Setup
    settings: Settings
    overrides: Overrides
    axes: tuple[Axis, ...]
    engine: str
    unfold: bool
    options: Options
    price: float | None = None
    cases: tuple[Point, ...] = ((),)  # the rows of a table, which give the first axes their values

    @classmethod
    def of(cls, request: Request, vary: Vary | None, table: Path | None = None) -> Self:
        wanted, settings = axes.as_texts(vary), request.settings
        setup = open_setup(request, wanted)
        if isinstance(setup, MixSetup):
            if request.engine == "fluid":
                fault = "the fluid engine runs one job at a time, not a mix"
                raise Source(setup.label).error(fault, f"use {option('engine', 'sim')} or exact")
            queues = [name for name in wanted if name.rpartition(".")[2] == "queue"]
            if queues and request.replay:
                fault = f"a replay is measured by queue, so {queues[0]} cannot be varied"
                raise Source(option("vary")).error(fault, f"give it with {option('values')}")
            tried = (queue for name in queues for queue in axes.words_in(wanted[name]))
            setup = replace(setup, more_queues=tuple(tried))
        setup.require_known(setup.untagged(settings))
        columns, cases = read_cases(table, setup, settings) if table else ((), ((),))
        for name in (axis.name for axis in columns if axis.name in wanted):
            raise Source(option("vary")).error(f"{name} is also a column of {table}", "keep one")
        study = cls(
            setup,
            settings,
            request.overrides,
            columns + (axes.axes_of(setup, settings, wanted) if wanted or not table else ()),
            "sim" if request.engine == AUTOMATIC else request.engine,
            request.unfold,
            replace(request.options, deadlines=()),
            request.price,
            cases,
        )
        if study.size > limits.POINTS:
            fault = f"there are more than {limits.POINTS:,} points"
            raise Source(str(table)).error(fault, "vary less")
        return study

    @property
    def size(self) -> int:
        return len(self.cases) * prod(len(axis.values) for axis in self.axes[len(self.cases[0]) :])

    @cached_property
    def classes(self) -> list[str]:
        """A single model has one, with the empty name."""
        return self.setup.reported(self.settings)

    def points(self) -> Iterator[Point]:
        grid = [axis.values for axis in self.axes[len(self.cases[0]) :]]
        return ((*case, *rest) for case in self.cases for rest in product(*grid))

    def named(self, point: Point) -> dict[str, float | str]:
        return {axis.name: plain(value) for axis, value in zip(self.axes, point, strict=True)}

    def label(self, point: Point) -> str:
        pairs = zip(self.axes, self.shown(point), strict=True)
        return ", ".join(f"{axis.name} = {text}" for axis, text in pairs)

    def shown(self, point: Point) -> list[str]:
        return [axis.shown(value) for axis, value in zip(self.axes, point, strict=True)]

    def inputs(self, point: Point) -> tuple[Settings, Overrides]:
        values: dict[str, Level] = {}
        options: dict[str, Any] = {}
        for axis, value in zip(self.axes, point, strict=True):
            if axis.name.startswith(LABEL):
                continue
            if axis.option:
                options[axis.option] = plain(value)
            elif "" not in self.setup.classes and _key(axis) in classes.WITH_UNITS:
                values[axis.name] = spelt(value)  # a time is never written as a quotient
            else:
                values[axis.name] = value
        settings = {**self.settings, **variables.given(values, Source(option("vary")))}
        return settings, replace(self.overrides, **options) if options else self.overrides

    def subject(self, point: Point) -> Subject:
        settings, overrides = self.inputs(point)
        return self.setup.tagged(settings).subject(settings, overrides)

    def solve(self, subject: Subject, options: Options) -> Result:
        return solve(Problem(subject, self.unfold), self.engine, options)

    def cost(self, subject: Subject, result: Result) -> float | None:
        """What one job costs: money where there is a price, and else core-seconds."""
        if self.price is None:
            return core_seconds(subject, result)
        cost = costs.cost(subject, result, self.price)
        return cost.mean if cost else None

    def rate(self, subject: Subject) -> float:
        """What the cluster costs for a second, in the same unit."""
        if self.price is None:
            return cores_of(subject)
        return self.price * nodes_of(subject) / 3600

    def cautions(self, point: Point) -> Iterator[Message]:
        """What makes an axis pointless, as seen from a point that can run."""
        here, source = self.subject(point), Source(option("vary"))
        if self.price is not None and not cores_of(here):
            yield here.source.says("the job runs on unlimited cores, which have no cost")
        for number, axis in enumerate(self.axes):
            if axis.name.startswith(LABEL):
                continue
            is_tag = is_like_a_tag(axis.name)
            if not (self._acts(number, point) if is_tag else self._is_used(axis, here)):
                yield source.says(f"{axis.name} has no effect on this job", "vary another variable")
            elif self._is_overruled(number, point):
                fault = f"{axis.name} has no effect, since each job has a setting of its own"
                yield source.says(fault, f"leave those out, or vary JOB.{axis.name}")
            for end in self._ends(number, point) if self.price is not None else ():
                with suppress(Tez2GspnError):
                    there = self.subject(end)
                    if cores_of(there) != cores_of(here) and nodes_of(there) == nodes_of(here):
                        yield source.says(
                            f"{axis.name} changes the cores, but the price is for nodes",
                            f"vary the nodes, or leave out {option('price')} for core-seconds",
                        )

    def _acts(self, number: int, point: Point) -> bool:
        first, last = self._ends(number, point)
        with suppress(Tez2GspnError):
            return first == last or self.subject(first) != self.subject(last)
        return True

    def _is_overruled(self, number: int, point: Point) -> bool:
        axis, setup = self.axes[number], self.setup
        if not isinstance(setup, MixSetup) or "." in axis.name or len(axis.values) < 2:
            return False
        if axis.name == PREEMPTION:
            return False
        first, last = (self.inputs(there) for there in self._ends(number, point))
        return all(setup.split(name, *first) == setup.split(name, *last) for name in setup.classes)

    def _ends(self, number: int, point: Point) -> list[Point]:
        """The point, moved to either end of one axis."""
        values = self.axes[number].values
        return [(*point[:number], end, *point[number + 1 :]) for end in (values[0], values[-1])]

    def _is_used(self, axis: Axis, subject: Subject) -> bool:
        owner, _, key = axis.name.rpartition(".")
        if isinstance(subject, Job):
            return bool(axis.option) or key in subject.variables
        jobs = [job for name, job in subject.jobs.items() if owner in ("", name)]
        is_variable = not axis.option and key.replace("_", "-") not in _NO_VARIABLES
        drawn = self.setup.queue_variables if isinstance(self.setup, MixSetup) else ()
        return not (jobs and is_variable) or key in drawn or any(key in j.variables for j in jobs)


def _key(axis: Axis) -> str:
    return axis.name.rpartition(".")[2].replace("_", "-")


def results_of(result: Result) -> Mapping[str, Result | JobResult]:
    """The measures of each class, under the names of `jobs_of`."""
    return result.jobs or {"": result}

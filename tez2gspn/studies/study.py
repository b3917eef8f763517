"""A model or a mix that is loaded once, and solved at many points."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers import costs
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import JobResult, Result
from tez2gspn.studies.axes import Axis, Level, plain, spelt
from tez2gspn.studies.loading import Loaded
from tez2gspn.studies.mixes import classes
from tez2gspn.studies.mixes.loading import LoadedMix
from tez2gspn.support.errors import Message, Source, Tez2GspnError, option
from tez2gspn.transforms.from_uml.to_job import Overrides

Point = tuple[Level, ...]
"""A value for each axis."""
Subject = Job | Mix


@dataclass(frozen=True)
class Study:
    """All points have the one seed of `options`, so they share their random numbers."""

    loaded: Loaded | LoadedMix
    settings: Settings
    overrides: Overrides
    axes: tuple[Axis, ...]
    engine: str
    unfold: bool
    options: Options
    price: float | None = None

    @property
    def size(self) -> int:
        return prod(len(axis.values) for axis in self.axes)

    @property
    def classes(self) -> list[str]:
        """A single model has one, with the empty name."""
        return list(self.loaded.classes) if isinstance(self.loaded, LoadedMix) else [""]

    def points(self) -> Iterator[Point]:
        return product(*(axis.values for axis in self.axes))

    def named(self, point: Point) -> dict[str, float | str]:
        return {axis.name: plain(value) for axis, value in zip(self.axes, point, strict=True)}

    def label(self, point: Point) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.named(point).items())

    def inputs(self, point: Point) -> tuple[Settings, Overrides]:
        values: dict[str, Level] = {}
        options: dict[str, Any] = {}
        for axis, value in zip(self.axes, point, strict=True):
            if axis.option:
                options[axis.option] = plain(value)
            elif isinstance(self.loaded, LoadedMix) and _key(axis) in classes.TIMES:
                values[axis.name] = spelt(value)  # a time is never written as a quotient
            else:
                values[axis.name] = value
        settings = {**self.settings, **variables.given(values, Source(option("vary")))}
        return settings, replace(self.overrides, **options) if options else self.overrides

    def subject(self, point: Point) -> Subject:
        if isinstance(self.loaded, LoadedMix):
            return self.loaded.mix(*self.inputs(point))
        return self.loaded.job(*self.inputs(point))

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
        return self.price * _nodes_of(subject) / 3600

    def cautions(self, point: Point) -> Iterator[Message]:
        """What makes an axis pointless, as seen from a point that can run."""
        here, source = self.subject(point), Source(option("vary"))
        if self.price is not None and not cores_of(here):
            yield here.source.says("the job runs on unlimited cores, which have no cost")
        for number, axis in enumerate(self.axes):
            if not self._is_used(axis, here):
                yield source.says(f"{axis.name} has no effect on this job", "vary another variable")
            elif self._is_overruled(number, point):
                fault = f"{axis.name} has no effect, since each class has a setting of its own"
                yield source.says(fault, f"leave those out, or vary CLASS.{axis.name}")
            for value in (axis.values[0], axis.values[-1]) if self.price is not None else ():
                with suppress(Tez2GspnError):
                    there = self.subject((*point[:number], value, *point[number + 1 :]))
                    if cores_of(there) != cores_of(here) and _nodes_of(there) == _nodes_of(here):
                        yield source.says(
                            f"{axis.name} changes the cores, but the price is for nodes",
                            f"vary the nodes, or leave out {option('price')} for core-seconds",
                        )

    def _is_overruled(self, number: int, point: Point) -> bool:
        axis, loaded = self.axes[number], self.loaded
        if not isinstance(loaded, LoadedMix) or "." in axis.name or len(axis.values) < 2:
            return False
        first, last = (
            [loaded.split(name, *self.inputs(there)) for name in loaded.classes]
            for value in (axis.values[0], axis.values[-1])
            for there in [(*point[:number], value, *point[number + 1 :])]
        )
        return first == last

    def _is_used(self, axis: Axis, subject: Subject) -> bool:
        owner, _, key = axis.name.rpartition(".")
        if isinstance(subject, Job):
            return bool(axis.option) or key in subject.variables
        jobs = [job for name, job in subject.jobs.items() if owner in ("", name)]
        is_variable = not axis.option and key.replace("_", "-") not in classes.OPTIONS
        drawn = self.loaded.queue_variables if isinstance(self.loaded, LoadedMix) else ()
        return not (jobs and is_variable) or key in drawn or any(key in j.variables for j in jobs)


def _key(axis: Axis) -> str:
    return axis.name.rpartition(".")[2]


def jobs_of(subject: Subject) -> Mapping[str, Job]:
    return subject.jobs if isinstance(subject, Mix) else {"": subject}


def results_of(result: Result) -> Mapping[str, Result | JobResult]:
    """The measures of each class, under the names of `jobs_of`."""
    return result.jobs or {"": result}


def _hosts_of(subject: Subject) -> list[Host]:
    return list(subject.hosts.values() if isinstance(subject, Mix) else subject.hosts)


def _nodes_of(subject: Subject) -> int:
    return sum(host.paid_nodes for host in _hosts_of(subject))


def cores_of(subject: Subject) -> int:
    return sum(host.total_cores or 0 for host in _hosts_of(subject))


def core_seconds(subject: Subject, result: Result) -> float | None:
    """What one job costs with no price: all the cores, for the time that it pays for the nodes."""
    node_seconds = costs.cost(subject, result, 3600)
    return node_seconds.mean * (cores_of(subject) / _nodes_of(subject)) if node_seconds else None

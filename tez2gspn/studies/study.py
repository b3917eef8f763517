"""A model that is loaded once, and solved at many points."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import prod

from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result
from tez2gspn.studies.axes import Axis, spelt
from tez2gspn.studies.loading import Loaded
from tez2gspn.support.errors import Source, option
from tez2gspn.transforms.from_uml.to_job import Overrides

Point = tuple[Fraction, ...]
"""A value for each axis."""


@dataclass(frozen=True)
class Study:
    """All points have the one seed of `options`, so they share their random numbers."""

    loaded: Loaded
    settings: Settings
    overrides: Overrides
    axes: tuple[Axis, ...]
    engine: str
    unfold: bool
    options: Options

    @property
    def size(self) -> int:
        return prod(len(axis.values) for axis in self.axes)

    def points(self) -> Iterator[Point]:
        return product(*(axis.values for axis in self.axes))

    def named(self, point: Point) -> dict[str, Fraction]:
        return {axis.name: value for axis, value in zip(self.axes, point, strict=True)}

    def label(self, point: Point) -> str:
        return ", ".join(f"{name} = {spelt(value)}" for name, value in self.named(point).items())

    def job(self, point: Point) -> Job:
        """Its `variables` hold the whole point, options too."""
        named = self.named(point)
        values = {axis.name: named[axis.name] for axis in self.axes if not axis.option}
        options = {
            axis.option: variables.as_number(named[axis.name]) for axis in self.axes if axis.option
        }
        job = self.loaded.job(
            {**self.settings, **variables.given(values, Source(option("vary")))},
            replace(self.overrides, **options),  # type: ignore[arg-type]
        )
        idle = tuple(
            Source(option("vary")).says(
                f"{name} has no effect on this job", "vary another variable"
            )
            for name in values
            if name not in job.variables
        )
        return replace(job, variables={**job.variables, **named}, warnings=(*job.warnings, *idle))

    def solve(self, job: Job, options: Options) -> Result:
        return solve(Problem(job, self.unfold), self.engine, options)


def core_seconds(job: Job, result: Result) -> float | None:
    """What one job costs: all the cores of its hosts, for as long as it has them."""
    if not result.response_time or any(host.cores is None for host in job.hosts):
        return None
    queued = result.queueing_time.mean if result.queueing_time else 0.0
    return sum(host.total_cores or 0 for host in job.hosts) * (result.response_time.mean - queued)

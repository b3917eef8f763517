"""The job that advice is sought for: its model, and the logged runs if it came from some."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from tez2gspn.history.observed import Observed
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options, silent
from tez2gspn.solvers.result import Result
from tez2gspn.studies.imported import values_of
from tez2gspn.studies.loading import Loaded
from tez2gspn.transforms.from_uml.to_job import Overrides

Values = Mapping[str, float]


@dataclass(frozen=True)
class Subject:
    """Every simulation has the seed of `options`, so that all share their random numbers."""

    loaded: Loaded
    settings: Settings
    overrides: Overrides
    options: Options
    runs: tuple[Observed, ...] = ()
    unfold: bool = False
    _rough: dict[object, float] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def job(self) -> Job:
        return self.job_with({})

    @cached_property
    def result(self) -> Result:
        return self.solve(self.job)

    def given(self, values: Values) -> Settings:
        return variables.layered(self.loaded.beside, self.settings, variables.given(values))

    def job_with(self, values: Values) -> Job:
        return self.loaded.job(self.given(values), self.overrides)

    def solve(self, job: Job) -> Result:
        return solve(Problem(job, self.unfold), "sim", replace(self.options, progress=silent))

    def rough_seconds(self, job: Job) -> float:
        """The response time from a small part of the jobs that `solve` would simulate."""
        if (key := (job.application, job.cluster)) not in self._rough:
            runs = max((self.result.runs or 0) // 8, 2)
            options = replace(self.options, runs=runs, progress=silent)
            self._rough[key] = seconds_of(solve(Problem(job, self.unfold), "sim", options))
        return self._rough[key]

    @cached_property
    def values(self) -> Values:
        """Every variable that has a value, also those that no tag uses."""
        return {name: variables.as_number(value) for name, value in values_of(self._texts).items()}

    def follows(self, name: str) -> list[str]:
        """The variables by which this one is defined."""
        return variables.names_in(self._texts[name].text) if name in self._texts else []

    def variable_of(self, vertex: str, tag: str) -> str:
        """The first variable in a tag of the vertex, or nothing."""
        tags = next(tagged.tags for tagged in self.loaded.model.vertices if tagged.name == vertex)
        names = (name for value in tags.get(tag, ()) for name in variables.names_in(value.text))
        return next(names, "")

    def of_vertex(self, vertex: str, suffix: str) -> float | None:
        """In an imported model, the value of a variable such as `Map_1_fixed`."""
        prefix = self.variable_of(vertex, "hostDemand").removesuffix("_work")
        return self.values.get(f"{prefix}_{suffix}")

    @property
    def is_imported(self) -> bool:
        return {"nodes", "slots", "container_memory", "reuse", "data"} <= self.values.keys()

    @property
    def framework(self) -> str:
        """Whose settings make a change: "hive", "mapreduce" or "tez"."""
        return next((name for name in ("hive", "mapreduce") if self.values.get(name)), "tez")

    @cached_property
    def _texts(self) -> Settings:
        return variables.layered(self.loaded.model.declared, self.given({}))


def seconds_of(result: Result) -> float:
    assert result.response_time
    return result.response_time.mean


def spelt(seconds: float) -> str:
    """A time within a sentence."""
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"

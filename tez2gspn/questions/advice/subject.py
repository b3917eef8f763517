"""The job that advice is sought for: its model, and the logged runs if it came from some."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from tez2gspn.hadoop import laws
from tez2gspn.hadoop.conditions import conditions
from tez2gspn.hadoop.frameworks import FRAMEWORKS, TEZ, Framework
from tez2gspn.history import naming
from tez2gspn.history.observed import Observed
from tez2gspn.loading.logs import mismatches
from tez2gspn.loading.members import Member
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.origin import Origin, VertexOrigin, roles_of
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions.advice import tasks
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options, silent
from tez2gspn.solvers.result import Result, seconds_of
from tez2gspn.transforms.from_uml.to_job import Overrides

Values = Mapping[str, float]
_WAVES = 1 / 4, 1 / 2, 3 / 4, 1, 2, 3, 4


@dataclass(frozen=True)
class Subject:
    """Every simulation has the seed of `options`, so that all share their random numbers."""

    member: Member
    settings: Settings
    overrides: Overrides
    options: Options
    unfold: bool = False
    _rough: dict[object, float] = field(default_factory=dict, init=False, repr=False)
    _jobs: dict[object, Job] = field(default_factory=dict, init=False, repr=False)

    @property
    def runs(self) -> tuple[Observed, ...]:
        return self.member.logs.runs if self.member.logs else ()

    def host(self, node: int) -> str:
        """What a node of the first run is called."""
        assert self.member.logs
        return naming.host_of(self.runs[0].run, node, self.member.logs.names)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Those of the job as it is, and where its model does not give back the logged run."""
        logs = self.member.logs
        is_as_logged = self.as_logged is self
        doubts = mismatches(logs, self.result, self.member.path) if logs and is_as_logged else []
        return *self.result.warnings, *doubts

    @cached_property
    def as_logged(self) -> "Subject":
        """Without what the user has set, so that its time can be held against the log's."""
        if not self.settings and self.overrides == Overrides():
            return self
        return replace(self, settings={}, overrides=Overrides())

    @cached_property
    def job(self) -> Job:
        return self.job_with({})

    @cached_property
    def result(self) -> Result:
        return self.solve(self.job)

    def given(self, values: Values) -> Settings:
        return variables.layered(self.member.beside, self.settings, variables.given(values))

    def job_with(self, values: Values) -> Job:
        if (key := frozenset(values.items())) not in self._jobs:
            self._jobs[key] = self.member.job(self.given(values), self.overrides)
        return self._jobs[key]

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
        found = variables.values_of(variables.layered(self.member.model.declared, self.given({})))
        return {name: variables.as_number(value) for name, value in found.items()}

    @property
    def origin(self) -> Origin | None:
        """None where the variables can mean anything, or do not tell of a cluster."""
        origin = self.job.origin
        return origin if origin and origin.has_cluster else None

    @property
    def framework(self) -> Framework:
        return FRAMEWORKS[self.origin.framework] if self.origin else TEZ

    def of_vertex(self, name: str) -> VertexOrigin:
        return self.origin.vertices[name] if self.origin else VertexOrigin()

    def by_role(self, vertex: str = "") -> Values:
        """The values of the origin's variables, with those of one vertex."""
        return {r: self.values[n] for r, n in self._names(vertex).items() if n in self.values}

    def named(self, by_role: Values, vertex: str = "") -> dict[str, float]:
        """The same values, by the names of their variables."""
        names = self._names(vertex)
        return {names[role]: value for role, value in by_role.items()}

    def follows(self, name: str) -> bool:
        """Whether the variable follows from others."""
        return bool(self.origin and name in self.origin.derived - self.origin.given)

    def follows_settings(self, reducer: str) -> bool:
        """Whether a setting is taken to change the tasks of this reducer of Hive's."""
        own = self.of_vertex(reducer)
        is_likely = own.free_count or self.follows(own.tasks) or self.job.vertex[reducer].tasks > 1
        return is_likely and not isinstance(own.count, laws.Planned)

    def targets(self, vertices: Iterable[Vertex]) -> list[int]:
        """Counts that fill whole waves, or a part of one: a few waves, and about as many as now."""
        counts = set()
        for vertex in tasks.longest(self.result, vertices):
            slots = tasks.slots(self.job, vertex.name)
            now = vertex.tasks / slots
            waves = *_WAVES, math.floor(now), math.ceil(now), now // 2, now // 4, now // 16
            counts |= {math.floor(slots * some) for some in waves} - {0, vertex.tasks}
        return sorted(counts)

    def conditions(self, settings: Iterable[str]) -> tuple[str, ...]:
        return tuple(conditions(settings, self.framework, "hive_version" in self.by_role()))

    def _names(self, vertex: str) -> dict[str, str]:
        names = {role: getattr(self.origin, role, "") for role in roles_of(Origin)}
        if vertex:
            own = self.of_vertex(vertex)
            names |= {r: getattr(own, r) or names.get(r, "") for r in roles_of(VertexOrigin)}
        return {role: name for role, name in names.items() if name}

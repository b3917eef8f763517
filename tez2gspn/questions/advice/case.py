"""What a symptom looks at, and what it finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tez2gspn.history.observed import Observed
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import cures, tasks
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.result import seconds_of

LEAST_SAVING = 0.03  # of the job's time; two runs differ by as much
LEAST_SECONDS = 1.5  # nobody changes a real job for less
MUCH = 0.1  # of the job's time; a few tasks of any run are slow by chance


@dataclass(frozen=True)
class Finding:
    """A trouble, what to do about it, and the `seconds` that it costs, where that can be told.

    `name` is its `kind` as the subject of a sentence. `conditions` say who may make its `settings`.
    """

    kind: str
    text: str
    remedy: str
    seconds: float | None
    vertices: tuple[str, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    conditions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    subject: Subject

    @property
    def job(self) -> Job:
        return self.subject.job

    @property
    def run(self) -> Observed:
        """Of pooled runs, only the first is looked at."""
        return self.subject.runs[0]

    @cached_property
    def longest(self) -> list[Vertex]:
        return tasks.longest(self.subject.result, self.job.vertices)

    def cost(self, cured: Job, job: Job | None = None) -> float:
        """The seconds that the job, or this other one, takes beyond the cured one."""
        rough = self.subject.rough_seconds
        before = rough(job or self.job)
        return max(before - rough(cured), 0) * seconds_of(self.subject.result) / rough(self.job)

    def cost_of_tasks(self, cure: cures.Factors) -> float:
        return self.cost(cures.cured(self.job, self.run, cure))

    def matters(self, seconds: float, share: float = LEAST_SAVING) -> bool:
        least = LEAST_SECONDS if self.subject.origin else 0
        return seconds > max(share * seconds_of(self.subject.result), least)

"""One solved model or net, with everything that a report tells of it."""

from dataclasses import dataclass
from pathlib import Path

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.options import Deadline
from tez2gspn.solvers.result import Result

EXPONENTIAL_NOTE = (
    "All task times are exponential, which overestimates real runs; real tasks are near --cv 0.25."
)


def notes_on(job: Job, engine: str) -> list[str]:
    return [EXPONENTIAL_NOTE] if job.all_exponential and engine != "fluid" else []


@dataclass(frozen=True)
class Run:
    """`job` is None for a net file; `net_file` is None where no net was written."""

    path: Path
    result: Result
    job: Job | None = None
    net: Net | None = None
    net_file: Path | None = None

    @property
    def notes(self) -> list[str]:
        return notes_on(self.job, self.result.engine) if self.job else []

    @property
    def meets_deadline(self) -> bool | None:
        if not (self.job and self.job.deadline and self.result.response_time):
            return None
        return self.result.response_time.mean <= Deadline(self.job.deadline).limit

"""One solved model, mix or net, with everything that a report tells of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers import costs
from tez2gspn.solvers.options import Deadline
from tez2gspn.solvers.result import JobResult, Measure, Result
from tez2gspn.support.errors import listed, option

if TYPE_CHECKING:
    from tez2gspn.report.trust import Trust
    from tez2gspn.solvers.histogram import Histogram
    from tez2gspn.solvers.sim.timeline import Timeline


def notes_on(subject: Job | Mix, engine: str) -> list[str]:
    """What a reader should know of the model itself."""
    jobs = subject.jobs.values() if isinstance(subject, Mix) else [subject]
    notes = [*subject.notes, *_user_limits(subject)] if isinstance(subject, Mix) else []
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

    if held := [queue.name for queue in mix.in_use if queue.job_maximum < queue.maximum]:
        yield (
            f"YARN's user limit holds a job back even on an idle cluster, in {listed(held)}; "
            f"{factor(held)} changes that."
        )
    if free := [q.name for q in mix.in_use if (q.capacity or 0) < q.maximum <= q.job_maximum]:
        yield (
            f"One job may borrow what other queues leave idle, in {listed(free)}. YARN's default "
            f"does not allow that; {factor(free)}=1 gives that default."
        )


class Verdict(NamedTuple):
    """A deadline, the time that is held against it, and the chance that one job meets it."""

    deadline: Deadline
    time: Measure
    probability: Measure | None

    @property
    def met(self) -> bool:
        return self.time.mean <= self.deadline.limit


@dataclass(frozen=True)
class Run:
    """A result, with what was solved and what was asked.

    Args:
        path: The file, or for a mix its files in words. It is empty for what was built in Python.
        subject: None for a net file.
        net_file: None where no net was written.
        price: What one node costs for an hour.
        deadlines: Those of the `Options` that it was solved with. They come before a job's own.
        remarks: Further notes for the reader.
        trust: How far to trust each imported model, by its class; a single job's is under "".
    """

    path: Path | str
    result: Result
    subject: Job | Mix | None = None
    net: Net | None = None
    net_file: Path | None = None
    price: float | None = None
    deadlines: tuple[Deadline, ...] = ()
    remarks: tuple[str, ...] = ()
    trust: Mapping[str, "Trust"] = field(default_factory=dict)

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
        jobs = self.mix.jobs if self.mix else {"": self.job} if self.job else {}
        told = {name: job.notes for name, job in jobs.items() if job.notes}
        told |= {name: trust.notes for name, trust in self.trust.items()}
        if self.mix and told and any(job.alone for job in self.result.jobs.values()):
            own.append(
                "In a mix each job first starts a master of its own, so even alone it can take "
                "longer than its logged DAG did."
            )
        for name, notes in told.items():
            for note in notes:
                is_common = all(note in others for others in told.values())
                own.append(note if is_common else f"{name}: {note}")
        return list(dict.fromkeys([*own, *self.remarks]))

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
        job, measured = self.mix.jobs.get(name) if self.mix else self.job, self.measured(name)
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


@dataclass(frozen=True)
class Exhibits:
    """What a run's page draws beyond its result. What could not be had is None.

    `histograms` has the response times of each class, and of a single job under "". `waves` is
    the fluid engine's result for one job.
    """

    net: Net | None
    timeline: "Timeline | None"
    histograms: Mapping[str, "Histogram"]
    waves: Result | None

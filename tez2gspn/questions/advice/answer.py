"""Advice, from its request to its answer."""

from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any

from tez2gspn.history import waiting
from tez2gspn.loading import trust
from tez2gspn.loading.members import Member
from tez2gspn.loading.opening import open_job
from tez2gspn.loading.request import Request
from tez2gspn.loading.setup import JobSetup
from tez2gspn.metamodels.job import Job
from tez2gspn.questions import Answer, costs, records
from tez2gspn.questions.advice.case import LEAST_SECONDS, MUCH, Finding
from tez2gspn.questions.advice.changes import Change
from tez2gspn.questions.advice.findings import findings
from tez2gspn.questions.advice.search import search
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.questions.advice.symptoms import ending, waits
from tez2gspn.questions.prediction import Prediction
from tez2gspn.solvers.result import Measure, Result, seconds_of
from tez2gspn.support import figures
from tez2gspn.support.errors import listed


@dataclass(frozen=True, repr=False)
class Advice(Answer):
    """What to change in a job, best first.

    Each of the `changes` has its `action`, `reason`, `seconds`, `set` (the model's variables) and
    `settings` (the properties). `together` combines the best that need no more nodes, if there
    are several. `rejected` ones were tried, and have an `objection`. `findings` are troubles such
    as skew or a slow node, with the `seconds` that they cost. `measured` is the log's own time.
    """

    changes: tuple[Change, ...]
    together: Change | None
    rejected: tuple[Change, ...]
    findings: tuple[Finding, ...]
    measured: float | None
    warnings: tuple[str, ...]
    run: Prediction = field(compare=False, kw_only=True)
    subject: Subject = field(compare=False, kw_only=True)
    notes: tuple[str, ...] = field(compare=False, kw_only=True)

    @property
    def baseline(self) -> Result:
        """The job as it is."""
        return self.run.result

    @property
    def answer(self) -> str:
        before = seconds_of(self.baseline)
        unit, least = figures.time_unit(before), LEAST_SECONDS if self.subject.origin else 0
        best = next((c for c in self.changes if before - c.seconds > least), None)
        worst = next(iter(self.findings), None)
        if worst and worst.kind in ending.KINDS:
            return f"{worst.name}. {worst.text}"
        if worst and worst.seconds and worst.seconds > max(self._rival(best), least):
            cost, whole = unit.plain(worst.seconds, 2), self.measured or before
            if worst.kind in waits.BEFORE_THE_RUN:
                whole += (self.waited or 0) + worst.seconds * (worst.kind == waits.SESSION)
                return f"{worst.name} took about {cost} of the user's {unit.plain(whole)}."
            where = f" in {listed(worst.vertices, 2)}" if worst.vertices else ""
            return f"{worst.name}{where} costs about {cost} of the job's {unit.plain(whole)}."
        if worst and worst.seconds is None and not best:
            where = listed(worst.vertices, 2)
            return f"{worst.name} in {where} takes an unknown part of {self.time(before)}."
        if not best:
            none = "saves much more than a second" if self.changes else "is worth making"
            return f"No change {none}: the job takes about {self.time(before)}."
        return f"{best.action}: {self.time(before)} becomes about {self.time(best.seconds)}."

    def _rival(self, best: Change | None) -> float:
        """What a trouble must cost to lead the answer. More nodes mend none, so they count less."""
        before = seconds_of(self.baseline)
        saving = (1 - MUCH) * (before - best.seconds) if best else 0  # of two alike, it says why
        return min(saving, MUCH * before) if best and best.kind == "nodes" else saving

    @property
    def waited(self) -> float | None:
        """The logged seconds from submission until `measured` begins."""
        logs = self.subject.member.logs
        return round(fmean(waiting.waited(run.run) for run in logs.alike), 3) if logs else None

    def rows(self) -> list[dict[str, Any]]:
        """A row for each change, as `pandas.DataFrame` takes them. Times are seconds."""
        keys = "action", "reason", "saving", "set", "settings"
        rows = []
        for change in self.changes:
            record = self.record_of(change)
            means = {
                k: record[k].mean for k in ("response_time", "node_hours", "cost") if k in record
            }
            rows.append({key: record[key] for key in keys} | means)
        return rows

    def record(self) -> dict[str, Any]:
        """What `advise --json` prints."""
        record: dict[str, Any] = records.plain(
            {
                "model": str(self.run.path),
                "baseline": records.record(self.run) | self.costs(None) | {"notes": self.notes},
                "measured": self.measured,
                "waited": self.waited,
                "changes": [self.record_of(change) for change in self.changes],
                "together": self.record_of(self.together) if self.together else None,
                "rejected": [self.record_of(c) | {"objection": c.objection} for c in self.rejected],
                "findings": [asdict(finding) for finding in self.findings],
                "answer": self.answer,
                "warnings": self.warnings,
            }
        )
        return record

    def time(self, seconds: float) -> str:
        """A predicted time, without the decimals that the model's error leaves in doubt."""
        unit = figures.time_unit(seconds_of(self.baseline))
        return unit.plain(seconds, 2 if self.subject.origin else 3)

    def record_of(self, change: Change) -> dict[str, Any]:
        words = "kind", "flaw", "action", "reason", "caveat", "set", "tags", "settings"
        return {key: getattr(change, key) for key in (*words, "uncertain", "conditions")} | {
            "response_time": change.result.response_time,
            "saving": seconds_of(self.baseline) - change.seconds,
            "at_worst": change.at_worst,
            "at_most": change.at_most,
            "tasks": {name: {"old": old, "new": new} for name, (old, new) in change.tasks.items()},
            **self.costs(change),
        }

    def costs(self, change: Change | None) -> dict[str, Measure]:
        """A host that has no nodes counts as one, so twice its cores count as two."""
        old = self.subject.job
        job, result = (change.job, change.result) if change else (old, self.baseline)
        size = 1.0
        if change and change.kind == "nodes":
            sizes = [
                sum(h.total_cores or 0 for h in j.hosts) / sum(h.paid_nodes for h in j.hosts)
                for j in (old, job)
            ]
            size = sizes[1] / sizes[0]
        prices = {"node_hours": 1.0, "cost": self.run.price}
        found = {k: costs.cost(job, result, size * price) for k, price in prices.items() if price}
        return {key: cost for key, cost in found.items() if cost}

    def __repr__(self) -> str:
        return f"<Advice: {self.answer}>"


def advise(request: Request) -> Advice:
    return advice_on(open_job(request, expects_logs=True), request)


def advice_on(member: Member, request: Request) -> Advice:
    JobSetup({"": member}).require_known(request.settings)
    with request.watching() as options:
        subject = Subject(member, request.settings, request.overrides, options, request.unfold)
        options.progress("simulating", None)
        found = search(subject, lambda c: t.error if (t := _trust(c.job)) else 0)
        troubles = findings(subject)
    warnings = [*subject.warnings, *_doubts(subject.job)]
    for change in found.changes:
        warnings += [*change.result.warnings, *_doubts(change.job)]
    # The error that is quoted is that of the kind of change that is advised.
    best = found.together or next(iter(found.changes), None)
    quoted = _trust(best.job if best else subject.job)
    run = Prediction(member.path, subject.result, subject.job, price=request.price)
    notes = [note for note in run.notes if not any(note in t.notes for t in run.trust.values())]
    return Advice(
        found.changes,
        found.together,
        found.rejected,
        troubles,
        member.logs.measured if member.logs else None,
        tuple(dict.fromkeys(warnings)),
        run=run,
        subject=subject,
        notes=(*notes, *(quoted.notes[:1] if quoted else ())),
    )


def _trust(job: Job) -> trust.Trust | None:
    """A change sets a vertex's work only to be cautious, which is no question about data."""
    if not (origin := job.origin):
        return None
    works = {own.work for own in origin.vertices.values()}
    return trust.assess(replace(job, origin=replace(origin, given=origin.given - works)))


def _doubts(job: Job) -> tuple[str, ...]:
    return found.warnings if (found := _trust(job)) else ()

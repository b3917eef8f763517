"""Advice, from its request to its answer."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from tez2gspn.loading import trust
from tez2gspn.loading.opening import open_job
from tez2gspn.loading.request import Request
from tez2gspn.loading.setup import JobSetup
from tez2gspn.metamodels.job import Job
from tez2gspn.questions import Answer, costs, records
from tez2gspn.questions.advice.changes import Change
from tez2gspn.questions.advice.findings import Finding, findings
from tez2gspn.questions.advice.search import search
from tez2gspn.questions.advice.subject import Subject, Values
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
        unit, best = figures.time_unit(before), next(iter(self.changes), None)
        worst = next((finding for finding in self.findings if finding.seconds), None)
        if worst and worst.seconds and worst.seconds > (before - best.seconds if best else 0):
            where = f" in {listed(worst.vertices, 2)}" if worst.vertices else ""
            cost, whole = unit.plain(worst.seconds, 2), unit.plain(self.measured or before)
            return f"{worst.name}{where} costs about {cost} of the job's {whole}."
        if not best:
            return f"No change is worth making: the job takes about {self.time(before)}."
        return f"{best.action}: {self.time(before)} becomes about {self.time(best.seconds)}."

    def rows(self) -> list[dict[str, Any]]:
        """A row for each change, as `pandas.DataFrame` takes them. Times are seconds."""
        keys = "action", "reason", "saving", "set", "settings"
        rows = []
        for change in self.changes:
            record = self._record(change)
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
                "changes": [self._record(change) for change in self.changes],
                "together": self._record(self.together) if self.together else None,
                "rejected": [self._record(c) | {"objection": c.objection} for c in self.rejected],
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

    def _record(self, change: Change) -> dict[str, Any]:
        words = "kind", "flaw", "action", "reason", "caveat", "set", "settings"
        return {key: getattr(change, key) for key in words} | {
            "response_time": change.result.response_time,
            "saving": seconds_of(self.baseline) - change.seconds,
            "at_worst": change.at_worst,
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
    member = open_job(request, expects_logs=True)
    JobSetup({"": member}).require_known(request.settings)
    with request.watching() as options:
        subject = Subject(member, request.settings, request.overrides, options, request.unfold)
        options.progress("simulating", None)
        found = search(subject, lambda c: t.error if (t := _trust(c.set, c.job)) else 0)
        troubles = findings(subject)
    warnings = [*subject.warnings, *_doubts({}, subject.job)]
    for change in found.changes:
        warnings += [*change.result.warnings, *_doubts(change.set, change.job)]
    # The error that is quoted is that of the kind of change that is advised.
    best = found.together or next(iter(found.changes), None)
    quoted = _trust(best.set, best.job) if best else _trust({}, subject.job)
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


def _trust(values: Values, job: Job) -> trust.Trust | None:
    """A change sets a vertex's work only to be cautious, which is no question about data."""
    if not (origin := job.origin):
        return None
    works = {own.work for own in origin.vertices.values()} & values.keys()
    return trust.assess(replace(job, origin=replace(origin, given=origin.given - works)))


def _doubts(values: Values, job: Job) -> tuple[str, ...]:
    return found.warnings if (found := _trust(values, job)) else ()

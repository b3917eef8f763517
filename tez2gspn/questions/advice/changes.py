"""What some moves come to: the job with them, its time, and the words for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import reasons, tasks
from tez2gspn.questions.advice.moves import Move, Properties
from tez2gspn.questions.advice.subject import Subject, Values
from tez2gspn.solvers.result import Result, seconds_of

_PACKING = 1.25  # the most groups of splits that Tez is taken to make, for one that is asked for
_LEAST_FIXED = 0.1  # seconds that Tez takes over a task that does nothing
_FLAWS = {
    "reuse": "reuse off",
    "slow_start": "slow start",
    "concurrency": "a cap",
    "queue": "a small share",
    "container_memory": "large containers",
}
_SKEW = "More tasks do not divide what the heavy ones take beyond the others."


@dataclass(frozen=True, repr=False)
class Change:
    """Something to change, and the `job` and `result` with it.

    `set` has the model's variables, and `settings` the properties of Hive, Tez or MapReduce.
    `tasks` has the old and new count of each vertex that gets another. It takes `at_worst` seconds
    if splits are packed into more tasks than were asked for. One with an `objection` is no advice.
    One that combines others has their actions as its `parts`.
    """

    kind: str
    flaw: str
    action: str
    reason: str
    caveat: str
    set: Values
    settings: Properties
    tasks: reasons.Counts
    job: Job
    result: Result
    at_worst: float
    objection: str = ""
    parts: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return seconds_of(self.result)

    def __repr__(self) -> str:
        return f"<Change: {self.action}, {self.seconds:.4g} s>"


def change_of(subject: Subject, moves: Sequence[Move]) -> Change:
    (values, job), first = made(subject, moves), moves[0]
    result = subject.solve(job)
    counts = reasons.changed_counts(subject, job, result)
    packed = badly_packed(subject, moves)
    caveats = [move.caveat for move in moves]
    for name, (old, new) in counts.items():
        if (
            subject.origin
            and new > old
            and tasks.excess(tasks.times(subject.job.vertex[name])).any()
        ):
            caveats.append(_SKEW)
    kind, action = first.kind, "; ".join(move.action for move in moves) or reasons.action(counts)
    flaw, reason = _FLAWS.get(kind, ""), first.reason
    if len(moves) > 1:
        kind, flaw, reason = "together", "", ""
    elif not first.action:
        name, (_, new) = next(iter(counts.items()))
        flaw, reason = reasons.of_count(subject, name, new)
    elif not reason:
        flaw, reason = reasons.of_slots(subject, result)
    return Change(
        kind,
        flaw,
        action,
        reason,
        " ".join(dict.fromkeys(filter(None, caveats))),
        values,
        {key: value for move in moves for key, value in move.settings.items()},
        counts,
        job,
        result,
        max(seconds_of(result), seconds_of(subject.solve(packed)) if packed else 0),
        parts=tuple(move.action for move in moves) if len(moves) > 1 else (),
    )


def made(subject: Subject, moves: Sequence[Move]) -> tuple[Values, Job]:
    """The values of the variables, and the job with them."""
    values = {name: value for move in moves for name, value in move.values.items()}
    job = subject.job_with(values)
    if subject.origin:
        values |= _counts(subject, job)
        if work := _cautious_work(subject, job):
            job = subject.job_with(values := values | work)
    for move in moves:
        job = move.edit(job) if move.edit else job
    return values, job


def badly_packed(subject: Subject, moves: Sequence[Move]) -> Job | None:
    """The job if splits make more groups than were asked for, as on real data they do."""
    if not (packed := [move for move in moves if move.packed]):
        return None
    counts = _counts(subject, made(subject, packed)[1])
    more = Move("splits", {name: math.floor(_PACKING * count) for name, count in counts.items()})
    return made(subject, [*moves, more])[1]


def _counts(subject: Subject, job: Job) -> dict[str, float]:
    changed = (v for v in job.vertices if v.tasks != subject.job.vertex[v.name].tasks)
    counts = {subject.of_vertex(v.name).tasks: v.tasks for v in changed}
    return {name: count for name, count in counts.items() if name}


def _cautious_work(subject: Subject, job: Job) -> dict[str, float]:
    """Fewer tasks save their fixed cost. Where that is only a guess, nearly none is counted on."""
    work = {}
    for vertex in job.vertices:
        old, fixed = subject.job.vertex[vertex.name], subject.by_role(vertex.name).get("fixed", 0)
        is_guess = fixed > _LEAST_FIXED and not subject.by_role(vertex.name).get("fixed_known")
        variable = subject.of_vertex(vertex.name).work
        if vertex.tasks < old.tasks and is_guess and subject.follows(variable):
            saved = (old.tasks - vertex.tasks) * _LEAST_FIXED
            work[variable] = round(subject.values[variable] - saved, 3)
    return work

"""What some moves come to: the job with them, its time, and the words for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tez2gspn.hadoop.laws import LEAST_FIXED
from tez2gspn.loading.extremes import extremes
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import reasons, tasks
from tez2gspn.questions.advice.moves import Move, Properties
from tez2gspn.questions.advice.subject import Subject, Values
from tez2gspn.solvers.result import Result, seconds_of

_PACKING = 1.25  # the most groups of splits that Tez is taken to make, for one that is asked for
_BOUND = 0.45  # a fixed cost that rests on more than a bound is at least half of what it seems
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
    `tags` has what no variable does, by `ELEMENT.TAG`.
    `tasks` has the old and new count of each vertex that gets another. The counts of
    the `uncertain` ones may come out otherwise. It takes `at_worst` seconds if their splits make
    more tasks, and `at_most` if they make fewer or a task's fixed cost is unfavourable too.
    `conditions` say who may make the settings, and when. One with an `objection` is no advice. One
    that combines others has their actions as its `parts`.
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
    uncertain: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    at_most: float = 0
    tags: Values = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return seconds_of(self.result)

    def __repr__(self) -> str:
        return f"<Change: {self.action}, {self.seconds:.4g} s>"


def change_of(subject: Subject, moves: Sequence[Move]) -> Change:
    (values, job), first = made(subject, moves), moves[0]
    result = subject.solve(job)
    counts = reasons.changed_counts(subject, job, result)
    at_worst, at_most = (seconds_of(result) * factor for factor in doubts(subject, moves))
    settings = {key: value for move in moves for key, value in move.settings.items()}
    uncertain = tuple(dict.fromkeys(name for move in moves for name in move.uncertain))
    caveats = [move.caveat for move in moves]
    divided = (subject.job.vertex[name] for name, (old, new) in counts.items() if new > old)
    if subject.origin and any(map(tasks.is_skewed, divided)):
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
    caveats += [reasons.others(counts, action), reasons.of_doubt(subject, uncertain)]
    tags = {name: value for name, value in values.items() if "." in name}
    return Change(
        kind,
        flaw,
        action,
        reason,
        " ".join(dict.fromkeys(filter(None, caveats))),
        {name: value for name, value in values.items() if name not in tags},
        settings,
        counts,
        job,
        result,
        at_worst,
        parts=tuple(move.action for move in moves) if len(moves) > 1 else (),
        uncertain=uncertain,
        at_most=at_most,
        tags=tags,
        conditions=subject.conditions(settings),
    )


def made(subject: Subject, moves: Sequence[Move]) -> tuple[Values, Job]:
    """The values of the variables, and the job with them."""
    values = {name: value for move in moves for name, value in move.values.items()}
    # Counts that are named are known beforehand, which spares building most jobs twice.
    expected = _cautious_work(subject, values)
    job = subject.job_with(values | expected)
    if subject.origin:
        values |= _counts(subject, job)
        if (work := _cautious_work(subject, values)) or expected:
            job = subject.job_with(values := values | work)
    for move in moves:
        job = move.edit(job) if move.edit else job
    return values, job


def applied(change: Change, own: Subject, other: Subject) -> Job:
    """The job of another run of the same query, with the change that was found for its `own`."""
    works = {own.of_vertex(name).work for name in own.job.vertex}  # each run has its own
    values = {n: value for n, value in change.set.items() if n in other.values.keys() - works}
    return made(other, [Move(change.kind, values)])[1]


def doubts(subject: Subject, moves: Sequence[Move]) -> tuple[float, float]:
    """A change's `at_worst` and `at_most`, as multiples of its time."""
    job = made(subject, moves)[1]
    names = (name for move in moves if move.kind == "splits" for name in move.uncertain)
    changed = [job.vertex[n] for n in names if job.vertex[n].tasks != subject.job.vertex[n].tasks]

    def packed(factor: float) -> Job:
        counts = {subject.of_vertex(v.name).tasks: max(int(factor * v.tasks), 1) for v in changed}
        return made(subject, [*moves, Move("splits", counts)])[1] if counts else job

    more, fewer = packed(_PACKING), packed(1 / _PACKING)
    dearest = ends[1] if (ends := extremes(more, subject.job)) else more
    usual, *times = map(subject.rough_seconds, (job, more, fewer, dearest))
    return max(times[0] / usual, 1), max(max(times) / usual, 1)


def _counts(subject: Subject, job: Job) -> dict[str, float]:
    changed = (v for v in job.vertices if v.tasks != subject.job.vertex[v.name].tasks)
    counts = {subject.of_vertex(v.name).tasks: v.tasks for v in changed}
    return {name: count for name, count in counts.items() if name}


def _cautious_work(subject: Subject, values: Values) -> dict[str, float]:
    """Fewer tasks save their fixed cost. Where the log only bounds that, the least is promised."""
    work = {}
    for vertex in subject.job.vertices:
        own = subject.of_vertex(vertex.name)
        fewer = vertex.tasks - values.get(own.tasks, vertex.tasks)
        if fewer > 0 and subject.follows(own.work):
            now = subject.by_role(vertex.name)
            least, fixed = now.get("fixed_least", LEAST_FIXED), now.get("fixed", 0)
            if not now.get("fixed_known") and least <= LEAST_FIXED < _BOUND * fixed:
                work[own.work] = round(now["work"] - fewer * least, 3)
    return work

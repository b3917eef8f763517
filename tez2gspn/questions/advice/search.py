"""Tries each lever's moves, and keeps the best where it saves more than the model may be off by."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import reasons
from tez2gspn.questions.advice.case import LEAST_SAVING
from tez2gspn.questions.advice.changes import Change, change_of, doubts, made
from tez2gspn.questions.advice.counts import count_levers
from tez2gspn.questions.advice.drawn import drawn_levers
from tez2gspn.questions.advice.moves import Lever, Move, cluster_levers
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support.errors import Tez2GspnError

ErrorOf = Callable[[Change], float]
"""The share by which the prediction of such a change is usually off."""

_LEAST_BY_COUNTS = 0.1  # what a task costs whatever its input is never known well
_TIE = 0.02  # moves this close are as good as one another, and the smaller step wins
_FURTHER = 0.05  # what one more change must save beside the others, to be worth its trouble
_MOST_TOGETHER = 4


@dataclass(frozen=True)
class Tried:
    """`changes` and `rejected` are best first. `together` leaves the cluster as it is."""

    changes: tuple[Change, ...]
    together: Change | None
    rejected: tuple[Change, ...]


class _Score(NamedTuple):
    step: float
    seconds: float
    move: Move
    is_allowed: bool


def search(subject: Subject, error_of: ErrorOf) -> Tried:
    if subject.origin:
        levers = [*count_levers(subject), *cluster_levers(subject)]
    else:
        levers = list(drawn_levers(subject))
    found = []
    for done, lever in enumerate(levers):
        subject.options.progress("trying changes", done / len(levers))
        if move := _best(subject, lever):
            change = change_of(subject, [move])
            objection = _objection(subject, change, error_of(change)) or move.objection
            found.append((replace(change, objection=objection), move))
    # On a shared cluster, more nodes are seldom the user's to have.
    found.sort(key=lambda pair: (bool(subject.origin) and pair[0].kind == "nodes", pair[0].seconds))
    advised = [(change, move) for change, move in found if not change.objection]
    enough = (1 - LEAST_SAVING) * seconds_of(subject.result)
    # More nodes are what a user would try first, so they are shown even if they do nothing.
    rejected = [c for c, _ in found if c.objection and (c.at_most < enough or c.kind == "nodes")]
    free = [replace(move, action=c.action) for c, move in advised if c.kind != "nodes"]
    return Tried(tuple(c for c, _ in advised), _together(subject, free), tuple(rejected))


def with_tuned_counts(subject: Subject) -> Change | None:
    """The best task counts, however little they save."""
    moves = []
    for move in filter(None, (_best(subject, lever) for lever in count_levers(subject))):
        counts = reasons.changed_counts(subject, made(subject, [move])[1], subject.result)
        moves += [replace(move, action=reasons.action(counts))] if counts else []
    return change_of(subject, moves) if moves else None


def _best(subject: Subject, lever: Lever) -> Move | None:
    """By rough simulations. Moves that are allowed come first, if any of them saves time."""
    before, scores = subject.rough_seconds(subject.job), []
    for move in lever:
        with suppress(Tez2GspnError):  # such as a container that no longer fits
            job = made(subject, [move])[1]
            if (job.application, job.cluster) == (subject.job.application, subject.job.cluster):
                continue
            seconds = subject.rough_seconds(job)
            if seconds < before:
                seconds = _likely(subject, [move])
            is_dear = move.kind == "nodes" and _is_dear(subject.job, job, seconds / before)
            scores.append(
                _Score(_step(subject.job, job), seconds, move, not (move.objection or is_dear))
            )
    saving = [score for score in scores if score.seconds < (1 - LEAST_SAVING) * before]
    if not saving:
        return next((s.move for s in reversed(scores) if s.move.kind == "nodes"), None)
    scores = [score for score in saving if score.is_allowed] or saving
    least = min(score.seconds for score in scores)
    near = [score for score in scores if score.seconds <= (1 + _TIE) * least]
    return min(near, key=lambda score: score[:2]).move


def _objection(subject: Subject, change: Change, error: float) -> str:
    before, after = subject.result.response_time, change.result.response_time
    assert before
    assert after
    noise = math.hypot(before.half_width, after.half_width)
    by_counts = subject.origin and change.tasks and change.kind != "nodes"
    share = _LEAST_BY_COUNTS if by_counts else LEAST_SAVING
    least = max(error * after.mean, share * before.mean, noise)
    if before.mean - after.mean <= least:
        margin = f"{100 * least / before.mean:.0f} %"
        return (
            f"the saving is within the model's error, which is taken as {margin} for such a change"
        )
    if subject.origin and before.mean - after.mean < 1:
        return "it saves less than a second"
    if before.mean - change.at_most <= max(least / 2, noise):
        return "the saving is lost with a few tasks more or fewer, or with more overhead in each"
    if change.kind in ("nodes", "queue") and subject.by_role().get("partial"):
        return "the run did not get to its end, and more room may not be what it lacked"
    if change.kind == "nodes" and _is_dear(subject.job, change.job, after.mean / before.mean):
        return "it adds too much to the job's cost for the time that it saves"
    return ""


def _together(subject: Subject, moves: Sequence[Move]) -> Change | None:
    """The best move, with each further one that still saves something beside those before it."""

    def seconds(some: Sequence[Move]) -> float:
        with suppress(Tez2GspnError):
            return _likely(subject, some) if some else math.inf
        return math.inf

    taken: list[Move] = []
    for move in moves:
        enough = (1 - _FURTHER) * seconds(taken)
        if len(taken) < _MOST_TOGETHER and seconds([*taken, move]) < enough:
            taken.append(move)
    for move in taken[:-1]:  # a later one may have made it needless, as reuse does fewer tasks
        rest = [other for other in taken if other is not move]
        if seconds(taken) >= (1 - _FURTHER) * seconds(rest):
            taken = rest
    return change_of(subject, taken) if len(taken) > 1 else None


def _likely(subject: Subject, moves: Sequence[Move]) -> float:
    """The time with these moves, weighed with what it may be at worst."""
    seconds = subject.rough_seconds(made(subject, moves)[1])
    return seconds * fmean((1, *doubts(subject, moves))) if subject.origin else seconds


def _is_dear(before: Job, after: Job, time_ratio: float) -> bool:
    """More nodes are advice only if they save twice the share that they add to the cost."""
    cost_ratio = _cores(after) / _cores(before) * time_ratio
    return 2 * (cost_ratio - 1) > 1 - time_ratio


def _step(before: Job, after: Job) -> float:
    """How far the task counts and the cluster move."""
    ratios = [v.tasks / before.vertex[v.name].tasks for v in after.vertices]
    return sum(abs(math.log(ratio)) for ratio in (*ratios, _cores(after) / _cores(before)))


def _cores(job: Job) -> int:
    return sum(host.total_cores or 0 for host in job.hosts) or 1

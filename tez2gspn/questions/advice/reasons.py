"""Says what a change of task counts or of slots mends, from the job before and after it."""

import math
from collections.abc import Mapping, Sequence

from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import tasks
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import spelt

Counts = Mapping[str, tuple[int, int]]


def changed_counts(subject: Subject, job: Job, result: Result) -> Counts:
    """The old and the new count of each vertex that has another, the one that gains most first."""
    old = subject.job.vertex
    return {
        name: (old[name].tasks, job.vertex[name].tasks)
        for name in _by_gain(subject.result, result)
        if job.vertex[name].tasks != old[name].tasks
    }


def action(counts: Counts) -> str:
    (name, (old, new)), *others = counts.items()
    rest = [f"{other} as {count:,}" for other, (_, count) in others]
    text = f"Run {name} as {new:,} task{'s' * (new != 1)}, not {old:,}"
    return f"{text} (and {listed(rest, 3)})" if rest else text


def others(counts: Counts, action: str) -> str:
    """Announces the vertices that the action does not name."""
    rest = [f"{name} as {new:,}" for name, (_, new) in counts.items() if f"{name} as" not in action]
    return f"It also runs {', '.join(rest)}." if rest else ""


def of_doubt(subject: Subject, uncertain: Sequence[str]) -> str:
    readers = [name for name in uncertain if subject.of_vertex(name).reads_table]
    doubts = {
        "the log does not show how the splits will pack": readers,
        "the plan may demand one task": [n for n in uncertain if n not in readers],
    }
    return " ".join(
        f"The count of {listed(names, 4)} is not certain, since {why}."
        for why, names in doubts.items()
        if names
    )


def of_count(subject: Subject, name: str, new: int) -> tuple[str, str]:
    """The flaw's name and a sentence on it."""
    job = subject.job
    vertex, slots = job.vertex[name], tasks.slots(job, name)
    count, work = vertex.tasks, vertex.time.mean
    start = (job.application.reuse_time if job.application.reuse else vertex.host.launch).mean
    overhead = start + subject.by_role(name).get("fixed", 0)
    if count < min(slots, new) and (new <= slots or 2 * count <= slots):
        has = "1 task" if count == 1 else f"{count:,} tasks"
        return "too few tasks", f"{name} has only {has} of {spelt(work)}, for {slots:,} slots."
    if new < count and (idle := subject.result.vertices[name].phases["idle"].mean) > start + work:
        text = f"Each task of {name} holds a slot for {spelt(idle)} before its input is there."
        return "too many tasks", text
    if new < count and (count - new) / slots * overhead >= _idle_waves(count, slots) * (
        start + work
    ):
        why = "" if job.application.reuse or start < overhead / 2 else ", with no container reused"
        return "too many tasks", (
            f"{name} has {count:,} tasks of {spelt(start + work)}, and {spelt(overhead)} of each "
            f"goes on starting and ending it{why}."
        )
    if _idle_waves(count, slots) >= 0.5:
        return _last_wave(name, count, slots)
    if new < count:
        return "too many tasks", f"{name} has {count:,} tasks of only {spelt(start + work)}."
    return "long tasks", (
        f"The tasks of {name} take {spelt(work)} each, so slots stand idle while the last ones end."
    )


def of_slots(subject: Subject, result: Result) -> tuple[str, str]:
    name = _by_gain(subject.result, result)[0]
    count, slots = subject.job.vertex[name].tasks, tasks.slots(subject.job, name)
    if subject.job.workload:
        return "too few slots", "Jobs wait for one another's containers."
    if slots < count < 3 * slots and _idle_waves(count, slots) >= 0.5:
        return _last_wave(name, count, slots)
    return "too few slots", f"{name} has {count:,} tasks, and only {slots:,} can run at once."


def _last_wave(name: str, count: int, slots: int) -> tuple[str, str]:
    text = f"{name} has {count:,} tasks for {slots:,} slots"
    return "a nearly empty last wave", f"{text}, so its last wave has only {count % slots:,}."


def _idle_waves(count: int, slots: int) -> float:
    """The part of the last of several waves that is empty."""
    return math.ceil(count / slots) - count / slots if count > slots else 0


def _by_gain(before: Result, after: Result) -> list[str]:
    def work_span(result: Result, name: str) -> float:
        vertex = result.vertices[name]
        return vertex.end.mean - vertex.start.mean - vertex.phases["idle"].mean

    return sorted(before.vertices, key=lambda n: work_span(after, n) - work_span(before, n))

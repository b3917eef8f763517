"""Troubles that no setting of the model mends, each with the seconds that it costs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.hadoop.frameworks import HIVE
from tez2gspn.history.observed import HEAVY_DATA, Observed
from tez2gspn.history.run import node_name
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import counts, symptoms, tasks
from tez2gspn.questions.advice.search import LEAST_SAVING
from tez2gspn.questions.advice.subject import Subject, spelt
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support.errors import listed
from tez2gspn.transforms.from_uml.skew import usual

_LEAST_FOR_SKEW = 0.1  # of the job's time; a few tasks of any run are slow by chance
_NAMES = {
    "slow node": "A slow node",
    "straggler": "A straggler",
    "one reducer": "Having one reducer",
    "failures": "Repeating failed attempts",
    "spills": "Spilling",
}
_MEMORY = "Give the tasks larger containers, or less data each."


@dataclass(frozen=True)
class Finding:
    """A trouble, what to do about it, and the `seconds` that it costs, where that can be told."""

    kind: str
    text: str
    remedy: str
    seconds: float | None
    vertices: tuple[str, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _NAMES.get(self.kind, self.kind[0].upper() + self.kind[1:])


def findings(subject: Subject) -> tuple[Finding, ...]:
    """The dearest first. Of pooled runs, only the first is looked at."""
    run = subject.runs[0] if subject.runs else None
    found = [*_skew(subject, run), *_lone_reducers(subject), *_failures(subject, run)]
    if run:
        seen = [*_slow_nodes(subject, run), *_garbage(subject, run), *_spills(subject, run)]
        pooled = (
            f" That was in {run.run.id}. The cost is for the mean of {len(subject.runs)} runs, "
            "and may be far more in that one."
        )
        found += [replace(f, text=f.text + pooled) for f in seen] if subject.runs[1:] else seen
        if waited := symptoms.waited_for_yarn(run, seconds_of(subject.result)):
            text = "The run waited for YARN to grant containers, as behind another application."
            remedy = "Use a queue with room, or another hour. The times here leave the wait out."
            found.append(Finding("waiting for YARN", text, remedy, waited))
    return tuple(sorted(found, key=lambda finding: -(finding.seconds or 0)))


def _cost(subject: Subject, cured: Job, job: Job | None = None) -> float:
    before = subject.solve(job) if job and job is not subject.job else subject.result
    return max(seconds_of(before) - seconds_of(subject.solve(cured)), 0)


def _matters(subject: Subject, seconds: float, share: float = LEAST_SAVING) -> bool:
    return seconds > share * seconds_of(subject.result)


def _skew(subject: Subject, run: Observed | None) -> Iterator[Finding]:
    job = symptoms.on_sound_nodes(subject.job, run) if run else subject.job
    for vertex in counts.longest(subject, (v for v in job.vertices if v.weights)):
        times = tasks.times(vertex)
        if not (extra := tasks.excess(times)).any():
            continue
        data = run.data_of_the_longest(vertex.name) if run else np.nan
        is_straggler = data < HEAVY_DATA
        evened = times - extra + (0 if is_straggler else extra.mean())
        seconds = _cost(subject, tasks.with_vertices(job, [tasks.with_times(vertex, evened)]), job)
        if not _matters(subject, seconds, _LEAST_FOR_SKEW):
            continue
        count = int((extra > 0).sum())
        some = "One task" if count == 1 else f"{count:,} tasks"
        text = (
            f"{some} of {vertex.name} took {'up to ' * (count > 1)}{spelt(times.max())}, where the "
            f"usual one took {spelt(usual(times.tolist()))}"
        )
        if is_straggler:
            yield _straggler(subject, vertex, text, seconds)
        else:
            if data > 0:
                text += (
                    f", and {'it' if count == 1 else 'the longest'} read {data:.1f} times as much"
                )
            text += "."
            remedy = _remedy_for_skew(subject, vertex)
            if not data > 0:
                remedy += " With no sizes to go by, check that the same task is slow in each run."
            yield Finding("skew", text, remedy, seconds, (vertex.name,))


def _remedy_for_skew(subject: Subject, vertex: Vertex) -> str:
    if not subject.job.inputs[vertex.name] or subject.of_vertex(vertex.name).reads_table:
        return "More tasks do not divide one split. Store the input in even, splittable files."
    remedy = "More tasks do not split one key. Filter the heavy keys out, or salt them."
    if subject.framework is HIVE:
        remedy += " For a GROUP BY, hive.groupby.skewindata=true does that, with one more stage."
    return remedy


def _straggler(subject: Subject, vertex: Vertex, text: str, seconds: float) -> Finding:
    key = subject.framework.of(vertex.name).speculation
    remedy = "If another task is slow in each run, speculation runs a second attempt beside it."
    text += ", on no more data."
    return Finding("straggler", text, remedy, seconds, (vertex.name,), {key: "true"})


def _lone_reducers(subject: Subject) -> Iterator[Finding]:
    """Whether Hive's plan demands a single task is not in the log, so this is no promise."""
    if subject.framework is not HIVE:
        return
    for vertex in counts.longest(subject, (v for v in subject.job.vertices if v.tasks == 1)):
        variable = subject.of_vertex(vertex.name).tasks
        if subject.of_vertex(vertex.name).reads_table or subject.follows(variable):
            continue
        slots, fixed = (
            tasks.slots(subject.job, vertex.name),
            subject.by_role(vertex.name).get("fixed", 0),
        )
        if _matters(subject, vertex.time.mean - fixed, _LEAST_FOR_SKEW) and slots > 1:
            seconds = _cost(subject, subject.job_with({variable: slots}))
            remedy = (
                "ORDER BY and an aggregate over all rows demand that; SORT BY does not. If the "
                "plan does not, this gives every reducer more tasks."
            )
            text = f"{vertex.name} runs as one task of {spelt(vertex.time.mean)}."
            settings = {properties.REDUCES: str(slots)}
            if _matters(subject, seconds, _LEAST_FOR_SKEW):
                yield Finding("one reducer", text, remedy, seconds, (vertex.name,), settings)


def _failures(subject: Subject, run: Observed | None) -> Iterator[Finding]:
    failing = {v.name: v.failure_probability for v in subject.job.vertices if v.failure_probability}
    if not failing:
        return
    shares = (f"{100 * share:.2g} % in {name}" for name, share in failing.items())
    text = f"Attempts fail: {listed(shares, 4)}."
    if run and (count := sum(len(own.failures) for own in run.vertices.values())):
        text = f"{count:,} attempt{'s' * (count > 1)} failed, in {listed(failing, 4)}."
    seconds = _cost(subject, symptoms.without_failures(subject.job))
    remedy = "The diagnostics of the failed attempts say why."
    yield Finding("failures", text, remedy, seconds, tuple(failing))


def _slow_nodes(subject: Subject, run: Observed) -> Iterator[Finding]:
    for slow in symptoms.slow_nodes(run):
        if _matters(
            subject, seconds := _cost(subject, symptoms.cured(subject.job, run, slow.cure))
        ):
            text = (
                f"On {node_name(slow.node)}, {slow.count:,} tasks took {slow.ratio:.1f} times as "
                "long as on the other nodes."
            )
            names = tuple(name for name, factors in slow.cure.items() if (factors != 1).any())
            name = max(slow.cure, key=lambda name: np.nansum(run.vertices[name].work))
            task = int(np.argmax(run.nodes_of(name) == slow.node))
            remedy = f"Check its disks and its load. It is the node that ran task {task} of {name}."
            yield Finding("slow node", text, remedy, seconds, names)


def _garbage(subject: Subject, run: Observed) -> Iterator[Finding]:
    if cure := symptoms.without_garbage_collection(run):
        seconds = _cost(subject, symptoms.cured(subject.job, run, cure))
        shares = (f"{100 * (1 - factors.mean()):.0f} % in {name}" for name, factors in cure.items())
        text = f"Garbage collection takes much of the tasks' time: {listed(shares, 4)}."
        if _matters(subject, seconds):
            yield Finding("garbage collection", text, _MEMORY, seconds, tuple(cure))


def _spills(subject: Subject, run: Observed) -> Iterator[Finding]:
    buffer = subject.framework.sort_buffer
    for vertex in counts.longest(subject, subject.job.vertices):
        spilled = symptoms.spills(run, vertex.name)
        if not spilled.any():
            continue
        text = (
            f"{spilled.sum():,.0f} of the {len(spilled):,} tasks of {vertex.name} spilled their "
            "output to disk for lack of memory."
        )
        remedy = f"Raise {buffer} if the container has room, or give each task less data."
        finding = Finding("spills", text, remedy, None, (vertex.name,))
        if cure := symptoms.without_spills(run, vertex.name):
            finding = replace(
                finding, seconds=_cost(subject, symptoms.cured(subject.job, run, cure))
            )
        if finding.seconds is None or _matters(subject, finding.seconds):
            yield finding

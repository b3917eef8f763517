"""A few tasks that take far longer than the others: with more data, or as stragglers."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.hadoop.frameworks import HIVE
from tez2gspn.history.observed import HEAVY_DATA
from tez2gspn.metamodels.application import Vertex
from tez2gspn.questions.advice import cures, tasks
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.figures import spelt
from tez2gspn.transforms.from_uml.skew import usual


def find(case: Case) -> Iterator[Finding]:
    run = case.run if case.subject.runs else None
    job = cures.on_sound_nodes(case.job, run) if run else case.job
    for vertex in tasks.longest(case.subject.result, (v for v in job.vertices if v.weights)):
        times = tasks.times(vertex)
        if not (extra := tasks.excess(times)).any() or (
            run and cures.empty_tasks(run, vertex.name)
        ):
            continue
        data = run.data_of_the_longest(vertex.name) if run else np.nan
        is_straggler = data < HEAVY_DATA
        evened = times - extra + (0 if is_straggler else extra.mean())
        seconds = case.cost(tasks.with_vertices(job, [tasks.with_times(vertex, evened)]), job)
        if not case.matters(seconds, MUCH):
            continue
        count = int((extra > 0).sum())
        some = "One task" if count == 1 else f"{count:,} tasks"
        text = (
            f"{some} of {vertex.name} took {'up to ' * (count > 1)}{spelt(times.max())}, where the "
            f"usual one took {spelt(usual(times.tolist()))}"
        )
        if is_straggler:
            yield _straggler(case, vertex, f"{text}, on no more data.", seconds)
            continue
        remedy = _remedy(case, vertex)
        if data > 0:
            text += f", and {'it' if count == 1 else 'the longest'} read {data:.1f} times as much"
        else:
            remedy += " With no sizes to go by, check that the same task is slow in each run."
        yield Finding("skew", f"{text}.", remedy, seconds, (vertex.name,))


def _remedy(case: Case, vertex: Vertex) -> str:
    if not case.job.inputs[vertex.name] or case.subject.of_vertex(vertex.name).reads_table:
        return "More tasks do not divide one split. Store the input in even, splittable files."
    remedy = "More tasks do not split one key. Filter the heavy keys out, or salt them."
    if case.subject.framework is HIVE:
        remedy += " For a GROUP BY, hive.groupby.skewindata=true does that, with one more stage."
    return remedy


def _straggler(case: Case, vertex: Vertex, text: str, seconds: float) -> Finding:
    key = case.subject.framework.of(vertex.name).speculation
    remedy = "If another task is slow in each run, speculation runs a second attempt beside it."
    settings = {key: "true"}
    if case.run.run.configuration.value(key):
        remedy = "Speculation is on already. Check that task's node, and whether its rows are odd."
        settings = {}
    return Finding("straggler", text, remedy, seconds, (vertex.name,), settings, "A straggler")

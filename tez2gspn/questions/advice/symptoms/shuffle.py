"""Reducers that spend most of their time on fetching and merging, after their input is ready."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.history.fitting.draft import mean
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.figures import spelt

_MOST = 0.5  # of a task's time
_SLOW = 20e6  # bytes a second
_LEAST = 10  # seconds of a task; a new JVM needs a few for its first fetch


def find(case: Case) -> Iterator[Finding]:
    run = case.run
    for name in (vertex.name for vertex in case.longest):
        own, vertex = run.vertices[name], run.run.vertices[name]
        merged = np.append(vertex.attempts.sort_end - run.run.start, np.nan)[vertex.tasks.winner]
        merged = np.fmax(merged, own.start + run.counter(name, "merge_phase"))
        spent = np.nan_to_num(np.minimum(merged - own.ready, own.work)).clip(0)
        size = mean(own.input_bytes)
        if spent.mean() < max(_MOST * mean(own.work), size / _SLOW, _LEAST):
            continue
        cure = cures.without(spent, own.work)
        if case.matters(seconds := case.cost_of_tasks({name: cure}), MUCH):
            text = (
                f"After its sources had ended, a task of {name} took {spelt(spent.mean())} of its "
                f"{spelt(mean(own.work))} to fetch and merge {size / 2**20:,.0f} MB."
            )
            remedy = "Check the network and the nodes' disks, or have fewer source tasks."
            yield Finding("slow shuffle", text, remedy, seconds, (name,), name="A slow shuffle")

"""A map join whose small tables are large, and are loaded again and again."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history.fitting.draft import mean
from tez2gspn.history.fitting.fixed import loading
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.figures import spelt

_LARGE = 20 * 2**20  # bytes, compressed; Hive's own limit is half of that


def find(case: Case) -> Iterator[Finding]:
    run = case.run
    for name in (vertex.name for vertex in case.longest):
        size = np.nanmax(run.counter(name, "shuffle_bytes"), initial=0)
        work = run.vertices[name].work
        load, loaders = loading(run, name, work)
        if size < _LARGE or not load:
            continue
        loaded = run.counter(name, "shuffle_bytes") > 0
        cure = cures.without(np.where(loaded, load, 0.0), work)
        if case.matters(seconds := case.cost_of_tasks({name: cure}), MUCH):
            text = (
                f"{loaders:,} tasks of {name} each loaded a broadcast of {size / 2**20:,.0f} MB, "
                f"in an estimated {spelt(load)} of their {spelt(mean(work[loaded]))}."
            )
            remedy = (
                "Filter the small tables, or update their statistics. Fewer and larger tasks load "
                f"them less often, and a lower {properties.MAP_JOIN_SIZE} makes it a shuffle join."
            )
            yield Finding("broadcast", text, remedy, seconds, (name,), name="A large broadcast")

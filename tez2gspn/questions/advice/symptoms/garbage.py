"""Vertices that spent over a tenth of their time on garbage collection."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import Case, Finding
from tez2gspn.support.errors import listed


def find(case: Case) -> Iterator[Finding]:
    cure = {}
    for name, own in case.run.vertices.items():
        spent = np.nan_to_num(case.run.counter(name, "garbage_collection"))
        if spent.sum() > 0.1 * np.nansum(held := own.end - own.start):
            cure[name] = cures.without(spent, held)
    if cure and case.matters(seconds := case.cost_of_tasks(cure)):
        shares = (f"{100 * (1 - factors.mean()):.0f} % in {name}" for name, factors in cure.items())
        text = f"Garbage collection takes much of the tasks' time: {listed(shares, 4)}."
        remedy = "Give the tasks larger containers, or less data each."
        yield Finding("garbage collection", text, remedy, seconds, tuple(cure))

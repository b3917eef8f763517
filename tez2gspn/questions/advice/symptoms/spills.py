"""Tasks that wrote their output to disk more than once, for lack of memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tez2gspn.history.observed import Observed
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import Case, Finding


def find(case: Case) -> Iterator[Finding]:
    buffer = case.subject.framework.sort_buffer
    for name in (vertex.name for vertex in case.longest):
        if not (spilled := _spilled(case.run, name)).any():
            continue
        text = (
            f"{spilled.sum():,} of the {len(spilled):,} tasks of {name} spilled their output to "
            "disk for lack of memory."
        )
        remedy = f"Raise {buffer} if the container has room, or give each task less data."
        seconds = None
        if ratio := cures.slowness(case.run, name, spilled):
            seconds = case.cost_of_tasks({name: np.where(spilled, 1 / max(ratio, 1), 1)})
        if seconds is None or case.matters(seconds):
            yield Finding("spills", text, remedy, seconds, (name,), name="Spilling")


def _spilled(run: Observed, name: str) -> NDArray[np.bool_]:
    if run.run.framework == "tez":
        return run.counter(name, "extra_spills") > 0
    written = run.counter(name, "output_records")
    return (run.counter(name, "spilled_records") > 1.5 * written) & (written > 0) & (name == "Map")

"""Tasks that wrote their output to disk more than once, for lack of memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tez2gspn.history.observed import Observed
from tez2gspn.questions.advice.case import Case, Finding

_LEAST_TASKS = 3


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
        seconds = _cost(case, name, spilled)
        if seconds is None or case.matters(seconds):
            yield Finding("spills", text, remedy, seconds, (name,), name="Spilling")


def _spilled(run: Observed, name: str) -> NDArray[np.bool_]:
    if run.run.framework == "tez":
        return run.counter(name, "extra_spills") > 0
    written = run.counter(name, "output_records")
    return (run.counter(name, "spilled_records") > 1.5 * written) & (written > 0) & (name == "Map")


def _cost(case: Case, name: str, spilled: NDArray[np.bool_]) -> float | None:
    """None unless some tasks spilled and some did not, to show the time for a byte of each."""
    own = case.run.vertices[name]
    is_known = (own.input_bytes > 0) & (own.work > 0)
    pace = own.work / np.where(is_known, own.input_bytes, np.nan)
    if min((is_known & spilled).sum(), (is_known & ~spilled).sum()) < _LEAST_TASKS:
        return None
    ratio = np.median(pace[is_known & ~spilled]) / np.median(pace[is_known & spilled])
    return case.cost_of_tasks({name: np.where(spilled, min(ratio, 1), 1)})

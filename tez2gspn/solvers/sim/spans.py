"""The spans of a simulation: which are open, and how long they took."""

import numpy as np

from tez2gspn.solvers.native.kernels import Record, inline
from tez2gspn.solvers.records import NONE
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.state import RUNNING, State


@inline
def begin_span(s: State, span: Record) -> int:
    run, index = s.run, s.run.free
    if index != NONE:
        run.free = s.open[index].next
    elif run.unused < len(s.open):
        index = run.unused
        run.unused += 1
    else:
        return state.OPEN_FULL
    entry = s.open[index]
    if span.continues == NONE:
        entry.epoch, entry.began = run.epoch, run.now
    else:
        entry.epoch, entry.began = s.spans[span.continues].epoch, s.spans[span.continues].began
    if span.open:
        s.open[span.last].next = index
    else:
        span.first = index
    span.last = index
    for at in range(span.ends_from, span.ends_to):
        s.transitions[s.ends[at]].is_noted = True
    span.open += 1
    run.open += 1
    return RUNNING


@inline
def end_span(s: State, span: Record) -> int:
    """End the oldest of those that are open."""
    run, index, name = s.run, span.first, s.names[span.name]
    entry = s.open[index]
    span.epoch, span.began, span.first = entry.epoch, entry.began, entry.next
    entry.next, run.free = run.free, index
    span.open -= 1
    run.open -= 1
    time = (run.epoch - span.epoch) + (run.now - span.began)
    name.total += time
    name.count += 1
    run.short -= name.count == name.quota
    if span.primary and not run.warming:
        if run.kept == len(s.times):
            return state.TIMES_FULL
        s.times[run.kept].time, s.times[run.kept].name = time, span.name
        run.kept += 1
    return RUNNING


@inline
def set_quotas(s: State, spans: int) -> None:
    """Start counting, until each primary name has had its share of this many spans."""
    s.run.short = s.run.primaries
    for index in range(len(s.names)):
        name = s.names[index]
        name.total, name.count, name.quota = 0.0, 0, np.ceil(name.share * spans * (1 - 1e-12))

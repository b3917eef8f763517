"""What a block measures: the spans that are open and their times, tokens over time, and firings."""

import numpy as np

from tez2gspn.solvers.native.kernels import Record, Records, inline, noinline
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.state import RUNNING, State
from tez2gspn.solvers.tables import NONE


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
    if name.count == name.quota:
        run.short -= 1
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


@noinline
def start_measuring(s: State) -> None:
    s.run.since = s.run.epoch + s.run.now
    for index in range(len(s.places)):
        s.places[index].area = -s.tokens[index] * s.run.now
    for index in range(len(s.transitions)):
        s.transitions[index].fired = s.transitions[index].times = 0


@noinline
def integrate(s: State) -> None:
    """Add the marking's integral until now: tokens * now, less each change times its time."""
    for index in range(len(s.places)):
        s.places[index].area += s.tokens[index] * s.run.now
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        for change in range(t.changes_from, t.changes_to):
            s.places[s.changes[change].place].area -= s.changes[change].by * t.times
        t.times = 0


@noinline
def sum_up(s: State, rows: Records, row: int) -> None:
    rows[row + state.DURATION] = s.run.epoch + s.run.now - s.run.since
    integrate(s)
    firings = row + state.AREAS + s.run.places
    totals = firings + len(s.transitions)
    for index in range(s.run.places):
        rows[row + state.AREAS + index] = s.places[index].area
    for index in range(len(s.transitions)):
        rows[firings + index] = s.transitions[index].fired
    for index in range(len(s.names)):
        rows[totals + index] = s.names[index].total
        rows[totals + len(s.names) + index] = s.names[index].count

"""Virtual clocks, for the timers whose speed depends on the marking.

This is the virtual time of processor sharing. The timers of one curve run on one clock, which
advances at their common speed. The reading at which each ends is then fixed, so a change of speed
touches no timer. A clock keeps its timers in a heap, and hands each to the calendar when it is due.
"""

from tez2gspn.solvers.curves import factor_at
from tez2gspn.solvers.native.kernels import Record, inline, noinline
from tez2gspn.solvers.options import SAME_INSTANT
from tez2gspn.solvers.sim import calendar
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.tables import NONE


@inline
def clear(s: State) -> None:
    s.run.ticking = 0
    for index in range(len(s.clocks)):
        s.clocks[index].size, s.clocks[index].is_ticking = 0, False


@noinline
def start(s: State, index: int, timer: int, delay: float) -> None:
    clock = s.clocks[index]
    if not clock.is_ticking:
        clock.is_ticking, clock.reading = True, 0.0
        s.ticking[s.run.ticking] = index
        s.run.ticking += 1
    calendar.set_due(s, timer, calendar.NEVER)
    s.timers[timer].ends = clock.reading + delay
    clock.size += 1
    _sift(s, clock, clock.size - 1, timer)


@noinline
def withdraw(s: State, index: int, timer: int) -> None:
    """Take a timer off its clock, unless the calendar has it already."""
    clock, slot = s.clocks[index], s.timers[timer].slot
    if slot != NONE:
        clock.size -= 1
        if slot < clock.size:
            _sift(s, clock, slot, s.queued[clock.heap + clock.size])
        s.timers[timer].slot = NONE


@noinline
def next_due(s: State) -> float:
    """Set each clock's speed by the marking, and say when the first of their timers ends."""
    first, at = calendar.NEVER, 0
    while at < s.run.ticking:
        clock = s.clocks[s.ticking[at]]
        if clock.size:
            clock.factor = factor_at(clock, s.points, s.tokens[clock.load])
            due = _first_due(s, clock)
            first = due if due < first else first
            at += 1
        else:
            clock.is_ticking = False
            s.run.ticking -= 1
            s.ticking[at] = s.ticking[s.run.ticking]
    return first


@noinline
def advance(s: State, until: float) -> None:
    """Run the clocks from now until then, and hand over the timers that end at that instant."""
    for at in range(s.run.ticking):
        clock = s.clocks[s.ticking[at]]
        while clock.size and _first_due(s, clock) <= until * SAME_INSTANT:
            timer = s.queued[clock.heap]
            calendar.set_due(s, timer, _first_due(s, clock))
            withdraw(s, s.ticking[at], timer)
        clock.reading += (until - s.run.now) / clock.factor


@inline
def _first_due(s: State, clock: Record) -> float:
    due: float = s.run.now + (s.timers[s.queued[clock.heap]].ends - clock.reading) * clock.factor
    return due


@inline
def _sift(s: State, clock: Record, slot: int, timer: int) -> None:
    """Put the timer into the heap, from an empty slot upwards or downwards."""
    ends = s.timers[timer].ends
    while slot and _ends(s, clock, (slot - 1) >> 1) > ends:
        _put(s, clock, slot, s.queued[clock.heap + ((slot - 1) >> 1)])
        slot = (slot - 1) >> 1
    while 2 * slot + 1 < clock.size:
        child = 2 * slot + 1
        if child + 1 < clock.size and _ends(s, clock, child + 1) < _ends(s, clock, child):
            child += 1
        if _ends(s, clock, child) >= ends:
            break
        _put(s, clock, slot, s.queued[clock.heap + child])
        slot = child
    _put(s, clock, slot, timer)


@inline
def _ends(s: State, clock: Record, slot: int) -> float:
    ends: float = s.timers[s.queued[clock.heap + slot]].ends
    return ends


@inline
def _put(s: State, clock: Record, slot: int, timer: int) -> None:
    s.queued[clock.heap + slot], s.timers[timer].slot = timer, slot

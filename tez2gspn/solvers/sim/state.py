"""The memory of one simulation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tez2gspn.solvers.jit import Record, Records
from tez2gspn.solvers.tables import Tables, record

# How a block ended. The last three ask for more room.
RUNNING, DONE, DEAD, LOOP, OVERFLOW, MISMATCH, STOPPED, TIMERS_FULL, OPEN_FULL, TIMES_FULL = range(
    10
)

# A block's row of sums has these, then each place's area, each transition's firings, and for each
# name the total time of its spans and then their number.
DURATION, DIED, AREAS = range(3)

TIMER = record(due="f8", transition="u4")
FIRING = record(time="f8", transition="u4")
OPEN = record(epoch="f8", began="f8", next="i4")
NAME = record(share="f8", total="f8", count="i8", quota="i8")
TIME = record(time="f8", name="u4")
BLOCK = record(number="u8", warm_up="i8", length="i8")  # in primary spans, or else timed firings
RUN = record(
    seed="u8", immediates="u4", longest_burst="i8", races="u1",
    primaries="u4",  # the names of primary spans come first
    restarts="u1",  # there is one primary span, and its beginning restarts the clock
    ordered="u1",  # transitions share weights, so the order in which their timers start matters
    # What follows changes as the simulation goes.
    on_agenda="u4", timers="u4", stale="u4", last="u4", logged="i8",
    epoch="f8", since="f8", begun="i8", open="i8", unused="i4", free="i4",
    kept="i8", warming="u1",
    short="i8",  # the primary names that are short of their quota
)  # fmt: skip


class State(NamedTuple):
    """`run` comes last, because it is made from an array of one."""

    places: Records
    transitions: Records
    arcs: Records
    conditions: Records
    changes: Records
    dependents: Records
    marks: Records
    spans: Records
    weights: Records
    steps: Records
    factors: Records
    names: Records
    waiters: Records  # for each condition, a heap of the immediate transitions that wait on it
    agenda: Records  # a heap of the immediate transitions that may be enabled
    timers: Records  # a heap of what is due
    stale: Records  # the timed transitions whose enabling may have changed
    rivals: Records
    open: Records  # the spans that are open, in a linked list for each
    times: Records  # of the primary spans that have ended
    log: Records
    stop: Records
    run: Record


@dataclass(frozen=True)
class Room:
    """The lengths of the arrays that a simulation can fill."""

    timers: int
    open: int
    times: int
    log: int


def allocate(tables: Tables, names: Records, room: Room, stop: Records) -> tuple[Records, ...]:
    """The arrays of a `State`."""
    count = len(tables.transitions)
    return State(
        places=tables.places.copy(),
        transitions=tables.transitions.copy(),
        arcs=tables.arcs,
        conditions=tables.conditions.copy(),
        changes=tables.changes,
        dependents=tables.dependents,
        marks=tables.marks,
        spans=tables.spans.copy(),
        weights=tables.weights.copy(),
        steps=tables.steps,
        factors=tables.factors.copy(),
        names=names.copy(),
        waiters=np.empty(len(tables.arcs), np.uint32),
        agenda=np.empty(count, np.uint32),
        timers=np.empty(2 * count + room.timers, TIMER),
        stale=np.empty(count, np.uint32),
        rivals=np.empty(count, np.uint32),
        open=np.empty(len(tables.spans) + room.open, OPEN),
        times=np.empty(room.times, TIME),
        log=np.empty(room.log, FIRING),
        stop=stop,
        run=None,
    )[:-1]

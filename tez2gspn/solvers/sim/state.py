"""The memory of one simulation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tez2gspn.solvers.native.kernels import Record, Records
from tez2gspn.solvers.tables import Tables, record

# How a block ended. The last three ask for more room.
RUNNING, DONE, DEAD, LOOP, OVERFLOW, MISMATCH, STOPPED = range(7)
TIMERS_FULL, OPEN_FULL, TIMES_FULL = range(7, 10)

# A block's row of sums has these, then each place's area, each transition's firings, and for each
# name the total time of its spans and then their number.
DURATION, DIED, AREAS = range(3)

TIMER = record(transition="i8", member="i8", serial="i8", slot="i8", ends="f8")  # two for a clock
NODE = record(due="f8", timer="i8")
FIRING = record(time="f8", transition="i8", count="i8")
OPEN = record(epoch="f8", began="f8", next="i8")
NAME = record(share="f8", total="f8", count="i8", quota="i8")
TIME = record(time="f8", name="i8")
BLOCK = record(number="u8", warm_up="i8", length="i8")  # in primary spans, or else timed firings
RUN = record(
    seed="u8", width="i8", places="i8", immediates="i8", longest_burst="i8", races="u1",
    primaries="i8",  # the names of primary spans come first
    restarts="u1",  # there is one primary span, and its beginning restarts the clock
    ordered="u1",  # transitions share weights, so the order in which their timers start matters
    # What follows changes as the simulation goes.
    on_agenda="i8", idle="i8", vacant="i8", stale="i8", last="i8", logged="i8", ticking="i8",
    now="f8", steps="i8", serial="i8", next_count="i8",
    epoch="f8", since="f8", begun="i8", open="i8", unused="i8", free="i8",
    kept="i8", warming="u1",
    short="i8",  # the primary names that are short of their quota
)  # fmt: skip


class State(NamedTuple):
    places: Records  # and after them the loads
    tokens: Records
    transitions: Records
    fusions: Records
    arcs: Records
    conditions: Records
    changes: Records
    dependents: Records
    actions: Records
    spans: Records
    ends: Records
    weights: Records
    steps: Records
    factors: Records
    points: Records
    clocks: Records  # one for each curve
    queued: Records  # for each clock, a heap of its timers
    ticking: Records  # the clocks that have timers
    names: Records
    waiters: Records  # for each condition, a heap of the immediate transitions that wait on it
    agenda: Records  # a heap of the immediate transitions that may be enabled
    timers: Records
    tree: Records  # of when the timers are due
    idle: Records  # a stack of the timers that are not running
    tied: Records
    members: Records
    stale: Records  # the timed transitions whose enabling may have changed
    rivals: Records
    open: Records  # the spans that are open, in a linked list for each
    times: Records  # of the primary spans that have ended
    log: Records
    stop: Records
    run: Record


@dataclass(frozen=True)
class Lengths:
    """The lengths of the arrays that a simulation can fill."""

    timers: int
    open: int
    times: int
    log: int


def allocate(tables: Tables, names: Records, room: Lengths, stop: Records, run: Record) -> State:
    count, transitions = len(tables.transitions), tables.transitions.copy()
    listed = np.minimum(transitions["servers"], room.timers) * transitions["preemptible"]
    transitions["members"] = listed.cumsum() - listed
    places, clocks = np.concatenate([tables.places, tables.loads]), tables.curves.copy()
    clocks["heap"] = room.timers * np.arange(len(clocks))
    return State(
        places=places,
        tokens=np.empty(len(places), np.int64),
        transitions=transitions,
        fusions=tables.fusions,
        arcs=tables.arcs,
        conditions=tables.conditions.copy(),
        changes=tables.changes,
        dependents=tables.dependents,
        actions=tables.actions,
        spans=tables.spans.copy(),
        ends=tables.ends,
        weights=tables.weights.copy(),
        steps=tables.steps,
        factors=tables.factors.copy(),
        points=tables.points,
        clocks=clocks,
        queued=np.empty(room.timers * len(clocks), np.int64),
        ticking=np.empty(len(clocks), np.int64),
        names=names.copy(),
        waiters=np.empty(len(tables.arcs), np.int64),
        agenda=np.empty(count, np.int64),
        timers=np.empty(room.timers, TIMER),
        tree=np.zeros(2 * room.timers, NODE),
        idle=np.empty(room.timers, np.int64),
        tied=np.empty(room.timers, np.int64),
        members=np.empty(listed.sum(), np.int64),
        stale=np.empty(count, np.int64),
        rivals=np.empty(count, np.int64),
        open=np.empty(len(tables.spans) + room.open, OPEN),
        times=np.empty(room.times, TIME),
        log=np.empty(room.log, FIRING),
        stop=stop,
        run=run.copy(),
    )

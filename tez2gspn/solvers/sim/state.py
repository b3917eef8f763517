"""The memory of one simulation."""

from typing import NamedTuple

import numpy as np

from tez2gspn.solvers.jit import Record, Records
from tez2gspn.solvers.tables import Tables, record

# How a block ended.
RUNNING, DONE, DEAD, LOOP, OVERFLOW, MISMATCH, STOPPED, FULL = range(8)

# A block's row of sums: these, then each place's area, each transition's firings, the milestones.
DURATION, JOBS, DIED, AREAS = range(4)

TIMER = record(due="f8", transition="u4")
FIRING = record(time="f8", transition="u4")
BLOCK = record(number="u8", warm_up="i8", length="i8")  # in jobs, or else in timed firings
RUN = record(
    seed="u8", immediates="u4", longest_burst="i8",
    has_jobs="u1", has_queue="u1", races="u1",
    drains="u1",  # a block goes on until the queue is empty
    # What follows changes as the simulation goes.
    on_agenda="u4", timers="u4", stale="u4", last="u4", logged="i8",
    epoch="f8", since="f8", submitted="i8", begun="i8", ended="i8", kept="i8",
)  # fmt: skip


class State(NamedTuple):
    """`run` comes last, because it is made from an array of one."""

    places: Records
    transitions: Records
    needs: Records
    conditions: Records
    changes: Records
    touches: Records
    waiters: Records  # for each condition, a heap of the immediate transitions that wait on it
    agenda: Records  # a heap of the immediate transitions that may be enabled
    timers: Records  # a heap of what is due
    stale: Records  # the timed transitions whose enabling may have changed
    rivals: Records
    reached: Records  # for each milestone, the last job that reached it
    times: Records  # for each job: its submission, then its wait, then its response time
    log: Records
    stop: Records
    run: Record


def allocate(
    tables: Tables, timers: int, jobs: int, log: int, stop: Records
) -> tuple[Records, ...]:
    """The arrays of a `State`. The kernel says FULL if `timers` or `jobs` was too few."""
    count = len(tables.transitions)
    return (
        tables.places.copy(),
        tables.transitions.copy(),
        tables.needs,
        tables.conditions.copy(),
        tables.changes,
        tables.touches,
        np.empty(len(tables.needs), np.uint32),
        np.empty(count, np.uint32),
        np.empty(count + timers, TIMER),
        np.empty(count, np.uint32),
        np.empty(count, np.uint32),
        np.empty(tables.milestones, np.int64),
        np.empty(jobs),
        np.empty(log, FIRING),
        stop,
    )

"""The token game with a clock. Each block starts from the initial marking and yields a row of sums.

The clock is set back to 0 whenever a job begins, so that a vertex's start and end are read off it
and a long run loses no digits.
"""

import numpy as np

from tez2gspn.solvers.jit import Record, Records, inline, kernel
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.immediates import (
    choose_by_weight,
    first_enabled,
    park_and_wake,
    wake_crossed,
)
from tez2gspn.solvers.sim.state import RUNNING, State
from tez2gspn.solvers.sim.timers import reschedule, take_due
from tez2gspn.solvers.sim.variates import mix
from tez2gspn.solvers.tables import BEGIN, END, NONE, PLAIN, SUBMIT
from tez2gspn.support.limits import TOKENS

_SAME_INSTANT = 1 + 1e-12


@kernel
def run_blocks(arrays: Records, run: Records, blocks: Records, rows: Records) -> int:
    s = State(*(arrays + (run[0],)))  # noqa: RUF005 - Numba cannot unpack into a tuple
    for index in range(len(blocks)):
        status = _run_block(s, blocks[index], rows[index])
        if status != state.DONE:
            return status
    return state.DONE


@inline
def _run_block(s: State, block: Record, row: Records) -> int:
    _reset(s, block, row)
    now, steps, burst, tied = 0.0, 0, 0, False
    warm_step = NONE if s.run.has_jobs else block.warm_up
    last_step = NONE if s.run.has_jobs else block.warm_up + block.length
    while True:
        # Every timer that is due at this instant fires before any immediate transition.
        index = NONE if tied else first_enabled(s)
        if index != NONE:
            if s.transitions[index].contested:
                index = choose_by_weight(s, index)
            burst += 1
            if burst > s.run.longest_burst or s.stop[0]:
                s.run.last = index
                return state.STOPPED if s.stop[0] else state.LOOP
        else:
            if not reschedule(s, now):
                return state.FULL
            if tied and (s.run.timers == 0 or s.timers[0].due > now * _SAME_INSTANT):
                tied = False
                continue
            if s.stop[0]:
                return state.STOPPED
            if s.run.timers == 0:
                row[state.DIED], row[state.DURATION] = 1, s.run.epoch + now
                return state.DEAD if s.run.has_jobs or steps == 0 else state.DONE
            if steps == warm_step:
                _start_measuring(s, now, row)
            elif steps == last_step:
                return _sum_up(s, now, row)
            if not tied:
                now = s.timers[0].due
            index = take_due(s, now * _SAME_INSTANT)
            tied = s.run.timers > 0 and s.timers[0].due <= now * _SAME_INSTANT
            steps, burst = steps + 1, 0

        t = s.transitions[np.uint32(index)]
        if not _fire(s, t, now):
            s.run.last = index
            return state.OVERFLOW
        if t.preempts and not reschedule(s, now):
            return state.FULL
        if s.run.logged < len(s.log):
            s.log[s.run.logged].time, s.log[s.run.logged].transition = now, index
            s.run.logged += 1
        if t.noted:
            status = _note(s, t, now, block, row)
            if status != RUNNING:
                return status
            if t.role == BEGIN:
                now = 0.0


@inline
def _fire(s: State, t: Record, now: float) -> bool:
    """Move the tokens. False if a place overflows."""
    t.fired += 1
    for index in range(t.changes_from, t.changes_to):
        change = s.changes[index]
        place = s.places[change.place]
        before = place.tokens
        place.tokens = after = before + change.by
        # The integral of the marking up to time T is area + tokens * T.
        place.area -= change.by * now
        if after > TOKENS:
            return False
        wake_crossed(s, change, before, after)
    for index in range(t.touches_from, t.touches_to):
        touched = s.touches[index]
        if not s.transitions[touched].stale:
            s.transitions[touched].stale = True
            s.stale[s.run.stale] = touched
            s.run.stale += 1
    return True


@inline
def _note(s: State, t: Record, now: float, block: Record, row: Records) -> int:
    """Keep the books of jobs: submission, beginning, milestones and end."""
    run = s.run
    if t.role == PLAIN:
        t.noted = False  # until the next job
        if s.reached[t.milestone] != run.begun:
            s.reached[t.milestone] = run.begun
            row[state.AREAS + len(s.places) + len(s.transitions) + t.milestone] += now
    if t.role == SUBMIT or (t.role == BEGIN and not run.has_queue):
        if run.kept + run.submitted == len(s.times):
            return state.FULL
        s.times[run.kept + run.submitted] = run.epoch + now
        run.submitted += 1
    if t.role == BEGIN:
        if run.begun != run.ended or run.begun == run.submitted:
            return state.MISMATCH
        _restart_clock(s, now)
        _seed(s, block.number + np.uint64(run.begun))
        s.times[run.kept + run.begun] = run.epoch - s.times[run.kept + run.begun]
        run.begun += 1
    if t.role == END:
        if run.begun != run.ended + 1:
            return state.MISMATCH
        response = s.times[run.kept + run.ended] + now
        s.times[run.kept + max(run.ended - block.warm_up, 0)] = response
        run.ended += 1
        jobs = run.ended - block.warm_up
        if jobs == 0:
            _start_measuring(s, now, row)
        elif jobs >= block.length and not (run.drains and run.submitted > run.ended):
            row[state.JOBS] = jobs
            run.kept += jobs
            return _sum_up(s, now, row)
    return RUNNING


@inline
def _reset(s: State, block: Record, row: Records) -> None:
    run = s.run
    run.on_agenda = run.timers = run.stale = run.submitted = run.begun = run.ended = 0
    run.epoch = 0.0
    for place in s.places:
        place.tokens = place.initial
    for condition in s.conditions:
        condition.waiting = 0
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        t.on_agenda, t.running, t.stale = False, 0, index >= run.immediates
        if t.stale:
            s.stale[run.stale] = index
            run.stale += 1
        else:
            park_and_wake(s, index, t.needs_from)
    s.reached[:] = 0
    _seed(s, ~block.number)
    _start_measuring(s, 0.0, row)


@inline
def _seed(s: State, job: np.uint64) -> None:
    salt = mix(mix(s.run.seed) + job)
    for t in s.transitions:
        t.stream = mix(t.key ^ salt)
        t.noted = t.role != PLAIN or t.milestone != NONE


@inline
def _restart_clock(s: State, now: float) -> None:
    s.run.epoch += now
    for place in s.places:
        place.area += place.tokens * now
    for index in range(s.run.timers):
        s.timers[index].due -= now


@inline
def _start_measuring(s: State, now: float, row: Records) -> None:
    row[:] = 0
    s.run.since = s.run.epoch + now
    for place in s.places:
        place.area = -place.tokens * now
    for t in s.transitions:
        t.fired = 0


@inline
def _sum_up(s: State, now: float, row: Records) -> int:
    row[state.DURATION] = s.run.epoch + now - s.run.since
    for index in range(len(s.places)):
        row[state.AREAS + index] = s.places[index].area + s.places[index].tokens * now
    for index in range(len(s.transitions)):
        row[state.AREAS + len(s.places) + index] = s.transitions[index].fired
    return state.DONE

"""The token game with a clock. Each block starts from the initial marking and yields a row of sums.

Where jobs run one at a time, the clock is set back to 0 as each begins, so that a long run loses no
digits. Each then has a seed of its own, so that the points of a sweep share their random numbers.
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
from tez2gspn.solvers.sim.spans import begin_span, end_span, set_quotas
from tez2gspn.solvers.sim.state import RUNNING, State
from tez2gspn.solvers.sim.timers import reschedule, take_due
from tez2gspn.solvers.sim.variates import gamma, mix
from tez2gspn.solvers.tables import BEGINS, DRAWS, NONE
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
    warm_step = NONE if s.run.primaries else block.warm_up
    last_step = NONE if s.run.primaries else block.warm_up + block.length
    while True:
        # Every timer that is due at this instant fires before any immediate transition.
        index = NONE if tied else first_enabled(s)
        if index != NONE:
            if s.transitions[index].in_conflict:
                index = choose_by_weight(s, index)
            burst += 1
            if burst > s.run.longest_burst or s.stop[0]:
                s.run.last = index
                return state.STOPPED if s.stop[0] else state.LOOP
        else:
            if not (tied and s.run.ordered) and not reschedule(s, now):
                return state.TIMERS_FULL
            if tied and (s.run.timers == 0 or s.timers[0].due > now * _SAME_INSTANT):
                tied = False
                continue
            if s.stop[0]:
                return state.STOPPED
            if s.run.timers == 0:
                row[state.DIED], row[state.DURATION] = 1, s.run.epoch + now
                return state.DEAD if s.run.primaries or steps == 0 else state.DONE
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
            return state.TIMERS_FULL
        if s.run.logged < len(s.log):
            s.log[s.run.logged].time, s.log[s.run.logged].transition = s.run.epoch + now, index
            s.run.logged += 1
        for mark in range(t.marks_from, t.marks_to):
            kind, target, status = s.marks[mark].kind, s.marks[mark].target, RUNNING
            if kind == DRAWS:
                factor = s.factors[target]
                factor.value = gamma(t, factor.a, factor.b, factor.c)
                continue
            span = s.spans[target]
            if kind == BEGINS:
                if span.primary and s.run.restarts and not span.open:
                    now = _restart(s, now, block)
                status = begin_span(s, span, now)
            elif span.open:
                status = end_span(s, span, now)
            elif span.primary:
                status = state.MISMATCH
            if status != RUNNING:
                return status
        if t.marks_from < t.marks_to and not s.run.short:
            if s.run.warming:
                s.run.warming = False
                set_quotas(s, block.length)
                _start_measuring(s, now, row)
            elif block.warm_up or not s.run.open:  # with no warm-up, until the net starts afresh
                return _sum_up(s, now, row)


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
    for index in range(t.dependents_from, t.dependents_to):
        dependent = s.dependents[index]
        if not s.transitions[dependent].stale:
            s.transitions[dependent].stale = True
            s.stale[s.run.stale] = dependent
            s.run.stale += 1
    return True


@inline
def _reset(s: State, block: Record, row: Records) -> None:
    run = s.run
    run.on_agenda = run.timers = run.stale = run.begun = run.open = run.unused = 0
    run.epoch, run.free, run.warming = 0.0, NONE, block.warm_up > 0
    for place in s.places:
        place.tokens = place.initial
    for condition in s.conditions:
        condition.waiting = 0
    for span in s.spans:
        span.open = 0
    for weights in s.weights:
        weights.step, weights.left = weights.steps_from, weights.period
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        t.on_agenda, t.running, t.stale = False, 0, index >= run.immediates
        if t.stale:
            s.stale[run.stale] = index
            run.stale += 1
        else:
            park_and_wake(s, index, t.arcs_from)
    _seed(s, ~block.number)
    set_quotas(s, block.warm_up or block.length)
    _start_measuring(s, 0.0, row)


@inline
def _seed(s: State, number: np.uint64) -> None:
    salt = mix(mix(s.run.seed) + number)
    for t in s.transitions:
        t.stream = mix(t.key ^ salt)


@inline
def _restart(s: State, now: float, block: Record) -> float:
    """Seed the next job, and set the clock back. The new time is returned."""
    _seed(s, block.number + np.uint64(s.run.begun))
    s.run.begun += 1
    s.run.epoch += now
    for place in s.places:
        place.area += place.tokens * now
    for index in range(s.run.timers):
        s.timers[index].due -= now
    return 0.0


@inline
def _start_measuring(s: State, now: float, row: Records) -> None:
    row[state.DIED] = 0
    s.run.since = s.run.epoch + now
    for place in s.places:
        place.area = -place.tokens * now
    for t in s.transitions:
        t.fired = 0


@inline
def _sum_up(s: State, now: float, row: Records) -> int:
    row[state.DURATION], column = s.run.epoch + now - s.run.since, state.AREAS
    for place in s.places:
        row[column], column = place.area + place.tokens * now, column + 1
    for t in s.transitions:
        row[column], column = t.fired, column + 1
    for name in s.names:
        row[column], row[column + len(s.names)], column = name.total, name.count, column + 1
    return state.DONE

"""The token game with a clock. Each block starts from the initial marking and yields a row of sums.

The rules are those of a GSPN, and all fixed timers that are due at one instant fire together.
"""

import numpy as np

from tez2gspn.solvers.native.kernels import Kernel, Record, Records, inline, noinline
from tez2gspn.solvers.options import SAME_INSTANT
from tez2gspn.solvers.sim import calendar, clocks, state
from tez2gspn.solvers.sim.immediates import (
    choose_by_weight,
    first_enabled,
    follows,
    park_and_wake,
    repeats,
    wake_crossed,
)
from tez2gspn.solvers.sim.measuring import (
    begin_span,
    end_span,
    integrate,
    set_quotas,
    start_measuring,
    sum_up,
)
from tez2gspn.solvers.sim.state import RUNNING, State
from tez2gspn.solvers.sim.timers import renew, reschedule, take_first
from tez2gspn.solvers.sim.variates import gamma, splitmix
from tez2gspn.solvers.tables import BEGINS, DETERMINISTIC, DRAWS, NONE
from tez2gspn.support.limits import TOKENS

_STEPS_BETWEEN_LOOKS = 64


@Kernel
def run_blocks(s: State, blocks: Records, rows: Records) -> int:
    for index in range(len(blocks)):
        _reset(s, blocks[index])
        status, row = _play(s, blocks[index]), index * s.run.width
        sum_up(s, rows, row)
        rows[row + state.DIED] = status == state.DEAD
        if status != state.DONE and (status != state.DEAD or s.run.primaries):
            return status
    return state.DONE


@noinline
def _reset(s: State, block: Record) -> None:
    run = s.run
    run.on_agenda = run.stale = run.begun = run.open = run.unused = run.steps = run.next_count = 0
    run.now, run.epoch, run.free, run.warming = 0.0, 0.0, NONE, block.warm_up > 0
    calendar.clear(s)
    clocks.clear(s)
    for index in range(len(s.tokens)):
        s.tokens[index] = s.places[index].initial
    for index in range(len(s.conditions)):
        s.conditions[index].waiting = 0
    for index in range(len(s.spans)):
        s.spans[index].open = 0
    for index in range(len(s.weights)):
        weights = s.weights[index]
        weights.step, weights.left = weights.steps_from, weights.period
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        t.on_agenda, t.running, t.stale, t.is_noted = False, 0, index >= run.immediates, True
        if t.stale:
            s.stale[run.stale] = index
            run.stale += 1
        else:
            park_and_wake(s, index, t.arcs_from)
    _seed(s, ~block.number)
    set_quotas(s, block.warm_up or block.length)
    start_measuring(s)


@inline
def _seed(s: State, number: np.uint64) -> None:
    salt = splitmix(splitmix(s.run.seed) + number)
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        t.stream, t.ahead = splitmix(t.key ^ salt), -1.0


@inline
def _restart(s: State, block: Record) -> None:
    """Where jobs run one at a time, set the clock back to 0 as each begins, and seed it.

    So a long run loses no digits, and the points of a sweep share their random numbers.
    """
    _seed(s, block.number + np.uint64(s.run.begun))
    s.run.begun += 1
    s.run.epoch += s.run.now
    integrate(s)
    for index in range(len(s.tree)):
        s.tree[index].due -= s.run.now
    s.run.now = 0.0


@inline
def _play(s: State, block: Record) -> int:
    status = RUNNING
    while status == RUNNING:
        status = _fire_immediates(s, block)
        if status == RUNNING:
            status = _fire_timed(s, block)
    return status


@inline
def _fire_immediates(s: State, block: Record) -> int:
    for _ in range(s.run.longest_burst):
        index, count = first_enabled(s), 1
        if index == NONE:
            return RUNNING
        t = s.transitions[index]
        if t.most_repeats > 1:
            count = repeats(s, t)
        elif t.in_conflict:
            index = choose_by_weight(s, index)
        status = _fire(s, index, s.transitions[index], count, block)
        if status != RUNNING or s.stop[0]:
            return status or state.STOPPED
    s.run.last = index
    return state.LOOP


@inline
def _fire_timed(s: State, block: Record) -> int:
    """Move the clock to the next timer, and fire it."""
    run = s.run
    if not reschedule(s):
        return state.TIMERS_FULL
    calendar.tidy(s)
    due = s.tree[1].due
    if run.ticking:
        slowed = clocks.next_due(s)
        due = slowed if slowed < due else due
    if due == calendar.NEVER:
        run.since = 0.0  # a life counts from its beginning
        return state.DEAD
    if run.steps >= run.next_count:
        status = _count_steps(s, block)
        if status != RUNNING:
            return status
    due = due if due > run.now else run.now
    if run.ticking:
        clocks.advance(s, due)
    run.now = due
    return _fire_fixed(s, block) if _first_is_fixed(s) else _fire_random(s, block)


@inline
def _fire_fixed(s: State, block: Record) -> int:
    """Only fixed times can end together. All that do fire before any immediate transition."""
    if s.run.races:
        calendar.shuffle_due(s, s.run.now * SAME_INSTANT)
    while True:
        s.run.steps += 1
        index = take_first(s)
        status = _fire(s, index, s.transitions[index], 1, block)
        if status != RUNNING:
            return status
        calendar.tidy(s)
        if s.tree[1].due > s.run.now * SAME_INSTANT or not _first_is_fixed(s):
            return RUNNING


@inline
def _fire_random(s: State, block: Record) -> int:
    """With its follower, where that comes next. A pair that does no more than renew its timer,
    as a task's end and the next one's start, leads straight on to the next timer."""
    run = s.run
    while True:
        run.steps += 1
        busy = _first(s).running
        index = take_first(s)
        t, fusion = s.transitions[index], s.fusions[index]
        if fusion.follower == NONE or not follows(s, t, fusion):
            return _fire(s, index, t, 1, block)
        follower = s.transitions[fusion.follower]
        follower.fired += 1
        follower.times += run.now
        status = _fire(s, index, fusion, 1, block)
        if status != RUNNING or not fusion.renews:
            return status
        if run.on_agenda:
            _make_stale(s, index)
            return RUNNING
        renew(s, index, busy)
        if run.ticking or run.steps >= run.next_count or _first_is_fixed(s):
            return RUNNING
        run.now = s.tree[1].due if s.tree[1].due > run.now else run.now


@inline
def _first(s: State) -> Record:
    """The transition whose timer is due first."""
    return s.transitions[s.timers[s.tree[1].timer].transition]


@inline
def _first_is_fixed(s: State) -> bool:
    return bool(_first(s).distribution == DETERMINISTIC)


@inline
def _fire(s: State, index: int, moves: Record, count: int, block: Record) -> int:
    """Move the tokens of so many firings. `moves` is the transition itself, or its fusion."""
    t, most = s.transitions[index], 0
    t.fired += count
    t.times += count * s.run.now
    for at in range(moves.changes_from, moves.changes_to):
        change = s.changes[at]
        s.tokens[change.place] = after = s.tokens[change.place] + change.by * count
        most |= after
        if np.uint64(after - change.lowest) < change.width or count > 1:
            wake_crossed(s, change, after, count)
    for at in range(moves.dependents_from, moves.dependents_to):
        _make_stale(s, s.dependents[at])
    if most >= 2 * TOKENS:
        s.run.last = index
        return state.OVERFLOW
    return _note(s, index, count, block) if t.is_noted else RUNNING


@inline
def _make_stale(s: State, index: int) -> None:
    if not s.transitions[index].stale:
        s.transitions[index].stale = True
        s.stale[s.run.stale] = index
        s.run.stale += 1


@noinline
def _note(s: State, index: int, count: int, block: Record) -> int:
    """The rarer effects of a firing. One that has none is not noted again until a span begins."""
    t, run = s.transitions[index], s.run
    if t.preempts and not reschedule(s):
        return state.TIMERS_FULL
    if run.logged < len(s.log):
        firing = s.log[run.logged]
        firing.time, firing.transition, firing.count = run.epoch + run.now, index, count
        run.logged += 1
    t.is_noted = t.preempts or run.logged < len(s.log)
    for action in range(t.actions_from, t.actions_to):
        kind, target, status = s.actions[action].kind, s.actions[action].target, RUNNING
        if kind == DRAWS:
            factor, t.is_noted = s.factors[target], True
            factor.value = gamma(t, factor.a, factor.b, factor.c)
            continue
        span = s.spans[target]
        if kind == BEGINS:
            if span.primary and run.restarts and not span.open:
                _restart(s, block)
            status = begin_span(s, span)
        elif span.open:
            status = end_span(s, span)
        elif span.primary:
            status = state.MISMATCH
        if status != RUNNING:
            return status
        t.is_noted |= kind == BEGINS or span.open > 0 or span.primary
    if run.primaries and not run.short:
        if run.warming:
            run.warming = False
            set_quotas(s, block.length)
            start_measuring(s)
        elif block.warm_up or not run.open:  # with no warm-up, until the net starts afresh
            return state.DONE
    return RUNNING


@noinline
def _count_steps(s: State, block: Record) -> int:
    """Now and then, see whether to stop. A net with no spans counts its timed firings instead."""
    run = s.run
    run.next_count = run.steps + _STEPS_BETWEEN_LOOKS
    if not run.primaries:
        if run.warming and run.steps >= block.warm_up:
            run.warming = False
            start_measuring(s)
        goal = block.warm_up + (0 if run.warming else block.length)
        if run.steps >= goal:
            return state.DONE
        run.next_count = goal if goal < run.next_count else run.next_count
    return state.STOPPED if s.stop[0] else RUNNING

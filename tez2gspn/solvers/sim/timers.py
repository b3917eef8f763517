"""The timers of the timed transitions.

An exponential transition has one timer, at its rate times its busy servers, and draws it again
when that number changes. Any other has a timer for each busy server, which it keeps for as long
as it stays enabled. If it can lose its enabling, it lists its timers in `members`.

Each transition draws one delay `ahead`, so that the next event need not wait for a draw.
"""

from tez2gspn.solvers.native.kernels import Record, inline, noinline
from tez2gspn.solvers.sim import calendar, clocks, heaps
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.sim.variates import delay, exponential, uniform
from tez2gspn.solvers.tables import EXPONENTIAL, NONE


@inline
def reschedule(s: State) -> bool:
    """Bring the stale transitions' timers in line with the marking. False if there are too few."""
    for size in range(s.run.stale if s.run.ordered else 0):
        heaps.push(s.stale, 0, size, s.stale[size])
    while s.run.stale:
        s.run.stale -= 1
        index = s.stale[0 if s.run.ordered else s.run.stale]
        if s.run.ordered:
            heaps.pop(s.stale, 0, s.run.stale)
        t = s.transitions[index]
        t.stale = False
        busy = _busy_servers(s, t)
        if t.distribution == EXPONENTIAL:
            if busy != t.running and not _redraw(s, index, busy):
                return False
            continue
        while t.running < busy:
            if not _start(s, index):
                return False
        while t.running > busy:
            timer = _loser(s, index)
            _leave(s, t, timer)
            _withdraw(s, t, timer)
            calendar.stop(s, timer)
    return True


@inline
def renew(s: State, index: int, busy: int) -> None:
    """Start the vacant timer again, for a transition that has as many `busy` servers as before."""
    if s.transitions[index].distribution == EXPONENTIAL:
        _redraw(s, index, busy)
    else:
        _start(s, index)


@noinline
def _loser(s: State, index: int) -> int:
    """The timer of the server that loses its work."""
    t = s.transitions[index]
    timer: int = s.members[t.members + (0 if t.loses_newest else int(uniform(t) * t.running))]
    if t.loses_newest:
        for at in range(t.members + 1, t.members + t.running):
            if s.timers[s.members[at]].serial > s.timers[timer].serial:
                timer = s.members[at]
        if t.weights != NONE:
            _give_back(s.weights[t.weights])
    return timer


@inline
def _redraw(s: State, index: int, busy: int) -> bool:
    t = s.transitions[index]
    if t.running:
        _withdraw(s, t, t.timer)
    else:
        t.timer = calendar.claim(s, index)
        if t.timer == NONE:
            return False
    t.running = busy
    if busy:
        drawn = -1.0
        while drawn < 0:
            drawn, t.ahead = t.ahead, exponential(t)
        _set(s, t, t.timer, drawn * t.a * s.factors[t.factor].value / busy)
    else:
        calendar.stop(s, t.timer)
    return True


@inline
def _start(s: State, index: int) -> bool:
    t, timer = s.transitions[index], calendar.claim(s, index)
    if timer == NONE:
        return False
    time = -1.0
    while time < 0:
        time, t.ahead = t.ahead, delay(t)
    time *= s.factors[t.factor].value
    if t.weights != NONE:
        time *= _next_weight(s, s.weights[t.weights])
    _set(s, t, timer, time)
    if t.preemptible:
        s.members[t.members + t.running], s.timers[timer].member = timer, t.running
        s.timers[timer].serial = s.run.serial
        s.run.serial += 1
    t.running += 1
    return True


@inline
def _set(s: State, t: Record, timer: int, time: float) -> None:
    if t.curve == NONE:
        calendar.set_due(s, timer, s.run.now + time)
    else:
        clocks.start(s, t.curve, timer, time)


@inline
def _withdraw(s: State, t: Record, timer: int) -> None:
    if t.curve != NONE:
        clocks.withdraw(s, t.curve, timer)


@inline
def take_first(s: State) -> int:
    """The transition whose timer is due first. That timer becomes vacant."""
    s.run.vacant = timer = s.tree[1].timer
    index: int = s.timers[timer].transition
    t = s.transitions[index]
    if t.distribution == EXPONENTIAL:
        t.running = 0
    else:
        _leave(s, t, timer)
    return index


@inline
def _leave(s: State, t: Record, timer: int) -> None:
    t.running -= 1
    if t.preemptible:
        last, member = s.members[t.members + t.running], s.timers[timer].member
        s.members[t.members + member], s.timers[last].member = last, member


@inline
def _busy_servers(s: State, t: Record) -> int:
    servers: int = t.servers
    for index in range(t.arcs_from, t.arcs_to):
        arc = s.arcs[index]
        tokens = s.tokens[arc.place]
        if arc.sign < 0:
            tokens = servers if -tokens >= arc.level else 0
        elif arc.level > 1:
            tokens //= arc.level
        servers = tokens if tokens < servers else servers
    return servers


@inline
def _next_weight(s: State, weights: Record) -> float:
    """The mean of the step function over the next delay's part of it.

    With m steps and a period of n, take each step to be n wide: then each delay covers m.
    """
    weight, wanted = 0.0, weights.steps_to - weights.steps_from
    while wanted:
        width = wanted if wanted < weights.left else weights.left
        weight += width * s.steps[weights.step]
        wanted, weights.left = wanted - width, weights.left - width
        if not weights.left:
            weights.step, weights.left = weights.step + 1, weights.period
            if weights.step == weights.steps_to:
                weights.step = weights.steps_from
    return weight


@inline
def _give_back(weights: Record) -> None:
    """Undo the last `_next_weight`, so that the job's tasks still use up just one period."""
    weights.left += weights.steps_to - weights.steps_from
    while weights.left > weights.period:
        if weights.step == weights.steps_from:
            weights.step = weights.steps_to
        weights.step, weights.left = weights.step - 1, weights.left - weights.period

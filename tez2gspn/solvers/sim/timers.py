"""The clocks of the timed transitions, in one heap.

An exponential transition has one timer, at its rate times its busy servers, and draws it again
when that number changes. Any other has a timer for each busy server, which it keeps for as long
as it stays enabled.
"""

import numpy as np

from tez2gspn.solvers.jit import Record, inline
from tez2gspn.solvers.sim import heaps
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.sim.variates import delay, exponential, uniform
from tez2gspn.solvers.tables import EXPONENTIAL, NONE

_ONE = np.uint64(1)


@inline
def _store(s: State, at: np.uint64, due: float, t: int) -> None:
    s.timers[at].due, s.timers[at].transition = due, t
    s.transitions[t].slot = at


@inline
def _rise(s: State, at: np.uint64, due: float, t: int) -> None:
    while at > 0 and s.timers[(at - _ONE) >> _ONE].due > due:
        parent = (at - _ONE) >> _ONE
        _store(s, at, s.timers[parent].due, s.timers[parent].transition)
        at = parent
    _store(s, at, due, t)


@inline
def _replace(s: State, at: np.uint64, due: float, t: int) -> None:
    """Sink the gap to a leaf, which takes no unpredictable branch, and rise from there."""
    size = np.uint64(s.run.timers)
    child = at + at + _ONE
    while child < size:
        sibling = min(child + _ONE, size - _ONE)
        child += np.uint64(s.timers[sibling].due < s.timers[child].due)
        _store(s, at, s.timers[child].due, s.timers[child].transition)
        at, child = child, child + child + _ONE
    _rise(s, at, due, t)


@inline
def _add(s: State, due: float, t: int) -> None:
    s.run.timers += 1
    _rise(s, np.uint64(s.run.timers - 1), due, t)


@inline
def _remove(s: State, at: np.uint64) -> None:
    s.run.timers -= 1
    if at < s.run.timers:
        last = s.timers[s.run.timers]
        _replace(s, at, last.due, last.transition)


@inline
def _cancel_one(s: State, index: int) -> None:
    """Stop a server, chosen at random, of a transition that has lost some of its enabling."""
    t = s.transitions[index]
    at = np.uint64(t.slot)
    if t.running > 1 or at >= s.run.timers or s.timers[at].transition != index:
        skip = int(uniform(t) * t.running)
        for slot in range(s.run.timers):
            skip -= s.timers[slot].transition == index
            if skip < 0:
                at = np.uint64(slot)
                break
    _remove(s, at)
    t.running -= 1


@inline
def _busy_servers(s: State, t: Record) -> int:
    servers: int = t.servers
    for index in range(t.arcs_from, t.arcs_to):
        arc = s.arcs[index]
        tokens = s.places[arc.place].tokens
        if arc.sign > 0:
            servers = min(servers, tokens if arc.level == 1 else tokens // arc.level)
        elif -tokens < arc.level:
            return 0
    return servers


@inline
def _next_weight(s: State, weights: Record) -> float:
    """The mean of the step function over the next delay's part of it.

    With m steps and a period of n, take each step to be n wide: then each delay covers m.
    """
    weight, wanted = 0.0, np.int64(weights.steps_to - weights.steps_from)
    while wanted:
        width = min(wanted, weights.left)
        weight += width * s.steps[weights.step]
        wanted, weights.left = wanted - width, weights.left - width
        if not weights.left:
            weights.step, weights.left = weights.step + 1, weights.period
            if weights.step == weights.steps_to:
                weights.step = weights.steps_from
    return weight


@inline
def reschedule(s: State, now: float) -> bool:
    """Bring the stale transitions' timers in line with the marking. False if the heap is full."""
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
        if busy == t.running:
            continue
        factor = s.factors[t.factor].value
        if t.distribution == EXPONENTIAL and busy == 0:
            _remove(s, np.uint64(t.slot))
        elif t.distribution == EXPONENTIAL:
            due = now + exponential(t) * t.a * factor / busy
            if t.running == 0:
                _add(s, due, index)
            else:
                _replace(s, np.uint64(t.slot), due, index)
        elif s.run.timers + busy - t.running + len(s.transitions) > len(s.timers):
            return False
        else:
            for _ in range(busy - t.running):
                weight = 1.0 if t.weights == NONE else _next_weight(s, s.weights[t.weights])
                _add(s, now + delay(t) * factor * weight, index)
            while t.running > busy:
                _cancel_one(s, index)
        t.running = busy
    return True


@inline
def take_due(s: State, horizon: float) -> int:
    """Remove the first timer. Where transitions can disable each other, a tie is drawn by lot."""
    at, tied = np.uint64(0), 1
    if s.run.races and s.transitions[s.timers[0].transition].distribution != EXPONENTIAL:
        for slot in range(1, s.run.timers):
            if s.timers[slot].due <= horizon:
                tied += 1
                if uniform(s.transitions[s.timers[slot].transition]) * tied < 1:
                    at = np.uint64(slot)
    index = s.timers[at].transition
    _remove(s, at)
    t = s.transitions[index]
    t.running = 0 if t.distribution == EXPONENTIAL else t.running - 1
    return int(index)

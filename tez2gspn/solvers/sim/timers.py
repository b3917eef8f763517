"""The clocks of the timed transitions, in one heap.

An exponential transition has one timer, at its rate times its busy servers, and draws it again
when that number changes. Any other has a timer for each busy server, which it keeps for as long
as it stays enabled.
"""

import numpy as np

from tez2gspn.solvers.jit import Record, inline
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.sim.variates import delay, exponential, uniform
from tez2gspn.solvers.tables import EXPONENTIAL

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
    for index in range(t.needs_from, t.needs_to):
        need = s.needs[index]
        tokens = s.places[need.place].tokens
        if need.sign > 0:
            servers = min(servers, tokens if need.level == 1 else tokens // need.level)
        elif -tokens < need.level:
            return 0
    return servers


@inline
def reschedule(s: State, now: float) -> bool:
    """Bring the stale transitions' timers in line with the marking. False if the heap is full."""
    while s.run.stale:
        s.run.stale -= 1
        index = s.stale[s.run.stale]
        t = s.transitions[index]
        t.stale = False
        busy = _busy_servers(s, t)
        if busy == t.running:
            continue
        if t.law == EXPONENTIAL:
            if busy == 0:
                _remove(s, np.uint64(t.slot))
            elif t.running == 0:
                _add(s, now + exponential(t) * t.a / busy, index)
            else:
                _replace(s, np.uint64(t.slot), now + exponential(t) * t.a / busy, index)
        elif s.run.timers + busy - t.running + len(s.transitions) > len(s.timers):
            return False
        else:
            for _ in range(busy - t.running):
                _add(s, now + delay(t), index)
            while t.running > busy:
                _cancel_one(s, index)
        t.running = busy
    return True


@inline
def take_due(s: State, horizon: float) -> int:
    """Remove the first timer. Where transitions can disable each other, a tie is drawn by lot."""
    at, tied = np.uint64(0), 1
    if s.run.races and s.transitions[s.timers[0].transition].law != EXPONENTIAL:
        for slot in range(1, s.run.timers):
            if s.timers[slot].due <= horizon:
                tied += 1
                if uniform(s.transitions[s.timers[slot].transition]) * tied < 1:
                    at = np.uint64(slot)
    index = s.timers[at].transition
    _remove(s, at)
    t = s.transitions[index]
    t.running = 0 if t.law == EXPONENTIAL else t.running - 1
    return int(index)

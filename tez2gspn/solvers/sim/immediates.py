"""Finds the next immediate transition, at a cost that does not grow with the net.

Each immediate transition is parked on one of its arcs, as a SAT solver watches one literal of a
clause. When a condition comes true, only its most urgent waiter goes on the agenda; the next one
follows if that waiter turns out to lack something else. So a core that comes free wakes one
vertex, however many wait for it.
"""

import numpy as np

from tez2gspn.solvers.native.kernels import Record, inline, noinline
from tez2gspn.solvers.sim import heaps
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.sim.variates import uniform
from tez2gspn.solvers.tables import NONE


@inline
def _met(s: State, arc: Record) -> bool:
    met: bool = arc.sign * s.tokens[arc.place] >= arc.level
    return met


@inline
def _wake(s: State, condition: Record) -> None:
    if condition.waiting:
        first = s.waiters[condition.start]
        if not s.transitions[first].on_agenda:
            s.transitions[first].on_agenda = True
            heaps.push(s.agenda, 0, s.run.on_agenda, first)
            s.run.on_agenda += 1


@inline
def wake_crossed(s: State, change: Record, after: int, count: int) -> None:
    """Wake the conditions whose level the place has just crossed."""
    if change.wakes_to - change.wakes_from == 1 and count == 1:
        _wake(s, s.conditions[change.wakes_from])
    else:
        _wake_between(s, change, after - change.by * count, after)


@noinline
def _wake_between(s: State, change: Record, before: int, after: int) -> None:
    low, high = change.wakes_from, change.wakes_to  # the conditions are sorted by level
    if after < before:
        before, after = -before, -after
    while high - low > 4:
        middle = (low + high) >> 1
        if s.conditions[middle].level <= before:
            low = middle
        else:
            high = middle
    for index in range(low, change.wakes_to):
        condition = s.conditions[index]
        if condition.level > after:
            break
        if condition.level > before:
            _wake(s, condition)


@inline
def _park(s: State, t: int, arc: int) -> None:
    condition = s.conditions[s.arcs[arc].condition]
    s.transitions[t].parked = arc
    heaps.push(s.waiters, condition.start, condition.waiting, t)
    condition.waiting += 1


@inline
def park_and_wake(s: State, t: int, arc: int) -> None:
    _park(s, t, arc)
    if _met(s, s.arcs[arc]):
        _wake(s, s.conditions[s.arcs[arc].condition])


@inline
def _leave_agenda(s: State, t: Record) -> None:
    t.on_agenda = False
    s.run.on_agenda -= 1
    heaps.pop(s.agenda, 0, s.run.on_agenda)


@inline
def _unpark(s: State, t: Record) -> None:
    """Take the head of the agenda off its condition, which holds, and wake the next in line."""
    _leave_agenda(s, t)
    condition = s.conditions[s.arcs[t.parked].condition]
    condition.waiting -= 1
    heaps.pop(s.waiters, condition.start, condition.waiting)
    _wake(s, condition)


@inline
def first_enabled(s: State) -> int:
    """The enabled immediate transition of the highest priority. It stays on the agenda."""
    while s.run.on_agenda:
        index: int = s.agenda[0]
        t = s.transitions[index]
        if not _met(s, s.arcs[t.parked]):
            _leave_agenda(s, t)
            continue
        for arc in range(t.arcs_from, t.arcs_to):
            if not _met(s, s.arcs[arc]):
                _unpark(s, t)
                _park(s, index, arc)
                break
        else:
            return index
    return NONE


@inline
def follows(s: State, t: Record, fusion: Record) -> bool:
    """Whether only the bystander could fire between `t` and its follower. The agenda is empty."""
    for at in range(fusion.arcs_from, fusion.arcs_to):
        if not _met(s, s.arcs[at]):
            return False
    for at in range(fusion.watched_from, fusion.watched_to):
        change = s.changes[at]
        if np.uint64(s.tokens[change.place] + change.by - change.lowest) < change.width:
            for index in range(change.wakes_from, change.wakes_to):
                condition = s.conditions[index]
                if _is_sooner(s, condition, fusion) and not _stands_by(s, condition, fusion):
                    return False
    return not (t.is_noted or s.transitions[fusion.follower].is_noted)


@inline
def _is_sooner(s: State, condition: Record, fusion: Record) -> bool:
    """Whether something waits on the condition that would fire before the follower."""
    return bool(condition.waiting and s.waiters[condition.start] < fusion.follower)


@inline
def _stands_by(s: State, condition: Record, fusion: Record) -> bool:
    """Whether that is the bystander alone, which in turn wakes nothing of the kind."""
    if condition.waiting > 1 or s.waiters[condition.start] != fusion.bystander:
        return False
    bystander = s.transitions[fusion.bystander]
    for at in range(bystander.changes_from, bystander.changes_to):
        for index in range(s.changes[at].wakes_from, s.changes[at].wakes_to):
            if _is_sooner(s, s.conditions[index], fusion):
                return False
    return not bystander.is_noted


@inline
def repeats(s: State, t: Record) -> int:
    """How often an enabled transition can fire in a row."""
    count: int = t.most_repeats
    for index in range(t.arcs_from, t.arcs_to):
        arc = s.arcs[index]
        if arc.used:
            spare = arc.sign * s.tokens[arc.place] - arc.level
            if spare < arc.used:
                return 1
            more = spare if arc.used == 1 else spare // arc.used
            count = more + 1 if more < count else count
    return count


@noinline
def choose_by_weight(s: State, first: int) -> int:
    """One of the enabled transitions that have the priority of `first`."""
    count, total, index, chosen = 0, 0.0, first, first
    while index != NONE and s.transitions[index].priority == s.transitions[first].priority:
        t = s.transitions[index]
        total += t.a
        if count and uniform(t) * total < t.a:
            chosen = index
        s.rivals[count] = index
        count += 1
        _unpark(s, t)
        index = first_enabled(s)
    for at in range(count):
        park_and_wake(s, s.rivals[at], s.transitions[s.rivals[at]].parked)
    return chosen

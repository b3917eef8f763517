"""The timers that are running, in a tournament tree whose root has the one that is due first.

Node k of the tree is the earlier of nodes 2k and 2k + 1, and the timers are its leaves. A change
replays one path to the root, which unlike a heap takes no unpredictable branch. A timer that has
fired stays in the tree as `vacant`, since the next one to start usually takes its place.
"""

import math

from tez2gspn.solvers.native.kernels import inline, noinline
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.sim.variates import uniform
from tez2gspn.solvers.tables import NONE

NEVER = math.inf


@inline
def clear(s: State) -> None:
    s.run.vacant, s.run.idle = NONE, len(s.timers)
    for timer in range(len(s.timers)):
        s.idle[timer] = len(s.timers) - 1 - timer
    for node in range(len(s.tree)):
        s.tree[node].due = NEVER


@inline
def set_due(s: State, timer: int, due: float) -> None:
    node = len(s.timers) + timer
    s.tree[node].due, s.tree[node].timer = due, timer
    while node > 1:
        rival = s.tree[node ^ 1].due
        timer = s.tree[node ^ (rival < due)].timer  # as an index, since a branch would mispredict
        due = rival if rival < due else due
        node >>= 1
        s.tree[node].due, s.tree[node].timer = due, timer


@inline
def claim(s: State, transition: int) -> int:
    """A timer for the transition, if there is one that is not running."""
    timer: int = s.run.vacant
    s.run.vacant = NONE
    if timer == NONE:
        if not s.run.idle:
            return NONE
        s.run.idle -= 1
        timer = s.idle[s.run.idle]
    s.timers[timer].transition = transition
    return timer


@inline
def stop(s: State, timer: int) -> None:
    set_due(s, timer, NEVER)
    s.idle[s.run.idle] = timer
    s.run.idle += 1


@inline
def tidy(s: State) -> None:
    """Stop the vacant timer, if no other has taken its place."""
    if s.run.vacant != NONE:
        stop(s, s.run.vacant)
        s.run.vacant = NONE


@noinline
def shuffle_due(s: State, horizon: float) -> None:
    """Put the timers that are due by `horizon` in a random order, before all the others."""
    count = 0
    while s.tree[1].due <= horizon:
        s.tied[count] = s.tree[1].timer
        set_due(s, s.tied[count], NEVER)
        count += 1
    for at in range(count):
        set_due(s, s.tied[at], -uniform(s.transitions[s.timers[s.tied[at]].transition]))

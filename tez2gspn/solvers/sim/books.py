"""The beginning and the end of a block: its initial state, its seeds, and its sums.

Where jobs run one at a time, the clock is set back to 0 as each begins, so that a long run loses no
digits. Each then has a seed of its own, so that the points of a sweep share their random numbers.
"""

import numpy as np

from tez2gspn.solvers.native.kernels import Record, Records, inline, noinline
from tez2gspn.solvers.records import NONE
from tez2gspn.solvers.sim import calendar, state
from tez2gspn.solvers.sim.immediates import park_and_wake
from tez2gspn.solvers.sim.spans import set_quotas
from tez2gspn.solvers.sim.state import State
from tez2gspn.solvers.sim.variates import mix


@noinline
def reset(s: State, block: Record) -> None:
    run = s.run
    run.on_agenda = run.stale = run.begun = run.open = run.unused = run.steps = run.next_count = 0
    run.now, run.epoch, run.free, run.warming = 0.0, 0.0, NONE, block.warm_up > 0
    calendar.clear(s)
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
    salt = mix(mix(s.run.seed) + number)
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        t.stream, t.ahead = mix(t.key ^ salt), -1.0


@inline
def restart(s: State, block: Record) -> None:
    """Seed the next job, and set the clock back."""
    _seed(s, block.number + np.uint64(s.run.begun))
    s.run.begun += 1
    s.run.epoch += s.run.now
    _integrate(s)
    for index in range(len(s.tree)):
        s.tree[index].due -= s.run.now
    s.run.now = 0.0


@noinline
def start_measuring(s: State) -> None:
    s.run.since = s.run.epoch + s.run.now
    for index in range(len(s.places)):
        s.places[index].area = -s.tokens[index] * s.run.now
    for index in range(len(s.transitions)):
        s.transitions[index].fired = s.transitions[index].times = 0


@noinline
def _integrate(s: State) -> None:
    """Add the marking's integral until now: tokens * now, less each change times its time."""
    for index in range(len(s.places)):
        s.places[index].area += s.tokens[index] * s.run.now
    for index in range(len(s.transitions)):
        t = s.transitions[index]
        for change in range(t.changes_from, t.changes_to):
            s.places[s.changes[change].place].area -= s.changes[change].by * t.times
        t.times = 0


@noinline
def sum_up(s: State, rows: Records, row: int) -> None:
    rows[row + state.DURATION] = s.run.epoch + s.run.now - s.run.since
    _integrate(s)
    firings = row + state.AREAS + len(s.places)
    totals = firings + len(s.transitions)
    for index in range(len(s.places)):
        rows[row + state.AREAS + index] = s.places[index].area
    for index in range(len(s.transitions)):
        rows[firings + index] = s.transitions[index].fired
    for index in range(len(s.names)):
        rows[totals + index] = s.names[index].total
        rows[totals + len(s.names) + index] = s.names[index].count

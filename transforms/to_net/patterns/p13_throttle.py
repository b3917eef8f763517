"""P13: what holds a released task back before it asks for a container."""

from collections.abc import Sequence

from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import one, times
from tez2gspn.transforms.to_net.patterns.ports import Tasks
from tez2gspn.transforms.to_net.priorities import Priority


def throttle(tasks: Tasks, asking: Sequence[Arcs], at_once: bool) -> list[Arcs]:
    """A release takes effect after a delay, and only so many tasks of a vertex go on at once.

    --> (delayed) --> [delay] --> (held_back) --> |let_through| --> (queued)
                                                        ^
                                [work] --> (p_conc: maxConcurrency)

    Each half is there only where the vertex has that tag. For each lane, `asking` has the tokens
    of a task that asks for a container, and the result what a release is to put in their place.
    Where all tasks are released `at_once`, one `delay` takes them all, and so draws one time.
    """
    v, released = tasks.vertex, []
    free = delay = None
    if v.max_concurrency:
        free = tasks.box.subnet("P13", v.source).place("p_conc", v.max_concurrency)
    for lane, tokens in zip(tasks.lanes, asking, strict=True):
        sub = tasks.box.subnet("P13", v.source, lane.number)
        if free:
            held_back = one(sub.place("held_back"))
            let_through = sub.immediate("let_through", Priority.THROTTLE, lane.rank)
            let_through.take(held_back, one(free)).put(tokens)
            lane.work.put(one(free))
            tokens = held_back
        if v.release_delay != INSTANT:
            delayed = one(sub.place("delayed"))
            if not (delay and at_once):
                delay = sub.timed("delay", v.release_delay)
            count = lane.tasks if at_once else 1
            delay.take(times(count, delayed)).put(times(count, tokens))
            tokens = delayed
        released.append(tokens)
    return released

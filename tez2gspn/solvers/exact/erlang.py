"""Rewrites each Erlang transition as a row of exponential ones."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from tez2gspn.metamodels.distributions import Exponential, Gamma
from tez2gspn.metamodels.names import Names
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition

MOST_STAGES = 1_000


def expand(net: Net) -> tuple[Net, dict[str, Transition]]:
    """The new net, and for each stage's place the transition whose input tokens it holds.

    A firing takes its tokens with it through the stages, so a transition stays as it is where
    anything else looks at its input places, or can inhibit it.
    """
    readers = Counter(place for t in net.transitions for place in (*t.takes, *t.inhibitors))
    ids = Names(node.id for node in net.nodes)
    top = max((t.priority for t in net.transitions if not t.delay), default=1)
    places, transitions = list(net.places), []
    holds: dict[str, Transition] = {}
    for t in net.transitions:
        count = t.delay.stages if isinstance(t.delay, Gamma) else None
        private = not t.inhibitors and all(readers[place] == 1 for place in t.takes)
        if t.delay and count and count <= MOST_STAGES and private:
            stages, server, steps = _row(t, count, t.delay.mean, ids, top)
            places += [*stages, *server]
            transitions += steps
            holds |= {stage.id: t for stage in stages}
        else:
            transitions.append(t)
    return replace(net, places=tuple(places), transitions=tuple(transitions)), holds


def _row(
    t: Transition, count: int, mean: float, ids: Names, priority: int
) -> tuple[list[Place], list[Place], list[Transition]]:
    """The last step keeps the transition's name.

    (in) --> |enter| --> (stage1) --> [step1] --> ... (stage k) --> [t] --> (out)
                ^                                                    |
                +-------------------- (servers) <--------------------+
    """
    x, y = t.position

    def place(name: str, tokens: int, drop: int) -> Place:
        return Place(
            ids.unique(f"{t.id}.{name}"), f"{t.name}.{name}", tokens, (x - 30, y + drop), t.trace
        )

    def step(name: str, drop: int, like: Transition) -> Transition:
        id_ = ids.unique(f"{t.id}.{name}")
        return replace(like, id=id_, name=f"{t.name}.{name}", position=(x, y + drop))

    stages = [place(f"stage{k}", 0, 30 * k) for k in range(1, count + 1)]
    server = [place("servers", t.servers or 1, -30)] if t.servers or not t.takes else []
    busy = {one.id: 1 for one in server}
    enter = replace(t, delay=None, servers=1, priority=priority, takes={**t.takes, **busy})
    timed = replace(t, delay=Exponential(mean / count), servers=INFINITE)
    steps = [step("enter", -30, replace(enter, puts={stages[0].id: 1}))]
    steps += [
        step(f"step{k}", 30 * k, replace(timed, takes={before.id: 1}, puts={after.id: 1}))
        for k, (before, after) in enumerate(pairwise(stages), 1)
    ]
    steps.append(replace(timed, takes={stages[-1].id: 1}, puts={**t.puts, **busy}))
    return stages, server, steps

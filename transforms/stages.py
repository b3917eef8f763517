"""Rewrites a timed transition as an equivalent row of plain infinite-server ones.

This gives the exact engine Erlang times, and gives other tools what they lack: Erlang times,
k servers, or many servers on anything but one plain input.
The places of the net keep their markings, and its transitions their throughputs.

    (in.unserved) --> |enter| --> (stage1) --> [step1] --> ... (served) --> |t| --> (out)
                         ^                                           (in) --> |
                         +--------------------- (servers) <-------------------+
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from tez2gspn.metamodels.distributions import Exponential, Gamma
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.names import Names

MOST_STAGES = 1_000


def erlang_stages(t: Transition) -> int | None:
    stages = t.delay.stages if isinstance(t.delay, Gamma) else None
    return stages if stages and stages <= MOST_STAGES else None


def in_stages(net: Net, stages: Callable[[Transition], int | None]) -> Net:
    """Rewrite each timed transition for which `stages` gives a number.

    One that can lose its enabling stays as it is, since a firing cannot leave the row midway.
    """
    wanted = {t.id: count for t in net.transitions if t.delay and (count := stages(t))}
    if not wanted:
        return net
    rivals = defaultdict(set)  # who draws on each place, or would copy it
    for t in net.transitions:
        for place in t.takes:
            if t.id in wanted or t.changes.get(place, 0) < 0:
                rivals[place].add(t.id)
    rewritten = [
        t
        for t in net.transitions
        if t.id in wanted and not t.inhibitors and all(rivals[p] == {t.id} for p in t.takes)
    ]
    rows = _Rows(net, rewritten)
    transitions = [step for t in net.transitions for step in rows.of(t, wanted)]
    return replace(net, places=(*net.places, *rows.places), transitions=tuple(transitions))


class _Rows:
    def __init__(self, net: Net, rewritten: list[Transition]) -> None:
        self.places: list[Place] = []
        self._rewritten = {t.id for t in rewritten}
        self._ids = Names(node.id for node in net.nodes)
        self._names = Names(node.name for node in net.nodes)
        self._top = max((t.priority for t in net.transitions if not t.delay), default=1)
        inputs = {place for t in rewritten for place in t.takes}
        self._unserved = {
            p.id: self._place(p, "unserved", p.tokens, -1) for p in net.places if p.id in inputs
        }

    def of(self, t: Transition, stages: dict[str, int]) -> list[Transition]:
        own = t.takes if t.id in self._rewritten else {}
        arrivals = {**t.changes, **{p: t.puts.get(p, 0) for p in own}}
        copied = {self._unserved[p]: n for p, n in arrivals.items() if p in self._unserved and n}
        t = replace(t, puts={**t.puts, **copied})
        if t.id not in self._rewritten or not t.delay:
            return [t]
        count = stages[t.id]
        row = [self._place(t, f"stage{k}", 0, k) for k in range(1, count + 1)]
        row.append(self._place(t, "served", 0, count + 1))
        limited = t.servers != INFINITE or not t.takes
        server = {self._place(t, "servers", t.servers or 1, -2): 1} if limited else {}
        delay = t.delay if count == 1 else Exponential(t.delay.mean / count)
        timed = replace(t, delay=delay, servers=INFINITE)
        takes = {self._unserved[p]: weight for p, weight in t.takes.items()} | server
        instant = replace(t, delay=None, servers=1, priority=self._top, slowdown=None)
        return [
            self._step(replace(instant, takes=takes, puts={row[0]: 1}), "enter", -1),
            *(
                self._step(replace(timed, takes={before: 1}, puts={after: 1}), f"step{k}", k)
                for k, (before, after) in enumerate(pairwise(row), 1)
            ),
            replace(instant, takes={row[-1]: 1, **t.takes}, puts={**t.puts, **server}),
        ]

    def _place(self, near: Place | Transition, name: str, tokens: int, below: int) -> str:
        id_, shown, position = self._beside(near, name, -36, below)
        self.places.append(Place(id_, shown, tokens, position, near.trace))
        return id_

    def _step(self, t: Transition, name: str, below: int) -> Transition:
        id_, shown, position = self._beside(t, name, 0, below)
        return replace(t, id=id_, name=shown, position=position)

    def _beside(
        self, near: Place | Transition, name: str, right: int, below: int
    ) -> tuple[str, str, tuple[float, float]]:
        position = near.position[0] + right, near.position[1] + 36 * below
        return (
            self._ids.unique(f"{near.id}.{name}"),
            self._names.unique(f"{near.name}.{name}"),
            position,
        )

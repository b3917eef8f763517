"""A net as flat tables, for the compiled simulator and the compiled state-space search.

Immediate transitions come first, by falling priority, so a lower index fires sooner. An input or
inhibitor arc is a *need*: `sign * tokens >= level`. Equal needs share one *condition*.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import groupby
from typing import Any

import numpy as np

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Transition
from tez2gspn.solvers.jit import Records
from tez2gspn.solvers.result import Measure
from tez2gspn.support.limits import PARALLELISM

IMMEDIATE, EXPONENTIAL, DETERMINISTIC, GAMMA, UNIFORM, TRIANGULAR, NORMAL = range(7)
PLAIN, SUBMIT, BEGIN, END = range(4)
NONE = -1


def record(**fields: str) -> np.dtype[np.void]:
    """A C struct. Indexes are unsigned, which spares Numba's test for negative ones."""
    return np.dtype(list(fields.items()), align=True)


PLACE = record(tokens="i8", area="f8", initial="i8")
NEED = record(level="i8", sign="i8", place="u4", condition="u4")
CONDITION = record(level="i8", start="u4", waiting="u4")
CHANGE = record(by="i8", place="u4", wakes_from="u4", wakes_to="u4")
TRANSITION = record(
    needs_from="u4", needs_to="u4",
    changes_from="u4", changes_to="u4",
    touches_from="u4", touches_to="u4",  # the timed transitions whose enabling it may change
    law="u1", role="u1",
    contested="u1",  # its order among transitions of its priority may matter
    preempts="u1",  # it may disable a timer that has a memory
    milestone="i4", priority="i8", servers="i8",
    a="f8", b="f8", c="f8",  # the law's parameters; `a` is an immediate transition's weight
    key="u8",
    # What follows is the state of a simulation.
    stream="u8", running="i8", fired="i8", slot="u4", parked="u4",
    on_agenda="u1", stale="u1", noted="u1",
)  # fmt: skip


@dataclass(frozen=True)
class Tables:
    """`order` holds the transitions in table order. Each vertex has two milestones."""

    net: Net
    order: list[Transition]
    immediates: int
    milestones: int
    longest_burst: int
    places: Records
    transitions: Records
    needs: Records
    conditions: Records
    changes: Records
    touches: Records

    @property
    def deterministic(self) -> bool:
        timed = self.transitions["law"][self.immediates :]
        racing = self.transitions["contested"].any() or self.transitions["preempts"].any()
        return bool((timed == DETERMINISTIC).all() and not racing)

    def by_name(self, tokens: Sequence[Measure], rates: Sequence[Measure]) -> dict[str, Any]:
        """The `places` and `transitions` of a result, from measures in table order, if any."""
        rate_of = dict(zip((t.id for t in self.order), rates, strict=False))
        return {
            "places": dict(zip((p.name for p in self.net.places), tokens, strict=False)),
            "transitions": {t.name: rate_of[t.id] for t in self.net.transitions if rates},
        }

    def endless_loop(self, through: str) -> Exception:
        return self.net.source.error(
            f"immediate transitions fire without end, {through} among them, and time cannot pass",
            "put a timed transition in their loop",
        )

    def unbounded(self, at: str) -> Exception:
        return self.net.source.error(
            f"the net is unbounded: tokens pile up beyond counting at {at}",
            "limit them with an inhibitor arc",
        )


def tabulate(net: Net) -> Tables:
    if not net.places or not net.transitions:
        raise net.source.error("the net is dead: it has no place or no transition", "add them")
    immediate = sorted((t for t in net.transitions if not t.delay), key=lambda t: -t.priority)
    order = immediate + [t for t in net.transitions if t.delay]
    index = {place.id: number for number, place in enumerate(net.places)}
    changes_of = [{index[p]: by for p, by in t.changes.items()} for t in order]
    needs_of = _needs(order, index)

    shared = Counter(need for needs in needs_of[: len(immediate)] for need in needs)
    conditions, condition_of, start = [], {}, 0
    wakes: dict[tuple[int, int], tuple[int, int]] = {}
    for number, (need, waiters) in enumerate(sorted(shared.items())):
        conditions.append((need[2], start, 0))
        condition_of[need], start = number, start + waiters
        wakes[need[:2]] = wakes.get(need[:2], (number,))[0], number + 1
    timed_needing = defaultdict(list)
    for number in range(len(immediate), len(order)):
        for place, sign, _ in needs_of[number]:
            timed_needing[place].append((number, sign))

    contested = _contested(immediate, needs_of, changes_of)
    roles, milestones = _roles(net)
    rows = []
    needs: list[tuple[int, ...]] = []
    changes: list[tuple[int, ...]] = []
    touches: list[int] = []
    for number, t in enumerate(order):
        first_need, first_change, first_touch = len(needs), len(changes), len(touches)
        needs += [(n[2], n[1], n[0], condition_of.get(n, 0)) for n in needs_of[number]]
        touched, preempts = {number} if t.delay else set(), False
        for place, by in changes_of[number].items():
            changes.append((by, place, *wakes.get((place, 1 if by > 0 else -1), (0, 0))))
            for other, sign in timed_needing.get(place, ()):
                touched.add(other)
                remembers = not isinstance(order[other].delay, distributions.Exponential)
                preempts |= remembers and sign * by < 0 and (other != number or sign < 0)
        touches += sorted(touched)
        law, *parameters = _law(t)
        servers = t.servers if t.servers != INFINITE else 2**62 if t.takes else 1
        # Streams go by id, so that a transition draws the same numbers in a net that differs.
        key = int.from_bytes(blake2b(t.id.encode(), digest_size=8).digest())
        spans = first_need, len(needs), first_change, len(changes), first_touch, len(touches)
        kind = law, roles.get(t.id, PLAIN), number in contested, preempts
        marks = milestones.get(t.id, NONE), t.priority, servers
        rows.append((*spans, *kind, *marks, *parameters, key, *[0] * 8))

    counts = [p.tokens for p in net.places] + [w for t in order for w in t.puts.values()]
    return Tables(
        net,
        order,
        immediates=len(immediate),
        milestones=2 * len(net.measures.vertices) if net.measures else 0,
        longest_burst=2_000_000 + 8 * sum(min(count, PARALLELISM) for count in counts),
        places=np.array([(p.tokens, 0, p.tokens) for p in net.places], PLACE),
        transitions=np.array(rows, TRANSITION),
        needs=np.array(needs, NEED),
        conditions=np.array(conditions, CONDITION),
        changes=np.array(changes, CHANGE),
        touches=np.array(touches, np.uint32),
    )


def _needs(order: list[Transition], index: dict[str, int]) -> list[list[tuple[int, int, int]]]:
    """Each transition's (place, sign, level), the least shared place first: a transition waits
    on its first unmet need, and few should wait on a busy place such as a host's."""
    needs_of = [
        [(index[place], 1, weight) for place, weight in t.takes.items()]
        + [(index[place], -1, 1 - weight) for place, weight in t.inhibitors.items()]
        or [(0, -1, -(2**63) + 1)]  # always met
        for t in order
    ]
    sharing = Counter(place for needs in needs_of for place, _, _ in needs)
    return [sorted(needs, key=lambda need: (sharing[need[0]], need)) for needs in needs_of]


def _contested(
    immediate: list[Transition],
    needs_of: list[list[tuple[int, int, int]]],
    changes_of: list[dict[int, int]],
) -> set[int]:
    """The immediate transitions that must be chosen among by weight.

    Those of the top priority need not be if none can disable another: they then lead to the same
    marking in any order (Keller's theorem), and a fixed order saves draws and states.
    """
    classes = [list(g) for _, g in groupby(range(len(immediate)), lambda t: immediate[t].priority)]
    if classes:
        users = defaultdict(set)
        for t in classes[0]:
            for place, sign, _ in needs_of[t]:
                users[place, sign].add(t)
        harmed = (
            (t, users[p, -1 if by > 0 else 1])
            for t in classes[0]
            for p, by in changes_of[t].items()
        )
        if all(others <= {t} for t, others in harmed):
            del classes[0]
    return {t for members in classes if len(members) > 1 for t in members}


def _roles(net: Net) -> tuple[dict[str | None, int], dict[str, int]]:
    if not net.measures:
        return {}, {}
    m = net.measures
    milestones: dict[str, int] = {}
    for number, vertex in enumerate(m.vertices):
        milestones |= dict.fromkeys(vertex.start, 2 * number) | {vertex.end: 2 * number + 1}
    return {m.submit: SUBMIT, m.begin: BEGIN, m.end: END}, milestones


def _law(t: Transition) -> tuple[int, float, float, float]:
    match t.delay:
        case distributions.Exponential(mean):
            return EXPONENTIAL, mean, 0, 0
        case distributions.Deterministic(mean):
            return DETERMINISTIC, mean, 0, 0
        case distributions.Gamma(shape, mean):
            boosted = shape + 1 if shape < 1 else shape
            return GAMMA, shape, mean / shape, 1 / math.sqrt(9 * boosted - 3)
        case distributions.Uniform(low, high):
            return UNIFORM, low, high, 0
        case distributions.Triangular(low, high, mode):
            return TRIANGULAR, low, high, mode
        case distributions.Normal(centre, deviation):
            return NORMAL, centre, deviation, 0
    return IMMEDIATE, t.weight, 0, 0

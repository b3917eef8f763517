"""What follows from a net's arcs alone: which firing can enable or disable which transition.

Transitions are numbered in table order, and `changes` has what each adds to the places.
"""

from collections import Counter, defaultdict
from itertools import chain, groupby
from typing import NamedTuple

from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Transition
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.support.limits import TOKENS


class Arc(NamedTuple):
    place: int
    sign: int
    level: int


def input_arcs(order: list[Transition], index: dict[str, int]) -> list[list[Arc]]:
    """Each transition's input and inhibitor arcs, those of the least shared place first.

    A transition waits on its first unmet arc, and few should wait on a busy place such as a host's.
    """
    always_met = Arc(0, -1, -(2**63) + 1)
    arcs = [
        [Arc(index[place], 1, weight) for place, weight in t.takes.items()]
        + [Arc(index[place], -1, 1 - weight) for place, weight in t.inhibitors.items()]
        or [always_met]
        for t in order
    ]
    sharing = Counter(arc.place for some in arcs for arc in some)
    return [sorted(some, key=lambda arc: (sharing[arc.place], arc)) for some in arcs]


def conditions(
    arcs: list[list[Arc]],
) -> tuple[list[tuple[int, int, int]], dict[Arc, int], dict[tuple[int, int], tuple[int, ...]]]:
    """The conditions by place, sign and level; each arc's; and the range of each place and sign."""
    rows, condition_of, start = [], {}, 0
    ranges: dict[tuple[int, int], tuple[int, ...]] = {}
    for number, (arc, waiters) in enumerate(sorted(Counter(chain(*arcs)).items())):
        rows.append((arc.level, start, 0))
        condition_of[arc], start = number, start + waiters
        first, _, lowest, _ = ranges.get(arc[:2], (number, 0, arc.level, 0))
        ranges[arc[:2]] = first, number + 1, lowest, arc.level
    return rows, condition_of, ranges


def wakes(by: int, woken: tuple[int, ...] | None) -> tuple[int, ...]:
    """The conditions that a change can make true, and the markings after it at which it may."""
    if not woken:
        return 0, 0, 0, 0
    first, beyond, lowest, highest = woken
    return first, beyond, lowest if by > 0 else by - highest + 1, highest - lowest + abs(by)


def dependents(
    order: list[Transition], arcs: list[list[Arc]], changes: list[dict[int, int]]
) -> tuple[list[list[int]], list[list[int]]]:
    """The timed transitions that each one may enable or disable, and those it may preempt."""
    timed_on = defaultdict(list)
    for number, t in enumerate(order):
        for arc in arcs[number] if t.delay else ():
            timed_on[arc.place].append((number, arc.sign, has_memory(t)))
    affected, preempted = [], []
    for number, t in enumerate(order):
        found, victims = {number} if t.delay else set(), []
        for place, by in changes[number].items():
            for other, sign, remembers in timed_on.get(place, ()):
                found.add(other)
                if remembers and sign * by < 0 and (other != number or sign < 0):
                    victims.append(other)
        affected.append(sorted(found))
        preempted.append(victims)
    return affected, preempted


def in_conflict(
    immediate: list[Transition], arcs: list[list[Arc]], changes: list[dict[int, int]]
) -> list[int]:
    """The immediate transitions that must be chosen among by weight.

    Those of the top priority need not be if none can disable another: they then lead to the same
    marking in any order (Keller's theorem), and a fixed order saves draws and states.
    """
    classes = [list(g) for _, g in groupby(range(len(immediate)), lambda t: immediate[t].priority)]
    if classes:
        users = defaultdict(set)
        for t in classes[0]:
            for arc in arcs[t]:
                users[arc.place, arc.sign].add(t)
        harmed = (
            (t, users[p, -1 if by > 0 else 1]) for t in classes[0] for p, by in changes[t].items()
        )
        if all(others <= {t} for t, others in harmed):
            del classes[0]
    return [t for members in classes if len(members) > 1 for t in members]


def soonest(arcs: list[list[Arc]]) -> dict[tuple[int, int], int]:
    """By place and sign, the first transition that has such an arc."""
    first: dict[tuple[int, int], int] = {}
    for number, own in enumerate(arcs):
        for arc in own:
            first.setdefault(arc[:2], number)
    return first


def most_repeats(rows: Records, arcs: list[list[Arc]], changes: list[dict[int, int]]) -> list[int]:
    """An immediate transition may repeat at once if it enables nothing that would fire sooner."""
    first = soonest(arcs[: len(rows)])
    is_special = (
        rows["in_conflict"] | rows["preempts"] | (rows["actions_from"] < rows["actions_to"])
    )
    is_top = rows["priority"] == rows["priority"][:1]  # where, with no conflict, any order will do
    most = []
    for number, (special, top) in enumerate(zip(is_special.tolist(), is_top.tolist(), strict=True)):
        own = changes[number]
        helped = (first.get((p, 1 if by > 0 else -1), number) for p, by in own.items())
        runs_out = any(arc.sign * own.get(arc.place, 0) < 0 for arc in arcs[number])
        may = runs_out and not special and (top or min(helped) >= number)
        most.append(TOKENS // max(map(abs, own.values())) if may else 1)
    return most


def has_memory(t: Transition) -> bool:
    """Whether each of its servers needs a timer of its own."""
    return bool(t.delay_weights) or not isinstance(t.delay, Exponential)

"""Pairs a timed transition with the immediate one that usually follows it, to fire as one.

A task that ends frees a container, which its vertex's next task takes at once. Fired together,
the two leave the host's places alone and wake nothing. Any choice of pairs gives the same run,
since the simulator takes one only where the follower would have fired next, or next after a
*bystander*: one that shares no place with it, as the release of a consumer's task.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from tez2gspn.metamodels.net import Transition
from tez2gspn.solvers import dependencies
from tez2gspn.solvers.dependencies import Arc

_MOST_CANDIDATES = 8  # a box with a lane for each task has thousands


class Fusion(NamedTuple):
    """The `guards` hold before the first fires if the follower is enabled after it.

    `watched` are the first one's changes that could enable something sooner than the follower.
    There are no `dependents` where the pair leaves every timed transition enabled as it was.
    """

    follower: int
    bystander: int | None
    guards: list[Arc]
    watched: dict[int, int]
    changes: dict[int, int]
    dependents: list[int]


def fusions(
    order: list[Transition],
    arcs: list[list[Arc]],
    changes: list[dict[int, int]],
    dependents: list[list[int]],
    free: list[int],
) -> dict[int, Fusion]:
    """`free` are the immediate transitions that are in no conflict.

    The follower is the one in the same box that takes back most of what the first one puts.
    """
    takers: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number in free:
        for place, by in changes[number].items():
            takers[order[number].group, place] += [number] * (by < 0)
    soonest = dependencies.soonest(arcs)
    # These may fire in any order among themselves.
    top = {number for number in free if order[number].priority == order[0].priority}
    found = {}
    for number, t in enumerate(order):
        own = changes[number]
        if not (t.delay and t.group):
            continue
        votes = Counter(
            other
            for place, by in own.items()
            for other in takers[t.group, place][:_MOST_CANDIDATES]
            if changes[other][place] == -by
        )
        if not votes:
            continue
        follower = min(votes, key=lambda other: (-votes[other], other))
        then = changes[follower]
        shifted = (a._replace(level=a.level - a.sign * own.get(a.place, 0)) for a in arcs[follower])
        helped = {p: soonest.get((p, 1 if by > 0 else -1), follower) for p, by in own.items()}
        sooner = {place: other for place, other in helped.items() if other < follower}
        apart = (
            other
            for other in sooner.values()
            if other in top
            and order[other].group != t.group  # its own vertex finishes only once
            and _places(order[other]).isdisjoint(_places(order[follower]))
        )
        both = {p: by for p in own | then if (by := own.get(p, 0) + then.get(p, 0))}
        affected = {*dependents[number], *dependents[follower]}
        renews = affected == {number} and not any(arc.place in both for arc in arcs[number])
        found[number] = Fusion(
            follower,
            next(apart, None),
            [arc for arc in shifted if arc.sign < 0 or arc.level > 0],
            {place: own[place] for place in sooner},
            both,
            [] if renews else sorted(affected),
        )
    return found


def _places(t: Transition) -> set[str]:
    return {*t.takes, *t.puts, *t.inhibitors}

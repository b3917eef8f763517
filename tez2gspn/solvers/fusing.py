"""Pairs a timed transition with the immediate one that usually follows it, to fire as one.

A task that ends frees a container, which its vertex's next task takes at once. Fired together,
the two leave the host's places alone and wake nothing. Any choice of pairs gives the same run,
since the simulator takes one only where the follower would have fired next.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from tez2gspn.metamodels.net import Transition
from tez2gspn.solvers.dependencies import Arc

_MOST_CANDIDATES = 8  # a box with a lane for each task has thousands


class Fusion(NamedTuple):
    """The `guards` hold before the first fires if the follower is enabled after it."""

    follower: int
    guards: list[Arc]
    changes: dict[int, int]


def fusions(
    order: list[Transition], arcs: list[list[Arc]], changes: list[dict[int, int]], free: list[int]
) -> dict[int, Fusion]:
    """`free` are the immediate transitions that are in no conflict.

    The follower is the one in the same box that takes back most of what the first one puts.
    """
    takers: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number in free:
        for place, by in changes[number].items():
            takers[order[number].group, place] += [number] * (by < 0)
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
        if votes:
            follower = min(votes, key=lambda other: (-votes[other], other))
            then = changes[follower]
            shifted = (
                a._replace(level=a.level - a.sign * own.get(a.place, 0)) for a in arcs[follower]
            )
            found[number] = Fusion(
                follower,
                [arc for arc in shifted if arc.sign < 0 or arc.level > 0],
                {p: by for p in own | then if (by := own.get(p, 0) + then.get(p, 0))},
            )
    return found

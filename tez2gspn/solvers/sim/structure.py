"""What a net's arcs alone show: which measures cannot vary, and which places are bounded."""

import math
from collections import defaultdict

from tez2gspn.metamodels.net import Net


def constant_nodes(net: Net) -> set[str]:
    """The transitions that can never fire, and the places that never change or empty at once."""
    waiting, unmarked = defaultdict(list), {t.id: len(t.takes) for t in net.transitions}
    for t in net.transitions:
        for place in t.takes:
            waiting[place].append(t)
    # Mark each place that could ever get a token, whatever the weights and inhibitors.
    marked = set()
    live = [t for t in net.transitions if not t.takes]
    stack = [place.id for place in net.places if place.tokens]
    stack += (place for t in live for place in t.puts)
    while stack:
        if (place := stack.pop()) not in marked:
            marked.add(place)
            for t in waiting[place]:
                unmarked[t.id] -= 1
                if not unmarked[t.id]:
                    live.append(t)
                    stack += t.puts
    changed: set[str] = set()
    emptied: set[str] = set()
    for t in live:
        changed.update(t.changes)
        if not t.delay and not t.inhibitors and list(t.takes.values()) == [1]:
            emptied.update(t.takes)
    dead = {id_ for id_, inputs in unmarked.items() if inputs}
    return dead | emptied | {place.id for place in net.places if place.id not in changed}


def unbounded_places(net: Net) -> set[str]:
    """The places that some repeatable mix of firings fills, while it drains no other.

    The rest are bounded. So is a place that inhibits every transition that adds to it.
    """
    from scipy import optimize, sparse

    index, count = {place.id: number for number, place in enumerate(net.places)}, len(net.places)
    gains, can_grow = sparse.lil_array((count, len(net.transitions))), [0] * count
    for column, t in enumerate(net.transitions):
        for place, change in t.changes.items():
            gains[index[place], column] = change
            can_grow[index[place]] |= change > 0 and place not in t.inhibitors
    # The unknowns are each transition's firings, and then each place's gain, counted up to 1.
    solution = optimize.milp(
        [0] * len(net.transitions) + [-1] * count,
        bounds=optimize.Bounds(0, [math.inf] * len(net.transitions) + can_grow),
        constraints=optimize.LinearConstraint(
            sparse.hstack([gains, -sparse.eye_array(count)], format="csr"),
            ub=[math.inf if grows else 0 for grows in can_grow],
            lb=0,
        ),
    )
    counted = can_grow if solution.x is None else solution.x[-count:].tolist()
    return {place.id for place, gain in zip(net.places, counted, strict=True) if gain > 0.5}

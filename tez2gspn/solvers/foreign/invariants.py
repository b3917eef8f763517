"""What a net's arcs alone show: which measures cannot vary, and what cannot go on for ever."""

import math
from collections import defaultdict

from tez2gspn.metamodels.net import Net
from tez2gspn.transforms.incidence import incidence

_SECONDS = 2  # for a linear program, which then rules nothing out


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


def repeatable(net: Net) -> set[str]:
    """The transitions that could fire for ever, and the places that they could fill without end.

    They are those of some mix of firings that drains no place. A place that inhibits every
    transition that adds to it cannot gain from such a mix either.
    """
    from scipy import optimize, sparse

    filled = {
        p
        for t in net.transitions
        for p, by in t.changes.items()
        if by > 0 and p not in t.inhibitors
    }
    firings, can_grow = len(net.transitions), [int(place.id in filled) for place in net.places]
    # The unknowns are the firings, and then each node's gain or firings again, counted up to 1.
    nodes = len(net.nodes)
    amounts = sparse.vstack([incidence(net), sparse.eye_array(firings)])
    solution = optimize.milp(
        [0] * firings + [-1] * nodes,
        bounds=optimize.Bounds(0, [math.inf] * firings + can_grow + [1] * firings),
        constraints=optimize.LinearConstraint(
            sparse.hstack([amounts, -sparse.eye_array(nodes)], format="csr"),
            lb=0,
            ub=[math.inf if grows else 0 for grows in can_grow] + [math.inf] * firings,
        ),
        options={"time_limit": _SECONDS},
    )
    counted = (
        [1] * nodes if solution.x is None or solution.status else solution.x[firings:].tolist()
    )
    return {node.id for node, amount in zip(net.nodes, counted, strict=True) if amount > 0.5}

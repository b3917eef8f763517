"""Bounds, dead transitions and deadlock, each with how it is known."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.foreign.invariants import constant_nodes
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.structure import search
from tez2gspn.solvers.structure.equation import StateEquation
from tez2gspn.solvers.structure.semiflows import Weights
from tez2gspn.support.errors import Tez2GspnError

STRUCTURE, SEARCH = "structure", "search"


@dataclass
class Proofs:
    """Nodes go by id. `by` tells how "bounds", "dead" and "deadlock" are settled, if they are."""

    bounds: dict[str, int]
    dead: set[str] = field(default_factory=set)
    fired: frozenset[str] = frozenset()
    deadlock: bool | None = None
    by: dict[str, str | None] = field(default_factory=dict)
    states: int | None = None
    warnings: list[str] = field(default_factory=list)


def prove(
    net: Net, invariants: Iterable[tuple[Weights, int]], equation: StateEquation, options: Options
) -> Proofs:
    """First by structure, which holds for any times and priorities, and then by search."""
    bounds: dict[str, int] = {}
    for weights, total in invariants:
        for place, weight in weights.items():
            bounds[place] = min(total // weight, bounds.get(place, total))
    bounds |= equation.bounds([place.id for place in net.places if place.id not in bounds])
    constant = constant_nodes(net)
    dead = {
        t.id
        for t in net.transitions
        if t.id in constant or any(n > bounds.get(place, n) for place, n in t.takes.items())
    }
    proofs = Proofs(bounds, dead)
    proofs.by["bounds"] = STRUCTURE if len(bounds) == len(net.places) else None
    try:
        _search(net, proofs, options)
    except Tez2GspnError as error:  # such as an endless loop, which leaves the structure as it is
        proofs.warnings += error.args
    if proofs.deadlock is None and equation.rules_out_deadlock(bounds):
        proofs.deadlock, proofs.by["deadlock"] = False, STRUCTURE
    if len(proofs.dead | proofs.fired) == len(net.transitions):
        proofs.by["dead"] = STRUCTURE if dead and proofs.dead == dead else SEARCH
    return proofs


def _search(net: Net, proofs: Proofs, options: Options) -> None:
    markings = None if search.can_tie(net) else search.all_markings(net, options)
    seen: search.Seen | None = markings
    if markings:
        proofs.bounds = {place.id: n for place, n in zip(net.places, markings.most, strict=False)}
        proofs.by["bounds"] = proofs.by["bounds"] or SEARCH
        proofs.dead = {t.id for t in net.transitions} - markings.fired
        proofs.states = markings.states
        if not markings.dies:
            proofs.deadlock, proofs.by["deadlock"] = False, SEARCH
    if not (seen and search.any_order_can_happen(net)):
        seen = search.some_runs(net, options)
    proofs.fired = seen.fired
    if seen.dies:
        proofs.deadlock, proofs.by["deadlock"] = True, SEARCH

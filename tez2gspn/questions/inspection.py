"""What can this net do, and what can it not? The answer is an `Inspection`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tez2gspn.loading.request import Request
from tez2gspn.metamodels.net import Net, Place
from tez2gspn.questions import Answer
from tez2gspn.questions.records import net_size, plain
from tez2gspn.solvers.engines import Problem
from tez2gspn.support.errors import listed

_STATES, _NODES = 50_000, 100  # a larger net is allowed fewer states in proportion
_SHARE_OF_A_PROGRAM = 1 / 30

# By the name of the place that holds an invariant's tokens at first: what they are, and its law.
_TOKENS = {
    "p_R": ("the cores of {box}", "cores held and free on {box} make {n:,}"),
    "p_mem": ("the memory of {box}", "megabytes held and free on {box} make {n:,}"),
    "p_slots": ("the nodes of {box}", "slots held and free on {box} make {n:,}"),
    "p_fit": ("the nodes of {box}", "shared slots held and free on {box} make {n:,}"),
    "p_maxtask": ("the cap on tasks", "used and free units of the cap on tasks make {n:,}"),
    "p_conc": ("the concurrency of {box}", "used and free turns of {box} make {n:,}"),
    "p_max": ("the maximum of a queue", "what a queue holds and may still take make {n:,}"),
    "p_job": ("the limit of {box}", "what {box} holds and may still take make {n:,}"),
    "users": ("the users", "users who think and who have a job make {n:,}{path}"),
    "granting": ("the heartbeat of {box}", "{box} makes one grant at a time"),
    "p_ini": ("one job at a time{path}", "no task of a job is lost or doubled{path}"),
    "p_round": ("one round at a time{path}", "a round has one job of each class{path}"),
    "vacant": ("the jobs that {box} admits", "a position in {box} is vacant or has a job{path}"),
    "empty": ("the line of {box}", "a cell of the line of {box} is empty or has a job"),
}


@dataclass(frozen=True)
class Invariant:
    """Whole `weights` by node. A place invariant's weighted tokens always make its `total`."""

    weights: Mapping[str, int]
    total: int | None = None
    meaning: str | None = None


@dataclass(frozen=True)
class Bottleneck:
    """No more jobs than `throughput` can end in a second, because of what `name` says."""

    name: str
    throughput: float


@dataclass(frozen=True)
class Inspection(Answer):
    """What is proved about a net. None stands for what is not settled.

    `proved_by` says "structure" or "search" for each of "bounds", "dead" and "deadlock".
    `unsettled` has the transitions that were neither seen to fire nor proved dead, and `states`
    the markings of a search that saw them all.
    """

    model: str
    net: Net = field(repr=False)
    place_invariants: tuple[Invariant, ...]
    transition_invariants: tuple[Invariant, ...]
    all_invariants: bool
    bounds: Mapping[str, int | None]
    dead: tuple[str, ...]
    unsettled: tuple[str, ...]
    deadlock: bool | None
    proved_by: Mapping[str, str | None]
    states: int | None
    bottleneck: Bottleneck | None
    warnings: tuple[str, ...]

    def record(self) -> dict[str, Any]:
        """The JSON."""
        entries: dict[str, Any] = plain(vars(self) | {"net": net_size(self.net)})
        return entries


def inspect(problem: Problem, label: str, request: Request, max_states: int | None) -> Inspection:
    from tez2gspn.solvers.structure import equation, proofs, semiflows  # they load SciPy

    net = problem.net
    if not (net.places and net.transitions):
        raise net.source.error("the net has no place or no transition", "add them")
    places, names = {p.id: p for p in net.places}, {node.id: node.name for node in net.nodes}
    ends = {t for s in net.measures.spans if s.primary for t in s.end} if net.measures else set()
    with request.watching() as options:
        options.progress("finding invariants", None)
        of_places = semiflows.of_places(net, options.max_seconds / 4)
        of_transitions = semiflows.of_transitions(net, options.max_seconds / 4)
        totals = [(w, sum(n * places[p].tokens for p, n in w.items())) for w in of_places.found]
        state_equation = equation.StateEquation(net, options.max_seconds * _SHARE_OF_A_PROGRAM)
        states = max_states or _STATES * _NODES // max(len(net.nodes), _NODES) + 1
        search = replace(options, max_states=states, max_seconds=max(options.max_seconds / 4, 0.01))
        proved = proofs.prove(net, totals, state_equation, search)
        limit = state_equation.throughput(ends) if ends else None

    def named(weights: Mapping[str, int]) -> dict[str, int]:
        return {names[node]: weight for node, weight in weights.items()}

    def of_cycle(weights: Mapping[str, int]) -> str | None:
        if ends & weights.keys():
            return "whole jobs, from beginning to end"
        return "a detour that ends no job" if ends else None

    return Inspection(
        label,
        net,
        tuple(Invariant(named(w), total, _words(places, w)[1]) for w, total in totals),
        tuple(Invariant(named(w), meaning=of_cycle(w)) for w in of_transitions.found),
        of_places.are_all and of_transitions.are_all,
        {place.name: proved.bounds.get(place.id) for place in net.places},
        tuple(t.name for t in net.transitions if t.id in proved.dead),
        tuple(t.name for t in net.transitions if t.id not in proved.dead | proved.fired),
        proved.deadlock,
        {key: proved.by.get(key) for key in ("bounds", "dead", "deadlock")},
        proved.states,
        limit and Bottleneck(_words(places, limit[1])[0] or "the net", limit[0]),
        (*problem.subject.warnings, *proved.warnings),
    )


def _words(
    places: Mapping[str, Place], weights: Mapping[str, float]
) -> tuple[str | None, str | None]:
    """What the tokens of one of our invariants are in the model, and what it says there."""
    own = [places[id_] for id_ in weights]
    marked = sorted((p for p in own if p.tokens), key=lambda p: -p.tokens * weights[p.id])
    if not (marked and marked[0].trace):
        return None, None
    known = [p for p in marked if p.short_name.partition(".")[0] in _TOKENS]
    if not known:
        return marked[0].name, f"{listed(p.name for p in marked)} gets back what is taken from it"
    first = known[0]
    vertices = dict.fromkeys(p.group for p in own if p.trace and p.trace.pattern == "P3")
    path = f", along {listed(vertices, 8)}" if vertices else ""
    texts = _TOKENS[first.short_name.partition(".")[0]]
    name, law = (text.format(box=first.group, path=path, n=first.tokens) for text in texts)
    if len(known) > 1:
        law = f"{listed(p.name for p in known)} are taken and given back in step"
    return name, law

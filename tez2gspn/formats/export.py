"""What the writers for other tools share: each tool's capabilities, and a net made to fit it.

Two rewritings avoid faults of the tools. Storm does not round the number of busy servers down, so a
transition with several servers gets input arcs of weight 1. GSPNSIM runs too many servers of a
transition with several inputs, so such a transition gets one input.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, JOB_DONE, Net, Transition
from tez2gspn.support.errors import listed, option
from tez2gspn.support.files import SIGNATURE
from tez2gspn.support.names import Names, identifier
from tez2gspn.support.templating import templates
from tez2gspn.transforms import stages
from tez2gspn.transforms.incidence import incidence

_T = TypeVar("_T")
_INFEASIBLE = 2


@dataclass(frozen=True)
class Capabilities:
    """What a tool solves as we do, beyond exponential times with one server or infinitely many."""

    name: str
    delays: tuple[type[distributions.Distribution], ...] = ()
    erlang: bool = False
    delays_on_many_servers: bool = True
    most_servers: int = 1
    weighted_inputs_to_many_servers: bool = True
    several_inputs_to_many_servers: bool = True
    most_inhibitor: int = 2**31 - 1
    most_weight: int = 2**30  # these tools count in 32 bits, and a marking sums two weights
    most_tokens: int = 2**30
    most_priorities: int = 2**31 - 1
    reserved: tuple[str, ...] = ()


def fitted(net: Net, tool: Capabilities) -> tuple[Net, tuple[str, ...]]:
    """A net that the tool can solve, whose ids are names that it accepts.

    It is equivalent, but for what the warnings say.
    """
    for t in net.transitions:
        if t.delay_weights or t.delay_factor:
            what = "task weights" if t.delay_weights else "run variation"
            raise net.source.error(
                f"{tool.name} cannot hold the {what} of {t.name}",
                f"give the model {option('cv', 1)}, 0.5 or 0.25, or use {option('to', 'pnml')}",
            )

    def stages_for(t: Transition) -> int | None:
        if not tool.erlang and stages.erlang_stages(t):
            return stages.erlang_stages(t)
        return 1 if _server_fault(t, tool) else None

    warnings = []
    if slowed := [t.name for t in net.transitions if t.slowdown]:
        fault = (
            f"for {tool.name}, {listed(slowed, 4)} got the contention of a full wave at any load"
        )
        warnings.append(net.source.says(fault, f"use {option('to', 'pnml')} to keep it exact"))
    if any(
        t.loses_newest and not isinstance(t.delay, distributions.Exponential)
        for t in net.transitions
    ):
        fault = f"preemption kills the newest task, and {tool.name} may choose another"
        warnings.append(net.source.says(fault))
    plain = [
        replace(t, servers=1) if _one_server_will_do(net, t, tool) else t
        for t in map(_at_typical_load, net.transitions)
    ]
    net = replace(net, transitions=tuple(plain))
    fit = stages.in_stages(net, stages_for)
    before = {t.id: t for t in net.transitions}
    changed = [t.name for t in fit.transitions if t.id in before and t.takes != before[t.id].takes]
    _refuse_what_is_left(fit, tool)
    if changed:
        fault = f"for {tool.name}, {listed(changed, 4)} became equivalent stages, with more nodes"
        warnings.append(net.source.says(fault))
    if any(isinstance(t.delay, distributions.Deterministic) for t in fit.transitions):
        fault = f"fixed times can end together, and {tool.name} may break such ties its own way"
        warnings.append(net.source.says(fault))
    return _renamed(fit, tool.reserved), tuple(warnings)


def _at_typical_load(t: Transition) -> Transition:
    if not (t.delay and t.slowdown):
        return t
    return replace(t, delay=distributions.scaled(t.delay, t.slowdown.typical), slowdown=None)


def _server_fault(t: Transition, tool: Capabilities) -> str | None:
    if t.servers > tool.most_servers:
        return f"{t.servers} servers"
    if t.servers != 1 and len(t.takes) > 1 and not tool.several_inputs_to_many_servers:
        return "several inputs to several servers"
    weighted = t.servers != 1 and any(weight > 1 for weight in t.takes.values())
    if weighted and not tool.weighted_inputs_to_many_servers:
        return "weighted inputs to several servers"
    return None


def _one_server_will_do(net: Net, t: Transition, tool: Capabilities) -> bool:
    """Where servers are a problem, ask the state equation if `t` can ever be enabled twice."""
    if not t.takes:
        return t.servers == INFINITE
    if not _server_fault(t, tool):
        return False
    from scipy import optimize

    spare = [place.tokens - 2 * t.takes.get(place.id, 0) for place in net.places]
    solution = optimize.milp(
        [0] * len(net.transitions), constraints=optimize.LinearConstraint(-incidence(net), ub=spare)
    )
    return solution.status == _INFEASIBLE


def _refuse_what_is_left(net: Net, tool: Capabilities) -> None:
    def refuse(what: str, remedy: str) -> Exception:
        return net.source.error(f"{tool.name} cannot hold {what}", remedy)

    smaller = f"make the model smaller, or use {option('to', 'pnml')}"
    for t in net.transitions:
        if t.delay and not isinstance(t.delay, distributions.Exponential):
            is_erlang = tool.erlang and isinstance(t.delay, distributions.Gamma) and t.delay.stages
            many = t.servers != 1 and not tool.delays_on_many_servers
            if many or not (is_erlang or isinstance(t.delay, tool.delays)):
                kind = distributions.name_of(t.delay)
                what = f"the {kind} time of {t.name}{' on many servers' if many else ''}"
                simple = isinstance(t.delay, distributions.Deterministic | distributions.Uniform)
                remedy = f"use {option('to', 'greatspn' if simple else 'pnml')}"
                if net.measures:
                    remedy = f"give the model {option('cv', 1)}, 0.5 or 0.25, or {remedy}"
                raise refuse(what, remedy)
        if fault := _server_fault(t, tool):
            raise refuse(
                f"the {fault} of {t.name}, which can be disabled",
                f"use {option('to', 'line')} or pnml",
            )
        if max(t.inhibitors.values(), default=0) > tool.most_inhibitor:
            raise refuse(
                f"the weight of an inhibitor arc of {t.name}", f"use {option('to', 'pnpro')}"
            )
        if (weight := max([0, *t.takes.values(), *t.puts.values()])) > tool.most_weight:
            raise refuse(f"the arc weight {weight:,} of {t.name}", smaller)
    for place in net.places:
        if place.tokens > tool.most_tokens:
            raise refuse(f"the {place.tokens:,} tokens of {place.name}", smaller)
    priorities = len({t.priority for t in net.transitions if not t.delay})
    if priorities > tool.most_priorities:
        raise refuse(
            f"{priorities} priorities, only {tool.most_priorities}", f"use {option('to', 'pnpro')}"
        )


def _renamed(net: Net, reserved: Iterable[str]) -> Net:
    """Ids from the names, and priorities numbered from 1."""
    names = Names(reserved)
    # Queries name this place, so it goes before the `done` of a vertex that is called "job".
    nodes = sorted(net.nodes, key=lambda node: node.name != JOB_DONE)
    ids = {node.id: names.unique(identifier(node.name, 120)) for node in nodes}
    used = sorted({t.priority for t in net.transitions if not t.delay})
    level = {priority: number for number, priority in enumerate(used, 1)}
    ranked = (replace(t, priority=1 if t.delay else level[t.priority]) for t in net.transitions)
    return with_ids(replace(net, transitions=tuple(ranked), measures=None), ids)


def with_ids(net: Net, ids: Mapping[str, str]) -> Net:
    """The same net, with a new id for each old one."""

    def keyed(by_id: Mapping[str, _T]) -> dict[str, _T]:
        return {ids[id_]: value for id_, value in by_id.items()}

    def each(old: Iterable[str]) -> tuple[str, ...]:
        return tuple(ids[id_] for id_ in old)

    transitions = tuple(
        replace(
            t,
            id=ids[t.id],
            takes=keyed(t.takes),
            puts=keyed(t.puts),
            inhibitors=keyed(t.inhibitors),
            delay_factor=(f := t.delay_factor) and replace(f, drawn_by=ids[f.drawn_by]),
        )
        for t in net.transitions
    )
    measures = net.measures and replace(
        net.measures,
        spans=tuple(replace(s, begin=each(s.begin), end=each(s.end)) for s in net.measures.spans),
        rewards=tuple(replace(r, terms=keyed(r.terms)) for r in net.measures.rewards),
    )
    places = tuple(replace(p, id=ids[p.id]) for p in net.places)
    return replace(net, places=places, transitions=transitions, measures=measures)


def render(template: str, **values: object) -> bytes:
    text = templates("tez2gspn.formats", escape=False).get_template(template)
    return text.render(signature=SIGNATURE, **values).encode()

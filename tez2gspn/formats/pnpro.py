"""The project file of GreatSPN's editor, which Storm reads too."""

import re
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from lxml import etree

from tez2gspn.formats import export, iso, numbers
from tez2gspn.formats.assembly import COLOURS, GUARDS, Assembly, children
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.errors import quoted
from tez2gspn.support.names import identifier
from tez2gspn.support.reading import Element, local_name

_PIXELS = 16  # to a unit of the editor's grid
_KEYWORDS = """
    A AF AG AX Abs Acos Act All Asin Atan Binomial CN Card Ceil Cos E EF EG EX Erlang Exp F
    Factorial False Floor Fract G I If Infinite Log Max Min Mod PROB_TA Pareto Pow R Round S Sin
    Sqrt Subclass Tan Triangular True TruncatedExp U Uniform X bounds clock deadlock en ever
    has_deadlock impossibly in initial invariantly liveness loc ndeadlock onesafe possibly
    quasi_liveness stable_marking when
"""

REACH = export.Reach(
    "PNPRO",
    delays=(distributions.Deterministic, distributions.Uniform),
    delays_on_many_servers=False,  # the editor gives a general transition one server
    most_servers=2**31 - 1,
    weighted_inputs_to_many_servers=False,  # Storm does not round the enabling degree down
    reserved=tuple(_KEYWORDS.split()),
)


def write(net: Net) -> bytes:
    name = identifier(net.name)
    project = etree.Element("project", name=name, version="121")
    page = iso.add(project, "gspn", name=name)
    nodes, edges = iso.add(page, "nodes"), iso.add(page, "edges")
    for node in net.nodes:
        x, y = (numbers.text(value / _PIXELS) for value in node.position)
        if isinstance(node, Place):
            iso.add(nodes, "place", name=node.id, marking=str(node.tokens), x=x, y=y)
        else:
            iso.add(nodes, "transition", name=node.id, **_timing(node), x=x, y=y)
    for t in net.transitions:
        for tail, head, weight, kind in iso.arcs(t):
            iso.add(edges, "arc", kind=kind.upper(), tail=tail, head=head, mult=str(weight))
    iso.one_child_a_line(project, page, nodes, edges)
    return iso.document(project)


def _timing(t: Transition) -> dict[str, str]:
    match t.delay:
        case None:
            return {"type": "IMM", "weight": numbers.text(t.weight), "priority": str(t.priority)}
        case distributions.Deterministic(delay):
            return {"type": "GEN", "delay": f"I[{numbers.text(delay)}]"}
        case distributions.Uniform(low, high):
            return {"type": "GEN", "delay": f"Uniform[{numbers.text(low)},{numbers.text(high)}]"}
    servers = "Infinite" if t.servers == INFINITE else str(t.servers)
    return {"type": "EXP", "delay": numbers.rate(t.delay.mean), "nservers": servers}


def read(root: Element, assembly: Assembly) -> Net:
    page = iso.only_net(root, assembly, "gspn")
    nodes = [node for group in children(page, "nodes") for node in group]
    _define([node for node in nodes if local_name(node) in ("constant", "template")], assembly)
    for xml in nodes:
        kind, source = local_name(xml), assembly.at(xml)
        if kind.startswith("color") or xml.get("domain"):
            raise source.error(*COLOURS)
        name, position = xml.get("name", ""), assembly.position(xml, _PIXELS)
        if kind == "place" and xml.get("type", "DISCRETE") != "DISCRETE":
            raise source.error("continuous places are not supported", "make it discrete")
        if kind == "place":
            tokens = assembly.count(xml.get("marking") or "0", "marking", source)
            assembly.add(Place(name, name, tokens, position), source)
        elif kind == "transition":
            assembly.add(_timed(xml, Transition(name, name, position=position), assembly), source)
    for arc in (arc for group in children(page, "edges") for arc in children(group, "arc")):
        kind, source = arc.get("kind", ""), assembly.at(arc)
        if kind not in ("INPUT", "OUTPUT", "INHIBITOR"):
            raise source.error(f"an arc of kind {quoted(kind)} is not supported", "remove it")
        weight = assembly.count(arc.get("mult") or "1", "weight", source, least=1)
        assembly.arc(arc.get("tail", ""), arc.get("head", ""), weight, source, kind == "INHIBITOR")
    return assembly.net(page.get("name"))


def _define(nodes: list[Element], assembly: Assembly) -> None:
    """A constant may use others, wherever they stand in the file."""
    by_name = {node.get("name", ""): node for node in nodes}
    uses = {
        name: set(re.findall(r"\w+", node.get("value", ""))) & set(by_name)
        for name, node in by_name.items()
    }
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        source = assembly.at(by_name[error.args[1][0]])
        raise source.error("it is defined through itself", "give it a number") from None
    for name in order:
        node = by_name[name]
        if node.get("domain"):
            raise assembly.at(node).error(*COLOURS)
        assembly.define(name, node.get("value"), assembly.at(node), node.get("last-binding"))


def _timed(xml: Element, t: Transition, assembly: Assembly) -> Transition:
    kind, source, delay = xml.get("type", ""), assembly.at(xml), xml.get("delay") or "1"
    if xml.get("guard", "").strip() not in ("", "True"):
        raise source.error(*GUARDS)
    if kind == "IMM":
        weight = float(assembly.positive(xml.get("weight") or "1", "weight", source))
        return replace(
            t,
            weight=weight,
            priority=assembly.count(xml.get("priority") or "1", "priority", source),
        )
    if kind == "EXP":
        servers = (xml.get("nservers") or "Infinite").strip()
        count = {"Infinite": INFINITE, "Single": 1}.get(servers)
        count = assembly.count(servers, "servers", source, least=1) if count is None else count
        return replace(t, delay=assembly.exponential(delay, source), servers=count)
    general = re.fullmatch(r"\s*(?:I\s*\[([^\]]*)|Uniform\s*\[([^,\]]*),([^\]]*))\]\s*", delay)
    if kind != "GEN" or not general:
        fault = f"a transition of type {quoted(kind)} with delay {quoted(delay)} is not supported"
        raise source.error(fault, "use EXP, IMM, or GEN with I[t] or Uniform[a,b]")
    times = [
        float(assembly.number(text, "delay", source))
        for text in general.groups()
        if text is not None
    ]
    law = distributions.Deterministic(*times) if len(times) == 1 else distributions.Uniform(*times)
    return replace(t, delay=assembly.law(law, source))

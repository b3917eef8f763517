"""The project file of GreatSPN's editor, which Storm reads too."""

import re
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from lxml import etree

from tez2gspn.formats import export, iso, numbers, vocabulary
from tez2gspn.formats.assembly import COLOURS, GUARDS, Assembly, children
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, JOB_DONE, Net, Place, Transition
from tez2gspn.support.errors import listed, quoted
from tez2gspn.support.names import identifier
from tez2gspn.support.reading import Element, local_name

_VERSION = 121
_COMPOSED = ("algebra", "algebra2", "multinet", "unfolding")
_PIXELS = 16  # to a unit of the editor's grid
_KEYWORDS = """
    A AF AG AX Abs Acos Act All Asin Atan Binomial CN Card Ceil Cos E EF EG EX Erlang Exp F
    Factorial False Floor Fract G I If Infinite Log Max Min Mod PROB_TA Pareto Pow R Round S Sin
    Sqrt Subclass Tan Triangular True TruncatedExp U Uniform X bounds clock deadlock en ever
    has_deadlock impossibly in initial invariantly liveness loc ndeadlock onesafe possibly
    quasi_liveness stable_marking when
"""

CAPABILITIES = export.Capabilities(
    "PNPRO",
    delays=(distributions.Deterministic, distributions.Uniform),
    delays_on_many_servers=False,  # the editor gives a general transition one server
    most_servers=2**31 - 1,
    weighted_inputs_to_many_servers=False,  # Storm does not round the enabling degree down
    reserved=tuple(_KEYWORDS.split()),
)


def storm_query(net: Net) -> str | None:
    """What asks Storm for the response time, where the net has one job and no workload."""
    is_one_job = any(place.name == JOB_DONE for place in net.places)
    has_workload = net.measures and net.measures.waits
    return f"Tmin=? [F {JOB_DONE}=1]" if net.measures and is_one_job and not has_workload else None


def write(net: Net) -> bytes:
    name = identifier(net.name)
    project = etree.Element("project", name=name, version=str(_VERSION))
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
    text, source = root.get("version") or str(_VERSION), assembly.at(root)
    version = assembly.count(text, "version", source)
    if version > _VERSION:
        fault = f"its version is {version}, and the newest that tez2gspn knows is {_VERSION}"
        assembly.warn(source, fault, "check the results against GreatSPN's")
    page = _page(root, assembly)
    nodes = [node for group in children(page, "nodes") for node in group]
    _define([node for node in nodes if local_name(node) in ("constant", "template")], assembly)
    for xml in nodes:
        if local_name(xml) in ("place", "transition"):
            read_node = _place if local_name(xml) == "place" else _transition
            assembly.add(read_node(xml, assembly), assembly.at(xml))
    for arc in (arc for group in children(page, "edges") for arc in children(group, "arc")):
        _arc(arc, version, assembly)
    vocabulary.warn_of_unknown(page, vocabulary.PNPRO, assembly)
    return assembly.net(page.get("name"))


def _page(root: Element, assembly: Assembly) -> Element:
    """The wanted net. The editor composes some pages from others, and saves no nodes."""
    pages = [page for page in root if local_name(page) in ("gspn", *_COMPOSED)]
    drawn = children(root, "gspn")
    if len(drawn) == 1 and assembly.wanted is None:
        if composed := [quoted(page.get("name", "")) for page in pages if page not in drawn]:
            fault = f"this net was read, and not {listed(composed)}, which the editor makes from it"
            assembly.warn(assembly.at(drawn[0]), fault)
        return drawn[0]
    page = pages[assembly.choose([[page.get("name")] for page in pages], assembly.at(root))]
    if page not in drawn:
        fault = "the file does not hold this net, but only how to compose it from others"
        raise assembly.at(page).error(fault, "export it from GreatSPN's editor as a .net file")
    return page


def _define(nodes: list[Element], assembly: Assembly) -> None:
    """A constant may use others, wherever they stand in the file."""
    by_name = {node.get("name", ""): node for node in nodes}
    for name, node in by_name.items():
        assembly.constants[name] = assembly.at(node).error(
            "it is defined through itself", "give it a number"
        )
    order = TopologicalSorter(
        {
            name: by_name.keys() & re.findall(r"\w+", node.get("value", ""))
            for name, node in by_name.items()
        }
    )
    with suppress(CycleError):  # the constants outside a cycle still come in order
        order.prepare()
    while ready := order.get_ready():
        for name in ready:
            node, source = by_name[name], assembly.at(by_name[name])
            assembly.define(name, node.get("value"), source, node.get("last-binding"))
            if node.get("domain"):
                assembly.constants[name] = source.error(*COLOURS)
        order.done(*ready)


def _place(xml: Element, assembly: Assembly) -> Place:
    name, source = xml.get("name", ""), assembly.at(xml)
    if xml.get("domain"):
        raise source.error(*COLOURS)
    if xml.get("type", "DISCRETE") != "DISCRETE":
        raise source.error("continuous places are not supported", "make it discrete")
    tokens = assembly.count(xml.get("marking") or "0", "marking", source)
    return Place(name, name, tokens, assembly.position(xml, _PIXELS))


def _transition(xml: Element, assembly: Assembly) -> Transition:
    name, source = xml.get("name", ""), assembly.at(xml)
    t = Transition(name, name, position=assembly.position(xml, _PIXELS))
    kind, delay, servers = xml.get("type", ""), xml.get("delay") or "1", xml.get("nservers")
    if xml.get("guard", "").strip() not in ("", "True"):
        raise source.error(*GUARDS)
    if kind == "IMM":
        return assembly.immediate(t, xml.get("weight"), xml.get("priority"), source)
    if kind == "EXP":
        count = assembly.servers(servers or "Infinite", source)
        return replace(t, delay=assembly.exponential(delay, source), servers=count)
    if kind == "GEN" and servers and assembly.servers(servers, source) != 1:
        assembly.warn(source, "its nservers is ignored: GreatSPN gives a general time one server")
    call = re.fullmatch(r"\s*(\w+)\s*\[([^\[\]]*)\]\s*", delay)
    match [kind, call[1], *call[2].split(",")] if call else []:
        case ["GEN", "I", time]:
            return replace(t, delay=assembly.fixed(time, source))
        case ["GEN", "Uniform", low, high]:
            return replace(t, delay=assembly.uniform(low, high, source))
        case ["GEN", "Erlang", rate, stages]:
            return replace(t, delay=assembly.erlang(rate, stages, source))
    fault = f"a transition of type {quoted(kind)} with delay {quoted(delay)} is not supported"
    raise source.error(fault, "use EXP, IMM, or GEN with I[t], Uniform[a,b] or Erlang[rate,stages]")


def _arc(xml: Element, version: int, assembly: Assembly) -> None:
    """Version 110 renamed `type` to `kind`, and version 120 `multiplicity` to `mult`."""
    kind, source = xml.get("kind") or xml.get("type", ""), assembly.at(xml)
    if kind not in ("INPUT", "OUTPUT", "INPUT_OR_OUTPUT", "INHIBITOR"):
        raise source.error(f"an arc of kind {quoted(kind)} is not supported", "remove it")
    own, other = ("mult", "multiplicity") if version >= 120 else ("multiplicity", "mult")
    weight = assembly.count(xml.get(own) or xml.get(other) or "1", "weight", source, least=1)
    if xml.get(other):
        fault = f"its weight was taken as {weight}, but version {version} has no {other}"
        assembly.warn(source, fault, f"write {own}, or GreatSPN's editor reads another net")
    assembly.arc(xml.get("tail", ""), xml.get("head", ""), weight, source, kind == "INHIBITOR")

"""PNML. Ours is an ISO net with DICE's blocks and our own, and holds the whole `Net`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tez2gspn.formats import dice, extension, iso, line, pipe, prom, vocabulary
from tez2gspn.formats.assembly import COLOURS, GUARDS, Assembly, children, label
from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.support.errors import Source, listed, quoted
from tez2gspn.support.reading import Element, local_name

Node = Place | Transition


def write(net: Net) -> bytes:
    return iso.write(net, dice.DIALECT, extension.DIALECT)


def read(root: Element, assembly: Assembly) -> Net:
    """Read a PNML net with the timing of any dialect that we know."""
    nets = children(root, "net")
    xml = nets[assembly.choose([(label(n, "name"), n.get("id")) for n in nets], assembly.at(root))]
    unit, weights = dice.time_unit(xml, assembly), extension.read_weights(xml, assembly)
    dialects: set[str] = set()
    untimed = []

    def annotate(element: Element, node: Node) -> Node:
        if isinstance(node, Place):
            return extension.read_node(element, node, weights, assembly)
        readings = {
            "DICE": dice.read(element, node, unit, assembly),
            "PIPE": pipe.read(element, node, assembly),
            "LINE": line.read(element, node, assembly),
            "ProM": prom.read(element, node, assembly),
        }
        found = {tool: t for tool, t in readings.items() if t}
        dialects.update(found)
        t = next(iter(found.values()), node)
        if any(other != t for other in found.values()):
            fault = f"its timings for {' and '.join(found)} differ, and the first was taken"
            assembly.warn(assembly.at(element), fault, "remove the one that is wrong")
        node = extension.read_node(element, t, weights, assembly)
        if not found and isinstance(node, Transition) and not node.delay:
            untimed.append(node.id)
        return node

    _GraphReader(assembly).read(xml, annotate)
    vocabulary.warn_of_unknown(xml, vocabulary.PNML, assembly)
    # To DICE and PIPE, a transition that says nothing is immediate.
    if untimed and not (dialects and dialects <= {"DICE", "PIPE"}):
        fault = f"{listed(untimed, 4)} got rate 1, having no timing that tez2gspn reads"
        assembly.warn(assembly.at(xml), fault, "add DICE's blocks to set it")
        for id_ in untimed:
            assembly.transitions[id_] = replace(assembly.transitions[id_], delay=Exponential(1.0))
    net = assembly.net(label(xml, "name"), extension.read_measures(xml, assembly))
    return line.without_ballast(net) if "LINE" in dialects else net


class _GraphReader:
    """Reads the places, transitions and arcs, in ISO's spelling or in PIPE's."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._colours: set[str] = set()
        self._capacities: dict[str, int] = {}

    def read(self, xml: Element, annotate: Callable[[Element, Node], Node]) -> None:
        """Read all pages of a net. `annotate` adds to a node what the dialects say of it."""
        assembly = self._assembly
        if any(kind in xml.get("type", "") for kind in ("symmetricnet", "highlevel", "hlpng")):
            raise assembly.at(xml).error(*COLOURS)
        elements = list(_contents(xml))
        for element in elements:
            if local_name(element) == "definition":
                name = element.get("id") or element.get("name", "")
                assembly.define(name, element.get("expression"), assembly.at(element))
        for element in elements:
            if local_name(element) in ("place", "transition"):
                assembly.add(annotate(element, self._node(element)), assembly.at(element))
        refers = {e.get("id"): e.get("ref", "") for e in elements if e.get("ref")}
        for arc in (e for e in elements if local_name(e) == "arc"):
            ends = [arc.get("source", ""), arc.get("target", "")]
            for _ in range(min(len(refers), 64)):
                ends = [refers.get(end, end) for end in ends]
            self._arc(arc, ends[0], ends[1])
        if self._capacities:
            self._enforce_capacities(xml)

    def _node(self, xml: Element) -> Node:
        assembly, source = self._assembly, self._assembly.at(xml)
        if children(xml, "hlinitialMarking") or children(xml, "type"):
            raise source.error(*COLOURS)
        if children(xml, "condition"):
            raise source.error(*GUARDS)
        id_, name = xml.get("id", ""), label(xml, "name") or ""
        position = assembly.position(xml.find("{*}graphics/{*}position"))
        if local_name(xml) == "transition":
            return Transition(id_, name, position=position)
        if capacity := self._tokens(label(xml, "capacity") or "0", "capacity", source):
            self._capacities[id_] = capacity
        marking = pipe.defined(xml, "marking", assembly) or label(xml, "initialMarking") or "0"
        return Place(id_, name, self._tokens(marking, "marking", source), position)

    def _arc(self, xml: Element, tail: str, head: str) -> None:
        source, text = self._assembly.at(xml), label(xml, "inscription") or "1"
        if children(xml, "hlinscription"):
            raise source.error(*COLOURS)
        # Tools mark an inhibitor arc in several ways, all outside the grammar.
        marks = [e.get("value") for e in children(xml, "type")]
        marks += label(xml, "type"), label(xml, "arctype"), xml.get("type")
        kind = next(filter(None, marks), "normal").lower()
        if kind not in ("normal", "inhibitor", "inhibition"):
            fault = f"an arc of type {quoted(kind)} is not supported"
            raise source.error(fault, "use ordinary and inhibitor arcs")
        if kind == "inhibitor" and xml.find("{*}inscription/{*}value") is not None:
            if self._tokens(text, "weight", source) > 1:
                fault = "PIPE 5 ignores the weight of an inhibitor arc, so 1 was taken"
                self._assembly.warn(source, fault, "give it Storm's type inhibition to keep it")
            text = "1"
        inhibits = kind != "normal" or "akind/inhibitor" in dice.terms(xml)
        self._assembly.arc(tail, head, self._tokens(text, "weight", source, 1), source, inhibits)

    def _tokens(self, text: str, what: str, source: Source, least: int = 0) -> int:
        """A number of tokens, which PIPE and Storm write with their colour: `Default,3`."""
        parts = [part.strip() for part in text.split(",")]
        if len(parts) % 2 == 0 and not parts[0].isdigit() and "(" not in parts[0]:
            counts = {c: n for c, n in zip(parts[::2], parts[1::2], strict=True) if n != "0"}
            self._colours.update(counts)
            if len(self._colours) > 1:
                raise source.error(*COLOURS)
            text = next(iter(counts.values()), "0")
        return self._assembly.count(text, what, source, least)

    def _enforce_capacities(self, xml: Element) -> None:
        """A capacity blocks each transition that would overfill its place, as an inhibitor does."""
        for t in self._assembly.net(None).transitions:
            source = Source(str(self._assembly.path), xml.sourceline, t.name)
            for place, gain in t.changes.items():
                if gain > 0 and (capacity := self._capacities.get(place)):
                    if gain > capacity:
                        fault = f"it can never fire, for the capacity of {place}"
                        raise source.error(fault, "raise that")
                    self._assembly.arc(place, t.id, capacity - gain + 1, source, inhibits=True)


def _contents(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from _contents(child) if local_name(child) == "page" else [child]

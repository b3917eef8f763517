"""PNML. Ours is an ISO net with DICE's blocks and our own, and holds the whole `Net`."""

from dataclasses import replace

from tez2gspn.formats import dice, extension, iso, line, pipe, prom, vocabulary
from tez2gspn.formats.assembly import Assembly, children, label
from tez2gspn.formats.structure import Node, Structure
from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.support.errors import listed
from tez2gspn.support.reading import Element


def write(net: Net) -> bytes:
    return iso.write(net, dice.DIALECT, extension.DIALECT)


def read(root: Element, assembly: Assembly) -> Net:
    """Read a PNML net with the timing of any dialect that we know."""
    nets = children(root, "net")
    xml = nets[assembly.choose([(label(n, "name"), n.get("id")) for n in nets], assembly.at(root))]
    unit, weights = dice.time_unit(xml, assembly), extension.read_weights(xml, assembly)
    dialects: set[str] = set()
    untimed = []

    def dress(element: Element, node: Node) -> Node:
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

    Structure(assembly).read(xml, dress)
    vocabulary.warn_of_unknown(xml, vocabulary.PNML, assembly)
    # To DICE and PIPE, a transition that says nothing is immediate.
    if untimed and not (dialects and dialects <= {"DICE", "PIPE"}):
        fault = f"{listed(untimed, 4)} got rate 1, having no timing that tez2gspn reads"
        assembly.warn(assembly.at(xml), fault, "add DICE's blocks to set it")
        for id_ in untimed:
            assembly.transitions[id_] = replace(assembly.transitions[id_], delay=Exponential(1.0))
    net = assembly.net(label(xml, "name"), extension.read_measures(xml, assembly))
    return line.without_ballast(net) if "LINE" in dialects else net

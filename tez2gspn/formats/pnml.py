"""Our PNML: an ISO net with DICE's blocks and ours. It holds the whole `Net`."""

from dataclasses import replace

from tez2gspn.formats import dice, extension, iso
from tez2gspn.formats.assembly import Assembly, label
from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.metamodels.reading import Element


def write(net: Net) -> bytes:
    return iso.write(net, dice.DIALECT, extension.DIALECT)


def read(root: Element, assembly: Assembly) -> Net:
    """Read an ISO net with the timing of any dialect that we know."""
    xml = iso.only_net(root, assembly)
    unit = dice.time_unit(xml, assembly)
    timed = False

    def dress(element: Element, node: Place | Transition) -> Place | Transition:
        nonlocal timed
        if isinstance(node, Transition):
            node = dice.read(element, node, unit, assembly)
            timed |= bool(dice.terms(element))
        node = extension.read_node(element, node, assembly)
        timed |= isinstance(node, Transition) and node.delay is not None
        return node

    iso.read_structure(xml, assembly, dress, lambda arc: "akind/inhibitor" in dice.terms(arc))
    if not timed:
        fault = "the net has no timing that tez2gspn reads, so each transition gets rate 1"
        assembly.warnings.append(assembly.at(xml).says(fault, "add DICE's blocks to set it"))
        for id_, t in assembly.transitions.items():
            assembly.transitions[id_] = replace(t, delay=Exponential(1.0))
    return assembly.net(label(xml, "name"), extension.read_measures(xml, assembly))

"""Our PNML: an ISO net with DICE's blocks and ours. It holds the whole `Net`."""

from dataclasses import replace

from tez2gspn.formats import dice, extension, iso, line
from tez2gspn.formats.assembly import Assembly, label
from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.support.reading import Element


def write(net: Net) -> bytes:
    return iso.write(net, dice.DIALECT, extension.DIALECT)


def read(root: Element, assembly: Assembly) -> Net:
    """Read an ISO net with the timing of any dialect that we know."""
    xml = iso.only_net(root, assembly)
    unit = dice.time_unit(xml, assembly)
    timed, weights = False, extension.read_weights(xml, assembly)

    def dress(element: Element, node: Place | Transition) -> Place | Transition:
        nonlocal timed
        if isinstance(node, Transition):
            node = dice.read(element, node, unit, assembly)
            node = line.read(element, node, assembly)
            timed |= bool(dice.terms(element))
        node = extension.read_node(element, node, weights, assembly)
        timed |= isinstance(node, Transition) and node.delay is not None
        return node

    iso.read_structure(xml, assembly, dress, lambda arc: "akind/inhibitor" in dice.terms(arc))
    if is_lines := any(line.modes(t) for t in xml.iterfind(".//{*}transition")):
        untimed = {t.get("id", "") for t in xml.iterfind(".//{*}transition") if not line.modes(t)}
    else:
        untimed = set() if timed else set(assembly.transitions)
    if untimed:
        fault = f"{len(untimed)} transitions have no timing that tez2gspn reads, and get rate 1"
        assembly.warnings.append(assembly.at(xml).says(fault, "add DICE's blocks to set it"))
        for id_ in untimed & set(assembly.transitions):
            assembly.transitions[id_] = replace(assembly.transitions[id_], delay=Exponential(1.0))
    net = assembly.net(label(xml, "name"), extension.read_measures(xml, assembly))
    return line.without_ballast(net) if is_lines else net

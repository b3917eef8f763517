"""The PNML of PIPE 5: no namespace, no page, and values in `value`."""

from dataclasses import replace

from lxml import etree

from tez2gspn.formats import export, iso, numbers
from tez2gspn.formats.assembly import COLOURS, Assembly, children, label
from tez2gspn.formats.iso import add
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.errors import Source, quoted
from tez2gspn.support.reading import Element

REACH = export.Reach("PIPE", most_inhibitor=1)


def write(net: Net) -> bytes:
    root = etree.Element("pnml")
    xml = add(root, "net")
    add(xml, "token", id="Default", red="0", green="0", blue="0")
    for node in net.nodes:
        element = add(xml, "place" if isinstance(node, Place) else "transition", id=node.id)
        x, y = map(numbers.text, node.position)
        add(add(element, "graphics"), "position", x=x, y=y)
        name = add(element, "name")
        add(name, "value", node.name)
        add(add(name, "graphics"), "offset", x="-5", y="35")
        if isinstance(node, Place):
            values = {"capacity": "0", "initialMarking": f"Default,{node.tokens}"}
        else:
            values = {
                "infiniteServer": str(node.servers == INFINITE).lower(),
                "timed": str(node.delay is not None).lower(),
                "priority": str(node.priority),
                "orientation": "0",
                "rate": numbers.positional(
                    numbers.rate(node.delay.mean) if node.delay else repr(node.weight)
                ),
            }
        for key, value in values.items():
            add(add(element, key), "value", value)
    for t in net.transitions:
        for tail, head, weight, kind in iso.arcs(t):
            inhibits = kind == "inhibitor"
            arc = add(
                xml,
                "arc",
                id=f"{tail} {'INHIBITS' if inhibits else 'TO'} {head}",
                source=tail,
                target=head,
            )
            add(arc, "type", value="inhibitor" if inhibits else "normal")
            add(add(arc, "inscription"), "value", "" if inhibits else f"Default,{weight}")
    iso.one_child_a_line(root, xml)
    return iso.document(root)


def wrote(root: Element) -> bool:
    return any(
        root.find(f"{{*}}net/{path}") is not None
        for path in ("{*}transition/{*}timed", "{*}token", "*/{*}initialMarking/{*}value")
    )


def read(root: Element, assembly: Assembly) -> Net:
    xml = iso.only_net(root, assembly)
    colours: set[str] = set()

    def tokens(text: str | None, source: Source) -> str:
        """`Default,3`, or a bare `3` in old files."""
        parts = (text or "").split(",")
        pairs = [(c, n) for c, n in zip(parts[::2], parts[1::2], strict=False) if n.strip() != "0"]
        colours.update(colour.strip() for colour, _ in pairs)
        if len(colours) > 1:
            raise source.error(*COLOURS)
        if len(parts) > 1 and (len(parts) % 2 or parts[0].strip().isdigit()):
            return text or ""  # no pairs, so the reader of numbers says what is wrong
        return parts[0] if len(parts) == 1 else pairs[0][1] if pairs else "0"

    for definition in children(xml, "definition"):
        assembly.define(
            definition.get("id", ""), definition.get("expression"), assembly.at(definition)
        )
    capacities = {}
    for e in children(xml, "place"):
        source, id_ = assembly.at(e), e.get("id", "")
        marking = assembly.count(
            tokens(label(e, "initialMarking"), source) or "0", "marking", source
        )
        position = assembly.position(e.find("{*}graphics/{*}position"))
        assembly.add(Place(id_, label(e, "name") or "", marking, position), source)
        if capacity := assembly.count(label(e, "capacity") or "0", "capacity", source):
            capacities[id_] = capacity
    for e in children(xml, "transition"):
        assembly.add(_transition(e, assembly), assembly.at(e))
    for e in children(xml, "arc"):
        source, inhibits = assembly.at(e), iso.is_inhibitor(e, assembly)
        text = "1" if inhibits else tokens(label(e, "inscription"), source) or "1"
        weight = assembly.count(text, "weight", source, least=1)
        assembly.arc(e.get("source", ""), e.get("target", ""), weight, source, inhibits)
    # A capacity blocks each transition that would overfill its place, as an inhibitor arc does.
    for t in assembly.net(None).transitions if capacities else ():
        for place, gain in t.changes.items():
            if place in capacities and gain > 0:
                source = Source(str(assembly.path), xml.sourceline, t.name)
                if gain > capacities[place]:
                    raise source.error(
                        f"it can never fire, for the capacity of {place}", "raise that"
                    )
                assembly.arc(place, t.id, capacities[place] - gain + 1, source, inhibits=True)
    return assembly.net(None)


def _transition(xml: Element, assembly: Assembly) -> Transition:
    source = assembly.at(xml)

    def flag(name: str) -> bool:
        text = (label(xml, name) or "false").lower()
        if text not in ("true", "false"):
            raise source.error(f"its {name} is {quoted(text)}", "write true or false")
        return text == "true"

    position = assembly.position(xml.find("{*}graphics/{*}position"))
    t = Transition(xml.get("id", ""), label(xml, "name") or "", position=position)
    named = next((e.get("rateDefinition") for e in children(xml, "toolspecific")), None)
    rate = (
        str(assembly.constants[named]) if named in assembly.constants else label(xml, "rate") or "1"
    )
    if flag("timed"):
        servers = INFINITE if flag("infiniteServer") else 1
        return replace(t, delay=assembly.exponential(rate, source), servers=servers)
    priority = assembly.count(label(xml, "priority") or "1", "priority", source)
    return replace(t, priority=priority, weight=float(assembly.positive(rate, "weight", source)))

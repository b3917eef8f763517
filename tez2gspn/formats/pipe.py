"""The PNML of PIPE 5, which Storm follows: no namespace, no page, and values in `value`."""

from dataclasses import replace

from lxml import etree

from tez2gspn.formats import export, iso, numbers
from tez2gspn.formats.assembly import Assembly, children, label
from tez2gspn.formats.iso import add
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.errors import quoted
from tez2gspn.support.reading import Element

CAPABILITIES = export.Capabilities("PIPE", most_inhibitor=1)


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


def defined(xml: Element, what: str, assembly: Assembly) -> str | None:
    """The value of the parameter that a node names as its rate or its marking."""
    names = (block.get(f"{what}Definition") for block in children(xml, "toolspecific"))
    value = assembly.constant(next(filter(None, names), ""))
    return None if value is None else str(value)


def read(xml: Element, t: Transition, assembly: Assembly) -> Transition | None:
    source = assembly.at(xml)

    def flag(name: str) -> bool:
        text = (label(xml, name) or "false").lower()
        if text not in ("true", "false"):
            raise source.error(f"its {name} is {quoted(text)}", "write true or false")
        return text == "true"

    rate, priority = defined(xml, "rate", assembly) or label(xml, "rate"), label(xml, "priority")
    if flag("timed"):
        servers = INFINITE if flag("infiniteServer") else 1
        return replace(t, delay=assembly.exponential(rate or "1", source), servers=servers)
    if not (rate or priority or label(xml, "timed")):
        return None
    if not label(xml, "timed"):
        fault = "it does not say whether it is timed, and was taken as immediate"
        assembly.warn(source, fault, "give it the label timed")
    return assembly.immediate(t, rate, priority, source)

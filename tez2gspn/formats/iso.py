"""Writes the ISO/IEC 15909-2 place/transition net, which each dialect adds its timing to."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lxml import etree

from tez2gspn.formats import export, numbers
from tez2gspn.metamodels.net import Net, Place, Transition
from tez2gspn.support.files import SIGNATURE
from tez2gspn.support.names import Names, identifier
from tez2gspn.support.reading import Element

_NAMESPACE = "http://www.pnml.org/version-2009/grammar/pnml"
_LEGAL_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_PT_NET = "http://www.pnml.org/version-2009/grammar/ptnet"


@dataclass(frozen=True)
class Dialect:
    """What a tool needs written inside the net, each node and each inhibitor arc."""

    net: Callable[[Element, Net], object]
    node: Callable[[Element, Place | Transition], object]
    inhibitor: Callable[[Element], object]


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: str) -> Element:
    child = etree.SubElement(parent, tag, attributes)
    child.text = text
    return child


def document(root: Element) -> bytes:
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {SIGNATURE} -->\n'
    return head.encode() + etree.tostring(root, encoding="UTF-8") + b"\n"


def one_child_a_line(*parents: Element) -> None:
    """Never indent deeper: DICE matches its blocks as raw text."""
    for parent in parents:
        parent.text = "\n"
        for child in parent:
            child.tail = "\n"


def arcs(t: Transition) -> Iterator[tuple[str, str, int, str]]:
    """Tail, head, weight and kind."""
    yield from ((place, t.id, weight, "input") for place, weight in t.takes.items())
    yield from ((t.id, place, weight, "output") for place, weight in t.puts.items())
    yield from ((place, t.id, weight, "inhibitor") for place, weight in t.inhibitors.items())


def write(net: Net, *dialects: Dialect) -> bytes:
    ids = Names(node.id for node in net.nodes)
    if illegal := [node for node in net.nodes if not _LEGAL_ID.fullmatch(node.id)]:
        new = {node.id: ids.unique(identifier(node.name, 120)) for node in illegal}
        net = export.with_ids(net, {node.id: new.get(node.id, node.id) for node in net.nodes})
    root = etree.Element("pnml", xmlns=_NAMESPACE)
    xml = add(root, "net", id=ids.unique(f"net.{identifier(net.name)}"), type=_PT_NET)
    add(add(xml, "name"), "text", net.name)
    for dialect in dialects:
        dialect.net(xml, net)
    one_child_a_line(root, xml, add(xml, "page", id=ids.unique("page")))
    # Each node and arc becomes text at once: as a tree they would take 15 times the memory.
    head, page_end, tail = document(root).rpartition(b"</page>")
    lines = (etree.tostring(e, encoding="UTF-8") + b"\n" for e in _elements(net, ids, dialects))
    return b"".join([head, *lines, page_end, tail])


def _elements(net: Net, ids: Names, dialects: tuple[Dialect, ...]) -> Iterator[Element]:
    for node in net.nodes:
        element = etree.Element("place" if isinstance(node, Place) else "transition", id=node.id)
        add(add(element, "name"), "text", node.name)
        x, y = map(numbers.text, node.position)
        add(add(element, "graphics"), "position", x=x, y=y)
        if isinstance(node, Place) and node.tokens:
            add(add(element, "initialMarking"), "text", str(node.tokens))
        for dialect in dialects:
            dialect.node(element, node)
        yield element
    for t in net.transitions:
        for tail, head, weight, kind in arcs(t):
            joint = "-o-" if kind == "inhibitor" else "--"
            arc = etree.Element("arc", id=ids.unique(tail + joint + head), source=tail, target=head)
            if weight != 1:
                add(add(arc, "inscription"), "text", str(weight))
            for dialect in dialects if kind == "inhibitor" else ():
                dialect.inhibitor(arc)
            yield arc

"""Our own `toolspecific` blocks: what DICE has no word for. `docs/formats.md` describes them."""

from dataclasses import replace
from typing import get_args

from tez2gspn.formats import dice, numbers
from tez2gspn.formats.assembly import Assembly, children
from tez2gspn.formats.iso import Dialect, add, one_child_a_line
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import (
    INFINITE,
    PHASES,
    HostMeasure,
    Measures,
    Net,
    Place,
    Trace,
    Transition,
    VertexMeasure,
)
from tez2gspn.support.errors import quoted
from tez2gspn.support.reading import Element

VERSION = "1"
_TOOL = "tez2gspn"
_LAWS = {kind.__name__.lower(): kind for kind in get_args(distributions.Distribution)}


def _block(parent: Element) -> Element:
    return add(parent, "toolspecific", tool=_TOOL, version=VERSION)


def _write_net(xml: Element, net: Net) -> None:
    block = _block(xml)
    if not (m := net.measures):
        return
    workload = {"submit": m.submit, "queue": m.queue} if m.submit and m.queue else {}
    measures = add(block, "measures", begin=m.begin, end=m.end, **workload)
    for h in m.hosts:
        host = add(measures, "host", name=h.name, cores=str(h.cores), freeCores=h.free_cores)
        if h.memory and h.free_memory:
            host.attrib.update({"memory": numbers.text(h.memory), "freeMemory": h.free_memory})
    for v in m.vertices:
        sizes = {"tasks": str(v.tasks), "cores": str(v.cores), "host": v.host}
        nodes = {"start": " ".join(v.start), "end": v.end}
        nodes |= {phase: " ".join(v.phases[phase]) for phase in PHASES if v.phases[phase]}
        vertex = add(measures, "vertex", name=v.name, **sizes, **nodes)
        for producer in v.producers:
            add(vertex, "producer", name=producer)
    one_child_a_line(measures)


def _write_node(xml: Element, node: Place | Transition) -> None:
    block = _block(xml)
    if trace := node.trace:
        facts = {"element": trace.element, "elementId": trace.element_id, "group": trace.group}
        add(block, "trace", pattern=trace.pattern, **facts)
    if isinstance(node, Transition) and node.delay:
        if not dice.has_word_for(node.delay):
            values = {k: numbers.text(v) for k, v in distributions.parameters(node.delay).items()}
            add(block, "delay", law=distributions.name_of(node.delay), **values)
        if node.servers not in (1, INFINITE):
            add(block, "servers", count=str(node.servers))
    if len(block) == 0:
        xml.remove(block)


DIALECT = Dialect(_write_net, _write_node, lambda arc: None)


def _entries(xml: Element, name: str, assembly: Assembly) -> list[Element]:
    found = []
    for block in children(xml, "toolspecific"):
        if block.get("tool") != _TOOL:
            continue
        if block.get("version") != VERSION:
            version = quoted(block.get("version", ""))
            fault = f"its tez2gspn block has version {version}, and this release reads {VERSION}"
            raise assembly.at(xml).error(fault, "upgrade tez2gspn")
        found += children(block, name)
    return found


def read_node(xml: Element, node: Place | Transition, assembly: Assembly) -> Place | Transition:
    source = assembly.at(xml)
    for e in _entries(xml, "trace", assembly):
        facts = (e.get(key, "") for key in ("pattern", "element", "elementId", "group"))
        node = replace(node, trace=Trace(*facts))
    if isinstance(node, Place):
        return node
    for e in _entries(xml, "servers", assembly):
        node = replace(node, servers=assembly.count(e.get("count"), "servers", source, least=1))
    for e in _entries(xml, "delay", assembly):
        kind = _LAWS.get(e.get("law", ""))
        if not kind:
            fault = f"its law {quoted(e.get('law', ''))} is unknown"
            raise source.error(fault, f"use one of {', '.join(_LAWS)}")
        values = (float(assembly.number(e.get(key), key, source)) for key in kind.__match_args__)
        node = replace(node, delay=assembly.law(kind(*values), source))
    return node


def read_measures(xml: Element, assembly: Assembly) -> Measures | None:
    def nodes(e: Element, key: str, places: bool = False, one: bool = False) -> tuple[str, ...]:
        ids = tuple(e.get(key, "").split())
        known = assembly.places if places else assembly.transitions
        if any(id_ not in known for id_ in ids) or (one and len(ids) != 1):
            fault = f"its {key} names no {'place' if places else 'transition'} of the net"
            raise assembly.at(e).error(fault, "correct it, or write the net again from its model")
        return ids

    def node(e: Element, key: str, places: bool = False) -> str:
        return nodes(e, key, places, one=True)[0]

    def count(e: Element, key: str) -> int:
        return assembly.count(e.get(key), key, assembly.at(e), least=1)

    for m in _entries(xml, "measures", assembly):
        hosts = []
        for e in children(m, "host"):
            host = HostMeasure(e.get("name", ""), count(e, "cores"), node(e, "freeCores", True))
            if e.get("memory"):
                memory = float(assembly.positive(e.get("memory"), "memory", assembly.at(e)))
                host = replace(host, memory=memory, free_memory=node(e, "freeMemory", True))
            hosts.append(host)
        vertices: dict[str, VertexMeasure] = {}
        for e in children(m, "vertex"):
            name = e.get("name", "")
            producers = tuple(p.get("name", "") for p in children(e, "producer"))
            if name in vertices or any(producer not in vertices for producer in producers):
                fault = "the vertex is repeated, or comes before a producer"
                raise assembly.at(e).error(fault, "write the net again from its model")
            vertices[name] = VertexMeasure(
                name,
                count(e, "tasks"),
                count(e, "cores"),
                e.get("host", ""),
                producers,
                nodes(e, "start"),
                node(e, "end"),
                {phase: nodes(e, phase, places=True) for phase in PHASES},
            )
        workload = (node(m, "submit"), node(m, "queue", True)) if m.get("submit") else (None, None)
        return Measures(
            node(m, "begin"), node(m, "end"), tuple(hosts), tuple(vertices.values()), *workload
        )
    return None

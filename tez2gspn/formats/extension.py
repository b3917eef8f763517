"""Our own `toolspecific` blocks: what DICE has no word for. `docs/formats.md` describes them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from tez2gspn.formats import declarations, dice, numbers
from tez2gspn.formats.assembly import Assembly, children
from tez2gspn.formats.iso import Dialect, add, one_child_a_line
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import (
    INFINITE,
    DelayFactor,
    DelayWeights,
    Net,
    Place,
    Trace,
    Transition,
)
from tez2gspn.support import limits
from tez2gspn.support.errors import quoted
from tez2gspn.support.reading import Element

VERSION = "2"
_READERS = {"1": declarations.read_version_1, VERSION: declarations.read}
_TOOL = "tez2gspn"
_LAWS = {kind.__name__.lower(): kind for kind in get_args(distributions.Distribution)}


def _block(parent: Element) -> Element:
    return add(parent, "toolspecific", tool=_TOOL, version=VERSION)


def _write_net(xml: Element, net: Net) -> None:
    block = _block(xml)
    for weights in dict.fromkeys(filter(None, (t.delay_weights for t in net.transitions))):
        steps = " ".join(map(numbers.text, weights.steps))
        add(block, "weights", steps, name=weights.id, period=str(weights.period))
    if net.measures:
        one_child_a_line(block, declarations.write(block, net.measures))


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
        if node.delay_weights:
            add(block, "weighted", by=node.delay_weights.id)
        if factor := node.delay_factor:
            add(block, "factor", cv=numbers.text(factor.cv), drawnBy=factor.drawn_by)
    if len(block) == 0:
        xml.remove(block)


DIALECT = Dialect(_write_net, _write_node, lambda arc: None)


def _entries(xml: Element, name: str, assembly: Assembly) -> list[Element]:
    found = []
    for block in children(xml, "toolspecific"):
        if block.get("tool") != _TOOL:
            continue
        if block.get("version") not in _READERS:
            version = quoted(block.get("version", ""))
            fault = (
                f"its tez2gspn block has version {version}, and this release reads up to {VERSION}"
            )
            raise assembly.at(xml).error(fault, "upgrade tez2gspn")
        found += children(block, name)
    return found


def read_weights(xml: Element, assembly: Assembly) -> dict[str, DelayWeights]:
    found = {}
    for e in _entries(xml, "weights", assembly):
        source, name, texts = assembly.at(e), e.get("name", ""), (e.text or "").split()
        if not 0 < len(texts) <= limits.WEIGHTS:
            raise source.error(f"it has {len(texts):,} weights", f"give 1 to {limits.WEIGHTS:,}")
        steps = tuple(float(assembly.positive(text, "weight", source)) for text in texts)
        period = assembly.count(e.get("period"), "period", source, least=1)
        found[name] = DelayWeights(name, steps, period)
    return found


def read_node(
    xml: Element, node: Place | Transition, weights: Mapping[str, DelayWeights], assembly: Assembly
) -> Place | Transition:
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
        node = replace(node, delay=assembly.distribution(kind(*values), source))
    for e in _entries(xml, "weighted", assembly):
        if e.get("by") not in weights:
            raise source.error("its weights are not declared", declarations.AFRESH)
        node = replace(node, delay_weights=weights[e.get("by", "")])
    for e in _entries(xml, "factor", assembly):
        cv = float(assembly.positive(e.get("cv"), "cv", source))
        node = replace(node, delay_factor=DelayFactor(cv, e.get("drawnBy", "")))
    return node


def read_measures(xml: Element, assembly: Assembly) -> Measures | None:
    for t in assembly.transitions.values():
        if t.delay_factor and t.delay_factor.drawn_by not in assembly.transitions:
            fault = f"the factor of {t.name} is drawn by no transition of the net"
            raise assembly.at(xml).error(fault, declarations.AFRESH)
    for measures in _entries(xml, "measures", assembly):
        version = next(measures.iterancestors()).get("version", "")
        return _READERS[version](measures, assembly)
    return None

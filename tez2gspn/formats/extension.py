"""Our own `toolspecific` blocks: what DICE has no word for.

A block has version 2. One with a `load`, a `slowdown` or `losesNewest` has version 3, so release
1.1 reads any net without them, and refuses the others.

- In a node, `trace`: its `pattern`, the UML `element` with its `elementId`, and the `group` that it
  is drawn in.
- In a transition, `delay`: a `law`: `gamma` with `shape` and `mean`; `uniform` with `low` and
  `high`; `triangular` with those and `mode`; or `normal` with `centre` and `deviation`.
- In a transition, `servers`: their `count`.
- In a transition, `weighted`: `by`, the name of the `weights` that multiply its delays.
- In a transition, `factor`: the `cv` of a gamma factor on its delays, which is drawn anew whenever
  the transition `drawnBy` fires.
- In a transition, `losesNewest`: when it loses a server, it drops the delay that began last, and
  gives back a weight.
- In a place, `load`: the `name` of the load that its tokens count towards.
- In a transition, `slowdown`: pairs of a value of the load `by` and a factor on its delays, as
  text. The factor is linear between them and level outside them, and applies also to delays that
  have begun. `typical` is the factor for tools that cannot follow it.
- In the net, `weights`: a `name`, the task weights as text, and the `period`: the number of delays
  over which they are spread.
- In the net, `measures`: the three kinds of element below.
- In `measures`, `span`: a time to measure, from a firing of one of `begin` to a firing of one of
  `end`. It has a `key`. If it `continues` another span, it is timed from that one's beginning. A
  `primary` span is a response time.
- In `measures`, `reward`: a `constant` plus `terms`, which are pairs of a coefficient and a place.
  It is averaged over time, or else divided among the spans that its `per` children name.
- In `measures`, `vertex`, in rank order: `name`, `tasks`, `cores`, `host`, its `job` in a mix, and
  `producer` children.

The `name` children of a span or a reward say where it stands in a result, such as `hosts`,
`cluster`, `utilization`.

Version 1, which release 1.0 wrote, has no weights or factors, and its `measures` name the nodes of
one job:

- `measures`: the transitions `begin` and `end`; under a workload, the transition `submit` and the
  place `queue`.
- `host`: `name`, `cores` and the place `freeCores`; `memory` and the place `freeMemory`.
- `vertex`, with `producer` children: `name`, `tasks`, `cores`, `host`; the transitions `start` and
  `end`; the places `waiting`, `preparing`, `idle` and `working`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import get_args

from tez2gspn.formats import dice, numbers
from tez2gspn.formats.assembly import Assembly, blocks, children
from tez2gspn.formats.iso import Dialect, add, one_child_a_line
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.measures import PHASES, Measures, Name, Reward, Span, VertexFacts
from tez2gspn.metamodels.net import (
    INFINITE,
    DelayFactor,
    DelayWeights,
    Net,
    Place,
    Slowdown,
    Trace,
    Transition,
)
from tez2gspn.support import limits
from tez2gspn.support.errors import Source, quoted
from tez2gspn.support.names import printable
from tez2gspn.support.reading import Element

VERSION = "3"
_SINCE_VERSION_3 = ("load", "slowdown", "losesNewest")
_TOOL = "tez2gspn"
_AFRESH = "correct it, or write the net again from its model"
_LAWS = {kind.__name__.lower(): kind for kind in get_args(distributions.Distribution)}


def _block(parent: Element) -> Element:
    """A block has the lowest version that holds it, so that older releases read what they can."""
    return add(parent, "toolspecific", tool=_TOOL, version="2")


def _write_net(xml: Element, net: Net) -> None:
    block = _block(xml)
    for weights in dict.fromkeys(filter(None, (t.delay_weights for t in net.transitions))):
        steps = " ".join(map(numbers.text, weights.steps))
        add(block, "weights", steps, name=weights.id, period=str(weights.period))
    if net.measures:
        one_child_a_line(block, _write_measures(block, net.measures))


def _write_node(xml: Element, node: Place | Transition) -> None:
    block = _block(xml)
    if trace := node.trace:
        facts = {"element": trace.element, "elementId": trace.element_id, "group": trace.group}
        add(block, "trace", pattern=trace.pattern, **facts)
    if isinstance(node, Place) and node.load:
        add(block, "load", name=node.load)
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
        if slowdown := node.slowdown:
            points = " ".join(f"{load} {numbers.text(value)}" for load, value in slowdown.points)
            add(block, "slowdown", points, by=slowdown.load, typical=numbers.text(slowdown.typical))
        if node.loses_newest:
            add(block, "losesNewest")
    if any(entry.tag in _SINCE_VERSION_3 for entry in block):
        block.set("version", "3")
    if len(block) == 0:
        xml.remove(block)


DIALECT = Dialect(_write_net, _write_node, lambda arc: None)


def _entries(xml: Element, name: str, assembly: Assembly) -> list[Element]:
    found = []
    for block in blocks(xml, _TOOL):
        if block.get("version") not in ("1", "2", VERSION):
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
        for e in _entries(xml, "load", assembly):
            node = replace(node, load=e.get("name"))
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
            raise source.error("its weights are not declared", _AFRESH)
        node = replace(node, delay_weights=weights[e.get("by", "")])
    for e in _entries(xml, "factor", assembly):
        cv = float(assembly.positive(e.get("cv"), "cv", source))
        node = replace(node, delay_factor=DelayFactor(cv, e.get("drawnBy", "")))
    for e in _entries(xml, "slowdown", assembly):
        if not node.delay:
            raise source.error("it has a slowdown, but no delay", _AFRESH)
        node = replace(node, slowdown=_slowdown(e, source, assembly))
    if _entries(xml, "losesNewest", assembly):
        node = replace(node, loses_newest=True)
    return node


def _slowdown(e: Element, source: Source, assembly: Assembly) -> Slowdown:
    words = (e.text or "").split()
    loads = [assembly.count(word, "load", source) for word in words[::2]]
    factors = [float(assembly.positive(word, "slowdown", source)) for word in words[1::2]]
    if not loads or len(loads) != len(factors) or any(a >= b for a, b in pairwise(loads)):
        raise source.error("its slowdown is not pairs of a rising load and a factor", _AFRESH)
    typical = float(assembly.positive(e.get("typical"), "typical slowdown", source))
    return Slowdown(e.get("by", ""), tuple(zip(loads, factors, strict=True)), typical)


def read_measures(xml: Element, assembly: Assembly) -> Measures | None:
    loads = {place.load for place in assembly.places.values() if place.load}
    for t in assembly.transitions.values():
        if t.slowdown and t.slowdown.load not in loads:
            fault = f"{t.name} is slowed by a load that no place of the net counts towards"
            raise assembly.at(xml).error(fault, _AFRESH)
        if t.delay_factor and t.delay_factor.drawn_by not in assembly.transitions:
            fault = f"the factor of {t.name} is drawn by no transition of the net"
            raise assembly.at(xml).error(fault, _AFRESH)
    for measures in _entries(xml, "measures", assembly):
        if next(measures.iterancestors()).get("version") == "1":
            return _read_version_1(measures, assembly)
        return _read_version_2(measures, assembly)
    return None


def _write_measures(block: Element, measures: Measures) -> Element:
    xml = add(block, "measures")
    for span in measures.spans:
        ends = {"begin": " ".join(span.begin), "end": " ".join(span.end)}
        e = add(xml, "span", key=span.id, **ends)
        if span.continues:
            e.set("continues", span.continues)
        if span.primary:
            e.set("primary", "true")
        _write_name(e, "name", span.name)
    for reward in measures.rewards:
        terms = " ".join(f"{numbers.text(c)} {place}" for place, c in reward.terms.items())
        e = add(xml, "reward", constant=numbers.text(reward.constant), terms=terms)
        _write_name(e, "name", reward.name)
        _write_name(e, "per", reward.per or ())
    for v in measures.facts:
        facts = {"tasks": str(v.tasks), "cores": str(v.cores), "host": v.host, "job": v.job}
        e = add(xml, "vertex", name=v.name, **{key: text for key, text in facts.items() if text})
        for producer in v.producers:
            add(e, "producer", name=producer)
    return xml


def _write_name(parent: Element, tag: str, name: Name) -> None:
    for part in name:
        add(parent, tag, part)


def _read_version_2(xml: Element, assembly: Assembly) -> Measures:
    spans: dict[str, Span] = {}
    for e in children(xml, "span"):
        key, continues = e.get("key", ""), e.get("continues")
        begin, end = (_nodes(e, tag, assembly, least=1) for tag in ("begin", "end"))
        if key in spans or not (
            continues is None or (continues in spans and set(begin) <= set(spans[continues].end))
        ):
            fault = "the span is repeated, or continues none that its begin ends"
            raise assembly.at(e).error(fault, _AFRESH)
        spans[key] = Span(key, _name(e, "name"), begin, end, continues, e.get("primary") == "true")
    names = {span.name for span in spans.values()}
    primary = {span.name for span in spans.values() if span.primary}
    if (
        not primary
        or not all(s.primary == (s.name in primary) for s in spans.values())
        or () in primary
    ):
        fault = "it needs a primary span with a name, and no other span may have that name"
        raise assembly.at(xml).error(fault, _AFRESH)
    rewards = []
    for e in children(xml, "reward"):
        source, words, per = assembly.at(e), e.get("terms", "").split(), _name(e, "per") or None
        terms = {p: _real(c, e, assembly) for c, p in zip(words[::2], words[1::2], strict=False)}
        if (
            len(words) % 2
            or not terms.keys() <= assembly.places.keys()
            or (per and per not in names)
        ):
            raise source.error("it names a place or a span that the net does not have", _AFRESH)
        rewards.append(Reward(_name(e, "name"), terms, _real(e.get("constant"), e, assembly), per))
    return Measures(tuple(spans.values()), tuple(rewards), _vertices(xml, assembly))


def _read_version_1(xml: Element, assembly: Assembly) -> Measures:
    """Version 1 named the places and transitions of one job, from which the measures follow."""

    def span(name: Name, begin: Name, end: Name, continues: str | None = None) -> Span:
        return Span(f"to.{end[0]}", name, begin, end, continues, name == ("response_time",))

    begin, end = (_nodes(xml, tag, assembly, least=1) for tag in ("begin", "end"))
    waits = (
        [span(("queueing_time",), _nodes(xml, "submit", assembly), begin)]
        if xml.get("submit")
        else []
    )
    spans = [*waits, span(("response_time",), begin, end, waits[0].id if waits else None)]
    rewards = [r for host in children(xml, "host") for r in _host_of_version_1(host, xml, assembly)]
    facts = _vertices(xml, assembly)
    for e, v in zip(children(xml, "vertex"), facts, strict=True):
        for tag in ("start", "end"):
            spans.append(span(("vertices", v.name, tag), begin, _nodes(e, tag, assembly, least=1)))
        for phase in PHASES:
            terms = dict.fromkeys(_nodes(e, phase, assembly, places=True), 1 / v.tasks)
            name = "vertices", v.name, "phases", phase
            rewards.append(Reward(name, terms, per=("response_time",)))
    return Measures(tuple(spans), tuple(rewards), facts)


def _host_of_version_1(e: Element, measures: Element, assembly: Assembly) -> Iterator[Reward]:
    name, cores = e.get("name", ""), _count(e, "cores", assembly)
    free = _nodes(e, "freeCores", assembly, places=True, least=1)[0]
    yield Reward(("hosts", printable(name), "utilization"), {free: -1 / cores}, 1.0)
    busy = {
        place: _count(v, "cores", assembly) / cores
        for v in children(measures, "vertex")
        if v.get("host") == name
        for phase in ("preparing", "working")
        for place in _nodes(v, phase, assembly, places=True)
    }
    yield Reward(("hosts", printable(name), "busy"), busy)
    if e.get("memory"):
        memory = float(assembly.positive(e.get("memory"), "memory", assembly.at(e)))
        free = _nodes(e, "freeMemory", assembly, places=True, least=1)[0]
        yield Reward(
            ("hosts", printable(name), "memory"), {free: -1 / memory}, int(memory) / memory
        )


def _vertices(xml: Element, assembly: Assembly) -> tuple[VertexFacts, ...]:
    found: dict[tuple[str, str], VertexFacts] = {}
    for e in children(xml, "vertex"):
        job, name = printable(e.get("job", "")), printable(e.get("name", ""))
        producers = tuple(printable(p.get("name", "")) for p in children(e, "producer"))
        if (job, name) in found or any((job, producer) not in found for producer in producers):
            raise assembly.at(e).error(
                "the vertex is repeated, or comes before a producer", _AFRESH
            )
        tasks, cores = (_count(e, key, assembly) for key in ("tasks", "cores"))
        found[job, name] = VertexFacts(name, tasks, cores, e.get("host", ""), producers, job)
    return tuple(found.values())


def _nodes(
    e: Element, key: str, assembly: Assembly, places: bool = False, least: int = 0
) -> tuple[str, ...]:
    ids, known = tuple(e.get(key, "").split()), assembly.places if places else assembly.transitions
    if any(id_ not in known for id_ in ids) or len(ids) < least:
        fault = f"its {key} names no {'place' if places else 'transition'} of the net"
        raise assembly.at(e).error(fault, _AFRESH)
    return ids


def _name(e: Element, tag: str) -> Name:
    return tuple(printable(part.text or "") for part in children(e, tag))


def _count(e: Element, key: str, assembly: Assembly) -> int:
    return assembly.count(e.get(key), key, assembly.at(e), least=1)


def _real(text: str | None, e: Element, assembly: Assembly) -> float:
    return float(assembly.number(text, "coefficient", assembly.at(e)))

"""A net's declared measures, as our `toolspecific` block holds them in each of its versions."""

from collections.abc import Iterator

from tez2gspn.formats import numbers
from tez2gspn.formats.assembly import Assembly, children
from tez2gspn.formats.iso import add
from tez2gspn.metamodels.measures import PHASES, Measures, Name, Reward, Span, VertexFacts
from tez2gspn.support.names import printable
from tez2gspn.support.reading import Element

AFRESH = "correct it, or write the net again from its model"


def write(block: Element, measures: Measures) -> Element:
    xml = add(block, "measures")
    for span in measures.spans:
        ends = {"begin": " ".join(span.begin), "end": " ".join(span.end)}
        extras = {"continues": span.continues, "primary": "true" * span.primary}
        e = add(xml, "span", key=span.id, **ends, **{k: v for k, v in extras.items() if v})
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


def read(xml: Element, assembly: Assembly) -> Measures:
    spans: dict[str, Span] = {}
    for e in children(xml, "span"):
        key, continues = e.get("key", ""), e.get("continues")
        begin, end = (_nodes(e, tag, assembly, least=1) for tag in ("begin", "end"))
        if key in spans or not (
            continues is None or (continues in spans and set(begin) <= set(spans[continues].end))
        ):
            fault = "the span is repeated, or continues none that its begin ends"
            raise assembly.at(e).error(fault, AFRESH)
        spans[key] = Span(key, _name(e, "name"), begin, end, continues, e.get("primary") == "true")
    names = {span.name for span in spans.values()}
    primary = {span.name for span in spans.values() if span.primary}
    if (
        not primary
        or not all(s.primary == (s.name in primary) for s in spans.values())
        or () in primary
    ):
        fault = "it needs a primary span with a name, and no other span may have that name"
        raise assembly.at(xml).error(fault, AFRESH)
    rewards = []
    for e in children(xml, "reward"):
        source, words, per = assembly.at(e), e.get("terms", "").split(), _name(e, "per") or None
        terms = {p: _real(c, e, assembly) for c, p in zip(words[::2], words[1::2], strict=False)}
        if (
            len(words) % 2
            or not terms.keys() <= assembly.places.keys()
            or (per and per not in names)
        ):
            raise source.error("it names a place or a span that the net does not have", AFRESH)
        rewards.append(Reward(_name(e, "name"), terms, _real(e.get("constant"), e, assembly), per))
    return Measures(tuple(spans.values()), tuple(rewards), _vertices(xml, assembly))


def read_version_1(xml: Element, assembly: Assembly) -> Measures:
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
            raise assembly.at(e).error("the vertex is repeated, or comes before a producer", AFRESH)
        tasks, cores = (_count(e, key, assembly) for key in ("tasks", "cores"))
        found[job, name] = VertexFacts(name, tasks, cores, e.get("host", ""), producers, job)
    return tuple(found.values())


def _nodes(
    e: Element, key: str, assembly: Assembly, places: bool = False, least: int = 0
) -> tuple[str, ...]:
    ids, known = tuple(e.get(key, "").split()), assembly.places if places else assembly.transitions
    if any(id_ not in known for id_ in ids) or len(ids) < least:
        fault = f"its {key} names no {'place' if places else 'transition'} of the net"
        raise assembly.at(e).error(fault, AFRESH)
    return ids


def _name(e: Element, tag: str) -> Name:
    return tuple(printable(part.text or "") for part in children(e, tag))


def _count(e: Element, key: str, assembly: Assembly) -> int:
    return assembly.count(e.get(key), key, assembly.at(e), least=1)


def _real(text: str | None, e: Element, assembly: Assembly) -> float:
    return float(assembly.number(text, "coefficient", assembly.at(e)))

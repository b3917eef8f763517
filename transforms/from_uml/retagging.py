"""A setting named `ELEMENT.TAG` takes the place of what is drawn in that tag."""

from collections.abc import Iterator
from dataclasses import replace

from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.metamodels.units import TYPED
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.profiles.stereotypes import Stereotype, Tagged
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Problems, listed, suggest
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.from_uml.tags import AS_DRAWN

DIMENSIONS = {t.name: t.dimension for s in tez.STEREOTYPES for t in s.tags if t.dimension}
WORDS = "host", "dataMovementType", "dataMovement"
_NO_INPUTS = "respT", "throughput", "utilization", "queue", *tez.NEUTRAL


def _spellings(*stereotypes: Stereotype) -> dict[str, str]:
    return {k: tag for s in stereotypes for k, tag in s.spellings.items() if tag not in _NO_INPUTS}


_SCENARIO, _VERTEX, _EDGE = map(_spellings, (tez.SCENARIO, tez.VERTEX, tez.EDGE))
_HOST = _spellings(tez.HOST, tez.CLUSTER)
TAGS = {*_SCENARIO, *_VERTEX, *_EDGE, *_HOST}


def elements(model: Model) -> Iterator[tuple[str, dict[str, str]]]:
    """The name of each element, with the tags that it can have, by their spellings."""
    yield from ((vertex.name, _VERTEX) for vertex in model.vertices)
    yield from ((host.name, _HOST) for host in model.hosts)
    yield model.scenario.name, _SCENARIO
    yield from ((f"{flow.producer} -> {flow.consumer}", _EDGE) for flow in model.flows)


def named(model: Model, element: str) -> dict[str, dict[str, str]]:
    """The elements of this name, with their tags. A shell is spared the blanks of `Map 1 -> B`."""

    def typed(name: str) -> str:
        return name.replace(" -> ", "->").replace(" ", "_")

    found: dict[str, dict[str, str]] = {}
    for name, tags in elements(model):
        if typed(name) == typed(element):
            found[name] = found.get(name, {}) | tags
    return {element: found[element]} if element in found else found


def is_tag(model: Model, name: str) -> bool:
    element, _, tag = name.rpartition(".")
    return bool(element) and tag in TAGS and any(tag in t for t in named(model, element).values())


def retagged(model: Model, settings: Settings) -> Model:
    """Settings that name none of the model's tags are left to others."""
    if not (given := {name: value for name, value in settings.items() if is_tag(model, name)}):
        return model
    problems, taken = Problems(model.errors, model.warnings), set[str]()
    owners = {name: named(model, name.rpartition(".")[0]) for name in given}

    def changed(tagged: Tagged, spellings: dict[str, str]) -> Tagged:
        tags = dict(tagged.tags)
        for name, value in given.items():
            if tagged.name not in owners[name] or not (tag := spellings.get(name.split(".")[-1])):
                continue
            if name in taken and spellings is not _EDGE:  # one flow may pass several TezEdges
                problems.error(value.source, f"{name} fits several elements", "rename one")
            taken.add(name)
            drawn = tagged.tags.get(tag, ())
            source = replace(value.source, element=tagged.name)
            tags[tag] = (Value(value.text if tag in WORDS else _vsl(value.text), tag, source),)
            tags[tag + AS_DRAWN] = () if "statq" in value.text.lower() else drawn
            used = dict.fromkeys(n for v in drawn for n in variables.names_in(v.text))
            for unused in used.keys() - variables.names_in(value.text):
                if unused in settings and settings[unused].source.line is None:  # it was typed
                    fault = f"{name} is set, so {unused} does not change that tag"
                    problems.warn(source, fault, "set one or the other")
            if model.origin and used:
                problems.warn(
                    source,
                    f"{tag} is set apart from the rest, and the measured error does not cover that",
                    f"set {listed(used)} for all that depends on it to follow",
                )
        return replace(tagged, tags=tags)

    vertices, host_of = tuple(changed(v, _VERTEX) for v in model.vertices), dict(model.host_of)
    hosts = [host.name for host in model.hosts]
    for vertex in (v for v in vertices if "host" + AS_DRAWN in v.tags):
        if (host := vertex.tags["host"][0]).text in hosts:
            host_of[vertex.name] = host.text
        else:
            problems.error(host.source, f"no host is named {host.text}", suggest(host.text, hosts))
    flows = []
    for flow in model.flows:
        usual = Value("ScatterGather", "dataMovementType", flow.source)
        bare = Tagged(f"{flow.producer} -> {flow.consumer}", flow.source, {usual.tag: (usual,)})
        edges = tuple(changed(edge, _EDGE) for edge in flow.edges or [bare])
        flows.append(flow if edges == (bare,) else replace(flow, edges=edges))
    return replace(
        model,
        scenario=changed(model.scenario, _SCENARIO),
        vertices=vertices,
        flows=tuple(flows),
        hosts=tuple(changed(host, _HOST) for host in model.hosts),
        host_of=host_of,
        errors=tuple(problems.errors),
        warnings=tuple(problems.warnings),
    )


def _vsl(text: str) -> str:
    """People type `5s` and `4GB`, and a program gives a list."""
    if (match := TYPED.fullmatch(text)) and match[2]:
        return f"({match[1]}, {match[2]})"
    return f"{{{text[1:-1]}}}" if text.startswith("[") and text.endswith("]") else text

"""A Tez application as it was drawn: its structure is known, its values are still text.

A `Model` holds no pyecore object, so it is read once and then evaluated, or sent to another
process, for any number of settings.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tez2gspn.metamodels.application import Terminal
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.origin import Origin
from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.metamodels.uml.xmi import PapyrusResource
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.profiles.applications import Applications
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Problems, Source, listed, option, quoted, suggest
from tez2gspn.support.names import Names
from tez2gspn.transforms.from_uml.deployment import Deployment
from tez2gspn.transforms.from_uml.origin import read_origin, recovered_origin
from tez2gspn.transforms.from_uml.wiring import Flow, Wiring, is_action


@dataclass(frozen=True)
class Model:
    """Vertices and hosts are in file order. `errors` are faults that no value can mend."""

    scenario: Tagged
    vertices: tuple[Tagged, ...]
    flows: tuple[Flow, ...]
    depth: Mapping[str, int]
    hosts: tuple[Tagged, ...]
    host_of: Mapping[str, str]
    initial_nodes: tuple[Terminal, ...]
    final_nodes: tuple[Terminal, ...]
    declared: Mapping[str, Value]
    variable_names: tuple[str, ...]  # those of the hosts first, as the likeliest to be wanted
    origin: Origin | None  # None for one that was drawn
    queues: tuple[Tagged, ...] = ()
    steps: tuple[Tagged, ...] = ()
    workloads: tuple[Value, ...] = ()
    errors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def read_model(path: Path, scenario: str | None = None) -> Model:
    """The file's one Tez activity, or the one that is named."""
    resource, activities = _open(path, scenario)
    if len(activities) > 1:
        names = listed(quoted(uml.name_of(a)) for a in activities)
        choose = f"choose one with {option('scenario')}, or run all with {option('together', True)}"
        raise resource.source(activities[1]).error(
            f"the file has several Tez activities: {names}",
            choose if scenario is None else "give them different names",
        )
    return _model(resource, activities[0])


def read_models(path: Path, scenario: str | None = None) -> list[Model]:
    """Each of the file's Tez activities, or those that have the name."""
    resource, activities = _open(path, scenario)
    return [_model(resource, activity) for activity in activities]


def _open(path: Path, scenario: str | None) -> tuple[PapyrusResource, list[UmlObject]]:
    resource = PapyrusResource(path)
    resource.load()
    return resource, _activities(resource, scenario)


def _model(resource: PapyrusResource, activity: UmlObject) -> Model:
    problems = Problems()
    applied = Applications(resource, problems)
    _warn_of_misplaced(resource, problems)
    parts = [e for e in resource.elements if _activity_of(e) is activity]
    for part in parts:
        problems.add_errors(resource.faults.get(part, ()))

    vertices = _vertices(resource, activity, applied, problems)
    wiring = Wiring(resource, activity, vertices, applied, problems)
    deployment = Deployment(resource, activity, applied, problems)
    host_of = {}
    for action, vertex in vertices.items():
        with problems.noted():
            if host := deployment.host_of(action, vertex):
                host_of[vertex.name] = host.name

    def values(elements: list[UmlObject], stereotype: tez.Stereotype) -> list[Value]:
        tagged = [applied.read(e, stereotype) for e in elements if applied.has(e, stereotype)]
        return [value for one in tagged for same in one.tags.values() for value in same]

    in_scope = [e for e in resource.elements if _activity_of(e) in (activity, None)]
    sizes = (h.tags.get(tag, ()) for h in deployment.hosts.values() for tag in ("slots", "resMult"))
    texts = [value.text for same in sizes for value in same]
    texts += (tag.value for application in resource.applications for tag in application.tag)
    names = dict.fromkeys(name for text in texts for name in variables.names_in(text))
    scenario, hosts = applied.read(activity, tez.SCENARIO), tuple(deployment.hosts.values())
    declared = variables.declared(values(in_scope, tez.CONTEXT), problems)
    origin: Origin | None
    if applied.has(activity, tez.ORIGIN):
        own = (applied.read(action, tez.VERTEX_ORIGIN, v.name) for action, v in vertices.items())
        origin = read_origin(applied.read(activity, tez.ORIGIN), own, declared, problems)
    else:
        origin = recovered_origin(resource.comment, scenario, hosts, [*vertices.values()], declared)
    return Model(
        scenario=scenario,
        vertices=tuple(vertices.values()),
        flows=tuple(wiring.flows),
        depth=wiring.depth,
        hosts=hosts,
        host_of=host_of,
        queues=tuple(applied.read(e, tez.QUEUE) for e in in_scope if applied.has(e, tez.QUEUE)),
        initial_nodes=wiring.initial_nodes,
        final_nodes=wiring.final_nodes,
        steps=tuple(applied.read(e, tez.STEP) for e in parts if applied.has(e, tez.STEP)),
        workloads=tuple(values(in_scope, tez.WORKLOAD)),
        declared=declared,
        variable_names=tuple(names),
        errors=tuple(problems.errors),
        warnings=tuple(problems.warnings),
        origin=origin,
    )


def _activity_of(element: UmlObject) -> UmlObject | None:
    return next((e for e in uml.owners(element) if uml.is_a(e, "Activity")), None)


def _activities(resource: PapyrusResource, wanted: str | None) -> list[UmlObject]:
    problems = Problems()
    applied = Applications(resource, problems)
    activities = [e for e in resource.elements if uml.is_a(e, "Activity")]
    marked = [a for a in activities if applied.has(a, tez.SCENARIO)]
    drawn = [a for a in activities if any(applied.has(node, tez.VERTEX) for node in a.node)]
    candidates = marked or drawn
    if not candidates:
        problems.add_errors(resource.fragments)
        problems.raise_any()
        counts = Counter(application.stereotype for application in resource.applications)
        held = listed(f"{name} ({count})" for name, count in sorted(counts.items()))
        held = held or ("a profile" if uml.is_a(resource.elements[0], "Profile") else "")
        raise Source(str(resource.path), resource.source(resource.elements[0]).line).error(
            f"the file holds no Tez application, but {held or 'a model with no stereotypes'}",
            "apply TezScenario to an activity and TezVertex to its actions",
        )
    if wanted is not None:
        everything = {a: uml.name_of(a) for a in (*marked, *drawn)}
        candidates = [a for a, name in everything.items() if name == " ".join(wanted.split())]
        if not candidates:
            raise Source(str(resource.path)).error(
                f"no Tez activity is named {quoted(wanted)}", suggest(wanted, everything.values())
            )
    return candidates


def _warn_of_misplaced(resource: PapyrusResource, problems: Problems) -> None:
    homes = {s.name: s.metaclass for s in (tez.SCENARIO, tez.VERTEX, tez.EDGE)}
    for application in resource.applications:
        base, home = application.base, homes.get(application.stereotype)
        if base is None or home is None:
            continue
        if not (is_action(base) if home == "Action" else uml.is_a(base, home)):
            problems.warn(
                resource.source(base),
                f"{application.stereotype} has no effect on this {uml.kind_of(base)}",
                f"apply it to an {home}",
            )


def _vertices(
    resource: PapyrusResource, activity: UmlObject, applied: Applications, problems: Problems
) -> dict[UmlObject, Tagged]:
    actions = [node for node in activity.node if is_action(node)]
    if not actions:
        problems.error(resource.source(activity), "the activity has no action", "draw a vertex")
        problems.raise_any()
    names, vertices = Names(numbered="{} ({})"), {}
    for number, action in enumerate(actions, 1):
        drawn = uml.name_of(action)
        name = names.unique(drawn or f"vertex {number}")
        vertices[action] = vertex = applied.read(action, tez.VERTEX, name)
        if not applied.has(action, tez.VERTEX):
            problems.error(vertex.source, "the action has no TezVertex", "apply it, or delete it")
            continue
        if name != drawn:
            problems.warn(vertex.source, "it has no name of its own, and is reported under this")
        for tag in ("parallelism", "hostDemand"):
            if tag not in vertex.tags:
                problems.error(vertex.source, f"the vertex has no {tag}", "set that tag")
    return vertices

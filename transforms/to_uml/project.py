"""The way back: a Tez application, given as the text of its tags, becomes a Papyrus project."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from tez2gspn.metamodels.application import Terminal
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.origin import Origin, VertexOrigin, roles_of
from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.metamodels.uml.xmi_writer import AppliedProfile, XmiWriter
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Problems, Source
from tez2gspn.support.files import head_of
from tez2gspn.support.graphs import depths
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.from_uml.origin import with_values
from tez2gspn.transforms.from_uml.wiring import Flow
from tez2gspn.transforms.to_uml import diagram

Tags = Mapping[str, str | Sequence[str]]

# Digests of the profiles of earlier releases. Today's has all that they had, so it replaces them.
_OUTDATED = ("4b9a105b4746b6d4", "9f8704b9a0f1629a")


@dataclass(frozen=True)
class Sketch:
    """Vertices are (host, tags) by name, with producers before their consumers.

    A vertex whose host has no name runs on unlimited cores. `workload` is the pattern of a
    GaWorkloadEvent. Where no initial and final nodes are given, one of each is drawn.
    """

    name: str
    comment: str
    context: Sequence[str]
    scenario: Tags
    hosts: Mapping[str, Tags]
    vertices: Mapping[str, tuple[str, Tags]]
    edges: Mapping[tuple[str, str], Tags]
    workload: str = ""
    initial_nodes: Sequence[Terminal] = ()
    final_nodes: Sequence[Terminal] = ()
    origin: Origin | None = None


def project_files(
    sketch: Sketch, path: Path, profile: AppliedProfile = tez.PROFILE
) -> dict[Path, bytes]:
    """The `.uml` file at `path`, and the `.notation` and `.di` beside it."""
    model, applications = _objects(sketch)
    writer = XmiWriter(model, applications)
    return {
        path: writer.text(profile),
        path.with_suffix(".notation"): diagram.notation(model, writer.ids, path.name),
        path.with_suffix(".di"): diagram.DI,
    }


def profile_beside(path: Path) -> dict[Path, bytes]:
    """The profile for the model at `path`, unless one is there that no earlier release wrote."""
    profile = path.with_name(tez.PROFILE_FILE.name)
    if (
        os.path.exists(profile)
        and sha256(head_of(profile, 2**20)).hexdigest()[:16] not in _OUTDATED
    ):
        return {}
    return {profile: tez.PROFILE_FILE.read_bytes()}


def model_of(sketch: Sketch, file: str) -> Model:
    """What reading the project would give, with no XML. Its messages name `file`."""

    def tagged(name: str, tags: Tags) -> Tagged:
        at = Source(file, element=name)
        return Tagged(name, at, {k: tuple(Value(t, k, at) for t in _texts(tags[k])) for k in tags})

    context = tagged(sketch.name, {"context": sketch.context}).tags["context"]
    declared = variables.declared(context, Problems())
    rank = {name: number for number, name in enumerate(sketch.vertices)}
    flows = []
    for producer, consumer in sorted(sketch.edges, key=lambda ends: rank[ends[0]]):
        edge = tagged(f"{producer} -> {consumer}", sketch.edges[producer, consumer])
        flows.append(Flow(producer, consumer, (edge,), edge.source))
    roots, sinks = _terminals(sketch)
    return Model(
        scenario=tagged(sketch.name, sketch.scenario),
        vertices=tuple(tagged(name, tags) for name, (_, tags) in sketch.vertices.items()),
        flows=tuple(flows),
        depth=depths(sketch.vertices, sketch.edges),
        hosts=tuple(tagged(name, tags) for name, tags in sketch.hosts.items()),
        host_of={name: host for name, (host, _) in sketch.vertices.items()},
        initial_nodes=(roots,),
        final_nodes=(sinks,),
        declared=declared,
        variable_names=tuple(declared),
        origin=sketch.origin and with_values(sketch.origin, declared),
    )


def _texts(tag: str | Sequence[str]) -> Sequence[str]:
    return [tag] if isinstance(tag, str) else tag


def _terminals(sketch: Sketch) -> tuple[Terminal, Terminal]:
    producers, consumers = ({ends[side] for ends in sketch.edges} for side in (0, 1))
    return (
        Terminal("initial", tuple(name for name in sketch.vertices if name not in consumers)),
        Terminal("final", tuple(name for name in sketch.vertices if name not in producers)),
    )


def _variables(origin: Origin | VertexOrigin) -> dict[str, str]:
    names = {tez.tag_of(role): getattr(origin, role) for role in roles_of(type(origin))}
    return {tag: f"${name}" for tag, name in names.items() if name}


def _vertex_origin(own: VertexOrigin) -> Tags:
    facts = {"readsTable": own.reads_table, "heavyKey": own.heavy_key, "freeCount": own.free_count}
    true = {tag: "true" for tag, is_so in facts.items() if is_so}
    return {"count": str(own.count), **true, **_variables(own)}


def _objects(sketch: Sketch) -> tuple[UmlObject, list[UmlObject]]:
    applications = []

    def apply(stereotype: tez.Stereotype, base: UmlObject, tags: Tags) -> UmlObject:
        many = {tag.name: tag.many for tag in stereotype.tags}
        application = uml.create(
            "StereotypeApplication",
            stereotype=stereotype.name,
            metaclass=stereotype.metaclass,
            base=base,
        )
        for name, texts in tags.items():
            for text in _texts(texts):
                application.tag.append(
                    uml.create("TaggedValue", name=name, value=text, many=many[name])
                )
        applications.append(application)
        return base

    model = uml.create("Model", name=sketch.name)
    activity = uml.create("Activity", name=sketch.name)
    model.ownedComment.append(uml.create("Comment", body=sketch.comment))
    model.packagedElement.append(activity)
    apply(tez.CONTEXT, activity, {"context": sketch.context})
    apply(tez.SCENARIO, activity, sketch.scenario)
    if origin := sketch.origin:
        apply(tez.ORIGIN, activity, {"framework": origin.framework, **_variables(origin)})
    if sketch.workload:
        apply(tez.WORKLOAD, activity, {"pattern": sketch.workload})
    partitions = {}
    if not sketch.hosts:
        partitions[""] = uml.create("ActivityPartition", name="unlimited cores")
        activity.group.append(partitions[""])
    for name, tags in sketch.hosts.items():
        of_cluster = {tag: text for tag, text in tags.items() if tag in tez.CLUSTER.spellings}
        own = {tag: text for tag, text in tags.items() if tag not in of_cluster}
        device = apply(tez.HOST, uml.create("Device", name=name), own)
        if of_cluster:
            apply(tez.CLUSTER, device, of_cluster)
        partitions[name] = uml.create("ActivityPartition", name=name, represents=device)
        model.packagedElement.append(device)
        activity.group.append(partitions[name])

    actions = {}
    for name, (host, tags) in sketch.vertices.items():
        actions[name] = action = apply(tez.VERTEX, uml.create("OpaqueAction", name=name), tags)
        if origin:
            apply(tez.VERTEX_ORIGIN, action, _vertex_origin(origin.vertices[name]))
        action.inPartition.append(partitions[host])
        partitions[host].node.append(action)
    for (producer, consumer), tags in sketch.edges.items():
        flow = uml.create("ControlFlow", source=actions[producer], target=actions[consumer])
        activity.edge.append(apply(tez.EDGE, flow, tags))

    roots, sinks = _terminals(sketch)
    for terminal in sketch.initial_nodes or [roots]:
        activity.node.append(node := uml.create("InitialNode", name=terminal.name))
        for name in terminal.vertices:
            activity.edge.append(uml.create("ControlFlow", source=node, target=actions[name]))
    activity.node.extend(actions.values())
    for terminal in sketch.final_nodes or [sinks]:
        activity.node.append(node := uml.create("ActivityFinalNode", name=terminal.name))
        for name in terminal.vertices:
            activity.edge.append(uml.create("ControlFlow", source=actions[name], target=node))
    return model, applications

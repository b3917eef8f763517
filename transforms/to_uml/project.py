"""The way back: a Tez application, given as the text of its tags, becomes a Papyrus project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tez2gspn.metamodels.application import Terminal
from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.metamodels.uml.xmi_writer import AppliedProfile, XmiWriter
from tez2gspn.profiles import stereotypes as tez
from tez2gspn.transforms.to_uml import diagram

Tags = Mapping[str, str | Sequence[str]]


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
            for text in [texts] if isinstance(texts, str) else texts:
                application.tag.append(
                    uml.create("TaggedValue", name=name, value=text, many=many[name])
                )
        applications.append(application)
        return base

    model, activity = (
        uml.create("Model", name=sketch.name),
        uml.create("Activity", name=sketch.name),
    )
    model.ownedComment.append(uml.create("Comment", body=sketch.comment))
    model.packagedElement.append(activity)
    apply(tez.CONTEXT, activity, {"context": sketch.context})
    apply(tez.SCENARIO, activity, sketch.scenario)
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
        action.inPartition.append(partitions[host])
        partitions[host].node.append(action)
    for (producer, consumer), tags in sketch.edges.items():
        flow = uml.create("ControlFlow", source=actions[producer], target=actions[consumer])
        activity.edge.append(apply(tez.EDGE, flow, tags))

    producers, consumers = ({ends[side] for ends in sketch.edges} for side in (0, 1))
    roots = Terminal("initial", tuple(name for name in actions if name not in consumers))
    sinks = Terminal("final", tuple(name for name in actions if name not in producers))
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

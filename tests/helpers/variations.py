"""Ways in which people and tools save the same model differently."""

import codecs
import copy
import re

from lxml import etree
from support import SAMPLES

XMI = "{http://www.omg.org/spec/XMI/20131001}"
OURS = "http:///schemas/Tez/tez2gspn/1"
MODELS = [*sorted(SAMPLES.glob("*.uml")), SAMPLES / "starter" / "model.uml"]
VARIATIONS = {}


def swapped(name, *pairs):
    def vary(text):
        for old, new in pairs:
            text = re.sub(old, new, text)
        return text

    VARIATIONS[name] = vary


def encoded(name, encoding, declared, mark=b""):
    def vary(text):
        text = text.replace("UTF-8", declared).replace("<body>", "<body>é")
        return mark + text.encode(encoding)

    VARIATIONS[name] = vary


def on_tree(change):
    def vary(text):
        root = etree.fromstring(text.encode())
        change(root, root[0], of_type(root, "Activity")[0])
        return etree.tostring(root)

    VARIATIONS[change.__name__.replace("_", " ")] = vary


def of_type(root, kind):
    return [e for e in root.iter() if e.get(XMI + "type") == f"uml:{kind}"]


def new(parent, tag, kind, **attributes):
    count = sum(1 for _ in parent.getroottree().iter())
    return etree.SubElement(
        parent, tag, {XMI + "type": f"uml:{kind}", XMI + "id": f"_new{count}", **attributes}
    )


def id_of(element):
    return element.get(XMI + "id")


def unassigned(root):
    """Each action with its device, after the partitions are gone."""
    by_id, pairs = {id_of(e): e for e in root.iter()}, []
    for partition in of_type(root, "ActivityPartition"):
        pairs += [
            (by_id[n], by_id[partition.get("represents")]) for n in partition.get("node").split()
        ]
        partition.getparent().remove(partition)
    for action, _ in pairs:
        del action.attrib["inPartition"]
    return pairs


for version in ("2.1.0", "3.0.0", "4.0.0"):
    swapped(f"UML2 {version}", ("uml2/5.0.0", f"uml2/{version}"))
swapped("OMG's UML", ("www.eclipse.org/uml2/5.0.0/UML", "www.omg.org/spec/UML/20131001"))
swapped("XMI 2.1", ("www.omg.org/spec/XMI/20131001", "schema.omg.org/spec/XMI/2.1"))
swapped("XMI 2.0", ("www.omg.org/spec/XMI/20131001", "www.omg.org/XMI"))
swapped("xsi:type", ("xmi:type", "xsi:type"))
swapped("other prefixes", ("uml:", "U:"), ("xmlns:uml", "xmlns:U"))
swapped("a dynamic profile", (OURS, "http:///schemas/GQAM/_aB3/0"))
swapped(
    "DICE's profile",
    (OURS, "http://es.unizar.disco.dice/profiles/DTSM/Tez/1.0"),
    ("maxSrcFraction", "maxScrFraction"),
    ("maxTaskParallelism", "maxTaskParalellism"),
    (r'base_Action=("\w+")', r"base_NamedElement=\1 base_Action=\1 operation='sum'"),
)
swapped(
    "the paper's spellings",
    ("virtualCores", "vCores"),
    ("maxTaskParallelism", "maxTaskparallelism"),
    ("dataMovementType", "dataMovement"),
    ("ScatterGather", "scatter-gather"),
    ('"Broadcast', '"broadcast'),
)
swapped(
    "upper case",
    (r"(unit|statQ|source)=\w+|ScatterGather|Broadcast|gamma|uniform", lambda m: m[0].upper()),
)
swapped(
    "white space",
    (r"(?<=[(,])(?=\w+=| \w+=)", "\n\t "),
    (r'(parallelism|resMult)="', r'\1=" &#10;'),
    (r"^", "\n  "),
)
swapped("no-break spaces", (", ", ",\u00a0"))
swapped("CRLF", ("\n", "\r\n"))
swapped("one line", (r">\s+<", "><"))
swapped("comments", (r"(<node |<Tez:|</hostDemand>)", r"<!-- note --><?tool hint?>\1"))
swapped("cleared tags", ("<Tez:TezVertex ", '<Tez:TezVertex priority="" rep="null" '))
swapped("tuples for counts", (r'parallelism="([^"]+)"', r'parallelism="(value=\1)"'))
swapped("declarations", (r"in\$(\w+)=", r" $\1 : Real = "))
swapped("ownedNode", ("<node ", "<ownedNode "), ("<group ", "<ownedGroup "))
swapped("only inPartition", (r'(ActivityPartition" [^>]*) node="[^"]*"', r"\1"))
swapped("only the partition's list", (r' inPartition="\w+"', ""))
swapped("hosts as nodes", ("uml:Device", "uml:Node"))
swapped("hosts as components", ("uml:Device", "uml:Component"))
swapped(
    "other actions",
    ("uml:OpaqueAction", "uml:SendSignalAction"),
    ("uml:ControlFlow", "uml:ObjectFlow"),
)
encoded("a byte order mark", "utf-8", "UTF-8", codecs.BOM_UTF8)
encoded("UTF-16", "utf-16", "UTF-16")
encoded("UTF-16, big-endian", "utf-16-be", "UTF-16", codecs.BOM_UTF16_BE)
encoded("UTF-16 that still says UTF-8", "utf-16", "UTF-8")
encoded("Latin-1", "latin-1", "ISO-8859-1")


@on_tree
def nested_packages(root, model, activity):
    inner = new(new(model, "packagedElement", "Package"), "packagedElement", "Package")
    inner.extend([activity, *of_type(root, "Device")])


@on_tree
def an_activity_owned_by_a_class(root, model, activity):
    activity.tag = "ownedBehavior"
    new(model, "packagedElement", "Class").append(activity)


@on_tree
def sub_partitions(root, model, activity):
    for partition in of_type(root, "ActivityPartition"):
        inner = new(
            partition, "subpartition", "ActivityPartition", node=partition.attrib.pop("node")
        )
        for action in root.xpath("//*[@inPartition=$id]", id=id_of(partition)):
            action.set("inPartition", id_of(inner))


@on_tree
def partitions_that_represent_nested_artifacts(root, model, activity):
    for partition, device in zip(
        of_type(root, "ActivityPartition"), of_type(root, "Device"), strict=True
    ):
        artifact = new(new(device, "nestedNode", "Node"), "nestedClassifier", "Artifact")
        partition.set("represents", id_of(new(artifact, "nestedArtifact", "Artifact")))


@on_tree
def hosts_by_nested_artifact(root, model, activity):
    for action, device in unassigned(root):
        new(device, "nestedClassifier", "Artifact", name=action.get("name"))


@on_tree
def hosts_by_deployment(root, model, activity):
    for action, device in unassigned(root):
        artifact = id_of(new(model, "packagedElement", "Artifact", name=action.get("name")))
        new(device, "deployment", "Deployment", deployedArtifact=artifact, supplier=artifact)


@on_tree
def hosts_by_a_deployment_in_the_package(root, model, activity):
    for action, device in unassigned(root):
        artifact = new(model, "packagedElement", "Artifact", name="jar")
        new(artifact, "manifestation", "Manifestation", utilizedElement=id_of(action))
        new(model, "packagedElement", "Deployment", supplier=id_of(artifact), client=id_of(device))


@on_tree
def hosts_by_tag(root, model, activity):
    for number, (action, device) in enumerate(unassigned(root)):
        (applied,) = root.xpath("*[@base_Classifier=$id]", id=id_of(device))
        (tagged,) = root.xpath("*[@base_Action=$id]", id=id_of(action))
        tagged.set("host", id_of(applied) if number % 2 else device.get("name"))


@on_tree
def references_and_tags_as_child_elements(root, model, activity):
    for element in [*activity, *root[1:]]:
        for name, value in element.items():
            if name in ("source", "target", "represents", "node") or name.startswith("base_"):
                for number, one in enumerate(element.attrib.pop(name).split()):
                    etree.SubElement(
                        element,
                        name,
                        {XMI + "idref": one} if number % 2 else {"href": f"model.uml#{one}"},
                    )
            elif name in ("parallelism", "resMult"):
                etree.SubElement(element, name).text = element.attrib.pop(name) and value


@on_tree
def another_activity(root, model, activity):
    other = new(model, "packagedElement", "Activity", name="Notes")
    new(other, "node", "DecisionNode")
    new(other, "edge", "ControlFlow", source="gone")
    model.insert(0, other)


@on_tree
def forks_joins_and_merges(root, model, activity):
    for edge in of_type(root, "ControlFlow"):
        target = edge.get("target")
        nodes = [
            id_of(new(activity, "node", kind)) for kind in ("ForkNode", "MergeNode", "JoinNode")
        ]
        edge.set("target", nodes[0])
        for start, end in zip(nodes, [*nodes[1:], target], strict=True):
            new(activity, "edge", "ControlFlow", source=start, target=end)


@on_tree
def no_initial_or_final_node(root, model, activity):
    for node in of_type(root, "InitialNode") + of_type(root, "ActivityFinalNode"):
        for part in [node, *root.xpath("//*[@source=$id or @target=$id]", id=id_of(node))]:
            activity.remove(part)


@on_tree
def stale_and_foreign_applications(root, model, activity):
    stale = copy.deepcopy(root.find("{*}TezVertex"))
    stale.attrib.update({XMI + "id": "_stale", "base_Action": "_deleted", "parallelism": "99"})
    root.extend([stale, etree.Element("{urn:storm}StormBolt", base_Action=id_of(activity[-2]))])
    etree.SubElement(etree.SubElement(root, XMI + "Extension"), "anything")
    etree.SubElement(
        new(activity, "ownedComment", "Comment"), "annotatedElement", href="other.uml#x"
    )


@on_tree
def applications_first(root, model, activity):
    root.append(model)

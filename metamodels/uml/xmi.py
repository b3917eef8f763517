"""A pyecore resource that reads XMI as Papyrus writes it.

The stock loader downloads schema locations, opens the target of an `href`, and stops at any
profile it does not know. This one builds objects in one pass, links them in a second, and keeps
a note of each link that it cannot make, for whoever needs that element.
"""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from pyecore.resources import URI
from pyecore.resources.xmi import XMIResource

from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.sizes import require_within_limits
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.support.errors import Source, quoted
from tez2gspn.support.reading import Element, local_name, read_xml

_UML_NAMESPACE = re.compile(
    r"https?://(www\.eclipse\.org/uml2/[\d.]+/UML"
    r"|(www|schema)\.omg\.org/spec/UML/[\d.]+(/uml\.xmi?l?)?)/?"
)
_XMI_NAMESPACE = re.compile(r"https?://(www|schema)\.omg\.org/(spec/)?XMI")
_NO_MEANING = {"eAnnotations", "ownedComment", "profileApplication", "packageImport", "Extension"}
_SAVED_AS = {
    "ownedNode": "node",
    "ownedGroup": "group",
    "partition": "group",
    "structuredNode": "node",
    "ownedMember": "packagedElement",
}
# XMI leaves out the type where it is that of the feature.
_IMPLIED_TYPES = {
    "subpartition": "ActivityPartition",
    "partition": "ActivityPartition",
    "nestedNode": "Node",
    "nestedArtifact": "Artifact",
    "deployment": "Deployment",
    "manifestation": "Manifestation",
    "ownedAttribute": "Property",
}
SPLIT_REMEDY = "the model is split over files, so bring its parts into one (Papyrus: Reintegrate)"


class PapyrusResource(XMIResource):  # type: ignore[misc]
    """The UML elements and stereotype applications of one `.uml` file."""

    def __init__(self, path: Path) -> None:
        super().__init__(URI(str(path)), use_uuid=True)
        self.path = path
        self.comment = ""  # the model's own
        self.elements: list[UmlObject] = []
        self.applications: list[UmlObject] = []
        self.faults: dict[UmlObject, list[str]] = defaultdict(list)
        self.fragments: list[str] = []
        self._origins: dict[UmlObject, tuple[int | None, str]] = {}
        self._links: list[tuple[UmlObject, str, str]] = []

    def load(self, options: object = None) -> None:
        root = read_xml(self.path)
        require_within_limits(root, self.path, _xmi)
        for top in root if local_name(root) == "XMI" else [root]:
            namespace = _namespace(top)
            if _UML_NAMESPACE.fullmatch(namespace):
                self.append(self._element(top, local_name(top)))
                self.comment += top.findtext("ownedComment/body") or ""
            elif top is not root and not _XMI_NAMESPACE.match(namespace):
                self.append(self._application(top))
        if not self.elements:
            raise Source(str(self.path), root.sourceline, local_name(root)).error(
                "the file holds no UML model", "give the .uml file that Papyrus saves"
            )
        for owner, feature, reference in self._links:
            self._link(owner, feature, reference)

    def source(self, element: UmlObject) -> Source:
        line, xmi_id = self._origins[element]
        name = uml.name_of(element) or getattr(element, "stereotype", "") or uml.kind_of(element)
        return Source(str(self.path), line, name, xmi_id)

    def find(self, reference: str) -> UmlObject | None:
        """The object with this id, or behind an `href` that stays in the file."""
        return self.uuid_dict.get(reference.rpartition("#")[2]) if self._own(reference) else None

    def _own(self, reference: str) -> bool:
        return unquote(reference.rpartition("#")[0]) in ("", self.path.name)

    def _element(self, xml: Element, kind: str) -> UmlObject:
        known = kind in uml.CLASSES and not uml.CLASSES[kind].abstract
        if known and uml.CLASSES["NamedElement"] in uml.CLASSES[kind].eAllSuperTypes():
            element = uml.create(kind)
        else:
            element = uml.create("Opaque", kind=kind)
        element.name = xml.get("name", xml.findtext("name"))
        self._register(element, xml)
        self.elements.append(element)
        features = uml.features(element.eClass.name)
        for name, value in xml.items():
            # An activity's `node` and `group` attributes only repeat the ids of its children.
            if name in features and _is_link(features[name]):
                self._links += [(element, name, reference) for reference in _references(value)]
        for child in xml:
            self._child(element, child)
        return element

    def _child(self, owner: UmlObject, xml: Element) -> None:
        tag = local_name(xml)
        if tag in _NO_MEANING:
            return
        name = _SAVED_AS.get(tag, tag)
        feature = uml.features(owner.eClass.name).get(name)
        contains = getattr(feature, "containment", False)
        reference = _reference(xml)
        if reference is None:
            kind = _xmi(xml, "type").rpartition(":")[2] or _IMPLIED_TYPES.get(tag)
            if kind or _xmi(xml, "id"):
                child = self._element(xml, kind or tag)
                getattr(owner, name if contains else "other").append(child)
        elif _is_link(feature):
            self._links.append((owner, name, reference))
        elif contains and not self._own(reference):
            fault = self._elsewhere(owner, name, reference)
            self.faults[owner].append(fault)
            self.fragments.append(fault)

    def _application(self, xml: Element) -> UmlObject:
        application = uml.create("StereotypeApplication", stereotype=local_name(xml))
        self._register(application, xml)
        self.applications.append(application)
        entries = [(name, value, xml) for name, value in xml.items() if "}" not in name]
        entries += [(local_name(c), _reference(c) or "".join(c.itertext()), c) for c in xml]
        bases = [value for name, value, _ in entries if name.startswith("base_")]
        self._links += [(application, "base", r) for r in _references(" ".join(bases))[:1]]
        for name, value, origin in entries:
            if not name.startswith("base_") and name not in _NO_MEANING:
                tag = uml.create("TaggedValue", name=name, value=value)
                self._origins[tag] = (origin.sourceline, "")
                application.tag.append(tag)
        return application

    def _register(self, element: UmlObject, xml: Element) -> None:
        xmi_id = _xmi(xml, "id")
        self._origins[element] = (xml.sourceline, xmi_id)
        first = self.uuid_dict.setdefault(xmi_id, element) if xmi_id else element
        if first is not element:
            fault = self.source(element).says(
                f"its id {quoted(xmi_id)} is already used on line {self.source(first).line}",
                "give one of them a new id",
            )
            self.faults[first].append(fault)
            self.faults[element].append(fault)

    def _link(self, owner: UmlObject, feature: str, reference: str) -> None:
        target = self.find(reference)
        if target is not None and uml.features(owner.eClass.name)[feature].many:
            getattr(owner, feature).append(target)
        elif target is not None:
            setattr(owner, feature, target)
        elif not self._own(reference):
            self.faults[owner].append(self._elsewhere(owner, feature, reference))
        elif feature not in ("base", "node"):  # what was deleted leaves these behind, harmlessly
            fault = f"its {feature} {quoted(reference)} is not in the file"
            self.faults[owner].append(self.source(owner).says(fault, "set it again"))

    def _elsewhere(self, owner: UmlObject, feature: str, reference: str) -> str:
        file = quoted(reference.rpartition("#")[0])
        return self.source(owner).says(f"its {feature} is in {file}", SPLIT_REMEDY)


def _namespace(xml: Element) -> str:
    return str(xml.tag).partition("}")[0].lstrip("{")


def _xmi(xml: Element, attribute: str) -> str:
    """`xmi:id`, or `xmi:type` and `xsi:type`, in whatever version of the namespace."""
    suffix = "}" + attribute
    return next((value.strip() for name, value in xml.items() if name.endswith(suffix)), "")


def _reference(xml: Element) -> str | None:
    return xml.get("href") or _xmi(xml, "idref") or None


def _references(text: str) -> list[str]:
    # EMF may put a type such as `uml:Device` before a reference.
    return [word for word in text.split() if "#" in word or not word.startswith("uml:")]


def _is_link(feature: object) -> bool:
    return getattr(feature, "containment", None) is False

"""Saves pyecore objects of the UML subset as Papyrus would, with a defined profile applied."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lxml import etree

from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.support.reading import Element

_XMI = "http://www.omg.org/spec/XMI/20131001"
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_UML = "http://www.eclipse.org/uml2/5.0.0/UML"
_ECORE = "http://www.eclipse.org/emf/2002/Ecore"
_DEFINITION = "http://www.eclipse.org/uml2/2.0.0/UML"


@dataclass(frozen=True)
class AppliedProfile:
    """`file` is the profile's address from the model; the ids are of it and of its EPackage."""

    prefix: str
    namespace: str
    file: str
    profile_id: str
    definition_id: str


class XmiWriter:
    """Ids go by type and order, so the same model gives the same bytes."""

    def __init__(self, model: UmlObject, applications: Sequence[UmlObject]) -> None:
        self._model, self._applications = model, applications
        self.ids: dict[UmlObject, str] = {}
        counts: Counter[str] = Counter()
        for element in (*_walk(model), *applications):
            kind = getattr(element, "stereotype", element.eClass.name)
            counts[kind] += 1
            self.ids[element] = f"_{kind}{counts[kind]}"

    def text(self, profile: AppliedProfile) -> bytes:
        prefixes = {"xmi": _XMI, "xsi": _XSI, "ecore": _ECORE, "uml": _UML}
        root = etree.Element(f"{{{_XMI}}}XMI", nsmap=prefixes | {profile.prefix: profile.namespace})
        definition = f"{profile.file}#{profile.definition_id}"
        root.set(f"{{{_XMI}}}version", "20131001")
        root.set(f"{{{_XSI}}}schemaLocation", f"{profile.namespace} {definition}")
        model = self._element(root, f"{{{_UML}}}Model", self._model, typed=False)
        applied = _child(model, "profileApplication", "uml:ProfileApplication", "_applied")
        note = _child(applied, "eAnnotations", "ecore:EAnnotation", "_appliedDefinition")
        note.set("source", _DEFINITION)
        _child(note, "references", "ecore:EPackage").set("href", definition)
        href = f"{profile.file}#{profile.profile_id}"
        _child(applied, "appliedProfile", "uml:Profile").set("href", href)
        for application in self._applications:
            tag = f"{{{profile.namespace}}}{application.stereotype}"
            xml = _child(root, tag, "", self.ids[application])
            xml.set(f"base_{application.metaclass}", self.ids[application.base])
            for value in application.tag:
                if value.many:
                    etree.SubElement(xml, value.name).text = value.value
                else:
                    xml.set(value.name, value.value)
        body = etree.tostring(root, encoding="UTF-8", pretty_print=True)
        return b'<?xml version="1.0" encoding="UTF-8"?>\n' + body

    def _element(
        self, parent: Element, tag: str, element: UmlObject, typed: bool = True
    ) -> Element:
        kind = element.eClass.name
        xml = _child(parent, tag, f"uml:{kind}" if typed else "", self.ids[element])
        for name, feature in uml.features(kind).items():
            value = getattr(element, name)
            values = list(value) if feature.many else [value] if value else []
            contains = getattr(feature, "containment", False)
            if name == "body":
                etree.SubElement(xml, name).text = value
            elif isinstance(value, str):
                xml.set(name, value)
            elif values and (not contains or name in ("node", "group")):
                xml.set(name, " ".join(self.ids[one] for one in values))
            for child in values if contains else ():
                self._element(xml, name, child)
        return xml


def _walk(element: UmlObject) -> list[UmlObject]:
    features = uml.features(element.eClass.name)
    owned = (name for name, feature in features.items() if getattr(feature, "containment", False))
    children = (child for name in owned for child in getattr(element, name))
    return [element, *(inner for child in children for inner in _walk(child))]


def _child(parent: Element, tag: str, kind: str, xmi_id: str = "") -> Element:
    attributes = {f"{{{_XMI}}}type": kind, f"{{{_XMI}}}id": xmi_id}
    return etree.SubElement(parent, tag, {k: v for k, v in attributes.items() if v})

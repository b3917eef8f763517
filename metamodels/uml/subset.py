"""The UML subset of `uml.ecore`, as pyecore classes."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from pyecore.resources import URI, ResourceSet

UmlObject: TypeAlias = Any  # pyecore makes the classes at run time

PACKAGE = ResourceSet().get_resource(URI(str(Path(__file__).with_name("uml.ecore")))).contents[0]
CLASSES = {metaclass.name: metaclass for metaclass in PACKAGE.eClassifiers}


def create(metaclass: str, /, **features: object) -> UmlObject:
    return CLASSES[metaclass](**features)


def is_a(element: UmlObject, *metaclasses: str) -> bool:
    return not _lineage(element.eClass.name).isdisjoint(metaclasses)


def kind_of(element: UmlObject) -> str:
    """The UML type, also of an element outside the subset."""
    return str(element.kind if is_a(element, "Opaque") else element.eClass.name)


def name_of(element: UmlObject) -> str:
    return " ".join((getattr(element, "name", None) or "").split())


def owners(element: UmlObject) -> Iterator[UmlObject]:
    """The element, then what contains it, outwards."""
    while element is not None:
        yield element
        element = element.eContainer()


@cache
def features(metaclass: str) -> dict[str, Any]:
    """A class's features by name, inherited ones first."""
    own = CLASSES[metaclass]
    inherited = {k: f for parent in own.eSuperTypes for k, f in features(parent.name).items()}
    return inherited | {feature.name: feature for feature in own.eStructuralFeatures}


@cache
def _lineage(metaclass: str) -> frozenset[str]:
    return frozenset([metaclass, *(parent.name for parent in CLASSES[metaclass].eAllSuperTypes())])

"""The elements and attributes that the readers know. Anything else in a net gets a warning.

An attribute that is skipped in silence can be an arc's weight, and the net is then another one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tez2gspn.formats.assembly import Assembly
from tez2gspn.support.errors import quoted
from tez2gspn.support.reading import Element, local_name


@dataclass(frozen=True)
class Shape:
    """What an element may hold. A child whose shape is None is not looked into.

    Only the first of an element that comes `once` is read.
    """

    attributes: frozenset[str]
    children: dict[str, "Shape | None"]
    once: bool = False


def _shape(
    attributes: str = "",
    free: str = "",
    children: Mapping[str, Shape | None] | None = None,
    once: bool = False,
) -> Shape:
    """`free` names the children that may hold anything, such as drawings."""
    known = {**dict.fromkeys(free.split()), **(children or {})}
    return Shape(frozenset(attributes.split()), known, once)


def _labels(names: str) -> dict[str, Shape | None]:
    return dict.fromkeys(names.split(), _shape("", "text value graphics", once=True))


def _placed(labels: str) -> str:
    return " ".join(f"{label}-{axis}" for label in labels.split() for axis in "xyk")


def _dice(terms: str = "") -> dict[str, Shape | None]:
    values = {f"value {term}": None for term in terms.split()}
    return {"toolspecific DICE PNML Extensions": _block(values)}


def _block(children: Mapping[str, Shape | None]) -> Shape:
    return _shape("tool version", children=children)


def _properties(keys: str) -> dict[str, Shape | None]:
    return {
        "toolspecific StochasticPetriNet": _block({f"property {k}": None for k in keys.split()})
    }


# PNML: the ISO grammar, and what PIPE, Storm, DICE, LINE, ProM and we add to it.
_DRAWN = "name graphics tagged"
_NOTES = dict.fromkeys(("toolspecific ProM", "toolspecific nupn"))  # names and groups of nodes
_PLACE = {
    **_labels("initialMarking capacity"),
    **_dice(),
    **_NOTES,
    "toolspecific PIPE": _shape("tool version markingDefinition"),
    "toolspecific tez2gspn": _block({"trace": None, "load": None}),
}
_MODE = _shape(
    "name timing servers priority weight",
    children={"distribution": _shape("name", "parameter", once=True)},
)
_TRANSITION = {
    **_labels("timed rate infiniteServer priority orientation"),
    **_dice(
        "tkind/immediate tkind/immediatepriority tkind/exponential tkind/deterministic "
        "tkind/erlang tserv/one tserv/infinite"
    ),
    **_properties("distributionType distributionParameters priority weight invisible trainingData"),
    **_NOTES,
    "toolspecific PIPE": _shape("tool version rateDefinition"),
    "toolspecific": _shape("rateDefinition"),
    "toolspecific LINE": _block({"mode": _MODE}),
    "toolspecific tez2gspn": _block(
        dict.fromkeys(
            ["trace", "delay", "servers", "weighted", "factor", "slowdown", "losesNewest"]
        )
    ),
}
_ARC = {
    **_labels("inscription arctype"),
    **_dice("akind/inhibitor"),
    **_NOTES,
    "type": _shape("value", "text", once=True),
}
_PAGE = _shape(
    "id",
    f"{_DRAWN} token labels definition stategroup finalmarkings",
    {
        "place": _shape("id name", _DRAWN, _PLACE),
        "transition": _shape("id name", _DRAWN, _TRANSITION),
        "arc": _shape("id source target type", f"{_DRAWN} arcpath", _ARC),
        "referencePlace": _shape("id ref", _DRAWN),
        "referenceTransition": _shape("id ref", _DRAWN),
        **_NOTES,
    },
)
_PAGE.children["page"] = _PAGE
PNML = _shape(
    "id type",
    "declaration",  # colours, which are refused where a node uses them
    {
        **_PAGE.children,
        **_dice("units/basetimeunit"),
        **_properties(""),
        "toolspecific tez2gspn": _block({"weights": None, "measures": None}),
    },
)

# PNPRO: what GreatSPN's editor saves of its classes Node, Place, Transition and Edge.
_NODE = (
    "name x y width height rotation magnets text-size alt-name-fn shown-as superposition-tags "
    + _placed("label superpos")
)
_TIMING = "delay priority weight nservers guard"
_NODES = {
    "place": _shape(f"{_NODE} type marking domain partition {_placed('partition')}"),
    "transition": _shape(f"{_NODE} type {_TIMING} {_placed(_TIMING)}"),
    "constant": _shape(f"{_NODE} consttype value domain"),
    "template": _shape(f"{_NODE} type value last-binding"),
}
_EDGE = _shape(
    "tail head kind type mult multiplicity broken head-magnet tail-magnet text-size "
    + _placed("mult multiplicity"),
    "point",
)
PNPRO = _shape(
    "name zoom view-rates view-guards view-priorities view-names view-superpos-tags "
    "show-timed-cmd show-color-cmd show-fluid-cmd",
    children={
        "nodes": _shape("", "text-box color-class color-var", _NODES),
        "edges": _shape(children={"arc": _EDGE}),
    },
)


def warn_of_unknown(net: Element, shape: Shape, assembly: Assembly) -> None:
    """One warning for each kind of thing that was not read, at the first place that has it."""
    places = defaultdict(list)
    for what, owner in _unknown(net, shape):
        places[what].append(owner)
    for what, (first, *others) in places.items():
        where = f", here and {len(others):,} more times" if others else ""
        named = next((e for e in (first, *first.iterancestors()) if e.get("id")), first)
        remedy = "if it affects how the net behaves, the results are those of another net"
        assembly.warn(assembly.at(named), f"{what} was not read{where}", remedy)


def _unknown(xml: Element, shape: Shape) -> Iterator[tuple[str, Element]]:
    for attribute in map(str, xml.attrib):
        if attribute not in shape.attributes and "XMLSchema-instance}" not in attribute:
            yield f"the attribute {quoted(attribute)} of <{local_name(xml)}>", xml
    seen = set()
    for child in xml:
        name = _name(child)
        if name not in shape.children:
            yield f"the element {quoted(name)}", xml
        elif inner := shape.children[name]:
            if inner.once and name in seen:
                yield f"a second element {quoted(name)}", xml
            seen.add(name)
            yield from _unknown(child, inner)


def _name(xml: Element) -> str:
    """The tag, and after it the tool, the key or DICE's term that says what it holds."""
    kind = xml.get("tool") or xml.get("key") or xml.get("grammar", "").rpartition("pnconstants/")[2]
    return f"{local_name(xml)} {kind}" if kind else local_name(xml)

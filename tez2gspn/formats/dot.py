"""A drawing for Graphviz, with a frame around each vertex.

Arcs to what many frames share, such as a host's cores, would bury the rest. So such an arc ends at
a dashed copy of its place, beside its transition.
"""

from collections import defaultdict
from collections.abc import Iterator

from tez2gspn.formats import export
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition
from tez2gspn.support.names import Names

_ENDS_OF_A_JOB = {"P2", "P6"}
_ALONG_THE_DAG = {"P3", "P4", "P5", "P8", "P9", "P10", "P13"}


def write(net: Net) -> bytes:
    groups, copies, arcs = defaultdict(list), defaultdict(list), []
    for node in net.nodes:
        groups[node.group].append((node, _label(node)))
    places, ids = {place.id: place for place in net.places}, Names(n.id for n in net.nodes)
    for t in net.transitions:
        for id_, leads_in, weight, kind in _arcs(t):
            if _is_copied(places[id_], t):
                copies[t.group].append((copy := ids.unique(f"{id_}.at.{t.id}"), places[id_]))
                id_ = copy
            arcs.append((*((id_, t.id) if leads_in else (t.id, id_)), weight, kind))
    return export.render("net.dot", net=net, groups=groups, copies=copies, arcs=arcs, quote=_quoted)


def _arcs(t: Transition) -> Iterator[tuple[str, bool, int, str]]:
    """The place, whether the arc leads into the transition, its weight and its kind."""
    for place, weight in t.takes.items():
        yield place, True, weight, "test" if t.puts.get(place) == weight else "input"
    yield from ((p, False, w, "output") for p, w in t.puts.items() if t.takes.get(p) != w)
    yield from ((place, True, weight, "inhibitor") for place, weight in t.inhibitors.items())


def _is_copied(place: Place, t: Transition) -> bool:
    """Between frames, only the arcs that carry a job from its start to its end are drawn whole."""
    if not (place.trace and t.trace) or place.group == t.group:
        return False
    resets = t.trace.pattern in ("P1", "P6")  # a job's first and last transition touch every vertex
    pattern = place.trace.pattern
    return pattern not in _ENDS_OF_A_JOB and (resets or pattern not in _ALONG_THE_DAG)


def _quoted(text: str) -> str:
    """Graphviz reads backslashes and HTML entities even between quotes."""
    for character, escape in (("\\", "\\\\"), ('"', '\\"'), ("&", "&amp;"), ("\n", "\\n")):
        text = text.replace(character, escape)
    return f'"{text}"'


def _label(node: Place | Transition) -> str:
    name = node.short_name
    if isinstance(node, Place):
        return f"{name}\n{node.tokens}" if node.tokens else name
    if not node.delay:
        weight = f", weight {node.weight:g}" if node.weight != 1 else ""
        return f"{name}\npriority {node.priority}{weight}"
    servers = "infinite" if node.servers == INFINITE else node.servers
    return f"{name}\n{distributions.describe(node.delay)}\nservers: {servers}"

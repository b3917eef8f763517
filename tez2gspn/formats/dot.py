"""A drawing for Graphviz, with a frame around each vertex."""

from collections import defaultdict

from tez2gspn.formats import export, iso
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition


def write(net: Net) -> bytes:
    groups = defaultdict(list)
    for node in net.nodes:
        groups[node.group].append((node, _label(node)))
    # Every vertex touches the hosts and t_end, so their arcs must not pull on the layout.
    shared = {
        p.id for p in net.places if p.trace and (p.trace.pattern == "P7" or p.id == "p_maxtask")
    }
    spans = net.measures.spans if net.measures else ()
    shared |= {end for span in spans if span.primary for end in span.end}
    finals = {p.id for p in net.places if p.trace and p.trace.pattern == "P6"}
    arcs = [
        (tail, head, weight, kind, (tail in shared or head in shared) and tail not in finals)
        for t in net.transitions
        for tail, head, weight, kind in iso.arcs(t)
    ]
    return export.render("net.dot", net=net, groups=groups, arcs=arcs, quote=_quoted)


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
        return f"{name}\npriority {node.priority}" + f", weight {node.weight:g}" * (
            node.weight != 1
        )
    servers = "infinite" if node.servers == INFINITE else node.servers
    return f"{name}\n{distributions.describe(node.delay)}\nservers: {servers}"

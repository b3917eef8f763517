"""Counts an activity's actions and flows in the XML, since making objects of them is slow."""

from collections.abc import Callable
from pathlib import Path

from tez2gspn.support import limits
from tez2gspn.support.errors import Source, Tez2GspnError
from tez2gspn.support.reading import Element


def require_within_limits(root: Element, path: Path, xmi: Callable[[Element, str], str]) -> None:
    """`xmi` reads an attribute of the XMI namespace."""
    for activity in dict.fromkeys(e.getparent() for e in root.iter("node", "ownedNode")):
        if activity is None or len(activity) <= min(limits.VERTICES, limits.EDGES):
            continue
        source = Source(str(path), activity.sourceline, activity.get("name", "Activity"))
        nodes = activity.iterchildren("node", "ownedNode")
        kinds = {xmi(node, "id"): xmi(node, "type") for node in nodes}
        if (actions := sum(kind.endswith("Action") for kind in kinds.values())) > limits.VERTICES:
            fault = f"its {actions:,} vertices are above the limit of {limits.VERTICES:,}"
            raise source.error(fault, "split the job")
        # A flow out of an action or into one makes an edge, unless it begins or ends the job.
        leaving = entering = 0
        for edge in activity.iterchildren("edge"):
            start, end = (kinds.get(edge.get(side, ""), "Action") for side in ("source", "target"))
            leaving += start.endswith("Action") and not end.endswith("FinalNode")
            entering += end.endswith("Action") and not start.endswith("InitialNode")
        if max(leaving, entering) > limits.EDGES:
            raise too_many_edges(source)


def too_many_edges(source: Source) -> Tez2GspnError:
    fault = f"the flows make more than the limit of {limits.EDGES:,} edges"
    return source.error(fault, "split the job")

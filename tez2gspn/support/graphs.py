"""Depths in a directed acyclic graph."""

from collections.abc import Hashable, Iterable
from graphlib import TopologicalSorter
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def depths(nodes: Iterable[_Node], edges: Iterable[tuple[_Node, _Node]]) -> dict[_Node, int]:
    """Each node's longest distance from a root. A cycle raises `graphlib.CycleError`."""
    sources: dict[_Node, list[_Node]] = {node: [] for node in nodes}
    for source, target in edges:
        sources[target].append(source)
    depth = dict.fromkeys(sources, 0)
    for node in TopologicalSorter(sources).static_order():
        depth[node] = max((depth[source] + 1 for source in sources[node]), default=0)
    return depth

"""The DAG of an activity: flows between vertices, seen through fork, join and merge nodes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from tez2gspn.metamodels.application import Terminal
from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.sizes import too_many_edges
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.metamodels.uml.xmi import PapyrusResource
from tez2gspn.profiles.applications import Applications
from tez2gspn.profiles.stereotypes import EDGE, Tagged
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source, listed
from tez2gspn.support.graphs import depths

_WIRING = ("ForkNode", "JoinNode", "MergeNode")


@dataclass(frozen=True, slots=True)
class Flow:
    """One path from a vertex to another, with each TezEdge that it passes."""

    producer: str
    consumer: str
    edges: tuple[Tagged, ...]
    source: Source


def is_action(node: UmlObject) -> bool:
    return uml.kind_of(node).endswith("Action")


class Wiring:
    def __init__(
        self,
        resource: PapyrusResource,
        activity: UmlObject,
        vertices: Mapping[UmlObject, Tagged],
        applied: Applications,
        problems: Problems,
    ) -> None:
        self._resource, self._applied, self._problems = resource, applied, problems
        self._vertices = vertices
        self._nodes = dict.fromkeys(activity.node)
        self._leaving: dict[UmlObject, list[tuple[UmlObject, UmlObject]]] = defaultdict(list)
        self._steps_left = 10 * limits.EDGES
        self._read_edges(activity)
        self._refuse_cycles()
        # Forks and joins multiply flows, so the paths are counted before their tags are read.
        found = (
            (a, end, edges) for a in vertices for end, edges in self._paths(a) if end in vertices
        )
        paths = list(islice(found, limits.EDGES + 1))
        if len(paths) > limits.EDGES:
            raise too_many_edges(resource.source(activity))
        self.flows = [self._flow(*path) for path in paths]

        names = [vertex.name for vertex in vertices.values()]
        self.depth = depths(names, ((flow.producer, flow.consumer) for flow in self.flows))

        starters: dict[str, UmlObject] = {}
        for node in self._nodes:
            if uml.is_a(node, "InitialNode"):
                for end, _ in self._paths(node):
                    if end in vertices:
                        starters.setdefault(vertices[end].name, node)
        feeding = {flow.producer for flow in self.flows}
        self.initial_nodes = self._terminals(
            "initial", {name: starters.get(name) for name in names if not self.depth[name]}
        )
        self.final_nodes = self._terminals(
            "final", {v.name: self._final(a) for a, v in vertices.items() if v.name not in feeding}
        )
        self._warn_of_loose_fetch_times(activity)

    def _read_edges(self, activity: UmlObject) -> None:
        for edge in activity.edge:
            # An object flow ends on a pin, which stands for the action that owns it.
            start, end = (
                next((o for o in uml.owners(getattr(edge, side, None)) if o in self._nodes), None)
                for side in ("source", "target")
            )
            if start is not None and end is not None:
                self._leaving[start].append((edge, end))
            elif edge not in self._resource.faults:
                fault = "the flow does not join two nodes of its activity"
                self._problems.error(self._resource.source(edge), fault, "draw it again")
        linked = {end for edges in self._leaving.values() for _, end in edges} | {*self._leaving}
        for node in self._nodes:
            if uml.is_a(node, "DecisionNode"):
                fault, remedy = "a Tez DAG has no decision node", "draw one activity for each case"
            elif is_action(node) or uml.is_a(node, "InitialNode", "FinalNode", *_WIRING):
                continue
            elif node in linked or node.other:
                fault = f"a Tez DAG has no {uml.kind_of(node)}"
                remedy = "join the actions directly by flows"
            else:
                continue
            self._problems.error(self._resource.source(node), fault, remedy)

    def _refuse_cycles(self) -> None:
        sorter: TopologicalSorter[UmlObject] = TopologicalSorter(dict.fromkeys(self._nodes, ()))
        for start, edges in self._leaving.items():
            for _, end in edges:
                sorter.add(end, start)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1]
            closing = next(edge for edge, end in self._leaving[cycle[-2]] if end is cycle[-1])
            names = listed(self._resource.source(node).element for node in cycle[:-1])
            fault = f"the flows form a cycle through {names}"
            self._problems.error(self._resource.source(closing), fault, "remove one of them")
            self._problems.raise_any()

    def _paths(self, start: UmlObject) -> Iterator[tuple[UmlObject, tuple[UmlObject, ...]]]:
        """Each node that `start` reaches through wiring alone, with the flows that matter on
        the way: the first one, and those that are a TezEdge."""
        stack: list[tuple[UmlObject, tuple[UmlObject, ...]]]
        stack = [(end, (edge,)) for edge, end in reversed(self._leaving.get(start, ()))]
        seen = set()
        while stack:
            step = node, edges = stack.pop()
            self._steps_left -= len(edges)
            if self._steps_left < 0:
                raise too_many_edges(self._resource.source(start))
            if step in seen:
                continue
            seen.add(step)
            if not uml.is_a(node, *_WIRING):
                yield step
                continue
            for edge, end in reversed(self._leaving.get(node, ())):
                stack.append((end, (*edges, edge) if self._applied.has(edge, EDGE) else edges))

    def _flow(self, start: UmlObject, end: UmlObject, edges: tuple[UmlObject, ...]) -> Flow:
        producer, consumer = self._vertices[start].name, self._vertices[end].name
        name = f"{producer} -> {consumer}"
        marked = [edge for edge in edges if self._applied.has(edge, EDGE)]
        tagged = [self._applied.read(edge, EDGE, name) for edge in marked or edges[:1]]
        return Flow(producer, consumer, tuple(tagged[: len(marked)]), tagged[0].source)

    def _final(self, action: UmlObject) -> UmlObject | None:
        return next((end for end, _ in self._paths(action) if uml.is_a(end, "FinalNode")), None)

    def _terminals(
        self, kind: str, node_of: Mapping[str, UmlObject | None]
    ) -> tuple[Terminal, ...]:
        """Vertices grouped by their node. Those that have none share one that was not drawn."""
        groups = defaultdict(list)
        for vertex, node in node_of.items():
            groups[node].append(vertex)
        return tuple(
            Terminal(kind, tuple(names))
            if node is None
            else Terminal(uml.name_of(node) or kind, tuple(names), self._resource.source(node))
            for node, names in groups.items()
        )

    def _warn_of_loose_fetch_times(self, activity: UmlObject) -> None:
        used = {edge.source.id for flow in self.flows for edge in flow.edges}
        for edge in activity.edge:
            if self._applied.has(edge, EDGE) and self._resource.source(edge).id not in used:
                for values in self._applied.read(edge, EDGE).tags.values():
                    fault = f"{values[0].tag} has no effect on a flow that joins no two vertices"
                    self._problems.warn(values[0].source, fault)

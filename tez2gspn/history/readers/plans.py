"""Tez's `dagPlan`: the vertices, edges and unions of a DAG."""

from typing import Any

from tez2gspn.history.readers.notes import (
    Plan,
    PlannedVertex,
    class_name,
    digest,
    number,
    recurring,
    vertex_name,
    word,
)
from tez2gspn.history.run import Edge


def read(plan: dict[str, Any]) -> Plan:
    vertices = tuple(
        PlannedVertex(
            vertex_name(v["vertexName"]),
            class_name(v.get("vertexManagerPluginClass")),
            any(one.get("initializer") for one in v.get("additionalInputs") or ()),
            digest(one.get("name") for one in v.get("additionalInputs") or ()),
        )
        for v in plan["vertices"]
    )
    edges = {
        (vertex_name(e["inputVertexName"]), vertex_name(e["outputVertexName"])): Edge(
            word(e["dataMovementType"]), class_name(e.get("edgeManagerClass"))
        )
        for e in plan.get("edges") or ()
    }
    unions = tuple(
        tuple(map(vertex_name, g.get("groupMembers") or ())) for g in plan.get("vertexGroups") or ()
    )
    # Plans of version 1 are from before Tez broke ties of depth by the vertex's id.
    ranks_by_id = number(plan.get("version")) != 1
    return Plan(vertices, edges, unions, ranks_by_id, recurring([str(plan.get("dagName", ""))]))

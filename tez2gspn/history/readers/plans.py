"""Tez's `dagPlan`: the vertices, edges and unions of a DAG."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from tez2gspn.history.readers import sql
from tez2gspn.history.readers.notes import (
    Plan,
    PlannedVertex,
    class_name,
    digest,
    label,
    number,
    recurring,
    vertex_name,
    word,
)
from tez2gspn.history.readers.query_data import own_settings, query_key
from tez2gspn.history.run import Edge, Names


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
            word(e["dataMovementType"])
        )
        for e in plan.get("edges") or ()
    }
    unions = tuple(
        tuple(map(vertex_name, g.get("groupMembers") or ())) for g in plan.get("vertexGroups") or ()
    )
    # Plans of version 1 are from before Tez broke ties of depth by the vertex's id.
    ranks_by_id = number(plan.get("version")) != 1
    name, context = str(plan.get("dagName", "")), plan.get("dagContext") or {}
    caller = str(context.get("callerId", ""))
    query, separator, asker = caller.partition("_User:")
    is_hive_4 = bool(separator)
    text = context.get("description") or _inner(plan.get("dagInfo")).get("description") or ""
    inputs = [one for v in plan["vertices"] for one in v.get("additionalInputs") or ()]
    configs = (_inner(one.get("userPayloadAsText")).get("config") for one in inputs)
    config = next((one for one in configs if isinstance(one, dict)), None)
    return Plan(
        vertices,
        edges,
        unions,
        ranks_by_id,
        recurring([name]),
        query_key(caller),
        _asked(caller, name),
        is_hive_4,
        sql.read(str(text)),
        sql.stage(name),
        Names(
            query=label(query),
            asker=label(asker),
            title=sql.title(str(text or name)),
            tables=tuple(dict.fromkeys(label(one.get("name")) for one in inputs)),
        ),
        own_settings(config, is_hive_4) if config else None,
    )


def _asked(caller: str, name: str) -> float:
    """A later stage of a query has also waited for the stages before it."""
    if (found := re.search(r"_(\d{14})_", caller)) and sql.stage(name) in ("", "Stage-1"):
        with suppress(ValueError):
            return datetime.strptime(found[1], "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    return math.nan


def _inner(text: Any) -> dict[str, Any]:
    """A JSON object that the plan holds as a text. A plan is whole without it."""
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(found := json.loads(text, strict=False), dict):
            return found
    return {}

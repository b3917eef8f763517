"""The activity and deployment diagrams of a model, as Papyrus' `.notation` file."""

from collections import Counter
from collections.abc import Mapping
from urllib.parse import quote

from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.support.graphs import depths
from tez2gspn.support.templating import templates

DI = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n'
    b'<architecture:ArchitectureDescription xmi:version="2.0" xmlns:xmi="http://www.omg.org/XMI"'
    b' xmlns:architecture="http://www.eclipse.org/papyrus/infra/core/architecture"'
    b' contextId="org.eclipse.papyrus.infra.services.edit.TypeContext"/>\n'
)
_COLUMN, _ROW = 200, 80


def notation(model: UmlObject, ids: Mapping[UmlObject, str], model_file: str) -> bytes:
    """Actions stand in columns by depth, and each partition is a band across them."""
    activity, *devices = model.packagedElement
    depth = depths(activity.node, ((edge.source, edge.target) for edge in activity.edge))
    width = _COLUMN * (max(depth.values()) - 1) + 40

    bounds: dict[UmlObject, tuple[int, int, int, int]] = {}
    top = 20
    for partition in activity.group:
        rows: Counter[int] = Counter()
        for action in partition.node:
            column = depth[action]
            bounds[action] = 30 + _COLUMN * (column - 1), 20 + _ROW * rows[column], 140, 50
            rows[column] += 1
        height = _ROW * max(rows.values(), default=1) + 40
        bounds[partition] = 90, top, width, height
        top += height + 20
    terminals = [node for node in activity.node if not uml.is_a(node, "Action")]
    for kind, x in ("InitialNode", 30), ("FinalNode", width + 130):
        alike = [node for node in terminals if uml.is_a(node, kind)]
        bounds |= {
            node: (x, top * n // (len(alike) + 1), 20, 20) for n, node in enumerate(alike, 1)
        }
    bounds[activity] = 0, 0, width + 200, top + 60
    bounds |= {device: (40 + 260 * n, 40, 220, 110) for n, device in enumerate(devices)}

    text = (
        templates(__package__)
        .get_template("model.notation")
        .render(
            model=model,
            activity=activity,
            terminals=terminals,
            devices=devices,
            ids=ids,
            bounds=bounds,
            file=quote(model_file),
        )
    )
    return "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip()).encode()

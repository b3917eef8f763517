"""How each vertex's input follows the tables, each of which may grow on its own."""

from collections import Counter

import numpy as np

from tez2gspn.history.fitting.draft import Draft
from tez2gspn.history.observed import Observed

_PARTS = 1000


def declare_data(run: Observed, draft: Draft) -> None:
    """A vertex that reads a table has its own variable. Any other follows what it is sent."""
    draft.declare("data", 1)
    for name in run.vertices:
        sources = [producer for producer, consumer in run.edges if consumer == name]
        is_map = run.run.framework == "mapreduce" and not sources
        if is_map or run.run.vertices[name].has_initializer:
            draft.declare_for(name, "data", "$data")
            draft.of_vertex(name, reads_table=True)
            continue
        # A broadcast is a lookup, and adds no rows.
        feeding = [s for s in sources if run.edges[s, name] != "BROADCAST"] or sources
        sent = [float(np.nansum(run.counter(source, "output_bytes"))) for source in feeding]
        parts: Counter[str] = Counter()
        for source, size in zip(feeding, sent, strict=True):
            part = round(_PARTS * size / sum(sent)) if any(sent) else 1
            parts[draft.vertices[source].data] += part
        terms = {variable: f"{part}*${variable}" for variable, part in parts.items() if part}
        if len(terms) > 1:
            draft.declare_for(name, "data", f"({'+'.join(terms.values())})/{parts.total()}")
        else:
            draft.of_vertex(name, data=next(iter(terms), "data"))

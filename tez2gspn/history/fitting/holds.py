"""What held back a vertex that reads a table: computing its splits, or waiting for another vertex.

With dynamic partition pruning, Hive computes a vertex's splits only when another has ended. The
plan has no edge for that, so only the times show it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history.fitting.draft import known, mean
from tez2gspn.history.observed import Observed

_NOTICEABLE = 1.0  # seconds; a shorter delay would only reorder vertices that began together


@dataclass(frozen=True)
class Hold:
    """The vertex is released `delay` seconds after the end of `behind`, or after the start-up."""

    behind: str | None
    delay: float


def holds(runs: Sequence[Observed]) -> dict[str, Hold]:
    first = runs[0]
    consumers = {consumer for _, consumer in first.edges}
    paced = {consumer for (_, consumer), kind in first.edges.items() if kind != "BROADCAST"}
    releases, ends = zip(*map(_spans, runs), strict=True)
    origins = [min(times.values()) for times in releases]
    may_prune = first.run.settings.get(properties.PRUNING, first.run.is_hive)
    found = {}
    for name in first.vertices:
        reads_table = first.run.vertices[name].has_initializer
        if name in paced or (name in consumers and not reads_table):
            continue
        late = [times[name] - origin for times, origin in zip(releases, origins, strict=True)]
        if not _NOTICEABLE < late[0] < np.inf:
            continue
        earlier = []
        if may_prune and reads_table:
            earlier = [o for o in _not_fed_by(name, first) if releases[0][o] < releases[0][name]]
        gaps = {
            other: [r[name] - e[other] for r, e in zip(releases, ends, strict=True)]
            for other in earlier
        }
        # If it waited for another, it began after that one's end in every run, and most of its
        # delay had passed by then. Otherwise its splits were only slow to compute.
        close = [other for other, gap in gaps.items() if min(gap) >= 0 and gap[0] < late[0] / 2]
        if close:
            behind = min(close, key=lambda other: gaps[other][0])
            found[name] = Hold(behind, mean(gaps[behind]))
        else:
            found[name] = Hold(None, mean(late))
    return found


def _not_fed_by(name: str, run: Observed) -> list[str]:
    """A vertex that ran again may have begun after its consumers, but cannot wait for them."""
    fed = {name}
    for other in run.vertices:  # producers come first
        if any((source, other) in run.edges for source in fed):
            fed.add(other)
    return [other for other in run.vertices if other not in fed]


def _spans(run: Observed) -> tuple[dict[str, float], dict[str, float]]:
    """Each vertex's first release, and its end."""
    tasks = run.vertices.items()
    releases = {name: float(known(t.released).min(initial=np.inf)) for name, t in tasks}
    return releases, {name: float(np.nanmax(t.end)) for name, t in tasks}

"""The slow start that Tez gave a vertex: by its manager and settings, held against the log."""

from collections.abc import Sequence

import numpy as np

from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats, Vertex

_AT_ONCE = 0.0, 0.0
_LATENCY = 0.25  # seconds within which the application master acts on a task's end
_GRID = [(low / 20, high / 20) for low in range(21) for high in range(low, 21)]


def fractions(vertex: Vertex, runs: Sequence[Observed]) -> tuple[tuple[float, float], bool]:
    """The minimum and maximum, and whether they had to be read off the release times.

    A vertex's own settings, and a query's, are not in the log; its tasks' releases are.
    """
    run = runs[0]
    kinds = {p: kind for (p, consumer), kind in run.edges.items() if consumer == vertex.name}
    expected = _by_rule(vertex, set(kinds.values()), run.run.settings)
    pacing = [p for p, kind in kinds.items() if kind != "BROADCAST"] or list(kinds)
    evidence = np.concatenate([_evidence(run, vertex.name, pacing) for run in runs])
    if not len(evidence):
        return expected, False

    def misses(candidate: tuple[float, float]) -> tuple[float, float, float]:
        """How far the released share is from the candidate's: first allowing for latency and for
        one task on the ramp, which versions of Tez round differently; then to the task."""
        low, high = candidate
        ended, tasks, before, after = evidence.T
        ramp = np.clip((ended - low) / (high - low), 0, 1) if high > low else ended >= high
        due, slack = np.ceil(tasks * ramp - 1e-6), (ramp > 0) & (ramp < 1)
        beyond = np.maximum(np.maximum(before - due, due - after) - slack, 0)
        loose, strict = (round(float((x / tasks).mean()), 3) for x in (beyond, abs(before - due)))
        return loose, strict, abs(low - expected[0]) + abs(high - expected[1])

    miss = misses(expected)[0]
    if miss < 0.02:
        return expected, False
    best = min(_GRID, key=misses)
    return (best, True) if misses(best)[0] < miss / 2 else (expected, False)


def _by_rule(vertex: Vertex, kinds: set[str], settings: dict[str, float]) -> tuple[float, float]:
    """As Tez's `VertexImpl.assignVertexManager` chooses."""
    by_default = not vertex.has_initializer and "SCATTER_GATHER" in kinds and "CUSTOM" not in kinds
    if not ("Shuffle" in vertex.manager if vertex.manager else by_default):
        return _AT_ONCE
    low = settings.get("tez.shuffle-vertex-manager.min-src-fraction", 0.25)
    high = settings.get("tez.shuffle-vertex-manager.max-src-fraction", max(low, 0.75))
    return (low, high) if 0 <= low <= high <= 1 else (0.25, 0.75)


def _evidence(run: Observed, name: str, pacing: list[str]) -> Floats:
    """For spells between two ends of source tasks: the ended share, the vertex's tasks, and how
    many of them were released when the spell ended, and a little after."""
    released = np.sort(run.vertices[name].released)
    if np.isnan(released).any():
        return np.empty((0, 4))
    ends = [np.sort(run.vertices[source].end) for source in pacing]
    moments = np.unique(np.concatenate(ends))
    moments = moments[~np.isnan(moments)]
    moments = np.append(moments[:: len(moments) // 200 + 1], np.inf)
    ended = np.min([np.searchsorted(some, moments) / len(some) for some in ends], axis=0)
    before, after = (np.searchsorted(released, moments + late) for late in (0, _LATENCY))
    return np.column_stack([ended, np.full(len(moments), len(released)), before, after])

"""The slow start that each vertex had: by its manager and settings, held against the log."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mode

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history.fitting.cluster import Cluster
from tez2gspn.history.fitting.draft import Draft, number
from tez2gspn.history.fitting.holds import Hold
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats, Run, Vertex
from tez2gspn.transforms.to_uml.project import Tags

_AT_ONCE, _AT_THE_END = (0.0, 0.0), (1.0, 1.0)
_LATENCY = 0.25  # seconds within which the application master acts on a task's end
_GRID = np.column_stack(np.triu_indices(21)) / 20  # each minimum and maximum, in twentieths


def slow_starts(runs: Sequence[Observed], held: dict[str, Hold], draft: Draft) -> dict[str, Tags]:
    """The fractions of each vertex. The shuffles share variables, as they share Tez's settings."""
    run = runs[0].run
    inputs: dict[str, dict[str, str]] = defaultdict(dict)
    for (producer, consumer), kind in runs[0].edges.items():
        inputs[consumer][producer] = kind
    if run.framework == "mapreduce":
        if not inputs:
            return {}
        share = draft.declare("slow_start", run.configuration.slow_start[0])
        return {"Reduce": _tags(share, share)}

    found = {name: _AT_THE_END for name, hold in held.items() if hold.behind}
    shuffles = []
    for name, kinds in inputs.items():
        if name in held:
            found.setdefault(name, _AT_ONCE)
        elif "ONE_TO_ONE" not in kinds.values():
            is_shuffle = _is_shuffle(run.vertices[name], set(kinds.values()))
            expected = run.configuration.slow_start if is_shuffle else _AT_ONCE
            found[name] = low, high = _fractions(name, kinds, expected, runs)
            if is_shuffle:
                shuffles.append(name)
            if found[name] != expected:
                draft.notes.append(
                    f"The slow start of {name}, from {low:g} to {high:g}, is read off its release "
                    "times, since the log's settings do not explain them."
                )
    tags = {name: _tags(number(low, 4), number(high, 4)) for name, (low, high) in found.items()}
    if shuffles:
        usual = mode(found[name] for name in shuffles)
        first = draft.declare("slow_start", number(usual[0], 4))
        last = f"max({first}, {draft.declare('slow_start_max', number(usual[1], 4))})"
        tags |= {name: _tags(first, last) for name in shuffles if found[name] == usual}
    return tags


def maps_beside_reducers(run: Run, cluster: Cluster, draft: Draft) -> str:
    """The most map tasks that MapReduce runs at once, on average, while early reducers hold slots.

    From its slow start on, it gives reducers a share of the slots that grows with the share of maps
    that have ended, up to a limit. Tez gives them only what is left, and so does the net, so the
    mean of what they hold is taken from the maps as a cap.
    """
    limit = run.configuration.value(properties.RAMP_UP)
    top = draft.declare(
        "early_share", f"min($Reduce_tasks/$slots, {number(min(max(limit, 0), 1))})"
    )
    climb = f"max({top}-$slow_start, 0)"
    held = f"floor($slots*({top}*(1-$slow_start)-{climb}*{climb}/2)+0.5)"
    taken, size = draft.declare("early_slots", held), cluster.size_of("Map")
    left = f"$slots-{taken}"
    if size != "$container_size":
        left = f"floor(({left})*$container_size/({size}))"
    return f"if(min({taken}, max($Map_tasks-$slots, 0)), max({left}, 1), $Map_tasks)"


def _tags(low: str, high: str) -> Tags:
    return {"minSrcFraction": low, "maxSrcFraction": high}


def _is_shuffle(vertex: Vertex, kinds: set[str]) -> bool:
    """Whether it has the manager that does slow start; see `VertexImpl.assignVertexManager`."""
    by_default = not vertex.has_initializer and "SCATTER_GATHER" in kinds and "CUSTOM" not in kinds
    return "Shuffle" in vertex.manager if vertex.manager else by_default


def _fractions(
    name: str, kinds: dict[str, str], expected: tuple[float, float], runs: Sequence[Observed]
) -> tuple[float, float]:
    """The expected minimum and maximum, unless others explain the release times far better.

    A vertex's own settings, and a query's, are not in the log; its tasks' releases are.
    """
    pacing = [p for p, kind in kinds.items() if kind != "BROADCAST"] or list(kinds)
    evidence = np.concatenate([_evidence(run, name, pacing) for run in runs])
    if not len(evidence):
        return expected

    miss = _misses(np.array([expected]), evidence)[0][0]
    if miss < 0.02:
        return expected
    parts = np.array_split(_GRID, len(evidence) // 64 + 1)  # small arrays are several times quicker
    loose, strict = np.hstack([_misses(part, evidence) for part in parts])
    best = np.lexsort((abs(_GRID - expected).sum(axis=1), strict, loose))[0]
    low, high = _GRID[best].tolist()
    return (low, high) if loose[best] < miss / 2 else expected


def _misses(candidates: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """How far the released share is from each candidate's.

    The first allows for latency and for one task on the ramp, which versions of Tez round
    differently. The second allows for nothing.
    """
    low, high = candidates[:, :1], candidates[:, 1:]
    ended, tasks, before, after = evidence.T
    width = np.where(high > low, high - low, 1)
    ramp = np.where(high > low, np.clip((ended - low) / width, 0, 1), ended >= high)
    due, slack = np.ceil(tasks * ramp - 1e-6), (ramp > 0) & (ramp < 1)
    beyond = np.maximum(np.maximum(before - due, due - after) - slack, 0)
    loose, strict = ((x / tasks).mean(axis=1).round(3) for x in (beyond, abs(before - due)))
    return loose, strict


def _evidence(run: Observed, name: str, pacing: list[str]) -> Floats:
    """A row for each of up to 200 moments at which a source task ended.

    It has the share of source tasks that had ended before, the vertex's number of tasks, and how
    many of those were released by that moment, and by a little later.
    """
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

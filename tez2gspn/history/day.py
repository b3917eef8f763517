"""The runs of a stretch of time, each fitted on its own to the one cluster that they shared."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history import waiting
from tez2gspn.history.fit import fit
from tez2gspn.history.fitting import containers
from tez2gspn.history.fitting.cluster import Shared
from tez2gspn.history.fitting.draft import fixed, known
from tez2gspn.history.observed import Observed, peak
from tez2gspn.history.run import Floats, Run
from tez2gspn.metamodels.workload import Logged
from tez2gspn.transforms.to_uml.project import Sketch

_SAMPLE = 300  # runs, which are enough for a quartile


@dataclass(frozen=True)
class Entry:
    """`lead` is the time from the DAG's submission to its start, where its master was up."""

    run: Run
    sketch: Sketch
    workload: Logged
    lead: float


def entries(observed: Sequence[Observed]) -> list[Entry]:
    """In order of submission."""
    observed = sorted(observed, key=lambda each: (waiting.submitted(each.run), each.run.id))
    runs, first = [each.run for each in observed], waiting.submitted(observed[0].run)
    some = observed[:: len(observed) // _SAMPLE + 1]
    grant = _unhindered(containers.costs(each).usual_wait for each in some)
    cluster = Shared(*_cluster(observed), grant)
    usual = _unhindered(_launch(run) - waiting.for_admission(run) for run in runs)
    releases = np.sort(known(np.concatenate([_releases(each) for each in observed])))
    heads: dict[tuple[str, float], Run] = {}  # the first run of each session
    found = []
    for each in observed:
        run = each.run
        head, came = heads.setdefault(_session(run), run), waiting.submitted(run)
        sketch, _notes = fit([each], shared=cluster)
        ended = float(np.fmax(run.end, run.start + each.last_end))
        began = waiting.submitted(head)
        opened = float(np.fmin(head.application_submitted, began))
        tags = {"runVariation": "0", "holdTime": fixed(_held_after(run, ended))}
        lead = 0.0
        if run.framework == "tez":
            # A master that was up before the first run came needs no time to start.
            starting = _master_start(head) - _behind_others(head, usual, releases)
            tags["amStartTime"] = fixed(np.fmax(starting, 0) if opened >= first else 0)
            lead = run.start - came if run is not head or opened < began else 0.0
        sketch = replace(sketch, scenario={**sketch.scenario, **tags})
        start, since, took = (
            round(max(time, 0), 3) for time in (came - first, opened - first, ended - came)
        )
        found.append(Entry(run, sketch, Logged(start, since, took, f"{head.id} {since}"), lead))
    return found


def _session(run: Run) -> tuple[str, float]:
    """Ids repeat in Tez's local mode, and times of submission do not."""
    return run.application, float(np.nan_to_num(run.application_submitted))


def _launch(run: Run) -> float:
    return run.masters[0].launched - run.application_submitted if run.masters else math.nan


def _unhindered(seconds: Iterable[float]) -> float:
    """A quarter of the runs are taken to have had no other job in their way."""
    times = known(seconds)
    return max(float(np.quantile(times, 0.25)), 0) if len(times) else 0


def _master_start(run: Run) -> float:
    """Until the DAG starts or, if the master idled first, until that was up."""
    up = run.start
    if waiting.submitted(run) > run.application_submitted and run.masters:
        up = np.fmax(run.masters[0].launched, run.masters[0].started)
    return float(up - np.fmin(run.application_submitted, run.submitted))


def _releases(observed: Observed) -> Floats:
    """When it may have made room for another application. Not every log has containers' stops."""
    run, a = observed.run, observed.attempts
    latest_first = np.argsort(-a.end)
    lasts = latest_first[np.unique(a.container[latest_first], return_index=True)[1]]
    return np.concatenate([run.containers.stopped, run.start + a.end[lasts], [run.end]])


def _behind_others(run: Run, usual: float, releases: Floats) -> float:
    """The part of its master's launch that was a wait for room.

    Such a wait ends when another run makes room. If none did meanwhile, the launch was only slow,
    unless it is too long for that: no log says when an idle master stopped.
    """
    if not (late := _launch(run) - usual) > 0:
        return 0.0
    if waiting.for_admission(run):
        return late
    before = releases[: np.searchsorted(releases, run.masters[0].launched)]
    return min(late, max(before[-1] - run.application_submitted, 0)) if len(before) else 0.0


def _held_after(run: Run, ended: float) -> float:
    """No log says when a master stopped, so its last container's end stands for that."""
    return float(known(run.containers.stopped).max(initial=ended) - ended)


def _cluster(observed: Sequence[Observed]) -> tuple[int, int]:
    """The nodes that the logs name, or as many as held what ran at once, and a node's memory."""
    stated = Counter(each.run.configuration.whole(properties.NODE_MEMORY) for each in observed)
    master = max(each.run.configuration.master.rounded for each in observed)
    task = max(int(each.attempts.memory.max()) for each in observed)
    fullest = max((each.fullest_node for each in observed if each.run.nodes), default=0)
    memory = max(stated.most_common(1)[0][0], master, task, fullest)
    starts = np.concatenate([each.run.start + each.attempts.start for each in observed])
    ends = np.concatenate(
        [each.run.start + np.minimum(each.attempts.end, each.last_end) for each in observed]
    )
    held = peak(starts, ends, np.concatenate([each.attempts.memory for each in observed]))
    named = {host for each in observed for host in each.run.names.hosts if host}
    most = max(each.run.nodes for each in observed)
    return max(len(named), most, math.ceil((held + master) / memory)), memory

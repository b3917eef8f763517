"""What containers cost a run: waiting for YARN, starting, warming up and passing from task to task.

The first wave of containers is slower than later ones, since nodes fetch the job's files and start
many at once. What it takes beyond a later container is paid once, so it counts as start-up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tez2gspn.history.fitting.draft import known, mean, median
from tez2gspn.history.observed import Observed, freed
from tez2gspn.history.run import Floats, Run
from tez2gspn.history.waiting import PATIENCE

USUAL_LAUNCH = 2.5  # seconds on an idle cluster, for a log that does not show it
_ROUND_TRIP = 2  # heartbeats: the master's that asks, and the node's that grants
_WARM_UP, _HIVE_WARM_UP = 0.25, 0.75  # Hive loads far more classes than a plain processor
_WARM_UP_LIMIT = 4  # times a JVM's start: both load classes, so they grow together


@dataclass(frozen=True)
class Costs:
    """All in seconds, and nan or empty where the run does not show it.

    `launches` are what new containers took, warming up included. `warm_up` is, for each attempt,
    the part of its own time that a launch or the start-up accounts for. `queued` is the longest
    wait for another application.
    """

    startup: float
    heartbeat: float
    launches: Floats
    handovers: Floats
    warm_up: Floats
    queued: float
    usual_wait: float  # for a grant


def costs(run: Observed, allowed: float | None = None) -> Costs:
    """What a grant took beyond the `allowed` seconds, however little, was a wait for others."""
    a, beat, warm = run.attempts, run.run.configuration.heartbeat, run.warm
    since, opening = _since(run)
    first = a.cold & opening
    later = a.cold & ~first

    if np.isinf(pace := _pace(run, first)):
        pace = _pace(run, _at_once(run, since))
    heartbeat = min(pace, beat)
    ramp = np.zeros(len(since))
    ramp[np.flatnonzero(first)[np.argsort(a.granted[first])]] = np.arange(first.sum())
    # Later containers that were asked for at one moment, with room for them, come by turns too.
    burst = np.flatnonzero(later & (since == a.asked))
    burst = burst[np.lexsort((a.granted[burst], a.asked[burst]))]
    ramp[burst] = np.arange(len(burst)) - np.searchsorted(a.asked[burst], a.asked[burst])
    ramp *= heartbeat / max(run.run.nodes, 1)
    waits, boots = a.granted - since - ramp, a.start - a.granted
    gaps = a.start - since - ramp
    queued = float(known(waits[a.cold]).max(initial=0))
    if allowed is not None:
        gaps -= np.fmax(waits - min(allowed, _ROUND_TRIP * beat), 0) * a.cold
    elif queued > PATIENCE * beat:
        gaps -= np.fmax(waits - _ROUND_TRIP * beat, 0) * a.cold
    else:
        queued = 0.0
    # A container that came only after a wait for others started apart from the first wave.
    behind = first & (waits > PATIENCE * beat)
    if (first & ~behind).any():
        first, later = first & ~behind, later | behind

    launches = np.maximum(known(gaps[later]), 0)
    if not len(launches):
        # The quickest of the first wave stands in for a later one, unless the master was quicker:
        # it took the same steps, with no other container starting beside it.
        quickest = np.sort(np.maximum(known(np.fmin(boots, gaps)[first]), 0))[:1]
        launches = np.minimum(quickest, _master_launch(run.run))
    usual, extra = _warm_ups(run, first, later, boots)
    origin = float(known(a.asked).min()) if len(known(a.asked)) else 0.0
    handovers = np.maximum(known(gaps[~a.cold & ~opening]), 0)
    starting = mean(gaps[first]) + extra - mean(launches)
    waking = max(median(gaps[opening & ~a.cold]) - median(handovers), 0)
    startup = max(origin + (1 - warm) * starting + warm * waking, 0)
    # Where the model starts no container, the few that were started keep their own times.
    warm_up = usual * a.cold + extra * first if warm < 1 else np.zeros(len(since))
    usual_wait = median(waits[a.cold], np.nan)
    return Costs(startup, heartbeat, launches + usual, handovers, warm_up, queued, usual_wait)


def _master_launch(run: Run) -> float:
    """From the application's submission until its master was up; endless if that is not logged."""
    took = run.masters[0].started - run.application_submitted if run.masters else np.nan
    return took if took > 0 else np.inf


def _since(run: Observed) -> tuple[Floats, NDArray[np.bool_]]:
    """When each attempt first both wanted a container and had room, and the first wave."""
    a = run.attempts
    container = np.where(a.container < 0, -1 - np.arange(len(a.start)), a.container)
    order = np.lexsort((a.start, container))
    opens = np.append(True, np.diff(container[order]) != 0)
    firsts, lasts = order[opens], order[np.roll(opens, -1)]
    room = np.empty(len(order))
    room[order] = np.roll(a.end[order], 1)
    room[firsts] = freed(a.start[firsts], a.end[lasts], _most_containers(run))
    earliest = np.where(a.cold, a.start[a.cold].min(initial=np.inf), a.start.min())
    first = np.isneginf(room) & ~(a.asked > earliest)
    return np.maximum(a.asked, np.minimum(room, a.start)), first


def _most_containers(run: Observed) -> int:
    memory = run.attempts.memory
    return run.slots * int(memory.max()) // int(np.median(memory))


def _at_once(run: Observed, since: Floats) -> NDArray[np.bool_]:
    """The largest set of new containers that were asked for at one moment, and had room."""
    a = run.attempts
    moments, counts = np.unique(a.asked[a.cold & (since == a.asked)], return_counts=True)
    return np.logical_and(a.cold, np.isin(since, moments[counts.argsort()[-1:]]))


def _pace(run: Observed, first: NDArray[np.bool_]) -> float:
    """The time between two grants on one node, in one wave; endless if none had two."""
    a = run.attempts
    node, granted = a.node[first], a.granted[first]
    order = np.lexsort((granted, node))
    gaps = np.diff(granted[order])[np.diff(node[order]) == 0]
    return median(gaps, np.inf) if run.run.nodes and len(known(a.granted)) else 0.0


def _warm_ups(
    run: Observed, first: NDArray[np.bool_], later: NDArray[np.bool_], boots: Floats
) -> tuple[float, float]:
    """How much longer a container's first task takes, and how much longer yet in the first wave.

    The first is guessed as a share of a JVM's start, or of the shortest cold task if that is less.
    The difference between cold and warm tasks corrects the guess, the more so the surer it is.
    """
    a = run.attempts
    shortest = (a.end - a.start)[_kept(run) & a.cold].min(initial=np.inf)
    boot = median(boots[later], known(boots[first]).min(initial=np.inf))
    if not np.isfinite(boot):
        return 0.0, 0.0
    measured, error = _excess(run, later, ~a.cold)
    expected = min(boot, shortest) * (_HIVE_WARM_UP if run.run.is_hive else _WARM_UP)
    usual = expected + (measured - expected) * expected**2 / (expected**2 + error**2)
    usual = max(min(usual, shortest, _WARM_UP_LIMIT * boot), 0)

    if later.sum() > (~a.cold).sum():
        measured, error = _excess(run, first, later)
        measured += usual
    else:
        measured, error = _excess(run, first, ~a.cold)
    shortest = (a.end - a.start)[_kept(run) & first].min(initial=np.inf)
    most = min(shortest, _WARM_UP_LIMIT * mean(boots[first]))
    return usual, max(min(measured, most) - usual, 0) if measured > 2 * error else 0.0


def _kept(run: Observed) -> NDArray[np.bool_]:
    kept = np.zeros(len(run.attempts.start) + 1, bool)
    kept[np.concatenate([tasks.attempt for tasks in run.vertices.values()])] = True
    return kept[:-1]


def _excess(
    run: Observed, some: NDArray[np.bool_], others: NDArray[np.bool_]
) -> tuple[float, float]:
    """How much longer some attempts worked than others of their vertices, and the standard error.

    A task that waited for its input warmed up meanwhile, so it does not count.
    """
    differences, variances = [], []
    for tasks in run.vertices.values():
        counts = (tasks.attempt >= 0) & (tasks.ready == tasks.start)
        these, those = (tasks.work[counts & group[tasks.attempt]] for group in (some, others))
        if min(len(these), len(those)) > 1:
            differences.append(these.mean() - those.mean())
            spread = sum(len(group) * group.var() for group in (these, those))
            spread /= len(these) + len(those) - 2
            variances.append(spread * (1 / len(these) + 1 / len(those)) + 1e-6)
    if not differences:
        return 0.0, np.inf
    weights = 1 / np.array(variances)
    return float(np.average(differences, weights=weights)), float(weights.sum() ** -0.5)

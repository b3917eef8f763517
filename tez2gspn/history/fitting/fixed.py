"""A task's fixed cost: what it takes whatever its input, which decides what more tasks gain.

It comes from the first of these that the logs allow. Only the first settles it.

- A line through runs with other task counts or data, or through the tasks' input sizes.
- The vertex's own tasks, where their bytes and records explain little of their time. A task's CPU
  counts if that is more, since it sets up while it waits for input.
- Such tasks of other vertices.
- For MapReduce, 4 s, which a new JVM took on the one real cluster that we measured.
- The run's shortest task, which only bounds it.

A reducer's cost grows with the source tasks that it fetches from. A map join's includes loading its
small tables, in each task or once in each container, as the counters show.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tez2gspn.hadoop.laws import LEAST_FIXED
from tez2gspn.history.fitting.draft import Draft, known, mean, median, number
from tez2gspn.history.fitting.samples import DISTINCT, Sample, alike
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats
from tez2gspn.support.errors import listed

_KNOWN = 0.8  # the least weight of a fitted line, against a guess, for a cost to count as known
_BYTE, _RECORD = 2.5e-7, 5e-6  # seconds; few tasks are slower than this
_NEGLIGIBLE, _LITTLE = 0.3, 0.6  # of a task's time that its input may explain at the most
_WAITING = 4  # times its CPU; a task that took longer waited for something else
_LONGEST = {"tez": 2.5, "mapreduce": 8.0}  # seconds; more than that is work on a small input
_MOST = 10.0  # seconds, for a guess
_NEW_JVM = 4.0  # seconds of a MapReduce task with no input, on the one real cluster measured
_FETCHES = 150  # from as many source tasks take about as long as the rest of a fixed cost
_DOUBT = 2  # the factor by which a cost that was not fitted may well be off
_OWN, _SHORTEST = "tasks that had next to no input", "the run's shortest tasks"


class Cost(NamedTuple):
    """In seconds. With `is_known` it was fitted, and else it may be from `least` to `most`."""

    seconds: float
    least: float
    most: float
    is_known: bool


class FixedCosts:
    def __init__(
        self, run: Observed, samples: Mapping[str, list[Sample]], slots: int, draft: Draft
    ) -> None:
        self._run, self._samples, self._slots, self._draft = run, samples, slots, draft
        self._shortest = min(known(own[0].work).min() for own in samples.values())
        probes = (self._idle_cost(name, _LITTLE) / self._fetching(name) for name in samples)
        self._probed = known(probes).min(initial=np.inf)
        self._by_evidence: dict[str, list[str]] = defaultdict(list)

    def declare(self, name: str) -> float:
        """Declares the vertex's variables, and gives its cost in the logged run."""
        draft, count = self._draft, self._run.counts[name]
        typical = np.floor(1000 * mean(mean(s.work) for s in alike(self._samples[name]))) / 1000
        load, loaders = loading(self._run, name, self._samples[name][0].work)
        each = load * loaders / count
        cost = self._cost(name, typical, each)
        own = round(max(cost.seconds - each, 0), 3)
        text = self._with_fetches(name, own)
        if load := round(min(load, cost.seconds * count / max(loaders, 1)), 3):
            text += f"+{number(load)}*{self._broadcast_data(name)}"
            if loaders < count or (self._run.reused and count <= self._run.slots):
                tasks = f"${draft.vertices[name].tasks}"
                text += f"*min({tasks}, $slots)/{tasks}"
                loaders = min(count, self._slots)
        draft.declare_for(name, "fixed", text)
        if cost.is_known:
            draft.declare_for(name, "fixed_known", 1)
        else:
            draft.declare_for(name, "fixed_least", cost.least)
            draft.declare_for(name, "fixed_most", cost.most)
        return own + load * loaders / count

    def note(self) -> str:
        parts = [
            evidence + (f" for {listed(names, 6)}" if len(self._by_evidence) > 1 else "")
            for evidence, names in self._by_evidence.items()
        ]
        return f"What a task takes whatever its input comes from {'; from '.join(parts)}."

    def _cost(self, name: str, typical: float, load: float) -> Cost:
        samples = self._samples[name]
        guess, evidence = self._guess(name, typical - load)
        is_a_bound = evidence == _SHORTEST  # and a line of little weight does not change that
        guess += load
        seconds, weight = guess, 0.0
        if (fitted := _across_runs(samples)) is not None:
            seconds, weight, evidence = fitted, 1.0, "runs with other task counts or data"
        elif line := _across_tasks(alike(samples), guess):
            (seconds, weight), evidence = line, "the tasks' input sizes"
        self._by_evidence[evidence].append(name)
        seconds = min(max(seconds, 0), typical)
        doubt = 1 / (1 - _NEGLIGIBLE) if evidence == _OWN and not load else _DOUBT
        most = min(doubt * seconds, max(known(samples[0].work).min(), seconds), typical)
        least = seconds / doubt
        if is_a_bound:
            least = min(least, load + LEAST_FIXED)
        return Cost(seconds, least, most, weight >= _KNOWN)

    def _guess(self, name: str, typical: float) -> tuple[float, str]:
        """From the vertex's own tasks that had next to no input, or else from those of others."""
        work = known(self._samples[name][0].work)
        if not np.isnan(own := self._idle_cost(name, _NEGLIGIBLE)):
            return own, _OWN
        bound = min(0.85 * np.quantile(work, 0.1), _LITTLE * typical)
        if np.isfinite(cost := self._probed * self._fetching(name)):
            return min(cost, bound), "the run's tasks that had the least input"
        if self._run.run.framework == "mapreduce" and self._computes(name).any():
            return min(_NEW_JVM * self._fetching(name), bound), "what a new JVM usually takes"
        # The shortest task is only a bound, and a looser one if it is another vertex's.
        shortest = self._shortest if work.min() == self._shortest else self._shortest / 2
        return min(shortest, typical / 2, _MOST), _SHORTEST

    def _idle_cost(self, name: str, share: float) -> float:
        """The usual time of the tasks whose input explains less than this share of it, or nan.

        A task does part of its setting up while it waits for input, which only its CPU shows.
        """
        run, sample = self._run, self._samples[name][0]
        records = run.counter(name, "input_records") + run.counter(name, "reduce_input_records")
        if (counted := np.nansum(records)) < run.run.vertices[name].rows and counted:
            records *= run.run.vertices[name].rows / counted  # they were batches
        explained = _BYTE * sample.tasks.input_bytes + _RECORD * records
        cost = np.fmax(sample.work, run.counter(name, "cpu"))
        is_idle = (explained <= share * cost) & (cost <= _LONGEST[run.run.framework])
        if is_idle.mean() < 0.5:  # among tasks of one size, those few were only slow
            is_idle &= explained < mean(explained) / 2
        return median((cost - explained / 2)[is_idle & self._computes(name)], np.nan)

    def _computes(self, name: str) -> NDArray[np.bool_]:
        return self._samples[name][0].work < _WAITING * self._run.counter(name, "cpu")

    def _fetching(self, name: str) -> float:
        sources = self._run.sources(name, "SCATTER_GATHER")
        return 1 + sum(self._run.counts[source] for source in sources) / _FETCHES

    def _with_fetches(self, name: str, cost: float) -> str:
        """A reducer fetches from each source task, where its counters show any fetching."""
        sources = self._run.sources(name, "SCATTER_GATHER")
        if not (cost and sources and np.nansum(self._run.counter(name, "cpu"))):
            return number(cost)
        tasks = "+".join(f"${self._draft.vertices[source].tasks}" for source in sources)
        logged = _FETCHES + sum(self._run.counts[source] for source in sources)
        return f"{number(cost)}*({_FETCHES}+{tasks})/{logged}"

    def _broadcast_data(self, name: str) -> str:
        """That of the largest of its small tables."""
        sent = {
            source: np.nansum(self._run.counter(source, "output_bytes"))
            for source in self._run.sources(name, "BROADCAST")
        }
        return f"${self._draft.vertices[max(sent, key=sent.__getitem__)].data}"


def loading(run: Observed, name: str, work: Floats) -> tuple[float, int]:
    """The seconds that a map join takes to load its small tables, and the tasks that did.

    Hive keeps them for a container's next task, where it can. Where every task loaded them, a row
    of theirs is taken to cost as much as one of its own.
    """
    loaded, sources = run.counter(name, "shuffle_bytes") > 0, run.sources(name, "BROADCAST")
    if not (run.run.vertices[name].has_initializer and sources and loaded.any()):
        return 0.0, 0
    if (~loaded).sum() > 1:
        return max(median(work[loaded]) - median(work[~loaded]), 0), int(loaded.sum())
    small = sum(np.nansum(run.counter(source, "output_records")) for source in sources)
    if np.isnan(own := run.run.vertices[name].rows / len(work)):
        own = mean(run.counter(name, "input_records")) - small
    share = small / (small + own) if own > 0 else 0
    return min(share * mean(work), 0.9 * known(work).min()), len(work)


def _across_runs(samples: Sequence[Sample]) -> float | None:
    """The intercept of a line through each run's mean task time against a task's input."""
    shares = np.array([sample.size_beside(samples[0]) / len(sample.work) for sample in samples])
    times = np.array([mean(sample.work) for sample in samples])
    if shares.max() < DISTINCT * shares.min() or not times.all():
        return None
    return float(np.polyfit(shares / shares.max(), times, 1, w=1 / times)[1])


def _across_tasks(samples: Sequence[Sample], guess: float) -> tuple[float, float] | None:
    """The intercept of a line through each task's time against its input, and the line's weight.

    It is weighed against the guess by their variances, and the guess may well be off by half.
    """
    sizes = np.concatenate([sample.tasks.input_bytes for sample in samples])
    times = np.concatenate([sample.work for sample in samples])
    sizes, times = sizes[sizes > 0], times[sizes > 0]
    if len(sizes) < 5 or sizes.max() < 1.01 * sizes.min():
        return None
    (slope, start), covariance = np.polyfit(sizes / sizes.max(), times, 1, cov=True)
    covariance *= (len(sizes) - 2) / (len(sizes) - 4)  # of Student's t, since tasks may be few
    error = covariance[1, 1]
    if slope <= 2 * np.sqrt(covariance[0, 0]) or error >= (times.mean() / 3) ** 2:
        return None
    doubt = max(guess, start) ** 2 / 4
    weight = float(doubt / (doubt + error)) if error else 1.0
    return float(min(guess + weight * (max(start, 0) - guess), times.min())), weight

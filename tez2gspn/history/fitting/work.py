"""The time of a vertex's tasks: a fixed and a divisible part, each task's weight, and noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tez2gspn.hadoop import laws
from tez2gspn.history.fitting.containers import Costs
from tez2gspn.history.fitting.draft import Draft, fixed, known, mean, number
from tez2gspn.history.jobs import are_alike
from tez2gspn.history.observed import Observed, Tasks
from tez2gspn.history.run import Floats
from tez2gspn.support import limits
from tez2gspn.support.errors import listed
from tez2gspn.transforms.to_uml.project import Tags

# One run cannot tell how a task, or a whole run, differs the next time. These coefficients of
# variation are usual on a cluster that a job has to itself, and pooled runs correct them.
_TASK_NOISE, _RUN_NOISE = 0.05, 0.04
_KNOWN = 0.8  # the least weight of a fitted line, against a guess, for a cost to count as known
_DISTINCT = 1.5  # runs show a fixed cost only if their tasks' shares differ by this factor


@dataclass(frozen=True)
class _Sample:
    """A vertex in one run: each task's work in a warm container, and what the log says of it."""

    work: Floats
    tasks: Tasks

    @property
    def total(self) -> float:
        return mean(self.work) * len(self.work)

    @property
    def size(self) -> float:
        return mean(self.tasks.input_bytes) * len(self.work)

    def size_beside(self, other: "_Sample") -> float:
        """Its input as a multiple of the other's; 1 where the logs have no sizes."""
        return self.size / other.size if self.size and other.size else 1.0

    def is_like(self, other: "_Sample") -> bool:
        return len(self.work) == len(other.work) and abs(self.size_beside(other) - 1) < 0.1


class Work:
    """The model has the first run's task counts and data. Other runs show how work follows them."""

    def __init__(self, runs: Sequence[Observed], costs: Sequence[Costs], draft: Draft) -> None:
        self._draft = draft
        self._samples = {
            name: [_sample(run.vertices[name], c) for run, c in zip(runs, costs, strict=True)]
            for name in runs[0].vertices
        }
        self._fixed, self._fitted = self._fixed_costs()

    def vertex(self, name: str, prefix: str, tasks: str) -> Tags:
        alike = _alike(self._samples[name])
        cost, count = round(self._fixed[name], 3), len(alike[0].work)
        law = laws.Work.inverse(mean(sample.total for sample in alike), count, cost)
        draft = self._draft
        own = draft.of_vertex(name, fixed=f"{prefix}_fixed", work=f"{prefix}_work")
        draft.declare(own.fixed, cost)
        if name in self._fitted:
            draft.declare(draft.of_vertex(name, fixed_known=f"{prefix}_fixed_known").fixed_known, 1)
        total = draft.declare(own.work, law.vsl(own))
        weights, noise = _weights(alike)
        time, deviation = f"{total}/{tasks}", f"({number(noise)}*{total}/{tasks})"
        tags: dict[str, str | list[str]] = {"hostDemand": fixed(time)}
        if round(noise, 3):
            tags["hostDemand"] = [
                f"(expr={time}, unit=s, statQ=mean)",
                f"(expr={deviation}*{deviation}, unit=s, statQ=variance)",
            ]
        texts = [number(max(weight, 0.001)) for weight in weights]
        if len(set(texts)) > 1:
            tags["taskWeights"] = f"{{{', '.join(texts)}}}"
        return tags

    def run_variation(self) -> float:
        """The spread of the runs' total work. The usual spread weighs as much as two runs."""
        runs = list(zip(*self._samples.values(), strict=True))
        alike = [run for run in runs if all(map(_Sample.is_like, run, runs[0]))]
        totals = np.array([sum(sample.total for sample in run) for run in alike])
        squares = ((totals / totals.mean() - 1) ** 2).sum() if totals.any() else 0
        return float(np.sqrt((2 * _RUN_NOISE**2 + squares) / (len(totals) + 1)))

    def _fixed_costs(self) -> tuple[dict[str, float], set[str]]:
        """What each vertex's tasks take whatever their input, and for which that is no guess."""
        shortest = min(known(samples[0].work).min() for samples in self._samples.values())
        costs, fitted, by_evidence = {}, set(), defaultdict(list)
        for name, samples in self._samples.items():
            alike = _alike(samples)
            typical = mean(mean(sample.work) for sample in alike)
            # The shortest task is only a bound, and a looser one if it is another vertex's.
            is_own = known(samples[0].work).min() == shortest
            guess = min(shortest if is_own else shortest / 2, typical / 2)
            if (cost := _across_runs(samples)) is not None:
                weight, evidence = 1.0, "runs with other task counts or data"
            elif line := _across_tasks(alike, guess):
                (cost, weight), evidence = line, "the tasks' input sizes"
            else:
                cost, weight, evidence = guess, 0.0, "the run's shortest tasks"
            if weight >= _KNOWN:
                fitted.add(name)
            costs[name] = min(max(cost, 0), np.floor(1000 * typical) / 1000)
            by_evidence[evidence].append(name)
        parts = [
            evidence + (f" for {listed(names, 6)}" if len(by_evidence) > 1 else "")
            for evidence, names in by_evidence.items()
        ]
        self._draft.notes.append(f"A task's fixed cost comes from {'; from '.join(parts)}.")
        return costs, fitted


def comparable(runs: Sequence[Observed], costs: Sequence[Costs]) -> list[bool]:
    """Which runs can tell about the first one's tasks.

    One that was set up otherwise cannot, if the same tasks took far longer or shorter in it.
    """
    samples = [
        [_sample(run.vertices[name], c) for name in runs[0].vertices]
        for run, c in zip(runs, costs, strict=True)
    ]
    alike = [are_alike(run, runs[0]) for run in runs]
    usual = np.mean([[s.total for s in run] for run in compress(samples, alike)], axis=0)

    def is_near(run: list[_Sample]) -> bool:
        same = list(map(_Sample.is_like, run, samples[0]))
        theirs, ours = sum(s.total for s in compress(run, same)), usual[same].sum()
        return bool(max(theirs, ours) <= _DISTINCT * min(theirs, ours))

    return [is_alike or is_near(run) for is_alike, run in zip(alike, samples, strict=True)]


def stretched(steps: Floats, count: int) -> Floats:
    """The means of a step function over this many equal parts."""
    edges = np.linspace(0, len(steps), count + 1)
    sums = np.interp(edges, np.arange(len(steps) + 1), np.append(0, steps.cumsum()))
    means: Floats = np.diff(sums) / np.diff(edges)
    return means


def _sample(tasks: Tasks, costs: Costs) -> _Sample:
    warm = tasks.start + np.append(costs.warm_up, 0)[tasks.attempt]
    return _Sample(np.maximum(tasks.end - np.maximum(tasks.ready, warm), 0), tasks)


def _alike(samples: list[_Sample]) -> list[_Sample]:
    return [sample for sample in samples if sample.is_like(samples[0])]


def _across_runs(samples: list[_Sample]) -> float | None:
    """The intercept of a line through each run's mean task time against a task's input."""
    shares = np.array([sample.size_beside(samples[0]) / len(sample.work) for sample in samples])
    times = np.array([mean(sample.work) for sample in samples])
    if shares.max() < _DISTINCT * shares.min() or not times.all():
        return None
    return float(np.polyfit(shares / shares.max(), times, 1, w=1 / times)[1])


def _across_tasks(samples: list[_Sample], guess: float) -> tuple[float, float] | None:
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


def _weights(samples: list[_Sample]) -> tuple[Floats, float]:
    """The tasks' weights in the order that they began to work, and the noise on top of them.

    Measured times hold noise already, so the weights are drawn towards 1 until, with the model's
    noise, they vary as much as the times did.
    """
    shares = np.array([np.nan_to_num(s.work / (mean(s.work) or np.nan), nan=1) for s in samples])
    keys = [np.mean([getattr(s.tasks, key) for s in samples], axis=0) for key in ("start", "ready")]
    weights = shares.mean(axis=0)[np.lexsort(keys)]
    if len(weights) > limits.WEIGHTS:
        weights = stretched(weights, limits.WEIGHTS)
    total = shares.var()
    noise = shares.var(axis=0, ddof=1).mean() if len(samples) > 1 else _TASK_NOISE**2
    lasting = min(max(total - noise, 0), weights.var())
    weights = 1 + (weights - 1) * np.sqrt(lasting / weights.var() if lasting else 0)
    return weights, float(np.sqrt((total - lasting) / (1 + lasting)))

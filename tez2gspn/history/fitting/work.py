"""The time of a vertex's tasks: a fixed and a divisible part, each task's weight, and noise."""

from collections.abc import Mapping, Sequence

import numpy as np

from tez2gspn.hadoop import laws
from tez2gspn.history.fitting.draft import Draft, fixed, mean, number
from tez2gspn.history.fitting.samples import Sample, alike
from tez2gspn.history.run import Floats
from tez2gspn.support import limits
from tez2gspn.transforms.to_uml.project import Tags

# One run cannot tell how a task, or a whole run, differs the next time. These coefficients of
# variation are usual on a cluster that a job has to itself, and pooled runs correct them.
_TASK_NOISE, _RUN_NOISE = 0.05, 0.04


def times(name: str, samples: Sequence[Sample], fixed_cost: float, draft: Draft) -> Tags:
    """The model has the first run's task counts and data, and so the times of the runs like it."""
    samples = alike(samples)
    total = mean(sample.total for sample in samples)
    law = laws.Work.inverse(total, len(samples[0].work), fixed_cost)
    own = draft.vertices[name]
    time = f"{draft.declare_for(name, 'work', law.vsl(own))}/${own.tasks}"
    weights, noise = _weights(samples)
    deviation = f"({number(noise)}*{time})"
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


def run_variation(samples: Mapping[str, list[Sample]]) -> float:
    """The spread of the runs' total work. The usual spread weighs as much as two runs."""
    runs = list(zip(*samples.values(), strict=True))
    same = [run for run in runs if all(map(Sample.is_like, run, runs[0]))]
    totals = np.array([sum(sample.total for sample in run) for run in same])
    squares = ((totals / totals.mean() - 1) ** 2).sum() if totals.any() else 0
    return float(np.sqrt((2 * _RUN_NOISE**2 + squares) / (len(totals) + 1)))


def stretched(steps: Floats, count: int) -> Floats:
    """The means of a step function over this many equal parts."""
    edges = np.linspace(0, len(steps), count + 1)
    sums = np.interp(edges, np.arange(len(steps) + 1), np.append(0, steps.cumsum()))
    means: Floats = np.diff(sums) / np.diff(edges)
    return means


def _weights(samples: Sequence[Sample]) -> tuple[Floats, float]:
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

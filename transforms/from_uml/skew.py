"""Keeps an imported vertex's heavy tasks whole under another count.

Weights alone are stretched to the count, which would let more tasks divide one key.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from statistics import fmean, median_low

from tez2gspn.hadoop.laws import Work
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.origin import Origin, VertexOrigin
from tez2gspn.support import limits

_HEAVY = 2  # times the usual task; cold starts and locality stay below that


def usual(times: Sequence[float]) -> float:
    """The lower median, so that one task of two can stand out."""
    return median_low(times)


def excesses(times: Sequence[float]) -> list[float]:
    """What each task takes beyond the usual one if it is heavy, and else 0."""
    common = usual(times)
    return [time - common if time > _HEAVY * common else 0.0 for time in times]


def with_heavy_tasks(vertex: Vertex, origin: Origin, values: Mapping[str, Fraction]) -> Vertex:
    own, logged = origin.vertices[vertex.name], origin.logged
    if not (vertex.weights and own.tasks in logged and own.work in logged and own.work in values):
        return vertex
    count = int(logged[own.tasks])
    # With far more tasks than weights, a heavy weight may stand for many tasks.
    if vertex.tasks == count or count > 2 * len(vertex.weights):
        return vertex
    before, now = _work(own, logged, count), _work(own, values, vertex.tasks)
    growth = now.divisible / before.divisible if before.divisible else 1.0
    scale = before.value(count) / sum(vertex.weights)
    heavy = sorted(scale * excess for excess in excesses(vertex.weights) if excess)
    if own.heavy_key:
        heavy = [growth * seconds for seconds in heavy]
    elif vertex.tasks > count * max(growth, 1) + 0.5:  # more data has more such tasks
        heavy = sorted(heavy * max(round(growth), 1))
    else:
        heavy = []
    if heavy and (total := now.value(vertex.tasks)):
        return _spread(vertex, heavy, total)
    is_regrouped = (
        own.reads_table and {own.tasks, origin.split_min, origin.split_max} & origin.given
    )
    return _without_remainders(vertex) if is_regrouped and own.data else vertex


def _without_remainders(vertex: Vertex) -> Vertex:
    """A group of the splits that were left over is no pattern for other groups."""
    least = usual(vertex.weights) / _HEAVY
    return replace(vertex, weights=tuple(weight for weight in vertex.weights if weight >= least))


def _work(own: VertexOrigin, values: Mapping[str, Fraction], tasks: int) -> Work:
    return Work.inverse(float(values[own.work]), tasks, float(values.get(own.fixed, 0)))


def _spread(vertex: Vertex, heavy: Sequence[float], total: float) -> Vertex:
    """Nobody knows which of the new tasks gets a heavy key, so the last ones do."""
    steps = min(vertex.tasks, limits.WEIGHTS)
    extra = [0.0] * steps
    for number, seconds in enumerate(reversed(heavy)):
        extra[-1 - number % steps] += seconds
    rest = max(total / vertex.tasks - fmean(extra), 1e-6 * extra[-1])
    return replace(vertex, weights=tuple(round((rest + e) / (rest + extra[-1]), 9) for e in extra))

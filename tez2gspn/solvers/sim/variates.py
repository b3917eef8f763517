"""Random numbers. Each transition has a SplitMix64 stream of its own, seeded anew for each job."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tez2gspn.solvers import tables
from tez2gspn.solvers.native.kernels import Record, inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def _ziggurat(
    density: Callable[[float], float], inverse: Callable[[float], float], edge: float, area: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Widths and heights of 256 layers of equal area under a density (Marsaglia and Tsang 2000)."""
    widths = [area / density(edge), edge]
    for _ in range(254):
        widths.append(inverse(density(widths[-1]) + area / widths[-1]))
    return np.array([*widths, 0.0]), np.array([*map(density, widths), 1.0])


_EXP_EDGE, _NORMAL_EDGE = 7.69711747013104972, 3.6541528853610088
_EXP_X, _EXP_Y = _ziggurat(
    lambda x: math.exp(-x), lambda y: -math.log(y), _EXP_EDGE, 3.949659822581572e-3
)
_NORMAL_X, _NORMAL_Y = _ziggurat(
    lambda x: math.exp(-x * x / 2),
    lambda y: math.sqrt(-2 * math.log(y)),
    _NORMAL_EDGE,
    4.92867323399e-3,
)


@inline
def splitmix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * _MIX_1
    z = (z ^ (z >> np.uint64(27))) * _MIX_2
    return z ^ (z >> np.uint64(31))


@inline
def _bits(t: Record) -> np.uint64:
    t.stream += _GOLDEN
    return splitmix(t.stream)


@inline
def _unit(bits: np.uint64) -> float:
    """The top 52 bits as a number strictly between 0 and 1."""
    return float(np.int64(bits >> np.uint64(11) | np.uint64(1)) * 2.0**-53)


@inline
def uniform(t: Record) -> float:
    return _unit(_bits(t))


@inline
def exponential(t: Record) -> float:
    while True:
        bits = _bits(t)
        layer = bits & np.uint64(255)
        above = layer + np.uint64(1)
        x: float = _unit(bits) * _EXP_X[layer]
        if x < _EXP_X[above]:
            return x
        if layer == 0:
            return _EXP_EDGE - math.log(uniform(t))
        if _EXP_Y[layer] + uniform(t) * (_EXP_Y[above] - _EXP_Y[layer]) < math.exp(-x):
            return x


@inline
def _normal(t: Record) -> float:
    while True:
        bits = _bits(t)
        layer = bits & np.uint64(255)
        above = layer + np.uint64(1)
        x: float = (2 * _unit(bits) - 1) * _NORMAL_X[layer]
        if abs(x) < _NORMAL_X[above]:
            return x
        if layer == 0:
            while True:
                beyond = -math.log(uniform(t)) / _NORMAL_EDGE
                if -2 * math.log(uniform(t)) > beyond * beyond:
                    return math.copysign(_NORMAL_EDGE + beyond, x)
        height = _NORMAL_Y[layer] + uniform(t) * (_NORMAL_Y[above] - _NORMAL_Y[layer])
        if height < math.exp(-x * x / 2):
            return x


@inline
def gamma(t: Record, shape: float, scale: float, c: float) -> float:
    """Marsaglia and Tsang's method, with their constant `c`.

    The logarithm of the chance to accept is 3d times what the series of log(1 + y) leaves after
    three terms. A bound on that remainder spares nearly every logarithm.
    """
    d = (shape + 1 if shape < 1 else shape) - 1 / 3
    while True:
        x = _normal(t)
        y = c * x
        root, u = 1 + y, uniform(t)
        v = root * root * root
        if v > 0 and (
            (1 - u) * (root if root < 1 else 1.0) > 0.75 * d * (y * y) * (y * y)
            or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))
        ):
            return d * v * scale * (math.exp(math.log(uniform(t)) / shape) if shape < 1 else 1.0)


@inline
def delay(t: Record) -> float:
    """A draw from any distribution but the exponential."""
    if t.distribution == tables.DETERMINISTIC:
        return float(t.a)
    if t.distribution == tables.GAMMA:
        return gamma(t, t.a, t.b, t.c)
    if t.distribution == tables.UNIFORM:
        return float(t.a + (t.b - t.a) * uniform(t))
    if t.distribution == tables.TRIANGULAR:
        u, width = uniform(t), t.b - t.a
        if u * width < t.c - t.a:
            return float(t.a + math.sqrt(u * width * (t.c - t.a)))
        return float(t.b - math.sqrt((1 - u) * width * (t.b - t.c)))
    while True:
        x: float = t.a + t.b * _normal(t)
        if x >= 0:
            return x

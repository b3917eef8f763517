"""Means with 95 % intervals, in memory that does not grow with the run."""

import math
from dataclasses import replace

import numpy as np

from tez2gspn.solvers.result import Measure
from tez2gspn.solvers.rewards import Floats, measures_of

_ROUNDING = 1e-10  # a spread below this share of the mean is not randomness


def student_t(freedom: int) -> float:
    """The 97.5 % point of Student's t, which is not worth the time that SciPy takes to load.

    Exact up to 4 degrees of freedom, then Fisher's expansion (Abramowitz and Stegun 26.7.5).
    """
    if freedom < 5:
        return (math.nan, 12.706205, 4.302653, 3.182446, 2.776445)[freedom]
    terms = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))


def intervals(values: Floats) -> tuple[Floats, Floats]:
    """The mean of each column of independent rows, and the half-width of its interval."""
    ratios = Ratios()
    ratios.add(values, np.ones(len(values)))
    return ratios.intervals()


def never_sure(measure: Measure, samples: int, size: float) -> Measure:
    """An interval for a measure that can vary, where all of the samples happened to be alike.

    By the rule of three, up to 3 in `samples` may differ. They are taken to differ by `size`.
    """
    is_alike = measure.half_width < 1e-7 * size  # a long clock rounds the times that it measures
    return replace(measure, half_width=3 * size / samples) if is_alike else measure


class Ratios:
    """Estimates E[y] / E[x] for each column of y, from independent blocks.

    `x` has a column for each of y's, or is one for all.
    """

    def __init__(self) -> None:
        self.blocks = 0
        self._guess = self._x = self._xx = self._d = self._dd = self._dx = np.zeros(0)

    def add(self, y: Floats, x: Floats) -> None:
        x = np.broadcast_to(x if x.ndim == 2 else x[:, None], y.shape)
        if not self.blocks:
            # Sums are kept of d = y - guess * x, whose squares do not cancel.
            self._guess = y.sum(axis=0) / np.maximum(x.sum(axis=0), 1e-300)
            self._x = self._xx = self._d = self._dd = self._dx = np.zeros_like(self._guess)
        d = y - x * self._guess
        self.blocks += len(x)
        self._x, self._xx = self._x + x.sum(axis=0), self._xx + (x * x).sum(axis=0)
        self._d = self._d + d.sum(axis=0)
        self._dd = self._dd + (d * d).sum(axis=0)
        self._dx = self._dx + (d * x).sum(axis=0)

    def intervals(self, columns: slice = slice(None)) -> tuple[Floats, Floats]:
        x, n = np.maximum(self._x[columns], 1e-300), self.blocks
        shift = self._d[columns] / x
        means = self._guess[columns] + shift
        squares = self._dd[columns] - 2 * shift * self._dx[columns] + shift**2 * self._xx[columns]
        widths = student_t(n - 1) * np.sqrt(np.maximum(squares, 0) * n / max(n - 1, 1)) / x
        return means, np.where(widths < _ROUNDING * np.abs(means), 0.0, widths)

    def measures(self, columns: slice = slice(None), exact: bool = False) -> list[Measure]:
        means, widths = self.intervals(columns)
        return measures_of(means, None if exact else widths)

"""The distribution of the response time, in memory that does not grow with the run."""

import math

import numpy as np
from numpy.typing import NDArray

_BINS_PER_E = 4096


class Histogram:
    """Counts on a logarithmic scale, 0.02 % to a bin."""

    def __init__(self) -> None:
        self._keys, self._counts = np.zeros(0), np.zeros(0)
        self._pending: list[NDArray[np.float64]] = []
        self._low, self._high = math.inf, 0.0

    def add(self, times: NDArray[np.float64]) -> None:
        self._pending.append(times)
        if sum(map(len, self._pending)) > 2**18:
            self.bins()

    def percentile(self, percent: float) -> float:
        values, counts = self.bins()
        cumulative = np.cumsum(counts)
        return float(values[np.searchsorted(cumulative, percent / 100 * cumulative[-1])])

    def bins(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The middle of each bin that is in use, and its count."""
        if self._pending:
            times, self._pending = np.concatenate(self._pending), []
            self._low, self._high = min(self._low, times.min()), max(self._high, times.max())
            keys = np.rint(np.log(np.maximum(times, 1e-300)) * _BINS_PER_E)
            self._keys, bins = np.unique(np.append(self._keys, keys), return_inverse=True)
            counts = np.bincount(bins, np.append(self._counts, np.ones(len(keys))))
            self._counts = counts.astype(np.float64)
        return np.clip(np.exp(self._keys / _BINS_PER_E), self._low, self._high), self._counts

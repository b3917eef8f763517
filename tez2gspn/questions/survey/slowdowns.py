"""Whether a query's runs have become slower, and since which of them.

The times are split in two where that explains the most. The split counts if the later ones are far
beyond the noise from one run to the next, and the latest is still slow.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tez2gspn.history.run import Floats

LEAST = 0.15  # a share; real queries drift by a tenth from one day to the next
_BEFORE = 3  # runs, to show what is usual
_SURE = 5  # standard errors; of 500 steady queries, hardly one goes that far by chance
_USUAL, _LEAST_NOISE = 0.1, 0.04  # deviations of a time's logarithm: on real Hive, and the least
_WEIGHT = 8  # the runs that a usual deviation counts as
_LONE = 1.5  # times every earlier run, for a single one to count
_LEAST_SECONDS = 2


class Slowdown(NamedTuple):
    """From the run at `since` on, the median is longer `by` this share."""

    since: int
    by: float


def usual_noise(queries: Iterable[Sequence[float]]) -> float:
    """The deviation on this cluster, from the changes between two runs of a query."""
    times = [np.log(seconds) for seconds in queries if len(seconds) > _BEFORE]
    measured = float(np.median([_spread(own) for own in times])) if times else 0
    count = sum(len(own) - 2 for own in times)
    return max((_WEIGHT * _USUAL + count * measured) / (_WEIGHT + count), _LEAST_NOISE)


def slowdown(
    seconds: Sequence[float], noise: float = _USUAL, least: float = LEAST
) -> Slowdown | None:
    """`seconds` are the oldest first."""
    times, count = np.log(seconds), len(seconds)
    if count <= _BEFORE:
        return None
    sizes = np.arange(_BEFORE, count)
    sums = times.cumsum()[_BEFORE - 1 : -1]
    steps = (times.sum() - sums) / (count - sizes) - sums / sizes
    since = int(sizes[np.argmax(steps * np.sqrt(sizes * (count - sizes)))])
    before, after = times[:since], times[since:]
    old, new = float(np.median(before)), float(np.median(after))
    spread = min(_spread(times), 1.48 * np.median(np.abs([*(before - old), *(after - new)])))
    deviation = np.sqrt((_WEIGHT * noise**2 + (count - 2) * spread**2) / (_WEIGHT + count - 2))
    is_sure = new - old > _SURE * deviation * np.sqrt(1 / len(before) + 1 / len(after))
    is_lasting = after[-1] > (old + new) / 2 and (
        len(after) > 1 or new - before.max() > np.log(_LONE)
    )
    by = float(np.expm1(new - old))
    is_large = by >= least and np.exp(new) - np.exp(old) >= _LEAST_SECONDS
    return Slowdown(since, by) if is_sure and is_lasting and is_large else None


def _spread(times: Floats) -> float:
    """The deviation of a run, which one odd night, a step or a steady growth leaves as it is."""
    steps = np.diff(times)
    return 1.05 * float(np.median(np.abs(steps - np.median(steps))))

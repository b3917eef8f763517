"""Finds the first value of one axis that meets the deadlines.

More cores can make a schedule slower, and what one queue gains another loses, so bisection is
never the last word. Where nothing is random, every value before the answer is tried. Otherwise
the fluid engine maps the range, which gives the first guess and shows the dips where an earlier
value might do. A mix has no such map, and is simulated at values over the whole range.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice, pairwise

from tez2gspn.questions.sizing.trials import FAR, Trial, Trials

_NEIGHBOURS = 4
_DIPS, _HOPELESS_DIPS = 24, 3
_COARSE, _FINE = 32, 1024  # values on the fluid engine's map
_SCAN = 12  # values at which a mix is simulated, in its place
_GAP = 64  # values in a row that cannot run, beyond which no neighbour is looked for
_NEAR = 1.05  # random times are hardly ever faster than fixed ones
_GAIN = 0.005  # a smaller one is not followed


def first(trials: Trials) -> tuple[Trial, Trial | None]:
    """The answer, or else the least late value, and the answer's neighbour that misses."""
    search = _LineSearch(trials)
    find = search.in_waves if trials.is_fixed else search.by_trial
    index, checked = find(), None
    while index != checked:  # more runs can turn a close verdict, which moves the answer
        seemed_to_meet = trials.is_fixed or trials.decided((index,)).meets
        answer, checked = trials.in_full((index,)), index
        neighbour = trials.in_full((index - 1,)) if index and answer.meets else None
        if (seemed_to_meet or answer.meets) and not (trials.is_fixed or trials.are_exact):
            index = find()
    return answer, neighbour


class _LineSearch:
    """Works on the numbers of the values."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._count = trials, trials.shape[0]

    def in_waves(self) -> int:
        trials = self._trials
        self._map(_COARSE)
        found = min((i for i, late in self._fluid().items() if late <= 1), default=None)
        if found is not None:  # an answer to fall back on, should time run out
            missed = max((i for i in self._fluid() if i < found), default=-1)
            between = range(missed + 1, found)
            found = missed + 1 + bisect_left(between, True, key=lambda i: trials.guess((i,)).meets)
        hope = max(1, min(self._fluid().values()))
        for index in self._before(found):
            if trials.least((index,))[0] <= hope:
                if (guess := trials.guess((index,))).meets:
                    return index
                hope = min(hope, guess.lateness)
        fluid = self._fluid()
        return min(fluid, key=fluid.__getitem__) if found is None else found

    def by_trial(self) -> int:
        self._map(_COARSE)
        times = [late for late in self._fluid().values() if late < math.inf]
        if not times or any(after > 1.01 * before for before, after in pairwise(times)):
            self._map(_FINE)
        found = next(filter(self._meets, self._guesses()), None)
        found = None if found is None else self._earliest(found)
        if self._trials.are_exact:
            hopeful = (i for i in self._before(found) if self._trials.least((i,))[0] <= 1)
            found = next(filter(self._meets, hopeful), found)
        return self._least_late() if found is None else found

    def _earliest(self, found: int) -> int:
        while True:
            found = self._bisect(found)
            dips = [i for i, late in self._dips() if i < found and late <= _NEAR]
            others = [*islice(self._runnable(found - 1), _NEIGHBOURS), *dips[:_DIPS]]
            earlier = next(filter(self._meets, sorted(others)), None)
            if earlier is None:
                return found
            found = earlier

    def _guesses(self) -> Iterator[int]:
        """The fluid engine's answer, ever further beyond it, its dips, then around the best."""
        last = self._count - 1
        if not self._trials.has_fluid:
            yield from (i for (i,) in self._trials.grid(_SCAN) if self._trials.least((i,))[0] <= 1)
        guess = min((i for i, late in self._fluid().items() if late <= 1), default=last)
        for power in range(last.bit_length() + 1):
            yield next(self._runnable(index := min(guess + 2**power - 1, last)), index)
        dips = enumerate(self._dips()[:_DIPS])
        yield from (i for rank, (i, late) in dips if late <= _NEAR or rank < _HOPELESS_DIPS)
        step = 2 ** max(last.bit_length() - 3, 0)
        while step:
            before = self._lateness(best := self._least_late())
            yield from (i for i in (best - step, best + step) if 0 <= i <= last)
            after = self._lateness(self._least_late())
            if not after < before * (1 - _GAIN):
                step //= 8 if after > FAR and self._trials.has_fluid else 2

    def _bisect(self, meets: int) -> int:
        solved = self._trials.solved.items()
        missed = max((i for (i,), trial in solved if i < meets and not trial.meets), default=-1)
        while meets - missed > 1:
            middle = (missed + meets) // 2
            probe = next(self._runnable(middle), missed)
            if probe > missed and self._meets(probe):
                meets = probe
            else:
                missed = middle
        return meets

    def _dips(self) -> list[tuple[int, float]]:
        """Where the fluid engine's lateness is about to rise, the lowest first."""
        curve = [pair for pair in self._fluid().items() if pair[1] < math.inf]
        edge = [(0, math.inf)]
        steps = zip(edge + curve, curve, curve[1:] + edge, strict=False)
        dips = [here for (_, before), here, (_, after) in steps if before >= here[1] < after]
        return sorted(dips, key=lambda dip: dip[1])

    def _map(self, count: int) -> None:
        for index in self._trials.grid(count) if self._trials.has_fluid else ():
            self._trials.study.options.progress("taking a first guess", index[0] / self._count)
            self._trials.guess(index)

    def _fluid(self) -> dict[int, float]:
        return dict(sorted((i, guess.lateness) for (i,), guess in self._trials.fluid.items()))

    def _before(self, found: int | None) -> Iterator[int]:
        count = self._count if found is None else found
        return (i for (i,) in self._trials.one_by_one(((i,) for i in range(count)), count))

    def _runnable(self, start: int) -> Iterator[int]:
        below = range(start, max(start - _GAP, -1), -1)
        return (i for i in below if self._trials.prepared((i,)).subject)

    def _meets(self, index: int) -> bool:
        return self._trials.decided((index,)).meets

    def _lateness(self, index: int) -> float:
        return self._trials.decided((index,)).lateness

    def _least_late(self) -> int:
        return min(sorted(i for (i,) in self._trials.solved), key=self._lateness)

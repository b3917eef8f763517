"""Finds the cheapest point of a grid that meets the deadlines.

A local search comes first. It starts from a coarse grid, follows the fluid engine where there is
one, and tries each smaller cluster nearby with the other axes tuned anew. Then, where points are
few or nothing is random, every point is tried whose bounds leave it a chance.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from tez2gspn.questions.sizing.trials import FAR, Index, Trial, Trials, spread

_FEW = 100  # points, which are all tried however random
_COARSE, _LINE = 256, 64  # points on the fluid engine's first map, and along one axis
_SCAN = 25  # points at which a mix is simulated, in its place
_MOST_FOLLOWED = 60  # of the fluid engine's suggestions
_HOPE = 0.98  # a suggestion may be this much better than it seems
_GAIN = 0.002  # a smaller one is not followed

_Score = tuple[float, float]
"""The lateness above 1, and the cost. The lower is the better."""


def cheapest(trials: Trials) -> tuple[Trial, bool]:
    """The answer, or else the least late point, and whether no point was left untried."""
    search, count = _GridSearch(trials), math.prod(trials.shape)
    search.locally()
    is_whole = trials.is_fixed or trials.are_exact or count <= _FEW
    if is_whole:
        told = len(trials.warnings)
        search.consider(trials.one_by_one(product(*map(range, trials.shape)), count))
        is_whole = len(trials.warnings) == told
    while True:  # more runs can turn a close verdict, which moves the answer
        answer = trials.in_full(best := search.best())
        if trials.is_fixed or search.best() == best or not trials.solved[search.best()].meets:
            return answer, is_whole


def _score(lateness: float, cost: float) -> _Score:
    return max(lateness, 1), cost


def _rank(trial: Trial) -> tuple[float, ...]:
    """Of equally cheap points, the faster is the better."""
    return max(trial.lateness, 1), float(f"{trial.cost:.11g}"), float(f"{trial.lateness:.11g}")


def _gains(new: _Score, old: _Score) -> bool:
    which = 1 if new[0] == old[0] == 1 else 0
    return new[which] < old[which] * (1 - _GAIN) or new[0] == 1 < old[0]


class _GridSearch:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._axes = trials, range(len(trials.shape))
        self._tried = trials.fluid if trials.is_fixed else trials.solved
        self._record: _Score = math.inf, math.inf

    def best(self) -> Index:
        return min(self._tried, key=lambda index: (_rank(self._tried[index]), index))

    def consider(self, indexes: Iterable[Index]) -> None:
        """Try those that could be better than the best so far."""
        for index in indexes:
            lateness, cost = self._trials.least(index)
            if _score(lateness, cost) <= self._record:
                self._try(index)

    def locally(self) -> None:
        trials, last = self._trials, None
        if trials.has_fluid:
            seeds = sorted(trials.grid(_COARSE), key=lambda index: _rank(trials.guess(index)))
            self._try(seeds[0])
        else:
            self.consider(trials.grid(_SCAN))
        while last is None or _gains(self._record, last):
            last = self._record
            self._follow_the_fluid_engine()
            if trials.has_fluid and self._record[0] > FAR:
                return
            self._descend(self.best(), self._axes)
            for axis, leaner in self._leaner(self.best()) if self._record[0] == 1 else ():
                self._descend(leaner, [other for other in self._axes if other != axis])

    def _try(self, index: Index) -> _Score:
        trials = self._trials
        trial = trials.guess(index) if trials.is_fixed else trials.decided(index)
        if not trials.is_fixed and trial.meets and trial.cost < 1.05 * self._record[1]:
            trial = trials.in_full(index) if not trials.are_exact else trial
        self._record = min(self._record, score := _score(trial.lateness, trial.cost))
        return score

    def _descend(self, here: Index, axes: Sequence[int]) -> None:
        """Compass search: step along each axis, and halve the steps when none gains."""
        score, reach = self._try(here), 0.25
        while True:
            steps = {axis: max(int(reach * self._trials.shape[axis]), 1) for axis in axes}
            around = (p for axis, step in steps.items() for p in self._along(here, axis, step))
            hopeful = (p for p in around if _score(*self._trials.least(p)) < score)
            if better := next((p for p in hopeful if _gains(self._try(p), score)), None):
                here, score = better, self._try(better)
            elif max(steps.values()) == 1:
                return
            else:
                reach /= 2

    def _along(self, here: Index, axis: int, step: int) -> Iterator[Index]:
        for there in (here[axis] - step, here[axis] + step):
            if 0 <= there < self._trials.shape[axis]:
                yield (*here[:axis], there, *here[axis + 1 :])

    def _leaner(self, here: Index) -> Iterator[tuple[int, Index]]:
        """The neighbours whose cluster costs less, each with the axis that leads to it."""
        rate = self._rate(here)
        for axis in self._axes:
            yield from ((axis, p) for p in self._along(here, axis, 1) if self._rate(p) < rate)

    def _rate(self, index: Index) -> float:
        subject = self._trials.prepared(index).subject
        return self._trials.study.rate(subject) if subject else math.inf

    def _follow_the_fluid_engine(self) -> None:
        """Map the lines through the best point and its leaner neighbours, and try what seems good
        once the map is scaled to the nearest point that was simulated."""
        trials = self._trials
        if not trials.has_fluid or trials.is_fixed:
            return
        centres: set[Index] = set()
        for _ in range(_MOST_FOLLOWED):
            if (best := self.best()) not in centres:
                centres.add(best)
                for centre in (best, *(leaner for _, leaner in self._leaner(best))):
                    for axis, total in enumerate(trials.shape):
                        for at in spread(total, _LINE):
                            trials.guess((*centre[:axis], at, *centre[axis + 1 :]))
            score, index = min(self._expectations(), default=(self._record, best))
            is_hopeless = score[0] > max(FAR, _HOPE**2 * self._record[0])
            if (
                is_hopeless
                or not _score(score[0], _HOPE * score[1]) < self._record
                or index == best
            ):
                return
            self._try(index)

    def _expectations(self) -> Iterator[tuple[_Score, Index]]:
        trials = self._trials
        known = [
            (_position(index), trial.lateness / guess.lateness, trial.cost / guess.cost)
            for index, trial in self._tried.items()
            if math.isfinite(trial.lateness + (guess := trials.guess(index)).lateness)
        ] or [(_position(self.best()), 1.0, 1.0)]
        for index, guess in trials.fluid.items():
            if index not in self._tried and math.isfinite(guess.lateness):
                where = _position(index)
                _, later, dearer = min(known, key=lambda each: math.dist(each[0], where))
                yield _score(_HOPE * later * guess.lateness, dearer * guess.cost), index


def _position(index: Index) -> tuple[float, ...]:
    """A step among the small values changes more than one among the large."""
    return tuple(map(math.log1p, index))

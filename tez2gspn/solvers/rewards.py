"""A net's rewards, as linear forms over its marking."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.result import Measure

Floats: TypeAlias = NDArray[np.float64]


class Rewards:
    def __init__(self, net: Net, measures: Measures) -> None:
        index = {place.id: number for number, place in enumerate(net.places)}
        # reduceat cannot sum nothing, so each form has a first term of 0.
        terms = [[(0, 0.0), *((index[p], c) for p, c in r.terms.items())] for r in measures.rewards]
        self._constants = np.array([reward.constant for reward in measures.rewards])
        self._places = np.array([place for some in terms for place, _ in some], np.intp)
        self._coefficients = np.array([factor for some in terms for _, factor in some])
        self._starts = np.cumsum([0, *map(len, terms)])[:-1]

    def integrals(self, areas: Floats, durations: Floats) -> Floats:
        """Each reward's integral over time, for each row of the places' integrals."""
        sums = np.add.reduceat(areas[:, self._places] * self._coefficients, self._starts, axis=1)
        return np.asarray(sums + np.outer(durations, self._constants))


def measures_of(means: Floats, half_widths: Floats | None = None) -> list[Measure]:
    """None of our measures is negative; a difference of sums can be, by a rounding error."""
    widths = np.zeros_like(means) if half_widths is None else half_widths
    cleaned = np.where(means < 0, 0.0, means)
    return [Measure(*pair) for pair in zip(cleaned.tolist(), widths.tolist(), strict=True)]

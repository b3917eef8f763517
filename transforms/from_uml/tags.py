"""Tagged values as numbers and times. One that cannot be read leaves a stand-in and a problem."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.distributions import INSTANT, Distribution
from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.units import COUNT, Dimension
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.profiles.vsl.nfp import Reader
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems

_T = TypeVar("_T")
AS_DRAWN = " as drawn"
"""After the name of a tag that a setting has replaced, the key of the values that it had."""
_SOME_TIME = distributions.Deterministic(1.0)


class Tags:
    """`cv` is the coefficient of variation that every time gets, if any."""

    def __init__(self, reader: Reader, problems: Problems, cv: float | None) -> None:
        self.reader, self.problems, self.cv = reader, problems, cv
        self.unread: set[Value] = set()

    def first(self, tagged: Tagged, tag: str, default: _T, read: Callable[[Value], _T]) -> _T:
        if values := tagged.tags.get(tag):
            with self.problems.noted():
                return read(values[0])
            self.unread.add(values[0])
        return default

    def duration(self, tagged: Tagged, tag: str) -> Distribution:
        time: Distribution = INSTANT
        if values := tagged.tags.get(tag):
            time = _SOME_TIME
            with self.problems.noted():
                time = self.reader.duration(values)
                if drawn := tagged.tags.get(tag + AS_DRAWN):
                    time = self.reader.shaped(time, values[0], drawn)
        return time if self.cv is None else distributions.with_cv(time.mean, self.cv)

    def mean(self, tagged: Tagged, tag: str, default: float) -> float:
        return self.first(tagged, tag, default, lambda value: self.reader.duration([value]).mean)

    def count(
        self,
        tagged: Tagged,
        tag: str,
        default: int,
        least: int = 1,
        most: int = limits.TOKENS,
        dimension: Dimension = COUNT,
    ) -> int:
        return self.first(
            tagged, tag, default, lambda v: self.reader.count(v, least, most, dimension)
        )

    def limit(self, tagged: Tagged, tag: str) -> int | None:
        """As in Tez, 0 or less is no limit."""
        return max(self.count(tagged, tag, 0, least=-limits.TOKENS), 0) or None

    def number(
        self, tagged: Tagged, tag: str, default: Fraction, dimension: Dimension = COUNT
    ) -> Fraction:
        return self.first(tagged, tag, default, lambda value: self.reader.number(value, dimension))

    def within(
        self, tagged: Tagged, tag: str, most: int, dimension: Dimension = COUNT
    ) -> Fraction | None:
        return self.first(tagged, tag, None, lambda v: self.reader.within(v, most, dimension))

    def positive(self, tagged: Tagged, tag: str, dimension: Dimension) -> Fraction:
        return self.first(tagged, tag, Fraction(1), lambda v: self.reader.positive(v, dimension))

    def flag(self, tagged: Tagged, tag: str) -> bool:
        return self.first(tagged, tag, False, self.reader.flag)

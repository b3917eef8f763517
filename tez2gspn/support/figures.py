"""Numbers in sensible units, with no more digits than their interval supports."""

import math
from dataclasses import dataclass
from typing import Protocol


class Interval(Protocol):
    @property
    def mean(self) -> float: ...
    @property
    def half_width(self) -> float: ...


def number(value: float, digits: int = 4) -> str:
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Unit:
    """`digits` is the most that a measure is shown with, however precise it is."""

    name: str
    size: float = 1.0
    digits: int = 5

    def plain(self, value: float, digits: int = 3) -> str:
        return f"{number(value / self.size, digits)} {self.name}".rstrip()

    def rounded(self, value: float) -> str:
        """For a column in which a hundredth of the unit is as good as nothing."""
        return self.plain(round(value / self.size, 2) * self.size)

    def whole(self, value: float) -> str:
        amount = value / self.size
        return f"{'<1' if 1e-6 < amount <= 0.5 else f'{amount:,.0f}'} {self.name}".rstrip()

    def within(self, value: float, error: float) -> str:
        """To the first digit that a relative `error` leaves in doubt, and at most to the third."""
        doubt = abs(value / self.size) * max(error, 0.01)
        return self.plain(round(value / self.size, -_place(doubt)) * self.size, 4)

    def measure(self, m: Interval, digits: int | None = None) -> str:
        """With its interval, unless that is too small to show in the last digit."""
        mean, width, digits = m.mean / self.size, m.half_width / self.size, digits or self.digits
        if not (0 < width < math.inf and 2 * width >= 10.0 ** (_place(mean) + 1 - digits)):
            return self.plain(m.mean, digits)
        # An interval that begins with a 1 gets a second digit.
        decimals = max(0, min(-_place(width / 1.95), digits - 1 - _place(mean)))
        if decimals > 8:
            return f"{mean:.4g} ± {width:.2g} {self.name}".rstrip()
        return f"{mean:,.{decimals}f} ± {width:,.{decimals}f} {self.name}".rstrip()


def _place(value: float) -> int:
    """The power of ten of the first digit."""
    return math.floor(math.log10(abs(value))) if value else 0


PLAIN = Unit("")
PERCENT = Unit("%", 0.01, digits=3)


def time_unit(seconds: float) -> Unit:
    if seconds < 1:
        return Unit("ms", 1e-3)
    if seconds < 1000:
        return Unit("s")
    return Unit("min", 60) if seconds < 10800 else Unit("h", 3600)


def part_of(seconds: float, whole: float) -> str:
    """A time beside a longer one: in that one's unit, unless it is less than one of those."""
    unit = time_unit(whole)
    return (time_unit(max(seconds, 1)) if 1 < unit.size > seconds else unit).rounded(seconds)


def rate_unit(per_second: float) -> Unit:
    if per_second >= 1:
        return Unit("jobs/s")
    return Unit("jobs/min", 1 / 60) if per_second >= 1 / 60 else Unit("jobs/h", 1 / 3600)


def priced(cost: float, price: float, per: str = "a node-hour") -> str:
    """Money has the unit of the price that was given, so that stands beside it."""
    return f"{number(cost, 3)}, at {number(price)} for {per}"


def spelt(seconds: float) -> str:
    """A time within a sentence."""
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."

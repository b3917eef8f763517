"""Numbers in sensible units, with no more digits than their interval supports."""

import math
from dataclasses import dataclass

from tez2gspn.solvers.result import Measure


def number(value: float, digits: int = 4) -> str:
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Unit:
    name: str
    size: float = 1.0

    def plain(self, value: float, digits: int = 3) -> str:
        return f"{number(value / self.size, digits)} {self.name}".rstrip()

    def rounded(self, value: float) -> str:
        """For a column in which a thousandth of the unit is as good as nothing."""
        return self.plain(round(value / self.size, 3) * self.size)

    def measure(self, m: Measure, digits: int = 5) -> str:
        mean, width = m.mean / self.size, m.half_width / self.size
        if not width > 0:
            return self.plain(m.mean, digits)
        decimals = max(0, 1 - math.floor(math.log10(width)))
        if decimals > 8:
            return f"{mean:.4g} ± {width:.2g} {self.name}".rstrip()
        return f"{mean:,.{decimals}f} ± {width:,.{decimals}f} {self.name}".rstrip()


PLAIN = Unit("")
PERCENT = Unit("%", 0.01)


def time_unit(seconds: float) -> Unit:
    if seconds < 1:
        return Unit("ms", 1e-3)
    return Unit("s") if seconds < 1000 else Unit("min", 60) if seconds < 10800 else Unit("h", 3600)


def rate_unit(per_second: float) -> Unit:
    if per_second >= 1:
        return Unit("jobs/s")
    return Unit("jobs/min", 1 / 60) if per_second >= 1 / 60 else Unit("jobs/h", 1 / 3600)

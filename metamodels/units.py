"""Units: MARTE's spellings and those found in real models, in any letter case."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from tez2gspn.metamodels.expressions import DECIMAL_COMMA, ExpressionError, evaluate, parse
from tez2gspn.support.errors import quoted


@dataclass(frozen=True)
class Dimension:
    """`sizes` gives each group of spellings its size; the first spelling is the one advised."""

    name: str
    sizes: Mapping[str, int | Fraction]

    def size(self, unit: str | None) -> Fraction:
        if unit is None:
            return Fraction(1)
        for spellings, size in self.sizes.items():
            if unit.casefold() in spellings.casefold().split():
                return Fraction(size)
        advised = ", ".join(spellings.split()[0] for spellings in self.sizes)
        raise ExpressionError(
            f"{quoted(unit)} is not a unit of {self.name}",
            f"use {advised}" if advised else "leave the unit out",
        )


TIME = Dimension(
    "time",
    {
        "ns nanosecond nanoseconds": Fraction(1, 10**9),
        "us \N{MICRO SIGN}s microsecond microseconds": Fraction(1, 10**6),
        "ms msec millisecond milliseconds": Fraction(1, 1000),
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "hrs h hr hour hours": 3600,
        "day d days": 86400,
    },
)
FREQUENCY = Dimension(
    "frequency", {"Hz": 1, "KHz": 10**3, "MHz": 10**6, "GHz": 10**9, "rpm": Fraction(1, 60)}
)
DATA = Dimension(
    "data size",
    {
        "bit bits": Fraction(1, 2**23),
        "Byte bytes B": Fraction(1, 2**20),
        "KB KiB": Fraction(1, 2**10),
        "MB MiB": 1,
        "GB GiB": 2**10,
        "TB TiB": 2**20,
    },
)
SHARE = Dimension("a fraction", {"% percent": Fraction(1, 100)})
COUNT = Dimension("a plain number", {})
OF_MEASURES = {"response_time": TIME, "throughput": FREQUENCY, "utilization": SHARE}


TYPED = re.compile(r"\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*(%|[^\W\d]*)\s*")
"""A number and any unit, as people type them."""


def seconds_in(text: str) -> Fraction:
    """A time as people type it: `90`, `500ms`, `2 min`."""
    if not TYPED.fullmatch(text):
        remedy = DECIMAL_COMMA if "," in text else "write 90, 90s, 500ms or 2min"
        raise ExpressionError(f"{quoted(text)} is not a time", remedy)
    return amount_in(TIME, text)


def amount_in(dimension: Dimension, text: str) -> Fraction:
    match = TYPED.fullmatch(text)
    number, unit = match.groups() if match else (text, None)
    return evaluate(parse(number), lambda name: None) * dimension.size(unit or None)


def rate_in(text: str) -> Fraction:
    """A rate as people type it, in jobs a second: `0.005`, `18/h`, `0.3/min`."""
    match = re.fullmatch(r"(.*?)\s*(?:jobs?\s*)?(?:/|per\s)\s*([^\W\d]+)\s*", text)
    if not match and re.search(r"\d\s*(?![eE][-+]?\d)[^\W\d]", text):
        raise ExpressionError(f"{quoted(text)} is not a rate", "write 0.005, 18/h or 0.3/min")
    count = evaluate(parse(match[1] if match else text), lambda name: None)
    return count / TIME.size(match[2] if match else None)

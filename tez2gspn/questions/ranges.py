"""The values of an axis as people write them: `8,16,32`, `1:64`, `4:64:4` or `1:64:x2`.

A range is counted before it is listed, so that too many values are refused at once.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from tez2gspn.loading.classes import has_unit
from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.expressions import ExpressionError
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import quoted

Reader = Callable[[str], Fraction]

FORMS = "write 8,16,32 or 1:64 or 4:64:4 or 1:64:x2"


@dataclass(frozen=True)
class Range:
    """Each value is the last plus `step`, or times `factor`. Both ends are included, even where
    the last step is then a shorter one."""

    low: Fraction
    high: Fraction
    step: Fraction = Fraction(1)
    factor: Fraction = Fraction(1)

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise ExpressionError("the range runs downwards", "put its lower end first")
        if self.step < 0 or self.factor < 1 or self.low * self.factor + self.step <= self.low:
            remedy = "add more than 0, or multiply by more than 1"
            raise ExpressionError("the step leads nowhere", remedy)

    @property
    def count(self) -> int:
        if self.step:
            return math.ceil((self.high - self.low) / self.step) + 1
        return math.ceil(math.log(self.high / self.low) / math.log1p(self.factor - 1)) + 1

    def __iter__(self) -> Iterator[Fraction]:
        if self.step:
            unit = math.lcm(self.low.denominator, self.step.denominator)
            first, step = int(self.low * unit), int(self.step * unit)
            yield from (Fraction(first + n * step, unit) for n in range(self.count - 1))
        else:
            value = self.low
            while value < self.high:
                yield value
                value = expressions.bounded(value * self.factor)
        yield self.high


def items_of(text: str) -> list[str]:
    return text.strip().removeprefix("{").removesuffix("}").split(",")


def number_in(text: str, with_unit: Reader | None, remedy: str = FORMS) -> Fraction:
    """`with_unit` reads the value, where that is a time, a rate or a size."""
    if with_unit:
        return with_unit(text)
    if not text.strip() or has_unit(text):
        raise ExpressionError(f"{quoted(text)} is not a plain number", remedy)
    return variables.constant(expressions.parse(text))


def range_of(item: str, with_unit: Reader | None) -> Range:
    def number(part: str) -> Fraction:
        if re.fullmatch(r"\s*0\d\d\s*", part):  # the tail of 1,000
            fault = f"{part.strip()} is no value of its own"
            raise ExpressionError(fault, expressions.DECIMAL_COMMA)
        return number_in(part, with_unit)

    match item.split(":"):
        case [one]:
            return Range(value := number(one), value)
        case [low, high]:
            ends = number(low), number(high)
            if "/" in high and has_unit(high):  # a rate goes in steps of its own unit
                unit = number("1/" + high.rpartition("/")[2])
                return Range(*ends, unit * _last_place(*(end / unit for end in ends)))
            return Range(*ends, _last_place(*ends))
        case [low, high, step] if step.strip().startswith("x"):
            return Range(number(low), number(high), Fraction(0), number(step.strip()[1:]))
        case [low, high, step]:
            return Range(number(low), number(high), number(step))
    raise ExpressionError("a range has too many parts", FORMS)


def _last_place(*numbers: Fraction) -> Fraction:
    """1 for whole numbers, 0.01 for 0.25."""
    places = (Fraction(1, 10**power) for power in range(19))
    return next((p for p in places if all(n % p == 0 for n in numbers)), Fraction(1))

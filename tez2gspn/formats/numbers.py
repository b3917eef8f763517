"""Numbers as text that reads back to the same bits."""

from decimal import Context, Decimal
from fractions import Fraction


def text(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def rate(mean: float) -> str:
    """1 / mean, with the digits that it takes for the inverse to be `mean` again."""
    short = text(1 / mean)
    if float(1 / Fraction(short)) == mean:
        return short
    return str(Context(prec=20).divide(Decimal(1), Decimal(mean))).lower()


def positional(number: str) -> str:
    """The same number with no exponent."""
    return format(Decimal(number), "f")

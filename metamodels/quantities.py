"""Times, counts and names as a program gives them, checked and turned into plain values."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, TypeVar

from tez2gspn.metamodels import units
from tez2gspn.metamodels.expressions import ExpressionError
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Source, quoted
from tez2gspn.support.names import printable

_T = TypeVar("_T")


def settle(frozen: object, **fields: object) -> None:
    """Store the checked fields of a frozen dataclass, from its `__post_init__`."""
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)


def with_fields(frozen: _T, **fields: object) -> _T:
    """A copy with fields that are known to be in order, which spares checking it all again."""
    copy = object.__new__(type(frozen))
    for name in frozen.__dataclass_fields__:  # type: ignore[attr-defined]
        object.__setattr__(copy, name, fields[name] if name in fields else getattr(frozen, name))
    return copy


def number(
    value: Any,
    what: str,
    source: Source = NOWHERE,
    least: float = 0,
    most: float = limits.MAGNITUDE,
) -> float:
    if not (_is_number(value) and least <= value <= most):
        raise _wrong(value, what, source, f"give a number from {least:g} to {most:g}")
    return float(value)


def count(
    value: Any, what: str, source: Source = NOWHERE, least: int = 1, most: int = limits.TOKENS
) -> int:
    if not (_is_number(value) and least <= value <= most and value == int(value)):
        raise _wrong(value, what, source, f"give a whole number from {least} to {most:,}")
    return int(value)


def fraction(value: Any, what: str, source: Source = NOWHERE, most: int = 1) -> Fraction:
    """An exact share. A float is taken as it is written, so 0.1 is a tenth."""
    if type(value) is Fraction and 0 <= value.numerator <= most * value.denominator:
        return value
    number(value, what, source, most=most)
    return value if isinstance(value, Fraction) else Fraction(str(value))


def seconds(value: Any, what: str = "the time", source: Source = NOWHERE) -> float:
    """A time: a number of seconds, or a text such as "90", "500ms" or "3min"."""
    if isinstance(value, str):
        value = _typed(units.seconds_in, value, what, source)
    if not (_is_number(value) and 0 <= value <= limits.MAGNITUDE):
        raise _wrong(value, what, source, 'give seconds, or a text such as "3min"')
    return float(value)


def rate(value: Any, what: str) -> Any:
    """A text such as "18/h" as jobs a second. Anything else is left for the caller to check."""
    return _typed(units.rate_in, value, what, NOWHERE) if isinstance(value, str) else value


def _typed(read: Callable[[str], Fraction], text: str, what: str, source: Source) -> float:
    try:
        return float(read(text))
    except ExpressionError as error:
        raise source.error(f"{what}: {error.fault}", error.remedy) from None


def name(value: Any, what: str, may_be_empty: bool = False) -> str:
    if not (isinstance(value, str) and (may_be_empty or value.strip())):
        raise _wrong(value, what, NOWHERE, "give a text")
    return printable(" ".join(value.split()))


def flag(value: Any, what: str, source: Source = NOWHERE) -> bool:
    if isinstance(value, Iterable) or value not in (True, False):
        raise _wrong(value, what, source, "give True or False")
    return bool(value)


def place(source: Any, element: str) -> Source:
    """Where messages about an element point: at its source, or else at its name."""
    at = one(source, Source, "source")
    return at if at.element else Source(at.file, at.line, element)


def one(value: Any, kind: type[_T], what: str, source: Source = NOWHERE) -> _T:
    if not isinstance(value, kind):
        raise _wrong(value, what, source, f"give a {kind.__name__}")
    return value


def several(values: Any, kind: type[_T], what: str, source: Source = NOWHERE) -> tuple[_T, ...]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise _wrong(values, what, source, "give a list")
    return tuple(one(value, kind, f"one of the {what}", source) for value in values)


def _is_number(value: object) -> bool:
    return type(value) in (int, float) or (isinstance(value, Real) and not isinstance(value, bool))


def _wrong(value: object, what: str, source: Source, remedy: str) -> Exception:
    shown = quoted(value) if isinstance(value, str) else quoted(str(value))[1:-1]
    return source.error(f"{what} cannot be {shown}", remedy)

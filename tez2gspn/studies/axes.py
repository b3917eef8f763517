"""What a study varies: a variable or a workload option, and the values to give it."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.expressions import ExpressionError, Settings
from tez2gspn.metamodels.units import seconds_in
from tez2gspn.profiles.vsl import variables
from tez2gspn.studies.loading import Loaded
from tez2gspn.support import errors, limits
from tez2gspn.support.errors import Source, quoted, suggest

OPTIONS = ("users", "think", "arrival-rate", "cv")
_FORMS = "write 8,16,32 or 1:64 or 4:64:4 or 1:64:x2"


def _source() -> Source:
    return Source(errors.option("vary"))


@dataclass(frozen=True)
class Axis:
    """`option` is the field of `Overrides` that it sets; None for a variable."""

    name: str
    values: tuple[Fraction, ...]
    option: str | None = None


def axes_of(loaded: Loaded, settings: Settings, wanted: Mapping[str, str]) -> tuple[Axis, ...]:
    """An empty text stands for the declared range, and nothing at all for every such range."""
    model = loaded.model
    declared = {
        name: tuple(dict.fromkeys(values))
        for name, value in variables.layered(model.declared, loaded.beside, settings).items()
        if (values := variables.choices(value))
    }
    if not wanted and not declared:
        known = model.variable_names or ["users"]
        raise Source(str(loaded.path)).error(
            "nothing is varied, and the model declares no range",
            f"name a variable and its values, such as {errors.option('vary', {known[0]: '1:16'})}",
        )
    axes = []
    for name, text in (wanted or dict.fromkeys(declared, "")).items():
        # A name is the model's variable if it has one. Only an option has units.
        is_variable = name in model.variable_names and not (name == "think" and _has_unit(text))
        if not is_variable and name.replace("_", "-") not in OPTIONS:
            choices = [*model.variable_names, *OPTIONS]
            raise _source().error(f"no variable is named {name}", suggest(name, choices))
        if not text and name not in declared:
            raise _source().error(f"{name} has no values", f"after {name}=, {_FORMS}")
        option = None if is_variable else name.replace("-", "_")
        with _reading(name, text):
            axes.append(
                Axis(name, _values(text, option == "think") if text else declared[name], option)
            )
    if math.prod(len(axis.values) for axis in axes) > limits.POINTS:
        raise _source().error(*_too_many().args)
    return tuple(axes)


def spelt(value: Fraction) -> str:
    return str(variables.as_number(value))


@contextmanager
def _reading(name: str, text: str) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        raise _source().error(f"{name} {quoted(text)}: {error.fault}", error.remedy) from None


def _values(text: str, is_time: bool) -> tuple[Fraction, ...]:
    def number(part: str) -> Fraction:
        if re.fullmatch(r"\s*0\d\d\s*", part):  # the tail of 1,000
            raise ExpressionError(
                f"{part.strip()} is no value of its own", expressions.DECIMAL_COMMA
            )
        if is_time:
            return seconds_in(part)
        if not part.strip() or _has_unit(part):
            raise ExpressionError(f"{quoted(part)} is not a plain number", _FORMS)
        return variables.constant(expressions.parse(part))

    values: dict[Fraction, None] = {}
    for item in text.strip().removeprefix("{").removesuffix("}").split(","):
        match item.split(":"):
            case [one]:
                values[number(one)] = None
            case [low, high]:
                ends = number(low), number(high)
                values |= dict.fromkeys(_steps(*ends, _last_place(*ends)))
            case [low, high, step] if step.strip().startswith("x"):
                factor = number(step.strip()[1:])
                values |= dict.fromkeys(_steps(number(low), number(high), Fraction(0), factor))
            case [low, high, step]:
                values |= dict.fromkeys(_steps(number(low), number(high), number(step)))
            case _:
                raise ExpressionError("a range has too many parts", _FORMS)
    return tuple(values)


def _steps(
    low: Fraction, high: Fraction, step: Fraction, factor: Fraction | int = 1
) -> Iterator[Fraction]:
    """Both ends are included, even where the last step is then a shorter one."""
    if low > high:
        raise ExpressionError("the range runs downwards", "put its lower end first")
    if step < 0 or factor < 1 or low * factor + step <= low:
        raise ExpressionError(
            "the step leads nowhere", "add more than 0, or multiply by more than 1"
        )
    if step and (high - low) / step > limits.POINTS:
        raise _too_many()
    while low < high:
        yield low
        low = expressions.bounded(low * factor) if factor > 1 else low + step
    yield high


def _last_place(*numbers: Fraction) -> Fraction:
    """1 for whole numbers, 0.01 for 0.25."""
    places = (Fraction(1, 10**power) for power in range(19))
    return next((p for p in places if all(n % p == 0 for n in numbers)), Fraction(1))


def _has_unit(text: str) -> bool:
    return bool(re.search(r"\d\s*(?![eE][-+]?\d)[^\W\d]", text))


def _too_many() -> ExpressionError:
    return ExpressionError(f"there are more than {limits.POINTS:,} points", "take larger steps")

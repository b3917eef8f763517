"""What a study varies: a variable, a workload or a queue's setting, and the values to give it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

from tez2gspn.metamodels.expressions import ExpressionError, Settings, Value
from tez2gspn.profiles.vsl import variables
from tez2gspn.studies.loading import Loaded
from tez2gspn.studies.mixes import classes
from tez2gspn.studies.mixes.loading import LoadedMix
from tez2gspn.studies.ranges import FORMS, Range, items_of, range_of
from tez2gspn.support import errors, limits
from tez2gspn.support.errors import Source, quoted, suggest

OPTIONS = ("users", "think", "arrival-rate", "cv")

Level = Fraction | str
"""One value of an axis. It is a word for a class's queue and for a queue's ordering."""


def _source() -> Source:
    return Source(errors.option("vary"))


@dataclass(frozen=True)
class Axis:
    """`option` is the field of `Overrides` that it sets; None for a setting."""

    name: str
    values: tuple[Level, ...]
    option: str | None = None

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.values[0], str)


def spelt(value: Level) -> str:
    return str(plain(value))


def plain(value: Level) -> float | str:
    return value if isinstance(value, str) else variables.as_number(value)


def words_in(name: str, text: str) -> list[str]:
    """The values, if the name is one that takes words in a mix."""
    owner, _, key = name.rpartition(".")
    takes_words = key == "queue" or (key == "ordering" and owner.startswith("queue."))
    return [item.strip() for item in items_of(text) if takes_words and item.strip()]


def axes_of(
    loaded: Loaded | LoadedMix, settings: Settings, wanted: Mapping[str, str]
) -> tuple[Axis, ...]:
    """An empty text stands for the declared range, and nothing at all for every such range."""
    declared = {
        name: [Range(each, each) for each in values]
        for name, value in variables.layered(loaded.values, settings).items()
        if (values := variables.choices(value))
    }
    if not wanted and not declared:
        known = loaded.model.variable_names if isinstance(loaded, Loaded) else loaded.names({})
        example = errors.option("vary", {next(iter(known), "users"): "1:16"})
        raise Source(loaded.label).error(
            "nothing is varied, and the model declares no range",
            f"name a variable and its values, such as {example}",
        )
    wanted = wanted or dict.fromkeys(declared, "")
    options = {name: _option(loaded, settings, name, text) for name, text in wanted.items()}
    parts: dict[str, list[Range] | list[str]] = {}
    for name, text in wanted.items():
        if not text and name not in declared:
            raise _source().error(f"{name} has no values", f"after {name}=, {FORMS}")
        is_time = options[name] == "think" or _is_time_in_mix(loaded, name, text)
        with _reading(name, text):
            words = words_in(name, text) if isinstance(loaded, LoadedMix) else []
            items = (range_of(item, is_time) for item in items_of(text))
            parts[name] = words or (list(items) if text else declared[name])
    counts = (sum(p.count if isinstance(p, Range) else 1 for p in each) for each in parts.values())
    if math.prod(counts) > limits.POINTS:
        raise _source().error(f"there are more than {limits.POINTS:,} points", "take larger steps")
    return tuple(
        Axis(name, _listed(name, wanted[name], parts[name]), options[name]) for name in wanted
    )


def _listed(name: str, text: str, parts: list[Range] | list[str]) -> tuple[Level, ...]:
    with _reading(name, text):
        values: list[Level] = []
        for part in parts:
            values += [part] if isinstance(part, str) else list(part)
        return tuple(dict.fromkeys(values) if len(parts) > 1 else values)


def _option(loaded: Loaded | LoadedMix, settings: Settings, name: str, text: str) -> str | None:
    """Check the name. It is the model's variable if that has one; only an option has units."""
    if isinstance(loaded, LoadedMix):
        if name == "cv" and name not in loaded.names(settings):
            return name
        loaded.require_known({**settings, name: Value("", name, _source())})
        return None
    known = loaded.model.variable_names
    if name in known and not (name == "think" and classes.has_unit(text)):
        return None
    if name.replace("_", "-") in OPTIONS:
        return name.replace("-", "_")
    if "." in name:
        remedy = f"add {errors.option('together', True)}"
        raise _source().error(f"{name} is a setting of a mix of jobs", remedy)
    raise _source().error(f"no variable is named {name}", suggest(name, [*known, *OPTIONS]))


def _is_time_in_mix(loaded: Loaded | LoadedMix, name: str, text: str) -> bool:
    key = name.rpartition(".")[2]
    return isinstance(loaded, LoadedMix) and key in classes.TIMES and classes.has_unit(text)


@contextmanager
def _reading(name: str, text: str) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        raise _source().error(f"{name} {quoted(text)}: {error.fault}", error.remedy) from None

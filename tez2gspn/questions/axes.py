"""What a study varies: a variable, a workload or a queue's setting, and the values to give it."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from tez2gspn.loading import arguments, classes
from tez2gspn.loading.setup import OPTIONS, Setup
from tez2gspn.metamodels.expressions import ExpressionError, Settings, Value
from tez2gspn.metamodels.units import TIME, amount_in
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions.ranges import FORMS, Range, Reader, items_of, range_of
from tez2gspn.support import errors, limits
from tez2gspn.support.errors import Source, nearest, quoted
from tez2gspn.transforms.from_uml.retagging import DIMENSIONS, TAGS, WORDS

Vary = Mapping[str, str | float | Iterable[float | str]]
Level = Fraction | str
"""One value of an axis. It is a word for a class's queue and for a queue's ordering."""
LABEL = "#"
"""Starts the name of a column of cases that sets nothing."""


def _source() -> Source:
    return Source(errors.option("vary"))


@dataclass(frozen=True)
class Axis:
    """`option` is the field of `Overrides` that it sets; None for a setting.

    `per` is the unit of time in which a rate was typed.
    """

    name: str
    values: tuple[Level, ...]
    option: str | None = None
    per: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}, /{self.per}" if self.per else self.name

    def as_typed(self, value: Level) -> Level:
        return value * TIME.size(self.per) if self.per and not isinstance(value, str) else value

    def shown(self, value: Level) -> str:
        return shown(self.as_typed(value)) + (f"/{self.per}" if self.per else "")

    @property
    def is_numeric(self) -> bool:
        return not any(isinstance(value, str) for value in self.values)


def shown(value: Level) -> str:
    """For a reader, who has no use for the sixteenth digit."""
    number = plain(value)
    return f"{number:.6g}" if isinstance(number, float) else str(number)


def spelt(value: Level) -> str:
    return str(plain(value))


def plain(value: Level) -> float | str:
    return value if isinstance(value, str) else variables.as_number(value)


def words_in(text: str) -> list[str]:
    return [item.strip() for item in items_of(text) if item.strip()]


def takes_words(setup: Setup, name: str) -> bool:
    owner, _, key = name.rpartition(".")
    of_a_mix = key in classes.WORDS or (key == "ordering" and owner.startswith("queue."))
    return (is_like_a_tag(name) and key in WORDS) or (of_a_mix and "" not in setup.classes)


def is_like_a_tag(name: str) -> bool:
    return "." in name and name.rpartition(".")[2] in TAGS


def unit_reader(name: str, text: str) -> Reader | None:
    """How to read the values of a name, where they can have units."""
    key = name.rpartition(".")[2]
    if is_like_a_tag(name) and key in DIMENSIONS:
        return partial(amount_in, DIMENSIONS[key])
    return classes.WITH_UNITS.get(key.replace("_", "-")) if classes.has_unit(text) else None


def axes_of(setup: Setup, settings: Settings, wanted: Mapping[str, str]) -> tuple[Axis, ...]:
    """An empty text stands for the declared range, and nothing at all for every such range."""
    declared = {
        name: [Range(each, each) for each in values]
        for name, value in variables.layered(setup.values, settings).items()
        if not name.endswith((".taskWeights", ".crowding")) and (values := variables.choices(value))
    }
    if not wanted and not declared:
        example = errors.option("vary", {next(iter(setup.names({})), "users"): "1:16"})
        raise Source(setup.label).error(
            "nothing is varied, and the model declares no range",
            f"name a variable and its values, such as {example}",
        )
    wanted = wanted or dict.fromkeys(declared, "")
    options = {
        name: checked(setup, settings, name, text, _source()) for name, text in wanted.items()
    }
    parts: dict[str, list[Range] | list[str]] = {}
    for name, text in wanted.items():
        if not text and name not in declared:
            raise _source().error(f"{name} has no values", f"after {name}=, {FORMS}")
        with _reading(name, text):
            words = words_in(text) if takes_words(setup, name) else []
            items = (range_of(item, unit_reader(name, text)) for item in items_of(text))
            parts[name] = words or (list(items) if text else declared[name])
    counts = (sum(p.count if isinstance(p, Range) else 1 for p in each) for each in parts.values())
    if math.prod(counts) > limits.POINTS:
        raise _source().error(f"there are more than {limits.POINTS:,} points", "take larger steps")
    return tuple(
        Axis(name, _listed(name, text, parts[name]), options[name], per(name, text))
        for name, text in wanted.items()
    )


def per(name: str, text: str) -> str:
    unit = re.search(r"/\s*([^\W\d]+)\s*$", text)
    return unit[1] if unit and classes.needs_option(name.rpartition(".")[2], text) else ""


def _listed(name: str, text: str, parts: list[Range] | list[str]) -> tuple[Level, ...]:
    with _reading(name, text):
        values: list[Level] = []
        for part in parts:
            values += [part] if isinstance(part, str) else list(part)
        return tuple(dict.fromkeys(values) if len(parts) > 1 else values)


def checked(setup: Setup, settings: Settings, name: str, text: str, source: Source) -> str | None:
    """Check the name, and give the option that it stands for, if any."""
    if found := setup.option_for(name, text):
        return found
    known = setup.names(settings)
    is_known = name in known or name.replace("_", "-") in known
    if not is_known and "." not in name and (meant := nearest(name, OPTIONS, cutoff=0.8)):
        remedy = f"did you mean {meant.replace('_', '-')}?"
        raise source.error(f"no variable is named {name}", remedy)
    setup.require_known(setup.untagged({**settings, name: Value("", name, source)}))
    return None


@contextmanager
def _reading(name: str, text: str) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        raise _source().error(f"{name} {quoted(text)}: {error.fault}", error.remedy) from None


def as_texts(vary: Any) -> dict[str, str]:
    """The values of each name, written as on the command line."""
    if vary is None:
        return {}
    if not hasattr(vary, "items") or not all(isinstance(name, str) for name, _ in vary.items()):
        raise arguments.wrong("vary", vary, 'give values by name, as in {"cores": range(1, 65)}')
    return {
        name.strip().removeprefix("$").replace(".$", "."): _as_text(name, values)
        for name, values in vary.items()
    }


def _as_text(name: str, values: Any) -> str:
    if isinstance(values, str):
        return values.strip()
    if isinstance(values, range) and values and values.step > 0:
        return f"{values[0]}:{values[-1]}:{values.step}"
    items = list(islice(values, limits.POINTS + 1)) if isinstance(values, Iterable) else [values]
    if not 0 < len(items) <= limits.POINTS:
        raise _source().error(
            f"{name} has {'too many' if items else 'no'} values", f"give 1 to {limits.POINTS:,}"
        )
    return ",".join(str(int(item) if isinstance(item, bool) else item) for item in items)

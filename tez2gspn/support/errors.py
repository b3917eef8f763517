"""Errors and warnings that read like a compiler's: file, line, element, fault, remedy."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class Source:
    """Where something was written. `id` is the element's `xmi:id`."""

    file: str = ""
    line: int | None = None
    element: str = ""
    id: str = ""

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (position, self.element) if part)

    def says(self, fault: str, remedy: str = "") -> "Message":
        return Message(self, fault, remedy)

    def error(self, fault: str, remedy: str) -> "Tez2GspnError":
        return Tez2GspnError(self.says(fault, remedy))


NOWHERE = Source()


class Message(str):
    """The text of one error or warning, which keeps its `place`, `fault` and `remedy` as fields."""

    place: Source
    fault: str
    remedy: str

    def __new__(cls, place: Source, fault: str, remedy: str = "") -> Self:
        text = (f"{place}: " if str(place) else "") + fault + (f"; {remedy}" if remedy else "")
        message = super().__new__(cls, text)
        message.place, message.fault, message.remedy = place, fault, remedy
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.place, self.fault, self.remedy


class Tez2GspnError(Exception):
    """Bad input, or a question with no answer.

    `args` holds one message for each problem. Each has a `place` (with `file`, `line` and
    `element`), a `fault` and a `remedy`, and the error's own three are those of the first.
    """

    args: tuple[Message, ...]

    def __init__(self, *messages: str) -> None:
        super().__init__(*(m if isinstance(m, Message) else NOWHERE.says(m) for m in messages))

    def __str__(self) -> str:
        return "\n".join(self.args)

    @property
    def place(self) -> Source:
        return self.args[0].place

    @property
    def fault(self) -> str:
        return self.args[0].fault

    @property
    def remedy(self) -> str:
        return self.args[0].remedy


class Problems:
    """Gathers errors and warnings, so that one pass can report them all."""

    def __init__(self, errors: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
        # Dicts as ordered sets: a default that many vertices share is reported once.
        self.errors = dict.fromkeys(errors)
        self.warnings = dict.fromkeys(warnings)

    def error(self, source: Source, fault: str, remedy: str) -> None:
        self.errors[source.says(fault, remedy)] = None

    def add_errors(self, messages: Iterable[str]) -> None:
        self.errors.update(dict.fromkeys(messages))

    def warn(self, source: Source, fault: str, remedy: str = "") -> None:
        self.warnings[source.says(fault, remedy)] = None

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note an error raised in the block, and go on after it."""
        try:
            yield
        except Tez2GspnError as error:
            self.add_errors(error.args)

    def raise_any(self) -> None:
        if self.errors:
            raise Tez2GspnError(*self.errors)


Spelling = Callable[[str, object], str]
"""Writes an option, by its name in the API, with a value or with None."""


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


SPELLING: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)
"""How messages write an option. The command line puts its flags here."""


def option(name: str, value: object = None) -> str:
    """An option as the reader of a message would type it. Never call this at import time."""
    return SPELLING.get()(name, value)


def require_within(
    name: str, value: object, least: float, most: float, whole: bool = False
) -> None:
    """Check the value of an option, which may be left out as None."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else None
    fits = number is not None and least <= number <= most and (not whole or number.is_integer())
    if value is not None and not fits:
        kind = "a whole number" if whole else "a number"
        shown = value if isinstance(value, Real) else repr(value)
        raise NOWHERE.error(
            f"{option(name)} cannot be {shown}", f"give {kind} from {least:g} to {most:g}"
        )


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.5) -> str | None:
    folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that does not exist."""
    choices = list(choices)
    if match := nearest(word, choices):
        return f"did you mean {match}?"
    return f"use one of {listed(choices)}" if choices else "remove it"


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def quoted(text: str, most: int = 60) -> str:
    """A user's text, short enough for a message."""
    text = " ".join(text.split())
    return f"'{text}'" if len(text) <= most else f"'{text[:most]}...'"

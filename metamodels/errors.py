"""Errors and warnings that read like a compiler's: file, line, element, fault, remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches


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

    def says(self, fault: str, remedy: str = "") -> str:
        return (f"{self}: " if str(self) else "") + fault + (f"; {remedy}" if remedy else "")

    def error(self, fault: str, remedy: str) -> "Tez2GspnError":
        return Tez2GspnError(self.says(fault, remedy))


NOWHERE = Source()


class Tez2GspnError(Exception):
    """Bad input, or a question with no answer. `args` holds one message for each problem."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class Problems:
    """Gathers errors and warnings, so that one pass can report them all."""

    def __init__(self, errors: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
        # Dicts as ordered sets: a default that many vertices share is reported once.
        self.errors = dict.fromkeys(errors)
        self.warnings = dict.fromkeys(warnings)

    def error(self, source: Source, fault: str, remedy: str) -> None:
        self.errors[source.says(fault, remedy)] = None

    def warn(self, source: Source, fault: str, remedy: str = "") -> None:
        self.warnings[source.says(fault, remedy)] = None

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note an error raised in the block, and go on after it."""
        try:
            yield
        except Tez2GspnError as error:
            self.errors.update(dict.fromkeys(error.args))

    def raise_any(self) -> None:
        if self.errors:
            raise Tez2GspnError(*self.errors)


def require_within(
    name: str, value: float | None, least: float, most: float, whole: bool = False
) -> None:
    """Check an option that may be left out."""
    if value is not None and not (least <= value <= most and (not whole or value == int(value))):
        kind = "a whole number" if whole else "a number"
        raise NOWHERE.error(f"{name} cannot be {value}", f"give {kind} from {least:g} to {most:g}")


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

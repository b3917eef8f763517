"""Results go to standard output; warnings, errors and progress to standard error."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from tez2gspn.support.names import printable

if TYPE_CHECKING:
    from tez2gspn.report.document import Document
    from tez2gspn.solvers.options import Progress

_MOST_MESSAGES = 200


def show(document: "Document") -> None:
    from rich.console import Console

    from tez2gspn.report.terminal import render

    # Off a terminal nothing is wrapped, so that lines can be searched.
    terminal = sys.stdout.isatty()
    console = Console(width=None if terminal else 10_000, force_terminal=terminal, highlight=False)
    with console.capture() as capture:
        for part in render(document):
            console.print(part)
    click.echo("\n".join(text.rstrip(" ") for text in capture.get().splitlines()))


def wrote(page: object) -> None:
    if page:
        note(f"Wrote {page}.")


def say(text: str) -> None:
    click.echo(printable(text))


def emit(entries: Mapping[str, Any]) -> None:
    from tez2gspn.questions.records import json_line

    click.echo(json_line(entries))


def warn(messages: Iterable[str]) -> None:
    _tell([f"warning: {message}" for message in messages], "yellow")


def note(message: str) -> None:
    _tell([message], "cyan")


def fail(messages: Iterable[str]) -> None:
    _tell(list(messages), "red")


def _tell(messages: list[str], colour: str) -> None:
    if len(messages) > _MOST_MESSAGES:
        messages[_MOST_MESSAGES:] = [f"and {len(messages) - _MOST_MESSAGES:,} more"]
    for message in messages:
        follows = message.startswith(("  ", "Next:"))
        click.secho(printable(message), fg=None if follows else colour, file=sys.stderr)


@contextmanager
def progress() -> Iterator["Progress"]:
    """A bar that appears once the work turns out to be long, and goes when it ends."""
    if not sys.stderr.isatty():
        yield lambda what, done: None
        return
    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    task, began = display.add_task("", total=None), monotonic()

    def update(what: str, done: float | None) -> None:
        display.update(task, description=what, total=None if done is None else 1, completed=done)
        if done is None or monotonic() - began > 0.3:
            display.start()

    try:
        yield update
    finally:
        if display.live.is_started:
            display.stop()


_FLAGS = {"values": "set"}


def as_flag(name: str, value: object) -> str:
    """An option of the API as it is typed here."""
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {shlex.quote(f'{key}={entry}')}" for key, entry in value.items())
    return flag if value is None or value is True else f"{flag} {value}"

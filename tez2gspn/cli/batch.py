"""Telling of failures. In a command with many inputs, one that fails does not stop the rest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tez2gspn.api.batch import Batch, Entry
from tez2gspn.api.inputs import for_a_terminal
from tez2gspn.cli import console
from tez2gspn.support.errors import Tez2GspnError


def report_failure(label: Path | str, error: Tez2GspnError, as_json: bool) -> None:
    messages = for_a_terminal(error)
    console.fail(messages)
    if as_json:
        console.emit({"model": str(label), "error": "\n".join(messages)})


@contextmanager
def alone(label: Path | str, as_json: bool) -> Iterator[None]:
    """A command on one input fails as a batch of one does."""
    try:
        yield
    except Tez2GspnError as error:
        report_failure(label, error, as_json)
        raise click.exceptions.Exit(1) from None


def each(batch: Batch, work: Callable[[Entry], None], as_json: bool) -> None:
    """Do the work for every entry, then exit with status 1 if any failed."""
    console.warn(batch.warnings)
    failures = 0
    for entry in batch.entries:
        try:
            work(entry)
        except Tez2GspnError as error:
            report_failure(entry.label, error, as_json)
            failures += 1
    if failures and batch.several:
        console.fail([f"{failures} of {len(batch.entries)} failed"])
    if failures:
        raise click.exceptions.Exit(1)

"""Telling of failures. In a command with many inputs, one that fails does not stop the rest."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from tez2gspn.cli import console
from tez2gspn.loading.batch import Batch, Entry
from tez2gspn.loading.members import LackingValuesError
from tez2gspn.questions.parameters import places
from tez2gspn.support.errors import Message, Source, Tez2GspnError, listed


def for_a_terminal(error: Tez2GspnError) -> Sequence[str]:
    """The error's messages. Variables with no value become a table, with what to type next."""
    return _missing(error) if isinstance(error, LackingValuesError) else error.args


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


class Warnings:
    """Tells a warning for the first input that has it, and names the others at the end."""

    def __init__(self) -> None:
        self._having: dict[tuple[str, str], dict[Entry, None]] = {}

    def tell(self, entry: Entry, warnings: Iterable[str]) -> None:
        new = []
        for text in warnings:
            key = (text.fault, text.remedy) if isinstance(text, Message) else (text, "")
            (having := self._having.setdefault(key, {}))[entry] = None
            new += [text] * (len(having) == 1)
        console.warn(new)

    def close(self) -> None:
        console.warn(
            f"likewise {listed(entry.label for entry in others)}: {fault}"
            for (fault, _), (_, *others) in self._having.items()
            if others
        )


def each(
    batch: Batch,
    work: Callable[[Entry], None],
    as_json: bool,
    close: Callable[[], None] = lambda: None,
) -> None:
    """Do the work for every entry, then exit with status 1 if any failed."""
    console.warn(batch.warnings)
    failures = 0
    for entry in batch.entries:
        try:
            work(entry)
        except Tez2GspnError as error:
            report_failure(entry.label, error, as_json)
            failures += 1
    close()
    if failures and batch.several:
        console.fail([f"{failures} of {len(batch.entries)} failed"])
    if failures:
        raise click.exceptions.Exit(1)


def _missing(error: LackingValuesError) -> list[str]:
    """The variables that have no value, where each is used, and what to type next."""
    uses, width = error.uses, max(map(len, error.uses))
    first = next(iter(uses.values()))[0].source
    lines: list[str]
    if len(uses) == 1:
        lines = [first.says(f"${next(iter(uses))} has no value", "give it one")]
    else:
        source = Source(", ".join(map(str, error.models)))
        lines = [source.says(f"{len(uses)} variables have no value", "give each a value")]
    lines += [f"  ${name:<{width}}  {places(values)}" for name, values in uses.items()]
    return [*error.others, *lines, *_next_step(error)]


def _next_step(error: LackingValuesError) -> list[str]:
    names, models = list(error.uses), shlex.join(map(str, error.models))
    sets = " ".join(f"--set {shlex.quote(f'{name}=NUMBER')}" for name in names)
    write = "Next: write a parameter file, fill it in, and run this command again"
    if error.together:
        if len(names) <= 3:
            return [f"Next: add {sets}"]
        return [f"{write} with --params.", f"  tez2gspn params {models} --together > mix.toml"]
    sidecar = error.models[0].with_suffix(".params.toml")
    if len(names) <= 3:
        return ["Next:", f"  tez2gspn {models} {sets}"]
    if sidecar.exists():
        return [f"Next: put their values in {sidecar}, and run this command again."]
    return [f"{write}.", f"  tez2gspn params {models} > {shlex.quote(str(sidecar))}"]

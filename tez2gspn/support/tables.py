"""Rows: grouping them, and writing them as CSV in which text stays text."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from tez2gspn.support.names import printable

_Row = TypeVar("_Row")
_Key = TypeVar("_Key")


def grouped(rows: Iterable[_Row], key: Callable[[_Row], _Key]) -> dict[_Key, list[_Row]]:
    groups: dict[_Key, list[_Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula; some also split cells at `;`."""
    text = printable(text).replace(";", ",")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def lines(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(rows)
    return stream.getvalue().encode()


def csv_of(rows: Sequence[Mapping[str, object]]) -> bytes:
    """With the keys of the first row as its header."""
    cells = ([inert(v) if isinstance(v, str) else v for v in row.values()] for row in rows)
    return lines([list(rows[0]), *cells])

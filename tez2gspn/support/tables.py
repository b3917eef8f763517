"""Writes CSV in which text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from tez2gspn.support.names import printable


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

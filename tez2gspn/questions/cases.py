"""A table of cases to solve: a CSV file with a column for each name, and a row for each case."""

import csv
import io
from pathlib import Path

from tez2gspn.loading.setup import Setup
from tez2gspn.metamodels.expressions import ExpressionError, Settings
from tez2gspn.questions import axes
from tez2gspn.questions.axes import LABEL, Axis, Level
from tez2gspn.questions.ranges import number_in
from tez2gspn.support import limits
from tez2gspn.support.errors import Source, Tez2GspnError, quoted
from tez2gspn.support.figures import counted
from tez2gspn.support.reading import read_text


def read_cases(
    path: Path, setup: Setup, settings: Settings
) -> tuple[tuple[Axis, ...], tuple[tuple[Level, ...], ...]]:
    """An axis for each column, and the rows."""
    (at, header), *rows = _rows(path)
    names = [name.removeprefix("$") for name in header]
    if not all(names) or len(set(names)) < len(names):
        raise at.error("a column has no name of its own", "name each variable once in this line")
    for source, cells in rows:
        if len(cells) != len(names):
            fault = (
                f"the row has {counted(len(cells), 'cell')}, for {counted(len(names), 'column')}"
            )
            raise source.error(fault, "give each a value, with a point for decimals")
    found, columns = [], []
    for number, name in enumerate(names):
        texts = [(source, cells[number]) for source, cells in rows]
        column: list[Level] = [text for _, text in texts]
        option = None
        if not name.startswith(LABEL):
            try:
                option = axes.checked(setup, settings, name, texts[0][1], at)
            except Tez2GspnError as error:
                remedy = f"{error.remedy} (a column that only labels the cases starts with {LABEL})"
                raise at.error(error.fault, remedy) from None
            column = [_level(setup, name, text, source) for source, text in texts]
        found.append(Axis(name, tuple(dict.fromkeys(column)), option, axes.per(name, texts[0][1])))
        columns.append(column)
    return tuple(found), tuple(zip(*columns, strict=True))


def _level(setup: Setup, name: str, text: str, source: Source) -> Level:
    if not text:
        raise source.error(f"{name} has no value", "fill in every cell")
    if axes.takes_words(setup, name) or ("." in name and text.endswith((")", "}"))):
        return text
    try:
        return number_in(text, axes.unit_reader(name, text), "give one number")
    except ExpressionError as error:
        raise source.error(f"{name} {quoted(text)}: {error.fault}", error.remedy) from None


def _rows(path: Path) -> list[tuple[Source, list[str]]]:
    """A spreadsheet may part its cells by semicolons or tabs, and say so in a line `sep=;`.

    It may also leave rows and last columns empty.
    """
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(Source(str(path), reader.line_num), [c.strip() for c in row]) for row in reader]
    except csv.Error:
        raise Source(str(path), reader.line_num).error(
            "this is not CSV", "save it as that"
        ) from None
    rows = [(source, cells) for source, cells in rows if any(cells) and cells[0] != "sep="]
    while rows and not any(cells[-1] for _, cells in rows):
        rows = [(source, cells[:-1]) for source, cells in rows]
    if not 1 < len(rows) <= limits.POINTS + 1:
        remedy = f"write a line of names, and then 1 to {limits.POINTS:,} lines of values"
        raise Source(str(path)).error(
            f"the table has {'too many' if rows[1:] else 'no'} cases", remedy
        )
    return rows

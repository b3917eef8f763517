"""A sweep's CSV file. Each row is written as it comes, so the file is also what resumes it."""

import csv
import io
import math
import os
from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from tez2gspn.profiles.vsl import variables
from tez2gspn.studies.axes import spelt
from tez2gspn.studies.study import Point, Study
from tez2gspn.studies.sweep import Row, columns
from tez2gspn.support.errors import Source, option
from tez2gspn.support.files import unwritable, write_whole
from tez2gspn.support.names import printable
from tez2gspn.support.reading import read_bytes, unreadable


def _afresh() -> str:
    return f"leave out {option('resume')} to start afresh, or name another file"


class Journal:
    """`rows` holds the points of the study that the file had already."""

    def __init__(self, path: Path, study: Study, resume: bool) -> None:
        self._path, self._columns, self._inputs = path, columns(study), _fingerprint(study)
        names = [axis.name for axis in study.axes]
        self._header = [*names, *map(printable, self._columns), "error", "inputs"]
        self.rows: dict[Point, Row] = {}
        kept = self._read(study) if resume and os.path.isfile(path) else []
        # Until there is a row to write, a file that is to be replaced stays as it is.
        self._first: bytes | None = _lines([self._header, *kept])

    def add(self, row: Row) -> None:
        figures = (row.figures.get(name, math.nan) for name in self._columns)
        cells = ["" if math.isnan(figure) else repr(figure) for figure in figures]
        line = _lines([[*map(spelt, row.point), *cells, _inert(row.error), self._inputs]])
        if self._first:
            write_whole({self._path: self._first + line})
            self._first = None
            return
        try:
            with self._path.open("ab") as stream:
                stream.write(line)
        except OSError as error:
            raise unwritable(self._path, error) from None

    def _read(self, study: Study) -> list[list[str]]:
        try:
            text = self._path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise unreadable(self._path, error) from None
        source, width = Source(str(self._path), 1), len(study.axes)
        try:
            header, *lines = list(filter(any, csv.reader(io.StringIO(text)))) or [[]]
        except csv.Error:
            raise source.error("this is no CSV file", _afresh()) from None
        if header != self._header and (lines or not ",".join(self._header).startswith(text)):
            raise source.error("its columns are not those of this sweep", _afresh())
        if lines and not text.endswith("\n") and lines[-1][-1] != self._inputs:
            lines.pop()  # cut short as it was written
        points = {tuple(map(spelt, point)): point for point in study.points()}
        kept = []
        for number, cells in enumerate(lines, 2):
            source = replace(source, line=number)
            if len(cells) != len(header) or cells[-1] != self._inputs:
                raise source.error("this row is from another model or other options", _afresh())
            try:
                pairs = zip(self._columns, cells[width:], strict=False)
                figures = {name: float(cell) for name, cell in pairs if cell}
            except ValueError:
                raise source.error("this row has text in place of a number", _afresh()) from None
            point, reason = points.get(tuple(cells[:width])), cells[-2]
            if point and "raise --max-" in reason:  # it may fare better this time
                continue
            kept.append(cells)
            if point:
                self.rows[point] = Row(point, figures if cells[width] else {}, reason)
        return kept


_OVERRIDES = ("cv", "with_am", "users", "think", "arrival_rate")  # as in the first release


def _fingerprint(study: Study) -> str:
    """Of all that decides a row's numbers, so that two sweeps are never mixed in one file."""
    loaded, options = study.loaded, study.options
    settings = variables.layered(loaded.beside, study.settings)
    inputs = (
        loaded.model.scenario.name,
        sorted((name, value.text) for name, value in settings.items()),
        sorted(item for item in vars(study.overrides).items() if item[0] in _OVERRIDES),
        (study.engine, study.unfold, options.precision, options.runs, options.seed),
    )
    # The letter keeps a spreadsheet from taking it for a number.
    return "x" + blake2b(read_bytes(loaded.path) + repr(inputs).encode(), digest_size=6).hexdigest()


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula; some also split cells at `;`."""
    text = printable(text).replace(";", ",")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _lines(rows: Iterable[list[str]]) -> bytes:
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(rows)
    return stream.getvalue().encode()

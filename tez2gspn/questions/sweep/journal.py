"""A sweep's CSV file. Each row is written as it comes, so the file is also what resumes it."""

import csv
import io
import math
import os
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from tez2gspn.loading.mix import MixSetup
from tez2gspn.loading.setup import Setup
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions.axes import Level, spelt
from tez2gspn.questions.study import Point, Study
from tez2gspn.questions.sweep.rows import Row, columns
from tez2gspn.support import tables
from tez2gspn.support.errors import Source, Tez2GspnError, option
from tez2gspn.support.files import unwritable, write_whole
from tez2gspn.support.names import printable
from tez2gspn.support.reading import read_bytes, unreadable


def _afresh() -> str:
    return f"leave out {option('resume')} to start afresh, or name another file"


class Journal:
    """`rows` holds the points of the study that the file had already.

    The last cell of a row is a hash of its inputs. Where the clock ended its simulation, `@` and
    the time limit follow.
    """

    def __init__(self, path: Path, study: Study, resume: bool) -> None:
        self._path, self._columns, self._inputs = path, columns(study), _fingerprint(study)
        names = [tables.inert(axis.name) for axis in study.axes]
        self._header = [*names, *map(printable, self._columns), "error", "inputs"]
        self.rows: dict[Point, Row] = {}
        kept = self._read(study) if resume and os.path.isfile(path) else []
        # Until there is a row to write, a file that is to be replaced stays as it is.
        self._first: bytes | None = tables.lines([self._header, *kept])

    @property
    def warnings(self) -> list[str]:
        """On the rows that are kept although the clock ended their simulation."""
        limits = [row.ended_after for row in self.rows.values() if row.ended_after]
        if not limits:
            return []
        fault = f"time ran out at {len(limits):,} of its points, with the interval reached by then"
        remedy = f"raise {option('max_seconds')} above {max(limits):g} to solve them again"
        return [Source(str(self._path)).says(fault, remedy)]

    def add(self, row: Row) -> None:
        figures = (row.figures.get(name, math.nan) for name in self._columns)
        cells = ["" if math.isnan(figure) else repr(figure) for figure in figures]
        inputs = self._inputs + (f"@{row.ended_after!r}" if row.ended_after else "")
        line = tables.lines([[*map(_cell, row.point), *cells, tables.inert(row.error), inputs]])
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
        points = {tuple(map(_cell, point)): point for point in study.points()}
        kept = []
        for number, cells in enumerate(lines, 2):
            source = replace(source, line=number)
            inputs, _, limit = cells[-1].partition("@")
            if len(cells) != len(header) or inputs != self._inputs:
                raise source.error("this row is from another model or other options", _afresh())
            try:
                pairs = zip(self._columns, cells[width:], strict=False)
                figures = {name: float(cell) for name, cell in pairs if cell}
                ended_after = float(limit) if limit else None
            except ValueError:
                raise source.error("this row has text in place of a number", _afresh()) from None
            if point := points.get(tuple(cells[:width])):
                row = Row(point, figures if cells[width] else {}, cells[-2], ended_after)
                if _may_fare_better(study, row):
                    continue
                self.rows[point] = row
            kept.append(cells)
        return kept


def _may_fare_better(study: Study, row: Row) -> bool:
    """Whether a limit of the engine, which may since have been raised, can have decided the row."""
    options = study.options
    if row.ended_after:
        return row.ended_after < options.max_seconds
    if not row.figures:
        try:
            study.subject(row.point)
        except Tez2GspnError:
            return False
        return True
    # Release 1.0.0 did not mark a simulation that the clock ended, but its figures tell.
    width = row.figures.get("half_width", math.inf)
    if width == 0 or "response_time" not in row.figures:
        return False
    if options.runs:
        return row.figures.get("runs", 0) < options.runs
    return width > 1.001 * options.precision * row.figures["response_time"]


_OVERRIDES = ("cv", "with_am", "users", "think", "arrival_rate")  # as in the first release


def _fingerprint(study: Study) -> str:
    """Of all that decides a row's numbers, so that two sweeps are never mixed in one file."""
    setup, options, job = study.setup, study.options, study.setup.classes.get("")
    beside = setup.beside if isinstance(setup, MixSetup) else setup.classes[""].beside
    settings = variables.layered(beside, study.settings)
    inputs: tuple[object, ...] = (
        job.model.scenario.name if job else _classes(setup),
        sorted((name, value.text) for name, value in settings.items()),
        sorted(item for item in vars(study.overrides).items() if item[0] in _OVERRIDES),
        (study.engine, study.unfold, options.precision, options.runs, options.seed),
        *([study.price] if study.price else []),
    )
    fitted = {m.path: repr(m.logs.sketch).encode() for m in setup.classes.values() if m.logs}
    fitted |= setup.digests
    files = b"".join(fitted.get(path) or read_bytes(path) for path in setup.paths)
    # The letter keeps a spreadsheet from taking it for a number.
    return "x" + blake2b(files + repr(inputs).encode(), digest_size=6).hexdigest()


def _classes(setup: Setup) -> list[object]:
    return [
        (name, member.model.scenario.name, sorted((k, v.text) for k, v in member.beside.items()))
        for name, member in setup.classes.items()
    ]


def _cell(value: Level) -> str:
    return tables.inert(value) if isinstance(value, str) else spelt(value)

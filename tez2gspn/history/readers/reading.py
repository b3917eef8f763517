"""From paths to runs: finds the files, unpacks them, and gives each to its format's reader."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tez2gspn.history.readers import jhist, jobconf, protobuf, simple, timeline, yarn_logs
from tez2gspn.history.readers.assembly import assemble
from tez2gspn.history.readers.notes import Notes
from tez2gspn.history.readers.unpacking import LogFile, decompressed, is_packed, members
from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems, Source, Tez2GspnError
from tez2gspn.support.files import head_of
from tez2gspn.support.reading import unreadable

FORMATS = simple, timeline, protobuf, jhist, jobconf
"""Each has a `NAME`, `recognizes(head)` and `read(file, notes, problems)`."""

_BESIDE = {protobuf.NAME: protobuf.beside, jhist.NAME: jobconf.beside}
STANDARD_INPUT = "-"
_WHERE = (
    "give Tez's history.txt or protobuf files, the output of yarn logs, the Tez UI's download, "
    "JSON from the Timeline server, or a .jhist file"
)


def read_runs(paths: Sequence[str | Path], problems: Problems | None = None) -> list[Run]:
    """The runs in these files, folders and archives, or on standard input for `-`.

    A file that is no log, or is damaged, is passed over with a warning unless it is the only one.
    """
    reading = _Reading(problems or Problems())
    for path in map(Path, paths):
        if str(path) == STANDARD_INPUT:
            reading.file(LogFile.of("standard input", sys.stdin.buffer))
        elif os.path.isdir(path):
            reading.folder(path)
        elif len(paths) > 1 and os.path.isfile(path):
            reading.paths([path])
        else:
            reading.path(path)
    reading.settings_beside()
    return assemble(reading.notes, reading.problems)


def looks_like_a_log(path: Path) -> bool:
    if os.path.isdir(path):
        return any(os.path.exists(path / name) for name in ("dag.json", "dag_data"))
    head = head_of(path, 4096)
    return is_packed(head) or any(
        one.recognizes(head) for one in (*FORMATS, yarn_logs) if one is not jobconf
    )


def _is_clutter(name: str) -> bool:
    """Hadoop's checksums and macOS's notes on files, of which a copy has one for each file."""
    return bool(re.fullmatch(r"\..*\.crc|\._.*|\.DS_Store", Path(name).name))


class _Reading:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.notes: list[Notes] = []
        self._seen: set[Path] = set()

    def folder(self, folder: Path) -> None:
        self.paths(path for path in folder.rglob("*") if not _is_clutter(path.name))

    def path(self, path: Path) -> None:
        self._seen.add(path)
        try:
            with path.open("rb") as stream:
                self.file(LogFile.of(str(path), stream))
        except OSError as error:
            raise unreadable(path, error) from None

    def file(self, file: LogFile) -> None:
        source = Source(file.name)
        if Path(file.name).name.startswith("error."):
            raise source.error("the Tez UI could not download this part", "download it again")
        file = decompressed(file, self.problems)
        if inside := members(file, self.problems):
            self._members(inside)
        elif reader := next((one for one in FORMATS if one.recognizes(file.head)), None):
            reader.read(file, notes := Notes(file.name, reader.NAME), self.problems)
            self.notes.append(notes)
        elif yarn_logs.recognizes(file.head):
            self._members(yarn_logs.members(file, self.problems))
        elif file.head.strip():
            raise source.error("the file is no Tez history log, nor one of MapReduce", _WHERE)
        else:
            raise source.error("the log is empty", _WHERE)

    def settings_beside(self) -> None:
        """Two formats keep a run's settings in another file, which need not have been named."""
        known = {key for one in self.notes for key, app in one.applications.items() if app.settings}
        for notes in list(self.notes):
            for run in notes.runs.values():
                if run.application in known or not os.path.isfile(notes.file):
                    continue
                known.add(run.application)
                if beside := _BESIDE.get(notes.format):
                    self.paths(beside(Path(notes.file), run.application))

    def paths(self, paths: Iterable[Path]) -> None:
        for path in sorted(paths):
            if os.path.isfile(path) and path not in self._seen:
                with self._passing_over(str(path)):
                    self.path(path)

    def _members(self, files: Iterable[LogFile]) -> None:
        for file in files:
            if not _is_clutter(file.name):
                with self._passing_over(file.name):
                    self.file(file)

    @contextmanager
    def _passing_over(self, name: str) -> Iterator[None]:
        """A fault of this file costs only this file. One of the archive around it is passed up."""
        before = len(self.notes)
        try:
            yield
        except Tez2GspnError as error:
            if not error.place.file.startswith(name):
                raise
            del self.notes[before:]
            self.problems.warn(error.place, f"{error.fault}, so it is passed over")

"""From paths to runs: finds the files, unpacks them, and gives each to its format's reader."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tez2gspn.history.readers import simple, timeline
from tez2gspn.history.readers.assembly import assemble
from tez2gspn.history.readers.notes import Notes
from tez2gspn.history.readers.unpacking import LogFile, decompressed, is_packed, members
from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems, Source, Tez2GspnError
from tez2gspn.support.files import head_of
from tez2gspn.support.reading import unreadable

FORMATS = simple, timeline
"""Each has `recognizes(head)` and `read(file, notes, problems)`. The first to recognize reads."""

STANDARD_INPUT = "-"
_WHERE = (
    "give Tez's history.txt or protobuf files, the output of yarn logs, the Tez UI's download, "
    "JSON from the Timeline server, or a .jhist file"
)


def read_runs(paths: Iterable[str | Path], problems: Problems | None = None) -> list[Run]:
    """The runs in these files, folders and archives, or on standard input for `-`.

    A path that cannot be read is an error. A file inside one is passed over with a warning.
    """
    reading = _Reading(problems or Problems())
    for path in map(Path, paths):
        if str(path) == STANDARD_INPUT:
            reading.file(LogFile.of("standard input", sys.stdin.buffer))
        elif os.path.isdir(path):
            reading.folder(path)
        else:
            reading.path(path)
    return assemble(reading.notes, reading.problems)


def looks_like_a_log(path: Path) -> bool:
    if os.path.isdir(path):
        return any(os.path.exists(path / name) for name in ("dag.json", "dag_data"))
    head = head_of(path, 4096)
    return is_packed(head) or any(reader.recognizes(head) for reader in FORMATS)


class _Reading:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.notes: list[Notes] = []

    def folder(self, folder: Path) -> None:
        for path in sorted(folder.rglob("*")):
            if os.path.isfile(path) and not path.is_symlink():
                with self._passing_over(str(path)):
                    self.path(path)

    def path(self, path: Path) -> None:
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
            for member in inside:
                with self._passing_over(member.name):
                    self.file(member)
        elif reader := next((one for one in FORMATS if one.recognizes(file.head)), None):
            reader.read(file, notes := Notes(file.name), self.problems)
            self.notes.append(notes)
        elif file.head.strip():
            raise source.error("the file is no Tez history log, nor one of MapReduce", _WHERE)
        else:
            raise source.error("the log is empty", _WHERE)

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

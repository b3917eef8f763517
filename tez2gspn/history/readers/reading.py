"""From paths to runs: finds the files, unpacks them, and gives each to its format's reader."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tez2gspn.history.readers import jhist, jobconf, protobuf, yarn_logs
from tez2gspn.history.readers.assembly import Queries, assemble
from tez2gspn.history.readers.notes import NoLog, NoLogError, Notes, shown
from tez2gspn.history.readers.recognizing import FORMATS
from tez2gspn.history.readers.unpacking import LogFile, Member, decompressed, lone_returns, members
from tez2gspn.history.run import Run
from tez2gspn.support.errors import NOWHERE, Problems, Source, Tez2GspnError, listed
from tez2gspn.support.reading import unreadable

_STANDARD_INPUT = "-"
_BESIDE = {protobuf.NAME: protobuf.beside, jhist.NAME: jobconf.beside}
_FAILED_DOWNLOAD = re.compile(r"error\.(application|dag|vertices|task)")
# Hadoop's checksums and macOS's notes on files, of which a copy has one for each file.
_CLUTTER = re.compile(r"\..*\.crc|\._.*|\.DS_Store")
_MOST_WARNINGS = 10  # of files that are no logs; a folder of containers' logs has thousands


def read_runs(
    paths: Sequence[str | Path], problems: Problems | None = None, queries: Queries | None = None
) -> list[Run]:
    """The runs in these files, folders and archives, or on standard input for `-`.

    A file that is no log, or is damaged, is passed over with a warning unless it is the only one.
    `queries` are those of files that were read before.
    """
    problems = problems or Problems()
    return assemble(read_notes(paths, problems), problems, queries or {})


def read_notes(paths: Sequence[str | Path], problems: Problems) -> list[Notes]:
    reading = _Reading(problems)
    for path in map(Path, paths):
        if str(path) == _STANDARD_INPUT:
            reading.standard_input()
        elif os.path.isdir(path):
            reading.folder(path)
        elif len(paths) > 1 and os.path.isfile(path):
            reading.paths([path])
        else:
            reading.path(path)
    reading.settings_beside()
    reading.name_foreign_files()
    return reading.notes


def files_below(folder: Path, unlisted: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """Without clutter. `unlisted` hears of each folder that cannot be read."""
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=unlisted, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link may lead back to a folder above it
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        yield from (Path(parent, name) for name in sorted(files) if not _CLUTTER.fullmatch(name))


def source_of(path: str | Path) -> Source:
    """How messages name the log at this path."""
    return Source("standard input" if str(path) == _STANDARD_INPUT else shown(str(path)))


def _has_lone_returns(head: bytes) -> bool:
    """For the formats that are told by their lines. Simple history's first may outrun the head."""
    lines = head.replace(b"\r", b"\n")
    is_log = jhist.recognizes(lines) or yarn_logs.recognizes(lines)
    return is_log and b"\r" in head and b"\n" not in head


class _Reading:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.notes: list[Notes] = []
        self._foreign: list[NoLogError] = []
        self._paths: dict[str, Path] = {}  # of the files on disk, by the names that are shown
        self._seen: set[str] = set()

    def standard_input(self) -> None:
        source = source_of(_STANDARD_INPUT)
        if sys.stdin is None or sys.stdin.isatty():
            raise source.error("no log is piped in", "type: yarn logs ... | tez2gspn import -")
        self._file(LogFile.of(source.file, sys.stdin.buffer))

    def folder(self, folder: Path) -> None:
        def unlisted(error: OSError) -> None:
            with self._passing_over(error.filename):
                raise unreadable(Path(error.filename), error)

        self.paths(files_below(folder, unlisted))

    def paths(self, paths: Iterable[Path]) -> None:
        for path in filter(self._is_new, paths):
            with self._passing_over(name := shown(str(path))):
                if os.path.exists(path) and not os.path.isfile(path):  # a pipe would never end
                    raise NoLogError.of(name, "this is no plain file")
                self.path(path)

    def path(self, path: Path) -> None:
        self._paths[name := shown(str(path))] = path
        try:
            with path.open("rb") as stream:
                self._file(LogFile.of(name, stream))
        except OSError as error:
            raise unreadable(Path(name), error) from None

    def settings_beside(self) -> None:
        """Two formats keep a run's settings in another file, which need not have been named."""
        known = {key for one in self.notes for key, app in one.applications.items() if app.settings}
        for notes in list(self.notes):
            if (beside := _BESIDE.get(notes.format)) and (path := self._paths.get(notes.file)):
                for application in {run.application for run in notes.runs.values()} - known:
                    known.add(application)
                    self.paths(sorted(beside(path, application)))

    def name_foreign_files(self) -> None:
        if len(self._foreign) > _MOST_WARNINGS:
            names = listed((error.place.file for error in self._foreign), _MOST_WARNINGS)
            fault = f"{len(self._foreign):,} files are no history logs, and are passed over"
            told = [NoLog(NOWHERE, f"{fault}: {names}")]
            told[0].files = len(self._foreign)
        else:
            told = [NoLog(e.place, f"{e.fault}, so it is passed over") for e in self._foreign]
        self.problems.warnings |= dict.fromkeys(told)

    def _is_new(self, path: str | Path) -> bool:
        is_new = (real := os.path.realpath(path)) not in self._seen
        self._seen.add(real)
        return is_new

    def _file(self, file: LogFile) -> None:
        if _FAILED_DOWNLOAD.match(Path(file.name).name):
            fault = "the Tez UI could not download this part"
            raise Source(file.name).error(fault, "download it again")
        file = decompressed(file, self.problems)
        if inside := members(file, self.problems):
            self._members(file, inside)
        elif _has_lone_returns(file.head):
            raise lone_returns(file.name)
        elif reader := next((one for one in FORMATS if one.recognizes(file.head)), None):
            reader.read(file, notes := Notes(file.name, reader.NAME), self.problems)
            self.notes.append(notes)
        elif yarn_logs.recognizes(file.head):
            self._members(file, yarn_logs.members(file))
        elif file.head.strip():
            raise NoLogError.of(file.name)
        else:
            raise NoLogError.of(file.name, "the log is empty")

    def _members(self, archive: LogFile, inside: Iterable[Member]) -> None:
        for own_name, chunks in inside:
            if not _CLUTTER.fullmatch(Path(own_name).name):
                with self._passing_over(name := archive.name_of(own_name)):
                    self._file(archive.inner(name, chunks))

    @contextmanager
    def _passing_over(self, name: str) -> Iterator[None]:
        """A fault of this file costs only this file. One of the archive around it is passed up."""
        before = len(self.notes)
        try:
            yield
        except NoLogError as error:
            self._foreign.append(error)
        except Tez2GspnError as error:
            if not error.place.file.startswith(name):
                raise
            del self.notes[before:]
            self.problems.warn(error.place, f"{error.fault}, so it is passed over", error.remedy)

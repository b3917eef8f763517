"""The JSON records of a log, one at a time, from whatever holds them."""

import gzip
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source
from tez2gspn.support.files import head_of
from tez2gspn.support.reading import unreadable

Record = dict[str, Any]

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_FIRST_KEY = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{(\s*)"([\w-]+)"\s*:\s*(.)')
_ENTITY_KEYS = (b"entity", b"entityid", b"entitytype", b"events", b"otherinfo", b"relatedentities")
_WHERE = "give Tez's history.txt file, the Tez UI's download, or JSON from the Timeline server"


def looks_like_a_log(path: Path) -> bool:
    if os.path.isdir(path):
        return os.path.isfile(path / "dag.json")
    head = head_of(path, 200)
    return head.startswith((_GZIP, _ZIP)) or bool(_FIRST_KEY.match(head))


class Records:
    """`cut_short` gathers the places where a file stops in the middle of a record."""

    def __init__(self, problems: Problems) -> None:
        self.cut_short: list[Source] = []
        self._problems = problems
        self._unpacked = 0

    def of(self, path: Path) -> Iterator[tuple[Source, Record]]:
        try:
            if not path.is_dir():
                with path.open("rb") as stream:
                    yield from self._file(stream, str(path), named=True)
                return
            for file in sorted(f for f in path.rglob("*") if f.is_file() and not f.is_symlink()):
                with file.open("rb") as stream:
                    yield from self._file(stream, str(file), named=False)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, RuntimeError, ValueError):
            raise Source(str(path)).error(
                "the archive is damaged or encrypted", "fetch it again"
            ) from None
        except OSError as error:
            raise unreadable(path, error) from None

    def _file(
        self, stream: IO[bytes], name: str, named: bool, depth: int = 0
    ) -> Iterator[tuple[Source, Record]]:
        """A file that was not `named` may be something else, such as a note in the folder."""
        if os.path.basename(name).startswith("error."):  # noqa: PTH119
            self._problems.warn(Source(name), "the Tez UI could not download this part")
            return
        reader = io.BufferedReader(_Metered(stream, self, name))
        head = reader.peek(4096)
        first = _FIRST_KEY.match(head)
        if head.startswith(_GZIP) and depth < 2:
            yield from self._file(gzip.GzipFile(fileobj=reader), name, named, depth + 1)  # type: ignore[arg-type]
        elif head.startswith(_ZIP) and depth == 0:
            with zipfile.ZipFile(stream) as archive:
                self.count(0, name, sum(entry.file_size for entry in archive.infolist()))
                for entry in archive.infolist():
                    with archive.open(entry) as member:
                        yield from self._file(member, f"{name}/{entry.filename}", False, depth + 1)
        elif first and first[2].lower() in _ENTITY_KEYS and b"\n" not in first[1]:
            yield from self._simple_history(reader, name)
        elif first:
            yield from self._document(reader, Source(name), first[2].decode())
        elif named:
            fault = "the file is no Tez history log" if head.strip() else "the log is empty"
            is_protobuf = head.startswith(b"SEQ")
            fault = "protobuf history is not supported" if is_protobuf else fault
            raise Source(name, 1).error(fault, _WHERE)

    def count(self, size: int, name: str, expected: int = 0) -> None:
        self._unpacked += size
        if max(self._unpacked, expected) > limits.LOG_BYTES:
            fault = f"the log unpacks to more than the limit of {limits.LOG_BYTES >> 30} GB"
            raise Source(name).error(fault, "keep only the DAG that is wanted")

    def _simple_history(self, reader: IO[bytes], name: str) -> Iterator[tuple[Source, Record]]:
        """Each record is one line. Tez writes a byte for each character, so it is no UTF-8."""
        decode, damaged, number = json.JSONDecoder(strict=False).decode, [], 0
        source = Source(name)
        while line := reader.readline(limits.RECORD_BYTES):
            number += 1
            if len(line) == limits.RECORD_BYTES:
                raise _too_long(Source(name, number))
            if line := line.strip(b"\x01\r\n \xef\xbb\xbf"):
                try:
                    yield source, decode(_text(line))
                except (ValueError, RecursionError):
                    damaged.append(number)
        if damaged and damaged[-1] == number:
            self.cut_short.append(Source(name, damaged.pop()))
        if damaged:
            fault = f"{len(damaged)} damaged records are skipped, of which this is the first"
            self._problems.warn(Source(name, damaged[0]), fault)

    def _document(
        self, reader: IO[bytes], source: Source, key: str
    ) -> Iterator[tuple[Source, Record]]:
        """Each top key holds an entity or a list of them. A long list is streamed."""
        import ijson

        head = reader.read(limits.RECORD_BYTES)
        try:
            if len(head) < limits.RECORD_BYTES:
                top = json.loads(_text(head).lstrip("\ufeff"), strict=False)
                parts = [top] if any(k.lower() == "entitytype" for k in top) else top.values()
                entities = (
                    e for part in parts for e in (part if isinstance(part, list) else [part])
                )
            else:
                entities = ijson.items(_Rejoined(head, reader), f"{key}.item", use_float=True)
            yield from ((source, entity) for entity in entities)
        except (ValueError, RecursionError, ijson.JSONError):
            self.cut_short.append(source)


class _Metered(io.RawIOBase):
    """Counts what is unpacked. A gzip stream that is cut short just ends."""

    def __init__(self, stream: IO[bytes], records: Records, name: str) -> None:
        self._stream, self._records, self._name = stream, records, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))  # type: ignore[attr-defined]
        except EOFError:
            return 0
        self._records.count(len(data), self._name)
        buffer[: len(data)] = data
        return len(data)


class _Rejoined:
    """The head that was already read, and then the rest."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head.removeprefix(b"\xef\xbb\xbf")), rest

    def read(self, size: int) -> bytes:
        return self._head.read(size) or self._rest.read(size)


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _too_long(source: Source) -> Exception:
    fault = f"a record is longer than the limit of {limits.RECORD_BYTES >> 20} MB"
    return source.error(fault, "check that the file is a history log")

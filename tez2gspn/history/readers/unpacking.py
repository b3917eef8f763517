"""A log as people hand it over: compressed, in an archive, or both. Nothing is extracted."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import IO, Any, TypeAlias

from tez2gspn.history.readers.notes import shown
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source, Tez2GspnError

Member: TypeAlias = tuple[str, Iterator[bytes]]
"""A file in an archive: its name there, and its contents, which are read only on demand."""

CHUNK = 2**16
_LAYERS = 4  # such as gzipped logs in a zip in a gzipped tar
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_UNREAD = {
    rb"\x28\xb5\x2f\xfd": ("zstd", "zstd -d"),
    rb"7z\xbc\xaf\x27\x1c": ("7-Zip", "7z x"),
    rb"\x04\x22\x4d\x18": ("LZ4", "lz4 -d"),
    rb"Rar!\x1a\x07": ("RAR", "unrar x"),
}
_ZIP, _TAR = rb"PK(\x03\x04|\x05\x06)", rb"(?s).{257}ustar"
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError, ValueError, OverflowError, struct.error),
)


@dataclass(frozen=True)
class LogFile:
    """A file on disk, or one that came out of another. `stream` begins with `head`.

    `outermost` names the file on disk, and `unpacked` counts the bytes of each of its layers.
    """

    name: str
    head: bytes
    stream: IO[bytes]
    outermost: str
    layer: int = 0
    unpacked: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, name: str, stream: IO[bytes]) -> "LogFile":
        return cls(name, *_peeked(iter(partial(stream.read, CHUNK), b"")), name)

    def inner(self, name: str, chunks: Iterable[bytes]) -> "LogFile":
        layer = self.layer + 1
        head, stream = _peeked(self._counted(chunks, layer))
        return LogFile(name, head, stream, self.outermost, layer, self.unpacked)

    def name_of(self, member: str) -> str:
        return shown(f"{self.name}/{member}")

    def lines(self) -> Iterator[bytes]:
        """Its lines. One that is longer than a record may be comes in pieces of that length."""
        return iter(partial(self.stream.readline, limits.RECORD_BYTES), b"")

    def _counted(self, chunks: Iterable[bytes], layer: int) -> Iterator[bytes]:
        for chunk in chunks:
            self.count(len(chunk), layer)
            yield chunk

    def count(self, size: int, layer: int) -> None:
        self.unpacked[layer] += size
        self.check_size(self.unpacked[layer])

    def check_size(self, size: int) -> None:
        if size > limits.LOG_BYTES:
            fault = f"the log unpacks to more than the limit of {limits.LOG_BYTES >> 30} GB"
            raise Source(self.outermost).error(fault, "keep only the run that is wanted")


def too_long(source: Source) -> Tez2GspnError:
    fault = f"a record is longer than the limit of {limits.RECORD_BYTES >> 20} MB"
    return source.error(fault, "check that the file is a history log")


def lone_returns(name: str) -> Tez2GspnError:
    fault = "the log's lines end in a carriage return alone"
    return Source(name).error(fault, r"convert it with tr '\r' '\n', or fetch it again")


def is_packed(head: bytes) -> bool:
    return any(re.match(magic, head) for magic in (*_DECOMPRESSORS, *_UNREAD, _ZIP, _TAR))


def decompressed(file: LogFile, problems: Problems) -> LogFile:
    """The file without its compression, and in UTF-8 if PowerShell saved it as UTF-16."""
    for magic, opened in _DECOMPRESSORS.items():
        if re.match(magic, file.head):
            _check_layers(file)
            chunks = _chunks(opened(file.stream), file.name, problems)
            return decompressed(file.inner(file.name, chunks), problems)
    for magic, (packer, command) in _UNREAD.items():
        if re.match(magic, file.head):
            fault = f"the file is packed with {packer}, which is not read"
            raise Source(file.name).error(fault, f"unpack it first, as with {command}")
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = io.TextIOWrapper(file.stream, "utf-16", errors="replace", newline="")
        return file.inner(file.name, map(str.encode, iter(partial(text.read, CHUNK), "")))
    return file


def members(file: LogFile, problems: Problems) -> Iterator[Member] | None:
    """The files in an archive, or None if it is no archive."""
    for magic, each in (_ZIP, _zipped), (_TAR, _tarred):
        if re.match(magic, file.head):
            _check_layers(file)
            return each(file, problems)
    return None


def _zipped(file: LogFile, problems: Problems) -> Iterator[Member]:
    def contents(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        with _undamaged(name := file.name_of(entry.filename)), archive.open(entry) as member:
            yield from _chunks(member, name, problems)

    # A zip's index is at its end, and a pipe or another archive cannot go back.
    with _undamaged(file.name), tempfile.SpooledTemporaryFile(limits.FILE_BYTES) as copy:
        shutil.copyfileobj(file.stream, copy)
        with zipfile.ZipFile(copy) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            file.check_size(sum(entry.file_size for entry in entries))
            for entry in entries:
                yield entry.filename, contents(entry)


def _tarred(file: LogFile, problems: Problems) -> Iterator[Member]:
    """The files before a cut or a damaged header are still read."""
    with _undamaged(file.name), tarfile.open(fileobj=file.stream, mode="r|") as archive:
        with suppress(tarfile.ReadError):
            for entry in archive:
                if entry.isfile() and (member := archive.extractfile(entry)):
                    name = entry.name.removeprefix("./")
                    yield name, _chunks(member, file.name_of(name), problems)
        # tarfile stops in silence at a bad header. A whole archive goes on with zeros, and only
        # reading them to the end checks the checksum of the compression around it.
        rest = iter(partial(archive.fileobj.read, CHUNK), b"")
        if {any(chunk) for chunk in rest} != {False}:
            fault = "the archive is truncated or damaged, and is read only up to there"
            problems.warn(Source(file.name), fault, "fetch it again")


def _chunks(stream: Any, name: str, problems: Problems) -> Iterator[bytes]:
    """What is left of a compressed file that was cut is still read."""
    with _undamaged(name):
        try:
            yield from iter(partial(stream.read1, CHUNK), b"")
        except EOFError:
            problems.warn(Source(name), "the compressed file is truncated")


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        fault = "the archive is truncated, damaged or encrypted"
        raise Source(name).error(fault, "fetch it again") from None


def _check_layers(file: LogFile) -> None:
    if file.layer > _LAYERS:
        raise Source(file.name).error("archives nest too deeply here", "unpack the outer ones")


def _peeked(chunks: Iterator[bytes]) -> tuple[bytes, IO[bytes]]:
    head = bytearray()
    for chunk in chunks:
        head += chunk
        if len(head) >= CHUNK:
            break
    return bytes(head), io.BufferedReader(_Chunks(chain([bytes(head)], chunks)), CHUNK)


class _Chunks(io.RawIOBase):
    """A stream of what an iterator gives."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size

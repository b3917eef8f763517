"""Tez's protobuf history: a Hadoop SequenceFile with one compressed `HistoryEventProto` a record.

The message has only integers and strings, so it needs no generated code.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from tez2gspn.history.readers import tez
from tez2gspn.history.readers.notes import MISSHAPEN, Notes
from tez2gspn.history.readers.unpacking import LogFile
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source

NAME = "protobuf"

_EVENT_TYPE, _EVENT_TIME, _APP, _APP_ATTEMPT, _EVENT_DATA = 1, 2, 4, 5, 10
_DEEPEST_ID_FIRST = 9, 8, 7, 6, _APP_ATTEMPT, _APP
_JSON_VALUES = (
    *("config", "dagPlan", "vertexNameIdMapping", "servicePlugin", "updatedEdgeManagers"),
    *("counters", "lastDataEvents"),
)
_SYNC = -1  # in place of a record's length, before the file's marker


def recognizes(head: bytes) -> bool:
    return head.startswith(b"SEQ")


def beside(log: Path, application: str) -> Iterator[Path]:
    """Where the settings are for a DAG whose file is at `log`. A session may be days older."""
    folders = log.absolute().parents
    base = next((folder.parent for folder in folders if folder.name == "dag_data"), None)
    name = f"appattempt_{application}_*"
    return base.glob(f"app_data/*/{name}") if base else log.parent.glob(name)


def read(file: LogFile, notes: Notes, problems: Problems) -> None:
    tez.note_all(_records(file, problems), notes, problems)


def _records(file: LogFile, problems: Problems) -> Iterator[tez.Record]:
    source, damaged = Source(file.name), 0
    is_compressed, marker = _header(file.stream, source)
    try:
        for value in _values(file.stream, marker):
            try:
                record = _record(_inflated(value, file) if is_compressed else value)
            except (zlib.error, *MISSHAPEN):
                damaged += 1
            else:
                yield from [record] if record else []
    except EOFError:
        problems.warn(source, "the file is truncated in the middle of a record")
    except ValueError:
        problems.warn(source, "the file is damaged, and is read only up to there")
    if damaged:
        problems.warn(source, f"{damaged} damaged records are skipped")


def _header(stream: IO[bytes], source: Source) -> tuple[bool, bytes]:
    """Whether records are compressed, and the marker that stands between some of them."""

    def string() -> bytes:  # none that Tez writes needs a second byte for its length
        return _exactly(stream, _exactly(stream, 1)[0])

    try:
        version, _, value_class = _exactly(stream, 4)[3], string(), string()
        if version != 6 or not value_class.endswith(b".ProtoMessageWritable"):
            fault = "this SequenceFile is not Tez's protobuf history"
            raise source.error(fault, "give a file from dag_data, or a folder above it")
        is_compressed, in_blocks = _exactly(stream, 2)
        if in_blocks or (
            is_compressed and not string().endswith((b"DefaultCodec", b"DeflateCodec"))
        ):
            how = "in blocks" if in_blocks else "with another codec than DefaultCodec"
            fault = f"the protobuf history is compressed {how}, which Apache Tez never does"
            raise source.error(fault, "give the files as Tez wrote them")
        for _ in range(2 * int.from_bytes(_exactly(stream, 4))):
            string()
        return bool(is_compressed), _exactly(stream, 16)
    except EOFError:
        fault = "the protobuf file is truncated or damaged in its header"
        raise source.error(fault, "copy it again once its DAG has ended") from None


def _values(stream: IO[bytes], marker: bytes) -> Iterator[bytes]:
    while first := stream.read(1):
        (length,) = struct.unpack(">i", first + _exactly(stream, 3))
        if length == _SYNC and _exactly(stream, 16) == marker:
            continue
        key = int.from_bytes(_exactly(stream, 4))
        if not key <= length <= limits.RECORD_BYTES:
            raise ValueError
        yield _exactly(stream, length)[key:]


def _exactly(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise EOFError
    return data


def _inflated(value: bytes, file: LogFile) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(value, limits.RECORD_BYTES)
    file.count(len(data), file.layer + 1)
    if not inflater.eof:
        raise ValueError
    return data


def _record(value: bytes) -> tez.Record | None:
    """The event as simple history has it, or None for a manifest's entry or a query of Hive's."""
    size, start = _varint(value, 0)
    if start + size != len(value):
        raise ValueError
    event: dict[int, Any] = {}
    info: dict[str, Any] = {}
    for field, content in _fields(value, start):
        if field == _EVENT_DATA:
            pair = dict(_fields(content, 0))
            info[pair[1].decode()] = pair.get(2, b"").decode(errors="replace")
        else:
            event[field] = content
    if not isinstance(event.get(_EVENT_TIME), int):
        return None
    info |= {key: orjson.loads(info[key]) for key in _JSON_VALUES if key in info}
    kind = event[_EVENT_TYPE].decode()
    ids = [_APP] if kind == "APP_LAUNCHED" else _DEEPEST_ID_FIRST
    entity = next((event[field] for field in ids if event.get(field)), b"").decode()
    if kind.startswith("CONTAINER_"):
        entity = info["containerId"]
    events = [{"eventtype": kind, "ts": event[_EVENT_TIME]}]
    return {"entity": entity, "events": events, "otherinfo": info} if entity else None


def _fields(message: bytes, at: int) -> Iterator[tuple[int, Any]]:
    """Each field's number, with its integer or its bytes."""
    while at < len(message):
        tag, at = _varint(message, at)
        value, at = _varint(message, at)
        if tag & 7 == 0:
            yield tag >> 3, value
        elif tag & 7 == 2 and at + value <= len(message):
            yield tag >> 3, message[at : at + value]
            at += value
        else:
            raise ValueError


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number at this position, and the position after it."""
    if data[at] < 0x80:
        return data[at], at + 1
    value = 0
    for length, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return value, at + length + 1
    raise ValueError

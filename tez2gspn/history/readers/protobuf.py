"""Tez's protobuf history: a Hadoop SequenceFile with one compressed `HistoryEventProto` a record.

The message has only integers and strings, so it needs no generated code.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from tez2gspn.history.readers import query_data, tez
from tez2gspn.history.readers.notes import MISSHAPEN, NoLogError, Notes, skipped
from tez2gspn.history.readers.unpacking import LogFile
from tez2gspn.history.readers.wire import INTEGER, TEXT, varint
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source

NAME = "protobuf"

_EVENT_TYPE, _EVENT_TIME, _USER, _APP, _APP_ATTEMPT, _EVENT_DATA = 1, 2, 3, 4, 5, 10
_DEEPEST_ID_FIRST = 9, 8, 7, 6, _APP_ATTEMPT, _APP
_PAIR, _TEXT_FOR_A_TIME = _EVENT_DATA << 3 | TEXT, _EVENT_TIME << 3 | TEXT
_JSON_VALUES = {"config", "dagPlan", "vertexNameIdMapping", "servicePlugin", "counters"}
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
    tez.note_all(_records(file, notes, problems), notes, problems)


def _records(file: LogFile, notes: Notes, problems: Problems) -> Iterator[tez.Record]:
    source, damaged, value = Source(file.name), 0, b""
    is_compressed, marker = _header(file.stream, source)
    try:
        for value in _values(file.stream, marker):
            try:
                record = _record(_inflated(value, file) if is_compressed else value, notes)
            except (zlib.error, *MISSHAPEN):
                damaged += 1
            else:
                if record:
                    yield record
        # Tez writes a DAG's file only when it closes it. Its other files may well be empty.
        if not value and Path(file.name).name.startswith("dag_"):
            raise source.error("the file has no event yet", "copy it again once its DAG has ended")
    except EOFError:
        problems.warn(source, "the file is truncated in the middle of a record")
    except ValueError:
        problems.warn(source, "the file is damaged, and is read only up to there")
    if damaged:
        problems.warn(source, skipped(damaged, "damaged record"))


def _header(stream: IO[bytes], source: Source) -> tuple[bool, bytes]:
    """Whether records are compressed, and the marker that stands between some of them."""

    def string() -> bytes:  # none that Tez writes needs a second byte for its length
        return _exactly(stream, _exactly(stream, 1)[0])

    try:
        version, _, value_class = _exactly(stream, 4)[3], string(), string()
        if version != 6 or not value_class.endswith(b".ProtoMessageWritable"):
            fault = "this SequenceFile is not Tez's protobuf history"
            raise NoLogError(source.says(fault, "give a file from dag_data, or a folder above it"))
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
    while lengths := stream.read(8):
        if len(lengths) < 8:
            raise EOFError
        length, key = struct.unpack(">ii", lengths)
        if length == _SYNC and lengths[4:] + _exactly(stream, 12) == marker:
            continue
        if not 0 <= key <= length <= limits.RECORD_BYTES:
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


def _record(value: bytes, notes: Notes) -> tez.Record | None:
    """The event as simple history has it, or None for a manifest's entry or a query of Hive's."""
    size, start = varint(value, 0)
    if start + size != len(value):
        raise ValueError
    event, info = _fields(value, start)
    if _EVENT_TIME not in event:
        query_data.note(value[start:], notes)
        return None
    for key in info.keys() & _JSON_VALUES:
        info[key] = orjson.loads(info[key])
    kind = event[_EVENT_TYPE].decode()
    if _USER in event:
        info["user"] = event[_USER].decode(errors="replace")
    for field in [_APP] if kind == "APP_LAUNCHED" else _DEEPEST_ID_FIRST:
        if id_ := event.get(field):
            entity = info["containerId"] if kind.startswith("CONTAINER_") else id_.decode()
            events = [{"eventtype": kind, "ts": event[_EVENT_TIME]}]
            return {"entity": entity, "events": events, "otherinfo": info}
    raise ValueError


def _fields(message: bytes, at: int) -> tuple[dict[int, Any], dict[str, Any]]:
    """An event's fields by their numbers, and its `event_data`. Other messages give neither.

    Most tags and lengths take one byte, and are read in place, since calls would double the time.
    """
    event: dict[int, Any] = {}
    info: dict[str, Any] = {}
    size = len(message)
    while at < size:
        tag, at = (byte, at + 1) if (byte := message[at]) < 0x80 else varint(message, at)
        number, start = (byte, at + 1) if (byte := message[at]) < 0x80 else varint(message, at)
        at = start + number
        if tag == _PAIR:
            if (length := message[start + 1]) >= 0x80:
                continue  # no key that is read is so long
            value = end = start + 2 + length  # the key's end, and the value's tag if it has one
            if end < at:
                value = end + 2 if message[end + 1] < 0x80 else varint(message, end + 1)[1]
            info[message[start + 2 : end].decode()] = message[value:at].decode(errors="replace")
        elif tag == _TEXT_FOR_A_TIME:
            return {}, {}
        elif tag & 7 == TEXT:
            event[tag >> 3] = message[start:at]
        elif tag & 7 == INTEGER:
            event[tag >> 3], at = number, start
        else:
            raise ValueError
    if at != size:
        raise ValueError
    return event, info

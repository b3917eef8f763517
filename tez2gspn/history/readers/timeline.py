"""Tez's entities in a JSON document: a Timeline reply, a part of a download, or an array."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import ijson

from tez2gspn.history.readers import tez
from tez2gspn.history.readers.notes import Notes
from tez2gspn.history.readers.unpacking import LogFile
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source

NAME = "Timeline"

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*\{|\{\s*"([\w-]+)"\s*:)')
_MARK = re.compile(rb'"(entity(Id|type)?|entities|vertices|tasks|task_attempts)"\s*:|"TEZ_', re.I)


def recognizes(head: bytes) -> bool:
    return bool(_OPENING.match(head) and _MARK.search(head))


def read(file: LogFile, notes: Notes, problems: Problems) -> None:
    tez.note_all(_entities(file, problems), notes, problems)


def _entities(file: LogFile, problems: Problems) -> Iterator[Any]:
    """Each top key holds an entity or a list of them. A long list is streamed."""
    data = file.stream.read(limits.RECORD_BYTES)
    is_whole, data = len(data) < limits.RECORD_BYTES, data.removeprefix(b"\xef\xbb\xbf")
    try:
        if is_whole:
            top = json.loads(data.decode(errors="replace"), strict=False)
            is_one = isinstance(top, list) or any(key.lower() == "entitytype" for key in top)
            for part in [top] if is_one else top.values():
                yield from part if isinstance(part, list) else [part]
        else:
            key = opening[1] if (opening := _OPENING.match(data)) else None
            whole = file.inner(file.name, chain([data], iter(file.stream.read1, b"")))  # type: ignore[attr-defined]
            path = f"{key.decode()}.item" if key else "item"
            yield from ijson.items(whole.stream, path, use_float=True)
    except (ValueError, RecursionError, ijson.JSONError) as error:
        place = Source(file.name, getattr(error, "lineno", None))
        fault = "the file's JSON is truncated or damaged"
        if is_whole:
            raise place.error(fault, "fetch it again") from None
        problems.warn(place, f"{fault}, and is read only up to there")

"""Tez's simple history: a JSON record for each event, ended by byte 1 and a newline.

Tez writes the low byte of each character. So text that is not Latin, as in a query's SQL, turns
into any byte at all, even a newline, a quote or a backslash that JSON would have escaped.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from tez2gspn.history.readers import tez
from tez2gspn.history.readers.notes import Notes, skipped
from tez2gspn.history.readers.unpacking import LogFile, lone_returns, too_long
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source

NAME = "simple"

_FIRST_RECORD = re.compile(
    rb'(\xef\xbb\xbf)?\s*\{ *"(entity(id|type)?|events|otherinfo|relatedentities|primaryfilters)"',
    re.IGNORECASE,
)
_PADDING = b"\x01\r\n \xef\xbb\xbf"
_LONE_RETURN = re.compile(rb'\}\x01?\r+\{"')
_KEY_OR_TEXT = re.compile(
    r'"[^"\\]*+"\s*:'
    # A text ends only at a quote that the record's end, or the next key or item, follows.
    r'|"(.*?)(?:"(?=[\s,{}\[\]]*+$|[\s}\]]*+,[\s,{}\[\]]*+"[^"\\]*+"\s*[:,\]])|$)',
    re.DOTALL,
)


def recognizes(head: bytes) -> bool:
    return bool(_FIRST_RECORD.match(head))


def read(file: LogFile, notes: Notes, problems: Problems) -> None:
    tez.note_all(_records(file, problems), notes, problems)


def _records(file: LogFile, problems: Problems) -> Iterator[tez.Record]:
    loads, rough = orjson.loads, _Rough(file.name)
    for number, line in enumerate(file.lines(), 1):
        try:
            record = loads(line.rstrip(_PADDING))
        except ValueError:
            yield from rough.add(line, number)
        else:
            if rough.lines:
                yield from rough.mend()
            yield record
    if rough.lines:
        yield from rough.mend()
        if rough.damaged and rough.damaged[-1] == rough.first:
            fault = "the file is truncated in the middle of a record"
            problems.warn(Source(file.name, rough.damaged.pop()), fault)
    if rough.damaged:
        fault = f"{skipped(len(rough.damaged), 'damaged record')}, beginning here"
        problems.warn(Source(file.name, rough.damaged[0]), fault)


class _Rough:
    """Gathers the lines of a record that is no clean JSON. `first` is the number of its first."""

    def __init__(self, name: str) -> None:
        self.name, self.lines, self.first = name, bytearray(), 0
        self.damaged: list[int] = []

    def add(self, line: bytes, number: int) -> Iterator[Any]:
        if _LONE_RETURN.search(line):
            raise lone_returns(self.name)
        if self.lines and recognizes(line):
            yield from self.mend()
        if self.lines or line.strip(_PADDING):
            self.first = self.first if self.lines else number
            self.lines += line
        if len(self.lines) >= limits.RECORD_BYTES:
            raise too_long(Source(self.name, self.first))

    def mend(self) -> Iterator[Any]:
        data, self.lines = self.lines.strip(_PADDING), bytearray()
        with suppress(ValueError):
            yield orjson.loads(data)
            return
        text = data.decode("latin-1")
        for repair in str, _without_broken_texts:
            with suppress(ValueError, RecursionError):
                yield json.loads(repair(text), strict=False)
                return
        self.damaged.append(self.first)


def _without_broken_texts(record: str) -> str:
    def mended(found: re.Match[str]) -> str:
        if found[1] is None or not found[0].endswith('"'):
            return found[0]
        return json.dumps(found[1].replace("\\", ""))

    return _KEY_OR_TEXT.sub(mended, record)

"""The output of `yarn logs`: each container's files in turn, with Tez's history among them."""

import re
from collections.abc import Iterator

from tez2gspn.history.readers.unpacking import CHUNK, LogFile, Member
from tez2gspn.support.errors import Source

_HEADING = re.compile(rb"^(\xef\xbb\xbf)?(Container: container_\w+ on |LogType: ?\S)", re.MULTILINE)
_HISTORY = re.compile(rb"LogType: ?(history\.txt[\w.]{0,80})")
_CONTENTS = re.compile(rb"Log ?Contents:")
# Hadoop 2.6 has no trailer, so the next heading ends a file too.
_NEXT = b"End of LogType:", b"LogType:", b"Container: container_"


def recognizes(head: bytes) -> bool:
    """The client may print lines of its own first."""
    return bool(_HEADING.search(head))


def members(file: LogFile) -> Iterator[Member]:
    """Each master's history. Its stated length is not used, as a shell may change line ends."""
    lines, name, found = file.lines(), "", False
    headings: list[bytes] = []
    while line := headings.pop() if headings else next(lines, b""):
        if line.startswith(b"LogType:"):
            name = history[1].decode() if (history := _HISTORY.match(line)) else ""
        elif name and _CONTENTS.match(line):
            yield name, _contents(lines, headings)
            name, found = "", True
    if not found:
        raise Source(file.name).error(
            "this output of yarn logs has no history.txt of a Tez application master",
            "Tez keeps it elsewhere: see tez.history.logging.proto-base-dir or "
            "tez.simple.history.logging.dir; for MapReduce, give the job's .jhist file",
        )


def _contents(lines: Iterator[bytes], headings: list[bytes]) -> Iterator[bytes]:
    """The lines up to the next heading, which is put in `headings`."""
    chunk = bytearray()
    for line in lines:
        if line.startswith(_NEXT):
            headings.append(line)
            break
        chunk += line
        if len(chunk) >= CHUNK:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)

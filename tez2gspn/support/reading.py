"""The one way in for files: bounded in size, and never following a name found inside."""

import codecs
from pathlib import Path

from lxml import etree

from tez2gspn.support import limits
from tez2gspn.support.errors import Source, Tez2GspnError

Element = etree._Element


def unreadable(path: Path, error: OSError) -> Tez2GspnError:
    reason = (error.strerror or str(error)).lower()
    return Source(str(path)).error(f"cannot be read ({reason})", "check the path")


def read_bytes(path: Path, most: int = limits.FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(most + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > most:
        raise Source(str(path)).error(
            f"the file is larger than the limit of {most >> 20} MB",
            "keep only the one application in it",
        )
    return data


def read_text(path: Path, most: int = limits.FILE_BYTES) -> str:
    """Text in UTF-8, or in UTF-16 with a byte order mark; anything else is taken as Latin-1."""
    data = read_bytes(path, most)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def read_xml(path: Path, most: int = limits.FILE_BYTES) -> Element:
    """The root element, without comments or processing instructions."""
    data = read_bytes(path, most)
    if not data.removeprefix(codecs.BOM_UTF8).strip():
        raise Source(str(path), 1).error("the file is empty", "save it again")
    if data[:1].isspace():
        # XML allows nothing before its declaration. Moving the blanks behind it keeps lines.
        body = data.lstrip()
        declaration = body.find(b"?>") + 2 if body.startswith(b"<?xml") else 0
        data = body[:declaration] + data[: len(data) - len(body)] + body[declaration:]
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if b"<!DOCTYPE" in data:
            raise _doctype(path, data) from None
        raise _malformed(Source(str(path), error.lineno or 1), error.msg) from None
    if root.getroottree().docinfo.doctype:
        raise _doctype(path, data)
    return root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _doctype(path: Path, data: bytes) -> Tez2GspnError:
    line = data.partition(b"<!DOCTYPE")[0].count(b"\n") + 1 if b"<!DOCTYPE" in data else 1
    return Source(str(path), line).error("a DOCTYPE is not allowed", "delete that declaration")


def _malformed(source: Source, reason: str) -> Tez2GspnError:
    if "depth" in reason:
        return source.error(
            f"elements nest deeper than the limit of {limits.XML_DEPTH}", "flatten the packages"
        )
    if "encoding" in reason.lower():
        return source.error(
            "the text is not in the encoding that its first line declares", "save it as UTF-8"
        )
    reason = " ".join(reason.rpartition(", line ")[0].split()) or reason
    return source.error(f"malformed XML ({reason[:200]})", "save the file again from its editor")

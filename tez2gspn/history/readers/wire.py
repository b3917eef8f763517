"""Protobuf's wire format, as far as messages of integers and strings need it."""

from collections import defaultdict

INTEGER, TEXT = 0, 2
"""A field's tag is its number, then three bits for one of these types."""


def varint(data: bytes, at: int) -> tuple[int, int]:
    """The number at this position, and the position after it."""
    value = 0
    for length, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return value, at + length + 1
    raise ValueError


def texts(message: bytes) -> dict[int, list[bytes]]:
    """The strings and inner messages of each field, by its number."""
    found: dict[int, list[bytes]] = defaultdict(list)
    at = 0
    while at < len(message):
        tag, at = varint(message, at)
        number, at = varint(message, at)
        if tag & 7 == TEXT:
            found[tag >> 3].append(message[at : at + number])
            at += number
    return found

"""Names that are unique, and identifiers that any tool accepts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache


class Names:
    """Hands out each name once: the second `Map` becomes `Map_2`."""

    def __init__(self, reserved: Iterable[str] = (), numbered: str = "{}_{}") -> None:
        self._taken = set(reserved)
        self._repeats: Counter[str] = Counter()
        self._numbered = numbered

    def unique(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._repeats[wanted] += 1
            name = self._numbered.format(wanted, self._repeats[wanted] + 1)
        self._taken.add(name)
        return name


@lru_cache(maxsize=4096)
def identifier(name: str, most: int = 60) -> str:
    """ASCII letters, digits and underscores that start with a letter and recall `name`."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spelt = "".join(f"u{ord(c):x}" if c.isalnum() and not c.isascii() else c for c in plain)
    word = re.sub(r"[^A-Za-z0-9]+", "_", spelt).strip("_")
    return (word if word[:1].isalpha() else f"n{word}")[:most]


def printable(text: str) -> str:
    """Text that a terminal shows and XML holds: control characters become visible escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)

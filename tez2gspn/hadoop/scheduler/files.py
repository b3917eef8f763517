"""The properties of a capacity-scheduler.xml, read as Hadoop's `Configuration` reads them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from tez2gspn.support.errors import Source, Tez2GspnError, quoted
from tez2gspn.support.reading import Element, local_name, read_xml

PREFIX = "yarn.scheduler.capacity."
NUMBER = r"[-+]?(?:\d{1,18}\.?\d{0,18}|\.\d{1,18})"
_SUBSTITUTIONS = 20  # as in Hadoop


@dataclass(frozen=True)
class Property:
    """`source.element` is its whole name."""

    text: str
    source: Source

    @property
    def number(self) -> Fraction:
        if not (match := re.fullmatch(rf"({NUMBER})[fF]?", self.text)):
            raise self.wrong("write a number, such as 2 or 0.5")
        return Fraction(match[1])

    def wrong(self, remedy: str) -> Tez2GspnError:
        return self.source.error(f"it cannot be {quoted(self.text)}", remedy)


Properties = Mapping[str, Property]
"""By name, without `PREFIX`."""


def read_properties(path: Path) -> dict[str, Property]:
    """A later property wins, unless the earlier is final. One with no value is left out."""
    root = read_xml(path)
    if local_name(root) != "configuration":
        fair = "is the Fair Scheduler's file" if local_name(root) == "allocations" else ""
        raise Source(str(path), root.sourceline).error(
            f"this {fair or 'is no Hadoop configuration'}", "give YARN's capacity-scheduler.xml"
        )
    texts, sources, final = dict[str, str](), {}, set()
    for element in root.iter():
        source = Source(str(path), element.sourceline, name := _part(element, "name"))
        if local_name(element) == "include":
            raise source.error("it includes another file", "paste that file's properties here")
        if local_name(element) == "property" and name not in final and _part(element, "value"):
            texts[name], sources[name] = _part(element, "value"), source
            final |= {name} if _part(element, "final") == "true" else set()
    return {
        name.removeprefix(PREFIX): Property(_expanded(text, texts), sources[name])
        for name, text in texts.items()
    }


def _part(element: Element, name: str) -> str:
    return (element.findtext(f"{{*}}{name}") or element.get(name) or "").strip()


def _expanded(text: str, texts: Mapping[str, str]) -> str:
    """`${name}` stands for another property of the file."""
    for _ in range(_SUBSTITUTIONS):
        text = re.sub(r"\$\{([^${}\s]+)\}", lambda m: texts.get(m[1], m[0]), text, count=1)
    return text

"""YARN's properties, from Hadoop's XML or from the forms in which Ambari and EMR show them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from tez2gspn.support.errors import Source, Tez2GspnError, quoted
from tez2gspn.support.reading import Element, local_name, read_text, read_xml

PREFIX = "yarn.scheduler.capacity."
NUMBER = r"[-+]?(?:\d{1,18}\.?\d{0,18}|\.\d{1,18})"
_FORMS = "give capacity-scheduler.xml, its lines as Ambari shows them, or its JSON for EMR"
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


_Entry = tuple[Source, str, bool]  # where it is, with its name; its value; whether it is final


def read_properties(paths: Iterable[Path]) -> dict[str, Property]:
    """A later property wins, unless the earlier is final. One with no value is left out."""
    texts, sources, final = dict[str, str](), {}, set()
    for source, text, is_final in (entry for path in paths for entry in _entries(path)):
        if text and source.element not in final:
            texts[source.element], sources[source.element] = text, source
            final |= {source.element} if is_final else set()
    return {
        name.removeprefix(PREFIX): Property(_expanded(text, texts), sources[name])
        for name, text in texts.items()
    }


def _entries(path: Path) -> list[_Entry]:
    text = read_text(path)
    if (first := text.lstrip()[:1]) in ("<", ""):
        return list(_of_xml(path))
    if found := list(_of_json(path, text) if first in "[{" else _of_lines(path, text)):
        return found
    raise Source(str(path)).error("it has no property of YARN's", _FORMS)


def _of_xml(path: Path) -> Iterator[_Entry]:
    root = read_xml(path)
    if local_name(root) != "configuration":
        fair = "is the Fair Scheduler's file" if local_name(root) == "allocations" else ""
        raise Source(str(path), root.sourceline).error(
            f"this {fair or 'is no Hadoop configuration'}", "give YARN's capacity-scheduler.xml"
        )
    for element in root.iter():
        source = Source(str(path), element.sourceline, _part(element, "name"))
        if local_name(element) == "include":
            raise source.error("it includes another file", "paste that file's properties here")
        if local_name(element) == "property":
            yield source, _part(element, "value"), _part(element, "final") == "true"


def _of_lines(path: Path, text: str) -> Iterator[_Entry]:
    """Ambari's text box, and Java's properties."""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith(("#", "!")):
            name, equals, value = (part.strip() for part in line.partition("="))
            if not equals or len(name.split()) != 1:
                raise Source(str(path), number).error(f"{quoted(line)} is no NAME=VALUE", _FORMS)
            yield Source(str(path), number, name), value, False


def _of_json(path: Path, text: str) -> Iterator[_Entry]:
    """EMR's classifications, and Ambari's blueprints and API: every key that starts `yarn.`."""
    try:
        parts = [json.loads(text, parse_float=str, parse_int=str)]
    except (ValueError, RecursionError) as error:
        source = Source(str(path), getattr(error, "lineno", None))
        raise source.error(f"it is no JSON: {getattr(error, 'msg', 'too deep')}", _FORMS) from None
    for part in parts:
        if isinstance(part, list):
            parts += part
        for name, value in part.items() if isinstance(part, dict) else ():
            if name.startswith("yarn.") and isinstance(value, str | bool):
                shown = value if isinstance(value, str) else json.dumps(value)
                yield Source(str(path), element=name), shown.strip(), False
            elif name != "properties_attributes":  # Ambari's flags, under the same names
                parts.append(value)


def _part(element: Element, name: str) -> str:
    return (element.findtext(f"{{*}}{name}") or element.get(name) or "").strip()


def _expanded(text: str, texts: Mapping[str, str]) -> str:
    """`${name}` stands for another property of the file."""
    for _ in range(_SUBSTITUTIONS):
        text = re.sub(r"\$\{([^${}\s]+)\}", lambda m: texts.get(m[1], m[0]), text, count=1)
    return text

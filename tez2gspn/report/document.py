"""What an answer says, in order, apart from where it is shown. All of it is plain text."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["", "strong", "note", "aside", "error"] = ""


@dataclass(frozen=True)
class Table:
    """Columns align right, but for those in `left`. The rows that are `marked` stand out.

    With `wraps`, a page breaks the first column's lines, so that a phone shows all the figures.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)
    marked: Sequence[int] = ()
    wraps: bool = False


@dataclass(frozen=True)
class Step:
    """Something to do or to know, with the `commands` that do it."""

    title: str
    paragraphs: Sequence[str]
    commands: Sequence[str] = ()


@dataclass(frozen=True)
class Charts:
    """Markup that only a page shows, each under its title. Those in `pairs` stand side by side."""

    charts: Sequence[tuple[str, str]]
    pairs: bool = True


Block = Text | Table | Step | Charts


@dataclass(frozen=True)
class Section:
    """Only a page has room for its `title`, and what it is `about`. An empty one is left out."""

    blocks: Sequence[Block]
    title: str = ""
    about: str = ""


@dataclass(frozen=True)
class Document:
    """The `answer` comes first, and its `lead` right below. `title` and `about` are for a page.

    A terminal gets the `warnings` apart, on standard error.
    """

    answer: str
    sections: Sequence[Section]
    _: KW_ONLY
    lead: Sequence[Block] = ()
    title: str = ""
    about: str = ""
    warnings: Sequence[str] = ()

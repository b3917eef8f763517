"""A document for the terminal. Text from a model is never read as markup."""

from collections.abc import Iterator

from rich import table, text
from rich.console import RenderableType
from rich.padding import Padding

from tez2gspn.report.document import Block, Document, Step, Table, Text
from tez2gspn.support.names import printable

_STYLES = {"": "", "strong": "bold", "note": "yellow", "aside": "dim", "error": "red"}


def render(document: Document) -> Iterator[RenderableType]:
    yield _line(document.answer, "bold")
    for block in document.lead:
        yield from _block(block)
    for section in document.sections:
        for number, block in enumerate(section.blocks):
            if number == 0 or isinstance(block, Step):
                yield _line("")
            yield from _block(block)


def _block(block: Block) -> Iterator[RenderableType]:
    match block:
        case Text():
            yield _line(block.text, _STYLES[block.style])
        case Table():
            yield _table(block)
        case Step():
            yield _line(block.title, "bold")
            yield from (Padding.indent(_line(paragraph), 3) for paragraph in block.paragraphs)
            yield from (_line(f"   {command}", "cyan") for command in block.commands)


def _line(words: str, style: str = "") -> text.Text:
    return text.Text(printable(words), style)


def _table(block: Table) -> table.Table:
    grid = table.Table(
        box=None, pad_edge=False, show_header=any(block.headings), header_style="dim"
    )
    for index, heading in enumerate(block.headings):
        grid.add_column(
            _line(heading), justify="left" if index in block.left else "right", overflow="fold"
        )
    for index, row in enumerate(block.rows):
        grid.add_row(*map(_line, row), style="bold" if index in block.marked else "")
    return grid

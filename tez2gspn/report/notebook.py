"""How a notebook shows an answer: a sentence, and a table under it."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(answer: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join([row("th", headings), *(row("td", cells) for cells in rows)])
    return f"<p>{escape(answer)}</p><table>{body}</table>"

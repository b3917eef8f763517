"""How a notebook shows an answer: a sentence, a table, and any notes."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(
    answer: str, headings: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str] = ()
) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join([row("th", headings), *(row("td", cells) for cells in rows)])
    below = "".join(f"<p>{escape(note)}</p>" for note in notes if note)
    return f"<p>{escape(answer)}</p><table>{body}</table>{below}"

"""Lines and tables for the terminal. Text from a model is never read as markup."""

from collections.abc import Iterable, Sequence

from rich.table import Table
from rich.text import Text

from tez2gspn.support.names import printable


def line(text: str = "", style: str = "") -> Text:
    return Text(printable(text), style)


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    left: Sequence[int] = (0,),
    bold: Sequence[int] = (),
) -> Table:
    """Columns align right, but for those in `left`; rows in `bold` stand out."""
    grid = Table(box=None, pad_edge=False, show_header=any(headings), header_style="dim")
    for index, heading in enumerate(headings):
        grid.add_column(
            line(heading), justify="left" if index in left else "right", overflow="fold"
        )
    for index, row in enumerate(rows):
        grid.add_row(*map(line, row), style="bold" if index in bold else "")
    return grid

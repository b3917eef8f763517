"""The templates of this package, which escape all that they are given."""

from importlib.metadata import version
from typing import Any

from markupsafe import Markup

from tez2gspn.report.document import Document
from tez2gspn.support.files import SIGNATURE
from tez2gspn.support.names import printable
from tez2gspn.support.templating import templates

_MOST_WARNINGS = 50


def render(template: str, **values: Any) -> Markup:
    text = templates(__package__).get_template(template).render(short=short, **values)
    return Markup("\n".join(printable(line.strip()) for line in text.split("\n") if line.strip()))


def page(document: Document) -> str:
    signature = f"{SIGNATURE} {version('tez2gspn')}"
    warnings = list(dict.fromkeys(document.warnings))[:_MOST_WARNINGS]
    parts = {"signature": signature, "warnings": warnings, "has_intervals": "±" in repr(document)}
    return f"{render('page.html', document=document, **parts)}\n"


def short(name: str, most: int = 22) -> str:
    """Both ends stay, since names often differ only in their last characters."""
    name = printable(name)
    return name if len(name) <= most else f"{name[: most - 7]}…{name[-6:]}"

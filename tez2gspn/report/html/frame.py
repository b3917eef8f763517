"""The frame of every page: its title, its answer in a sentence, and the notes on that."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from tez2gspn.metamodels.distributions import INSTANT, describe
from tez2gspn.report import figures, wording
from tez2gspn.report.html.rendering import render
from tez2gspn.studies.axes import spelt
from tez2gspn.support.errors import option
from tez2gspn.support.files import SIGNATURE

MOST_VERTICES = 1_000  # in a DAG or a table
_MOST_NOTES = 20


def page(
    template: str, title: str, answer: str, about: str = "", notes: Iterable[str] = (), **parts: Any
) -> str:
    """Fill in a template that extends `page.html`. `about` says where the answer comes from."""
    tools = {"figures": figures, "wording": wording, "spelt": spelt, "describe": describe}
    known = {"option": option, "INSTANT": INSTANT, "most": MOST_VERTICES}
    frame = {
        "title": title,
        "answer": answer,
        "about": about,
        "notes": list(dict.fromkeys(notes))[:_MOST_NOTES],
        "signature": f"{SIGNATURE} {version('tez2gspn')}",
    }
    return f"{render(template, **(tools | known | frame | parts))}\n"

"""The one way from a request to its answer and its page, for a program and the command line."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tez2gspn.loading.request import Request

_Answer = TypeVar("_Answer")


def ask(
    question: Callable[[Request], _Answer],
    request: Request,
    tell: Callable[[_Answer], None] = lambda answer: None,
) -> _Answer:
    """The page's place is claimed first, and `tell` hears the answer before it is drawn."""
    page = request.claim(request.html) if request.html else None
    tell(answer := question(request))
    if page:
        write_page(page, answer, request)
    return answer


def write_page(path: Path, answer: object, request: Request) -> None:
    """At a path that has been claimed."""
    with request.watch() as progress:
        progress("drawing the report", None)
        from tez2gspn.api import pages  # it loads matplotlib

        pages.write(path, answer, request)

"""What a query's SQL tells of its plan, and which query it is."""

import re

from tez2gspn.history.readers.notes import digest
from tez2gspn.history.run import Sql
from tez2gspn.support.names import printable

_COMMENT_OR_LITERAL = re.compile(
    r"(`[^`]*`)|(--[^\n]*|/\*.*?(?:\*/|\Z))"
    r"""|'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\b\d[\w.]*""",
    re.DOTALL,
)
_WORD = re.compile(r"\w+|\S")
_LONGEST, _TITLE = 2**20, 80


def read(text: str) -> Sql | None:
    if not (words := _WORD.findall(_masked(text[:_LONGEST]).lower())):
        return None
    is_ordered = has_lone_stage = False
    windows: list[bool] = []  # for each open bracket, whether it is that of an OVER
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word == "(":
            windows.append(before == "over")
            has_lone_stage |= before == "over" and after not in ("partition", "distribute")
        elif word == ")" and windows:
            windows.pop()
        elif (word, after) == ("order", "by"):
            is_ordered |= not windows
            has_lone_stage |= bool(windows) and not windows[-1]
        elif word == "limit":
            has_lone_stage |= bool(windows) or words[0] not in ("select", "with")
    # A literal may have a sign, and a list of them may be longer, in only some runs.
    text = re.sub(r"(?<=[=<>(,] )- \?", "?", " ".join(words).removesuffix(" ;"))
    text = re.sub(r"\?( , \?)+", "?", text)
    return Sql(digest([text]), is_ordered, has_lone_stage)


def title(text: str) -> str:
    """Its start, with no literal. A name that was cut in the middle may go on within one."""
    words = printable(" ".join(_masked(text[:_LONGEST].partition("...")[0]).split()))
    return words if len(words) <= _TITLE else f"{words[: _TITLE - 1]}…"


def stage(name: str) -> str:
    found = re.search(r"Stage-\d{1,6}", name)
    return found[0] if found else ""


def _masked(text: str) -> str:
    return _COMMENT_OR_LITERAL.sub(lambda m: m[1] or (" " if m[2] else "?"), text)

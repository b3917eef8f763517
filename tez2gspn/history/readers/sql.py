"""What a query's SQL tells of its plan, and which query it is. None of its text is kept."""

import re

from tez2gspn.history.readers.notes import digest
from tez2gspn.history.run import Sql

_COMMENT_OR_LITERAL = re.compile(
    r"""(--[^\n]*|/\*.*?(?:\*/|\Z))|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\b\d[\d.]*\b""", re.DOTALL
)
_WORD = re.compile(r"\w+|\S")
_LONGEST = 2**20


def read(text: str) -> Sql | None:
    masked = _COMMENT_OR_LITERAL.sub(lambda m: " " if m[1] else " ? ", text[:_LONGEST].lower())
    if not (words := _WORD.findall(masked)):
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
    # A list of literals may be longer in one run than in the next.
    text = re.sub(r"\?( , \?)+", "?", " ".join(words).removesuffix(" ;"))
    return Sql(digest([text]), is_ordered, has_lone_stage)

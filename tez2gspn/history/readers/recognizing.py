"""Tells a log, and its format, from a file's first bytes. This needs no NumPy."""

import os
from pathlib import Path

from tez2gspn.history.readers import jhist, jobconf, protobuf, simple, timeline, yarn_logs
from tez2gspn.history.readers.unpacking import is_packed
from tez2gspn.support.files import head_of

FORMATS = simple, timeline, protobuf, jhist, jobconf
"""Each has a `NAME`, `recognizes(head)` and `read(file, notes, problems)`."""


def looks_like_a_log(path: Path) -> bool:
    if os.path.isdir(path):
        marks = "dag.json", "dag_data", "history.txt*", "*.jhist*"
        return any(any(path.glob(mark)) for mark in marks)
    head = head_of(path, 4096)
    return is_packed(head) or any(
        one.recognizes(head) for one in (*FORMATS, yarn_logs) if one is not jobconf
    )

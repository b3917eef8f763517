"""Imports a long log in each format: python benchmarks/logs.py [TASKS [FORMAT...]]"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import long_logs
from measuring import in_a_process, table, timed

import tez2gspn

FORMATS = {
    "simple": ("Simple history", long_logs.simple),
    "bare": ("The same, with no container, node or counter", long_logs.bare_simple),
    "yarn-logs": ("`yarn logs`", long_logs.yarn_logs),
    "timeline": ("Timeline", long_logs.timeline),
    "protobuf": ("Protobuf", long_logs.protobuf),
    "jhist": ("`.jhist`, JSON", long_logs.jhist),
    "binary-jhist": ("`.jhist`, binary", long_logs.binary_jhist),
}


def _parse(path):
    with path.open("rb") as lines:
        return sum(len(json.loads(line[:-2])) for line in lines)


def _row(format_, tasks):
    title, pieces = FORMATS[format_]
    with tempfile.TemporaryDirectory() as folder:
        log, model = Path(folder, "log"), Path(folder, "model.uml")
        with log.open("wb") as stream:
            stream.writelines(pieces(tasks))
        command = "-m", "tez2gspn", "import", log, "-o", model, "--runs", 2, "--force"
        calls = {"ours": partial(in_a_process, *command)}
        if format_ in ("simple", "bare"):
            calls["peer"] = partial(_parse, log)
        (ours, memory), *peers = timed(calls, repeats=1).values()
        if tez2gspn.load(model).variables["Map_tasks"] != tasks:
            sys.exit(f"{title} did not give {tasks:,} tasks")
        peer = [text for bare, _ in peers for text in (f"{bare:.1f}", f"{ours / bare:.1f}")]
        size = f"{log.stat().st_size / 2**20:,.0f}"
    return title, size, f"{memory:.0f}", f"{ours:.1f}", *(peer or ["", ""])


def logs(tasks=1_000_000, formats=FORMATS):
    _row("bare", 10)  # so that the simulator is compiled
    table(
        f"Import a log of {tasks:,} tasks",
        ("Format", "Size, MB", "Peak memory, MB", "CPU seconds", "Only `json.loads`, s", "Ratio"),
        (_row(format_, tasks) for format_ in formats),
    )


if __name__ == "__main__":
    size, *chosen = sys.argv[1:] or ["1000000"]
    if not size.isdigit() or not set(chosen) <= set(FORMATS):
        sys.exit(f"{__doc__}\nThe formats are {', '.join(FORMATS)}.")
    logs(int(size), chosen or FORMATS)

"""Holds today's answers against those of a release.

A frozen answer is the JSON that was printed. In it, "28.1 ± 0.2" is a simulated number with the
95 % interval of one simulation, and "<text>", "<number>" and "<list>" are free but for their type.
"""

import csv
import json
import shutil
import tomllib
from contextlib import suppress
from math import hypot
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
# These tell how an answer was reached, or say it in words, and may change in all but their type.
FREE = {"solve_seconds", "runs", "states", "solved", "fluid", "half_width"}
FREE |= {"places", "transitions", "error", "warnings", "notes"}
TYPES = {"<text>": str, "<number>": int | float, "<list>": list, "<object>": dict}
# One more of these would be another answer, and not an addition to it.
CLOSED = {"set", "point", "jobs", "hosts", "queues", "vertices"}
# With two like intervals this is 7 standard errors, so thousands of numbers pass on any stream.
INTERVALS = 2.5
LOGS = [
    "samples/imported/history.txt.gz",
    "samples/logs/before.txt.gz",
    "samples/logs/after.txt.gz",
    "tests/data/hadoop/job_1700000000000_0001-json.jhist",
    "tests/data/hadoop/job_1700000000000_0001_conf.xml",
    "tests/data/yarn-logs/cold-chain.txt.gz",
    "tests/data/yarn-logs/failures.txt.gz",
    "tests/data/yarn-logs/hive-4.1.txt.gz",
    "tests/data/yarn-logs/together/capped-chain.txt.gz",
    "tests/data/yarn-logs/together/capped-diamond.txt.gz",
    "tests/data/yarn-logs/wordcount-69mb.txt.gz",
    "tests/data/yarn-logs/wordcount-138mb.txt.gz",
]


def lay_out(folder):
    """Give a folder the `old/` files and the `logs/` that the commands of 1.1.0 read."""
    for name in "old", "logs":
        shutil.copytree(HERE / "1.1" / name, folder / name)
    for log in LOGS:
        shutil.copy(ROOT / log, folder / "logs")
    shutil.copy(HERE / "deadlock.pnml", folder / "old")


def commands():
    lines = (HERE / "1.1" / "commands.txt").read_text().splitlines()
    return dict(line.split(": ", 1) for line in lines if line and not line.startswith("#"))


def answer_of(line, status, out):
    """All that a command gave for programs to read."""
    words, answer = line.split(), {"status": status}
    if words[0] == "params":
        answer["toml"] = tomllib.loads(out)
    if "--json" in words:
        answer["records"] = [json.loads(text) for text in out.splitlines()]
        for record in answer["records"]:  # chance decides the order of those that save alike
            record.get("rejected", []).sort(key=lambda one: (one["kind"], sorted(one["set"])))
    if "--csv" in words:
        rows = csv.DictReader(Path(words[words.index("--csv") + 1]).read_text().splitlines())
        answer["csv"] = [{name: _cell(name, text) for name, text in row.items()} for row in rows]
    return answer


def _cell(name, text):
    if name != "inputs":  # a digest, which may look like a number
        with suppress(ValueError):
            return float(text)
    return text


def differences(old, new, path=(), half_width=None):
    """Each place where `new` does not keep what `old` had. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        if path and path[-1] in CLOSED and (added := new.keys() - old.keys()):
            yield f"{'/'.join(path)}: also has {sorted(added)}"
        for key, value in old.items():
            if key in new:
                interval = new.get("half_width") if key == "mean" else None
                yield from differences(value, new[key], (*path, key), interval)
            else:
                yield f"{'/'.join((*path, key))}: is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, str(index)))
    elif not _is_kept(old, new, path, half_width):
        yield f"{'/'.join(path)}: was {old!r}, is {new!r}"


def _is_kept(old, new, path, half_width):
    is_number = type(new) in (int, float)
    if isinstance(old, str) and old in TYPES:
        return isinstance(new, TYPES[old])
    if isinstance(old, str) and " ± " in old:
        mean, interval = map(float, old.split(" ± "))
        today = min(half_width or interval, 2 * interval)  # a vague answer must not pass for that
        return is_number and abs(new - mean) <= INTERVALS * hypot(interval, today)
    if type(old) in (int, float):
        close = 1e-12 if "variables" in path else 1e-6  # the exact engine iterates
        return is_number and new == pytest.approx(old, rel=close, abs=close)
    return type(new) is type(old) and new == old


def correct(answer, path, value):
    """Replace one frozen value. A path that does not exist is an error."""
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    for key in parents:
        answer = answer[key]
    assert answer[last] != value, f"the correction of {path} changes nothing"
    answer[last] = value

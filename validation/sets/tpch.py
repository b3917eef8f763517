"""Hive on TPC-H data, on the bench: what one setting's logs predict for another setting."""

import statistics
from collections import defaultdict
from functools import cache
from itertools import permutations
from typing import NamedTuple

from predictions import HERE, Point, factor, job_from, predict, rows

TUNED_ON, HELD_OUT = (HERE / "hive" / "logs" / name for name in ("tuned-on", "held-out"))
KINDS = "nodes", "data", "containers", "tasks"


class Setting(NamedTuple):
    query: str
    cold: bool
    nodes: int
    node_mb: int
    data: int
    sets: str


def counts(row):
    pairs = (pair.split("=") for pair in row["tasks"].split(";"))
    return {name: int(count) for name, count in pairs}


def _settings(folder):
    runs = defaultdict(list)
    for row in rows(folder / "index.csv"):
        numbers = (int(row[key]) for key in ("nodes", "node_mb", "data"))
        runs[Setting(row["query"], row.get("cold") == "1", *numbers, row["settings"])].append(row)
    return runs


def _seconds(runs):
    return [float(row["dag_seconds"]) for row in runs]


def _question(logged, asked, before, after):
    """Its kind, the variables that ask it, and its factor; None if more than one thing differs."""
    match [key for key in Setting._fields if getattr(logged, key) != getattr(asked, key)]:
        case ["nodes"]:
            return "nodes", {"nodes": asked.nodes}, factor(logged.nodes, asked.nodes)
        case ["node_mb"]:
            slots = factor(before["slots"], after["slots"])
            return "containers", {"node_memory": asked.node_mb}, slots
        case ["data"]:
            return "data", {"data": f"{asked.data}/{logged.data}"}, factor(logged.data, asked.data)
        case ["sets"] if (old := counts(before)).keys() == (new := counts(after)).keys():
            if moved := {name: new[name] for name in old if old[name] != new[name]}:
                values = {f"{name.replace(' ', '_')}_tasks": n for name, n in moved.items()}
                return "tasks", values, max(factor(old[name], n) for name, n in moved.items())
    return None


@cache
def questions(folder):
    """By kind. A point is the mean from each log of one setting, and the mean of another's runs."""
    settings, points = _settings(folder), defaultdict(list)
    for logged, asked in permutations(settings, 2):
        if question := _question(logged, asked, settings[logged][0], settings[asked][0]):
            kind, values, times = question
            jobs = (job_from(folder / row["file"], values) for row in settings[logged])
            measured = statistics.fmean(_seconds(settings[asked]))
            group = f"{logged.query}{', cold' * logged.cold}"
            points[kind].append(Point(group, measured, statistics.fmean(map(predict, jobs)), times))
    return points


def points(folder, kind):
    return questions(folder)[kind]


def noise(folder):
    """Each run beside the mean of its repeats."""
    return [
        Point(setting.query, statistics.fmean(times[:at] + times[at + 1 :]), time)
        for setting, runs in _settings(folder).items()
        if len(times := _seconds(runs)) > 1
        for at, time in enumerate(times)
    ]


class Loop(NamedTuple):
    """What came of advice that was applied. A point is its promised and its measured time."""

    cases: int
    points: list[Point]
    as_promised: int
    slower: int
    faster: int


def advice_loop():
    cases = rows(HELD_OUT / "advice.csv")
    applied = [row for row in cases if row["settings"]]
    ratios = [float(row["after"]) / float(row["before"]) for row in applied]
    return Loop(
        len(cases),
        [Point(row["flaw"], float(row["after"]), float(row["promised"])) for row in applied],
        sum(not row["wrong"] for row in applied),
        sum(ratio > 1.1 for ratio in ratios),
        sum(ratio < 0.9 for ratio in ratios),
    )

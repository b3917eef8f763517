"""One job at a time on real YARN."""

import statistics
from collections import defaultdict
from itertools import permutations

from predictions import OWN, YARN, Point, factor, job_from, predict, rows

VERTICES = "Map 1", "Reducer 2"


def _runs(folder, *prefixes):
    runs = [row for row in rows(folder / "index.csv") if row["file"].startswith(prefixes)]
    return [row | {"log": folder / row["file"]} for row in runs if row["name"] != "warmup"]


def _from(row, values=None):
    return predict(job_from(row["log"], values, int(row["dag"])))


def _seconds(*runs):
    return statistics.fmean(float(row["dag_seconds"]) for row in runs)


def sessions():
    """Each DAG after the warm-up, from one size of node to each of the others."""
    return [
        Point(
            row["name"],
            _seconds(other),
            _from(row, {"node_memory": other["node_mb"]}),
            factor(row["slots"], other["slots"]),
        )
        for row, other in permutations(_runs(YARN, "session"), 2)
        if row["name"] == other["name"]
    ]


def hard_cases():
    """Cold starts, no reuse, failures and a cap, each from its own log."""
    runs = _runs(YARN, "cold", "no-reuse", "failures", "cap")
    return [Point(row["file"].partition(".")[0], _seconds(row), _from(row)) for row in runs]


def word_count():
    """Twice the data, and then half."""
    small, large = _runs(YARN, "wordcount")
    return [
        Point("twice", _seconds(large), _from(small, {"data": 2}), 2),
        Point("half", _seconds(small), _from(large, {"data": 0.5}), 2),
    ]


def task_counts():
    """Each pair of task counts, from the log of each other pair."""
    points = []
    for row, other in permutations(_runs(OWN / "what-ifs", "task-counts"), 2):
        if (far := max(factor(row[name], other[name]) for name in VERTICES)) > 1:
            counts = {f"{name.replace(' ', '_')}_tasks": other[name] for name in VERTICES}
            group = " and ".join(counts.values())
            points.append(Point(group, _seconds(other), _from(row, counts), far))
    return points


def failure_rates():
    """The mean of the runs with one failure rate, from the log of each run with another."""
    by_rate = defaultdict(list)
    for row in _runs(OWN / "what-ifs", "task-counts", "failures"):
        if [row[name] for name in VERTICES] == ["36", "12"]:
            by_rate[row["failure_rate"]].append(row)
    return [
        Point(other, _seconds(*by_rate[other]), _from(row, {"failure_rate": other}))
        for rate, other in permutations(by_rate, 2)
        for row in by_rate[rate]
    ]

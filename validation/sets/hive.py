"""Hive on Tez: the times of TPC-DS queries on real clusters, and the task counts of Hive 4."""

import statistics
from collections import defaultdict
from functools import cache
from itertools import permutations
from typing import NamedTuple

from predictions import OWN, Point, job_from, predict, response_time, rows

HIVE = OWN / "hive"


def _kinds(folder):
    """The logs and times of the runs, by query, cluster and reuse."""
    kinds = defaultdict(dict)
    for row in rows(folder / "index.csv"):
        kind = row["query"], row["cluster"], int(row["container_reuse"] == "true")
        kinds[kind][folder / row["file"]] = float(row["dag_seconds"])
    return kinds


class Repeats(NamedTuple):
    own: list[Point]
    others: list[Point]  # the mean of the other runs of a kind, from one log
    p95: list[Point]  # the same means, beside that log's 95th percentile
    above_p95: float  # the share of those other runs that took longer than it


@cache
def repeats(folder, **options):
    own, others, p95, above = [], [], [], []
    for (query, *_), times in _kinds(folder).items():
        for log, seconds in times.items():
            ours = response_time(job_from(log, **options))
            own.append(Point(query, seconds, ours.mean))
            if siblings := [time for other, time in times.items() if other != log]:
                others.append(Point(query, statistics.fmean(siblings), ours.mean))
                p95.append(Point(query, statistics.fmean(siblings), ours.p95))
                above += [time > ours.p95 for time in siblings]
    return Repeats(own, others, p95, statistics.fmean(above))


def reuse(folder):
    """The mean of the runs with reuse from each log without, and the reverse."""
    kinds = _kinds(folder)
    return [
        Point(
            query, statistics.fmean(flipped.values()), predict(job_from(log, {"reuse": 1 - reuse}))
        )
        for (query, cluster, reuse), times in kinds.items()
        if (flipped := kinds.get((query, cluster, 1 - reuse)))
        for log in times
    ]


def counts():
    """Each task count that Hive chose, from every run of its query on other nodes or data."""
    runs = defaultdict(dict)
    for row in rows(HIVE / "index.csv"):
        key = row["name"], row["file"], int(row["dag"]), row["nodes"], int(row["table_bytes"])
        runs[key][row["vertex"]] = int(row["tasks"])
    points = []
    for (query, log, dag, _, size), other in permutations(runs, 2):
        if other[0] == query:
            job = job_from(HIVE / log, {"nodes": other[3], "data": f"{other[4]}/{size}"}, dag)
            points += [
                Point(name.split()[0], tasks, job.vertex[name].tasks)
                for name, tasks in runs[other].items()
            ]
    return points

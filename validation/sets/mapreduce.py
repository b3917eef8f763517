"""MapReduce: the history files of one real job, and the tables of the fluid paper."""

import statistics
from collections import defaultdict
from functools import cache
from itertools import permutations
from typing import NamedTuple

from predictions import HERE, Point, factor, job_from, predict, rows

import tez2gspn


class Jhist(NamedTuple):
    own: list[Point]
    from_two: list[Point]  # a reducer count, from one run at each of the other two
    from_one: list[Point]


@cache
def jhist(folder):
    """Other reducer counts are predicted among the runs whose reducers wait for every map."""
    own, logs, times = [], defaultdict(list), defaultdict(list)
    for row in rows(folder / "index.csv"):
        log, seconds = folder / row["file"], float(row["submit_to_finish_seconds"])
        own.append(Point(row["reducers"], seconds, predict(job_from(log))))
        if float(row["slow_start"]) == 1:
            logs[row["reducers"]].append(log)
            times[row["reducers"]].append(seconds)

    def point(count, other, *pooled):
        job = job_from(list(pooled), {"Reduce_tasks": count})
        return Point(count, statistics.fmean(times[count]), predict(job), factor(count, other))

    from_two = [
        point(count, two[0], *pair)
        for count, *two in permutations(logs, 3)
        for pair in zip(*map(logs.get, two), strict=True)
    ]
    from_one = [
        point(count, other, log) for count, other in permutations(logs, 2) for log in logs[other]
    ]
    return Jhist(own, from_two, from_one)


def slow_starts(folder):
    """The mean with one slow start, from each log with another and as many reducers."""
    runs = defaultdict(list)
    for row in rows(folder / "index.csv"):
        runs[row["reducers"], row["slow_start"]].append(row)
    return [
        Point(
            other[1],
            statistics.fmean(float(one["submit_to_finish_seconds"]) for one in runs[other]),
            predict(job_from(folder / row["file"], {"slow_start": other[1]})),
        )
        for logged, other in permutations(runs, 2)
        if logged[0] == other[0]
        for row in runs[logged]
    ]


def paper(engine, cv=None):
    parameters = {
        (r["query"], r["dataset_gb"]): r for r in rows(HERE / "mapreduce" / "parameters.csv")
    }
    points = []
    for row in rows(HERE / "mapreduce" / "measured.csv"):
        p = parameters[row["query"], row["dataset_gb"]]
        values = {
            "maps": p["maps"],
            "mapTime": p["map_ms"],
            "reduces": p["reduces"],
            "reduceTime": p["reduce_ms"],
        }
        job = tez2gspn.load(
            HERE.parent / "samples" / "mapreduce.uml",
            values | {"containers": row["containers"]},
            cv=cv,
        )
        points.append(Point(row["query"], int(row["measured_ms"]) / 1000, predict(job, engine)))
    return points

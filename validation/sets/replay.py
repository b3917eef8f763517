"""Logs of runs that shared a cluster, replayed."""

from collections import defaultdict
from statistics import fmean

from predictions import HERE, Point
from scheduler import days

import tez2gspn

WEEK = HERE.parent / "samples" / "week"
SAMPLE, HELD_OUT = WEEK / "logs", HERE / "hive" / "logs" / "held-out-week"


def scheduler_days(as_it_ran):
    """The mean response time of each day of Hadoop's own scheduler."""
    return [
        Point(f"{day.parent.name}/{day.stem}", *days.replayed(day, as_it_ran)) for day in days.DAYS
    ]


def hive_days(logs):
    """The mean response time of each day of a week, in which two sessions overlap."""
    mix = tez2gspn.load(logs, replay=True, queues=WEEK / "capacity-scheduler.xml")
    times, by_day = tez2gspn.solve(mix, runs=48).measures, defaultdict(list)
    for name, run in mix.logged.items():
        by_day[round(run.start / 86_400) + 1].append((run.measured, times[f"replayed.{name}"].mean))
    return [
        Point(f"day {day}", *map(fmean, zip(*runs, strict=True))) for day, runs in by_day.items()
    ]

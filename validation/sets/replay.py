"""Logs of runs that shared a cluster, replayed."""

from predictions import Point
from scheduler import days


def scheduler_days(as_it_ran):
    """The mean response time of each day of Hadoop's own scheduler."""
    return [
        Point(f"{day.parent.name}/{day.stem}", *days.replayed(day, as_it_ran)) for day in days.DAYS
    ]

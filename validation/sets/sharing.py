"""Jobs that shared real YARN, predicted from logs in which each had it alone."""

import statistics
from collections import defaultdict
from dataclasses import replace

from predictions import OWN, PRECISION, YARN, Point, job_from, rows

import tez2gspn
from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.workload import Closed, Once

TOGETHER, USERS = YARN / "together", OWN / "users"
THINK = 20  # seconds, the mean that the users' think times were drawn with
_MASTERS = 0.5  # the share of a queue that masters could take in all these runs


def _by_run(folder):
    runs = defaultdict(list)
    for row in rows(folder / "index.csv"):
        runs[row["run"]].append(row)
    return runs


def _response_times(jobs, applications, precision=PRECISION):
    queues = {
        row["queue"]: Queue(
            row["queue"],
            int(row["capacity"]),
            int(row.get("maximum", 100)),
            row["ordering"],
            master_share=_MASTERS,
        )
        for row in applications
    }
    result = tez2gspn.solve(Mix(jobs, queues.values()), precision=precision)
    return {name: job.response_time.mean for name, job in result.jobs.items()}


def _replay(run, applications, job_of, precision=PRECISION):
    """Each application is submitted when it was, and its time runs from then."""
    jobs = {
        f"job{number}": replace(job_of(row), queue=row["queue"], workload=Once(float(row["start"])))
        for number, row in enumerate(applications)
    }
    times = _response_times(jobs, applications, precision).values()
    return [
        Point(f"{run}, {row['job']}", float(row["seconds"]), time)
        for row, time in zip(applications, times, strict=True)
    ]


def together():
    """Two applications, under each ordering and split of the queues."""

    def job_of(row):
        return job_from(TOGETHER / f"{row['job']}.txt.gz", {"reuse": row["reuse"]}, with_am=True)

    shared = {run: some for run, some in _by_run(TOGETHER).items() if len(some) > 1}
    return [point for run, some in shared.items() for point in _replay(run, some, job_of, 0.005)]


def _users():
    """The shared runs, and each job as its runs alone import to."""
    runs, logs = _by_run(USERS), defaultdict(list)
    for row in runs.pop("alone"):
        logs[row["job"]].append(USERS / row["file"])
    return runs, {name: job_from(some, with_am=True) for name, some in logs.items()}


def users_replayed():
    runs, jobs = _users()
    return [
        point
        for run, some in runs.items()
        for point in _replay(run, some, lambda row: jobs[row["job"]], 0.02)
    ]


def users_thinking():
    """Each class's mean time, from only its number of users and their mean think time."""
    (runs, jobs), points = _users(), []
    for run, applications in runs.items():
        classes = {name: [row for row in applications if row["job"] == name] for name in jobs}
        mix = {
            name: replace(
                jobs[name],
                queue=some[0]["queue"],
                workload=Closed(len({row["user"] for row in some}), THINK),
            )
            for name, some in classes.items()
        }
        for name, time in _response_times(mix, applications, 0.01).items():
            measured = statistics.fmean(float(row["seconds"]) for row in classes[name])
            points.append(Point(f"{run}, {name}", measured, time))
    return points

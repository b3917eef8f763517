"""Our predictions beside the answers of Hadoop's own scheduler.

python validation/scheduler/compare.py [FOLDER...]
"""

import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import tez2gspn
from tez2gspn import Container, Deterministic, Edge, Host, Job, Mix, Once, Vertex
from tez2gspn.hadoop.scheduler.capacity import read_scheduler
from tez2gspn.loading import queues

CASES = Path(__file__).with_name("cases")
"""The rules were chosen on these."""
UNSEEN = Path(__file__).with_name("unseen")
"""These were drawn with another seed, once the rules were final."""


@dataclass(frozen=True)
class Time:
    """One job's response time, in seconds."""

    family: str
    case: str
    job: str
    real: float
    predicted: float

    @property
    def error(self):
        return abs(self.predicted - self.real) / self.real


def job_of(case, job):
    """A chain of stages with fixed times. Only memory counts, and a node beats once a second."""
    host = Host("cluster", 1024, case["node_mb"], nodes=case["nodes"], heartbeat=Deterministic(1))
    stages = [
        Vertex(f"s{number}", tasks, Deterministic(seconds), memory=job["task_mb"])
        for number, (tasks, seconds) in enumerate(job["stages"])
    ]
    return Job(
        job["name"],
        stages,
        [Edge(a.name, b.name, "broadcast") for a, b in pairwise(stages)],
        [host],
        workload=Once(job["start"]),
        queue=job["queue"],
        user=job["user"],
        master=Container(1, job["master_mb"]),
        reuse=job["reuse"],
        idle_timeout=0,
    )


def mix_of(case):
    """With its queues read as `--queues` reads them."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "yarn.json")).write_text(json.dumps(case))
        scheduler = read_scheduler([file])
    jobs = {job["name"]: job_of(case, job) for job in case["jobs"]}
    jobs, scheduler, _ = queues.submitted(jobs, scheduler)
    settled, _ = queues.settle(jobs, (), scheduler, {})
    return Mix(jobs, settled, scheduling=queues.scheduling(scheduler, None, {}))


def times_of(path):
    case = json.loads(path.read_text())
    found = tez2gspn.solve(tez2gspn.transform(mix_of(case))).jobs
    return [
        Time(
            path.stem.partition("-")[0],
            path.stem,
            job["name"],
            job["end"] - job["start"],
            found[job["name"]].response_time.mean,
        )
        for job in case["jobs"]
    ]


def times(folder=CASES):
    """A `Time` for each job of each case in the folder."""
    return [time for path in sorted(folder.glob("*.json")) for time in times_of(path)]


def report(found):
    families, days = defaultdict(list), defaultdict(list)
    for time in found:
        if time.family == "day":
            days[time.case].append(time)
        else:
            families[time.family].append(time.error)
    families["all"] = [error for errors in families.values() for error in errors]
    for family, errors in families.items():
        print(
            f"{family:12} {len(errors):4} jobs  mean {fmean(errors):5.1%}  worst {max(errors):6.1%}"
        )
    for day, some in days.items():  # single jobs of a day are chaotic, even in YARN
        off = fmean(t.predicted for t in some) / fmean(t.real for t in some) - 1
        print(f"{day:12} {len(some):4} jobs  their mean time {off:+.1%}")


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]) if sys.argv[1:] else (CASES, UNSEEN):
        print(folder.name)
        report(times(folder))

"""Users who think and submit jobs, each an application of its own, on a cluster that they share."""

import random
from dataclasses import dataclass
from pathlib import Path

from yarn import cluster, history
from yarn.cluster import Cluster
from yarn.jobs import Job, Vertex, chain

QUERY = chain("query", Vertex(6, 2, 72, spread=5), Vertex(2, 2, 16, spread=5))
LOAD = chain("load", Vertex(14, 2, 196, spread=5), Vertex(5, 2, 60, spread=5))
MEAN_THINK = 20
SUBMIT_FOR = 330  # seconds, after which the jobs that are running end, and no more begin
MOST_JOBS = 20  # for one user, and more than there is time for


@dataclass(frozen=True)
class Run:
    """Each user has the jobs that it submits in turn. Each queue has a capacity in percent."""

    name: str
    users: list[list[Job]]
    ordering: str
    capacities: dict[str, int]

    def queue(self, job: Job) -> str:
        return job.name if job.name in self.capacities else "default"


MIX = [MOST_JOBS * [job] for job in (LOAD, QUERY, QUERY)]
RUNS = {
    run.name: run
    for run in (
        Run("alone", [2 * [QUERY, LOAD]], "fifo", {"default": 100}),
        Run("fair", MIX, "fair", {"default": 100}),
        Run("queues", MIX, "fifo", {"load": 40, "query": 60}),
    )
}


def run(scratch: Path, logs: Path, scale: float, names: list[str] | None) -> None:
    runs = [RUNS[name] for name in names or RUNS]
    clusters = [_planned(one, scratch / one.name, scale) for one in runs]
    cluster.run(cluster.build("RunUsers"), clusters, scratch)
    for one, planned in zip(runs, clusters, strict=True):
        for old in logs.glob(f"{one.name}-*.txt.gz"):
            old.unlink()
        rows = sorted(_keep(one, planned, scratch, logs), key=lambda row: row["start"])
        first = rows[0]["start"]
        rows = [row | {"start": (row["start"] - first) / 1000} for row in rows]
        history.update_index(logs, rows, key="run")


def _planned(run: Run, folder: Path, scale: float) -> Cluster:
    root = "yarn.scheduler.capacity.root"
    settings = {f"{root}.queues": ",".join(run.capacities)}
    for queue, capacity in run.capacities.items():
        settings |= {
            f"{root}.{queue}.capacity": capacity,
            f"{root}.{queue}.maximum-capacity": 100,
            f"{root}.{queue}.ordering-policy": run.ordering,
            # All users share one account, which could otherwise not borrow from another queue.
            f"{root}.{queue}.user-limit-factor": 10,
        }

    def application(job: Job, label: str) -> dict:
        think = random.Random(f"think {label}").expovariate(1 / MEAN_THINK)
        return {
            "label": label,
            # The last application holds containers for some seconds after its DAG's end.
            "think_ms": round(1000 * scale * (think if len(run.users) > 1 else MEAN_THINK)),
            "settings": {
                "tez.queue.name": run.queue(job),
                "tez.simple.history.logging.dir": f"{folder}/history/{label}",
            },
            "dags": [job.description(label, scale)],
        }

    users = [
        [application(job, f"{run.name}-{user}-{turn}") for turn, job in enumerate(jobs, 1)]
        for user, jobs in enumerate(run.users, 1)
    ]
    plan = {"session": False, "users": users, "submit_for_ms": round(1000 * scale * SUBMIT_FOR)}
    # Masters are of a task's size, so that where they land does not change the slots.
    return Cluster(run.name, 2, 4096, cluster.TASK_MB, settings, plan)


def _keep(run: Run, planned: Cluster, scratch: Path, logs: Path):
    """Keeps the log of each application that ran, and yields its row."""
    for user, jobs in enumerate(run.users):
        for job, application in zip(jobs, planned.plan["users"][user], strict=True):
            folder = scratch / run.name / "history" / application["label"]
            if not folder.exists():
                break
            records = history.read(folder)
            file = f"{application['label']}.txt.gz"
            history.keep(records, logs / file, scratch)
            (launch,) = history.events(records, "AM_LAUNCHED")
            (end,) = history.events(records, "DAG_FINISHED")
            submitted = launch["otherinfo"]["appSubmitTime"]
            yield {
                "file": file,
                "run": run.name,
                "job": job.name,
                "user": user + 1,
                "nodes": planned.nodes,
                "node_mb": planned.node_mb,
                "queue": run.queue(job),
                "capacity": run.capacities[run.queue(job)],
                "ordering": run.ordering,
                "think": application["think_ms"] / 1000,
                "start": submitted,
                "seconds": (end["otherinfo"]["endTime"] - submitted) / 1000,
            }

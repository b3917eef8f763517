"""Jobs that run one after another in one application, on a cluster of their own."""

from dataclasses import dataclass, replace
from pathlib import Path

from yarn import cluster, history
from yarn.cluster import Cluster
from yarn.jobs import Job, Vertex, chain


@dataclass(frozen=True)
class Series:
    """If it is `warm`, a session holds every container, and a first DAG warms them up."""

    cluster: Cluster
    jobs: list[Job]
    warm: bool = True
    note: str = ""

    @property
    def dags(self) -> list[Job]:
        slots, nodes = self.cluster.slots, self.cluster.nodes
        # The maps last until every node has granted its containers, one a second.
        warm_up = chain("warmup", Vertex(slots, 3 + slots / nodes, 0), Vertex(10 * slots, 0.02, 0))
        return [warm_up, *self.jobs] if self.warm else self.jobs

    def planned(self, scale: float) -> Cluster:
        dags = [
            job.description(f"{self.cluster.name} {number}", scale if job in self.jobs else 1)
            for number, job in enumerate(self.dags)
        ]
        settings = {
            "tez.am.session.min.held-containers": self.cluster.slots if self.warm else 0,
            "tez.am.task.max.failed.attempts": 20,
        }
        application = {"settings": settings, "dags": dags}
        return replace(self.cluster, plan={"session": self.warm, "users": [[application]]})

    def rows(self, records: list[dict]):
        ends = history.events(records, "DAG_FINISHED")
        for number, (job, end) in enumerate(zip(self.dags, ends, strict=True), 1):
            yield {
                "file": f"{self.cluster.name}.txt.gz",
                "dag": number,
                "name": job.name,
                "nodes": self.cluster.nodes,
                "node_mb": self.cluster.node_mb,
                "slots": self.cluster.slots,
                **{name: vertex.tasks for name, vertex in job.vertices.items()},
                "failure_rate": job.failure_rate,
                "failed_attempts": end["otherinfo"]["numFailedTaskAttempts"],
                "dag_seconds": end["otherinfo"]["timeTaken"] / 1000,
                "note": self.note,
            }


def run(side_by_side: list[Series], scratch: Path, logs: Path, scale: float) -> None:
    cluster.run(cluster.build("RunUsers"), [one.planned(scale) for one in side_by_side], scratch)
    for one in side_by_side:
        records = history.read(scratch / one.cluster.name / "history")
        history.keep(records, logs / f"{one.cluster.name}.txt.gz", scratch)
        history.update_index(logs, list(one.rows(records)))

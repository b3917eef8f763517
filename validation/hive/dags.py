"""Follows the history of a cluster's masters as it grows, and cuts it into a log for each DAG."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from yarn.history import events

from hive.server import BenchError

END = b"\x01\n"


@dataclass
class Dag:
    """The records of one DAG, after those with which its master began."""

    query_id: str
    records: list[dict]
    ended: bool = False

    @property
    def number(self) -> int:
        return int(self._event("DAG_FINISHED")["entity"].rsplit("_", 1)[1])

    @property
    def seconds(self) -> float:
        return self._event("DAG_FINISHED")["otherinfo"]["timeTaken"] / 1000

    @property
    def tasks(self) -> dict[str, int]:
        names = self._event("DAG_INITIALIZED")["otherinfo"]["vertexNameIdMapping"]
        ends = {r["entity"]: r["otherinfo"] for r in events(self.records, "VERTEX_FINISHED")}
        return {name: ends[vertex]["numSucceededTasks"] for name, vertex in sorted(names.items())}

    @property
    def containers_started(self) -> int:
        return len(events(self.records, "CONTAINER_LAUNCHED"))

    def _event(self, kind: str) -> dict:
        return events(self.records, kind)[0]


class Master:
    """One master's log. It runs one DAG at a time."""

    def __init__(self, file: Path):
        self.file, self.offset = file, 0
        self.head: list[dict] = []
        self.dags: list[Dag] = []

    def read_on(self) -> None:
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            *texts, unfinished = stream.read().split(END)
            self.offset = stream.tell() - len(unfinished)
        for text in texts:
            record = json.loads(text.decode("latin-1"))
            if record["entitytype"].startswith("TEZ_APPLICATION"):
                self.head.append(record)
            elif events([record], "DAG_SUBMITTED"):
                self.dags.append(Dag(record["otherinfo"]["callerId"], [*self.head, record]))
            elif self.dags and not self.dags[-1].ended:
                self.dags[-1].records.append(record)
                self.dags[-1].ended = bool(events([record], "DAG_FINISHED"))


class History:
    def __init__(self, folder: Path):
        self.folder = folder
        self.masters: dict[Path, Master] = {}

    def take(self, query_id: str) -> list[Dag]:
        """The DAGs of a query that has ended. Its master may be a little behind."""
        for _ in range(600):
            for file in self.folder.glob("history.txt*"):
                master = self.masters.setdefault(file, Master(file))
                master.read_on()
                dags = [dag for dag in master.dags if dag.query_id.startswith(query_id)]
                if dags and dags[-1].ended:
                    master.dags = [dag for dag in master.dags if dag not in dags]
                    return dags
            time.sleep(0.05)
        raise BenchError(f"The query {query_id} logged no DAG.")

"""The folder of results: a log for each DAG, Hive's record of its query, and index.csv."""

import csv
import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path

from yarn import history

from hive.dags import Dag
from hive.governor import SLOWDOWN

COLUMNS = (
    *("file", "dag", "query", "kind", "timed", "nodes", "node_mb", "slots", "data", "settings"),
    *("tasks", "dag_seconds", "load", "busy_cores", "container_cpu_seconds", "result"),
    *("format", "cold", "containers_started", "user", "queue", "start", "seconds", "query_data"),
)
# The settings that bear on a query's time.
SETTINGS = re.compile(
    history.SETTINGS.pattern
    + r"|tez\.(am\.am-rm\.heartbeat|task\.am\.heartbeat|task\.get-task)"
    + r"|tez\.runtime\.unordered\.output\.buffer"
    + r"|hive\.(prewarm|tez\.dynamic\.partition\.pruning$|exec\.orc\.split\.strategy)"
    + r"|hive\.(auto\.convert\.join\.noconditionaltask|vectorized\.execution\.enabled|map\.aggr$)"
)
LINKS = ("inProgressLogsURL", "completedLogsURL")


@dataclass(frozen=True)
class Run:
    log: Path
    seconds: float  # the DAG's
    tasks: dict[str, int]
    query_data: Path
    row: dict  # as in the index


class Results:
    """It adds to what the folder holds, so one process at a time may write there."""

    def __init__(self, folder: Path | str, private_paths: list[tuple[str, str]]):
        self.index = Path(folder).resolve() / "index.csv"
        self.logs = self.index.with_name("logs")
        self.private_paths = private_paths

    def next_stem(self, name: str) -> Path:
        self.logs.mkdir(parents=True, exist_ok=True)
        taken = (file.name.split("-")[0] for file in self.logs.glob("*.txt.gz"))
        last = max((int(number) for number in taken if number.isdigit()), default=0)
        return self.logs / f"{last + 1:04}-{name}"

    def add(self, stem: Path, dag: Dag, query_data: Path, row: dict) -> Run:
        log = Path(f"{stem}.txt.gz")
        log.write_bytes(gzip.compress(self._text(dag, row["timed"]).encode(), mtime=0))
        row = row | {
            "file": log.name,
            "dag": dag.number,
            "tasks": ";".join(f"{name}={tasks}" for name, tasks in dag.tasks.items()),
            "dag_seconds": dag.seconds,
            "containers_started": dag.containers_started,
            "query_data": query_data.name,
        }
        with self.index.open("a", newline="") as stream:
            writer = csv.DictWriter(stream, COLUMNS, lineterminator="\n")
            if not stream.tell():
                writer.writeheader()
            writer.writerow(row)
        return Run(log, dag.seconds, dag.tasks, query_data, row)

    def _text(self, dag: Dag, governed: bool) -> str:
        # The users are made up, so they stay.
        records = (history.cleaned(record, SETTINGS, LINKS) for record in dag.records)
        text = "".join(json.dumps(record, separators=(",", ":")) + "\x01\n" for record in records)
        for real, shown in self.private_paths:
            text = text.replace(real, shown)
        if governed:  # as a node with such slow cores would have logged them
            counter = r'(?<="counterName":"CPU_MILLISECONDS","counterValue":)\d+'
            text = re.sub(counter, lambda found: str(int(found[0]) * SLOWDOWN), text)
        return text

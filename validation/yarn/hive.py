"""Queries on embedded Hive, for the task counts that it chooses by data size and cluster size."""

import random
from itertools import product
from pathlib import Path

from yarn import cluster, history
from yarn.cluster import Cluster

NODES = (1, 3)
DATA = (1, 3, 8)
ROWS_PER_FILE = 5000
# Columns, and the files at data size 1.
TABLES = {
    "sales": ("id bigint, customer bigint, amount int, note string", 24),
    "customers": ("id bigint, region bigint, age int, note string", 9),
}
QUERIES = {
    "group-by": "select customer, sum(amount), max(note) from sales_{data} group by customer",
    "join": "select region, sum(amount), max(s.note) from sales_{data} s"
    " join customers_{data} c on s.customer = c.id group by region",
}
# Sizes are far below the defaults, so that a few megabytes give several tasks.
SETTINGS = {
    "tez.grouping.min-size": 1_000_000,
    "tez.grouping.max-size": 4_000_000,
    "hive.exec.reducers.bytes.per.reducer": 16_000_000,
    "mapreduce.job.reduces": -1,  # Hive's default, which the cluster's configuration would hide
    "hive.auto.convert.join": False,
    "hive.execution.engine": "tez",
    "hive.tez.container.size": cluster.TASK_MB,
    "hive.tez.java.opts": "-Xmx400m",
    "tez.runtime.io.sort.mb": 32,
    "tez.task.timeout-ms": 0,
    "tez.session.client.timeout.secs": 900,
    "tez.ignore.lib.uris": True,
    "fs.file.impl": "RunHive$Unplaced",
    "datanucleus.schema.autoCreateAll": True,
    "hive.metastore.schema.verification": False,
    "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
}
FOLDERS = (
    "hive.exec.scratchdir",
    "hive.exec.local.scratchdir",
    "hive.metastore.warehouse.dir",
    "hive.user.install.directory",
)


def run(scratch: Path, logs: Path) -> None:
    program = cluster.build("RunHive", profile="hive")
    statements = [_table(scratch, name, data) for data in DATA for name in TABLES]
    queries = list(product(DATA, QUERIES))
    statements += [QUERIES[name].format(data=data) for data, name in queries]
    for nodes in NODES:
        name = f"nodes-{nodes}"
        folders = {key: f"{scratch}/{name}/{key}" for key in FOLDERS}
        one = Cluster(name, nodes, settings=SETTINGS | folders, plan={"statements": statements})
        cluster.run(program, [one], scratch)
        records = history.read(scratch / name / "history")
        history.keep(records, logs / f"{name}.txt.gz", scratch)
        history.update_index(logs, list(_rows(one, queries, records, scratch)))


def _table(scratch: Path, name: str, data: int) -> str:
    """Writes a table as text files, and returns the statement that declares it."""
    columns, files = TABLES[name]
    folder = scratch / "tables" / str(data) / name
    folder.mkdir(parents=True)
    rng = random.Random(name)
    customers = TABLES["customers"][1] * data * ROWS_PER_FILE
    for file in range(files * data):
        rows = (
            f"{row},{rng.randrange(customers)},{rng.randrange(100)},{rng.getrandbits(128):x}\n"
            for row in range(file * ROWS_PER_FILE, (file + 1) * ROWS_PER_FILE)
        )
        (folder / f"{file:04}.csv").write_text("".join(rows))
    return (
        f"create external table {name}_{data} ({columns})"
        f" row format delimited fields terminated by ',' location '{folder.as_uri()}'"
    )


def _rows(one: Cluster, queries: list[tuple[int, str]], records: list[dict], scratch: Path):
    """A row for each vertex of each query."""
    dags = history.events(records, "DAG_INITIALIZED")
    ends = {r["entity"]: r["otherinfo"] for r in history.events(records, "VERTEX_FINISHED")}
    for number, ((data, name), dag) in enumerate(zip(queries, dags, strict=True), 1):
        read = [table for table in TABLES if f"{table}_{{data}}" in QUERIES[name]]
        files = [f for table in read for f in (scratch / "tables" / str(data) / table).iterdir()]
        for vertex, entity in sorted(dag["otherinfo"]["vertexNameIdMapping"].items()):
            yield {
                "file": f"{one.name}.txt.gz",
                "dag": number,
                "name": name,
                "nodes": one.nodes,
                "node_mb": one.node_mb,
                "slots": one.slots,
                "data": data,
                "table_bytes": sum(file.stat().st_size for file in files),
                "vertex": vertex,
                "tasks": ends[entity]["numSucceededTasks"],
            }

"""Runs the DAGs of dags.py on Apache Tez, and keeps their logs. Needs Java 17 and Maven.

python validation/run_tez.py [DAG...]
"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import java
from dags import DEPARTURES, GENERAL, SAMPLE, Dag

HERE = Path(__file__).resolve().parent / "tez"
OPENS = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "util", "io")]
# A cold JVM is slow over its first tasks, which a cluster's long-lived containers are not.
WARM_UP = Dag(
    "warm-up",
    {"A": (40, 0.05), "B": (40, 0.05), "C": (9, 0.05)},
    {"AB": "ONE_TO_ONE", "BC": "SCATTER_GATHER"},
)
PRIVATE = (
    "config",
    "user",
    "nodeId",
    "nodeHttpAddress",
    "counters",
    "diagnostics",
    "inProgressLogsURL",
    "completedLogsURL",
)


def cleaned(record):
    """The record without the machine's names and paths."""
    other = {k: v for k, v in record.get("otherinfo", {}).items() if k not in PRIVATE}
    related = [e for e in record.get("relatedEntities", []) if e["entitytype"] not in PRIVATE]
    return record | {"otherinfo": other, "relatedEntities": related}


def keep(folder, dag, slots):
    (log,) = folder.glob("history.txt*")
    texts = filter(str.strip, log.read_text(encoding="latin-1").split("\x01"))
    records = [cleaned(json.loads(text)) for text in texts]
    text = "".join(json.dumps(record, separators=(",", ":")) + "\x01\n" for record in records)
    (HERE / "logs" / f"{folder.name}.txt.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    (finished,) = (
        r for r in records if any(e["eventtype"] == "DAG_FINISHED" for e in r.get("events", ()))
    )
    return dag.name, slots, finished["otherinfo"]["timeTaken"] / 1000


if __name__ == "__main__":
    dags = [
        dag for dag in (*GENERAL, *DEPARTURES, SAMPLE) if dag.name in (sys.argv[1:] or [dag.name])
    ]
    runs = [(dag, slots) for dag in dags for slots in dag.slots]
    (HERE / "logs").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folders = []
        for dag, slots in [(WARM_UP, 8), *runs]:
            folders.append(Path(scratch, f"{dag.name}-{slots}"))
            folders[-1].mkdir()
            (folders[-1] / "dag.json").write_text(json.dumps(dag.description(slots)))
        subprocess.run(
            [*java.command(HERE / "RunDags.java", *OPENS), *folders], cwd=scratch, check=True
        )
        rows = [keep(folder, *run) for folder, run in zip(folders[1:], runs, strict=True)]
    header, *old = csv.reader((HERE / "measured.csv").read_text().splitlines())
    kept = [row for row in old if row[0] not in {dag.name for dag in dags}]
    with (HERE / "measured.csv").open("w", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *kept, *rows])

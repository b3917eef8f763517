"""Keeps Tez's simple history logs, without this machine's names, and an index of them."""

import csv
import gzip
import json
import re
from pathlib import Path

# The settings that bear on a job's time. A master logs more than a thousand.
SETTINGS = re.compile(
    r"tez\.(grouping|shuffle-vertex-manager|queue|(am|task)\.resource|runtime\.io\.sort)\."
    r"|tez\.am\.(container|session|mode|speculation|vertex|task\.max)\."
    r"|hive\.(exec\.reducers|execution|auto\.convert\.join$)"
    r"|hive\.tez\.(container|cpu|auto|m(in|ax)\.partition)"
    r"|mapreduce\.(job\.reduces|(map|reduce)\.(memory|cpu)|input\.fileinputformat\.split)"
    r"|yarn\.scheduler\.(capacity|m(in|ax)imum-allocation)"
    r"|yarn\.(minicluster\.yarn\.)?nodemanager\.resource\.(memory-mb|cpu-vcores)"
    r"|yarn\.(is\.minicluster|resourcemanager\.nodemanagers\.heartbeat-interval-ms)"
)
PRIVATE = ("user", "inProgressLogsURL", "completedLogsURL")


def read(folder: Path) -> list[dict]:
    """The records of the one log in the folder."""
    (log,) = folder.glob("history.txt*")
    texts = log.read_text(encoding="latin-1").split("\x01")
    return [json.loads(text) for text in texts if text.strip()]


def events(records: list[dict], kind: str) -> list[dict]:
    """The records that hold an event of this kind."""
    return [r for r in records if any(e["eventtype"] == kind for e in r.get("events", ()))]


def keep(records: list[dict], file: Path, scratch: Path) -> None:
    lines = (json.dumps(cleaned(record), separators=(",", ":")) for record in records)
    text = "".join(f"{line}\x01\n" for line in lines).replace(str(scratch), "/data")
    text = re.sub(r"(?<=_User:)\w+", "user", text)  # in the id of a Hive query
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(gzip.compress(text.encode(), mtime=0))


def cleaned(record: dict, settings: re.Pattern = SETTINGS, private: tuple = PRIVATE) -> dict:
    record = dict(record)
    if "relatedEntities" in record:
        related = record["relatedEntities"]
        record["relatedEntities"] = [e for e in related if e["entitytype"] not in private]
    if "otherinfo" in record:
        other = {key: value for key, value in record["otherinfo"].items() if key not in private}
        if "config" in other:
            other["config"] = {k: v for k, v in other["config"].items() if settings.match(k)}
        if other.get("diagnostics"):
            other["diagnostics"] = other["diagnostics"].splitlines()[0]
        record["otherinfo"] = other
    return record


def update_index(folder: Path, rows: list[dict], key: str = "file") -> None:
    """Puts the rows in the folder's index.csv, in place of those with the same `key`."""
    index = folder / "index.csv"
    old = csv.DictReader(index.read_text().splitlines()) if index.exists() else ()
    replaced = {row[key] for row in rows}
    with index.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows([*(row for row in old if row[key] not in replaced), *rows])
    print(f"{len(rows)} rows are in {index}", flush=True)

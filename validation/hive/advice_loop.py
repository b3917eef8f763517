"""Closes the loop on the bench: logs a flawed query, asks for advice, applies it, and measures.

python validation/hive/advice_loop.py WORK OUT [QUERY...]
"""

import csv
import signal
import sys
from itertools import cycle, product
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import tez2gspn
from hive import Bench

HELD_OUT = "q4", "q10", "q12", "q14", "heavy-key", "waiting"
AUTO = "hive.tez.auto.reducer.parallelism"
FLAWS = {
    "few reducers": {"hive.exec.reducers.bytes.per.reducer": 256_000_000},
    "large splits": {"tez.grouping.min-size": 2**30, "tez.grouping.max-size": 2**30},
    "many reducers": {"mapreduce.job.reduces": 100},
    "two groups": {"tez.grouping.split-count": 2},
    "tiny splits": {"tez.grouping.min-size": 50_000, "tez.grouping.max-size": 200_000},
}
REPEATS = 2


def cases(queries):
    """Each flaw in each query. Formats and auto-parallelism take turns."""
    turns = cycle([("orc", False), ("text", True), ("orc", True), ("text", False)])
    return [(*case, *next(turns)) for case in product(queries, FLAWS)]


def close(cluster, query, flaw, format_, is_auto):
    """Advice sees only the Tez logs, which lack the query's own settings."""

    def runs(sets):
        return [cluster.run(query, sets, format=format_) for _ in range(REPEATS)]

    before = runs(sets := FLAWS[flaw] | {AUTO: is_auto})
    row = {"query": query, "flaw": flaw, "format": format_, "auto": int(is_auto)}
    row["before"] = round(fmean(run.seconds for run in before), 3)
    advice = tez2gspn.advise([run.log for run in before])
    change = advice.together or next((c for c in advice.changes if c.settings), None)
    if not change:
        return row
    after = runs(sets | dict(change.settings))
    promised = {vertex.name: vertex.tasks for vertex in change.job.vertices}
    return row | {
        "settings": ";".join(f"{key}={value}" for key, value in change.settings.items()),
        "promised": round(change.seconds, 3),
        "after": round(fmean(run.seconds for run in after), 3),
        "uncertain": ";".join(change.uncertain),
        "wrong": ";".join(
            f"{name}={count} not {promised.get(name)}"
            for name, count in after[0].tasks.items()
            if count != promised.get(name)
        ),
    }


def main(work, out, *queries):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    columns = "query flaw format auto before settings promised after uncertain wrong"
    Path(out).mkdir(parents=True, exist_ok=True)
    with (
        Bench(work, out).cluster(nodes=3, node_slots=2) as cluster,
        Path(out, "advice.csv").open("w", newline="", buffering=1) as stream,
    ):
        table = csv.DictWriter(stream, columns.split(), lineterminator="\n")
        table.writeheader()
        for case in cases(queries or HELD_OUT):
            table.writerow(close(cluster, *case))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])

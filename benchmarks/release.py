"""This code beside release 1.0.0, which is taken from the repository's history."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial

from commands import ROOT, WORD_COUNT
from measuring import table

RELEASE = "ae4d27e"


@contextmanager
def _both():
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield {"1.0.0": folder, "now": ROOT}


def _records(source, *arguments):
    command = sys.executable, "-m", "tez2gspn", *map(str, arguments), "--threads", "1", "--json"
    env = os.environ | {"PYTHONPATH": str(source)}
    done = subprocess.run(command, cwd=source, env=env, capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def _beyond_simulation(source, *grid):
    began = time.perf_counter()
    records = _records(source, "sweep", WORD_COUNT, *grid)
    return time.perf_counter() - began - sum(record["solve_seconds"] for record in records)


def release():
    cases, rows = ROOT / "tests" / "cases", []
    with _both() as sources:
        for label, *arguments in (
            ("The small case", cases / "bench-small.uml", "--runs", 50_000),
            ("The large case", cases / "bench-large.uml", "--runs", 1_500),
            ("`hive-join.uml`", ROOT / "samples" / "hive-join.uml", "--runs", 15_000),
        ):
            seconds = {name: [] for name in sources}
            for _ in range(11):
                for name, source in sources.items():
                    (record,) = _records(source, *arguments, "--no-pnml")
                    seconds[name].append(record["solve_seconds"])
            old, new = map(min, seconds.values())
            rows.append((f"{label}, s", f"{old:.2f}", f"{new:.2f}", f"{new / old:.2f}"))

        # The difference between two sweeps leaves the start-up out.
        grids = {10: "cores=2:2", 210: "cores=2:22"}
        calls = {
            (name, points): partial(
                _beyond_simulation, source, "--vary", grid, "--vary", "reducers=1:10"
            )
            for name, source in sources.items()
            for points, grid in grids.items()
        }
        rounds = [{key: call() for key, call in calls.items()} for _ in range(3)]
        rest = {key: min(one[key] for one in rounds) for key in calls}
        old, new = ((rest[name, 210] - rest[name, 10]) / 200 * 1e3 for name in sources)
        label = "A sweep's point, beyond its simulation, ms"
        rows.append((label, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f}"))
    table("Beside release 1.0.0, on one thread", ("", "1.0.0", "Now", "Ratio"), rows)

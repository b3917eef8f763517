"""Replays a made-up day: python benchmarks/replay.py"""

import random
import sys
import tempfile
from pathlib import Path

from commands import ROOT, WORD_COUNT, command, wall
from measuring import table

sys.path.append(str(ROOT / "validation"))

from scheduler import days

_QUEUES = {"etl": 50, "adhoc": 30, "bi": 20}


def day(runs, queries=100, nodes=100):
    """Runs come at 2,000 a day however many there are, so the load is the same."""
    draw, prefix = random.Random(1), "yarn.scheduler.capacity.root."
    kinds = []
    for _ in range(queries):
        maps = round(draw.lognormvariate(4, 1)) + 1
        counts = [maps, maps // 4 + 1, 1][: draw.randint(1, 3)]
        stages = [[tasks, round(draw.uniform(20, 90), 2)] for tasks in counts]
        kinds.append({"queue": draw.choice(list(_QUEUES)), "stages": stages})
    sizes = {"master_mb": 2048, "task_mb": 4096, "reuse": True}
    starts = sorted(round(draw.uniform(0, 86_400 * runs / 2000), 2) for _ in range(runs))
    jobs = [
        {"name": f"k{k}_{n}", "user": f"u{k % 30}", "start": start, **sizes, **kinds[k]}
        for n, start in enumerate(starts)
        for k in [draw.randrange(queries)]
    ]
    settings = {f"{prefix}queues": ",".join(_QUEUES), f"{prefix}adhoc.ordering-policy": "fair"}
    for name, share in _QUEUES.items():
        settings |= {
            f"{prefix}{name}.capacity": str(share),
            f"{prefix}{name}.user-limit-factor": "2",
        }
    site = {"yarn.scheduler.minimum-allocation-mb": "1024"}
    cluster = {"nodes": nodes, "node_mb": 16_384, "yarn_site": site}
    return cluster | {"capacity_scheduler": settings, "jobs": jobs}


def replay(sizes=(200, 2000)):
    sample, rows, first = command(WORD_COUNT, "--no-pnml"), [], None
    sample()
    ((unit, _),) = wall({"sample": sample})
    for runs in sizes:
        with tempfile.TemporaryDirectory() as folder:
            logs, queues = days.write(day(runs), Path(folder))
            given = "--queues", queues, "--set", "nodes=100", "--max-seconds", 900
            ((seconds, memory),) = wall({"day": command(logs, "--replay", *given)}, repeats=1)
        first = first or seconds
        ratios = f"{seconds / unit:.0f}", f"{seconds / first:.1f}"
        rows.append((f"{runs:,}", f"{seconds:.1f}", *ratios, f"{memory:.0f}"))
    headings = "Runs", "Seconds", "Times the word counter", "Times the first row", "Peak memory, MB"
    table("Replay runs of 100 queries on 100 nodes", headings, rows)


if __name__ == "__main__":
    replay()

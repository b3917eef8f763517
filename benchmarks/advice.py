"""Times `advise` against one run of the same model: python benchmarks/advice.py [FOLDER]"""

import random
import sys
import tempfile
from pathlib import Path

from commands import ROOT, command, wall
from measuring import table

import tez2gspn

sys.path.append(str(ROOT / "tests" / "helpers"))

from scheduled import Task, logged

LOGS = ROOT.parent / "shared" / "hive-logs"


def advice(folder=LOGS):
    """A row for each query, with the log whose ratio is the largest."""
    logs = sorted(folder.glob("q*.gz"))
    if not logs:
        print(f"\nAdvice is not timed, since {folder} has no logs.")
        return
    worst = {}
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.uml")
        for log in logs:
            tez2gspn.import_log(log, model, force=True)  # which also compiles the simulator
            calls = {"run": command(model, "--no-pnml"), "advise": command("advise", log)}
            (run, _), (advise, _) = wall(calls)
            query = log.name.partition("-")[0]
            worst[query] = max(worst.get(query, (0,)), (advise / run, log.name, run, advise))
    table(
        f"`advise` on {len(logs)} logs of Hive: the worst of each query",
        ("Log", "One run of its model, s", "`advise` on the log, s", "Ratio"),
        [(log, f"{a:.2f}", f"{b:.2f}", f"{ratio:.1f}") for ratio, log, a, b in worst.values()],
    )


def large_log():
    """60 vertices and 50,000 tasks. Every sixth vertex has long tasks, so all levers are tried."""
    chance, vertices = random.Random(1), {}
    for number in range(60):
        count, seconds = (2500, 20) if number % 6 == 0 else (500, 4)
        name, read = ("Reducer", "SHUFFLE_BYTES") if number else ("Map", "INPUT_SPLIT_LENGTH_BYTES")
        times = (chance.gammavariate(25, seconds / 25) for _ in range(count))
        vertices[f"{name} {number + 1}"] = [
            Task(t, {read: 2e8, "CPU_MILLISECONDS": 800 * t, "PHYSICAL_MEMORY_BYTES": 2**30})
            for t in times
        ]
    cores = {"yarn.nodemanager.resource.cpu-vcores": "16"}
    return logged(vertices, nodes=50, each=8, config=cores, hive=True)[0]


def large():
    with tempfile.TemporaryDirectory() as scratch:
        log, model = Path(scratch, "history.txt"), Path(scratch, "model.uml")
        log.write_bytes(large_log())
        tez2gspn.import_log(log, model)
        rows = []
        for name, file in ("its log", log), ("its model", model):
            calls = {"run": command(file, "--no-pnml"), "advise": command("advise", file)}
            (run, _), (advise, _) = wall(calls)
            rows.append((name, f"{run:.2f}", f"{advise:.2f}", f"{advise / run:.1f}"))
    headings = "From", "One run, s", "`advise`, s", "Ratio"
    table("`advise` on a job of 60 vertices and 50,000 tasks", headings, rows)


if __name__ == "__main__":
    advice(*map(Path, sys.argv[1:2]))

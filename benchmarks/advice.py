"""Times `advise` against one run of the same model: python benchmarks/advice.py [FOLDER]"""

import sys
import tempfile
from pathlib import Path

from commands import ROOT, command, wall
from measuring import table

import tez2gspn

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


if __name__ == "__main__":
    advice(*map(Path, sys.argv[1:2]))

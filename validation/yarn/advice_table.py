"""What `advise` promises for the flawed jobs, beside the time that they took with it applied.

Run this file to write applied.toml, the changes that `run_yarn.py advice --changes` makes.
"""

import csv
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import tez2gspn

HERE = Path(__file__).parent
LOGS, APPLIED = HERE / "logs" / "advice", HERE / "applied.toml"
FLAWS = {
    "few-reducers": "too few reducers",
    "last-wave": "a nearly empty last wave",
    "no-reuse": "reuse off",
    "tiny-tasks": "thousands of tiny tasks",
    "heavy-task": "one heavy task",
    "sound": "none",
}


class Promise(NamedTuple):
    words: str
    seconds: float | None
    changes: dict


class Row(NamedTuple):
    """Seconds. `measured` and `error` are None until this very advice has been run."""

    flaw: str
    advice: str
    before: float
    promised: float | None
    measured: float | None
    error: float | None


def _logged(file):
    """The index's row of the log's last DAG, which follows any warm-up."""
    with (LOGS / "index.csv").open(newline="") as index:
        return next((r for r in reversed([*csv.DictReader(index)]) if r["file"] == file), None)


@cache
def advice_on(job):
    file = f"{job}.txt.gz"
    return tez2gspn.advise(LOGS / file, dag=_logged(file)["dag"])


def promise(job):
    """All that is advised for the same nodes; or else, that skew be spread."""
    advice = advice_on(job)
    if change := advice.together or next((c for c in advice.changes if c.kind != "nodes"), None):
        changes = {"tasks": {name: new for name, (_, new) in change.tasks.items()}}
        changes["reuse"] = bool(change.set.get("reuse"))
        changes["slow_start"] = [change.set[v] for v in change.set if v.startswith("slow_start")]
        return Promise(change.action, change.seconds, {k: v for k, v in changes.items() if v})
    for skew in (finding for finding in advice.findings if finding.kind == "skew"):
        seconds = advice.baseline.response_time.mean - skew.seconds
        words = f"Skew in {skew.vertices[0]}: salt the heavy key"
        return Promise(words, seconds, {"salted": list(skew.vertices)})
    return Promise("none", None, {})


def rows():
    table = []
    for job, flaw in FLAWS.items():
        words, seconds, changes = promise(job)
        run = _logged(f"{job}-applied.txt.gz")
        measured = float(run["dag_seconds"]) if run and json.loads(run["note"]) == changes else None
        error = measured and seconds / measured - 1
        table.append(Row(flaw, words, advice_on(job).measured, seconds, measured, error))
    return table


def section():
    """The Markdown for the accuracy page."""
    lines = [
        "Each job of sleeping tasks was run on real YARN, given to `advise`, and run once more",
        "with all the advice that needs no more nodes. The rules of `advise` were written with the",
        "first runs in view.",
        "",
        "| Flaw | Advice | Before | Promised | Measured | Error |",
        "|---|---|---|---|---|---|",
    ]
    for flaw, advice, *times, error in rows():
        cells = [f"{time:.1f} s" if time else "" for time in times]
        cells.append("not run" if times[1] and error is None else "")
        if error is not None:
            cells[-1] = f"{100 * error:+.1f} %"
        lines.append(f"| {flaw} | {advice} | {' | '.join(cells)} |")
    return "\n".join(lines)


def applied():
    """The text of the file of changes."""

    def spelt(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{json.dumps(k)} = {v}" for k, v in value.items()) + " }"
        return json.dumps(value)

    lines = ["# What `tez2gspn advise` says of each job. advice_table.py writes this file."]
    for job in FLAWS:
        if changes := promise(job).changes:
            lines += ["", f"[{job}]", *(f"{key} = {spelt(v)}" for key, v in changes.items())]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    APPLIED.write_text(applied())
    print(section())

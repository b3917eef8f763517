"""Takes the first advice on a day's queues to Hadoop's scheduler: python advised.py DAY.json"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import days

import tez2gspn

sys.path.insert(0, str(days.HERE.parent))

import java


def mean_time(case):
    return fmean(job["end"] - job["start"] for job in case["jobs"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    case = json.loads((day := Path(sys.argv[1])).read_text())
    with tempfile.TemporaryDirectory() as folder:
        logs, file = days.write(case, Path(folder), days.grants_of(day))
        advice = tez2gspn.advise(logs, replay=True, queues=file, runs=1, max_seconds=600)
        if not advice.changes:
            sys.exit("No change is advised.")
        best = advice.changes[0]
        print(f"{best.action}: {advice.response_time:.1f} s to {best.response_time:.1f} s")
        for name, value in best.settings.items():
            part = "capacity_scheduler" if name.startswith("yarn.scheduler.") else "yarn_site"
            case[part][name] = value
        file.write_text(json.dumps(case))
        subprocess.run([*java.command(days.HERE / "Drive.java"), folder, file], check=True)
        after = mean_time(json.loads(file.read_text()))
    print(f"Hadoop's scheduler: {mean_time(case):.1f} s to {after:.1f} s")

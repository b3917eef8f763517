"""Records what Hadoop's scheduler granted and killed on each day: python grants.py"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import java  # noqa: E402

if __name__ == "__main__":
    command = java.command(HERE / "Drive.java", "-Dtrace=true")
    for day in sorted(HERE.glob("*/day-*.json")):
        with tempfile.TemporaryDirectory() as folder:
            trace = subprocess.check_output([*command, folder, day], text=True)
        events = defaultdict(list)
        for when, what, job, container, *_ in map(str.split, trace.splitlines()[:-1]):
            if what in ("master", "grant", "kill", "kill-master"):
                events[job].append([round(1000 * float(when)), what, int(container[1:])])
        text = json.dumps(events, separators=(",", ":"))
        day.with_suffix(".grants.gz").write_bytes(gzip.compress(text.encode(), mtime=0))

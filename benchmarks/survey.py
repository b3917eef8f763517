"""Times `survey` against only reading its logs: python benchmarks/survey.py"""

import gzip
import random
import re
import tempfile
from functools import partial
from pathlib import Path

from commands import ROOT, command, wall
from measuring import in_a_process, table

LOGS = ROOT / "validation" / "hive" / "logs" / "tuned-on"
READ = "from tez2gspn.history.readers.reading import read_runs; read_runs([{!r}])"


def write_logs(folder, runs, queries):
    """Copies of real logs of the bench, each with its own application, SQL and day."""
    real = [gzip.decompress(log.read_bytes()).decode() for log in sorted(LOGS.glob("*.gz"))]
    chance = random.Random(1)
    plans = [chance.choice(real) for _ in range(queries)]
    for number in range(runs):
        day, query = divmod(number, queries)
        text = re.sub(r"(\d{13})_0001", rf"\1_{number + 1:04}", plans[query])
        text = text.replace("select ", f"select column{query}, ")
        text = re.sub(r'(?<=":)1\d{12}\b', partial(_later, day), text)
        (folder / f"{number}.txt.gz").write_bytes(gzip.compress(text.encode(), 1))


def _later(day, time):
    return str(int(time[0]) + 86_400_000 * day)


def survey():
    rows = []
    for runs, queries in (500, 50), (5000, 500):
        with tempfile.TemporaryDirectory() as folder:
            write_logs(Path(folder), runs, queries)
            calls = {
                "read": partial(in_a_process, "-c", READ.format(folder)),
                "survey": command("survey", folder),
            }
            (read, _), (took, memory) = wall(calls, 1)
        rows.append(
            (
                f"{runs:,}",
                queries,
                f"{read:.1f}",
                f"{took:.1f}",
                f"{took / read:.2f}",
                round(memory),
            )
        )
    headings = "Logs", "Queries", "Only reading, s", "`survey`, s", "Ratio", "Peak memory, MB"
    table("`survey`", headings, rows)


if __name__ == "__main__":
    survey()

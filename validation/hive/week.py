"""Makes the logs of a week: python validation/hive/week.py WORK OUT sample|held-out

Each day's sessions really run side by side. The days run one after another, and their times are
then moved a day apart.
"""

import gzip
import re
import signal
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from hive import Bench, Job, Query

SAMPLE = Path(__file__).resolve().parents[2] / "samples" / "week"
HELD_OUT = Path(__file__).with_name("logs") / "held-out-week"
DAY = 86_400


def ranking(day):
    """Its literal changes each day, as a nightly query's does."""
    return Query(
        "ranking",
        "select r, count(*) from (select rank() over (partition by l_partkey order by l_shipdate) r"
        f" from lineitem where l_shipdate >= date '1996-01-{day + 1:02}') t group by r;",
    )


def sample(day):
    """The input of the nightly join doubles on the fifth day, and the ranking has one reducer."""
    one_reducer = {"hive.exec.reducers.bytes.per.reducer": 256_000_000}
    nightly = [
        Job(0, "q6", "etl", "etl"),
        Job(0, ranking(day), "etl", "etl", one_reducer),
        Job(0, "q19", "etl", "etl", data=2 if day >= 4 else 1),
    ]
    analyst = [Job(at, "q6", "analyst", "adhoc") for at in (5 + 3 * day, 60)]
    return [nightly, analyst]


def held_out(day):
    """Other queries, and the analyst comes first on some days. No rule was fitted to these."""
    nightly = [Job(10, query, "etl", "etl") for query in ("q12", "q15")]
    analyst = [Job(8 * day, "q13", "analyst", "adhoc"), Job(50, "waiting", "analyst", "adhoc")]
    return [nightly, analyst]


WEEKS = {"sample": (sample, 7, SAMPLE / "logs"), "held-out": (held_out, 5, HELD_OUT)}


def moved(log, seconds):
    """Ids keep their times, but for the one in which Hive says when it got the query."""

    def in_id(found):
        then = datetime.strptime(found[0], "%Y%m%d%H%M%S") + timedelta(seconds=seconds)
        return f"{then:%Y%m%d%H%M%S}"

    text = gzip.decompress(log.read_bytes()).decode()
    text = re.sub(r'(?<=":)1\d{12}\b', lambda ms: str(int(ms[0]) + 1000 * seconds), text)
    return gzip.compress(re.sub(r"(?<=_)20\d{12}(?=_)", in_id, text).encode(), mtime=0)


def main(work, out, week):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sessions, days, folder = WEEKS[week]
    folder.mkdir(exist_ok=True)
    scheduler, began = SAMPLE / "capacity-scheduler.xml", time.time()
    with Bench(work, out).cluster(nodes=3, node_slots=2, scheduler=scheduler) as cluster:
        for day in range(days):
            shift = round(began - time.time()) - (days - day) * DAY
            runs = [run for some in cluster.run_together(sessions(day)) for run in some]
            for number, run in enumerate(runs, 1):
                name = f"day-{day + 1}-{number}.txt.gz"
                (folder / name).write_bytes(moved(run.log, shift))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[3] not in WEEKS:
        sys.exit(__doc__)
    main(*sys.argv[1:])

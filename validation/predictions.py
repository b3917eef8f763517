"""Each set of measurements, with our prediction beside each one."""

import csv
import statistics
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from dags import GENERAL

import tez2gspn
from tez2gspn.history.fit import fit
from tez2gspn.history.observed import observe
from tez2gspn.history.readers.reading import read_runs
from tez2gspn.support.errors import Problems
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.to_uml.project import project_files

HERE = Path(__file__).resolve().parent
LOGS = HERE / "tez" / "logs"
HIVE = HERE / "yarn" / "logs" / "hive"
YARN = HERE.parent / "tests" / "data" / "yarn-logs"
PRECISION = 0.002
_FOLDER = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Point:
    group: str
    measured: float
    predicted: float

    @property
    def error(self):
        return self.predicted / self.measured - 1


def mean_error(points):
    return statistics.fmean(abs(point.error) for point in points)


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


@cache
def runs_in(log):
    return [observe(run, False, Problems()) for run in read_runs([log])]


@cache
def _model(*runs):
    model = Path(tempfile.mkdtemp(dir=_FOLDER.name), "model.uml")
    write_whole(project_files(fit([runs_in(log)[dag - 1] for log, dag in runs])[0], model))
    return model


def job_from(logs, values=None, dag=1, **options):
    """The job that one log, or a list of them, imports to."""
    logs = logs if isinstance(logs, list) else [logs]
    return tez2gspn.load(_model(*((log, dag) for log in logs)), values, **options)


def response_time(job, engine="sim"):
    return tez2gspn.solve(job, engine, precision=PRECISION).response_time


def predict(job, engine="sim"):
    return response_time(job, engine).mean


def _hive_kinds(folder):
    """The logs and times of the runs, by query, cluster and reuse."""
    kinds = defaultdict(dict)
    for row in rows(folder / "index.csv"):
        kind = row["query"], row["cluster"], int(row["container_reuse"] == "true")
        kinds[kind][folder / row["file"]] = float(row["dag_seconds"])
    return kinds


class Hive(NamedTuple):
    own: list[Point]
    others: list[Point]  # the mean of the other runs of a kind, from one log
    p95: list[Point]  # the same means, beside that log's 95th percentile
    above_p95: float  # the share of those other runs that took longer than it


def hive(folder, **options):
    own, others, p95, above = [], [], [], []
    for (query, *_), times in _hive_kinds(folder).items():
        for log, seconds in times.items():
            ours = response_time(job_from(log, **options))
            own.append(Point(query, seconds, ours.mean))
            if siblings := [time for other, time in times.items() if other != log]:
                others.append(Point(query, statistics.fmean(siblings), ours.mean))
                p95.append(Point(query, statistics.fmean(siblings), ours.p95))
                above += [time > ours.p95 for time in siblings]
    return Hive(own, others, p95, statistics.fmean(above))


def hive_reuse(folder):
    """The mean of the runs with reuse from each log without, and the reverse."""
    kinds = _hive_kinds(folder)
    return [
        Point(
            query, statistics.fmean(flipped.values()), predict(job_from(log, {"reuse": 1 - reuse}))
        )
        for (query, cluster, reuse), times in kinds.items()
        if (flipped := kinds.get((query, cluster, 1 - reuse)))
        for log in times
    ]


def _yarn_rows(*prefixes):
    return [row for row in rows(YARN / "index.csv") if row["file"].startswith(prefixes)]


def _from_row(row, values=None):
    return predict(job_from(YARN / row["file"], values, int(row["dag"])))


def sessions():
    """Each DAG after the warm-up, from one size of node to each of the others."""
    runs = [row for row in _yarn_rows("session") if row["name"] != "warmup"]
    return [
        Point(
            row["name"],
            float(other["dag_seconds"]),
            _from_row(row, {"node_memory": other["node_mb"]}),
        )
        for row, other in permutations(runs, 2)
        if row["name"] == other["name"]
    ]


def hard_cases():
    """Cold starts, no reuse, failures and a cap, each from its own log."""
    runs = _yarn_rows("cold", "no-reuse", "failures", "cap")
    return [
        Point(row["file"].partition(".")[0], float(row["dag_seconds"]), _from_row(row))
        for row in runs
        if row["name"] != "warmup"
    ]


def word_count():
    """Twice the data."""
    small, large = _yarn_rows("wordcount")
    return [Point("word count", float(large["dag_seconds"]), _from_row(small, {"data": 2}))]


class Jhist(NamedTuple):
    own: list[Point]
    from_two: list[Point]  # a reducer count, from one run at each of the other two
    from_one: list[Point]


def jhist(folder):
    """Other reducer counts are predicted among the runs whose reducers wait for every map."""
    own, logs, times = [], defaultdict(list), defaultdict(list)
    for row in rows(folder / "index.csv"):
        log, seconds = folder / row["file"], float(row["submit_to_finish_seconds"])
        own.append(Point(row["reducers"], seconds, predict(job_from(log))))
        if float(row["slow_start"]) == 1:
            logs[row["reducers"]].append(log)
            times[row["reducers"]].append(seconds)

    def point(count, *pooled):
        job = job_from(list(pooled), {"Reduce_tasks": count})
        return Point(count, statistics.fmean(times[count]), predict(job))

    from_two = [
        point(count, *pair)
        for count, *two in permutations(logs, 3)
        for pair in zip(*map(logs.get, two), strict=True)
    ]
    from_one = [point(count, log) for count, other in permutations(logs, 2) for log in logs[other]]
    return Jhist(own, from_two, from_one)


def hive_counts():
    """Each task count that Hive chose, from every run of its query on other nodes or data."""
    runs = defaultdict(dict)
    for row in rows(HIVE / "index.csv"):
        key = row["name"], row["file"], int(row["dag"]), row["nodes"], int(row["table_bytes"])
        runs[key][row["vertex"]] = int(row["tasks"])
    points = []
    for (query, log, dag, _, size), other in permutations(runs, 2):
        if other[0] == query:
            job = job_from(HIVE / log, {"nodes": other[3], "data": f"{other[4]}/{size}"}, dag)
            points += [
                Point(name.split()[0], tasks, job.vertex[name].tasks)
                for name, tasks in runs[other].items()
            ]
    return points


def tez_times():
    return {
        (row["dag"], int(row["slots"])): float(row["seconds"])
        for row in rows(HERE / "tez" / "measured.csv")
    }


def real_tez():
    """Each DAG imported from each slot count, and predicted on the others."""
    measured = tez_times()
    return [
        Point(
            dag.name,
            measured[dag.name, other],
            predict(job_from(LOGS / f"{dag.name}-{slots}.txt.gz", {"slots": other})),
        )
        for dag in GENERAL
        for slots in dag.slots
        for other in dag.slots
        if other != slots
    ]


def mapreduce(engine, cv=None):
    parameters = {
        (r["query"], r["dataset_gb"]): r for r in rows(HERE / "mapreduce" / "parameters.csv")
    }
    points = []
    for row in rows(HERE / "mapreduce" / "measured.csv"):
        p = parameters[row["query"], row["dataset_gb"]]
        values = {
            "maps": p["maps"],
            "mapTime": p["map_ms"],
            "reduces": p["reduces"],
            "reduceTime": p["reduce_ms"],
        }
        job = tez2gspn.load(
            HERE.parent / "samples" / "mapreduce.uml",
            values | {"containers": row["containers"]},
            cv=cv,
        )
        points.append(Point(row["query"], int(row["measured_ms"]) / 1000, predict(job, engine)))
    return points


def observed(name):
    return runs_in(LOGS / f"{name}.txt.gz")[0]


def departures():
    """The figures for the four places where our semantics leave Tez's on purpose."""
    measured = tez_times()
    cap = replace(job_from(LOGS / "cap-12.txt.gz", {"slots": 12}), cap=3)

    tasks = observed("fractions-12").vertices
    released = int((tasks["B"].released < np.sort(tasks["A"].end)[1]).sum())
    ramp = job_from(LOGS / "fractions-12.txt.gz", {"slots": 12})
    # A minimum just below 1/4 rounds up as Tez's 32-bit floats do.
    rounded = replace(
        ramp,
        vertices=(ramp.vertices[0], replace(ramp.vertices[1], min_fraction=Fraction(249, 1000))),
    )

    at_once = job_from(LOGS / "broadcast-12.txt.gz", {"slots": 12})
    barrier = replace(at_once.vertices[1], min_fraction=Fraction(1), max_fraction=Fraction(1))
    default = tez2gspn.solve(replace(at_once, vertices=(at_once.vertices[0], barrier)))
    held = sum((t.end - t.start).sum() for t in observed("broadcast-12").vertices.values())

    evicting = observed("yield-6").vertices
    return {
        "cap": Point("", measured["cap", 12], predict(cap)),
        "released": released,
        "fractions": Point("", predict(rounded), predict(ramp)),
        "broadcast": Point("", measured["broadcast", 12], default.response_time.mean),
        "held": Point(
            "", held / 12 / measured["broadcast", 12], default.hosts["cluster"].utilization.mean
        ),
        "yield": Point("", measured["yield", 6], predict(job_from(LOGS / "yield-6.txt.gz"))),
        "yield_delay": float(evicting["B"].start.max() - evicting["A"].end.max()),
    }

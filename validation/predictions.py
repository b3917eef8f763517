"""Each set of measurements, with our prediction beside each one."""

import csv
import statistics
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from dags import GENERAL

import tez2gspn
from tez2gspn.history.importing import import_logs
from tez2gspn.history.observed import observe
from tez2gspn.history.readers.reading import read_runs
from tez2gspn.support.errors import Problems
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.to_uml.project import project_files

HERE = Path(__file__).resolve().parent
LOGS = HERE / "tez" / "logs"
PRECISION = 0.002


@dataclass(frozen=True)
class Point:
    group: str
    measured: float
    predicted: float

    @property
    def error(self):
        return self.predicted / self.measured - 1


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def job_from(log, values=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        write_whole(project_files(import_logs([log]).sketch, model := Path(folder, "model.uml")))
        return tez2gspn.load(model, values, **options)


def predict(job, engine="sim"):
    return tez2gspn.solve(job, engine, precision=PRECISION).response_time.mean


def hive(folder, **options):
    """Each run from its own log, and the mean of the other runs of its kind from that log."""
    groups = defaultdict(list)
    for row in rows(folder / "index.csv"):
        reuse = "with" if row["container_reuse"] == "true" else "no"
        group = f"{row['query']}, cluster {row['cluster']}, {reuse} reuse"
        predicted = predict(job_from(folder / row["file"], **options))
        groups[group].append(Point(group, float(row["dag_seconds"]), predicted))
    own = [point for points in groups.values() for point in points]
    others = [
        replace(
            point,
            measured=statistics.fmean(p.measured for p in groups[point.group] if p is not point),
        )
        for point in own
        if len(groups[point.group]) > 1
    ]
    return own, others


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
    problems = Problems()
    (run,) = read_runs([LOGS / f"{name}.txt.gz"], problems)
    return observe(run, False, problems)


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

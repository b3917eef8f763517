"""Tez in local mode, which has its vertex managers and priorities but no YARN."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from dags import GENERAL
from predictions import HERE, Point, factor, job_from, predict, rows, runs_in

import tez2gspn

LOGS = HERE / "tez" / "logs"


def tez_times():
    return {
        (row["dag"], int(row["slots"])): float(row["seconds"])
        for row in rows(HERE / "tez" / "measured.csv")
    }


def other_slots():
    """Each DAG imported from each slot count, and predicted on the others."""
    measured = tez_times()
    return [
        Point(
            dag.name,
            measured[dag.name, other],
            predict(job_from(LOGS / f"{dag.name}-{slots}.txt.gz", {"slots": other})),
            factor(slots, other),
        )
        for dag in GENERAL
        for slots in dag.slots
        for other in dag.slots
        if other != slots
    ]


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

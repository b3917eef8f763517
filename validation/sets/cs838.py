"""Hive on MapReduce on a real cluster: the stages of TPC-DS queries, with other settings.

The folder is a clone of aparnaSubr/bigdata_cs838.
"""

import re
import statistics
from collections import defaultdict
from functools import cache
from itertools import permutations

from predictions import Point, factor, job_from, predict, runs_in

FOLDER = "bigdata_cs838"
TUNED_ON = "21", "50"
_SHORT = 60  # seconds


@cache
def _jobs(folder):
    """The logs, by the query and its stage and then by the reducers and the slow start."""
    jobs = defaultdict(lambda: defaultdict(dict))
    for log in sorted(folder.glob("assignment-1/results/q2/*/mr/**/*-SUCCEEDED-*.jhist")):
        (observed,) = runs_in(log)
        if reducers := observed.counts.get("Reduce"):
            query = log.relative_to(folder).parts[3]
            stage = re.search(r"Stage-\d+(?=\W+workflowAdj)", log.read_text())[0]
            setting = reducers, observed.run.configuration.slow_start[0]
            jobs[query, stage, observed.counts["Map"]][setting][observed.run.id] = log
    return jobs


def _seconds(logs):
    return statistics.fmean(runs_in(log)[0].run.seconds for log in logs.values())


@cache
def _points(folder):
    """The mean of one setting, from each log of another, by what differs and the job's length."""
    points = defaultdict(list)
    for (query, *_), settings in _jobs(folder).items():
        for logged, asked in permutations(settings, 2):
            if logged[1] == asked[1]:
                kind, values = "reducers", {"Reduce_tasks": asked[0]}
            elif logged[0] == asked[0]:
                kind, values = "slow start", {"slow_start": asked[1]}
            else:
                continue
            measured, times = _seconds(settings[asked]), factor(logged[0], asked[0])
            points[kind, _seconds(settings[logged]) < _SHORT] += [
                Point(query, measured, predict(job_from(log, values)), times)
                for log in settings[logged].values()
            ]
    return points


def points(kind, folder, short):
    """Short jobs are those of the other queries. Every long one is of a query that was tuned on."""
    return [p for p in _points(folder)[kind, short] if not (short and p.group in TUNED_ON)]

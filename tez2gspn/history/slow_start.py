"""The slow start of a MapReduce job whose `_conf.xml` is missing, read off its first reducer."""

from dataclasses import replace

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.hadoop.frameworks import MAP, REDUCE
from tez2gspn.history.run import Run

_LATENCY = 6  # heartbeats from a reducer's release to its start, if there is room
_USUAL = 1, 0.5, 0.75, 0.25, 0.8, 0.9, 0.95, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1  # likeliest first
_RAMP = 0.1  # of the maps may end under the default before the ramp-up allows a reducer


def with_slow_start(run: Run) -> Run:
    """The default stands unless the first reducer started too late for it."""
    is_open = run.framework == "mapreduce" and properties.MR_SLOW_START not in run.settings
    if not (is_open and REDUCE in run.vertices):
        return run
    maps, starts = run.vertices[MAP], run.vertices[REDUCE].attempts.start
    ends = np.append(maps.attempts.end, np.inf)[maps.tasks.winner]
    if not len(ends) or np.isnan(starts).all():
        return run
    first = np.nanmin(starts)
    least, most = (np.mean(ends <= first - n * run.configuration.heartbeat) for n in (_LATENCY, 0))
    if least <= _RAMP:
        return run
    share = next((share for share in _USUAL if least <= share <= most), round(float(least), 2))
    return replace(run, settings={**run.settings, properties.MR_SLOW_START: share})

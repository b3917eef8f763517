"""One job in warm sessions, with other task counts and other failure rates."""

from dataclasses import replace
from pathlib import Path

from yarn import series
from yarn.cluster import Cluster
from yarn.jobs import Vertex, chain
from yarn.series import Series

JOB = chain("uneven", Vertex(36, 1, 108, spread=7), Vertex(12, 1.5, 60, spread=10))
TASKS = ((36, 12), (12, 12), (96, 12), (36, 2), (36, 5), (36, 40), (36, 12))
FAILURE_RATES = (0.1, 0.25)
REPEATS = 6


def run(scratch: Path, logs: Path, scale: float) -> None:
    counts = [JOB.with_tasks({"Map 1": maps, "Reducer 2": reducers}) for maps, reducers in TASKS]
    failures = [
        Series(Cluster(f"failures-{100 * rate:.0f}"), REPEATS * [replace(JOB, failure_rate=rate)])
        for rate in FAILURE_RATES
    ]
    series.run([Series(Cluster("task-counts"), counts), *failures], scratch, logs, scale)

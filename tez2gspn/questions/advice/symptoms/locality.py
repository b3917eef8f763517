"""Tez's tasks that ran on other nodes than their data, and were slower for it."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import MUCH, Case, Finding

_REMEDY = (
    f"Raise {properties.LOCALITY_DELAY}, so that a task waits longer for a node with its data. "
    "If few nodes have that data, balance HDFS or raise the files' replication."
)


def find(case: Case) -> Iterator[Finding]:
    """Reading from afar is usual, and often costs nothing. So the local tasks must be faster."""
    run = case.run
    for name in (vertex.name for vertex in case.longest):
        remote = run.counter(name, "remote") > 0
        if np.nansum(run.counter(name, "object_bytes")):  # no node has such data
            continue
        ratio = cures.slowness(run, name, remote)
        if ratio is None or ratio < cures.SLOW:
            continue
        if case.matters(
            seconds := case.cost_of_tasks({name: np.where(remote, 1 / ratio, 1)}), MUCH
        ):
            text = (
                f"{remote.sum():,} of the {len(remote):,} tasks of {name} ran on a node without "
                f"their data, and took {ratio:.1f} times as long as the others for each byte."
            )
            yield Finding("locality", text, _REMEDY, seconds, (name,), name="Poor data locality")

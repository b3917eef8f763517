"""Hive's tasks that take their rows one at a time, and not in batches."""

import math
from collections.abc import Iterator

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.hadoop.frameworks import HIVE
from tez2gspn.questions.advice.case import Case, Finding
from tez2gspn.support.errors import listed

_MANY_ROWS = 1e6


def find(case: Case) -> Iterator[Finding]:
    """A vectorized task counts a batch as one input record."""
    run = case.run
    if case.subject.framework is not HIVE:
        return
    is_off = run.run.settings.get(properties.VECTORIZATION) == 0
    slow: dict[str, float] = {}
    for name in (vertex.name for vertex in case.longest):
        records, rows = np.nansum(run.counter(name, "input_records")), run.run.vertices[name].rows
        is_by_row = records >= rows or (is_off and math.isnan(rows))
        computes = np.nansum(run.counter(name, "cpu")) > np.nansum(run.vertices[name].work) / 2
        is_large = records > _MANY_ROWS * run.counts[name]
        if run.run.vertices[name].has_initializer and is_large and is_by_row and computes:
            slow[name] = records
    if slow:
        text = f"{listed(slow, 4)} processed {sum(slow.values()):,.0f} rows one at a time."
        remedy = "EXPLAIN VECTORIZATION says why: often a text table, a UDF or a complex type."
        settings = {}
        if is_off:
            remedy = "Vectorization is turned off. It works best on ORC and Parquet."
            settings = {properties.VECTORIZATION: "true"}
        yield Finding(
            "no vectorization", text, remedy, None, (*slow,), settings, "Working row by row"
        )

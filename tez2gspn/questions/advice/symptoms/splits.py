"""Inputs whose splits are slow to compute, empty, or too large to share out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tez2gspn.history.fitting.counts import oversized
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.questions.advice import cures, tasks
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.figures import spelt

_COMPACT = "Merge the small files, as by ALTER TABLE ... CONCATENATE, or read fewer partitions."
_MANY_FILES, _SMALL_FILE = 1000, 2**20


def find(case: Case) -> Iterator[Finding]:
    slow = list(_slow(case))
    yield from slow
    for vertex in case.longest:
        if case.subject.of_vertex(vertex.name).reads_table:
            yield from _unsplittable(case, vertex)
            yield from _empty(case, vertex)
            if not slow:
                yield from _small(case, vertex)


def _slow(case: Case) -> Iterator[Finding]:
    """A vertex that waited for another, to prune its partitions, was not slow itself."""
    job, run = case.job, case.run.run
    took = {
        name: v.initialized - np.fmax(v.init_requested, run.start)
        for name, v in run.vertices.items()
        if v.has_initializer and name in job.vertex
        if all((edge.producer, name) in run.edges for edge in job.inputs[name])
    }
    if not (slow := {name: time for name, time in took.items() if case.matters(time, MUCH)}):
        return
    startup = Deterministic(max(job.startup.mean - np.nanmin([*took.values()]), 0))
    quick = replace(job, application=replace(job.application, startup=startup))
    at_once = (replace(job.vertex[name], release_delay=Deterministic(0)) for name in slow)
    seconds, name = case.cost(tasks.with_vertices(quick, at_once)), max(slow, key=slow.__getitem__)
    files = f" from {count:,.0f} files" if (count := run.vertices[name].files) > 0 else ""
    text = f"{name} took {spelt(slow[name])} to compute its splits{files}, before any task ran."
    remedy = f"Many small files are the usual cause. {_COMPACT}"
    if case.matters(seconds, MUCH):
        yield Finding("slow splits", text, remedy, seconds, (*slow,), name="Computing splits")


def _unsplittable(case: Case, vertex: Vertex) -> Iterator[Finding]:
    slots = tasks.slots(case.job, vertex.name)
    if vertex.tasks >= slots or not oversized(case.run, vertex.name):
        return
    count = case.subject.of_vertex(vertex.name).tasks
    if case.matters(seconds := case.cost(case.subject.job_with({count: slots})), MUCH):
        size = np.nanmax(case.run.vertices[vertex.name].input_bytes) / 2**20
        text = f"One task of {vertex.name} read {size:,.0f} MB, far more than a split should have."
        remedy = (
            "No setting splits a file that is compressed as a whole, as by gzip. Store it as ORC "
            "or Parquet, or as many smaller files."
        )
        name = "A file that cannot be split"
        yield Finding("unsplittable", text, remedy, seconds, (vertex.name,), name=name)


def _empty(case: Case, vertex: Vertex) -> Iterator[Finding]:
    empty, count = cures.empty_tasks(case.run, vertex.name), case.run.counts[vertex.name]
    if not empty:
        return
    full = np.sort(tasks.times(vertex))[-max(vertex.tasks - empty, 1) :]
    fewer = tasks.with_times(replace(vertex, tasks=len(full)), full)
    if case.matters(seconds := case.cost(tasks.with_vertices(case.job, [fewer])), MUCH):
        text = f"{empty:,} of the {count:,} tasks of {vertex.name} read nothing."
        remedy = f"Their files or buckets are empty. {_COMPACT}"
        yield Finding("empty splits", text, remedy, seconds, (vertex.name,), name="Reading nothing")


def _small(case: Case, vertex: Vertex) -> Iterator[Finding]:
    files = case.run.run.vertices[vertex.name].files
    each = np.nansum(case.run.vertices[vertex.name].input_bytes) / files
    if files >= _MANY_FILES and 0 < each < _SMALL_FILE:
        text = f"{vertex.name} opened {files:,.0f} files of {each / 1024:,.0f} kB on average."
        yield Finding(
            "small files", text, _COMPACT, None, (vertex.name,), name="Opening small files"
        )

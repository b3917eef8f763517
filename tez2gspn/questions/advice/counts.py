"""The levers that change the task counts of an imported job.

A setting acts on every vertex that it governs, and so does its move.
"""

import math
from collections.abc import Iterator

from tez2gspn.hadoop import laws, properties
from tez2gspn.hadoop.frameworks import HIVE, MAPREDUCE
from tez2gspn.metamodels.application import Vertex
from tez2gspn.questions.advice import grouping, tasks
from tez2gspn.questions.advice.case import LEAST_SAVING
from tez2gspn.questions.advice.moves import Lever, Move
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.result import seconds_of


def count_levers(subject: Subject) -> Iterator[Lever]:
    vertices = [v for v in subject.job.vertices if _variable(subject, v) in subject.values]
    readers = [v for v in vertices if subject.of_vertex(v.name).reads_table]
    others = [v for v in vertices if v not in readers]
    readers = [v for v in readers if not isinstance(subject.of_vertex(v.name).count, laws.Planned)]
    if subject.framework is MAPREDUCE:
        yield list(_file_splits(subject, readers))
        yield list(_mapreduce_reducers(subject, others))
        return
    if _can_gain(subject, readers):
        yield list(grouping.moves(subject, readers))
    if subject.framework is HIVE:
        if _can_gain(subject, others):
            yield list(_hive_reducers(subject, others))
        return
    caveat = "The program that builds the DAG sets this, as the vertex's parallelism."
    for vertex in tasks.longest(subject.result, others):
        variable, counts = _variable(subject, vertex), subject.targets([vertex])
        yield [Move("parallelism", {variable: count}, caveat=caveat) for count in counts]


def _can_gain(subject: Subject, vertices: list[Vertex]) -> bool:
    """No count makes a vertex shorter than its work on the input, spread evenly over its slots."""
    if subject.job.workload:  # a queue of jobs multiplies any saving
        return True
    spare = 0.0
    for v in vertices:
        ran, fixed = subject.result.vertices[v.name], subject.by_role(v.name).get("fixed", 0)
        least = v.tasks * max(v.time.mean - fixed, 0) / tasks.slots(subject.job, v.name)
        spare += max(ran.end.mean - ran.start.mean - least, 0)
    return spare > LEAST_SAVING * seconds_of(subject.result)


def _variable(subject: Subject, vertex: Vertex) -> str:
    return subject.of_vertex(vertex.name).tasks


def _mapreduce_reducers(subject: Subject, reducers: list[Vertex]) -> Iterator[Move]:
    lone = "A job that needs its output in one order or one file must keep its one reducer."
    for vertex in reducers:
        for count in subject.targets([vertex]):
            values, settings = {_variable(subject, vertex): count}, {properties.REDUCES: str(count)}
            yield Move("reducers", values, settings, caveat="" if vertex.tasks > 1 else lone)


def _file_splits(subject: Subject, maps: list[Vertex]) -> Iterator[Move]:
    caveat = "Only an input format that combines files, as Hive's does, makes a split of several."
    for vertex in maps:
        if size := subject.by_role(vertex.name).get("bytes"):
            for count in subject.targets([vertex]):
                each = str(laws.tidy(size / count, math.ceil))
                settings = {properties.FILE_SPLIT_MIN: each, properties.FILE_SPLIT_MAX: each}
                values = {_variable(subject, vertex): count}
                yield Move("splits", values, settings, caveat=caveat, uncertain=(vertex.name,))


def _hive_reducers(subject: Subject, reducers: list[Vertex]) -> Iterator[Move]:
    """A named count wins over Hive's estimate, auto-parallelism and whatever the query had set."""
    free = [v for v in reducers if subject.follows_settings(v.name)]
    owns = {v.name: subject.of_vertex(v.name) for v in reducers if v.tasks == 1}
    lone = tuple(
        name
        for name, own in owns.items()
        if not (own.free_count or isinstance(own.count, laws.Planned))
    )
    for count in subject.targets(free):
        values = {_variable(subject, v): count for v in free}
        settings = {properties.OLD_REDUCES: str(count)}
        yield Move("reducers", values, settings, uncertain=lone if count > 1 else ())

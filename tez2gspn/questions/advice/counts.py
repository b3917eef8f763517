"""The settings by which Hive, Tez and MapReduce change the task counts of an imported job.

Each acts on every vertex that it governs, and so does its move.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from tez2gspn.hadoop import laws, properties
from tez2gspn.hadoop.frameworks import HIVE, MAPREDUCE
from tez2gspn.metamodels.application import Vertex
from tez2gspn.questions.advice import tasks
from tez2gspn.questions.advice.moves import Lever, Move
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.result import seconds_of

_Law = TypeVar("_Law", bound=laws.Count)
_WAVES = 1 / 4, 1 / 2, 3 / 4, 1, 2, 3, 4
_MOST_VERTICES = 6
_PACKING = "The count that comes out may be a little higher, since splits are packed whole."


def count_levers(subject: Subject) -> Iterator[Lever]:
    vertices = [v for v in subject.job.vertices if _variable(subject, v) in subject.values]
    readers = [v for v in vertices if subject.of_vertex(v.name).reads_table]
    others = [v for v in vertices if v not in readers]
    if subject.framework is MAPREDUCE:
        yield list(_file_splits(subject, readers))
        yield list(_mapreduce_reducers(subject, others))
        return
    yield list(_grouping(subject, readers))
    if subject.framework is HIVE:
        yield list(_hive_reducers(subject, others))
        return
    caveat = "The program that builds the DAG sets this, as the vertex's parallelism."
    for vertex in longest(subject, others):
        variable = _variable(subject, vertex)
        counts = targets(subject, [vertex])
        yield [Move("parallelism", {variable: count}, caveat=caveat) for count in counts]


def longest(subject: Subject, vertices: Iterable[Vertex]) -> list[Vertex]:
    """The few of them that run long enough to matter."""
    spans = {name: v.end.mean - v.start.mean for name, v in subject.result.vertices.items()}
    long = [v for v in vertices if spans[v.name] > 0.03 * seconds_of(subject.result)]
    return sorted(long, key=lambda v: -spans[v.name])[:_MOST_VERTICES]


def targets(subject: Subject, vertices: Iterable[Vertex]) -> list[int]:
    """Counts that fill whole waves, or a part of one: a few waves, and about as many as now."""
    counts = set()
    for vertex in longest(subject, vertices):
        slots = tasks.slots(subject.job, vertex.name)
        now = vertex.tasks / slots
        waves = *_WAVES, math.floor(now), math.ceil(now), now // 2, now // 4, now // 16
        counts |= {math.floor(slots * some) for some in waves} - {0, vertex.tasks}
    return sorted(counts)


def _variable(subject: Subject, vertex: Vertex) -> str:
    return subject.of_vertex(vertex.name).tasks


def _mapreduce_reducers(subject: Subject, reducers: list[Vertex]) -> Iterator[Move]:
    lone = "A job that needs its output in one order or one file must keep its one reducer."
    for vertex in reducers:
        for count in targets(subject, [vertex]):
            values, settings = {_variable(subject, vertex): count}, {properties.REDUCES: count}
            yield Move(
                "reducers", values, _texts(settings), caveat="" if vertex.tasks > 1 else lone
            )


def _file_splits(subject: Subject, maps: list[Vertex]) -> Iterator[Move]:
    caveat = "Only an input format that combines files, as Hive's does, makes a split of several."
    for vertex in maps:
        if size := subject.by_role(vertex.name).get("bytes"):
            for count in targets(subject, [vertex]):
                each = laws.tidy(size / count, math.ceil)
                settings = {properties.FILE_SPLIT_MIN: each, properties.FILE_SPLIT_MAX: each}
                values = {_variable(subject, vertex): count}
                yield Move("splits", values, _texts(settings), caveat=caveat, packed=True)


def _hive_reducers(subject: Subject, reducers: list[Vertex]) -> Iterator[Move]:
    sized = _following(subject, reducers, laws.HiveReducers)
    if not sized:  # the run had mapreduce.job.reduces, which only the plan's lone reducers ignored
        forced = [v for v in reducers if v.tasks > 1]
        for count in targets(subject, forced):
            values: dict[str, float] = {_variable(subject, v): count for v in forced}
            yield Move("reducers", values, _texts({properties.REDUCES: count}))
        return
    most = max(v.tasks for v in sized)
    caveat = "This acts on every reducer whose count the plan does not fix."
    for vertex in longest(subject, sized):
        for count in targets(subject, [vertex]):
            wanted = sized[vertex].inverse(count, subject.by_role(vertex.name))
            yield _by_settings(subject, "reducers", wanted, caveat)
            if vertex.tasks < count < most:  # the other reducers may keep their counts
                yield _by_settings(subject, "reducers", {**wanted, "max_reducers": most}, caveat)


def _grouping(subject: Subject, readers: list[Vertex]) -> Iterator[Move]:
    sized = {
        vertex: law
        for vertex, law in _following(subject, readers, laws.Grouping).items()
        if subject.by_role(vertex.name).get("bytes")
    }
    caveat = f"This acts on every vertex that reads a table. {_PACKING}"
    for vertex in longest(subject, sized):
        for count in targets(subject, [vertex]):
            wanted = sized[vertex].inverse(count, subject.by_role(vertex.name))
            yield replace(_by_settings(subject, "splits", wanted, caveat), packed=True)
    # Without sizes only a count can be asked for. It may have no more splits to group, so it
    # counts only where it lowers.
    for count in targets(subject, [v for v in readers if v not in sized]):
        if values := {_variable(subject, v): count for v in readers if v.tasks > count}:
            settings = _texts({properties.SPLIT_COUNT: count})
            yield Move("splits", values, settings, caveat=caveat, packed=True)


def _following(subject: Subject, vertices: list[Vertex], kind: type[_Law]) -> dict[Vertex, _Law]:
    """Those whose count follows a law of this kind."""
    return {
        vertex: law
        for vertex in vertices
        if isinstance(law := subject.of_vertex(vertex.name).count, kind)
        if subject.follows(_variable(subject, vertex))
    }


def _by_settings(subject: Subject, kind: str, by_role: laws.Values, caveat: str) -> Move:
    names = {known.role: name for name, known in properties.KNOWN.items()}
    settings = _texts({names[role]: value for role, value in by_role.items()})
    return Move(kind, subject.named(by_role), settings, caveat=caveat)


def _texts(settings: Mapping[str, float]) -> dict[str, str]:
    return {key: str(value) for key, value in settings.items()}

"""The settings by which Hive, Tez and MapReduce change the task counts of an imported job.

Each acts on every vertex that it governs, and so does its move.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

from tez2gspn.metamodels.application import Vertex
from tez2gspn.studies.advice import tasks
from tez2gspn.studies.advice.moves import Lever, Move
from tez2gspn.studies.advice.subject import Subject, seconds_of

_WAVES = 1 / 4, 1 / 2, 3 / 4, 1, 2, 3, 4
_MOST_VERTICES = 6
_PACKING = "The count that comes out may be a little higher, since splits are packed whole."


def count_levers(subject: Subject) -> Iterator[Lever]:
    vertices = [v for v in subject.job.vertices if _variable(subject, v) in subject.values]
    readers = [v for v in vertices if _reads_a_table(subject, v)]
    others = [v for v in vertices if v not in readers]
    if subject.framework == "mapreduce":
        yield list(_file_splits(subject, readers))
        yield list(_mapreduce_reducers(subject, others))
        return
    yield list(_grouping(subject, readers))
    if subject.framework == "hive":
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
    return subject.variable_of(vertex.name, "parallelism")


def _reads_a_table(subject: Subject, vertex: Vertex) -> bool:
    if subject.framework != "tez":
        return vertex.name.startswith("Map")
    follows_data = "data" in subject.follows(_variable(subject, vertex))
    has_bytes = subject.of_vertex(vertex.name, "bytes") is not None
    return has_bytes or (follows_data and not subject.job.inputs[vertex.name])


def _mapreduce_reducers(subject: Subject, reducers: list[Vertex]) -> Iterator[Move]:
    for vertex in reducers:
        caveat = "A job that needs its output in one order or one file must keep its one reducer."
        for count in targets(subject, [vertex]):
            values, settings = {_variable(subject, vertex): count}, {"mapreduce.job.reduces": count}
            yield Move("reducers", values, _texts(settings), caveat=caveat * (vertex.tasks == 1))


def _file_splits(subject: Subject, maps: list[Vertex]) -> Iterator[Move]:
    key = "mapreduce.input.fileinputformat.split.{}size"
    caveat = "Only an input format that combines files, as Hive's does, makes a split of several."
    for vertex in maps:
        if size := subject.of_vertex(vertex.name, "bytes"):
            for count in targets(subject, [vertex]):
                settings = {
                    key.format(end): _tidy(size / count, math.ceil) for end in ("min", "max")
                }
                values = {_variable(subject, vertex): count}
                yield Move("splits", values, _texts(settings), caveat=caveat, packed=True)


def _hive_reducers(subject: Subject, reducers: list[Vertex]) -> Iterator[Move]:
    """Hive's estimate of a reducer's input is not logged, so the bytes alone give no exact count.

    They are made small enough for the least estimate that fits the log, and the cap does the rest.
    """
    sized = [v for v in reducers if "bytes_per_reducer" in subject.follows(_variable(subject, v))]
    if not sized:  # the run had mapreduce.job.reduces, which only the plan's lone reducers ignored
        forced = [v for v in reducers if v.tasks > 1]
        for count in targets(subject, forced):
            values: dict[str, float] = {_variable(subject, v): count for v in forced}
            yield Move("reducers", values, _texts({"mapreduce.job.reduces": count}))
        return
    each, most = subject.values["bytes_per_reducer"], max(v.tasks for v in sized)
    caveat = "This acts on every reducer whose count the plan does not fix."
    for vertex in longest(subject, sized):
        least = each * (vertex.tasks - 1) or _estimate(subject, vertex)
        for count in targets(subject, [vertex]):
            small = _tidy(least / count, math.floor) if count > vertex.tasks else each
            for cap in {count, max(count, most) if count > vertex.tasks else count}:
                values = {"bytes_per_reducer": small} if small != each else {}
                values["max_reducers"] = cap
                settings = {_HIVE[name]: value for name, value in values.items()}
                yield Move("reducers", values, _texts(settings), caveat=caveat)


_HIVE = {
    "bytes_per_reducer": "hive.exec.reducers.bytes.per.reducer",
    "max_reducers": "hive.exec.reducers.max",
}


def _estimate(subject: Subject, vertex: Vertex) -> float:
    """The input that the model's rule divides, to a thousandth of a reducer's bytes."""
    part = subject.values["bytes_per_reducer"] / 1000
    job = subject.job_with({"bytes_per_reducer": part, "max_reducers": 1000})
    return part * max(job.vertex[vertex.name].tasks - 1, 1)


def _grouping(subject: Subject, readers: list[Vertex]) -> Iterator[Move]:
    sized = [v for v in readers if subject.of_vertex(v.name, "bytes")]
    for vertex in longest(subject, sized):
        for count in targets(subject, [vertex]):
            size = _group_size(subject, vertex, count)
            settings = _texts({"tez.grouping.min-size": size, "tez.grouping.max-size": size})
            caveat = f"This acts on every vertex that reads a table. {_PACKING}"
            values = {"split_min": size, "split_max": size}
            yield Move("splits", values, settings, caveat=caveat, packed=True)
    # Without sizes only a count can be asked for. It may have no more splits to group, so it
    # counts only where it lowers.
    for count in targets(subject, [v for v in readers if v not in sized]):
        if values := {_variable(subject, v): count for v in readers if v.tasks > count}:
            caveat = f"This acts on every vertex that reads a table. {_PACKING}"
            settings = _texts({"tez.grouping.split-count": count})
            yield Move("splits", values, settings, caveat=caveat, packed=True)


def _group_size(subject: Subject, vertex: Vertex, count: int) -> int:
    """A size for which the model's grouping, with the packing that was logged, gives the count."""
    size = _tidy((subject.of_vertex(vertex.name, "bytes") or 0) / (count - 0.5), math.ceil)
    made = subject.job_with({"split_min": size, "split_max": size}).vertex[vertex.name].tasks
    return _tidy(size * made / count, math.ceil) if made > count else size


def _tidy(size: float, rounding: Callable[[float], int]) -> int:
    """To three digits."""
    unit = 10 ** max(len(str(int(size))) - 3, 0)
    return max(rounding(size / unit) * unit, 1)


def _texts(settings: Mapping[str, float]) -> dict[str, str]:
    return {key: str(value) for key, value in settings.items()}

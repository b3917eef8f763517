"""Tells runs of one job from runs of another, and says how the runs of one job differ."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter

from tez2gspn.hadoop import properties as p
from tez2gspn.history.observed import Observed
from tez2gspn.history.readers.notes import digest
from tez2gspn.history.run import Run
from tez2gspn.support.errors import listed

_SLOWER = 1.25  # runs of one job on an idle cluster differ by far less
_DAYS = 30
_OF_THE_CLUSTER = (
    *(p.NODE_MEMORY, p.NODE_CORES, p.TASK_MEMORY, p.HIVE_MEMORY, p.MAP_MEMORY, p.REDUCE_MEMORY),
    *(p.SLOW_START_MIN, p.SLOW_START_MAX, p.MR_SLOW_START),
)


def shape(observed: Observed) -> Hashable:
    """What runs must share to make one model: the vertices that had tasks, and the edges."""
    edges = frozenset((ends, edge.kind) for ends, edge in observed.run.edges.items())
    return observed.run.framework, frozenset(observed.vertices), edges


def query_id(run: Run) -> str:
    """The same on any day: by the SQL and its stage, or else by its plan, tables and name."""
    tables = sorted({vertex.inputs for vertex in run.vertices.values()})
    edges = sorted((*ends, edge.kind) for ends, edge in run.edges.items())
    key: object = run.framework, sorted(run.vertices), edges, tables, run.program, run.stage
    if run.sql:
        key = run.sql.digest, run.stage or tables
    return f"query-{digest([repr(key)])[:8]}"


def identity(observed: Observed) -> Hashable:
    """The runs of one query make one model for as long as it keeps its plan."""
    return shape(observed), query_id(observed.run)


def inputs(observed: Observed) -> Hashable:
    return frozenset((name, vertex.inputs) for name, vertex in observed.run.vertices.items())


def are_alike(one: Observed, other: Observed) -> bool:
    """Whether the model of one run, with no variable changed, should predict the other."""
    ours, theirs = one.run.settings, other.run.settings
    known = (key for key in _OF_THE_CLUSTER if key in ours and key in theirs)
    same = all(ours[key] == theirs[key] for key in known)
    return same and one.is_like(other) and _cap(one) == _cap(other)


def _cap(observed: Observed) -> int:
    """The cap on a vertex's tasks at once, or 0."""
    return max(observed.run.configuration.concurrency(name) for name in observed.vertices)


def differences(pooled: Sequence[Observed]) -> Iterator[str]:
    """Each way in which these runs are not repeats of one another."""
    runs = [observed.run for observed in pooled]
    name = _naming(runs)

    def how(what: str, values: Sequence[float | None], show: Callable[[float], str]) -> list[str]:
        known = [(run, v) for run, v in zip(runs, values, strict=True) if v is not None]
        first = {value: name(run) for run, value in reversed(known)}
        shown = (f"{show(value)} in {first[value]}" for value in sorted(first))
        return [f"{what} ({listed(shown, 3)})"] if len(first) > 1 else []

    reuse = [run.configuration.value(p.REUSE) if run.has_settings else None for run in runs]
    yield from how("container reuse", reuse, lambda on: "on" if on else "off")
    yield from how(
        "whether a session held their containers",
        [observed.warm > 0.5 for observed in pooled],
        lambda held: "yes" if held else "no",
    )
    yield from how("the cap on tasks", list(map(_cap, pooled)), lambda cap: str(cap or "none"))
    yield from how("slots", [observed.slots for observed in pooled], str)
    yield from how("nodes", [run.nodes or None for run in runs], str)
    for key in _OF_THE_CLUSTER:
        yield from how(key, [run.settings.get(key) for run in runs], "{:g}".format)
    if len({run.queue for run in runs} - {""}) > 1:
        yield "their queues"
    if len(set(map(inputs, pooled))) > 1:
        yield "the tables that they read"
    if len({(run.sql, run.stage) for run in runs}) > 1:
        yield "their SQL or its stage"
    if len({run.program for run in runs}) > 1:
        yield "their names"
    yield from _in_time(runs)


def _naming(runs: Sequence[Run]) -> Callable[[Run], str]:
    """Runs go by their ids, or by their files if ids repeat, as they do in Tez's local mode."""
    return attrgetter("id" if len({run.id for run in runs}) == len(runs) else "source.file")


def _in_time(runs: Sequence[Run]) -> Iterator[str]:
    whole = sorted((run for run in runs if run.seconds > 0), key=lambda run: run.seconds)
    if whole and whole[-1].seconds > _SLOWER * whole[0].seconds:
        ends = (f"{run.seconds:,.1f} s in {_naming(runs)(run)}" for run in (whole[0], whole[-1]))
        yield f"time (from {' to '.join(ends)})"
    starts = [run.start for run in runs]
    if (days := (max(starts) - min(starts)) / 86_400) > _DAYS:
        yield f"date (by {days:,.0f} days)"

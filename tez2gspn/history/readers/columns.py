"""Turns the rows that readers noted into the columns of a run. The last word on a fact stands."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from tez2gspn.history.readers import notes
from tez2gspn.history.readers.counters import IN_MILLISECONDS
from tez2gspn.history.readers.notes import CONTAINERS_OF_A_MASTER, ApplicationNotes, VertexNotes
from tez2gspn.history.run import Attempts, Containers, Counters, Floats, Ints, Outcome, Tasks
from tez2gspn.support import limits
from tez2gspn.support.errors import Source

Table: TypeAlias = dict[str, Floats]
_ATTEMPTS_OF_A_TASK = 2**20


def containers(
    application: ApplicationNotes, vertices: Sequence[VertexNotes]
) -> tuple[Floats, Containers]:
    """The sorted keys of an application's containers, and their times."""
    events = _table(application.containers, notes.CONTAINER)
    used = (_table(vertex.starts, notes.START)["container"] for vertex in vertices)
    keys = np.unique(np.concatenate([events["container"], *used]))
    keys = keys[keys % CONTAINERS_OF_A_MASTER > 0]
    rows = _rows_in(keys, events["container"])
    times = (_column(len(keys), rows, _seconds(events[name])) for name in ("launched", "stopped"))
    return keys, Containers(*times)


def nodes(vertices: Sequence[VertexNotes]) -> Floats:
    """The keys of a run's nodes, in order of first use."""
    tables = [_table(vertex.starts, notes.START) for vertex in (*vertices, VertexNotes())]
    keys, starts = (np.concatenate([t[name] for t in tables]) for name in ("node", "start"))
    keys = keys[starts > 0][np.argsort(starts[starts > 0], kind="stable")]
    distinct, first = np.unique(keys[keys > 0], return_index=True)
    return distinct[np.argsort(first)]


def tasks_and_attempts(
    vertex: VertexNotes, count: int, containers: Floats, nodes: Floats, source: Source
) -> tuple[Tasks, Attempts]:
    """`count` is the vertex's last parallelism. `containers` and `nodes` are keys."""
    starts, ends = _table(vertex.starts, notes.START), _table(vertex.ends, notes.END)
    for table in starts, ends:
        count = max(count, int(table["task"].max(initial=-1)) + 1)
        least = min(table["task"].min(initial=0), table["number"].min(initial=0))
        if least < 0 or table["number"].max(initial=0) >= _ATTEMPTS_OF_A_TASK:
            raise source.error(f"an attempt of {vertex.name} has a damaged id", "check the log")
    if count > limits.PARALLELISM:
        raise source.error(f"{vertex.name} has over {limits.PARALLELISM:,} tasks", "check the log")
    keys = np.union1d(_keys(starts), _keys(ends))
    size, started, ended = len(keys), _rows_in(keys, _keys(starts)), _rows_in(keys, _keys(ends))
    task, number = np.divmod(keys.astype(np.int64), _ATTEMPTS_OF_A_TASK)

    def timed(name: str) -> Floats:
        return _column(size, ended, _seconds(ends[name]))

    start = _first_known(timed("start"), _column(size, started, _seconds(starts["start"])))
    # An attempt whose output is lost ends twice. It left its container at the first end.
    success = ends["outcome"] == Outcome.SUCCEEDED
    succeeded = _column(size, ended[success], _seconds(ends["end"][success]))
    end = _first_known(succeeded, timed("end"))
    outcome = _whole(_column(size, ended[~success], ends["outcome"][~success]))
    outcome[(succeeded > 0) & (outcome == Outcome.UNFINISHED)] = Outcome.SUCCEEDED
    undone = (succeeded > 0) & np.isin(outcome, [Outcome.FAILED, Outcome.KILLED])
    outcome[undone] = Outcome.OUTPUT_LOST

    logged = _table(vertex.tasks, notes.TASK)
    rows = _whole(np.where(logged["task"] < count, logged["task"].clip(-1), -1))
    named = _column(count, rows, logged["winner"])
    winner = _winners(named, task, number, start, end, outcome)
    container = _column(size, started, starts["container"])
    shuffle_end, sort_end = _phases(vertex, keys, start, end)
    attempts = Attempts(
        task=task,
        number=number,
        created=timed("created"),
        start=start,
        end=end,
        shuffle_end=shuffle_end,
        sort_end=sort_end,
        outcome=outcome,
        container=_rows_in(containers, container),
        node=_rows_in(nodes, _column(size, started, starts["node"])) + 1,
        master=_whole(container / CONTAINERS_OF_A_MASTER).clip(1),
        counters=_counters(vertex, keys),
    )
    return Tasks(_column(count, rows, _seconds(logged["released"])), winner), attempts


def _winners(
    named: Floats, task: Ints, number: Ints, start: Floats, end: Floats, outcome: Ints
) -> Ints:
    """Each task's own attempt: the one that the log names, or else its last success.

    Its other successes get their true `outcome`. One that ended before the winner started had its
    output lost, and any other lost a race.
    """
    winner = np.full(len(named), -1)
    succeeded, is_named = outcome == Outcome.SUCCEEDED, named[task] == number
    for candidates in succeeded, is_named & (succeeded | (outcome == Outcome.UNFINISHED)):
        rows = np.flatnonzero(candidates & (start <= end))
        winner[task[rows]] = rows
    others = np.flatnonzero(succeeded & (winner[task] != np.arange(len(task))))
    before = end[others] <= start[winner[task[others]]]
    outcome[others] = np.where(before, Outcome.OUTPUT_LOST, Outcome.SPECULATION)
    outcome[others[winner[task[others]] < 0]] = Outcome.UNFINISHED  # its times are damaged
    return winner


def _phases(vertex: VertexNotes, keys: Floats, start: Floats, end: Floats) -> list[Floats]:
    """These are by the worker's clock, and the start and end by the master's."""
    table = _table(vertex.phases, notes.PHASES)
    rows = _rows_in(keys, _keys(table))
    times = [_column(len(keys), rows, _seconds(table[name])) for name in notes.PHASES[2:]]
    return [moments.clip(start, end) for moments in times] if len(rows) else times


def _counters(vertex: VertexNotes, keys: Floats) -> Counters:
    table = _table(vertex.counters, notes.COUNTERS)
    rows = _rows_in(keys, _keys(table))
    columns = (
        _column(len(keys), rows, _plausible(table[name]) / (1000 if name in IN_MILLISECONDS else 1))
        for name in Counters._fields
    )
    counters = Counters(*columns)
    vertex.counters = bytearray()  # the largest of the notes
    return counters


def _table(rows: bytearray, names: Sequence[str]) -> Table:
    return dict(zip(names, np.frombuffer(rows).reshape(-1, len(names)).T, strict=True))


def _keys(table: Table) -> Floats:
    return table["task"] * _ATTEMPTS_OF_A_TASK + table["number"]


def _rows_in(keys: Floats, wanted: Floats) -> Ints:
    """Where each of `wanted` is among the keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    rows = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[rows] == wanted, rows, -1)


def _column(size: int, rows: Ints, values: Floats) -> Floats:
    """The last known value of each row. A column with none takes no memory."""
    known = (rows >= 0) & ~np.isnan(values)
    if not known.any():
        return np.broadcast_to(np.nan, size)
    column = np.full(size, np.nan)
    column[rows[known]] = values[known]
    return column


def _first_known(first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first), second, first)


def _whole(values: Floats) -> Ints:
    return np.where(abs(values) < 2**53, values, 0).astype(np.int64)


def _plausible(counts: Floats) -> Floats:
    """A count or a time that is negative or vast is damaged, and so unknown."""
    return np.where((counts >= 0) & (counts < 1e15), counts, np.nan)


def _seconds(milliseconds: Floats) -> Floats:
    return np.where(milliseconds > 0, _plausible(milliseconds) / 1000, np.nan)

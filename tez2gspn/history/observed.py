"""What the tasks of one run did, in seconds from its start."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tez2gspn.history import checks
from tez2gspn.history.run import Floats, Ints, Outcome, Run, Vertex
from tez2gspn.history.slow_start import with_slow_start
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems
from tez2gspn.transforms.from_uml.skew import usual

HEAVY_DATA = 1.25
"""A long task that had this many times the usual input is long because of it."""


@dataclass(frozen=True)
class Tasks:
    """A vertex's tasks by number, each by the attempt that it kept; nan for one that has none.

    A task is `ready` once it has started and its last input is there. `attempt` is its row in
    `Observed.attempts`, or -1. `failures` holds how long each failed attempt had worked.
    """

    released: Floats
    start: Floats
    ready: Floats
    end: Floats
    input_bytes: Floats
    attempt: Ints
    failures: Floats

    @property
    def work(self) -> Floats:
        return self.end - self.ready


class Started(NamedTuple):
    """Every attempt that started, vertex by vertex. One that was still running has no finite end.

    `asked` is when it began to want a container, and `granted` is when YARN gave the one that it
    ran in. It is `cold` if that container was started for it. `memory` is in MB.
    """

    asked: Floats
    granted: Floats
    start: Floats
    end: Floats
    container: Ints
    node: Ints
    memory: Ints
    cold: NDArray[np.bool_]


@dataclass(frozen=True)
class Observed:
    """`vertices` has producers first, and `edges` gives each edge's kind.

    `slots` is the most task containers that were in use at once, and `longest_wait` is the most
    seconds that a task had to wait for one of them.
    """

    run: Run
    vertices: dict[str, Tasks]
    edges: dict[tuple[str, str], str]
    attempts: Started
    slots: int
    longest_wait: float

    @property
    def was_full(self) -> bool:
        return self.longest_wait > 0

    @property
    def was_held_back(self) -> bool:
        """A shorter wait may only mean that a task took a free container before YARN gave one."""
        return self.longest_wait >= self.run.configuration.heartbeat

    @cached_property
    def counts(self) -> dict[str, int]:
        return {name: len(tasks.end) for name, tasks in self.vertices.items()}

    @cached_property
    def fullest_node(self) -> int:
        """The most MB that its tasks held on one node at once."""
        a = self.attempts
        # As `peak` does, for one node after another: the sum is back at 0 between two.
        order = np.lexsort((np.concatenate([a.end, a.start]), np.tile(a.node, 2)))
        return int(np.concatenate([-a.memory, a.memory])[order].cumsum().max())

    @property
    def reused(self) -> bool:
        """Whether any container ran a second task."""
        return not self.attempts.cold.all()

    @cached_property
    def warm(self) -> float:
        """The share of its slots that the session held already."""
        a = self.attempts
        return min(len(np.unique(a.container[a.granted < 0])) / self.slots, 1)

    def is_like(self, other: "Observed") -> bool:
        """Whether one model, with no variable changed, stands for both runs."""
        same = (self.slots, self.counts, self.reused) == (other.slots, other.counts, other.reused)
        return same and abs(self.warm - other.warm) < 0.25

    @property
    def lost_work(self) -> bool:
        """Whether it had attempts that a model leaves out, or a second master."""
        attempts = [vertex.attempts for vertex in self.run.vertices.values()]
        return any(
            np.isin(a.outcome, [*checks.LEFT_OUT]).any() or (a.master > 1).any() for a in attempts
        )

    @property
    def is_whole(self) -> bool:
        ended = not any(np.isnan(tasks.end).any() for tasks in self.vertices.values())
        return ended and self.run.status == "SUCCEEDED"

    def sources(self, name: str, kind: str) -> list[str]:
        """The producers that an edge of this kind leads from."""
        return [p for (p, consumer), k in self.edges.items() if (consumer, k) == (name, kind)]

    def nodes_of(self, name: str) -> Ints:
        """The node of each task, or 0."""
        return np.append(self.attempts.node, 0)[self.vertices[name].attempt]

    def counter(self, name: str, which: str) -> Floats:
        """A counter of each task, or nan."""
        vertex = self.run.vertices[name]
        return np.append(getattr(vertex.attempts.counters, which), np.nan)[vertex.tasks.winner]

    def data_of_the_longest(self, name: str) -> float:
        """Its bytes or its records, whichever stand out more, over the usual task's; or nan."""
        own = self.vertices[name]
        longest, ratios = np.nanargmax(own.work), [np.nan]
        records = ("input_records", "reduce_input_records", "output_records")
        for sizes in own.input_bytes, *(self.counter(name, which) for which in records):
            if (common := usual(np.nan_to_num(sizes).tolist())) > 0:
                ratios.append(sizes[longest] / common)
        return float(np.fmax.reduce(ratios))

    @property
    def last_end(self) -> float:
        return max(float(np.nanmax(tasks.end)) for tasks in self.vertices.values())


def observe(run: Run, partial: bool, problems: Problems) -> Observed:
    """`partial` accepts a run in which some tasks have no end."""
    checks.check_readable(run)
    run = with_slow_start(run)
    sources = defaultdict(list)
    for (producer, consumer), edge in run.edges.items():
        sources[consumer].append((producer, edge.kind))
    vertices: dict[str, Tasks] = {}
    parts, rows = [], 0
    for name in _producers_first(run):
        inputs = [(vertices[producer].end, kind) for producer, kind in sources[name]]
        vertices[name], part = _tasks(run.vertices[name], run, inputs, rows)
        parts.append(part)
        rows += len(part.start)
    ends = {name: tasks.end for name, tasks in vertices.items()}
    checks.check_whole(run, ends, partial, problems)
    checks.warn_of_what_is_left_out(run, ends, problems)

    vertices = {name: tasks for name, tasks in vertices.items() if not np.isnan(tasks.end).all()}
    edges = {pair: edge.kind for pair, edge in run.edges.items() if set(pair) <= vertices.keys()}
    attempts = Started(*map(np.concatenate, zip(*parts, strict=True)))
    attempts = attempts._replace(cold=_first_in_a_new_container(attempts))
    taken = np.fmin(np.where(attempts.cold, attempts.granted, np.nan), attempts.start)
    slots = max(peak(taken, attempts.end, attempts.memory) // int(attempts.memory.max()), 1)
    waits = freed(attempts.start, attempts.end, slots) - np.fmax(attempts.asked, 0)
    return Observed(run, vertices, edges, attempts, slots, max(float(waits.max()), 0))


def peak(starts: Floats, ends: Floats, sizes: Ints) -> int:
    """The largest total size of spells that overlap. One may start as another ends."""
    changes = np.concatenate([-sizes, sizes])
    return int(changes[np.argsort(np.concatenate([ends, starts]), kind="stable")].cumsum().max())


def freed(starts: Floats, ends: Floats, slots: int) -> Floats:
    """When each spell's slot came free: the k-th to start takes that of the (k - slots)-th to end.

    It is minus infinity for the first to have a slot.
    """
    times = np.full(len(starts), -np.inf)
    later = np.argsort(starts, kind="stable")[slots:]
    times[later] = np.sort(ends)[: len(later)]
    return times


def _producers_first(run: Run) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(run.vertices, ()))
    for producer, consumer in run.edges:
        sorter.add(consumer, producer)
    try:
        order = list(sorter.static_order())
    except CycleError:
        order = []
    if len(order) != len(run.vertices) or not 0 < len(order) <= limits.VERTICES:
        raise run.source.error("its plan is no DAG that can be modelled", "check the log")
    return order


def _tasks(
    vertex: Vertex, run: Run, inputs: list[tuple[Floats, str]], first_row: int
) -> tuple[Tasks, Started]:
    """`inputs` has the ends of each source's tasks, and the kind of its edge."""
    a, winner = vertex.attempts, vertex.tasks.winner
    start, end = a.start - run.start, a.end - run.start
    # An attempt with no end whose task went on without it died with its master, and holds nothing.
    until = np.where(np.isnan(end) & (winner[a.task] < 0), np.inf, end)
    ran = start <= until
    ready = np.fmax(start, _last_input(vertex, run, inputs, end))
    released = _released(vertex, run, inputs)

    asked = np.where(a.number == 0, released[a.task], a.created - run.start)[ran]
    if cap := run.configuration.concurrency(vertex.name):
        asked = np.maximum(asked, freed(start[ran], until[ran], cap))
    asked[a.master[ran] > 1] = np.nan  # it also waited for the new master
    launched = np.append(run.containers.launched, np.nan)[a.container]
    if run.format == "protobuf":  # it drops what a session's containers did between its DAGs
        launched[np.isnan(launched) & (a.container >= 0)] = -np.inf
    granted = a.start if run.framework == "mapreduce" else launched
    memory = np.full(len(start), run.configuration.container(vertex.name).rounded)
    columns = granted - run.start, start, until, a.container, a.node, memory, ran

    def kept(column: Floats) -> Floats:
        return np.append(column, np.nan)[winner]

    counters = a.counters
    size = np.where(counters.split_bytes > 0, counters.split_bytes, counters.read_bytes)
    size = size if vertex.has_initializer or not inputs else counters.shuffle_bytes
    row = np.append(np.where(ran, first_row + ran.cumsum() - 1, -1), -1)[winner]
    failures = (end - ready)[ran & (a.outcome == Outcome.FAILED)]
    tasks = Tasks(released, kept(start), kept(ready), kept(end), kept(size), row, failures)
    return tasks, Started(asked, *(column[ran] for column in columns))  # type: ignore[arg-type]


def _last_input(vertex: Vertex, run: Run, inputs: list[tuple[Floats, str]], end: Floats) -> Floats:
    """When the last input that each attempt waited for was there."""
    arrived = np.full(len(end), np.nan)
    if is_cross_product(vertex):  # its tasks are released only when their own chunks are there
        return arrived
    for source, kind in inputs:
        if kind != "ONE_TO_ONE":
            # A source task that ran again after its consumer had ended was not waited for.
            ends = np.sort(np.append(source, -np.inf))
            last = ends[np.searchsorted(ends, end, side="right") - 1]
        elif len(source) == len(vertex.tasks.winner):
            last = source[vertex.attempts.task]
        elif len(source) and len(end):
            fault = f"the one-to-one edge to {vertex.name} has unequal ends"
            raise run.source.error(fault, "check the log")
        else:
            continue
        arrived = np.fmax(arrived, np.where(last <= end, last, np.nan))
    return arrived


def is_cross_product(vertex: Vertex) -> bool:
    return "CartesianProduct" in vertex.manager


def _released(vertex: Vertex, run: Run, inputs: list[tuple[Floats, str]]) -> Floats:
    """MapReduce does not log when it releases its reducers, so that follows from its slow start."""
    released = vertex.tasks.released - run.start
    if run.framework == "mapreduce" and inputs:
        ends = np.sort(np.append(inputs[0][0], -np.inf))
        due = float(ends[math.ceil(run.configuration.slow_start[0] * (len(ends) - 1))])
        return np.fmax(released, due)
    return released


def _first_in_a_new_container(attempts: Started) -> NDArray[np.bool_]:
    """A container from before the run is the session's. One with no id is taken to be new."""
    order = np.argsort(attempts.start, kind="stable")
    cold = attempts.container < 0
    cold[order[np.unique(attempts.container[order], return_index=True)[1]]] = True
    return cold & ~(attempts.granted < 0)

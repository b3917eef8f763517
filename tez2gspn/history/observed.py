"""What the tasks of one run did, in seconds from its start. The run's end plays no part."""

from collections import Counter
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from tez2gspn.history.run import Floats, Outcome, Run, Vertex
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, listed, option

_LEFT_OUT = {
    Outcome.FAILED: "failed",
    Outcome.KILLED: "killed",
    Outcome.PREEMPTED_BY_MASTER: "preempted",
    Outcome.PREEMPTED_BY_YARN: "preempted by YARN",
    Outcome.SPECULATION: "speculative",
    Outcome.OUTPUT_LOST: "whose output was lost",
}


@dataclass
class Tasks:
    """A vertex's tasks by number, each by its successful attempt; nan for one that has none."""

    released: Floats
    start: Floats
    end: Floats
    work: Floats


@dataclass(frozen=True)
class Observed:
    """`vertices` has producers first. `slots` is the most attempts that ever ran at once."""

    run: Run
    vertices: dict[str, Tasks]
    edges: dict[tuple[str, str], str]
    slots: int
    was_full: bool
    launches: Floats
    first_start: float


def observe(run: Run, partial: bool, problems: Problems) -> Observed:
    if not run.vertices or np.isnan(run.start):
        fault = "the log lacks the DAG's " + ("start" if run.vertices else "plan")
        raise run.source.error(fault, "give its TEZ_DAG_ID and TEZ_DAG_EXTRA_INFO entities too")
    vertices, attempts, outcomes = {}, [], Counter[int]()
    for name in _producers_first(run):
        vertices[name], tries = _tasks(run.vertices[name], run, outcomes)
        attempts.append(tries)
    _check_whole(run, vertices, partial, problems)
    if lost := [f"{outcomes[kind]} {words}" for kind, words in _LEFT_OUT.items() if outcomes[kind]]:
        fault = f"the run had attempts that the model leaves out: {', '.join(lost)}"
        problems.warn(run.source, fault, "it predicts a run without them")
    if empty := [name for name, tasks in vertices.items() if not len(tasks.end)]:
        problems.warn(run.source, f"{listed(empty)} had no task, and is left out")

    vertices = {name: tasks for name, tasks in vertices.items() if not np.isnan(tasks.end).all()}
    edges = {ends: edge.kind for ends, edge in run.edges.items() if set(ends) <= vertices.keys()}
    for (producer, consumer), kind in edges.items():
        source, tasks = vertices[producer].end, vertices[consumer]
        if kind == "ONE_TO_ONE" and len(source) != len(tasks.end):
            fault = f"the one-to-one edge to {consumer} has unequal ends"
            raise run.source.error(fault, "check the log")
        # A source task that ran again after its consumer had ended was not what that waited for.
        ends = np.sort(np.append(source, -np.inf))
        last = ends[np.searchsorted(ends, tasks.end, side="right") - 1]
        arrived = source if kind == "ONE_TO_ONE" else last
        since = np.where(arrived <= tasks.end, tasks.end - arrived, np.inf)
        tasks.work = np.minimum(tasks.work, since)
    return Observed(run, vertices, edges, *_containers(np.concatenate(attempts)))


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


def _tasks(vertex: Vertex, run: Run, outcomes: Counter[int]) -> tuple[Tasks, Floats]:
    """The tasks, and a row of (asked, start, end) for every attempt that started."""
    a, released = vertex.attempts, vertex.tasks.released - run.start
    began, ended = a.start - run.start, a.end - run.start
    start, end = (np.append(times, np.nan)[vertex.tasks.winner] for times in (began, ended))
    outcomes.update(dict(enumerate(np.bincount(a.outcome).tolist())))
    asked = np.where(a.number == 0, released[a.task], np.nan)
    rows = np.column_stack([asked, began, np.where(np.isnan(ended), np.inf, ended)])
    return Tasks(released, start, end, end - start), rows[began <= rows[:, 2]]


def _check_whole(run: Run, vertices: dict[str, Tasks], partial: bool, problems: Problems) -> None:
    if all(np.isnan(tasks.end).all() for tasks in vertices.values()):
        remedy = "log with tez.history.logging.log.level=ALL, and give every part"
        raise run.source.error("the log has no task attempt that succeeded", remedy)
    counted = {vertex.name for vertex in run.vertices.values() if vertex.parallelism}
    gaps = [
        f"{name} ({np.isnan(tasks.end).sum()} of {len(tasks.end) or 'all'})"
        for name, tasks in vertices.items()
        if np.isnan(tasks.end).any() or not (len(tasks.end) or name in counted)
    ]
    faults = {"SUCCEEDED": "the log is incomplete", "": "the log is truncated before the DAG's end"}
    fault = faults.get(run.status, f"the DAG ended as {run.status}")
    if gaps:
        fault += f", and tasks of {listed(gaps, 6)} have no end in it"
        if not partial:
            remedy = f"use a whole log, or {option('partial', True)} to model the tasks that ended"
            raise run.source.error(fault, remedy)
        problems.warn(
            run.source, fault, "the model has only what ended, and may predict too little"
        )
    elif run.status != "SUCCEEDED":
        problems.warn(run.source, fault)


def _containers(attempts: Floats) -> tuple[int, bool, Floats, float]:
    """The slots, whether a task ever waited for one, the launch times, and the first start.

    The k-th attempt to start takes the slot that the (k - slots)-th to end has left. Its launch is
    the time from then, or from its release if that was later, to its start.
    """
    asked, starts, _ = attempts[np.argsort(attempts[:, 1], kind="stable")].T
    ends = np.sort(attempts[:, 2])
    running = np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts, side="right")
    slots = max(int(running.max()), 1)
    freed = np.concatenate([np.full(slots, -np.inf), ends[: len(ends) - slots]])
    launches = np.maximum(starts - np.maximum(asked, freed), 0)
    return slots, bool((freed > asked).any()), launches, float(starts[0])

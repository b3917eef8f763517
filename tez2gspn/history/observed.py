"""What the tasks of one run did, in seconds from its start. The run's end plays no part."""

from collections import Counter
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tez2gspn.history.runs import OUTCOMES, LoggedRun, LoggedVertex, Plan
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, listed, option

Floats: TypeAlias = NDArray[np.float64]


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

    run: LoggedRun
    plan: Plan
    vertices: dict[str, Tasks]
    edges: dict[tuple[str, str], str]
    slots: int
    was_full: bool
    launches: Floats
    first_start: float


def observe(run: LoggedRun, partial: bool, problems: Problems) -> Observed:
    if not run.plan or np.isnan(run.start):
        fault = "the log lacks the DAG's " + ("start" if run.plan else "plan")
        raise run.source.error(fault, "give its TEZ_DAG_ID and TEZ_DAG_EXTRA_INFO entities too")
    logged = {v.name: v for v in run.vertices.values()}
    vertices, attempts, outcomes = {}, [], Counter[str]()
    for name in _producers_first(run, run.plan):
        vertices[name], tries = _tasks(logged.get(name, LoggedVertex()), run, outcomes)
        attempts.append(tries)
    _check_whole(run, vertices, partial, problems)
    if lost := [f"{outcomes[kind]} {kind}" for kind in OUTCOMES[2:] if outcomes[kind]]:
        fault = f"the run had attempts that the model leaves out: {', '.join(lost)}"
        problems.warn(run.source, fault, "it predicts a run without them")
    if empty := [name for name, tasks in vertices.items() if not len(tasks.end)]:
        problems.warn(run.source, f"{listed(empty)} had no task, and is left out")

    vertices = {name: tasks for name, tasks in vertices.items() if not np.isnan(tasks.end).all()}
    edges = {ends: kind for ends, kind in run.plan.edges.items() if set(ends) <= vertices.keys()}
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
    return Observed(run, run.plan, vertices, edges, *_containers(np.concatenate(attempts)))


def _producers_first(run: LoggedRun, plan: Plan) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter({v.name: () for v in plan.vertices})
    for producer, consumer in plan.edges:
        sorter.add(consumer, producer)
    try:
        order = list(sorter.static_order())
    except CycleError:
        order = []
    if len(order) != len(plan.vertices) or not 0 < len(order) <= limits.VERTICES:
        raise run.source.error("its plan is no DAG that can be modelled", "check the log")
    return order


def _tasks(vertex: LoggedVertex, run: LoggedRun, outcomes: Counter[str]) -> tuple[Tasks, Floats]:
    """The tasks, and a row of (asked, start, end) for every attempt that started."""
    t = {name: np.array(column) for name, column in vertex.tasks.columns.items()}
    a = {name: np.array(column) for name, column in vertex.attempts.columns.items()}
    task, numbers = a["task"].astype(np.intp), t["number"].astype(np.intp)
    count = max(vertex.counts[max(vertex.counts)] if vertex.counts else 0, task.max(initial=-1) + 1)
    if count > limits.PARALLELISM:
        fault = f"{vertex.name} has over {limits.PARALLELISM:,} tasks"
        raise run.source.error(fault, "check the log")
    released, winner, start, end = np.full((4, count), np.nan)
    known = numbers < count
    released[numbers[known]] = t["released"][known] - run.start
    winner[numbers[known]] = t["winner"][known]

    began, ended = a["start"] - run.start, a["end"] - run.start
    succeeded = a["outcome"] == OUTCOMES.index("succeeded")
    won = np.where(np.isnan(winner[task]), succeeded, winner[task] == a["number"])
    won &= began <= ended
    start[task[won]], end[task[won]] = began[won], ended[won]
    # A success that is not the task's own lost a race with its twin.
    lost = np.where(succeeded, OUTCOMES.index("speculative"), a["outcome"])[~won]
    outcomes.update(OUTCOMES[int(code)] for code in lost[lost > 0])

    asked = np.where(a["number"] == 0, released[task], np.nan)
    rows = np.column_stack([asked, began, np.where(np.isnan(ended), np.inf, ended)])
    return Tasks(released, start, end, end - start), rows[began <= rows[:, 2]]


def _check_whole(
    run: LoggedRun, vertices: dict[str, Tasks], partial: bool, problems: Problems
) -> None:
    if all(np.isnan(tasks.end).all() for tasks in vertices.values()):
        remedy = "log with tez.history.logging.log.level=ALL, and give every part"
        raise run.source.error("the log has no task attempt that succeeded", remedy)
    counted = {vertex.name for vertex in run.vertices.values() if vertex.counts}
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

"""Tez's entities and events, which simple history, Timeline and protobuf all carry."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from tez2gspn.hadoop.diagnostics import cause_of
from tez2gspn.history.readers import counters, plans
from tez2gspn.history.readers.notes import (
    MISSHAPEN,
    ApplicationNotes,
    NoLogError,
    Notes,
    RunNotes,
    VertexNotes,
    class_name,
    container_row,
    counters_row,
    end_row,
    known_settings,
    label,
    number,
    skipped,
    start_row,
    task_row,
    time,
    vertex_name,
    word,
)
from tez2gspn.history.run import Outcome
from tez2gspn.support.errors import Problems, Source

Record: TypeAlias = dict[str, Any]
"""An entity with some or all of its events, in the shape that simple history gives it."""

_ID = re.compile(
    r"(?:tez_)?(application|appattempt|container|dag|vertex|task|attempt)(?:_e\d{1,9})?"
    r"_(\d{1,18}_\d{1,9})((?:_\d{1,13}){0,4})",
    re.ASCII,
)
_COUNTER_KEYS = "counterGroupName", "counters", "counterName", "counterValue"
_OUTCOMES = {"SUCCEEDED": Outcome.SUCCEEDED, "FAILED": Outcome.FAILED, "KILLED": Outcome.KILLED}
_CAUSES = {
    "INTERNAL_PREEMPTION": Outcome.PREEMPTED_BY_MASTER,
    "EXTERNAL_PREEMPTION": Outcome.PREEMPTED_BY_YARN,
    "TERMINATED_EFFECTIVE_SPECULATION": Outcome.SPECULATION,
    "TERMINATED_INEFFECTIVE_SPECULATION": Outcome.SPECULATION,
    "OUTPUT_LOST": Outcome.OUTPUT_LOST,
}
_OF_HIVE = "RAW_INPUT_SPLITS", "INPUT_FILES", "RECORDS_IN"
_NONE: Record = {}


def note_all(records: Iterable[Record], notes: Notes, problems: Problems) -> None:
    """Take notes on each record, and warn of those that have not Tez's shape."""
    note, misshapen, record = _Entities(notes).note, 0, _NONE
    for record in records:
        try:
            note(record)
        except MISSHAPEN:
            misshapen += 1
    if record is not _NONE and not (notes.runs or notes.applications):
        raise NoLogError.of(notes.file)
    if misshapen:
        fault = f"{skipped(misshapen, 'record')}, since Tez writes none of that shape"
        problems.warn(Source(notes.file), fault)


class _Entities:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        # Nearly all records are of tasks and attempts. Their ids are checked once a vertex.
        self._known: dict[str, VertexNotes] = {}

    def note(self, record: Record) -> None:
        if "entity" not in record:
            record = _respelt(record)
        id_: str = record["entity"]
        info, times = record.get("otherinfo") or _NONE, {}
        for event in record.get("events") or ():
            times[event["eventtype"]] = event.get("ts") or event.get("timestamp")
        stem, _, last = id_.rpartition("_")
        if vertex := self._known.get(stem):
            return _task(vertex, int(last), info, times)
        stem, _, task = stem.rpartition("_")
        if id_[0] == "a" and (vertex := self._known.get(stem)):
            return self._attempt(vertex, int(task), int(last), record, info, times)
        return self._any(id_, record, info, times)

    def _any(self, id_: str, record: Record, info: Record, times: Record) -> None:
        if not (found := _ID.fullmatch(id_)):
            return
        kind, key, notes = found[1], found[2], self._notes

        def when(event: str, field: str = "") -> float:
            return time(info.get(field)) or time(times.get(event))

        def run(dag: int) -> RunNotes:
            return notes.run(f"dag_{key}_{dag}", key, "tez")

        match kind, *map(int, found[3].split("_")[1:]):
            case ("application",):
                notes.applications[key].settings |= known_settings(info.get("config") or {})
                notes.applications[key].user = label(info.get("user"))
            case "appattempt", int(master):
                notes.master = master
                _master(notes.applications[key], master, info, when)
            case "container", _, _:
                notes.applications[key].containers += container_row(
                    float(notes.container(id_)),
                    when("CONTAINER_LAUNCHED"),
                    when("CONTAINER_STOPPED"),
                )
            case "dag", int(dag):
                _dag(run(dag), record, info, when)
            case "vertex", int(dag), int(vertex):
                _vertex(run(dag).vertices[vertex], record, info, when)
            case "task", int(dag), int(vertex), int(task):
                known = self._known[id_.rsplit("_", 1)[0]] = run(dag).vertices[vertex]
                _task(known, task, info, times)
            case "attempt", int(dag), int(vertex), int(task), int(attempt):
                known = self._known[id_.rsplit("_", 2)[0]] = run(dag).vertices[vertex]
                self._attempt(known, task, attempt, record, info, times)

    def _attempt(
        self,
        vertex: VertexNotes,
        task: int,
        attempt: int,
        record: Record,
        info: Record,
        times: Record,
    ) -> None:
        get = info.get
        container, host = get("containerId"), get("nodeId")
        if (started := times.get("TASK_ATTEMPT_STARTED")) or container:
            if isinstance(related := record.get("relatedEntities"), list):
                for other in related:
                    if other["entitytype"] == "containerId":
                        container = other["entity"]
                    elif other["entitytype"] == "nodeId":
                        host = other["entity"]
            place = float(self._notes.container(container))
            vertex.starts += start_row(
                task, attempt, float(started or 0), place, self._notes.node(host)
            )
        if not (outcome := _OUTCOMES.get(get("status", ""))):
            return
        if outcome != Outcome.SUCCEEDED:
            outcome = _CAUSES.get(get("taskAttemptErrorEnum", ""), outcome)
        if outcome == Outcome.FAILED:
            vertex.causes[task, attempt] = cause_of(
                (get("diagnostics"), get("taskAttemptErrorEnum"))
            )
        vertex.ends += end_row(
            task,
            attempt,
            outcome,
            float(get("startTime") or 0),
            float(get("endTime") or times.get("TASK_ATTEMPT_FINISHED") or 0),
            float(get("creationTime") or 0),
        )
        if "counters" in info and (groups := info["counters"].get("counterGroups")):
            vertex.counters += counters_row(task, attempt, *counters.totals(groups, _COUNTER_KEYS))


def _task(vertex: VertexNotes, task: int, info: Record, times: Record) -> None:
    released = float(info.get("scheduledTime") or times.get("TASK_STARTED") or 0)
    winner = info.get("successfulAttemptId")
    vertex.tasks += task_row(task, released, int(winner.rpartition("_")[2]) if winner else math.nan)


def _master(
    application: ApplicationNotes, master: int, info: Record, when: Callable[..., float]
) -> None:
    application.submitted = application.submitted or time(info.get("appSubmitTime"))
    if launched := when("AM_LAUNCHED"):
        application.launched[master] = launched
    if started := when("AM_STARTED"):
        application.started[master] = started


def _dag(run: RunNotes, record: Record, info: Record, when: Callable[..., float]) -> None:
    if "dagPlan" in info:
        run.plan = plans.read(info["dagPlan"])
        run.is_hive = any(
            ".hive." in str(v.get("processorClass")) for v in info["dagPlan"]["vertices"]
        )
    run.submitted = run.submitted or when("DAG_SUBMITTED")
    run.start = run.start or when("DAG_STARTED", "startTime")
    if when("DAG_FINISHED") and "status" in info:
        run.end, run.status = when("DAG_FINISHED", "endTime"), word(info["status"])
        run.cause = cause_of(info.get("diagnostics"))
    run.held = run.held or int(_totals(info, "INITIAL_HELD_CONTAINERS")[0])
    for name, vertex_id in (info.get("vertexNameIdMapping") or {}).items():
        run.vertices[int(vertex_id.rpartition("_")[2])].name = vertex_name(name)
    filters, related = record.get("primaryfilters") or {}, record.get("relatedEntities")
    run.queue = label(info.get("queueName") or filters.get("queueName")) or run.queue
    run.user = run.user or label(info.get("user") or filters.get("user"))
    if not run.user and isinstance(related, list):
        run.user = label([one["entity"] for one in related if one["entitytype"] == "user"])


def _vertex(vertex: VertexNotes, record: Record, info: Record, when: Callable[..., float]) -> None:
    if "vertexName" in info:
        vertex.name = vertex_name(info["vertexName"])
    if plugin := info.get("servicePlugin"):
        vertex.scheduler = class_name(plugin.get("taskSchedulerName"))
    vertex.init_requested = vertex.init_requested or time(info.get("initRequestedTime"))
    vertex.initialized = vertex.initialized or when("VERTEX_INITIALIZED", "initTime")
    vertex.start = vertex.start or when("VERTEX_STARTED")
    vertex.end = when("VERTEX_FINISHED", "endTime") or vertex.end
    for event in record.get("events") or [{}]:
        said = info | (event.get("eventinfo") or {})
        moment = time(event.get("ts") or event.get("timestamp"))
        if (count := number(said.get("numTasks"))) >= 0:
            vertex.counts[moment] = int(count)
    if any(totals := _totals(info, *_OF_HIVE)):
        vertex.raw_splits, vertex.files, vertex.rows = totals


def _totals(info: Record, *prefixes: str) -> list[float]:
    """Of the counters whose names begin so. Hive ends its own with the vertex's name."""
    groups = (info.get("counters") or {}).get("counterGroups") or ()
    named = [(c["counterName"], c["counterValue"]) for group in groups for c in group["counters"]]
    return [sum(value for name, value in named if name.startswith(p)) for p in prefixes]


def _respelt(record: Record) -> Record:
    """Tez wrote `entity` and `otherinfo` until 2026, and `entityId` and `otherInfo` since."""

    def folded(one: Record) -> Record:
        return {key.lower().replace("entityid", "entity"): value for key, value in one.items()}

    record = folded(record)
    related = record.get("relatedentities")
    record["relatedEntities"] = [*map(folded, related)] if isinstance(related, list) else None
    record["events"] = [*map(folded, record.get("events") or ())]
    return record

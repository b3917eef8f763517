"""MapReduce's `.jhist`: a line that names the encoding, a line of Avro schema, then events."""

import io
import json
import math
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import orjson

from tez2gspn.hadoop import properties
from tez2gspn.hadoop.diagnostics import cause_of
from tez2gspn.history.readers import counters, sql
from tez2gspn.history.readers.notes import (
    MISSHAPEN,
    Notes,
    Plan,
    PlannedVertex,
    RunNotes,
    VertexNotes,
    counters_row,
    end_row,
    label,
    phases_row,
    recurring,
    skipped,
    start_row,
    task_row,
    time,
)
from tez2gspn.history.readers.unpacking import LogFile
from tez2gspn.history.run import Edge, Names, Outcome
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source

Event: TypeAlias = dict[str, Any]

NAME = "jhist"

_HEADER = re.compile(rb"(\xef\xbb\xbf)?Avro-(Json|Binary)[ \t\r]*\n")
_ID = re.compile(
    r"(?:appattempt|job|task|attempt)_(\d{1,18}_\d{1,9})(?:_([mr]))?(?:_(\d{1,9}))?(?:_(\d{1,9}))?",
    re.ASCII,
)
_COUNTER_KEYS = "name", "counts", "name", "value"
_ENDS = {
    "JOB_FINISHED": "SUCCEEDED",
    "JOB_FAILED": "FAILED",
    "JOB_KILLED": "KILLED",
    "JOB_ERROR": "ERROR",
}
# MapReduce logs no code for the cause of a kill, only these words of its own.
_CAUSES = {
    "Speculation:": Outcome.SPECULATION,
    "Reducer preempted": Outcome.PREEMPTED_BY_MASTER,
    "Container preempted": Outcome.PREEMPTED_BY_YARN,
}
_WINDOW = 2**20


def recognizes(head: bytes) -> bool:
    return bool(_HEADER.match(head))


def read(file: LogFile, notes: Notes, problems: Problems) -> None:
    lines, misshapen = file.lines(), 0
    encoding, schema = next(lines), next(lines, b"")
    is_json = b"Json" in encoding
    for kind, event in _json(file, problems) if is_json else _binary(file, schema, problems):
        try:
            _note(kind, event, notes)
        except MISSHAPEN:
            misshapen += 1
    if not notes.runs:
        raise Source(file.name).error("the file has no event of a job", "fetch it again")
    if misshapen:
        fault = f"{skipped(misshapen, 'event')}, since MapReduce writes none of that shape"
        problems.warn(Source(file.name), fault)
    for run in notes.runs.values():
        _plan(run)


def _json(file: LogFile, problems: Problems) -> Iterator[tuple[str, Event]]:
    damaged, number = [], 0
    for number, line in enumerate(file.lines(), 3):
        if line.strip():
            try:
                record = orjson.loads(line)
                yield record["type"], _unwrapped(record["event"])
            except MISSHAPEN:
                damaged.append(number)
    if damaged and damaged[-1] == number:
        fault = "the file is truncated in the middle of an event"
        problems.warn(Source(file.name, damaged.pop()), fault)
    if damaged:
        fault = f"{skipped(len(damaged), 'damaged event')}, beginning here"
        problems.warn(Source(file.name, damaged[0]), fault)


def _unwrapped(value: Any) -> Any:
    """Avro's JSON wraps a union's value in the name of its branch."""
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def _binary(file: LogFile, header: bytes, problems: Problems) -> Iterator[tuple[str, Event]]:
    """Versions number the events differently, so only the file's own schema can decode it."""
    from fastavro import parse_schema, schemaless_reader
    from fastavro.schema import SchemaParseException

    source = Source(file.name)
    try:
        _check_finite(written := json.loads(header), {"string", "int", "long", "boolean"})
        schema = parse_schema(written)
    except (*MISSHAPEN, RecursionError, SchemaParseException):
        fault = "the schema is truncated, damaged or not MapReduce's"
        raise Source(file.name, 2).error(fault, "fetch the file again") from None
    # Decoding from memory means that a damaged length cannot ask for more than is there.
    rest = b""
    while len(rest) < limits.RECORD_BYTES and (more := file.stream.read(max(_WINDOW, len(rest)))):
        window, done = io.BytesIO(data := rest + more), 0
        try:
            while done < len(data):
                record: Any = schemaless_reader(window, schema, handle_unicode_errors="replace")
                kind, event, done = record["type"], record["event"], window.tell()
                yield kind, event
        except (EOFError, *MISSHAPEN):  # the event may go on in the next window
            pass
        rest = data[done:]
    if rest:
        problems.warn(source, "the file is truncated or damaged, and is read only up to there")


def _check_finite(schema: Any, known: set[str]) -> None:
    """Refuse a type that holds itself or takes no bytes, as decoding either may never end."""
    match schema:
        case str() if schema.rpartition(".")[2] in known | {"float", "double", "bytes"}:
            pass
        case [*branches]:
            for branch in branches:
                if branch != "null":
                    _check_finite(branch, known)
        case {"type": "record", "name": name, "fields": [_, *_] as fields}:
            known.discard(name.rpartition(".")[2])
            for one in fields:
                _check_finite(one["type"], known)
            known.add(name.rpartition(".")[2])
        case {"type": "enum", "name": name}:
            known.add(name.rpartition(".")[2])
        case {"type": "array", "items": inner} | {"type": "map", "values": inner} | {"type": inner}:
            _check_finite(inner, known)
        case _:
            raise ValueError


def _note(kind: str, event: Event, notes: Notes) -> None:
    named = (event.get(key) for key in ("attemptId", "taskid", "jobid", "applicationAttemptId"))
    found = _ID.fullmatch(next(filter(None, named), ""))
    if not found or event.get("taskType", "MAP") not in ("MAP", "REDUCE"):
        return
    key, side, first, second = found.groups()
    run, application = notes.run(f"job_{key}", key, "mapreduce"), notes.applications[key]
    if side and second:
        _attempt(kind, event, run.vertices["mr".index(side)], int(first), int(second), notes)
    elif side and kind == "TASK_STARTED":
        released = time(event["startTime"])
        run.vertices["mr".index(side)].tasks += task_row(int(first), released, math.nan)
    elif side and kind == "TASK_FINISHED":
        vertex, winner = run.vertices["mr".index(side)], event.get("successfulAttemptId")
        vertex.end = max(vertex.end, time(event["finishTime"]))
        if winner:
            vertex.tasks += task_row(int(first), 0, int(_unwrapped(winner).rpartition("_")[2]))
    elif kind == "AM_STARTED":
        notes.master = int(first)
        application.launched[notes.master] = time(event["startTime"])
    elif kind == "JOB_SUBMITTED":
        run.submitted = run.start = application.submitted = time(event["submitTime"])
        run.queue = label(event.get("jobQueueName"))
        run.user, run.plan = label(event.get("userName")), _submitted(event)
    elif kind == "JOB_QUEUE_CHANGED":
        run.queue = label(event["jobQueueName"])
    elif kind == "JOB_INITED":
        launched = application.started[notes.master] = time(event["launchTime"])
        for number, total in enumerate(("totalMaps", "totalReduces")):
            vertex = run.vertices[number]
            vertex.initialized = vertex.start = launched
            vertex.counts[launched] = max(int(event[total]), 0)
            vertex.scheduler = "Uber" if event.get("uberized") else ""
    elif kind in _ENDS:
        run.end, run.status = time(event["finishTime"]), _ENDS[kind]
        run.cause = cause_of(event.get("diagnostics"))
        run.implied = _container_sizes(_groups(event.get("totalCounters")))


def _groups(logged: Any) -> list[Event]:
    return (_unwrapped(logged) or {}).get("groups") or []


def _container_sizes(groups: list[Event]) -> dict[str, float]:
    """MapReduce counts its tasks' milliseconds, and the same times their containers' MB."""
    counted = {each["name"]: each["value"] for group in groups for each in group["counts"]}
    sizes = {}
    for side, setting in ("MAPS", properties.MAP_MEMORY), ("REDUCES", properties.REDUCE_MEMORY):
        if took := counted.get(f"MILLIS_{side}"):
            sizes[setting] = float(round(counted.get(f"MB_MILLIS_{side}", 0) / took))
    return sizes


def _submitted(event: Event) -> Plan:
    """Hive gives a job its query's id, SQL and stage, as a workflow."""
    name = event.get("jobName", "")
    plan = Plan((PlannedVertex("Map", inputs=recurring([name])),), {})
    query, text, stage = (
        str(_unwrapped(event.get(f"workflow{key}")) or "") for key in ("Id", "Name", "NodeName")
    )
    if not query.startswith("hive_"):
        return plan._replace(stage=sql.stage(name), names=Names(title=sql.title(name)))
    names = Names(query=label(query.removeprefix("hive_")), title=sql.title(text))
    return plan._replace(sql=sql.read(text), stage=sql.stage(stage), names=names)


def _attempt(
    kind: str, event: Event, vertex: VertexNotes, task: int, attempt: int, notes: Notes
) -> None:
    happened = kind.rpartition("_")[2]
    if happened == "STARTED":
        host = notes.node(f"{event.get('trackerName')}:{event.get('httpPort')}")
        container = float(notes.container(event.get("containerId")))
        vertex.starts += start_row(task, attempt, time(event["startTime"]), container, host)
        return
    outcome = Outcome.SUCCEEDED if happened == "FINISHED" else Outcome[happened]
    if outcome == Outcome.KILLED:
        why = event.get("error") or ""
        outcome = next((cause for words, cause in _CAUSES.items() if words in why), outcome)
    elif outcome == Outcome.FAILED:
        vertex.causes[task, attempt] = cause_of(event.get("error"))
    vertex.ends += end_row(task, attempt, outcome, 0, time(event["finishTime"]), 0)
    if "shuffleFinishTime" in event:
        phases = time(event["shuffleFinishTime"]), time(event["sortFinishTime"])
        vertex.phases += phases_row(task, attempt, *phases)
    if groups := _groups(event.get("counters")):
        vertex.counters += counters_row(task, attempt, *counters.totals(groups, _COUNTER_KEYS))


def _plan(run: RunNotes) -> None:
    """A job with no reducer has the one vertex."""
    maps, reduces = run.vertices[0], run.vertices[1]
    maps.name, reduces.name = "Map", "Reduce"
    if run.plan and (reduces.starts or any(reduces.counts.values())):
        vertices = *run.plan.vertices, PlannedVertex("Reduce")
        edges = {("Map", "Reduce"): Edge("SCATTER_GATHER")}
        run.plan = run.plan._replace(vertices=vertices, edges=edges)

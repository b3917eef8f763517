"""What a log says of each DAG. Times are seconds since 1970; what was not logged is nan."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tez2gspn.history.records import Record
from tez2gspn.support.errors import Source
from tez2gspn.support.names import printable

SETTINGS = (
    "tez.shuffle-vertex-manager.min-src-fraction",
    "tez.shuffle-vertex-manager.max-src-fraction",
    "tez.am.vertex.max-task-concurrency",
    "tez.task.resource.memory.mb",
    "tez.task.resource.cpu.vcores",
    "tez.am.resource.memory.mb",
    "tez.am.resource.cpu.vcores",
    "hive.tez.container.size",
    "hive.tez.cpu.vcores",
    "mapreduce.map.memory.mb",
    "mapreduce.map.cpu.vcores",
    "yarn.scheduler.minimum-allocation-mb",
)
"""The only settings that are read, and only where they are numbers."""

OUTCOMES = ("unfinished", "succeeded", "failed", "killed", "preempted", "speculative")
_ID = re.compile(
    r"(?:tez_)?(application|dag|vertex|task|attempt)_(\d{1,18}_\d{1,9})((?:_\d{1,9}){0,4})",
    re.ASCII,
)
_PARTS = {"application": 0, "dag": 1, "vertex": 2, "task": 3, "attempt": 4}


class Table:
    """Columns of numbers by key. An object for each of a million tasks would take a gigabyte."""

    def __init__(self, *columns: str) -> None:
        self._rows: dict[int, int] = {}
        self.columns = {name: array("d") for name in columns}

    def set(self, key: int, **values: float) -> None:
        row = self._rows.setdefault(key, len(self._rows))
        for name, column in self.columns.items():
            value = values.get(name, math.nan)
            if row == len(column):
                column.append(value)
            elif not math.isnan(value):
                column[row] = value


@dataclass
class LoggedVertex:
    name: str | None = None
    counts: dict[float, int] = field(default_factory=dict)  # its parallelism, by when it was set
    tasks: Table = field(default_factory=lambda: Table("number", "released", "winner"))
    attempts: Table = field(
        default_factory=lambda: Table("task", "number", "start", "end", "outcome")
    )


@dataclass(frozen=True)
class PlannedVertex:
    """`manager` is the simple name of its own vertex manager, if it has one."""

    name: str
    manager: str
    has_initializer: bool
    is_hive: bool


@dataclass(frozen=True)
class Plan:
    vertices: tuple[PlannedVertex, ...]
    edges: dict[tuple[str, str], str]
    unions: tuple[tuple[str, ...], ...]
    ranks_by_id: bool


@dataclass
class LoggedRun:
    id: str
    source: Source
    settings: dict[str, float]
    plan: Plan | None = None
    start: float = math.nan
    end: float = math.nan
    status: str = ""
    vertices: dict[int, LoggedVertex] = field(default_factory=lambda: defaultdict(LoggedVertex))


def read_runs(
    records: Iterable[tuple[Source, Record]],
) -> tuple[dict[str, LoggedRun], Counter[Source]]:
    """The runs by DAG id, and how many records of each file had not the shape of Tez's."""
    runs: dict[str, LoggedRun] = {}
    settings: dict[str, dict[str, float]] = defaultdict(dict)
    odd: Counter[Source] = Counter()
    for source, raw in records:
        try:
            record = _folded(raw)
            found = _ID.fullmatch(record.get("entity") or record.get("entityid") or "")
            numbers = [int(part) for part in found[3].split("_")[1:]] if found else []
            if not found or len(numbers) != _PARTS[found[1]]:
                continue
            info = record.get("otherinfo") or {}
            if not numbers:
                config = info.get("config") or {}
                values = {key: _number(config.get(key)) for key in SETTINGS}
                settings[found[2]] |= {k: v for k, v in values.items() if not math.isnan(v)}
                continue
            dag = f"dag_{found[2]}_{numbers[0]}"
            if dag not in runs:
                runs[dag] = LoggedRun(dag, Source(source.file, element=dag), settings[found[2]])
            _note(runs[dag], numbers[1:], info, [_folded(e) for e in record.get("events") or ()])
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            odd[source] += 1
    return runs, odd


def _note(run: LoggedRun, numbers: list[int], info: Record, events: list[Record]) -> None:
    def when(event: Record) -> float:
        return _time(event.get("ts", event.get("timestamp")))

    times = {event.get("eventtype"): when(event) for event in events}

    def time(key: str, event: str) -> float:
        logged = _time(info.get(key))
        return times.get(event, math.nan) if math.isnan(logged) else logged

    match numbers:
        case []:
            run.plan = _plan(info["dagPlan"]) if "dagPlan" in info else run.plan
            if not math.isnan(start := time("startTime", "DAG_STARTED")):
                run.start = start
            if "DAG_FINISHED" in times and "status" in info:
                run.end, run.status = time("endTime", "DAG_FINISHED"), _word(info["status"])
            for name, vertex_id in (info.get("vertexNameIdMapping") or {}).items():
                run.vertices[int(vertex_id.rpartition("_")[2])].name = _name(name)
        case [number]:
            vertex = run.vertices[number]
            vertex.name = _name(info["vertexName"]) if "vertexName" in info else vertex.name
            for event in events or [{}]:
                count = _number(
                    (event.get("eventinfo") or {}).get("numTasks", info.get("numTasks"))
                )
                if count >= 0:
                    vertex.counts[when(event) if when(event) > 0 else 0] = int(count)
        case [vertex_number, task]:
            winner = _number((info.get("successfulAttemptId") or "").rpartition("_")[2])
            released = time("scheduledTime", "TASK_STARTED")
            run.vertices[vertex_number].tasks.set(
                task, number=task, released=released, winner=winner
            )
        case [vertex_number, task, attempt]:
            run.vertices[vertex_number].attempts.set(
                task << 32 | attempt,
                task=task,
                number=attempt,
                start=time("startTime", "TASK_ATTEMPT_STARTED"),
                end=time("endTime", "TASK_ATTEMPT_FINISHED"),
                outcome=_outcome(info),
            )


def _outcome(info: Record) -> float:
    status, cause = str(info.get("status", "")).lower(), str(info.get("taskAttemptErrorEnum", ""))
    if status == "killed" and ("PREEMPTION" in cause or "SPECULATION" in cause):
        status = "preempted" if "PREEMPTION" in cause else "speculative"
    return OUTCOMES.index(status) if status in OUTCOMES else math.nan


def _plan(plan: Record) -> Plan:
    vertices = tuple(
        PlannedVertex(
            _name(v["vertexName"]),
            str(v.get("vertexManagerPluginClass") or "").rpartition(".")[2],
            any(one.get("initializer") for one in v.get("additionalInputs") or ()),
            ".hive." in str(v.get("processorClass")),
        )
        for v in plan["vertices"]
    )
    edges = {
        (_name(e["inputVertexName"]), _name(e["outputVertexName"])): _word(e["dataMovementType"])
        for e in plan.get("edges") or ()
    }
    unions = tuple(
        tuple(map(_name, g.get("groupMembers") or ())) for g in plan.get("vertexGroups") or ()
    )
    # Plans of version 1 are from before Tez broke ties of depth by the vertex's id.
    return Plan(vertices, edges, unions, ranks_by_id=_number(plan.get("version")) != 1)


def _folded(record: Record) -> Record:
    """Tez wrote `otherinfo` until 2026, and `otherInfo` since."""
    return {key.lower(): value for key, value in record.items()}


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return math.nan
    return number if abs(number) < 1e15 else math.nan


def _time(milliseconds: Any) -> float:
    """An attempt that never started has a start of 0 or -1."""
    number = math.nan if milliseconds is None else _number(milliseconds)
    return number / 1000 if number > 0 else math.nan


def _name(text: str) -> str:
    return printable(" ".join(text.split()))[:200] or "vertex"


def _word(text: str) -> str:
    return text if re.fullmatch(r"[A-Z_]{1,20}", text) else "UNKNOWN"

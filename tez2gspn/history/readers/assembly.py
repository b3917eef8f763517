"""Joins the notes on all files into runs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tez2gspn.hadoop.diagnostics import Cause
from tez2gspn.history.readers import columns, timeline
from tez2gspn.history.readers.notes import (
    ApplicationNotes,
    Notes,
    Plan,
    PlannedVertex,
    RunNotes,
    VertexNotes,
    digest,
    label,
    merge,
)
from tez2gspn.history.run import Containers, Floats, Master, Run, Vertex
from tez2gspn.support.errors import Problems, Source, Tez2GspnError

Queries = Mapping[str, Mapping[str, float]]
"""The own settings of Hive's queries, by their keys."""


def assemble(files: Sequence[Notes], problems: Problems, known: Queries) -> list[Run]:
    """The runs, in the order of their first files. The notes are used up."""
    applications: dict[str, ApplicationNotes] = defaultdict(ApplicationNotes)
    for notes in files:
        for key, application in notes.applications.items():
            merge(applications[key], application)
    noted = _joined(files)
    vertices: dict[str, list[VertexNotes]] = defaultdict(list)
    for _, run in noted:
        vertices[run.application] += run.vertices.values()
    containers = {key: columns.containers(applications[key], vertices[key]) for key in vertices}
    queries = {key: own for notes in files for key, own in notes.queries.items()}
    hosts = {key: name for notes in files for name, key in notes.hosts.items()}
    runs = []
    for id_, run in noted:
        if run.plan and (own := queries.get(run.plan.query, known.get(run.plan.query))) is not None:
            run.plan = run.plan._replace(settings=own)
        try:
            application = applications[run.application]
            runs.append(_run(id_, run, application, hosts, *containers[run.application]))
        except Tez2GspnError as error:
            problems.warn(error.place, f"{error.fault}, so the run is passed over", error.remedy)
    return runs


def _joined(files: Sequence[Notes]) -> list[tuple[str, RunNotes]]:
    """Files that give one id different ends are of different runs, as in Tez's local mode."""
    parts: dict[str, list[tuple[int, RunNotes]]] = defaultdict(list)
    for notes in files:
        for id_, run in notes.runs.items():
            parts[id_].append((notes.master, run))
    joined = []
    for id_, some in parts.items():
        runs: list[RunNotes] = []
        for _, part in sorted(some, key=lambda pair: pair[0]):
            same = (run for run in runs if not (run.end and part.end) or run.end == part.end)
            if earlier := next(same, None):
                merge(earlier, part)
                # The Timeline server's reply for one entity looks like a line of simple history.
                earlier.format = part.format if part.format == timeline.NAME else earlier.format
            else:
                runs.append(part)
        joined += [(id_, run) for run in runs]
    return joined


def _run(
    id_: str,
    run: RunNotes,
    application: ApplicationNotes,
    hosts: Mapping[int, str],
    keys: Floats,
    containers: Containers,
) -> Run:
    source, plan = Source(next(iter(run.files)), element=id_), run.plan or Plan((), {})
    logged = {vertex.name: vertex for vertex in run.vertices.values()}
    nodes = columns.nodes([logged[name] for name in sorted(logged)])
    vertices = {
        planned.name: _vertex(planned, logged.get(planned.name, VertexNotes()), keys, nodes, source)
        for planned in plan.vertices
    }
    if "Map" in vertices and application.inputs:
        vertices["Map"] = replace(vertices["Map"], inputs=application.inputs)
    is_hive = run.is_hive or application.is_hive or (run.framework != "tez" and bool(plan.sql))
    return Run(
        id=id_,
        application=run.application,
        source=source,
        files=tuple(run.files),
        format=run.format,
        framework=run.framework,
        is_hive=is_hive,
        program="" if is_hive else plan.name,
        queue=digest([run.queue.rpartition(".")[2]]),
        settings={**run.implied, **application.settings, **(plan.settings or {})},
        has_settings=bool(application.settings or plan.settings),
        is_hive_4=plan.is_hive_4,
        sql=plan.sql if is_hive else None,
        stage=plan.stage or application.stage,
        application_submitted=_seconds(application.submitted),
        masters=_masters(application, vertices.values()),
        containers=containers,
        asked=plan.asked,
        submitted=_seconds(run.submitted),
        start=_seconds(run.start),
        end=_seconds(run.end),
        status=run.status,
        cause=run.cause or Cause.UNKNOWN,
        vertices=vertices,
        edges=plan.edges,
        unions=plan.unions,
        ranks_by_id=plan.ranks_by_id,
        nodes=len(nodes),
        held=run.held,
        names=plan.names._replace(
            user=run.user or application.user,
            asker=plan.names.asker or run.user or application.user,
            queue=run.queue,
            hosts=tuple(label(hosts[int(key)]).rpartition(":")[0] for key in nodes),
        ),
    )


def _vertex(
    planned: PlannedVertex, notes: VertexNotes, containers: Floats, nodes: Floats, source: Source
) -> Vertex:
    parallelism: list[tuple[float, int]] = []
    for moment, count in sorted(notes.counts.items()):
        if not parallelism or count != parallelism[-1][1]:
            parallelism.append((_seconds(moment), count))
    count = parallelism[-1][1] if parallelism else 0
    tasks, attempts = columns.tasks_and_attempts(notes, count, containers, nodes, source)
    return Vertex(
        *planned,
        scheduler=notes.scheduler,
        init_requested=_seconds(notes.init_requested),
        initialized=_seconds(notes.initialized),
        start=_seconds(notes.start),
        end=_seconds(notes.end),
        parallelism=tuple(parallelism),
        raw_splits=notes.raw_splits or math.nan,
        files=notes.files or math.nan,
        rows=notes.rows or math.nan,
        causes=tuple(notes.causes.values()),
        tasks=tasks,
        attempts=attempts,
    )


def _masters(application: ApplicationNotes, vertices: Iterable[Vertex]) -> tuple[Master, ...]:
    launched, started = application.launched, application.started
    ran = (number for vertex in vertices for number in np.unique(vertex.attempts.master).tolist())
    return tuple(
        Master(number, _seconds(launched.get(number, 0)), _seconds(started.get(number, 0)))
        for number in sorted({*launched, *started, *ran})
    )


def _seconds(milliseconds: float) -> float:
    return milliseconds / 1000 if milliseconds else math.nan

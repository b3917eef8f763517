"""Logs as members of a setup, and how well a log's model gives back its own run."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tez2gspn.history import importing
from tez2gspn.history.fitting import containers
from tez2gspn.history.importing import Imported
from tez2gspn.history.readers.reading import source_of
from tez2gspn.loading.members import Member
from tez2gspn.loading.request import Request
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result, seconds_of
from tez2gspn.support.errors import NOWHERE, Problems, Source, listed, option
from tez2gspn.transforms.from_uml.to_job import Overrides, to_job

TOLERANCE = 0.15
_ROUGH = Options(runs=16)


def pooled(paths: Sequence[Path], request: Request) -> Member:
    """One model of all the runs."""
    _refuse_a_scenario(request)
    with request.watch() as progress:
        progress("reading the log", None)
        imported = importing.import_logs(paths, request.dags, request.partial)
    return member_of(Path(source_of(paths[0]).file), imported.with_names(request.names))


def apart(paths: Sequence[Path], request: Request) -> list[Member]:
    """A model of each file, and of each job in a folder. They share what shows their cluster."""
    _refuse_a_scenario(request)
    problems = Problems()
    with request.watch() as progress:
        progress("reading the log", None)
        found = importing.import_apart(paths, request.dags, request.partial, problems)
    members, jobs_in = list[Member](), Counter(path for path, _ in found)
    for path, imported in found:
        file = Path(source_of(path).file)
        if os.path.isdir(path) and jobs_in[path] > 1:
            file = path / imported.dags[0]
        if not members:
            imported = replace(imported, warnings=(*problems.warnings, *imported.warnings))
        members.append(member_of(file, imported.with_names(request.names)))
    return members


def member_of(path: Path, imported: Imported) -> Member:
    return Member(path, imported.model(str(path)), {}, imported)


def held_against_its_run(member: Member) -> Member:
    """With the error that an import would have written into the model."""
    if not (member.logs and member.logs.measured):
        return member
    result = solve(Problem(to_job(member.model, {}, Overrides())), "sim", _ROUGH)
    return member_of(member.path, with_fit_error(member.logs, result))


def with_fit_error(imported: Imported, result: Result) -> Imported:
    """Where the job's time is far off for no known cause, every later answer tells of it."""
    error = seconds_of(result) / imported.measured - 1 if imported.measured else 0
    if abs(error) <= TOLERANCE or _is_explained(imported, result):
        return imported
    sketch = imported.sketch
    assert sketch.origin
    context = [*sketch.context, f"in$fit_error={error:.2f}"]
    origin = replace(sketch.origin, fit_error="fit_error")
    return replace(imported, sketch=replace(sketch, context=context, origin=origin))


def vertex_ends(imported: Imported, result: Result) -> dict[str, tuple[float, float]]:
    """When each vertex ended, as measured and as predicted."""
    return {name: (imported.ends[name], v.end.mean) for name, v in result.vertices.items()}


def far_off(imported: Imported, result: Result) -> list[str]:
    """The vertices whose predicted end is off by much of the job's time."""
    return [
        name
        for name, (real, ours) in vertex_ends(imported, result).items()
        if abs(ours - real) > TOLERANCE * (imported.measured or real)
    ]


def mismatches(imported: Imported, result: Result, model: Path) -> list[str]:
    """A warning where the job's time is at stake: for the job, or a vertex that it waits for."""
    seconds, limit = imported.measured, f"more than {TOLERANCE * 100:g} %"
    far = [name for name in far_off(imported, result) if name in result.critical_path]
    if seconds and abs(seconds_of(result) / seconds - 1) > TOLERANCE:
        fault = f"measured and predicted differ by {limit} for the job's time"
    elif far:
        fault = f"the predicted end of {listed(far, 5)} is off by {limit} of the job's time"
    else:
        return []
    remedy = "trust its what-ifs less"
    if _is_explained(imported, result):
        remedy = "the run had waits or lost attempts that the model leaves out"
    return [Source(str(model)).says(fault, remedy)]


def _is_explained(imported: Imported, result: Result) -> bool:
    """What a model leaves out can only make it too quick."""
    delayed = (run.lost_work or containers.costs(run).queued for run in imported.alike)
    return seconds_of(result) < (imported.measured or math.inf) and any(delayed)


def _refuse_a_scenario(request: Request) -> None:
    if request.scenario is not None:
        fault = f"{option('scenario')} is for a model"
        raise NOWHERE.error(fault, f"choose a DAG of a log with {option('dag', 'ID')}")

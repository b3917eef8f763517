"""An imported model's prediction beside the run that it came from."""

import math
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from tez2gspn.history.fitting import containers
from tez2gspn.history.importing import Imported
from tez2gspn.metamodels.job import Job
from tez2gspn.report.figures import counted, time_unit
from tez2gspn.report.tables import line, table
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import Source, listed

TOLERANCE = 0.15


def pairs(imported: Imported, result: Result) -> dict[str, tuple[float, float]]:
    """When each vertex ended, as measured and as predicted."""
    return {name: (imported.ends[name], v.end.mean) for name, v in result.vertices.items()}


def _far(imported: Imported, result: Result) -> list[str]:
    """The vertices whose predicted end is off by much of the job's time."""
    return [
        name
        for name, (real, ours) in pairs(imported, result).items()
        if abs(ours - real) > TOLERANCE * (imported.measured or real)
    ]


def mismatches(imported: Imported, result: Result, model: Path) -> list[str]:
    """A warning where the job's time is at stake: for the job, or a vertex that it waits for."""
    seconds, limit = imported.measured, f"more than {TOLERANCE * 100:g} %"
    far = [name for name in _far(imported, result) if name in result.critical_path]
    if seconds and abs(predicted(result) / seconds - 1) > TOLERANCE:
        fault = f"measured and predicted differ by {limit} for the job's time"
    elif far:
        fault = f"the predicted end of {listed(far, 5)} is off by {limit} of the job's time"
    else:
        return []
    remedy = "trust its what-ifs less"
    if _is_explained(imported, result):
        remedy = "the run had waits or lost attempts that the model leaves out"
    return [Source(str(model)).says(fault, remedy)]


def fit_error(imported: Imported, result: Result) -> float:
    """The share by which the job's time is off, if that is much and has no known cause; else 0."""
    error = predicted(result) / imported.measured - 1 if imported.measured else 0
    return error if abs(error) > TOLERANCE and not _is_explained(imported, result) else 0


def _is_explained(imported: Imported, result: Result) -> bool:
    """What a model leaves out can only make it too quick."""
    delayed = (run.lost_work or containers.costs(run).queued for run in imported.alike)
    return predicted(result) < (imported.measured or math.inf) and any(delayed)


def predicted(result: Result) -> float:
    assert result.response_time
    return result.response_time.mean


def report(imported: Imported, job: Job, result: Result, model: Path) -> Iterator[RenderableType]:
    unit = time_unit(predicted(result))

    def row(name: str, tasks: int, real: float | None, ours: float) -> tuple[str, ...]:
        difference = f"{100 * (ours / real - 1):+.1f} %" if real else ""
        if real and ours > 2 * real:  # a share of a short time tells nothing
            difference = f"+{unit.plain(ours - real)}"
        measured = unit.plain(real, 4) if real else "unknown"
        return name, f"{tasks:,}", measured, unit.plain(ours, 4), difference

    rows = [
        row(name, result.vertices[name].tasks, *pair)
        for name, pair in pairs(imported, result).items()
    ]
    tasks = sum(v.tasks for v in result.vertices.values())
    rows.append(row("The job", tasks, imported.measured, predicted(result)))
    yield line(
        f"{model}: from {listed(imported.dags, 3)}, on {counted(imported.slots, 'slot')}", "bold"
    )
    yield line()
    yield table(
        ("End of", "Tasks", "Measured", "Predicted", "Difference"), rows, bold=(len(rows) - 1,)
    )
    yield line()
    if aside := [name for name in _far(imported, result) if name not in result.critical_path]:
        yield line(
            f"The predicted end of {listed(aside, 5)} is far off, as where tasks got containers in "
            "another order, but it is not on the job's critical path.",
            "yellow",
        )
    yield from (line(note, "yellow") for note in imported.notes)
    yield from next_steps(job, result, model)


def next_steps(job: Job, result: Result, model: Path) -> Iterator[RenderableType]:
    yield line(
        "You can set nodes, node_memory, container_memory, slots, reuse, data, "
        "and each vertex's tasks and work. Next:"
    )
    path, nodes = shlex.quote(str(model)), int(job.variables["nodes"])
    goal = float(f"{0.8 * predicted(result):.2g}")
    yield line(f"  tez2gspn advise {path}")
    yield line(f"  tez2gspn {path} --set nodes={2 * nodes}")
    yield line(f"  tez2gspn size {path} --vary nodes=1:{8 * nodes} --deadline {goal:g}s")


def record(imported: Imported, job: Job, result: Result, model: Path) -> dict[str, Any]:
    ends = pairs(imported, result).items()
    return {
        "model": str(model),
        "measured": imported.measured,
        "predicted": predicted(result),
        "dags": imported.dags,
        "variables": job.variables,
        "vertices": {name: {"measured": real, "predicted": ours} for name, (real, ours) in ends},
        "notes": imported.notes,
    }

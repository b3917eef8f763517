"""What a run's log lacks, where its format tells why and how to get it."""

import numpy as np

from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems

_SETTINGS = {
    "protobuf": "copy app_data too, and keep it beside dag_data",
    "jhist": "put the job's _conf.xml beside its .jhist",
}


def check(run: Run, problems: Problems) -> None:
    if 1e6 < run.start < 1e7:  # a date of our time, a thousand times too small
        fault = "its times are in seconds, where Tez and MapReduce log milliseconds"
        raise run.source.error(fault, "give the log as it was written")
    if run.format != "Timeline" and not run.vertices:
        fault = "the log lacks the run's first events, which have its plan"
        raise run.source.error(fault, "give all its files, from the first application master on")
    if run.format == "Timeline" and run.vertices:
        _check_entities(run, problems)
    if run.format in _SETTINGS and not run.has_settings:
        fault = "its settings are missing, so defaults stand in for them"
        problems.warn(run.source, fault, _SETTINGS[run.format])


def _check_entities(run: Run, problems: Problems) -> None:
    """The Timeline server gives each kind of entity apart, and only 100 unless asked for more."""
    vertices = run.vertices.values()
    tasks = sum(len(vertex.tasks.winner) for vertex in vertices)
    counts = {
        "TEZ_VERTEX_ID": (sum(bool(v.parallelism) for v in vertices), len(vertices), "vertices"),
        "TEZ_TASK_ID": (sum(np.isfinite(v.tasks.released).sum() for v in vertices), tasks, "tasks"),
        "TEZ_TASK_ATTEMPT_ID": (
            sum(len(np.unique(v.attempts.task)) for v in vertices),
            tasks,
            "tasks",
        ),
    }
    for kind, (given, wanted, things) in counts.items():
        if given < wanted and run.status == "SUCCEEDED":
            fault = f"the log has the {kind} entities of only {given:,} of {wanted:,} {things}"
            fault = fault if given else f"the log lacks the {kind} entities"
            problems.warn(
                run.source,
                f"{fault}, so a model of it may predict too little",
                f"fetch them all with limit={max(10 * wanted, 1000)}, since the Timeline server "
                "gives only a page of 100 by default",
            )

"""Whether a run can be modelled, and what of it a model leaves out."""

import numpy as np

from tez2gspn.history import endings
from tez2gspn.history.run import Floats, Outcome, Run
from tez2gspn.support.errors import Problems, Tez2GspnError, listed, option

LEFT_OUT = {
    Outcome.KILLED: "killed",
    Outcome.PREEMPTED_BY_YARN: "preempted by YARN",
    Outcome.SPECULATION: "speculative",
    Outcome.OUTPUT_LOST: "whose task ran again after its output was lost",
}


def check_readable(run: Run) -> None:
    if not run.vertices or np.isnan(run.start):
        fault = "the log lacks the DAG's " + ("start" if run.vertices else "plan")
        raise run.source.error(fault, "give its TEZ_DAG_ID and TEZ_DAG_EXTRA_INFO entities too")
    if llap := [v.name for v in run.vertices.values() if v.scheduler.upper() == "LLAP"]:
        fault = f"{listed(llap, 3)} ran on LLAP, whose log does not tell queueing from working"
        raise run.source.error(fault, "log a run with hive.llap.execution.mode=none")
    if run.status == "SUCCEEDED" and all(
        v.parallelism and not len(v.tasks.winner) for v in run.vertices.values()
    ):
        fault = "the DAG succeeded with no task, so there is nothing to model"
        raise run.source.error(fault, "import a run that had input")


def check_whole(run: Run, ends: dict[str, Floats], partial: bool, problems: Problems) -> None:
    """`ends` has the end of each vertex's tasks, or nan."""
    found = endings.of_ending(run)
    if all(np.isnan(end).all() for end in ends.values()):
        if run.status != "SUCCEEDED" and found:
            raise run.source.error(f"{_how_it_ended(run)}, and {found.fault}", found.remedy)
        remedy = "log with tez.history.logging.log.level=ALL, and give every part"
        raise run.source.error("the log has no task attempt that succeeded", remedy)
    counted = {vertex.name for vertex in run.vertices.values() if vertex.parallelism}
    gaps = [
        f"{name} ({np.isnan(end).sum()} of {len(end) or 'all'})"
        for name, end in ends.items()
        if np.isnan(end).any() or not (len(end) or name in counted)
    ]
    fault = _how_it_ended(run)
    if gaps:
        fault += f", and tasks of {listed(gaps, 6)} have no end in it"
        if not partial:
            remedy = f"use a whole log, or {option('partial', True)} to model the tasks that ended"
            why = [run.source.says(found.fault, found.remedy)] if found else []
            raise Tez2GspnError(*why, run.source.says(fault, remedy))
        problems.warn(
            run.source, fault, "the model has only what ended, and may predict too little"
        )
    elif run.status != "SUCCEEDED":
        problems.warn(run.source, fault)


def _how_it_ended(run: Run) -> str:
    what = "job" if run.framework == "mapreduce" else "DAG"
    faults = {
        "SUCCEEDED": "the log is incomplete",
        "": f"the log is truncated before the {what}'s end",
    }
    return faults.get(run.status, f"the {what} ended as {run.status}")


def warn_of_what_is_left_out(run: Run, ends: dict[str, Floats], problems: Problems) -> None:
    attempts = [vertex.attempts for vertex in run.vertices.values()]
    outcomes = np.bincount(np.concatenate([a.outcome for a in attempts]), minlength=len(Outcome))
    if lost := [f"{outcomes[kind]} {words}" for kind, words in LEFT_OUT.items() if outcomes[kind]]:
        fault = f"the run had attempts that the model leaves out: {', '.join(lost)}"
        problems.warn(run.source, fault, "it predicts a run without them")
    if len(np.unique(np.concatenate([a.master for a in attempts]))) > 1:
        fault = "the application master restarted during the run"
        problems.warn(run.source, fault, "the model predicts a run without the restart")
    if empty := [name for name, end in ends.items() if not len(end)]:
        problems.warn(run.source, f"{listed(empty)} had no task, and is left out")

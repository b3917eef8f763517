"""Attempts whose work was thrown away, which a model leaves out."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.history.fitting.draft import known
from tez2gspn.history.run import Outcome
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support.figures import counted, spelt

_KINDS = {
    Outcome.PREEMPTED_BY_YARN: (
        "preemption",
        "YARN took back the containers of {}",
        "The job ran beyond its queue's guarantee. Use a larger queue, or shorter tasks.",
    ),
    Outcome.PREEMPTED_BY_MASTER: (
        "preemption by the master",
        "The job's own master killed {}, to make room for more urgent tasks",
        "Each costs a new container. Give the job more slots, or start the consumers later.",
    ),
    Outcome.OUTPUT_LOST: (
        "lost output",
        "The output of {} could not be fetched, so their tasks ran again",
        "Check those nodes and their shuffle service, or whether the cluster was shrinking.",
    ),
}


def find(case: Case) -> Iterator[Finding]:
    """The cost is what the run took beyond its model, or else the lost time for each slot."""
    run = case.run.run
    for outcome, (kind, text, remedy) in _KINDS.items():
        held = {
            name: (v.attempts.end - v.attempts.start)[v.attempts.outcome == outcome]
            for name, v in run.vertices.items()
        }
        if not (count := sum(map(len, held.values()))):
            continue
        lost = sum(map(np.nansum, held.values()))
        beyond = run.seconds - seconds_of(case.subject.as_logged.result)
        delay, share = lost / case.run.slots, MUCH
        if outcome == Outcome.PREEMPTED_BY_MASTER:  # the model has these, and their launches
            delay = _cost_new_containers(case)
            share = MUCH if delay else 2 * MUCH
        if case.matters(seconds := float(np.fmax(beyond, delay)), share):
            said = (
                f"{text.format(counted(count, 'attempt'))}. They had run for {spelt(lost)} in all."
            )
            names = tuple(name for name, times in held.items() if len(times))
            yield Finding(kind, said, remedy, min(seconds, run.seconds), names)


def _cost_new_containers(case: Case) -> float:
    """The longest wait of a task that was run again, where the model starts no container."""
    waits = [
        known((a.start - a.created)[a.number > 0]).max(initial=0)
        for a in (vertex.attempts for vertex in case.run.run.vertices.values())
    ]
    return max(waits) if case.run.run.held >= case.run.slots else 0.0

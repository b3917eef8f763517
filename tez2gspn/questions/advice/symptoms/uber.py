"""A MapReduce job that ran inside its master, one task after another."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history.fitting import containers
from tez2gspn.questions.advice.case import MUCH, Case, Finding


def find(case: Case) -> Iterator[Finding]:
    run = case.run
    if not any(vertex.scheduler == "Uber" for vertex in run.run.vertices.values()):
        return
    work = [np.nansum(own.work) - np.nanmax(own.work) for own in run.vertices.values()]
    if case.matters(seconds := float(sum(work)) - len(work) * containers.USUAL_LAUNCH, MUCH):
        text = f"Its {sum(run.counts.values()):,} tasks ran one after another, inside the master."
        remedy = "More nodes or containers do nothing for it. In containers they run side by side."
        settings, name = {properties.UBER: "false"}, "Running inside the master"
        yield Finding("uber", text, remedy, seconds, (), settings, name)

"""Tasks that wait and do not compute, so that faster or more cores would not help them."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.errors import listed

_LITTLE = 0.25  # of a task's time alone


def find(case: Case) -> Iterator[Finding]:
    """Only for Hive, since another program may wait on purpose."""
    run = case.run
    idle = [v for v in case.longest if 0 < v.cpu_share < _LITTLE and v.time.mean > 10]
    if not (idle and run.run.is_hive):
        return
    cure = {v.name: np.full(run.counts[v.name], v.cpu_share / _LITTLE) for v in idle}
    if case.matters(seconds := case.cost_of_tasks(cure), 2 * MUCH):
        shares = (f"{100 * v.cpu_share:.0f} % in {v.name}" for v in idle)
        text = f"Tasks computed for little of their time: {listed(shares, 4)}."
        remedy = (
            "They wait for storage, the network or a service that a UDF calls. If that has room "
            "to spare, more containers on each node help."
        )
        yield Finding("waiting tasks", text, remedy, seconds, (*cure,), name="Waiting within tasks")

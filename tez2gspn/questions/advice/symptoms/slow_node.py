"""A node on which tasks took longer than those of the same vertices did elsewhere."""

from collections.abc import Iterator

import numpy as np

from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import Case, Finding


def find(case: Case) -> Iterator[Finding]:
    run = case.run
    for slow in cures.slow_nodes(run):
        if case.matters(seconds := case.cost_of_tasks(slow.cure)):
            text = (
                f"On {case.subject.host(slow.node)}, {slow.count:,} tasks took "
                f"{slow.ratio:.1f} times as long as on the other nodes."
            )
            names = tuple(name for name, factors in slow.cure.items() if (factors != 1).any())
            name = max(slow.cure, key=lambda name: np.nansum(run.vertices[name].work))
            task = int(np.argmax(run.nodes_of(name) == slow.node))
            remedy = f"Check its disks and its load. It is the node that ran task {task} of {name}."
            yield Finding("slow node", text, remedy, seconds, names, name="A slow node")

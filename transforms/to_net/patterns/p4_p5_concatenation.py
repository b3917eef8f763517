"""P4 and P5: what joins a vertex to the next ones, for one edge (P4) and for several (P5)."""

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Draft, one
from tez2gspn.transforms.to_net.patterns.ports import Tasks


def join_inputs(job: Job, tasks: Tasks, sources_ended: Arcs) -> Draft:
    """The tasks are ready when every broadcast and scatter-gather source has ended.

    (B.after.A1) --+
                   +--> |B.open| -n-> (B.queued)
    (B.after.A2) --+
    """
    v = tasks.vertex
    sub = tasks.box.subnet(_number(len(job.inputs[v.name])), v.source)
    return sub.immediate("open").take(sources_ended)


def mark_ready(job: Job, tasks: Tasks, opened: Draft) -> str:
    """Where tasks are released one by one (P9, P10), `open` marks a place for them to test.

    |B.open| --> (B.ready)
    """
    v = tasks.vertex
    ready = tasks.box.subnet(_number(len(job.inputs[v.name])), v.source).place("ready")
    opened.put(one(ready))
    return ready


def fork_outputs(job: Job, tasks: Tasks) -> Draft:
    """The vertex ends with the last of its n tasks, and tells each consumer or its final node.

                                +--> (B1.after.A)
    (A.done) -n-> |A.finish| ---+
                                +--> (B2.after.A)
    """
    v = tasks.vertex
    sub = tasks.box.subnet(_number(len(job.outgoing[v.name])), v.source)
    return sub.immediate("finish").take({tasks.done: v.tasks})


def mark_ended(job: Job, tasks: Tasks, finish: Draft) -> Arcs:
    """A vertex with only one-to-one consumers tells the job's end, so an invariant covers `done`.

    |A.finish| --> (A.ended) --> |t_end|
    """
    v = tasks.vertex
    ended = one(tasks.box.subnet(_number(len(job.outgoing[v.name])), v.source).place("ended"))
    finish.put(ended)
    return ended


def _number(edges: int) -> str:
    return "P5" if edges > 1 else "P4"

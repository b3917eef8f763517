"""P4 and P5: what joins a vertex to the next ones, for one edge (P4) and for several (P5)."""

from tez2gspn.metamodels.job import Job, Movement
from tez2gspn.transforms.to_net.builder import NetBuilder, Step
from tez2gspn.transforms.to_net.patterns.ports import Scenario, Tasks


def join_inputs(net: NetBuilder, job: Job, tasks: Tasks, scenario: Scenario) -> None:
    """The tasks are ready when every broadcast and scatter-gather source has ended.

    (B.after.A1) --+
                   +--> |B.open| -n-> (B.queued)
    (B.after.A2) --+

    Where tasks are released one by one (P9, P10), `open` marks `B.ready` for them to test.
    """
    v = tasks.vertex
    if not tasks.needs:
        return
    sub = net.subnet(_number(len(job.inputs[v.name])), v.source, tasks.box)
    gate = sub.immediate("open", (1, -1)).take(tasks.needs)
    if job.launches_early(v) or job.inputs_by(v, Movement.ONE_TO_ONE):
        tasks.ready = sub.place("ready", (2, -1))
        gate.put({tasks.ready: 1})
        scenario.leftovers[tasks.ready] = 1
    else:
        gate.put(tasks.all_ready())


def fork_outputs(net: NetBuilder, job: Job, tasks: Tasks) -> Step:
    """The vertex ends with the last of its n tasks, and tells each consumer or its final node.

                                +--> (B1.after.A)
    (A.done) -n-> |A.finish| ---+
                                +--> (B2.after.A)
    """
    v = tasks.vertex
    sub = net.subnet(_number(len(job.outgoing[v.name])), v.source, tasks.box)
    return sub.immediate("finish", (1004, 0)).take({tasks.done: v.tasks}).put(tasks.signals)


def _number(edges: int) -> str:
    return "P5" if edges > 1 else "P4"

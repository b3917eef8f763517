"""P2 and P6: the initial and the final nodes."""

from collections.abc import Sequence

from tez2gspn.metamodels.application import Terminal
from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import JOB_DONE, Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, one
from tez2gspn.transforms.to_net.priorities import Priority


def initial_node(box: Box, node: Terminal, started: Draft, root_tasks: Arcs) -> None:
    """A path of its own from `p_ini`, which releases all n tasks of each root that it points at.

    P1 --> (initial.reached) --> |initial.leave| -n-> (Root.queued)
    """
    sub = box.subnet("P2", node.source)
    started.put(reached := one(sub.place("reached")))
    sub.immediate("leave").take(reached).put(root_tasks)


def final_node(box: Box, node: Terminal, finishes: Sequence[Draft]) -> Arcs:
    """A final node is reached when it has heard from all its k sinks.

    |Sink.finish| --> (final.reached) -k->
    """
    reached = box.subnet("P6", node.source).place("reached")
    for finish in finishes:
        finish.put(one(reached))
    return {reached: len(finishes)}


def end_of_job(
    box: Box, job: Job, reached: Arcs, leftovers: Arcs, is_alone: bool
) -> tuple[Draft, Arcs]:
    """The job ends when each final node is reached. This closes the net.

    (final.reached) -k-> [close] --> (job_done) --> |t_end| --> (p_ini)

    Other tools ask for `job_done`. A mix has it, as `closed`, only where closing takes time.
    `t_end` also takes the `leftovers`, such as unspent credit, which restores the initial marking.
    The arcs that are returned are enabled just before `t_end` fires, for others to clear up.
    """
    sub, ending = box.subnet("P6", job.source), reached
    if is_alone or job.application.close_time != INSTANT:
        close = sub.timed("close", job.application.close_time, servers=1).take(reached)
        close.put(ending := one(sub.place(JOB_DONE if is_alone else "closed")))
    return sub.immediate("t_end", Priority.END_OF_JOB).take(ending, leftovers), ending

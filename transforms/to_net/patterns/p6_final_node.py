"""P6: the final nodes."""

from collections.abc import Mapping

from tez2gspn.metamodels.job import Job
from tez2gspn.transforms.to_net.builder import CLOSING, NetBuilder, Step
from tez2gspn.transforms.to_net.patterns.ports import Scenario, Tasks


def final_nodes(net: NetBuilder, job: Job, scenario: Scenario, tasks: Mapping[str, Tasks]) -> Step:
    """The job ends when each final node has heard from all its k sinks. This closes the net.

    |Sink.finish| --> (final.reached) -k-> |t_end| --> (p_ini)

    `t_end` also clears the `ready` tokens and unspent credit, which restores the initial marking.
    """
    column = max(job.depth.values()) + 2
    box = net.box("end", column + 1, prefixed=False)
    t_end = net.subnet("P6", job.source, box).immediate("t_end", (0, 0), CLOSING)
    for node in job.final_nodes:
        reached = net.subnet("P6", node.source, net.box(node.name, column)).place("reached", (0, 0))
        for sink in node.vertices:
            tasks[sink].signals[reached] = 1
        t_end.take({reached: len(node.vertices)})
    return t_end.take(scenario.leftovers).put({scenario.p_ini: 1}, scenario.leaves)

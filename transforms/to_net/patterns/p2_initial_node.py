"""P2: an initial node."""

from collections.abc import Mapping

from tez2gspn.metamodels.job import Terminal
from tez2gspn.transforms.to_net.builder import NetBuilder
from tez2gspn.transforms.to_net.patterns.ports import Scenario, Tasks


def initial_node(
    net: NetBuilder, node: Terminal, scenario: Scenario, tasks: Mapping[str, Tasks]
) -> None:
    """A path of its own from `p_ini`, which releases all n tasks of each root that it points at.

    P1 --> (initial.reached) --> |initial.leave| -n-> (Root.queued)
    """
    sub = net.subnet("P2", node.source, net.box(node.name, column=0))
    reached = sub.place("reached", (0, 0))
    scenario.started.put({reached: 1})
    leave = sub.immediate("leave", (1, 0)).take({reached: 1})
    for root in node.vertices:
        leave.put(tasks[root].all_ready())

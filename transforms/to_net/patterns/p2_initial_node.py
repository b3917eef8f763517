"""P2: an initial node."""

from tez2gspn.metamodels.application import Terminal
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, one


def initial_node(box: Box, node: Terminal, started: Draft, root_tasks: Arcs) -> None:
    """A path of its own from `p_ini`, which releases all n tasks of each root that it points at.

    P1 --> (initial.reached) --> |initial.leave| -n-> (Root.queued)
    """
    sub = box.subnet("P2", node.source)
    started.put(reached := one(sub.place("reached")))
    sub.immediate("leave").take(reached).put(root_tasks)

"""P23: when room that has come free can be granted, and for whom it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.cluster import Container
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Subnet, one, total
from tez2gspn.transforms.to_net.patterns.p7_host import Resources, label
from tez2gspn.transforms.to_net.patterns.ports import BySize
from tez2gspn.transforms.to_net.priorities import Priority


@dataclass(frozen=True)
class Reservation:
    """While `reserved` is there the host offers nothing, until `changed` is put.

    A request of one of `sizes` may reserve, unless there are `no_tasks`. A task's container takes
    `task`, and puts it back.
    """

    sizes: Sequence[Container] = ()
    reserved: Arcs = field(default_factory=dict)
    changed: Arcs = field(default_factory=dict)
    task: Arcs = field(default_factory=dict)
    no_tasks: Arcs = field(default_factory=dict)


def reservation(sub: Subnet, resources: Resources) -> Reservation:
    """The request that is first in order and does not fit keeps smaller ones from its room.

    (leads.Q) --> |offer_to_wait| --> (reserved) --> |reconsider| <-- (changed) --> |forget|
                       o- (p_tasks), while that is full

    The order is decided anew when a container ends or a job comes. Where no task holds a
    container, no room will come free, so nothing is reserved.
    """
    every = list(resources.room)
    sizes = [a for a in every if any(b.cores < a.cores or b.memory < a.memory for b in every)]
    if not sizes:
        return Reservation()
    reserved, changed = one(sub.place("reserved")), one(sub.place("changed"))
    sub.immediate("reconsider", Priority.RETURN).take(changed, reserved)
    sub.immediate("forget", Priority.RETURN).take(changed)
    most = resources.host.capacity
    tasks = sub.place("p_tasks", most)
    return Reservation(sizes, reserved, changed, one(tasks), {tasks: most})


def lag(sub: Subnet, resources: Resources, changed: Arcs) -> BySize:
    """Room is granted at its node's next heartbeat, which on average is half of one away.

    [work] --> (unreported) --> [report] --> (p_R), (p_mem)

    What the end of a container of each size is to put is returned.
    """
    sizes, found = list(resources.room), {}
    delay = distributions.scaled(resources.host.heartbeat, 1 / 2)
    for size, room in resources.room.items():
        found[size] = one(sub.place("unreported", of=label(size, sizes)))
        report = sub.timed("report", delay, of=label(size, sizes))
        report.take(found[size]).put(total(room, changed))
    return found

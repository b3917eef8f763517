"""P25: the DAGs of a session take turns with one master, which holds its room between them."""

from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Draft, Subnet, one
from tez2gspn.transforms.to_net.patterns.p12_reuse import Spares
from tez2gspn.transforms.to_net.patterns.ports import BySize
from tez2gspn.transforms.to_net.priorities import Priority


def await_dag(sub: Subnet, up: Draft, queue: str) -> Draft:
    """A master that was started before its first DAG came waits for it.

    [master_start] --> (idle) --> |accept| <-- (queue)
    """
    up.put(idle := one(sub.place("idle")))
    return sub.immediate("accept").take(idle, one(queue))


def idle(sub: Subnet, queue: str) -> tuple[Arcs, Draft, Draft]:
    """A DAG that has ended keeps the master and its spares until the next is in its `queue`.

    |t_end| --> (idle) --> |wake| --> (passing) --> |pass_on| --> the next DAG's |t_ini|

    What `t_end` is to put is returned, with `wake` and `pass_on`.
    """
    idling, passing = one(sub.place("idle")), one(sub.place("passing"))
    wake = sub.immediate("wake").take(idling, one(queue)).put(passing)
    return idling, wake, sub.immediate("pass_on", Priority.END_OF_JOB).take(passing)


def inherit(
    sub: Subnet, passing: Arcs, spares: tuple[Spares, Spares], own: tuple[BySize, BySize]
) -> None:
    """Spares of a size that the next DAG uses move to its account. Each pair has that DAG last.

    (spare) --> |inherit| --> the next DAG's (spare)        it tests (passing)
    """
    for size, spare in spares[0].items():
        if size in spares[1]:
            move = sub.immediate("inherit", Priority.CLEAR, -1).test(passing)
            move.take(spare, own[1][size]).put(spares[1][size], own[0][size])

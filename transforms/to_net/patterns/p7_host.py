"""P7: a GaExecHost."""

from tez2gspn.metamodels.job import Host
from tez2gspn.transforms.to_net.builder import NetBuilder
from tez2gspn.transforms.to_net.patterns.ports import Pool, Scenario


def host(net: NetBuilder, h: Host, scenario: Scenario, has_early_tasks: bool) -> Pool:
    """The free cores and megabytes, which a task takes when it starts and returns when it ends.

    (p_R: resMult)   (p_mem: memSize)   (waiting)

    `waiting` counts the ready tasks that have no container. Early tasks must yield to them (P9).
    """
    sub = net.subnet("P7", h.source, net.box(h.name or "cluster", column=-1))
    cores = None if h.free_cores is None else sub.place("p_R", (0, 0), h.free_cores)
    memory = None if h.free_memory is None else sub.place("p_mem", (1, 0), h.free_memory)
    contested = has_early_tasks and (cores or scenario.cap)
    waiting = sub.place("waiting", (2, 0)) if contested else None
    return Pool(h, cores, memory, scenario.cap, waiting, scenario.waiting_anywhere)

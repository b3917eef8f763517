"""P15: the application master."""

from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, one
from tez2gspn.transforms.to_net.priorities import Priority


def request_master(box: Box, job: Job, t_ini: Draft) -> Arcs:
    """On a shared cluster, an admitted job first asks for its master's container.

    |t_ini| --> (needs_master)
    """
    t_ini.put(request := one(box.subnet("P15", job.source).place("needs_master")))
    return request


def grant_master(box: Box, job: Job, takes: Arcs, puts: Arcs) -> Draft:
    """The master takes its container as a task would, and holds it until the job ends.

    (needs_master) --> |grant_master| <-- (p_R), (p_mem) <-- |t_end|
    """
    grant = box.subnet("P15", job.source).immediate("grant_master", Priority.START, -1)
    return grant.take(takes).put(puts)


def start_master(box: Box, job: Job, granted: Draft) -> Draft:
    """The master starts in its container, before the job's own start-up time.

    --> (master_starting) --> [master_start] --> P1
    """
    sub = box.subnet("P15", job.source)
    return sub.wait(granted, "master_starting", "master_start", job.application.master_start)


def linger(box: Box, job: Job) -> tuple[Arcs, Draft] | None:
    """An application keeps its master and its spares for its hold time after its DAG has ended.

    |t_end| --> (holding) --> [hold] --> (held) --> |unregister| --> (p_R), (p_mem)

    What `t_end` is to put is returned, with `unregister`.
    """
    if job.application.hold_time == INSTANT:
        return None
    sub = box.subnet("P15", job.source)
    holding, held = one(sub.place("holding")), one(sub.place("held"))
    hold = sub.timed("hold", job.application.hold_time, servers=1).take(holding).put(held)
    hold.is_the_jobs_own = False
    return holding, sub.immediate("unregister", Priority.END_OF_JOB).take(held)

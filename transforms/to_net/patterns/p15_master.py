"""P15: the application master."""

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, one
from tez2gspn.transforms.to_net.patterns.ports import Supply
from tez2gspn.transforms.to_net.priorities import Priority


def request_master(box: Box, job: Job, t_ini: Draft) -> Arcs:
    """On a shared cluster, an admitted job first asks for its master's container.

    |t_ini| --> (needs_master)
    """
    t_ini.put(request := one(box.subnet("P15", job.source).place("needs_master")))
    return request


def grant_master(box: Box, job: Job, request: Arcs, supply: Supply) -> Draft:
    """The master takes its container as a task would, and holds it until the job ends.

    (needs_master) --> |grant_master| <-- (p_R), (p_mem) <-- |t_end|
    """
    size = job.hosts[0].size(job.application.master)
    grant = box.subnet("P15", job.source).immediate("grant_master", Priority.START, -1)
    return grant.take(request, supply.takes[size]).put(supply.puts[size])


def start_master(box: Box, job: Job, granted: Draft) -> Draft:
    """The master starts in its container, before the job's own start-up time.

    --> (master_starting) --> [master_start] --> P1
    """
    sub = box.subnet("P15", job.source)
    return sub.wait(granted, "master_starting", "master_start", job.application.master_start)

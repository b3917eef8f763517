"""P1: the TezScenario, and the workload that submits it."""

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.job import Closed, Job, Open
from tez2gspn.transforms.to_net.builder import NetBuilder, Subnet
from tez2gspn.transforms.to_net.patterns.ports import Scenario


def scenario(net: NetBuilder, job: Job) -> Scenario:
    """One token lets one job run at a time. `p_maxtask` caps the tasks that hold a container.

    (p_ini: 1) --> |t_ini| --> (starting) --> [start_up] --> P2
    (p_maxtask: cap)
    """
    box = net.box(job.name, column=-1, prefixed=False)
    sub = net.subnet("P1", job.source, box)
    p_ini = sub.place("p_ini", (0, 0), tokens=1)
    started = t_ini = sub.immediate("t_ini", (1, 0)).take({p_ini: 1})
    if job.startup != distributions.INSTANT:
        starting = sub.place("starting", (2, 0))
        t_ini.put({starting: 1})
        started = sub.timed("start_up", (3, 0), job.startup, servers=1).take({starting: 1})

    cap = waiting = None
    if job.cap is not None:
        cap = sub.place("p_maxtask", (0, 1), tokens=job.cap)
        several_hosts = len({v.host.name for v in job.vertices}) > 1
        if several_hosts and any(job.launches_early(v) for v in job.vertices):
            # Through the cap, an idle task can be in the way of a ready one on another host.
            waiting = sub.place("waiting", (1, 1))
    ports = Scenario(box, p_ini, t_ini, started, cap, waiting)
    if job.workload:
        _workload(sub, job.workload, ports)
    return ports


def _workload(sub: Subnet, workload: Closed | Open, ports: Scenario) -> None:
    """Jobs wait in `queue` for `p_ini`, first come first served.

    closed:  P6 --> (users: N) --> [think] --> (queue) --> |t_ini|
    open:                         [arrive] --> (queue) --> |t_ini|
    """
    ports.queue = sub.place("queue", (1, -1))
    ports.t_ini.take({ports.queue: 1})
    if isinstance(workload, Closed):
        users = sub.place("users", (0, -2), tokens=workload.users)
        think = distributions.simplified(distributions.Exponential(workload.think))
        ports.submit = sub.timed("think", (1, -2), think).take({users: 1})
        ports.leaves[users] = 1
    else:
        ports.submit = sub.timed(
            "arrive", (1, -2), distributions.Exponential(1 / workload.rate), servers=1
        )
    ports.submit.put({ports.queue: 1})

"""P3: a TezVertex."""

from tez2gspn.metamodels.job import Edge, Job, Vertex
from tez2gspn.transforms.to_net.builder import NetBuilder, Subnet
from tez2gspn.transforms.to_net.patterns.ports import Lane, Pool, Tasks, start_priority


def vertex(net: NetBuilder, job: Job, v: Vertex, pool: Pool, rank: int, unfolded: bool) -> Tasks:
    """Run the vertex's tasks, each in a container of its host.

    (queued) --> |start| --> preparation --> (working) --> [work] --> (done)
                    ^                                         |
                    +------ (p_R), (p_mem), (p_maxtask) <-----+

    `queued` and `working` are the paper's p_A1 and p_A2, and `work` its infinite-server t_A.
    The tasks are tokens on one such lane; an unfolded vertex has a lane for each task.
    """
    box = net.box(v.name, column=job.depth[v.name] + 1)
    done = net.subnet("P3", v.source, box).place("done", (1003, 0))
    lanes = [
        _lane(net.subnet("P3", v.source, box, number), job, v, pool, rank, number)
        for number in (range(v.tasks) if unfolded else [None])
    ]
    for lane in lanes:
        lane.start.take(lane.ready_tasks(1), pool.container(v))
        lane.work.take({lane.working: 1}).put({done: 1}, pool.container(v))
    return Tasks(v, box, lanes, done)


def _lane(sub: Subnet, job: Job, v: Vertex, pool: Pool, rank: int, number: int | None) -> Lane:
    """Preparation is the launch, then a fetch for each input edge, where they take time.

    |start| --> (launching) --> [launch] --> (fetching) --> [fetch] --> (working)

    A vertex that launches early prepares into `idle` instead, and P9 takes it from there.
    """
    rank += number or 0
    queued = sub.place("queued", (2, 0))
    last = start = sub.immediate("start", (3, 0), start_priority(rank))
    preparing = []
    for stage, (cause, time) in enumerate(job.preparation(v)):
        verb, of = ("fetch", cause.producer) if isinstance(cause, Edge) else ("launch", "")
        column = 4 + min(2 * stage, 990)
        preparing.append(sub.place(f"{verb}ing", (column, 0), of=of))
        last.put({preparing[-1]: 1})
        last = sub.timed(verb, (column + 1, 0), time, of=of).take({preparing[-1]: 1})
    idle = sub.place("idle", (999, 0 if preparing else 1)) if job.launches_early(v) else None
    working = sub.place("working", (1001, 0))
    last.put({idle if idle and preparing else working: 1})
    work = sub.timed("work", (1002, 0), v.time)
    tasks = v.tasks if number is None else 1
    return Lane(number, tasks, rank, pool, queued, start, tuple(preparing), idle, working, work)

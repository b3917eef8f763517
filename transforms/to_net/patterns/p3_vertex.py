"""P3: a TezVertex."""

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import DelayWeights
from tez2gspn.transforms.to_net.builder import Box, Draft, one, total
from tez2gspn.transforms.to_net.patterns.p14_failure import failures
from tez2gspn.transforms.to_net.patterns.ports import Containers, Lane, Tasks


def vertex(
    box: Box, job: Job, v: Vertex, containers: Containers, rank: int, unfolded: bool
) -> Tasks:
    """Run the vertex's tasks, each in a container of its host.

    (queued) --> |start| --> preparation --> (working) --> [work] --> (done)
                    ^                                         |
                    +------ (p_R), (p_mem), (p_maxtask) <-----+

    `queued` and `working` are the paper's p_A1 and p_A2, and `work` its infinite-server t_A.
    The tasks are tokens on one such lane; an unfolded vertex has a lane for each task.
    """
    weights = DelayWeights(box.prefix, v.weights, v.tasks) if v.weights else None
    lanes = tuple(
        _lane(box, job, v, containers, weights, rank + (number or 0), number)
        for number in (range(v.tasks) if unfolded else [None])
    )
    done = box.subnet("P3", v.source).place("done")
    for lane in lanes:
        lane.work.put(one(done), containers.ended)
    return Tasks(v, box, lanes, done)


def _lane(
    box: Box,
    job: Job,
    v: Vertex,
    containers: Containers,
    weights: DelayWeights | None,
    rank: int,
    number: int | None,
) -> Lane:
    """Preparation is the launch, then a fetch for each input edge, where they take time.

    |start| --> (launching) --> [launch] --> (fetching) --> [fetch] --> (working)

    Each way of getting a container has a `start` and a launch of its own. A vertex that launches
    early prepares into `idle` instead, and P9 takes it from there.
    """
    sub = box.subnet("P3", v.source, number)
    queued = sub.place("queued")
    asking = total(one(queued), containers.ready)
    starts, launching, preparing = [], [], []
    unprepared: list[Draft] = []  # the transitions that lead to the next stage
    for acquisition in containers.acquisitions:
        own = box.subnet(acquisition.pattern or "P3", v.source, number)
        last = own.immediate(f"start{acquisition.suffix}", acquisition.start, rank)
        starts.append(last.take(asking, acquisition.takes).put(acquisition.puts))
        launching.append(own.place(acquisition.verbs[0]) if acquisition.delay != INSTANT else None)
        if launching[-1]:
            preparing.append(launching[-1])
            last.put(one(launching[-1]))
            last = own.timed(acquisition.verbs[1], acquisition.delay).take(one(launching[-1]))
        unprepared.append(last)
    fetching = []
    for edge in (edge for edge in job.inputs[v.name] if edge.fetch != INSTANT):
        fetching.append(sub.place("fetching", of=edge.producer))
        for last in unprepared:
            last.put(one(fetching[-1]))
        unprepared = [sub.timed("fetch", edge.fetch, of=edge.producer).take(one(fetching[-1]))]

    idle = sub.place("idle") if job.launches_early(v) else None
    attempt = working = sub.place("working")
    work = sub.timed("work", v.time, weights=weights).take(one(working))
    failing = None
    if v.failure_probability:
        attempt, failing = failures(box, v, number, working, total(asking, containers.killed))
    for last in unprepared:  # a task that starts is ready, so it need not pass through `idle`
        last.put(one(idle if idle and last not in starts else attempt))
    return Lane(
        number,
        tasks=v.tasks if number is None else 1,
        rank=rank,
        queued=queued,
        asking=asking,
        starts=tuple(starts),
        launched=tuple(place or (*fetching, idle or attempt)[0] for place in launching),
        preparing=(*preparing, *fetching),
        idle=idle,
        attempt=attempt,
        working=tuple(one(working, failing)),
        work=work,
    )

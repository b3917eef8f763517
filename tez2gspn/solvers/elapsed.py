"""Where the time goes: a job's mean response time, in parts that add up to it."""

from collections.abc import Mapping

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.result import Elapsed, JobResult, Result, VertexResult


def split(job: Job, result: Result | JobResult) -> Elapsed:
    """Follow the critical path. A vertex has the time from its inputs' end to its own end.

    While it waits for its first container, the time goes to the vertices that hold them.
    """
    assert result.response_time
    application, is_shared = job.application, isinstance(result, JobResult)
    queueing = result.queueing_time.mean if result.queueing_time else 0.0
    path = [job.vertex[name] for name in result.critical_path]
    last = result.vertices[path[-1].name].end.mean
    running = max(result.response_time.mean - queueing, 0.0)
    closing = min(application.close_time.mean, max(running - last, 0.0))

    # The mean of the latest of several ends is later than each one's mean. What a gap has beyond
    # its known causes is that difference, so it belongs to whatever came before the gap.
    seconds = dict.fromkeys([*result.vertices, ""], 0.0)
    now, waiting, before = 0.0, 0.0, ""
    for v in path:
        own = result.vertices[v.name]
        start, end = (min(max(m.mean, now), running - closing) for m in (own.start, own.end))
        delay = v.release_delay.mean
        if not before:
            delay += application.startup.mean + application.master_start.mean * job.with_am
        delay = min(delay, start - now)
        blocked = min(own.phases["waiting"].mean, start - now - delay)
        holders = _holders(job, result.vertices, v, start - blocked, start, is_shared)
        for name, part in holders.items():
            seconds[name] += part
        outside = max(blocked - sum(holders.values()), 0.0)
        outside = outside if is_shared else min(outside, v.host.pause.mean)
        outside += delay if before else 0.0
        waiting += outside
        seconds[before] += max(start - now - sum(holders.values()) - outside, 0.0)
        seconds[v.name] += end - start
        now, before = end, v.name
    seconds[before] += running - closing - now
    return Elapsed(queueing, seconds.pop(""), seconds, round(waiting, 12), closing)


def _holders(
    job: Job,
    vertices: Mapping[str, VertexResult],
    blocked: Vertex,
    begin: float,
    end: float,
    is_shared: bool,
) -> dict[str, float]:
    """Divide a vertex's wait among the vertices that run meanwhile, by the room that they hold."""
    room, longest, host = {}, 0.0, blocked.host
    for v in job.vertices if end > begin else ():
        own = vertices[v.name]
        overlap = min(own.end.mean, end) - max(own.start.mean, begin)
        if overlap > 0 and (job.cap or v.host.name == host.name):
            held = sum(m.mean for phase, m in own.phases.items() if phase != "waiting")
            mean_tasks = v.tasks * held / (own.end.mean - own.start.mean)
            room[v.name] = mean_tasks * host.use(v.container) * overlap
            longest += overlap
    if not (total := sum(room.values())):
        return {}
    explained = min(longest, end - begin)
    if is_shared and not job.cap:  # other jobs hold the rest of the host
        explained = min(explained, total / host.capacity)
    return {name: explained * part / total for name, part in room.items()}

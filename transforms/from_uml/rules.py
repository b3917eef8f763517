"""What makes a job impossible to run, although each of its values is in order."""

from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.job import Job, Movement, Vertex
from tez2gspn.support.errors import Problems


def check(job: Job, unsure: set[str] | None, problems: Problems) -> None:
    """`unsure` names the elements with a value that could not be read: they are passed over."""
    skipped = unsure or set()
    for edge in job.edges:
        ends = job.vertex[edge.producer], job.vertex[edge.consumer]
        unequal = edge.movement is Movement.ONE_TO_ONE and ends[0].tasks != ends[1].tasks
        if unequal and skipped.isdisjoint(v.name for v in ends):
            problems.error(
                edge.source,
                f"a one-to-one edge joins {ends[0].tasks} tasks to {ends[1].tasks}",
                "give both ends the same parallelism, or set dataMovementType "
                "(a TezEdge with no tag is one-to-one)",
            )
    for vertex in job.vertices:
        if skipped.isdisjoint((vertex.name, vertex.host.name, job.name)):
            _check_fit(vertex, problems)
    for host in job.hosts:
        overdrawn = min(host.free_cores or 0, host.free_memory or 0) < 0
        if overdrawn and skipped.isdisjoint((host.name, job.name)):
            problems.error(host.source, "the application master does not fit", "enlarge the host")
    idle = all(v.time == INSTANT and not job.preparation(v) for v in job.vertices)
    if unsure is None and idle and job.startup == INSTANT:
        problems.error(job.source, "the job takes no time", "give a vertex a hostDemand above 0")


def _check_fit(vertex: Vertex, problems: Problems) -> None:
    host = vertex.host
    beside = " beside the application master" if host.reserved_cores else ""
    for needed, free, unit, tag in (
        (vertex.cores, host.free_cores, "core" if vertex.cores == 1 else "cores", "resMult"),
        (vertex.memory, host.free_memory, "MB", "memSize"),
    ):
        if free is not None and 0 <= free < needed:
            problems.error(
                vertex.source,
                f"a task needs {needed} {unit}, and its host {host.name} has {free}{beside}",
                f"shrink the task, or raise {tag}",
            )

"""Why a run failed or what it is still waiting for, and what mends that."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tez2gspn.hadoop import properties as p
from tez2gspn.hadoop.diagnostics import Cause
from tez2gspn.hadoop.frameworks import HIVE, MAPREDUCE
from tez2gspn.history.run import Outcome, Run, Vertex
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import counted, spelt

_STUCK = 5  # times the usual task of its vertex
_MORE_MEMORY = (
    "raise {memory}, and keep the -Xmx of {heap} at 0.8 of it, or give each task less data"
)
_REASONS = {
    Cause.CONTAINER_MEMORY: ("YARN killed containers for using too much memory", _MORE_MEMORY),
    Cause.VIRTUAL_MEMORY: (
        "YARN killed containers for their virtual memory",
        "have yarn.nodemanager.vmem-check-enabled turned off, or raise {memory}",
    ),
    Cause.MAP_JOIN_MEMORY: (
        "the small tables of a map join did not fit in memory",
        f"lower {p.MAP_JOIN_SIZE}, or raise {{memory}}",
    ),
    Cause.SORT_BUFFER: ("the sort buffer does not fit in the heap", "lower {sort}"),
    Cause.HEAP: ("the Java heap ran out", _MORE_MEMORY),
    Cause.KILLED_BY_THE_SYSTEM: (
        "the system killed containers, most often for memory",
        _MORE_MEMORY,
    ),
    Cause.DISK: (
        "a node's disk was full or broken",
        "free the disks of yarn.nodemanager.local-dirs",
    ),
    Cause.QUOTA: ("a quota of the file system was exceeded", "have it raised, or write less"),
    Cause.TIMEOUT: (
        "tasks showed no progress for too long",
        "find what blocks, or raise {timeout}",
    ),
    Cause.FETCH: ("tasks could not fetch their input", "check the nodes and their shuffle service"),
    Cause.NODE: ("a node was lost", "check the node, and run it again"),
    Cause.PARTITIONS: (
        "it wrote too many dynamic partitions",
        "raise hive.exec.max.dynamic.partitions and hive.exec.max.dynamic.partitions.pernode",
    ),
    Cause.COUNTERS: ("it had too many counters", "raise {counters}"),
    Cause.CONTAINER_SIZE: ("it asked for larger containers than YARN allows", "lower {memory}"),
    Cause.PERMISSION: ("it was denied access to a file", "check its user's permissions"),
    Cause.MISSING_BLOCK: ("a block of its input is lost", "check the files with hdfs fsck"),
    Cause.MISSING_FILE: ("a file was missing", "check that nothing rewrites its input meanwhile"),
    Cause.MISSING_CLASS: ("a Java class was missing", "add the jar, in the right version"),
    Cause.BAD_ROW: ("Hive could not process a row", "the diagnostics in the log show which"),
    Cause.KILLED_BY_A_USER: ("a user or a tool killed it", "the diagnostics in the log say who"),
    Cause.UNKNOWN: ("its diagnostics match no known reason", "read them in the log"),
}


class Diagnosis(NamedTuple):
    """Both texts are parts of a sentence."""

    fault: str
    remedy: str
    vertices: tuple[str, ...] = ()
    settings: Mapping[str, str] = {}


def of_failed_attempts(run: Run) -> Diagnosis | None:
    """By the commonest known reason."""
    failed = {name: vertex.causes for name, vertex in run.vertices.items() if vertex.causes}
    causes = Counter(cause for own in failed.values() for cause in own)
    if not causes:
        return None
    cause = max(causes, key=lambda cause: (cause is not Cause.UNKNOWN, causes[cause]))
    name = max(failed, key=lambda name: failed[name].count(cause))
    fault, remedy, _, settings = _explained(cause, run, name)
    attempts = f"{counted(causes.total(), 'attempt')} failed, in {listed(failed, 4)}"
    return Diagnosis(f"{attempts}: {fault}", remedy, tuple(failed), settings)


def of_ending(run: Run) -> Diagnosis | None:
    """None for a run that succeeded, and for one whose log only lacks its end."""
    if run.status == "SUCCEEDED":
        return None
    if run.status != "FAILED" and (waiting := _waiting(run)):
        return waiting
    by_attempts = of_failed_attempts(run)
    if by_attempts and (run.cause is Cause.UNKNOWN or by_attempts.settings):
        return by_attempts
    if not run.status:
        return None
    return _explained(run.cause, run, next(iter(run.vertices), ""))


def _explained(cause: Cause, run: Run, vertex: str) -> Diagnosis:
    configuration = run.configuration
    framework, (fault, remedy) = configuration.framework, _REASONS[cause]
    names = {
        "memory": (memory := framework.of(vertex).memory[0]),
        "heap": "hive.tez.java.opts" if framework is HIVE else "tez.task.launch.cmd-opts",
        "sort": framework.sort_buffer,
        "timeout": "tez.task.timeout-ms",
        "counters": "tez.counters.max",
    }
    if framework is MAPREDUCE:
        names["heap"] = memory.replace("memory.mb", "java.opts")
        names |= {"timeout": "mapreduce.task.timeout", "counters": "mapreduce.job.counters.max"}
    settings = {}
    if remedy is _MORE_MEMORY:
        size = 2 * configuration.container(vertex).rounded
        settings = {memory: str(size), names["heap"]: f"-Xmx{int(p.HEAP_SHARE * size)}m"}
    return Diagnosis(fault, remedy.format(**names), (), settings)


def _waiting(run: Run) -> Diagnosis | None:
    """What the first vertex that had not ended was doing at the log's last moment."""
    moments = [run.start, run.end, *run.containers.launched, *run.containers.stopped]
    for vertex in run.vertices.values():
        moments += [
            np.fmax.reduce(t, initial=0) for t in (vertex.attempts.start, vertex.attempts.end)
        ]
    last = float(np.fmax.reduce(moments))
    ended = {n for n, v in run.vertices.items() if v.parallelism and (v.tasks.winner >= 0).all()}
    blocked = {consumer for producer, consumer in run.edges if producer not in ended}
    for name, vertex in run.vertices.items():
        if name not in ended | blocked and (found := _of_vertex(vertex, run, last)):
            return found._replace(vertices=(name,))
    return None


def _of_vertex(vertex: Vertex, run: Run, last: float) -> Diagnosis | None:
    a, left = vertex.attempts, int((vertex.tasks.winner < 0).sum())
    if vertex.has_initializer and math.isnan(vertex.initialized) and not len(a.start):
        fault = f"{vertex.name} was still computing its splits"
        return Diagnosis(fault, "many small files or partitions are the usual cause")
    is_running = (a.start <= last) & ~(a.end < last - 1) & (vertex.tasks.winner[a.task] < 0)
    if not is_running.any():
        fault = f"{counted(left, 'task')} of {vertex.name} had no container yet"
        remedy = "check that its queue has room"
        if not run.status:
            remedy = f"if the job has ended, fetch its whole log; if not, {remedy}"
        return Diagnosis(fault, remedy) if left else None
    longest = last - a.start[is_running].min()
    fault = f"{counted(int(is_running.sum()), 'task')} of {vertex.name} still ran"
    fault += f" at the log's last event, after {spelt(longest)}"
    times = (a.end - a.start)[a.outcome == Outcome.SUCCEEDED]
    if len(times):
        fault += f", where {len(times):,} had taken about {spelt(float(np.median(times)))}"
    if len(times) > left and longest > _STUCK * np.median(times):
        return Diagnosis(fault, "a heavy key or a hung task is likely, and more nodes mend neither")
    if len(times) > 10 * left:
        return Diagnosis(fault, "if the job still runs, suspect a heavy key or a hung task")
    return None if run.status else Diagnosis(fault, "give the log again once the job has ended")

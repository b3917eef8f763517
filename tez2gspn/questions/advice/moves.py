"""The changes that are no task count: reuse, slow start, a cap, container size and nodes.

A lever is a list of moves that exclude one another, such as several values of one setting.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from tez2gspn.hadoop import properties
from tez2gspn.hadoop.frameworks import MAPREDUCE
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice.case import LEAST_SAVING
from tez2gspn.questions.advice.subject import Subject, Values
from tez2gspn.questions.advice.tasks import with_vertices
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support.figures import spelt

Properties = Mapping[str, str]

_HEADROOM = 1.25  # a container over the most that a task used
_SLOW_STARTS = (0.05, 0.25), (0.25, 0.75), (0.75, 0.95), (1, 1)
_FETCHED = "early reducers fetch their input while they wait, which the model does not credit"
_FETCH_RATE = 50e6  # bytes a second; real reducers fetched 50 to 170 MB
_SORT_SHARE = 0.6  # of the heap is the most that Tez grants to its buffers


@dataclass(frozen=True)
class Move:
    """One thing that a user can do: `settings` on the cluster, which are `values` in the model.

    `edit` makes a change for which the model has no variable. Where `action` is empty, the task
    counts that change say what is done, and where `reason` is, why. The counts of the `uncertain`
    vertices may come out otherwise. An `objection` rules the move out whatever it saves.
    """

    kind: str
    values: Values
    settings: Properties = field(default_factory=dict)
    action: str = ""
    reason: str = ""
    caveat: str = ""
    objection: str = ""
    uncertain: tuple[str, ...] = ()
    edit: Callable[[Job], Job] | None = None


Lever = list[Move]


def cluster_levers(subject: Subject) -> Iterator[Lever]:
    """For an imported model."""
    values, is_mapreduce = subject.by_role(), subject.framework is MAPREDUCE
    if not values["reuse"] and not is_mapreduce:
        yield [reuse(subject.job, subject.named({"reuse": 1}))]
    if "slow_start" in values:
        yield list(_slow_starts(subject))
    if not is_mapreduce and (caps := {v.max_concurrency for v in subject.job.vertices} - {None}):
        yield [uncapped(min(filter(None, caps)))]
    if (share := values.get("share", 1)) < 1:
        reason = f"Tasks waited while the job held only {share:.0%} of its nodes' slots."
        caveat = "Its queue's maximum-capacity or user-limit-factor may do that, or other jobs."
        action = "Run in a queue with more room"
        yield [Move("queue", subject.named({"share": 1}), {}, action, reason, caveat)]
    yield list(_containers(subject))
    nodes = values["nodes"]
    yield [
        Move("nodes", subject.named({"nodes": n}), action=f"Run on {n:,} nodes, not {nodes:,}")
        for n in larger(nodes)
    ]


def larger(count: float) -> list[int]:
    return sorted({math.ceil(count * factor) for factor in (1.25, 1.5, 2)})


def reuse(job: Job, values: Values, edit: Callable[[Job], Job] | None = None) -> Move:
    launch = max(v.host.launch.mean for v in job.vertices)
    return Move(
        "reuse",
        values,
        {properties.REUSE: "true"},
        "Turn container reuse on",
        f"Each of the {sum(v.tasks for v in job.vertices):,} tasks starts a container of its own, "
        f"which takes {spelt(launch)}.",
        edit=edit,
    )


def tez_slow_starts(now: float | Fraction) -> Iterator[tuple[float, float, Move]]:
    """Each pair of fractions, and its move with no values yet. `now` is the middle of the job's."""
    for low, high in _SLOW_STARTS:
        settings = {properties.SLOW_START_MIN: f"{low:g}", properties.SLOW_START_MAX: f"{high:g}"}
        yield low, high, _slow_start(settings, (low + high) / 2 < now)


def _slow_starts(subject: Subject) -> Iterator[Move]:
    values = subject.by_role()
    now = (values["slow_start"] + values.get("slow_start_max", values["slow_start"])) / 2
    if subject.framework is MAPREDUCE:
        starts = [
            (share, share, _slow_start({properties.MR_SLOW_START: f"{share:g}"}, share < now))
            for share in (0.05, 0.5, 0.8, 1)
        ]
    else:
        starts = list(tez_slow_starts(now))
    objection = "" if _fetch_little(subject) else _FETCHED
    for low, high, move in starts:
        wanted = {"slow_start": low, "slow_start_max": high}
        named = subject.named({role: wanted[role] for role in wanted if role in values})
        yield replace(move, values=named, objection=objection if (low + high) / 2 > now else "")


def _fetch_little(subject: Subject) -> bool:
    """Whether the reducers could fetch all their input in a time that does not matter."""
    reducers = [v for v in subject.job.vertices if not subject.of_vertex(v.name).reads_table]
    sizes = (subject.by_role(v.name).get("bytes", math.inf) / v.tasks for v in reducers)
    return sum(sizes) / _FETCH_RATE < LEAST_SAVING * seconds_of(subject.result)


def _slow_start(settings: Properties, sooner: bool) -> Move:
    action, reason = "later", "They hold containers that their sources still need."
    if sooner:
        action, reason = "sooner", "They start so late that the job waits for their containers."
    return Move("slow_start", {}, settings, f"Start reducers {action}", reason)


def uncapped(cap: int) -> Move:
    return Move(
        "concurrency",
        {},
        {properties.CONCURRENCY: "-1"},
        "Lift the cap on a vertex's tasks",
        f"Only {cap:,} tasks of a vertex may run at once, although there are more slots.",
        "The cap may be there to leave room for other jobs.",
        edit=lambda job: with_vertices(
            job, (replace(v, max_concurrency=None) for v in job.vertices)
        ),
    )


def _containers(subject: Subject) -> Iterator[Move]:
    """For some larger numbers of containers on a node, the largest size that gives each."""
    values, job = subject.by_role(), subject.job
    size, cores = max((v.memory, v.cores) for v in job.vertices)
    step, memory = size // cores, int(values.get("node_memory", 0))
    now, used = memory // size, values.get("memory_used", math.inf)
    # Tez counts only the heap, which is a part of the container.
    needed = _HEADROOM * used / (1 if subject.framework is MAPREDUCE else properties.HEAP_SHARE)
    counts = {*larger(now), 3 * now, 4 * now, int(values.get("node_cores", 0))}
    sizes = {memory // count // step * step for count in counts if count > now}
    for new in sorted(sizes - {0, size}, reverse=True):
        objection = ""
        if not values.get("node_cores"):
            objection = f"the log does not show that a node has cores for {memory // new} tasks"
        elif new < needed:
            objection = "the log does not show that the tasks would fit in them"
        elif _SORT_SHARE * properties.HEAP_SHARE * new < values.get("sort_buffer", 0):
            objection = f"the sort buffer of {values['sort_buffer']:,} MB would not fit in them"
        elif memory // new > values["node_cores"]:
            objection = "more tasks than cores gain only if what they wait for has room to spare"
        yield Move(
            "container_memory",
            subject.named({"container_memory": new}),
            _container_settings(subject, new),
            f"Ask for containers of {new:,} MB, not {values['container_memory']:,}",
            f"No task used more than {used:,.0f} MB, so a node has room for more of them.",
            "Where the heap (-Xmx) is set by hand, lower it in proportion.",
            objection,
        )


def _container_settings(subject: Subject, size: int) -> Properties:
    framework = subject.framework
    if not framework.reducers:
        return {framework.tasks.memory[0]: str(size)}
    job = subject.job_with(subject.named({"container_memory": size}))
    return {framework.of(v.name).memory[0]: str(v.memory) for v in job.vertices}

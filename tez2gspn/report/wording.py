"""The sentences that the terminal report and the HTML page share."""

import math

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.metamodels.workload import Closed, Once, Open
from tez2gspn.questions.costs import counts_memory
from tez2gspn.questions.prediction import Prediction
from tez2gspn.solvers.result import JobResult, Measure, Result
from tez2gspn.support.figures import PERCENT, counted, number, rate_unit, time_unit

PHASE_NAMES = dict(
    zip(PHASES, ("waiting for a container", "preparing", "idle", "working"), strict=True)
)


PATTERN_NAMES = {
    "P1": "scenario",
    "P2": "initial node",
    "P3": "vertex",
    "P4": "concatenation",
    "P5": "fork or join",
    "P6": "final node",
    "P7": "host",
    "P8": "broadcast",
    "P9": "scatter-gather",
    "P10": "one-to-one",
    "P11": "heartbeat",
    "P12": "container reuse",
    "P13": "throttle",
    "P14": "failure",
    "P15": "application master",
    "P16": "admission",
    "P17": "queue capacities",
    "P18": "ordering",
    "P19": "level",
    "P20": "age",
    "P21": "limits on masters",
    "P22": "users",
    "P23": "reservations",
    "P24": "preemption",
    "P25": "sessions",
}


def size_of_net(net: Net) -> str:
    return f"{counted(len(net.places), 'place')}, {counted(len(net.transitions), 'transition')}"


def tail(result: Result | JobResult) -> str:
    r = result.response_time
    if not (r and r.p50 and r.p95 and r.p99 and r.p99 > r.p50):
        return ""
    unit = time_unit(r.mean)
    return f"p50 {unit.plain(r.p50)}, p95 {unit.plain(r.p95)}, p99 {unit.plain(r.p99)}"


def weightiest(result: Result | JobResult, most: int) -> list[str]:
    """The vertices to show, in rank order: those of the critical path, then the longest."""
    vertices, critical = result.vertices, set(result.critical_path)
    by_weight = sorted(
        vertices, key=lambda n: (n not in critical, vertices[n].start.mean - vertices[n].end.mean)
    )
    shown = set(by_weight[:most])
    return [name for name in vertices if name in shown]


def size_of(subject: Job | Mix) -> str:
    if isinstance(subject, Mix):
        classes = counted(len(subject.jobs), "kind")
        queues = counted(len(subject.in_use), "queue")
        if subject.logged:
            runs = counted(len(subject.jobs), "run"), counted(len(subject.sessions), "application")
            return f"{' of '.join(runs)} in {queues}, on {_size_of_cluster(subject)}"
        return f"{classes} of job in {queues}, on {_size_of_cluster(subject)}"
    tasks = counted(sum(v.tasks for v in subject.vertices), "task")
    text = f"{counted(len(subject.vertices), 'vertex', 'vertices')}, {tasks}"
    return f"{text}; {workload(subject)}" if subject.workload else text


def _size_of_cluster(mix: Mix) -> str:
    hosts = mix.hosts.values()
    if mix.logged or all(map(counts_memory, mix.jobs.values())):
        nodes = counted(sum(host.paid_nodes for host in hosts), "node")
        return f"{nodes} with {number(sum(h.total_memory or 0 for h in hosts) / 1024, 3)} GB in all"
    return counted(sum(host.total_cores or 0 for host in hosts), "core")


def workload(job: Job) -> str:
    match job.workload:
        case Closed(users, think):
            thinking = (
                f" who {'thinks' if users == 1 else 'think'} for {time_unit(think).plain(think)}"
            )
            return counted(users, "user") + (thinking if think else "")
        case Open(rate):
            return f"{rate_unit(rate).plain(rate)} arrive"
        case Once(start):
            return f"once, at {time_unit(start or 1).plain(start)}"
        case None:
            return "one job after another"


def method(run: Prediction, timed: bool = True) -> str:
    """A page's is not `timed`, and leaves the ± to its footer."""
    result = run.result
    took = f" in {number(result.solve_seconds, 2)} s" if timed else ""
    if result.engine == "exact":
        return f"Solved exactly over {counted(result.states or 0, 'state')}{took}."
    if result.engine == "fluid":
        return f"Solved in waves{took}, with every time fixed at its mean."
    noun = "run" if result.deadlock else "timed firing"
    if result.response_time or result.jobs:
        noun = "job"
    intervals = "; ± is a 95 % interval" if timed and _shows_intervals(run) else ""
    return f"Simulated {counted(result.runs or 0, noun)}{took}{intervals}."


def _shows_intervals(run: Prediction) -> bool:
    if (run.result.runs or 0) < 2 or (run.mix and run.mix.logged):
        return False
    times = [own.response_time for own in run.result.jobs.values() or [run.result]]
    return any(not time or time.half_width > 1e-9 * time.mean for time in times)


def verdict(run: Prediction, name: str = "") -> str | None:
    """On the job's deadline, or on that of the class `name`."""
    if not (found := run.verdict(name)):
        return None
    seconds, percentile = found.deadline.seconds, found.deadline.percentile
    text = f"{time_unit(seconds).plain(seconds, 4)} is {'met' if found.met else 'missed'}"
    if percentile or found.probability:
        text += f" at p{percentile:g}" if percentile else " on average"
    if abs(found.time.mean - seconds) < found.time.half_width:
        text += ", but within the interval"
    if found.probability:
        text += f"; {chance(found.probability)} of jobs end in time"
    return text


def chance(probability: Measure) -> str:
    """Never 0 or 100 %, where a simulation has only failed to see an exception."""
    mean, width = probability.mean, probability.half_width
    if width > 0 and mean < 0.0005:
        return f"under {math.ceil(1000 * (mean + width)) / 10:g} %"
    if width > 0 and mean >= 0.9995:
        return f"over {math.floor(1000 * (mean - width)) / 10:g} %"
    return PERCENT.measure(probability)


def outcomes(run: Prediction) -> list[str]:
    """When a mix ends, and which of its deadlines are met."""
    span = run.result.makespan
    ends = [f"All jobs have ended after {time_unit(span.mean).measure(span)}."] if span else []
    return ends + [
        f"The deadline of {name}: {text}."
        for name in run.result.jobs
        if (text := verdict(run, name))
    ]


def task_seconds(result: Result | JobResult) -> dict[str, float]:
    return {
        phase: sum(v.tasks * v.phases[phase].mean for v in result.vertices.values())
        for phase in PHASES
    }


def split_of_time(result: Result | JobResult) -> str:
    seconds = task_seconds(result)
    total = sum(seconds.values()) or 1
    parts = sorted(seconds.items(), key=lambda part: -part[1])
    return ", ".join(
        f"{PERCENT.plain(value / total, 2)} {PHASE_NAMES[phase]}"
        for phase, value in parts
        if value > total * 5e-4
    )

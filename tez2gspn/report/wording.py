"""The sentences that the terminal report and the HTML page share."""

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.metamodels.net import Net
from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.report.figures import PERCENT, counted, number, rate_unit, time_unit
from tez2gspn.report.run import Run
from tez2gspn.solvers.result import Result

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
    "P17": "queue shares",
    "P18": "ordering",
}


def size_of_net(net: Net) -> str:
    return f"{counted(len(net.places), 'place')}, {counted(len(net.transitions), 'transition')}"


def tail(result: Result) -> str:
    r = result.response_time
    if not (r and r.p50 and r.p95 and r.p99 and r.p99 > r.p50):
        return ""
    unit = time_unit(r.mean)
    return f"p50 {unit.plain(r.p50)}, p95 {unit.plain(r.p95)}, p99 {unit.plain(r.p99)}"


def weightiest(result: Result, most: int) -> list[str]:
    """The vertices to show, in rank order: those of the critical path, then the longest."""
    vertices, critical = result.vertices, set(result.critical_path)
    by_weight = sorted(
        vertices, key=lambda n: (n not in critical, vertices[n].start.mean - vertices[n].end.mean)
    )
    shown = set(by_weight[:most])
    return [name for name in vertices if name in shown]


def size_of(job: Job) -> str:
    tasks = counted(sum(v.tasks for v in job.vertices), "task")
    text = f"{counted(len(job.vertices), 'vertex', 'vertices')}, {tasks}"
    if isinstance(job.workload, Closed):
        think = time_unit(job.workload.think or 1).plain(job.workload.think)
        return f"{text}; {counted(job.workload.users, 'user')} who think for {think}"
    if isinstance(job.workload, Open):
        return f"{text}; {rate_unit(job.workload.rate).plain(job.workload.rate)} arrive"
    return text


def method(run: Run, timed: bool = True) -> str:
    result = run.result
    took = f" in {number(result.solve_seconds, 2)} s" if timed else ""
    if result.engine == "exact":
        return f"Solved exactly over {counted(result.states or 0, 'state')}{took}."
    if result.engine == "fluid":
        return f"Solved in waves{took}, with every time fixed at its mean."
    noun = "job" if result.response_time else "run" if result.deadlock else "timed firing"
    intervals = "; ± is a 95 % interval" if (result.runs or 0) > 1 else ""
    return f"Simulated {counted(result.runs or 0, noun)}{took}{intervals}."


def verdict(run: Run) -> str | None:
    response = run.result.response_time
    if run.meets_deadline is None or not (run.job and run.job.deadline and response):
        return None
    close = abs(response.mean - run.job.deadline) < response.half_width
    text = f"{time_unit(run.job.deadline).plain(run.job.deadline, 4)} is "
    return text + ("met" if run.meets_deadline else "missed") + ", but within the interval" * close


def task_seconds(result: Result) -> dict[str, float]:
    return {
        phase: sum(v.tasks * v.phases[phase].mean for v in result.vertices.values())
        for phase in PHASES
    }


def split_of_time(result: Result) -> str:
    seconds = task_seconds(result)
    total = sum(seconds.values()) or 1
    parts = sorted(seconds.items(), key=lambda part: -part[1])
    return ", ".join(
        f"{PERCENT.plain(value / total, 2)} {PHASE_NAMES[phase]}"
        for phase, value in parts
        if value > total * 5e-4
    )


def path_of(result: Result) -> str:
    path = list(result.critical_path)
    if len(path) > 8:
        path[4:-3] = [f"({len(path) - 7} more)"]
    return " > ".join(path)

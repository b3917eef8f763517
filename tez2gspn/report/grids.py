"""The tables of a run, as text that the terminal and the page both show."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.measures import PHASES
from tez2gspn.questions.prediction import Prediction
from tez2gspn.report import wording
from tez2gspn.report.document import Table
from tez2gspn.solvers.result import JobResult, Measure, Result
from tez2gspn.support.figures import PERCENT, PLAIN, Unit, part_of, rate_unit, time_unit

_Row = TypeVar("_Row")


def _grid(
    heading: str, rows: Mapping[str, _Row], columns: Mapping[str, Callable[[_Row], str | None]]
) -> Table:
    """A column that is empty all the way down is left out."""
    cells = {name: [cell(row) or "" for row in rows.values()] for name, cell in columns.items()}
    cells = {heading: list(rows)} | {name: column for name, column in cells.items() if any(column)}
    return Table(list(cells), [list(row) for row in zip(*cells.values(), strict=True)])


def _share(measure: Measure | None) -> str | None:
    return PERCENT.measure(measure) if measure else None


def _mean(unit: Unit, measure: Measure | None, digits: int) -> str | None:
    return unit.plain(measure.mean, digits) if measure else None


def times(result: Result) -> Table:
    """How long the jobs of each class take."""

    def time(job: JobResult, seconds: float | None) -> str | None:
        return None if seconds is None else part_of(seconds, job.response_time.mean)

    def tail(name: str) -> Callable[[JobResult], str | None]:
        return lambda job: time(job, getattr(job.response_time, name)) if varies else None

    varies = any(wording.tail(job) for job in result.jobs.values())
    columns: dict[str, Callable[[JobResult], str | None]] = {
        "Response time": lambda job: time_unit(job.response_time.mean).measure(job.response_time),
        **{name: tail(name) for name in ("p50", "p95", "p99")},
        "Queueing": lambda job: time(job, job.queueing_time.mean),
        "Alone": lambda job: time(job, job.alone.mean) if job.alone else None,
        "Slowdown": lambda job: f"{job.slowdown.mean:,.1f}x" if job.slowdown else None,
    }
    return _grid("Job", result.jobs, columns)


def loads(run: Prediction) -> Table:
    """What each class asks of the cluster, and what it gets."""
    jobs, classes = run.result.jobs, run.mix.jobs if run.mix else {}
    rate = rate_unit(min(job.throughput.mean for job in jobs.values()))
    repeats = not run.result.makespan
    columns: dict[str, Callable[[str], str | None]] = {
        "Queue": lambda name: classes[name].queue if classes else None,
        "Workload": lambda name: wording.workload(classes[name]) if classes else None,
        "Throughput": lambda name: rate.plain(jobs[name].throughput.mean) if repeats else None,
        "Of the cluster": lambda name: _mean(PERCENT, jobs[name].utilization, 2),
        "Cost a job": lambda name: _mean(PLAIN, run.cost(name), 3),
    }
    table = _grid("Job", {name: name for name in jobs}, columns)
    return replace(table, left=(0, 1, 2) if run.mix else (0,))


def queues(run: Prediction) -> Table:
    columns: dict[str, Callable[[str], str | None]] = {
        "Utilization": lambda name: _share(run.result.queues[name].utilization)
    }
    if run.mix:
        queue = {queue.name: queue for queue in run.mix.in_use}
        columns |= {
            "Capacity": lambda name: PERCENT.plain(float(queue[name].capacity or 0) / 100),
            "Maximum": lambda name: PERCENT.plain(float(queue[name].maximum) / 100),
            "For one job": lambda name: _below(queue[name].job_maximum, queue[name]),
            "For one user": lambda name: _for_one_user(queue[name]),
            "Ordering": lambda name: queue[name].ordering,
            "Jobs at once": lambda name: f"{queue[name].jobs:,}",
        }
    return _grid("Queue", {name: name for name in run.result.queues}, columns)


def _for_one_user(queue: Queue) -> str | None:
    share = (queue.user_limit_factor or 0) * (queue.capacity or 0)
    return _below(share, queue) if share > 0 else None


def _below(percent: Fraction | int, queue: Queue) -> str | None:
    return PERCENT.plain(float(percent) / 100) if percent < queue.maximum else None


def hosts(result: Result, most: int) -> Table:
    """Of too many hosts, the fullest."""
    shown = list(result.hosts.items())
    if len(shown) > most:
        shown = sorted(shown, key=lambda host: -host[1].utilization.mean)[:most]
    return _grid(
        "Host",
        dict(shown),
        {
            "Utilization": lambda host: _share(host.utilization),
            "Busy": lambda host: _share(host.busy),
            "Memory": lambda host: _share(host.memory),
        },
    )


def vertices(result: Result | JobResult, most: int) -> Table:
    """Each vertex's start and end, and the time that one task spends in each phase."""
    end = max(v.end.mean for v in result.vertices.values())
    seconds = wording.task_seconds(result)
    phases = [phase for phase in PHASES if seconds[phase] > 1e-9 * sum(seconds.values())]
    rows = []
    for name in wording.weightiest(result, most):
        v = result.vertices[name]
        times = v.start, v.end, *(v.phases[phase] for phase in phases)
        rows.append([name, f"{v.tasks:,}", *(part_of(time.mean, end) for time in times)])
    headings = ["Vertex, by rank", "Tasks", "Start", "End", *map(str.capitalize, phases)]
    critical = [number for number, row in enumerate(rows) if row[0] in result.critical_path]
    return Table(headings, rows, marked=critical)

"""What the table, the CSV file and the charts of a sweep keep of each point."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tez2gspn.loading.mix import MixSetup
from tez2gspn.questions.costs import core_seconds
from tez2gspn.questions.study import Point, Study, results_of
from tez2gspn.questions.sweep.points import Outcome
from tez2gspn.solvers.options import TimeRanOut

_OF_A_JOB = ("response_time", "half_width", "p50", "p95", "p99", "throughput")


@dataclass(frozen=True)
class Row:
    """`ended_after` is the time limit, where that and not the precision ended the simulation."""

    point: Point
    figures: Mapping[str, float] = field(default_factory=dict)
    error: str = ""
    ended_after: float | None = None

    def time(self, name: str = "") -> float:
        """The response time, in a mix that of the class `name`."""
        return self.figures[column("response_time", name)]

    @property
    def cost(self) -> float:
        return self.figures.get("cost", self.figures.get("core_seconds", 0))


def column(figure: str, owner: str) -> str:
    """The name of a figure of a class, a host or a queue."""
    return f"{figure} {owner}" if owner else figure


def columns(study: Study) -> list[str]:
    """The names that a row's figures can have."""
    setup = study.setup
    cost = ["core_seconds", "runs"] if study.price is None else ["core_seconds", "cost", "runs"]
    hosts = dict.fromkeys(h for m in setup.classes.values() for h in m.model.host_of.values())
    if not isinstance(setup, MixSetup):
        return [*_OF_A_JOB, *(column("utilization", host) for host in hosts), *cost]
    queues = (f"queue.{name}" for name in setup.queues_in_use(study.settings))
    return [
        *(column(f, name) for name in study.classes for f in (*_OF_A_JOB, "queueing_time")),
        *(column("utilization", owner) for owner in (*hosts, *queues)),
        *("makespan", *cost),
    ]


def row_of(study: Study, outcome: Outcome) -> Row:
    subject, result = outcome.subject, outcome.result
    if not (subject and result):
        return Row(outcome.point, error=outcome.error)
    figures: dict[str, float | None] = {}
    for name, own in results_of(result).items():
        time, rate = own.response_time, own.throughput
        assert time
        assert rate
        values = time.mean, time.half_width, time.p50, time.p95, time.p99, rate.mean
        figures |= {column(f, name): value for f, value in zip(_OF_A_JOB, values, strict=True)}
    for name, job in result.jobs.items():
        figures[column("queueing_time", name)] = job.queueing_time.mean
    for name, host in result.hosts.items():
        figures[column("utilization", name)] = host.utilization.mean
    for name, queue in result.queues.items():
        figures[column("utilization", f"queue.{name}")] = queue.utilization.mean
    figures |= {
        "makespan": result.makespan.mean if result.makespan else None,
        "core_seconds": core_seconds(subject, result),
        "cost": study.cost(subject, result) if study.price else None,
        "runs": result.runs,
    }
    is_cut = any(isinstance(warning, TimeRanOut) for warning in result.warnings)
    known = {name: value for name, value in figures.items() if value is not None}
    return Row(outcome.point, known, ended_after=study.options.max_seconds if is_cut else None)


def best(rows: Iterable[Row], name: str = "", slack: float = 1e-9) -> Row | None:
    """The cheapest of the points that are within `slack` of the fastest, for the class `name`."""
    solved = [row for row in rows if row.figures]
    fastest = min((row.time(name) for row in solved), default=0.0)
    near = (row for row in solved if row.time(name) <= fastest * (1 + slack))
    return min(near, key=lambda row: (row.cost, row.time(name)), default=None)


def excess(row: Row, fastest: Mapping[str, Row]) -> float:
    """By what share the class that fares worst is slower here than at its fastest."""
    if not row.figures:
        return math.inf
    return max(row.time(name) / own.time(name) for name, own in fastest.items()) - 1


def balanced(rows: Iterable[Row], fastest: Mapping[str, Row]) -> Row | None:
    """The point with the least excess, and of several the cheapest."""
    solved = (row for row in rows if row.figures)
    return min(solved, key=lambda row: (round(excess(row, fastest), 9), row.cost), default=None)

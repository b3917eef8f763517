"""Solves every point of a grid."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from time import perf_counter

from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.options import Options, Progress, cores
from tez2gspn.solvers.result import Result
from tez2gspn.studies.study import Point, Study, core_seconds
from tez2gspn.support.errors import Tez2GspnError
from tez2gspn.transforms.from_uml.to_job import MissingValuesError

_WORTH_A_POOL = 0.5  # seconds of work


@dataclass(frozen=True)
class Outcome:
    """A point with its job and result, or with the reason that it has none."""

    point: Point
    job: Job | None = None
    result: Result | None = None
    error: str = ""


@dataclass(frozen=True)
class Row:
    """What the table, the CSV file and the charts keep of a point."""

    point: Point
    figures: Mapping[str, float] = field(default_factory=dict)
    error: str = ""

    @property
    def time(self) -> float:
        return self.figures["response_time"]


def solve_points(
    study: Study,
    points: list[Point],
    scheduler: str | None,
    watch: Callable[[], AbstractContextManager[Progress]],
) -> Generator[Outcome, None, None]:
    """Outcomes in order. The first points are solved here, which tells if a pool is worth it.

    `watch` opens a progress display. None is open while the pool forks.
    """
    from tez2gspn.studies import workers

    todo, done, count = iter(points), 0, study.options.threads or cores()

    def shown(outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
        nonlocal done
        for outcome in outcomes:
            done += 1
            progress(f"{done:,} of {len(points):,} points", done / len(points))
            yield outcome

    with watch() as progress:
        here = partial(_solve_point, study, replace(study.options, progress=progress))
        yield from shown(map(here, islice(todo, 0 if scheduler else 1)))  # this loads the engine
        here, began = partial(_solve_point, study, study.options), perf_counter()
        while not scheduler and done < len(points):
            yield from shown(map(here, islice(todo, 1)))
            left = len(points) - done
            if 1 < count <= left and (perf_counter() - began) / (done - 1) * left > _WORTH_A_POOL:
                break
    if done < len(points):
        there = partial(_solve_point, study, replace(study.options, threads=1))
        pool = workers.cluster(scheduler) if scheduler else workers.local(count)
        with pool as team, watch() as progress:
            yield from shown(team.map(there, todo))


def _solve_point(study: Study, options: Options, point: Point) -> Outcome:
    try:
        job = study.job(point)
        result = study.solve(job, options)
    except MissingValuesError:
        raise  # it would be the same at every point
    except Tez2GspnError as error:
        return Outcome(point, error=" | ".join(error.args))
    return Outcome(point, job, replace(result, _histogram=None))


def columns(study: Study) -> list[str]:
    """The names that a row's figures can have."""
    hosts = dict.fromkeys(study.loaded.model.host_of.values())
    return [
        *("response_time", "half_width", "p50", "p95", "p99", "throughput"),
        *(f"utilization {host}" for host in hosts),
        *("core_seconds", "runs"),
    ]


def row_of(outcome: Outcome) -> Row:
    job, result = outcome.job, outcome.result
    if not (job and result and result.response_time and result.throughput):
        return Row(outcome.point, error=outcome.error)
    response = result.response_time
    figures = {
        "response_time": response.mean,
        "half_width": response.half_width,
        "p50": response.p50,
        "p95": response.p95,
        "p99": response.p99,
        "throughput": result.throughput.mean,
        **{f"utilization {name}": host.utilization.mean for name, host in result.hosts.items()},
        "core_seconds": core_seconds(job, result),
        "runs": result.runs,
    }
    return Row(outcome.point, {name: x for name, x in figures.items() if x is not None})


def best(rows: Iterable[Row], slack: float = 1e-9) -> Row | None:
    """The cheapest of the points that are within `slack` of the fastest."""
    solved = [row for row in rows if row.figures]
    fastest = min((row.time for row in solved), default=0.0)
    near = (row for row in solved if row.time <= fastest * (1 + slack))
    return min(near, key=lambda row: (row.figures.get("core_seconds", 0), row.time), default=None)

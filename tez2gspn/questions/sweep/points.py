"""Solves every point of a grid."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from time import perf_counter

from tez2gspn.loading.request import Watch
from tez2gspn.questions.study import Point, Study, Subject
from tez2gspn.solvers.options import Options, cores
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import SPELLING, Spelling, Tez2GspnError
from tez2gspn.transforms.from_uml.to_job import MissingValuesError

_WORTH_A_POOL = 0.5  # seconds of work


@dataclass(frozen=True)
class Outcome:
    """A point with what was solved there and its result, or with the reason that it has none."""

    point: Point
    subject: Subject | None = None
    result: Result | None = None
    error: str = ""


def solve_points(
    study: Study,
    points: list[Point],
    scheduler: str | None,
    watch: Watch,
    may_spawn: bool,
) -> Generator[Outcome, None, None]:
    """Outcomes in order. The first points are solved here, which tells if a pool is worth it.

    A process that is spawned runs the main program again, which only some programs allow. No
    display of progress is open while a pool forks.
    """
    from tez2gspn.questions.sweep import workers

    todo, done, count = iter(points), 0, study.options.threads or cores()
    solving = partial(_solve_point, study, SPELLING.get())

    def shown(outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
        nonlocal done
        for outcome in outcomes:
            done += 1
            progress(f"{done:,} of {len(points):,} points", done / len(points))
            yield outcome

    with watch() as progress:
        here = partial(solving, replace(study.options, progress=progress))
        yield from shown(map(here, islice(todo, 0 if scheduler else 1)))  # this loads the engine
        here, began = partial(solving, study.options), perf_counter()
        while not scheduler and done < len(points):
            yield from shown(map(here, islice(todo, 1)))
            left = len(points) - done
            if 1 < count <= left and (perf_counter() - began) / (done - 1) * left > _WORTH_A_POOL:
                break
    if done < len(points):
        there = partial(solving, replace(study.options, threads=1))
        pool = (
            workers.cluster(scheduler)
            if scheduler
            else workers.local(count, may_spawn, workers.go_on())
        )
        with pool as team, watch() as progress:
            yield from shown(team.map(there, todo))


def _solve_point(study: Study, spelling: Spelling, options: Options, point: Point) -> Outcome:
    SPELLING.set(spelling)  # a worker has its own
    try:
        subject = study.subject(point)
        result = study.solve(subject, options)
    except MissingValuesError:
        raise  # it would be the same at every point
    except Tez2GspnError as error:
        return Outcome(point, error=" | ".join(error.args))
    jobs = {name: replace(job, _histogram=None) for name, job in result.jobs.items()}
    return Outcome(point, subject, replace(result, jobs=jobs, _histogram=None))

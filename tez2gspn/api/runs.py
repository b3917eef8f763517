"""The public functions that solve: once, over a grid of values, or until a deadline is met."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tez2gspn.api.asking import ask
from tez2gspn.api.models import OF_LOADING
from tez2gspn.api.nets import problem_of
from tez2gspn.loading import arguments
from tez2gspn.loading.arguments import Deadlines, File, Files, Time, Values
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, jobs_of
from tez2gspn.metamodels.net import Net
from tez2gspn.questions.axes import Vary
from tez2gspn.questions.prediction import predict
from tez2gspn.questions.sizing import answer as sizings
from tez2gspn.questions.sizing.answer import Sizing
from tez2gspn.questions.sweep import answer as sweeps
from tez2gspn.questions.sweep.answer import Sweep
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import NOWHERE, Tez2GspnError

_OF_STUDIES = (
    *OF_LOADING,
    *("engine", "precision", "runs", "max_seconds", "seed", "threads", "max_states", "unfold"),
    *("price", "html", "progress"),
)


def solve(
    subject: Job | Mix | Net,
    engine: str | None = None,
    *,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time = Options.max_seconds,
    seed: int | None = None,
    threads: int | None = None,
    max_states: int = Options.max_states,
    unfold: bool = False,
    deadline: Deadlines | None = None,
    price: float | None = None,
    html: File | None = None,
) -> Result:
    """Predict the measures of a job or a mix, or those of each place and transition of a net.

    Args:
        subject: A `Job`, a `Mix` or a `Net`.
        engine: "sim", "exact" or, for a job, "fluid". The default is "sim", except that another
            tool's net with few states is solved exactly unless `precision`, `runs` or `seed` is
            given.
        precision: Simulate until the 95 % interval is within this share of the mean; 0.01 by
            default.
        runs: Simulate this many jobs instead.
        max_seconds: End the solving after this long.
        seed: The same seed gives the same numbers; 1 by default.
        threads: The number of cores to work on; all by default.
        max_states: The most states that the exact engine explores.
        unfold: As for `transform`.
        deadline: A time, or in a mix a time for each class by name. The result's `on_time` is
            then the chance of meeting it.
        price: What one node costs for an hour. The result's `cost` is then that of one job.
        html: Write the report of a job or a mix to this file.
    """
    problem, files = problem_of(subject, unfold), []
    if not isinstance(subject, Net):
        files = [
            Path(f) for each in (subject, *jobs_of(subject).values()) if (f := each.source.file)
        ]
    elif html is not None:
        raise subject.source.error("a net has no HTML report", "solve the job or the mix")
    request = Request.of_call(files, locals())
    run = ask(lambda asked: predict(problem, subject.source.file, asked), request)
    return replace(run.result, notes=tuple(run.notes))


def sweep(
    path: Files,
    vary: Vary | None = None,
    values: Values | None = None,
    *,
    points: File | None = None,
    csv: File | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Sweep:
    """Solve a model at every point of a range or a grid. A point that cannot run says why.

    Args:
        path: A model or a log, as for `load`. With `together=True` it may be a list.
        vary: The values to try, by name: a list, a `range`, or a text such as "1:64:x2". A name is
            one that `values` takes, or "users", "think", "arrival_rate" or "cv". By default, the
            ranges that the model declares.
        values: The values of other variables, as for `load`.
        points: A CSV file with a row for each case to solve, and a column for each name.
        csv: Write each row to this file as it comes.
        resume: Keep the points that the `csv` file already has.
        scheduler: The address of a Dask scheduler to solve on.
        **options: `params`, `scenario`, `cv`, `with_am`, `users`, `think`, `arrival_rate`,
            `together`, `replay`, `queues`, `dag` and `partial`, as for `load`. `engine`,
            `precision`, `runs`, `max_seconds`, `seed`, `threads`, `max_states`, `unfold`, `price`
            and `html`, as for `solve`.
    """
    request, file = _request(path, values, options), arguments.as_file(csv, "csv")
    resume, table = arguments.as_flag(resume, "resume"), arguments.as_file(points, "points")
    scheduler = arguments.as_text(scheduler, "scheduler")

    def require_a_point(swept: Sweep) -> None:
        if not swept.best:
            raise Tez2GspnError(NOWHERE.says("no point could run"), swept.points[-1].error)

    question = partial(
        sweeps.sweep, vary=vary, csv=file, resume=resume, scheduler=scheduler, points=table
    )
    return ask(question, request, require_a_point)


def size(
    path: Files,
    vary: Vary | None = None,
    values: Values | None = None,
    *,
    deadline: Deadlines | None = None,
    percentile: float | None = None,
    largest: bool = False,
    **options: Any,
) -> Sizing:
    """Find the smallest value that meets a deadline, or the cheapest setting of several variables.

    Args:
        path, vary, values, **options: As for `sweep`.
        deadline: The time to stay within, or in a mix a time for each class by name. By default,
            the model's own.
        percentile: Hold this percentile, such as 95, to the deadline, and not the mean.
        largest: Find the largest value, as for users and arrival rates.
    """
    if "csv" in options:
        raise NOWHERE.error("a sizing writes no csv", "use its rows()")
    request = _request(path, values, options, deadline)
    largest = arguments.as_flag(largest, "largest")
    return ask(lambda asked: sizings.size(asked, vary, percentile, largest), request)


def _request(
    path: Files, values: Values | None, options: dict[str, Any], deadline: Deadlines | None = None
) -> Request:
    arguments.require_among(options, _OF_STUDIES)
    return Request.of(arguments.as_paths(path), values, deadline=deadline, **options)

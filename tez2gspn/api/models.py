"""The public functions on models: reading, checking and writing them."""

import os
from dataclasses import dataclass
from typing import Any, Literal, overload

from tez2gspn.loading import arguments
from tez2gspn.loading.arguments import Dags, File, Files, Rate, Time, Values
from tez2gspn.loading.opening import open_setup
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.questions.parameters import parameter_file
from tez2gspn.solvers.engines import Problem
from tez2gspn.support.errors import Source, Tez2GspnError, option
from tez2gspn.support.files import write_whole


@overload
def load(
    path: Files, values: Values | None = None, *, together: Literal[True], **options: Any
) -> Mix: ...
@overload
def load(
    path: Files, values: Values | None = None, *, replay: Literal[True], **options: Any
) -> Mix: ...
@overload
def load(
    path: File, values: Values | None = None, *, together: Literal[False] = False, **options: Any
) -> Job: ...
def load(  # type: ignore[misc]
    path: Files,
    values: Values | None = None,
    *,
    params: File | None = None,
    scenario: str | None = None,
    cv: float | None = None,
    with_am: bool = False,
    users: int | None = None,
    think: Time | None = None,
    arrival_rate: Rate | None = None,
    together: bool = False,
    replay: bool = False,
    queues: Files | None = None,
    dag: Dags | None = None,
    partial: bool = False,
    names: bool = False,
) -> Job | Mix:
    """Read a model as a `Job`, or with `together` several as a `Mix`.

    Args:
        path: A `.uml` file, a folder that holds one, or the logs of one job.
            With `together` it may be a list.
        values: Values of variables by name, and of tags as "ELEMENT.TAG". A mix also takes
            "JOB.NAME" and "queue.QUEUE.NAME".
        params: A TOML file of values. `values` win over it.
        scenario: The activity to read, where a file has several.
        cv: Give all times this coefficient of variation: 0 is fixed, and 1 exponential.
        with_am: Model the application master, which holds a container.
        users: The number of users who each submit a job and wait for it.
        think: A user's mean time between jobs, in seconds or as a text such as "3min".
        arrival_rate: Poisson arrivals, in jobs a second or as a text such as "18/h".
        together: Make each activity a class of jobs, and run them all on one cluster.
        replay: Make a mix of logs, in which each run is submitted when it really was.
        queues: YARN's capacity-scheduler.xml, or a list of that and its yarn-site.xml.
        dag, partial, names: For logs, as for `import_log`.
    """
    return _subject(Request.of_call(arguments.as_paths(path), locals()))


OF_LOADING = tuple(load.__kwdefaults__ or ())


@dataclass(frozen=True)
class Check:
    """Every problem of a model. It is true where there is no error, so that the model can run."""

    errors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return not self.errors


def check(
    path: Files, values: Values | None = None, *, unfold: bool = False, **options: Any
) -> Check:
    """List a model's `errors` and `warnings`, without solving it. The answer is true if it can run.

    Args:
        path, values, **options: As for `load`.
        unfold: As for `transform`.
    """
    arguments.require_among(options, OF_LOADING)
    request = Request.of(arguments.as_paths(path), values, unfold=unfold, **options)
    try:
        subject = _subject(request)
        Problem(subject, request.unfold).net  # noqa: B018 - making it finds what is above a limit
    except Tez2GspnError as error:
        return Check(error.args)
    return Check((), subject.warnings)


def params(
    path: Files,
    *,
    scenario: str | None = None,
    together: bool = False,
    queues: Files | None = None,
    dag: Dags | None = None,
    partial: bool = False,
    names: bool = False,
) -> str:
    """A model's variables, as the text of a TOML file to fill in.

    Args:
        path, scenario, together, queues, dag, partial, names: As for `load`.
    """
    return parameter_file(Request.of_call(arguments.as_paths(path), locals()))


def save(job: Job, path: File, *, force: bool = False) -> tuple[str, ...]:
    """Write a job as a Papyrus project, and return any warnings.

    The model has a variable for each host's size, such as `cores`, and `NAME_tasks` for each
    vertex's tasks.

    Args:
        job: The job.
        path: The `.uml` file. Its diagrams and the profile are written beside it.
        force: Replace a model that exists.
    """
    from tez2gspn.transforms.to_uml import from_job, project

    if not isinstance(job, Job):
        raise arguments.wrong("job", type(job).__name__, "give a Job; save a mix job by job")
    path, force = arguments.as_path(path), arguments.as_flag(force, "force")
    if path.suffix.lower() != ".uml" or path.name.lower().endswith(".profile.uml"):
        raise Source(str(path)).error("this is no name for a model", "give one such as job.uml")
    files = project.project_files(from_job.sketch_of(job), path)
    for taken in (file for file in files if os.path.lexists(file) and not force):
        remedy = f"add {option('force', True)}, or choose another path"
        raise Source(str(taken)).error("the file exists", remedy)
    write_whole(files | project.profile_beside(path))
    warnings = from_job.omissions(job)
    if os.path.exists(beside := path.with_suffix(".params.toml")):
        fault = "its values will be read with the model, and win over the job's"
        warnings += (Source(str(beside)).says(fault, "remove it if that is not meant"),)
    return warnings


def _subject(request: Request) -> Job | Mix:
    settings, setup = request.settings, open_setup(request)
    setup.require_known(setup.untagged(settings))
    return setup.trusted(settings, request.overrides)

"""Model files: reading, checking and writing them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, overload

from tez2gspn.api import arguments
from tez2gspn.api.arguments import File, Files, Time, Values
from tez2gspn.api.inputs import Reading, case_of, refuse_mistaken_settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.report import parameters
from tez2gspn.solvers.engines import Problem
from tez2gspn.studies.loading import Loaded, open_model
from tez2gspn.studies.mixes.loading import LoadedMix, open_mix, require_once
from tez2gspn.support.errors import NOWHERE, Source, Tez2GspnError, option
from tez2gspn.support.files import write_whole


@overload
def load(
    path: Files, values: Values | None = None, *, together: Literal[True], **options: Any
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
    arrival_rate: float | None = None,
    together: bool = False,
    queues: File | None = None,
) -> Job | Mix:
    """Read a model as a `Job`, or with `together` several as a `Mix`.

    Args:
        path: A `.uml` file, or a folder that holds one. With `together` it may be a list.
        values: Values of variables, by name. A mix also takes "CLASS.NAME" and "queue.QUEUE.NAME".
        params: A TOML file of values. `values` win over it.
        scenario: The activity to read, where a file has several.
        cv: Give all times this coefficient of variation: 0 is fixed, and 1 exponential.
        with_am: Model the application master, which holds a container.
        users: The number of users who each submit a job and wait for it.
        think: A user's mean time between jobs, in seconds or as a text such as "3min".
        arrival_rate: Poisson arrivals, in jobs a second.
        together: Make each activity a class of jobs, and run them all on one cluster.
        queues: YARN's capacity-scheduler.xml, with the queues of that cluster.
    """
    reading = Reading.of(
        values, params, scenario, cv, with_am, users, think, arrival_rate, together, queues
    )
    return _subject(paths_of(path, reading), reading)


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
    for name in options.keys() - load.__kwdefaults__.keys():  # type: ignore[union-attr]
        raise NOWHERE.error(f"check has no argument {name}", "see those of load")
    reading, unfold = Reading.of(values, **options), arguments.as_flag(unfold, "unfold")
    paths = paths_of(path, reading)
    try:
        subject = _subject(paths, reading)
        Problem(subject, unfold).net  # noqa: B018 - making it finds what is above a limit
    except Tez2GspnError as error:
        return Check(error.args)
    return Check((), subject.warnings)


def params(
    path: Files, *, scenario: str | None = None, together: bool = False, queues: File | None = None
) -> str:
    """A model's variables, as the text of a TOML file to fill in.

    Args:
        path, scenario, together, queues: As for `load`.
    """
    reading = Reading.of(scenario=scenario, together=together, queues=queues)
    lines = parameters.template(opened_of(paths_of(path, reading), reading))
    return "".join(f"{line}\n" for line in lines)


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


def paths_of(path: Files, reading: Reading) -> list[Path]:
    paths = arguments.as_paths(path)
    if len(paths) > 1 and not reading.together:
        remedy = f"name one, or add {option('together', True)} to run them side by side"
        raise NOWHERE.error(f"{len(paths)} models are given", remedy)
    return paths


def opened_of(paths: list[Path], reading: Reading) -> Loaded | LoadedMix:
    if reading.together:
        require_once(paths)
        return open_mix(paths, reading.scenario, reading.queues)
    return open_model(paths[0], reading.scenario)


def _subject(paths: list[Path], reading: Reading) -> Job | Mix:
    opened = opened_of(paths, reading)
    if isinstance(opened, Loaded):
        refuse_mistaken_settings(reading.settings, [opened.model])
    opened.require_known(reading.settings)
    case = case_of(opened, reading, opened.path)
    subject, notes = case.model, {name: trust.notes for name, trust in case.trusted.items()}
    if not notes:
        return subject
    if isinstance(subject, Job):
        return replace(subject, notes=notes[""])
    jobs = {name: replace(job, notes=notes.get(name, ())) for name, job in subject.jobs.items()}
    return Mix(jobs, subject.queues, subject.warnings, subject.source)

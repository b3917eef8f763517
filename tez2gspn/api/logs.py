"""From the logs of real runs to models."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tez2gspn.api.arguments import (
    File,
    Files,
    Time,
    as_flag,
    as_options,
    as_path,
    as_paths,
    as_text,
)
from tez2gspn.history.importing import Imported, import_jobs, import_logs
from tez2gspn.history.readers.reading import source_of
from tez2gspn.history.readers.recognizing import looks_like_a_log
from tez2gspn.report import comparison
from tez2gspn.report.imports import Import, ImportedModel
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options, Progress
from tez2gspn.support.errors import Problems, Source, Tez2GspnError, option
from tez2gspn.support.files import Outputs, write_whole
from tez2gspn.support.names import Names, identifier, printable
from tez2gspn.transforms.from_uml.to_job import Overrides, to_job
from tez2gspn.transforms.to_uml.project import model_of, profile_beside, project_files


def import_log(
    logs: Files,
    output: File = "model.uml",
    *,
    dag: str | int | Iterable[str | int] | None = None,
    name: str | None = None,
    partial: bool = False,
    force: bool = False,
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Import:
    """Write a model of each job in these logs, and simulate it to compare it with its runs.

    Args:
        logs: Files, folders or archives, or "-" for standard input.
        output: A path that ends in .uml gets one model of all the runs. A folder gets a model for
            each distinct job.
        dag: The runs to take, each by its id or its last number; all by default.
        name: The models' title; the id of each one's first run by default.
        partial: Accept what ended of a truncated or failed run.
        force: Replace models that exist.
        html: Write a report that holds each model against its run to this file.
        precision, runs, max_seconds, seed, threads: As for `solve`.
        progress: Called with a text, and the share that is done or None.
    """
    options = as_options(precision, runs, max_seconds, seed, threads, progress=progress)
    paths, target, wanted = as_paths(logs, "logs"), as_path(output, "output"), as_dags(dag)
    partial, force = as_flag(partial, "partial"), as_flag(force, "force")
    title, problems = printable(" ".join((as_text(name, "name") or "").split())), Problems()
    outputs = Outputs(paths)
    page = None if html is None else outputs.claim(_no_log(as_path(html, "html")))
    options.progress("reading the log", None)
    if is_folder(output):
        jobs = _placed(import_jobs(paths, wanted, partial, problems), target, title)
    else:
        _require_free([target], force)  # before a long log is read
        or_else = f"get a model for each job with {option('output', 'FOLDER/')}"
        jobs = {target: _titled(import_logs(paths, wanted, partial, or_else), title)}
    _require_free(jobs, force)
    _write(jobs, outputs)
    models: list[ImportedModel] = []
    failures = Problems()
    for path, imported in jobs.items():
        options.progress(f"simulating {path}", len(models) / len(jobs))
        with failures.noted():
            models.append(_simulated(imported, path, options))
    if not models:
        raise Tez2GspnError(*problems.warnings, *failures.errors)
    own = (warning for model in models for warning in model.warnings)
    done = Import(tuple(models), (*problems.warnings, *failures.errors, *own))
    if page:
        from tez2gspn.api.log_pages import write_import  # it loads matplotlib

        write_import(page, done, options)
    return done


def as_dags(dags: object) -> list[str]:
    """The ids or numbers of the runs that are picked."""
    given = dags if isinstance(dags, Iterable) and not isinstance(dags, str) else [dags]
    return [] if dags is None else [str(dag).strip() for dag in given]


def is_folder(output: File) -> bool:
    """Whether the output is a folder for many models, and not one model."""
    suffix = Path(output).suffix.lower()
    if os.fspath(output).endswith(("/", os.sep)) or os.path.isdir(output) or not suffix:
        return True
    if suffix != ".uml":
        fault = "the model's name must end in .uml"
        raise Source(os.fspath(output)).error(fault, "or, for a folder of models, in /")
    return False


def _titled(imported: Imported, title: str) -> Imported:
    return replace(imported, sketch=replace(imported.sketch, name=title)) if title else imported


def _placed(jobs: Sequence[Imported], folder: Path, title: str) -> dict[Path, Imported]:
    """Each job's file is called as its title, which is its first run's id unless one is given."""
    titles = Names(numbered="{} {}")
    stems, placed = Names(), {}
    for job in jobs:
        own = titles.unique(title or job.sketch.name)
        placed[folder / f"{stems.unique(identifier(own))}.uml"] = _titled(job, own)
    return placed


def _require_free(models: Iterable[Path], force: bool) -> None:
    for model in models:
        for path in model, model.with_suffix(".notation"), model.with_suffix(".di"):
            if os.path.exists(_no_log(path)) and not force:
                remedy = f"add {option('force', True)}, or choose another {option('output')}"
                raise Source(str(path)).error("the file exists", remedy)


def _no_log(output: Path) -> Path:
    """A log in a folder that is read is an input too, and may be the only copy."""
    if os.path.isfile(output) and looks_like_a_log(output):
        raise source_of(output).error("this is a log, and is not replaced", "choose another path")
    return output


def _write(jobs: dict[Path, Imported], outputs: Outputs) -> None:
    files: dict[Path, bytes] = {}
    for path, imported in jobs.items():
        files |= project_files(imported.sketch, path) | profile_beside(path)
    for path in files:
        if not os.path.exists(path):  # one that exists is replaced by force, and is not the page
            outputs.claim(path)
    write_whole(files)


def _simulated(imported: Imported, path: Path, options: Options) -> ImportedModel:
    job = to_job(model_of(imported.sketch, str(path)), {}, Overrides())
    result = solve(Problem(job), "sim", options)
    if error := comparison.fit_error(imported, result):  # so that every later report tells of it
        sketch = imported.sketch
        assert sketch.origin
        context = [*sketch.context, f"in$fit_error={error:.2f}"]
        origin = replace(sketch.origin, fit_error="fit_error")
        write_whole(project_files(replace(sketch, context=context, origin=origin), path))
    mismatches = comparison.mismatches(imported, result, path)
    warnings = *imported.warnings, *result.warnings, *mismatches
    return ImportedModel(path, job, result, warnings, imported)

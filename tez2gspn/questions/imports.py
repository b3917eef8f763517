"""An import: from the logs of real runs to model files, each held against its runs."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tez2gspn.history import importing
from tez2gspn.history.importing import Imported
from tez2gspn.loading.arguments import File, as_path
from tez2gspn.loading.logs import mismatches, vertex_ends, with_fit_error
from tez2gspn.loading.request import Request, no_log
from tez2gspn.metamodels.job import Job
from tez2gspn.questions import Answer
from tez2gspn.questions.records import plain
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Result, seconds_of
from tez2gspn.support.errors import Problems, Source, Tez2GspnError, listed, option
from tez2gspn.support.files import Outputs, write_whole
from tez2gspn.support.names import Names, identifier, printable
from tez2gspn.transforms.from_uml.to_job import Overrides, to_job
from tez2gspn.transforms.to_uml.project import profile_beside, project_files


@dataclass(frozen=True, repr=False)
class ImportedModel:
    """A model that was written at `path`, with its `job` and the `result` of simulating it."""

    path: Path
    job: Job
    result: Result
    warnings: tuple[str, ...]
    logs: Imported = field(kw_only=True)

    @property
    def measured(self) -> float | None:
        """The mean seconds of its runs, unless none of them finished."""
        return self.logs.measured

    @property
    def predicted(self) -> float:
        return seconds_of(self.result)

    def __repr__(self) -> str:
        return f"<ImportedModel {self.path}, from {listed(self.logs.dags, 3)}>"

    def record(self) -> dict[str, Any]:
        """What `import --json` prints for it."""
        ends = vertex_ends(self.logs, self.result).items()
        record = {
            "model": str(self.path),
            "measured": self.measured,
            "predicted": self.predicted,
            "dags": self.logs.dags,
            "query": self.logs.query,
            "variables": self.job.variables,
            "vertices": {
                name: {"measured": real, "predicted": ours} for name, (real, ours) in ends
            },
            "notes": self.logs.notes,
            "name": self.logs.sketch.name,
            "warnings": self.warnings,
        }
        return dict(plain(record))

    def row(self) -> dict[str, Any]:
        return {
            "model": str(self.path),
            "name": self.logs.sketch.name,
            "query": self.logs.query,
            "log": self.logs.runs[0].run.source.file,
            "runs": len(self.logs.dags),
            "vertices": len(self.result.vertices),
            "tasks": sum(vertex.tasks for vertex in self.result.vertices.values()),
            "slots": self.logs.slots,
            "measured": self.measured,
            "predicted": self.predicted,
        }


@dataclass(frozen=True, repr=False)
class Import(Answer):
    """What `import_log` wrote. `warnings` has each model's, and names what was passed over."""

    models: tuple[ImportedModel, ...]
    warnings: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        """A row for each model, as `pandas.DataFrame` takes them. Times are seconds."""
        return [model.row() for model in self.models]

    def __repr__(self) -> str:
        return f"<Import of {listed((str(model.path) for model in self.models), 3)}>"


def import_logs(request: Request, output: File, name: str | None, force: bool) -> Import:
    paths, target, problems = request.paths, as_path(output, "output"), Problems()
    title = printable(" ".join((name or "").split()))
    models: list[ImportedModel] = []
    with request.watching() as options:
        options.progress("reading the log", None)
        if is_folder(output):
            found = importing.import_jobs(paths, request.dags, request.partial, problems)
            jobs = _placed(found, target, title, request.names)
        else:
            _require_free([target], force)  # before a long log is read
            or_else = f"get a model for each job with {option('output', 'FOLDER/')}"
            job = importing.import_logs(paths, request.dags, request.partial, or_else)
            jobs = {target: _titled(job.with_names(request.names), title)}
        _require_free(jobs, force)
        _write(jobs, request.outputs)
        for path, imported in jobs.items():
            options.progress(f"simulating {path}", len(models) / len(jobs))
            with problems.noted():
                models.append(_simulated(imported, path, options))
    if not models:
        raise Tez2GspnError(*problems.warnings, *problems.errors)
    own = (warning for model in models for warning in model.warnings)
    return Import(tuple(models), (*problems.warnings, *problems.errors, *own))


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


def _placed(
    jobs: Sequence[Imported], folder: Path, title: str, names: bool
) -> dict[Path, Imported]:
    """Each job's file is called as its title, which is its first run's id unless one is given."""
    titles = Names(numbered="{} {}")
    stems, placed = Names(), {}
    for job in jobs:
        own = titles.unique(title or job.sketch.name)
        named = _titled(job.with_names(names), own if title or not names else "")
        placed[folder / f"{stems.unique(identifier(own))}.uml"] = named
    return placed


def _require_free(models: Iterable[Path], force: bool) -> None:
    for model in models:
        for path in model, model.with_suffix(".notation"), model.with_suffix(".di"):
            if os.path.exists(no_log(path)) and not force:
                remedy = f"add {option('force', True)}, or choose another {option('output')}"
                raise Source(str(path)).error("the file exists", remedy)


def _write(jobs: dict[Path, Imported], outputs: Outputs) -> None:
    files: dict[Path, bytes] = {}
    for path, imported in jobs.items():
        files |= project_files(imported.sketch, path) | profile_beside(path)
    for path in files:
        if not os.path.exists(path):  # one that exists is replaced by force, and is not the page
            outputs.claim(path)
    write_whole(files)


def _simulated(imported: Imported, path: Path, options: Options) -> ImportedModel:
    job = to_job(imported.model(str(path)), {}, Overrides())
    result = solve(Problem(job), "sim", options)
    if (doubted := with_fit_error(imported, result)) is not imported:
        write_whole(project_files(doubted.sketch, path))
    warnings = *result.warnings, *mismatches(imported, result, path)
    return ImportedModel(path, job, result, warnings, logs=imported)

"""What to change in a job, and why two of its runs differ."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tez2gspn.api import arguments
from tez2gspn.api.arguments import File, Files, Time, Values
from tez2gspn.history import jobs
from tez2gspn.history.importing import Imported, import_logs
from tez2gspn.history.readers.reading import source_of
from tez2gspn.history.readers.recognizing import looks_like_a_log
from tez2gspn.metamodels.job import Job
from tez2gspn.report import comparison, differences, trust
from tez2gspn.report.advice import Advice
from tez2gspn.report.differences import Comparison
from tez2gspn.report.run import Run
from tez2gspn.solvers.options import Options, Progress
from tez2gspn.studies.advice.differences import price as priced
from tez2gspn.studies.advice.findings import findings
from tez2gspn.studies.advice.search import search
from tez2gspn.studies.advice.subject import Subject
from tez2gspn.studies.advice.subject import Values as Numbers
from tez2gspn.studies.loading import Loaded, open_model
from tez2gspn.support.errors import NOWHERE, Message, Source, Tez2GspnError, listed, option
from tez2gspn.support.files import Outputs
from tez2gspn.transforms.from_uml.to_job import Overrides

Dags = str | int | Iterable[str | int]

_OF_MODELS_AND_NETS = ".uml", ".di", ".notation", ".pnml", ".pnpro"


def advise(
    paths: Files,
    values: Values | None = None,
    *,
    params: File | None = None,
    scenario: str | None = None,
    dags: Dags = (),
    cv: float | None = None,
    with_am: bool = False,
    users: int | None = None,
    think: Time | None = None,
    arrival_rate: float | None = None,
    unfold: bool = False,
    price: float | None = None,
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Advice:
    """Try the changes that a user can make to a job, and rank them by the time that they save.

    `paths` is a model, or the logs of one job's runs, among which `dags` picks by id or last
    number. `values` change the job first. `price` is for one node for an hour, and `html` is where
    to write a page.
    """
    files, price = arguments.as_paths(paths, "paths"), arguments.as_price(price)
    settings = arguments.as_settings(values, params)
    overrides = arguments.as_overrides(cv, with_am, users, think, arrival_rate)
    options = arguments.as_options(precision, runs, max_seconds, seed, threads, None, progress)
    page = _claimed(html, [*files, params])
    loaded, imported = _opened(files, arguments.as_text(scenario, "scenario"), _ids(dags), options)
    loaded.require_known(settings)
    subject = Subject(
        loaded,
        settings,
        overrides,
        options,
        imported.runs if imported else (),
        arguments.as_flag(unfold, "unfold"),
    )
    with _naming_the_log(subject):
        advice = _advice(subject, imported, price)
    if page:
        from tez2gspn.api.log_pages import write_advice

        write_advice(page, advice, options)
    return advice


def compare(
    old: File,
    new: File,
    *,
    dags: Dags = (),
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Say why two logged runs of one job took different times, with the seconds of each cause.

    Where a log has several DAGs, `dags` picks by id or last number: one for both logs, or the old
    one's and then the new one's. `html` is where to write a page.
    """
    paths, ids = [arguments.as_path(old, "old"), arguments.as_path(new, "new")], _ids(dags)
    if len(ids) > 2:
        raise arguments.wrong("dags", ids, "give one for both logs, or one for each")
    options = arguments.as_options(precision, runs, max_seconds, seed, threads, None, progress)
    page = _claimed(html, paths)
    imports = [_one_run(*pair, options) for pair in zip(paths, (ids[:1], ids[-1:]), strict=True)]
    warnings = [*imports[0].warnings, *imports[1].warnings, *_same_job(*imports)]
    subjects = [
        Subject(_loaded(path, imported), {}, Overrides(), options, imported.runs)
        for path, imported in zip(paths, imports, strict=True)
    ]
    for subject, imported in zip(subjects, imports, strict=True):
        with _naming_the_log(subject):
            warnings += _warnings(subject, imported)
    with _naming_the_log(subjects[0]), _naming_the_log(subjects[1]):
        prices = priced(*subjects)
    compared = differences.comparison(
        subjects[0], subjects[1], prices, tuple(dict.fromkeys(warnings))
    )
    if page:
        from tez2gspn.api.log_pages import write_comparison

        write_comparison(page, compared, options)
    return compared


def _advice(subject: Subject, imported: Imported | None, price: float | None) -> Advice:
    def trusted(values: Numbers, job: Job) -> trust.Trust | None:
        # A change sets a vertex's work only to be cautious, which is no question about data.
        asked = {name: value for name, value in values.items() if not name.endswith("_work")}
        return trust.assess(subject.loaded.model.declared, subject.given(asked), job)

    subject.options.progress("simulating", None)
    found = search(subject, lambda c: t.error if (t := trusted(c.set, c.job)) else 0)
    warnings = [*(imported.warnings if imported else ()), *_warnings(subject, imported)]
    own = trusted({}, subject.job)
    warnings += own.warnings if own else ()
    for change in found.changes:
        warnings += t.warnings if (t := trusted(change.set, change.job)) else ()
    best = found.together or next(iter(found.changes), None)
    # The first note has the measured error for the kind of change that is advised.
    remarks = t.notes[:1] if (t := trusted(best.set, best.job) if best else own) else ()
    result = replace(subject.result, warnings=_placed(subject, subject.result.warnings))
    return Advice(
        found.changes,
        found.together,
        found.rejected,
        findings(subject),
        imported.measured if imported else None,
        tuple(dict.fromkeys(_placed(subject, warnings))),
        Run(subject.loaded.path, result, subject.job, price=price, remarks=remarks),
        subject,
    )


def _warnings(subject: Subject, imported: Imported | None) -> tuple[str, ...]:
    warnings = list(subject.result.warnings)
    if imported and not subject.settings and subject.overrides == Overrides():
        warnings += comparison.mismatches(imported, subject.result, subject.loaded.path)
    return _placed(subject, warnings)


def _claimed(html: File | None, inputs: Iterable[File | None]) -> Path | None:
    return None if html is None else Outputs(inputs).claim(arguments.as_path(html, "html"))


def _ids(dags: Dags) -> list[str]:
    several = isinstance(dags, Iterable) and not isinstance(dags, str)
    return [str(dag) for dag in dags] if several else [str(dags)]  # type: ignore[union-attr]


def _is_model(path: Path) -> bool:
    if os.path.isdir(path):
        return not looks_like_a_log(path) and any(path.rglob("*.uml"))
    return path.suffix.lower() in _OF_MODELS_AND_NETS


def _opened(
    paths: list[Path], scenario: str | None, dags: list[str], options: Options
) -> tuple[Loaded, Imported | None]:
    if models := [path for path in paths if _is_model(path)]:
        at = Source(str(models[0]))
        if len(paths) > 1:
            raise at.error("advice is for one job", "give one model, or the logs of one job")
        if dags:
            raise at.error("a model has no DAGs to choose among", f"leave out {option('dags')}")
        return open_model(models[0], scenario), None
    if scenario is not None:
        fault = f"{option('scenario')} is for a model"
        raise NOWHERE.error(fault, f"choose a DAG of a log with {option('dags', 'ID')}")
    options.progress("reading the log", None)
    imported = import_logs(paths, dags)
    return _loaded(paths[0], imported), imported


def _loaded(log: Path, imported: Imported) -> Loaded:
    return Loaded(Path(source_of(log).file), imported.model(), {})


def _one_run(path: Path, dags: list[str], options: Options) -> Imported:
    at = source_of(path)
    if _is_model(path):
        raise at.error("this is no log", "give the logs of two runs")
    options.progress("reading the log", None)
    imported = import_logs([path], dags)
    if len(imported.runs) > 1:
        fault = f"it holds {len(imported.runs)} runs: {listed(imported.dags, 6)}"
        raise at.error(fault, f"choose one with {option('dags', 'ID')}")
    if not imported.measured:
        raise at.error("the run did not succeed, so it has no time", "compare two that did")
    return imported


def _same_job(old: Imported, new: Imported) -> list[str]:
    """Refuse two jobs, and warn of what may be two."""
    one, other = old.runs[0], new.runs[0]
    at = other.run.source
    if jobs.shape(one) != jobs.shape(other):
        odd = sorted(one.vertices.keys() ^ other.vertices.keys())
        how = f"only one has {listed(odd, 4)}" if odd else "their edges differ"
        fault = f"it is not the same job as {one.run.source.file}: {how}"
        raise at.error(fault, "compare two runs of one plan")
    if jobs.identity(one) != jobs.identity(other):
        return [at.says("the two runs read different tables", "check that they are of one job")]
    return []


def _placed(subject: Subject, messages: Iterable[str]) -> tuple[str, ...]:
    """A log's model has no file, so what is said of it names the log."""
    if not subject.runs:
        return tuple(messages)
    model, log = subject.loaded.model.scenario.source.file, str(subject.loaded.path)
    return tuple(
        type(m)(Source(log, element=m.place.element), m.fault, m.remedy)
        if isinstance(m, Message) and m.place.file == model
        else m
        for m in messages
    )


@contextmanager
def _naming_the_log(subject: Subject) -> Iterator[None]:
    try:
        yield
    except Tez2GspnError as error:
        error.args = _placed(subject, error.args)  # type: ignore[assignment]
        raise

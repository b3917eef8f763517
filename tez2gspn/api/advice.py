"""What to change in a job, and why two of its runs differ."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tez2gspn.api import arguments, subjects
from tez2gspn.api.arguments import File, Files, Time, Values
from tez2gspn.api.logs import as_dags
from tez2gspn.history.importing import Imported
from tez2gspn.history.readers.recognizing import looks_like_a_log
from tez2gspn.metamodels.job import Job
from tez2gspn.report import comparison, trust
from tez2gspn.report.advice import Advice
from tez2gspn.report.causes import causes_of
from tez2gspn.report.differences import Comparison
from tez2gspn.report.run import Run
from tez2gspn.solvers.options import Progress
from tez2gspn.studies.advice.differences import price as priced
from tez2gspn.studies.advice.findings import findings
from tez2gspn.studies.advice.search import search
from tez2gspn.studies.advice.subject import Subject
from tez2gspn.studies.advice.subject import Values as Numbers
from tez2gspn.support.errors import Source
from tez2gspn.support.files import Outputs
from tez2gspn.transforms.from_uml.to_job import Overrides

Dags = str | int | Iterable[str | int]


def advise(
    paths: Files,
    values: Values | None = None,
    *,
    params: File | None = None,
    scenario: str | None = None,
    dag: Dags = (),
    partial: bool = False,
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

    Args:
        paths: A model, or the logs of one job's runs.
        values, params, scenario, cv, with_am, users, think, arrival_rate: As for `load`. They
            change the job before any advice is tried.
        dag, partial: As for `import_log`.
        price: What one node costs for an hour; adds the cost of a job.
        html: Write a report to this file.
        unfold, precision, runs, max_seconds, seed, threads, progress: As for `solve`.
    """
    files, price = arguments.as_paths(paths, "paths"), arguments.as_price(price)
    settings = arguments.as_settings(values, params)
    overrides = arguments.as_overrides(cv, with_am, users, think, arrival_rate)
    options = arguments.as_options(precision, runs, max_seconds, seed, threads, None, progress)
    page = _claimed(html, [*files, params])
    loaded, imported = subjects.opened(
        files,
        arguments.as_text(scenario, "scenario"),
        as_dags(dag),
        arguments.as_flag(partial, "partial"),
        options,
    )
    loaded.require_known(settings)
    subject = Subject(
        loaded,
        settings,
        overrides,
        options,
        imported.runs if imported else (),
        arguments.as_flag(unfold, "unfold"),
    )
    advice = _advice(subject, imported, price)
    if page:
        from tez2gspn.api.log_pages import write_advice

        write_advice(page, advice, options)
    return advice


def compare(
    old: File,
    new: File,
    *,
    dag: Dags = (),
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Say why two logged runs of one job took different times, with the seconds of each cause.

    Args:
        old, new: The two logs, in any form that `import_log` takes.
        dag: Where a log has several DAGs, an id or a last number for both logs, or the old one's
            and then the new one's.
        html: Write a report to this file.
        precision, runs, max_seconds, seed, threads, progress: As for `solve`.
    """
    paths, ids = [arguments.as_path(old, "old"), arguments.as_path(new, "new")], as_dags(dag)
    if len(ids) > 2:
        raise arguments.wrong("dag", ids, "give one for both logs, or one for each")
    options = arguments.as_options(precision, runs, max_seconds, seed, threads, None, progress)
    page = _claimed(html, paths)
    imports = [
        subjects.one_run(*one, options) for one in zip(paths, (ids[:1], ids[-1:]), strict=True)
    ]
    warnings = [*imports[0].warnings, *imports[1].warnings, *subjects.same_job(*imports)]
    both = [
        Subject(subjects.loaded_of(path, imported), {}, Overrides(), options, imported.runs)
        for path, imported in zip(paths, imports, strict=True)
    ]
    for subject, imported in zip(both, imports, strict=True):
        warnings += _warnings(subject, imported)
    pair = both[0], both[1]
    prices = priced(*pair)
    before, after = (imported.runs[0].run.seconds for imported in imports)
    causes, told = causes_of(*pair, prices), tuple(dict.fromkeys(warnings))
    compared = Comparison(before, after, prices.alike, causes, told, pair)
    if page:
        from tez2gspn.api.log_pages import write_comparison

        write_comparison(page, compared, options)
    return compared


def _advice(subject: Subject, imported: Imported | None, price: float | None) -> Advice:
    def trusted(values: Numbers, job: Job) -> trust.Trust | None:
        # A change sets a vertex's work only to be cautious, which is no question about data.
        if not (origin := job.origin):
            return None
        works = {own.work for own in origin.vertices.values()} & values.keys()
        return trust.assess(replace(job, origin=replace(origin, given=origin.given - works)))

    subject.options.progress("simulating", None)
    found = search(subject, lambda c: t.error if (t := trusted(c.set, c.job)) else 0)
    warnings = [*(imported.warnings if imported else ()), *_warnings(subject, imported)]
    own = trusted({}, subject.job)
    warnings += own.warnings if own else ()
    for change in found.changes:
        warnings += change.result.warnings
        warnings += t.warnings if (t := trusted(change.set, change.job)) else ()
    best = found.together or next(iter(found.changes), None)
    # The first note has the measured error for the kind of change that is advised.
    remarks = t.notes[:1] if (t := trusted(best.set, best.job) if best else own) else ()
    return Advice(
        found.changes,
        found.together,
        found.rejected,
        findings(subject),
        imported.measured if imported else None,
        tuple(dict.fromkeys(warnings)),
        Run(subject.loaded.path, subject.result, subject.job, price=price, remarks=remarks),
        subject,
    )


def _warnings(subject: Subject, imported: Imported | None) -> tuple[str, ...]:
    warnings = list(subject.result.warnings)
    if imported and not subject.settings and subject.overrides == Overrides():
        warnings += comparison.mismatches(imported, subject.result, subject.loaded.path)
    return tuple(warnings)


def _claimed(html: File | None, inputs: Iterable[File | None]) -> Path | None:
    if html is None:
        return None
    page = Outputs(inputs).claim(arguments.as_path(html, "html"))
    if os.path.isfile(page) and looks_like_a_log(page):  # such as one in a folder that is read
        raise Source(str(page)).error("this is a log, and is not replaced", "choose another path")
    return page

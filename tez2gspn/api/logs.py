"""The public functions on logs: importing them, advice, and comparing two runs."""

from datetime import date
from typing import Any, Literal, overload

from tez2gspn.api.asking import ask
from tez2gspn.loading.arguments import (
    Dags,
    File,
    Files,
    Rate,
    Time,
    Values,
    as_file,
    as_flag,
    as_path,
    as_paths,
    as_share,
    as_text,
)
from tez2gspn.loading.request import Request
from tez2gspn.questions import imports
from tez2gspn.questions.advice import answer as advice
from tez2gspn.questions.advice import queues as queue_advice
from tez2gspn.questions.compare import answer as comparison
from tez2gspn.questions.survey import answer as surveys
from tez2gspn.solvers.options import Progress


def import_log(
    logs: Files,
    output: File = "model.uml",
    *,
    dag: Dags | None = None,
    name: str | None = None,
    partial: bool = False,
    names: bool = False,
    force: bool = False,
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> imports.Import:
    """Write a model of each job in these logs, and simulate it to compare it with its runs.

    Args:
        logs: Files, folders or archives, or "-" for standard input.
        output: A path that ends in .uml gets one model of all the runs. A folder gets a model for
            each distinct job.
        dag: The runs to take, each by its id or its last number; all by default.
        name: The models' title; the id of each one's first run by default.
        partial: Accept what ended of a truncated or failed run.
        names: Show the logs' names of queries, users, queues, tables and hosts, not pseudonyms.
        force: Replace models that exist.
        html: Write a report that holds each model against its run to this file.
        precision, runs, max_seconds, seed, threads: As for `solve`.
        progress: Called with a text, and the share that is done or None.
    """
    request = Request.of_call(as_paths(logs, "logs"), locals())
    name, force = as_text(name, "name"), as_flag(force, "force")
    return ask(lambda asked: imports.import_logs(asked, output, name, force), request)


@overload
def advise(
    paths: Files, values: Values | None = None, *, replay: Literal[True], **options: Any
) -> queue_advice.QueueAdvice: ...
@overload
def advise(
    paths: Files, values: Values | None = None, *, replay: Literal[False] = False, **options: Any
) -> advice.Advice: ...
def advise(  # type: ignore[misc]
    paths: Files,
    values: Values | None = None,
    *,
    params: File | None = None,
    scenario: str | None = None,
    dag: Dags = (),
    partial: bool = False,
    names: bool = False,
    replay: bool = False,
    queues: Files | None = None,
    cv: float | None = None,
    with_am: bool = False,
    users: int | None = None,
    think: Time | None = None,
    arrival_rate: Rate | None = None,
    unfold: bool = False,
    price: float | None = None,
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> advice.Advice | queue_advice.QueueAdvice:
    """Try the changes that a user can make to a job, and rank them by the time that they save.

    Args:
        paths: A model, or the logs of one job's runs.
        values, params, scenario, cv, with_am, users, think, arrival_rate: As for `load`. They
            change the job before any advice is tried.
        dag, partial, names: As for `import_log`.
        replay, queues: As for `load`. The advice is then on the queues' settings.
        price: What one node costs for an hour; adds the cost of a job.
        html: Write a report to this file.
        unfold, precision, runs, max_seconds, seed, threads, progress: As for `solve`.
    """
    request = Request.of_call(as_paths(paths, "paths"), locals())
    return ask(queue_advice.advise, request) if request.replay else ask(advice.advise, request)


def compare(
    old: File,
    new: File,
    *,
    dag: Dags = (),
    names: bool = False,
    html: File | None = None,
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> comparison.Comparison:
    """Say why two logged runs of one job took different times, with the seconds of each cause.

    Args:
        old, new: The two logs, in any form that `import_log` takes.
        dag: Where a log has several DAGs, an id or a last number for both logs, or the old one's
            and then the new one's.
        names: As for `import_log`.
        html: Write a report to this file.
        precision, runs, max_seconds, seed, threads, progress: As for `solve`.
    """
    request = Request.of_call([as_path(old, "old"), as_path(new, "new")], locals())
    return ask(comparison.compare, request)


def survey(
    logs: Files,
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    price: float | None = None,
    csv: File | None = None,
    html: File | None = None,
    fail_if_slower: float | str | None = None,
    names: bool = False,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> surveys.Survey:
    """Say where the cluster went in many runs, what got slower or failed, and what to change.

    Args:
        logs: Files, folders or archives.
        since, until: The first and the last day or time of submission to take, in UTC by default.
        price: What one node costs for an hour; adds the costs.
        csv: Write a row for each run to this file.
        html: Write a report to this file.
        fail_if_slower: A share such as 0.25 or "25%". The survey has not `passed` if a query has
            become that much slower.
        names: As for `import_log`.
        runs, seed, threads, progress: As for `solve`.
    """
    request = Request.of_call(as_paths(logs, "logs"), locals())
    period, table = surveys.Period.of(since, until), as_file(csv, "csv")
    gate = as_share(fail_if_slower, "fail_if_slower")
    return ask(lambda asked: surveys.survey(asked, period, table, gate), request)

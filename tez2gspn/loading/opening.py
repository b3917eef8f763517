"""Opens the files that a request names, as its setup."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tez2gspn.loading.members import Member, is_log, open_model, parameters_beside
from tez2gspn.loading.mix import members_of, mix_of, require_once
from tez2gspn.loading.request import Request
from tez2gspn.loading.setup import JobSetup, Setup
from tez2gspn.support.errors import NOWHERE, Source, option
from tez2gspn.transforms.from_uml.retagging import is_tag


def open_setup(request: Request, varied: Iterable[str] = ()) -> Setup:
    """One job, or with `together` a mix. Several logs of one job are pooled."""
    if request.replay:
        from tez2gspn.loading.replay import open_replay  # it loads NumPy

        for model in logs_and_models(request, expects_logs=True)[1]:
            fault = "a model does not say when its runs were submitted"
            remedy = f"give the logs, or use {option('together', True)}"
            raise Source(str(model)).error(fault, remedy)
        return open_replay(request, varied)
    if not request.together:
        return JobSetup({"": _held(open_job(request))})
    require_once(request.paths)
    logs, models = logs_and_models(request)
    members, tables = members_of(models, request.scenario)
    for number, member in enumerate(members):  # a tag in a model's own file is for that model
        own = parameters_beside(member.path)
        own = {key: value for key, value in own.items() if is_tag(member.model, key)}
        members[number] = replace(member, beside={**member.beside, **own})
        tables = {key: value for key, value in tables.items() if own.get(key) != value}
    members += from_logs(logs, request)
    # Classes keep the order in which they were named.
    members.sort(key=lambda member: _position(member.path, request.paths))
    return mix_of(members, tables, request.queues)


def open_job(request: Request, expects_logs: bool = False) -> Member:
    logs, models = logs_and_models(request, expects_logs)
    if not models:
        from tez2gspn.loading.logs import pooled  # it loads NumPy

        return pooled(request.paths, request)
    if logs or len(models) > 1:
        if expects_logs:
            remedy = "give one model, or the logs of one job"
            raise Source(str(models[0])).error("advice is for one job", remedy)
        remedy = f"name one, or add {option('together', True)} to run them side by side"
        raise NOWHERE.error(f"{len(request.paths)} models are given", remedy)
    return open_model(models[0], request.scenario)


def logs_and_models(request: Request, expects_logs: bool = False) -> tuple[list[Path], list[Path]]:
    logs = [path for path in request.paths if is_log(path, expects_logs)]
    models = [path for path in request.paths if path not in logs]
    if logs:  # a MapReduce job's settings are read with its log
        models = [path for path in models if not path.name.endswith("_conf.xml")]
    elif request.dags:
        fault = "a model has no DAGs to choose among"
        raise Source(str(models[0])).error(fault, f"leave out {option('dag')}")
    return logs, models


def from_logs(paths: Sequence[Path], request: Request) -> list[Member]:
    if not paths:
        return []
    from tez2gspn.loading.logs import apart

    return list(map(_held, apart(paths, request)))


def _held(member: Member) -> Member:
    if not member.logs:
        return member
    from tez2gspn.loading.logs import held_against_its_run

    return held_against_its_run(member)


def _position(path: Path, named: Sequence[Path]) -> int:
    holders = (n for n, each in enumerate(named) if path.is_relative_to(each))
    alike = (
        n for n, each in enumerate(named) if each.parent / each.stem == path.parent / path.stem
    )
    return next(holders, next(alike, len(named)))

"""A prediction as JSON. Scripts depend on these names: add to them, never change them."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.metamodels.workload import Closed, Once, Open
from tez2gspn.profiles.vsl.variables import as_number
from tez2gspn.questions.prediction import Prediction
from tez2gspn.questions.replay import monthly_cost, replayed
from tez2gspn.solvers.result import Measure


def record(run: Prediction) -> dict[str, Any]:
    result, net = run.result, run.net
    entries: dict[str, Any] = {"model": str(run.path)}
    if run.job:
        entries |= {"scenario": run.job.name, "engine": result.engine, **_inputs(run.job)}
    elif run.mix:
        variables = variables_of(run.mix)
        entries |= {"scenario": run.mix.name, "engine": result.engine, "variables": variables}
    always = ["hosts"] if result.response_time else []
    if run.job:
        always.append("outputs")
    entries |= _measures(run, "", always)
    if result.jobs:
        entries["jobs"] = {name: _of_class(run, name) for name in result.jobs}
    if run.mix and run.mix.logged:
        del entries["measures"]  # they are the runs' times
        entries["replayed"] = [each._asdict() for each in replayed(run.mix, result, run.unchanged)]
        if run.price is not None:
            entries["monthly_cost"] = monthly_cost(run.mix, run.price)
    if run.range:
        entries["range"] = {"low": run.range[0], "high": run.range[1]}
    if result.bounds:
        entries["bounds"] = {"low": result.bounds[0], "high": result.bounds[1]}
    if net:
        file = run.net_file if run.subject else run.path
        entries["net"] = {"file": str(file) if file else None, **net_size(net)}
    entries |= {
        "solve_seconds": result.solve_seconds,
        "warnings": result.warnings,
        "notes": run.notes,
    }
    return entries


def checked(label: str, subject: Job | Mix, net: Net) -> dict[str, Any]:
    """The JSON of a model that can run."""
    return {
        "model": label,
        "scenario": subject.name,
        "variables": variables_of(subject) if isinstance(subject, Mix) else subject.variables,
        "net": net_size(net),
        "warnings": subject.warnings,
    }


def variables_of(mix: Mix) -> dict[str, Any]:
    """Every value of a mix, under the name by which it is set."""
    values: dict[str, Any] = {}
    if mix.logged:
        own = [job.variables.items() for job in mix.jobs.values()]
        values = {key: value for key, value in own[0] if all((key, value) in each for each in own)}
    for name, job in () if mix.logged else mix.jobs.items():
        load = {key.replace("_", "-"): value for key, value in _workload(job).items()}
        values |= {f"{name}.{key}": value for key, value in {**job.variables, **load}.items()}
    for queue in mix.in_use:
        for key in ("capacity", "maximum", "jobs"):
            values[f"queue.{queue.name}.{key}"] = getattr(queue, key)
    return values


def _workload(job: Job) -> dict[str, float]:
    match job.workload:
        case Closed(users, think):
            return {"users": users, "think": think}
        case Open(rate):
            return {"arrival_rate": rate}
        case Once(start):
            return {"start": start}
        case None:
            return {}


def _inputs(job: Job) -> dict[str, Any]:
    return {"variables": job.variables} | ({"workload": _workload(job)} if job.workload else {})


def _of_class(run: Prediction, name: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    if run.mix and run.mix.logged:
        entries = {"queue": name}
    elif run.mix:
        job = run.mix.jobs[name]
        entries = {"model": job.source.file, "scenario": job.name, "queue": job.queue}
        entries |= ({"user": job.user} if job.user else {}) | _inputs(job)
    return entries | _measures(run, name, ("vertices",))


def _measures(run: Prediction, name: str, always: Sequence[str]) -> dict[str, Any]:
    """Those of the whole result, or of the class `name`. What is empty is left out."""
    measured = run.measured(name)
    entries = {
        field.name: value
        for field in fields(measured)
        if not field.name.startswith("_") and field.name != "on_time"
        if (value := getattr(measured, field.name)) or field.name in always
    }
    if cost := run.cost(name):
        entries["cost"] = cost
    if verdict := run.verdict(name):
        more = {"percentile": verdict.deadline.percentile, "probability": verdict.probability}
        entries["deadline"] = {"seconds": verdict.deadline.seconds, "met": verdict.met}
        entries["deadline"] |= {key: value for key, value in more.items() if value}
    return entries


def net_size(net: Net) -> dict[str, int]:
    return {"places": len(net.places), "transitions": len(net.transitions)}


def plain(value: Any) -> Any:
    """What `json` can write. A field that is None is left out, and nan becomes null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if type(value) is Measure:  # most of any result, so a sweep is glad of the short cut
        return {"mean": plain(value.mean), "half_width": plain(value.half_width)}
    if is_dataclass(value):
        public = (item for item in vars(value).items() if not item[0].startswith("_"))
        return {name: plain(entry) for name, entry in public if entry is not None}
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, Fraction):
        return as_number(value)
    return value


def json_line(entries: Mapping[str, Any]) -> str:
    return json.dumps(plain(entries), allow_nan=False)

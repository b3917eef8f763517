"""A run as one JSON object. Scripts depend on these names: add to them, never change them."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

from tez2gspn.metamodels.net import Net
from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.profiles.vsl.variables import as_number
from tez2gspn.report.run import Run


def record(run: Run) -> dict[str, Any]:
    result, job, net = run.result, run.job, run.net
    entries: dict[str, Any] = {"model": str(run.path)}
    if job:
        entries |= {"scenario": job.name, "engine": result.engine, "variables": job.variables}
        if isinstance(job.workload, Closed):
            entries["workload"] = {"users": job.workload.users, "think": job.workload.think}
        elif isinstance(job.workload, Open):
            entries["workload"] = {"arrival_rate": job.workload.rate}
        if job.deadline:
            entries["deadline"] = {"seconds": job.deadline, "met": run.meets_deadline}
    always = ("hosts", "outputs") if job else ("hosts",) if result.response_time else ()
    for field in fields(result):
        value = getattr(result, field.name)
        if not field.name.startswith("_") and (value or field.name in always):
            entries[field.name] = value
    if result.bounds:
        entries["bounds"] = {"low": result.bounds[0], "high": result.bounds[1]}
    if net:
        file = run.net_file if job else run.path
        entries["net"] = {"file": str(file) if file else None, **net_size(net)}
    entries |= {
        "solve_seconds": result.solve_seconds,
        "warnings": result.warnings,
        "notes": run.notes,
    }
    return entries


def net_size(net: Net) -> dict[str, int]:
    return {"places": len(net.places), "transitions": len(net.transitions)}


def plain(value: Any) -> Any:
    """What `json` can write. A field that is None is left out, and nan becomes null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {name: plain(entry) for name, entry in vars(value).items() if entry is not None}
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, Fraction):
        return as_number(value)
    return value


def json_line(entries: Mapping[str, Any]) -> str:
    return json.dumps(plain(entries), allow_nan=False)

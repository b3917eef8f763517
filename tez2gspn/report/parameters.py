"""A model's variables as a parameter file to fill in, and as a list of what is missing."""

import json
import re
import shlex
from collections.abc import Iterator

from tez2gspn.metamodels.expressions import Value
from tez2gspn.profiles.vsl import variables
from tez2gspn.report.figures import counted
from tez2gspn.studies.loading import Loaded
from tez2gspn.support.names import printable
from tez2gspn.transforms.from_uml.to_job import Evaluation, MissingValuesError, Overrides

_USUAL_UNITS = {"hostDemand": "s", "cntxtSwT": "s"} | dict.fromkeys(
    ("memory", "taskMemory", "amMemory", "memSize"), "MB"
)


def template(loaded: Loaded) -> Iterator[str]:
    model, sidecar = loaded.model, loaded.path.with_suffix(".params.toml")
    evaluation = Evaluation(model, loaded.beside, Overrides())
    evaluation.job()
    outputs = {output.name for output in evaluation.outputs}
    needed = {*evaluation.scope.values, *evaluation.scope.missing}
    settings = variables.layered(model.declared, loaded.beside)
    uses: dict[str, list[Value]] = {}
    edges = [edge for flow in model.flows for edge in flow.edges]
    tagged = (model.scenario, *model.hosts, *model.vertices, *edges)
    values = [value for one in tagged for same in one.tags.values() for value in same]
    for value in (*values, *model.workloads, *settings.values()):
        for name in dict.fromkeys(variables.names_in(value.text)):
            uses.setdefault(name, []).append(value)

    yield printable(f'# Variables of {loaded.path.name}. Put a number in place of each "".')
    yield printable(
        f"# Saved as {sidecar.name} beside the model, this file is read without --params."
    )
    for name in (name for name in uses if name not in outputs):
        text = settings[name].text if name in settings else ""
        is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?", text, re.ASCII)
        key = name if name.isascii() else f'"{name}"'
        entry = f"{key} = {text if is_number else json.dumps(text, ensure_ascii=False)}"
        unused = "" if name in needed else "; needs no value as the model stands"
        yield ""
        yield printable(f"# {_places(uses[name])}{unused}")
        yield entry


def missing(error: MissingValuesError, loaded: Loaded) -> list[str]:
    """The variables that have no value, where each is used, and what to type next."""
    uses, width = error.uses, max(map(len, error.uses))
    first = next(iter(uses.values()))[0].source
    model = shlex.quote(str(loaded.path))
    sidecar = loaded.path.with_suffix(".params.toml")
    lines: list[str]
    if len(uses) == 1:
        lines = [first.says(f"${next(iter(uses))} has no value", "give it one")]
    else:
        fault = f"{len(uses)} variables have no value"
        lines = [loaded.model.scenario.source.says(fault, "give each a value")]
    lines += [f"  ${name:<{width}}  {_places(values)}" for name, values in uses.items()]
    if len(uses) <= 3:
        sets = " ".join(f"--set {name}=NUMBER" for name in uses)
        lines += ["Next:", f"  tez2gspn {model} {sets}"]
    elif sidecar.exists():
        lines += [f"Next: put their values in {sidecar}, and run this command again."]
    else:
        command = f"  tez2gspn params {model} > {shlex.quote(str(sidecar))}"
        lines += ["Next: write a parameter file, fill it in, and run this command again.", command]
    return [*error.others, *lines]


def _places(uses: list[Value]) -> str:
    def place(value: Value) -> str:
        stated = re.search(r"unit\s*=\s*(\w+)", value.text, re.IGNORECASE)
        unit = stated[1] if stated else _USUAL_UNITS.get(value.tag)
        owner = f" of {value.source.element}" if value.source.element else ""
        return f"{value.tag}{owner}{f', in {unit}' if unit else ''}"

    first: dict[str, Value] = {}
    for value in uses:
        first.setdefault(place(value), value)
    distinct = [f"{text} (line {value.source.line})" for text, value in first.items()]
    rest = f"; {counted(len(distinct) - 3, 'more use')}" if len(distinct) > 3 else ""
    return "; ".join(distinct[:3]) + rest

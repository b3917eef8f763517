"""A model's variables as a parameter file to fill in, and as a list of what is missing."""

import json
import re
import shlex
from collections.abc import Container, Iterator

from tez2gspn.metamodels.expressions import Value
from tez2gspn.profiles.vsl import variables
from tez2gspn.report.figures import counted
from tez2gspn.studies.loading import LackingValuesError, Loaded
from tez2gspn.studies.mixes.loading import LoadedMix
from tez2gspn.support.errors import Source, listed
from tez2gspn.support.names import printable
from tez2gspn.transforms.from_uml.to_job import Evaluation, Overrides

_UNUSED = "; needs no value as the model stands"
_USUAL_UNITS = {"hostDemand": "s", "cntxtSwT": "s"} | dict.fromkeys(
    ("memory", "taskMemory", "amMemory", "memSize"), "MB"
)


def template(loaded: Loaded | LoadedMix) -> Iterator[str]:
    """The lines of a parameter file."""
    if isinstance(loaded, LoadedMix):
        return map(printable, _of_a_mix(loaded))
    sidecar = loaded.path.with_suffix(".params.toml")
    head = (
        f'# Variables of {loaded.path.name}. Put a number in place of each "".',
        f"# Saved as {sidecar.name} beside the model, this file is read without --params.",
    )
    return map(printable, (*head, *_variables(loaded, Overrides())))


def _variables(loaded: Loaded, overrides: Overrides, but: Container[str] = ()) -> Iterator[str]:
    evaluation = Evaluation(loaded.model, loaded.beside, overrides)
    evaluation.job()
    if overrides.in_mix:
        evaluation.queues()
    outputs = {output.name for output in evaluation.outputs}
    needed, values = {*evaluation.scope.values, *evaluation.scope.missing}, loaded.values
    roles = loaded.model.origin.roles if loaded.model.origin else {}
    for name in (name for name in values if name in loaded.uses) if roles else loaded.uses:
        if name in outputs or name in but:
            continue
        meaning = roles[name].meaning if name in roles else _places(loaded.uses[name])
        text = values[name].text if name in values else ""
        is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?", text, re.ASCII)
        entry = f"{_key(name)} = {text if is_number else json.dumps(text, ensure_ascii=False)}"
        follows = bool(variables.names_in(text))
        remark = "; follows from other variables unless it is set" if follows else ""
        yield ""
        yield f"# {meaning}{remark if name in needed or follows else _UNUSED}"
        yield f"# {entry}" if follows else entry


def _of_a_mix(loaded: LoadedMix) -> Iterator[str]:
    yield f'# Settings of {listed(loaded.classes)} together. Put a number in place of each "".'
    yield "# Give this file with --params. A name above the first table goes to every class."
    first, *others = loaded.classes.values()
    # Classes that are drawn in one file share its hosts and queues, and so their variables.
    common = [
        name
        for name in first.uses
        if others and all(other.path == first.path and name in other.uses for other in others)
    ]
    yield from _variables(first, Overrides(in_mix=True), but=first.uses.keys() - common)
    for name, member in loaded.classes.items():
        yield from ("", f"[{_key(name)}]", "# Users and a think time, an arrival rate, or a start.")
        examples = {"users": "4", "think": '"60s"', "arrival-rate": "0.01", "start": '"0s"'}
        examples["queue"] = json.dumps(member.drawn_queue, ensure_ascii=False)
        yield from (f"# {key} = {text}" for key, text in examples.items() if key not in member.uses)
        yield from _variables(member, Overrides(in_mix=True), but=common)
    for queue in loaded.queue_names({}):
        yield from ("", f"# [queue.{_key(queue)}]", "# Shares are in percent of the cluster.")
        yield from ("# capacity = 50", "# maximum = 100", '# ordering = "fifo"', "# jobs = 4")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)


def missing(error: LackingValuesError) -> list[str]:
    """The variables that have no value, where each is used, and what to type next."""
    uses, width = error.uses, max(map(len, error.uses))
    first = next(iter(uses.values()))[0].source
    lines: list[str]
    if len(uses) == 1:
        lines = [first.says(f"${next(iter(uses))} has no value", "give it one")]
    else:
        source = Source(", ".join(map(str, error.models)))
        lines = [source.says(f"{len(uses)} variables have no value", "give each a value")]
    lines += [f"  ${name:<{width}}  {_places(values)}" for name, values in uses.items()]
    return [*error.others, *lines, *_next_step(error)]


def _next_step(error: LackingValuesError) -> list[str]:
    names, models = list(error.uses), shlex.join(map(str, error.models))
    sets = " ".join(f"--set {shlex.quote(f'{name}=NUMBER')}" for name in names)
    write = "Next: write a parameter file, fill it in, and run this command again"
    if error.together:
        if len(names) <= 3:
            return [f"Next: add {sets}"]
        return [f"{write} with --params.", f"  tez2gspn params {models} --together > mix.toml"]
    sidecar = error.models[0].with_suffix(".params.toml")
    if len(names) <= 3:
        return ["Next:", f"  tez2gspn {models} {sets}"]
    if sidecar.exists():
        return [f"Next: put their values in {sidecar}, and run this command again."]
    return [f"{write}.", f"  tez2gspn params {models} > {shlex.quote(str(sidecar))}"]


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

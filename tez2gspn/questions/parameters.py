"""A model's variables as a parameter file to fill in."""

import json
import re
from collections.abc import Container, Iterator

from tez2gspn.loading.members import Member
from tez2gspn.loading.mix import MixSetup
from tez2gspn.loading.opening import open_setup
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.expressions import Value
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import NOWHERE, listed
from tez2gspn.support.figures import counted
from tez2gspn.support.names import printable
from tez2gspn.transforms.from_uml.to_job import Evaluation, Overrides

_UNUSED = "; needs no value as the model stands"
_USUAL_UNITS = {"hostDemand": "s", "cntxtSwT": "s"} | dict.fromkeys(
    ("memory", "taskMemory", "amMemory", "memSize"), "MB"
)


def parameter_file(request: Request) -> str:
    if request.replay:
        remedy = "set nodes, node_memory, container_memory, data, preemption or queue.QUEUE.NAME"
        raise NOWHERE.error("a replay needs no parameter file", remedy)
    setup = open_setup(request)
    lines = _of_a_mix(setup) if isinstance(setup, MixSetup) else _of_a_job(setup.classes[""])
    return "".join(f"{printable(line)}\n" for line in lines)


def _of_a_job(member: Member) -> Iterator[str]:
    yield f'# Variables of {member.path.name}. Put a number in place of each "".'
    if not member.logs:
        sidecar = member.path.with_suffix(".params.toml")
        yield f"# Saved as {sidecar.name} beside the model, this file is read by itself."
    yield from _variables(member, Overrides())


def _variables(member: Member, overrides: Overrides, but: Container[str] = ()) -> Iterator[str]:
    evaluation = Evaluation(member.model, member.beside, overrides)
    evaluation.job()
    if overrides.in_mix:
        evaluation.queues()
    outputs = {output.name for output in evaluation.outputs}
    needed, values = {*evaluation.scope.values, *evaluation.scope.missing}, member.values
    roles = member.model.origin.roles if member.model.origin else {}
    for name in (name for name in values if name in member.uses) if roles else member.uses:
        if name in outputs or name in but:
            continue
        meaning = roles[name].meaning if name in roles else places(member.uses[name])
        text = values[name].text if name in values else ""
        is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?", text, re.ASCII)
        entry = f"{_key(name)} = {text if is_number else json.dumps(text, ensure_ascii=False)}"
        follows = bool(variables.names_in(text))
        remark = "; follows from other variables unless it is set" if follows else ""
        yield ""
        yield f"# {meaning}{remark if name in needed or follows else _UNUSED}"
        yield f"# {entry}" if follows else entry


def _of_a_mix(setup: MixSetup) -> Iterator[str]:
    yield f'# Settings of {listed(setup.classes)} together. Put a number in place of each "".'
    yield "# A name above the first table goes to every job."
    first, *others = setup.classes.values()
    # Classes that are drawn in one file share its hosts and queues, and so their variables.
    common = [
        name
        for name in first.uses
        if others and all(other.path == first.path and name in other.uses for other in others)
    ]
    yield from _variables(first, Overrides(in_mix=True), but=first.uses.keys() - common)
    for name, member in setup.classes.items():
        yield from ("", f"[{_key(name)}]", "# Users and a think time, an arrival rate, or a start.")
        examples = {"users": "4", "think": '"60s"', "arrival-rate": "0.01", "start": '"0s"'}
        examples["queue"] = json.dumps(member.drawn_queue, ensure_ascii=False)
        examples["user"] = json.dumps(member.drawn_user or "etl", ensure_ascii=False)
        yield from (f"# {key} = {text}" for key, text in examples.items() if key not in member.uses)
        yield from _variables(member, Overrides(in_mix=True), but=common)
    for queue in setup.queue_names({}):
        yield from (
            "",
            f"# [queue.{_key(queue)}]",
            "# Capacity and maximum are in percent of the cluster.",
        )
        yield from ("# capacity = 50", "# maximum = 100", '# ordering = "fifo"', "# jobs = 4")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)


def places(uses: list[Value]) -> str:
    def place(value: Value) -> str:
        stated = re.search(r"unit\s*=\s*(\w+)", value.text, re.IGNORECASE)
        unit = stated[1] if stated else _USUAL_UNITS.get(value.tag)
        owner = f" of {value.source.element}" if value.source.element else ""
        return f"{value.tag}{owner}{f', in {unit}' if unit else ''}"

    first: dict[str, Value] = {}
    for value in uses:
        first.setdefault(place(value), value)
    distinct = [
        f"{text} (line {value.source.line})" if value.source.line else text
        for text, value in first.items()
    ]
    rest = f"; {counted(len(distinct) - 3, 'more use')}" if len(distinct) > 3 else ""
    return "; ".join(distinct[:3]) + rest

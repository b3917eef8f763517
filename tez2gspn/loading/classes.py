"""The classes of a mix: their names, and the settings that each takes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tez2gspn.loading.members import Member
from tez2gspn.metamodels import expressions, quantities
from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.metamodels.units import rate_in, seconds_in
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Source, Tez2GspnError
from tez2gspn.transforms.from_uml.to_job import Overrides

OPTIONS = ("users", "think", "arrival-rate", "start", "queue", "user")
WORDS = ("queue", "user")
WITH_UNITS = {"think": seconds_in, "start": seconds_in, "arrival-rate": rate_in}
_WORKLOADS = ({"users", "think"}, {"arrival_rate"}, {"start"})


def named(members: Iterable[Member]) -> dict[str, Member]:
    """By the file's stem, its folder where that is `model`, or the activity where it has several.

    Files of one name are told apart by their folders.
    """
    members = list(members)
    in_file = Counter(member.path for member in members)
    names = [m.model.scenario.name if in_file[m.path] > 1 else m.name for m in members]
    repeats, classes = Counter(names), dict[str, Member]()
    for name, member in zip(names, members, strict=True):
        if repeats[name] > 1:
            outer = member.name if in_file[member.path] > 1 else _folder(member.path)
            name = f"{outer}/{name}"
        name = quantities.name(name, "a job's name")
        if classes.setdefault(name, member) is not member:
            fault = f"{classes[name].path} also has a job named {name}"
            raise member.model.scenario.source.error(fault, "rename one")
    return classes


def _folder(path: Path) -> str:
    parent = path.resolve().parent
    return parent.parent.name if path.stem == "model" else parent.name


def has_unit(text: str) -> bool:
    return bool(re.search(r"\d\s*/?\s*(?![eE][-+]?\d|x\d)[^\W\d]", text))


def needs_option(name: str, text: str) -> bool:
    """Whether only the option of this name can take the text, since no variable has units."""
    return name.replace("_", "-") in WITH_UNITS and has_unit(text)


def is_option(name: str, text: str, variable_names: Iterable[str]) -> bool:
    """A name is the model's variable if it has one. Only an option has units, or is a word."""
    if name.replace("_", "-") not in OPTIONS:
        return False
    return name not in variable_names or name in WORDS or needs_option(name, text)


def with_options(overrides: Overrides, name: str, options: Settings) -> Overrides:
    """A workload of one kind takes the place of an earlier one of another."""
    given = {key.replace("-", "_"): _read(key, value) for key, value in options.items()}
    kept = [kind for kind in _WORKLOADS if kind & given.keys()] or _WORKLOADS
    dropped: Mapping[str, Any] = {key: None for k in _WORKLOADS if k not in kept for key in k}
    try:
        return replace(overrides, **dropped, **given)
    except Tez2GspnError as error:
        at = next(iter(options.values())).source
        raise Source(at.file, at.line, name).error(error.fault, error.remedy) from None


def _read(key: str, value: Value) -> Any:
    if key == "user" and re.fullmatch(r"\d{1,4}", value.text):
        fault = f"user is a name, and {value.text} looks like a count"
        raise value.source.error(fault, "did you mean users?")
    if key in WORDS:
        return value.text
    with variables.reading(replace(value, tag=value.tag.removeprefix("$"))):
        if read := WITH_UNITS.get(key.replace("_", "-")):
            return float(read(value.text))
        return variables.as_number(variables.constant(expressions.parse(value.text)))

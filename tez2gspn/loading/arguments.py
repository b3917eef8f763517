"""Single arguments of a request, checked and turned into plain values."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import Any

from tez2gspn.metamodels import quantities
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers.options import Deadline, Options
from tez2gspn.support.errors import NOWHERE, Source, option, quoted, suggest

File = str | os.PathLike[str]
Files = File | Iterable[File]
Time = float | str
Rate = float | str
Dags = str | int | Iterable[str | int]
Values = Mapping[str, object]
Deadlines = Time | Mapping[str, Time]


def wrong(name: str, value: object, remedy: str) -> Exception:
    shown = quoted(value) if isinstance(value, str) else quoted(repr(value))[1:-1]
    return NOWHERE.error(f"{option(name)} cannot be {shown}", remedy)


def as_path(path: object, name: str = "path") -> Path:
    if isinstance(path, Job):
        # A saved job keeps its numbers, but not the rules by which they followed its variables.
        remedy = "write it with save, and give that file"
        if path.variables and path.source.file:
            remedy = f"give {path.source.file}, with the values that you loaded it with"
        raise NOWHERE.error("this takes a model's file, and not a Job", remedy)
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise wrong(name, path, "give the path of a file")
    return Path(text)


def as_file(path: object, name: str) -> Path | None:
    return None if path is None else as_path(path, name)


def as_paths(paths: object, name: str = "path") -> list[Path]:
    """One path, or several."""
    if isinstance(paths, str | bytes) or not isinstance(paths, Iterable):
        return [as_path(paths, name)]
    if not (found := [as_path(path, name) for path in paths]):
        raise wrong(name, paths, "give one or more paths")
    return found


def as_flag(value: object, name: str) -> bool:
    if not isinstance(value, Iterable) and value in (True, False, None):
        return bool(value)
    raise wrong(name, value, "give True or False")


def as_text(value: object, name: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise wrong(name, value, "give a text")


def as_seconds(time: object, name: str) -> float:
    return quantities.seconds(time, option(name))


def as_values(values: Values | None) -> Settings:
    given: Any = {} if values is None else values
    if isinstance(given, str | os.PathLike) and str(given).endswith(".toml"):
        raise wrong("values", str(given), f"give a file of values as {option('params')}")
    if not hasattr(given, "items") or not all(isinstance(name, str) for name, _ in given.items()):
        raise wrong("values", values, 'give them by name, as in {"cores": 8}')
    numbers = {name: int(v) if isinstance(v, bool) else v for name, v in given.items()}
    return variables.given(numbers, Source(option("values")))


def as_options(**given: Any) -> Options:
    """None stands for the default."""
    given = {name: value for name, value in given.items() if value is not None}
    if "max_seconds" in given:
        given["max_seconds"] = as_seconds(given["max_seconds"], "max_seconds")
    Options(**given)  # refuses what is no number, before the conversion below
    for name, value in given.items():
        given[name] = float(value) if name in ("precision", "max_seconds") else int(value)
    return Options(**given)


def as_deadlines(deadline: Deadlines | None) -> tuple[Deadline, ...]:
    """One time for every job, or a time for each class of a mix."""
    if deadline is None:
        return ()
    deadlines = []
    for job, time in deadline.items() if isinstance(deadline, Mapping) else [("", deadline)]:
        if not (seconds := as_seconds(time, "deadline")):
            raise wrong("deadline", time, "give a time above 0")
        deadlines.append(Deadline(seconds, job=quantities.name(job, "a job's name", True)))
    return tuple(deadlines)


def as_dags(dags: object) -> tuple[str, ...]:
    """The ids or numbers of the runs that are picked."""
    given = dags if isinstance(dags, Iterable) and not isinstance(dags, str) else [dags]
    picked = () if dags is None else tuple(given)
    if not all(isinstance(dag, str | Integral) for dag in picked) or isinstance(dags, bytes):
        raise wrong("dag", dags, "give an id or a number, or a list of them")
    return tuple(str(dag).strip() for dag in picked)


def require_among(keywords: Iterable[str], known: Collection[str]) -> None:
    for name in sorted(set(keywords).difference(known)):
        remedy = "did you mean values?" if name == "set" else suggest(name, known)
        raise NOWHERE.error(f"there is no argument {name}", remedy)


def as_moment(value: object, name: str, otherwise: float, end_of_day: bool = False) -> float:
    """Seconds since 1970, from a date or a time in ISO's form. One with no zone is in UTC."""
    if value is None:
        return otherwise
    try:
        moment = datetime.fromisoformat(text := str(value).strip())
    except ValueError:
        raise wrong(name, value, "give a date such as 2026-12-24, or 2026-12-24T18:00") from None
    is_a_day = len(text) <= len("2026-12-24")
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds + 86_400 if end_of_day and is_a_day else seconds


def as_share(value: object, name: str) -> float | None:
    """From 0.25 or "25%"."""
    if value is None:
        return None
    found = re.fullmatch(r"\s*(\d{1,9}(?:\.\d*)?|\.\d+)\s*(%?)\s*", str(value))
    if not found or not float(found[1]) or (float(found[1]) > 5 and not found[2]):
        raise wrong(name, value, "give a percentage above 0, such as 25%")
    return float(found[1]) / (100 if found[2] else 1)

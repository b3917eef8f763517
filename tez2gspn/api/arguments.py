"""The arguments that the functions of the API share, checked and turned into plain values."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tez2gspn.metamodels import quantities
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers.options import ENGINES as ENGINES
from tez2gspn.solvers.options import Deadline, silent
from tez2gspn.solvers.options import Options as Options
from tez2gspn.solvers.options import Progress as Progress
from tez2gspn.studies.loading import settings_from
from tez2gspn.support.errors import NOWHERE, Source, option, quoted, require_within
from tez2gspn.transforms.from_uml.to_job import Overrides

File = str | os.PathLike[str]
Files = File | Iterable[File]
Time = float | str
Values = Mapping[str, object]
Deadlines = Time | Mapping[str, Time]

_OF_OVERRIDES = "cv", "with_am", "users", "think", "arrival_rate"
_OF_OPTIONS = "precision", "runs", "max_seconds", "seed", "threads", "max_states"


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


def as_settings(values: Values | None, params: File | None = None) -> Settings:
    """The values of variables, which win over those of the file `params`."""
    given: Any = {} if values is None else values
    if isinstance(given, str | os.PathLike) and str(given).endswith(".toml"):
        raise wrong("values", str(given), f"give a file of values as {option('params')}")
    if not hasattr(given, "items") or not all(isinstance(name, str) for name, _ in given.items()):
        raise wrong("values", values, 'give them by name, as in {"cores": 8}')
    numbers = {name: int(v) if isinstance(v, bool) else v for name, v in given.items()}
    own = variables.given(numbers, Source(option("values")))
    return settings_from(None if params is None else as_path(params, "params"), own)


def as_overrides(
    cv: float | None = None,
    with_am: bool = False,
    users: int | None = None,
    think: Time | None = None,
    arrival_rate: float | None = None,
) -> Overrides:
    cv = None if cv is None else quantities.number(cv, option("cv"), most=100)
    think = None if think is None else as_seconds(think, "think")
    return Overrides(cv, as_flag(with_am, "with_am"), users, think, arrival_rate)


def as_options(
    precision: float | None = None,
    runs: int | None = None,
    max_seconds: Time | None = None,
    seed: int | None = None,
    threads: int | None = None,
    max_states: int | None = None,
    progress: Progress | None = None,
) -> Options:
    """None stands for the default."""
    if progress is not None and not callable(progress):
        raise wrong("progress", progress, "give a function of a text and a share")
    max_seconds = None if max_seconds is None else as_seconds(max_seconds, "max_seconds")
    values = precision, runs, max_seconds, seed, threads, max_states
    given: dict[str, Any] = {
        k: v for k, v in zip(_OF_OPTIONS, values, strict=True) if v is not None
    }
    Options(**given)  # refuses what is no number, before the conversion below
    plain: dict[str, Any] = {
        name: float(value) if name in ("precision", "max_seconds") else int(value)
        for name, value in given.items()
    }
    return Options(**plain, progress=progress or silent)


def as_deadlines(
    deadline: Deadlines | None, percentile: float | None = None
) -> tuple[Deadline, ...]:
    """One time for every job, or a time for each class of a mix."""
    if deadline is None:
        return ()
    deadlines = []
    for job, time in deadline.items() if isinstance(deadline, Mapping) else [("", deadline)]:
        if not (seconds := as_seconds(time, "deadline")):
            raise wrong("deadline", time, "give a time above 0")
        deadlines.append(Deadline(seconds, percentile, quantities.name(job, "a class", True)))
    return tuple(deadlines)


def options_in(keywords: Mapping[str, Any], progress: Progress | None = None) -> Options:
    """The options of solving, with the deadlines, among a call's keywords."""
    given = {name: keywords[name] for name in _OF_OPTIONS if name in keywords}
    deadlines = as_deadlines(keywords.get("deadline"))
    return replace(as_options(**given, progress=progress), deadlines=deadlines)


def as_price(price: float | None) -> float | None:
    require_within("price", price, 1e-12, 1e12)
    return None if price is None else float(price)


def require_valid(keywords: Mapping[str, Any]) -> None:
    """Check those of the shared keywords that need no file."""
    as_overrides(**{name: keywords[name] for name in _OF_OVERRIDES if name in keywords})
    as_options(**{name: keywords[name] for name in _OF_OPTIONS if name in keywords})
    as_price(keywords.get("price"))
    if keywords.get("queues") is not None and not keywords.get("together"):
        fault = f"{option('queues')} is for jobs that run side by side"
        raise NOWHERE.error(fault, f"add {option('together', True)}")

"""Logs in, a sketch of a model for each job out, and the measured times to hold it against."""

import math
import os
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tez2gspn.history import gaps, jobs, naming
from tez2gspn.history.fit import fit
from tez2gspn.history.fitting.cluster import witnesses
from tez2gspn.history.observed import Observed, observe
from tez2gspn.history.readers.reading import read_runs, source_of
from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems, Source, Tez2GspnError, option, quoted
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.to_uml.project import Sketch, model_of

_Warned = list[tuple[Observed, Problems]]
"""Runs, each with its own warnings."""


@dataclass(frozen=True)
class Imported:
    """The sketch of one job's model, and the runs that it was fitted to."""

    sketch: Sketch
    runs: tuple[Observed, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    names: bool = False

    @property
    def slots(self) -> int:
        return self.runs[0].slots

    @property
    def measured(self) -> float | None:
        """The mean time of the runs that are like the first, and that succeeded."""
        runs = (observed.run for observed in self.alike)
        times = [run.seconds for run in runs if run.status == "SUCCEEDED" and run.seconds > 0]
        return round(float(np.mean(times)), 3) if times else None

    @cached_property
    def ends(self) -> dict[str, float]:
        """Each vertex's mean end in the runs that are like the first."""
        return {
            name: round(float(np.mean([np.nanmax(r.vertices[name].end) for r in self.alike])), 3)
            for name in self.sketch.vertices
        }

    @property
    def query(self) -> str:
        return jobs.query_id(self.runs[0].run)

    @property
    def described(self) -> str:
        return naming.described(self.runs[0].run, self.names)

    def with_names(self, names: bool) -> "Imported":
        """Real names, if they are asked for, and a title from them."""
        if not names:
            return self
        sketch = replace(self.sketch, name=naming.title_of(self.runs[0].run, names))
        return replace(self, sketch=sketch, names=names)

    @property
    def dags(self) -> tuple[str, ...]:
        return tuple(observed.run.id for observed in self.runs)

    @cached_property
    def alike(self) -> list[Observed]:
        return [run for run in self.runs if jobs.are_alike(run, self.runs[0])]

    def model(self, file: str) -> Model:
        """The model, with nothing written. Messages about it name `file`."""
        return replace(model_of(self.sketch, file), warnings=self.warnings)


def import_logs(
    paths: Sequence[Path], dags: Sequence[str] = (), partial: bool = False, or_else: str = ""
) -> Imported:
    """One model from all the runs, which must be of one job.

    `dags` are ids or numbers; `partial` accepts a run in which some tasks have no end.
    `or_else` is what the caller offers for several jobs, besides choosing one.
    """
    problems, source = Problems(), source_of(paths[0])
    with _after_warnings(problems):
        logged = _chosen(read_runs(paths, problems), dags, source)
        imported = _pooled(_one_job(logged, dags, partial, problems, source, or_else))
    return replace(imported, warnings=(*problems.warnings, *imported.warnings))


def import_jobs(
    paths: Sequence[Path], dags: Sequence[str], partial: bool, problems: Problems
) -> list[Imported]:
    """A model for each distinct job. What is passed over is a warning in `problems`."""
    source = source_of(paths[0])
    with _after_warnings(problems):
        logged = _chosen(read_runs(paths, problems), dags, source)
        by_job = _by_job(logged, partial, problems, source)
        found: list[Imported] = []
        everyone = witnesses(run for warned in by_job for run, _ in warned)
        for warned in by_job:
            with _passing_over(problems):
                found.append(_pooled(warned, everyone))
        if not found:
            raise source.error("no job here can be modelled", "see the warnings above")
    return found


def import_apart(
    paths: Sequence[Path], dags: Sequence[str], partial: bool, problems: Problems
) -> list[tuple[Path, Imported]]:
    """A model for each file, and for each distinct job in a folder."""
    found: list[tuple[Path, _Warned]] = []
    with _after_warnings(problems):
        logs = {path: read_runs([path], problems) for path in paths}
        _chosen([run for runs in logs.values() for run in runs], dags, source_of(paths[0]))
        for path, runs in logs.items():
            source = source_of(path)
            own = [name for name in dags if any(_picks(name, run) for run in runs)]
            logged = _chosen(runs, own, source)
            if os.path.isdir(path):
                found += [(path, job) for job in _by_job(logged, partial, problems, source)]
            else:
                found.append((path, _one_job(logged, own, partial, problems, source)))
        everyone = witnesses(run for _, warned in found for run, _ in warned)
        return [(path, _pooled(warned, everyone)) for path, warned in found]


def observe_all(
    paths: Sequence[Path], dags: Sequence[str], partial: bool, problems: Problems
) -> tuple[list[Observed], int]:
    """Each run that can be modelled, and the number of the others."""
    source = source_of(paths[0])
    with _after_warnings(problems):
        logged = _chosen(read_runs(paths, problems), dags, source)
        usable = _usable(logged, partial, problems, source)
    for _, own in usable:
        problems.warnings |= own.warnings
    return [run for run, _ in usable], len(logged) - len(usable)


def import_run(run: Run) -> Imported:
    problems = Problems()
    return _pooled([(_observed(run, False, problems), problems)])


def _one_job(
    logged: list[Run],
    dags: Sequence[str],
    partial: bool,
    problems: Problems,
    source: Source,
    or_else: str = "",
) -> _Warned:
    if not dags and max(Counter(run.source.file for run in logged).values()) > 1:
        raise _listing(source, f"the log holds {len(logged)} DAGs", logged, or_else)
    if len(logged) > 1 and any(run.status == "SUCCEEDED" for run in logged):
        warned = _usable(logged, partial, problems, source)
    else:
        warned = [(_observed(run, partial, problems), Problems()) for run in logged]
    runs = [run for run, _ in warned]
    # One model was asked for, so other names only earn a warning, as do other queries in runs
    # that were picked by id.
    kinds = {(jobs.shape(run), None if dags else _query(run)) for run in runs}
    if (count := len(kinds)) > 1:
        fault = f"these runs are of {count} different jobs, which cannot be pooled"
        raise _listing(source, fault, [run.run for run in runs], or_else)
    return warned


def _query(observed: Observed) -> Hashable:
    run = observed.run
    return jobs.query_id(run) if run.sql else (jobs.inputs(observed), run.stage)


def _by_job(logged: list[Run], partial: bool, problems: Problems, source: Source) -> list[_Warned]:
    by_job: dict[Hashable, _Warned] = {}
    for run, own in _usable(logged, partial, problems, source):
        by_job.setdefault(jobs.identity(run), []).append((run, own))
    return list(by_job.values())


def _observed(run: Run, partial: bool, problems: Problems) -> Observed:
    gaps.check(run, problems)
    return observe(run, partial, problems)


def _usable(runs: Sequence[Run], partial: bool, problems: Problems, source: Source) -> _Warned:
    """The runs that can be modelled."""
    usable = []
    for run in runs:
        with _passing_over(problems), _after_warnings(own := Problems()):
            if run.status != "SUCCEEDED" and not partial:
                fault = f"it ended as {run.status}" if run.status else "its log is truncated"
                raise run.source.error(fault, f"{option('partial', True)} takes what ended of it")
            usable.append((_observed(run, partial, own), own))
    if not usable:
        raise source.error("no run here can be modelled", "see the warnings above")
    return usable


def _pooled(warned: _Warned, others: Sequence[Observed] = ()) -> Imported:
    runs = [run for run, _ in warned]
    sketch, notes = fit(runs, others)
    warnings = [warning for _, problems in warned for warning in problems.warnings]
    if differences := list(jobs.differences(runs)):
        fault = f"the {len(runs)} pooled runs differ in {', and in '.join(differences)}"
        remedy = f"to keep them apart, choose among them with {option('dag', 'ID')}"
        warnings.append(runs[0].run.source.says(fault, remedy))
    return Imported(sketch, tuple(runs), tuple(notes), tuple(warnings))


@contextmanager
def _after_warnings(problems: Problems) -> Iterator[None]:
    """An error comes with the warnings before it, which may be its cause."""
    try:
        yield
    except Tez2GspnError as error:
        raise Tez2GspnError(*problems.warnings, *error.args) from None


@contextmanager
def _passing_over(problems: Problems) -> Iterator[None]:
    try:
        yield
    except Tez2GspnError as error:
        *causes, last = error.args
        problems.warnings |= dict.fromkeys(causes)
        problems.warn(last.place, f"the run is passed over, since {last.fault}", last.remedy)


def _chosen(runs: list[Run], wanted: Sequence[str], source: Source) -> list[Run]:
    if not runs:
        raise source.error("the log holds no DAG", "give the history of a run that started one")
    for name in wanted:
        if not any(_picks(name, run) for run in runs):
            raise _listing(source, f"the log has no DAG {quoted(name)}", runs)
    return [run for run in runs if not wanted or any(_picks(name, run) for name in wanted)]


def _picks(name: str, run: Run) -> bool:
    number = run.id.rpartition("_")[2]
    return name in (run.id, number, number.lstrip("0"))


def _listing(source: Source, fault: str, runs: Sequence[Run], or_else: str = "") -> Tez2GspnError:
    remedy = f"choose one with {option('dag', 'ID')}" + (f", or {or_else}" if or_else else "")
    return Tez2GspnError(source.says(fault, remedy), *map(_line, runs))


def _line(run: Run) -> str:
    took = "" if math.isnan(run.seconds) else f" after {run.seconds:.1f} s"
    return f"  {run.id}  {len(run.vertices)} vertices, {run.status.lower() or 'unfinished'}{took}"

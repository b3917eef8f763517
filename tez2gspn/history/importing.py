"""Logs in, a Papyrus project out, and the measured times to hold its prediction against."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tez2gspn.history.fit import fit
from tez2gspn.history.observed import Observed, observe
from tez2gspn.history.readers.reading import read_runs
from tez2gspn.history.run import Run
from tez2gspn.support.errors import Problems, Source, Tez2GspnError, option, quoted
from tez2gspn.transforms.to_uml.project import Sketch


@dataclass(frozen=True)
class Imported:
    """`measured` and the vertices' `ends` are means over the runs on the model's slots."""

    sketch: Sketch
    dags: tuple[str, ...]
    slots: int
    measured: float | None
    ends: dict[str, float]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def import_logs(paths: Sequence[Path], dags: Sequence[str] = (), partial: bool = False) -> Imported:
    """`dags` are ids or numbers; `partial` accepts a run in which some tasks have no end."""
    problems = Problems()
    logged = read_runs(paths, problems)
    try:
        chosen = _chosen(logged, dags, Source(str(paths[0])))
        runs = [observe(run, partial, problems) for run in chosen]
    except Tez2GspnError as error:  # the warnings may be its cause
        raise Tez2GspnError(*problems.warnings, *error.args) from None
    for run in runs:
        if (run.vertices.keys(), run.edges) != (runs[0].vertices.keys(), runs[0].edges):
            fault = f"it is another DAG than {runs[0].run.id}, so the two cannot be pooled"
            raise run.run.source.error(fault, "import them one at a time")
    sketch, notes = fit(runs)
    alike = [run for run in runs if run.slots == runs[0].slots]
    times = [seconds for run in alike if (seconds := _measured(run))]
    return Imported(
        sketch,
        tuple(run.run.id for run in runs),
        runs[0].slots,
        round(float(np.mean(times)), 3) if times else None,
        {
            name: round(float(np.mean([np.nanmax(run.vertices[name].end) for run in alike])), 3)
            for name in sketch.vertices
        },
        tuple(notes),
        tuple(problems.warnings),
    )


def _measured(run: Observed) -> float | None:
    seconds = run.run.end - run.run.start
    return seconds if run.run.status == "SUCCEEDED" and seconds > 0 else None


def _chosen(runs: list[Run], wanted: Sequence[str], source: Source) -> list[Run]:
    if not runs:
        raise source.error("the log holds no DAG", "give the history of a run that started one")

    def picks(name: str, run: Run) -> bool:
        return name in (run.id, run.id.rpartition("_")[2])

    def listing(fault: str) -> Tez2GspnError:
        return Tez2GspnError(
            source.says(fault, f"choose one with {option('dags', 'ID')}"),
            *map(_line, runs),
        )

    for name in wanted:
        if not any(picks(name, run) for run in runs):
            raise listing(f"the log has no DAG {quoted(name)}")
    if not wanted and max(Counter(run.source.file for run in runs).values()) > 1:
        raise listing(f"the log holds {len(runs)} DAGs")
    return [run for run in runs if not wanted or any(picks(name, run) for name in wanted)]


def _line(run: Run) -> str:
    seconds = run.end - run.start
    took = "" if math.isnan(seconds) else f" after {seconds:.1f} s"
    return f"  {run.id}  {len(run.vertices)} vertices, {run.status.lower() or 'unfinished'}{took}"

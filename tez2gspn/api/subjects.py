"""Opens what `advise` and `compare` are given: a model, or logs that become one in memory."""

import os
from pathlib import Path

from tez2gspn.history import jobs
from tez2gspn.history.importing import Imported, import_logs
from tez2gspn.history.readers.reading import source_of
from tez2gspn.solvers.options import Options
from tez2gspn.studies.loading import Loaded, open_model
from tez2gspn.support.errors import NOWHERE, Source, listed, option

_OF_MODELS_AND_NETS = ".uml", ".di", ".notation", ".pnml", ".pnpro"


def _is_model(path: Path) -> bool:
    if os.path.isdir(path):
        return any(path.rglob("*.uml"))
    return path.suffix.lower() in _OF_MODELS_AND_NETS


def opened(
    paths: list[Path], scenario: str | None, dags: list[str], partial: bool, options: Options
) -> tuple[Loaded, Imported | None]:
    if models := [path for path in paths if _is_model(path)]:
        at = Source(str(models[0]))
        if len(paths) > 1:
            raise at.error("advice is for one job", "give one model, or the logs of one job")
        if dags:
            raise at.error("a model has no DAGs to choose among", f"leave out {option('dag')}")
        return open_model(models[0], scenario), None
    if scenario is not None:
        fault = f"{option('scenario')} is for a model"
        raise NOWHERE.error(fault, f"choose a DAG of a log with {option('dag', 'ID')}")
    options.progress("reading the log", None)
    imported = import_logs(paths, dags, partial)
    return loaded_of(paths[0], imported), imported


def loaded_of(log: Path, imported: Imported) -> Loaded:
    return Loaded(Path(source_of(log).file), imported.model(), {})


def one_run(path: Path, dags: list[str], options: Options) -> Imported:
    at = source_of(path)
    if _is_model(path):
        raise at.error("this is no log", "give the logs of two runs")
    options.progress("reading the log", None)
    imported = import_logs([path], dags, partial=True)  # what did not end is refused below
    if len(imported.runs) > 1:
        fault = f"it holds {len(imported.runs)} runs: {listed(imported.dags, 6)}"
        raise at.error(fault, f"choose one with {option('dag', 'ID')}")
    if not imported.measured:
        raise at.error("the log has no run that succeeded to its end", "compare two that did")
    return imported


def same_job(old: Imported, new: Imported) -> list[str]:
    """Refuse two jobs, and warn of what may be two."""
    one, other = old.runs[0], new.runs[0]
    at = other.run.source
    if jobs.shape(one) != jobs.shape(other):
        odd = sorted(one.vertices.keys() ^ other.vertices.keys())
        how = f"only one has {listed(odd, 4)}" if odd else "their edges differ"
        fault = f"it is not the same job as {one.run.source.file}: {how}"
        raise at.error(fault, "compare two runs of one plan")
    if jobs.inputs(one) != jobs.inputs(other):
        return [at.says("the two runs read different tables", "check that they are of one job")]
    return []

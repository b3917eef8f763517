"""From a path to a model and the values that it runs with."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tez2gspn.formats import registry
from tez2gspn.history.readers.recognizing import looks_like_a_log
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Source, listed
from tez2gspn.transforms.from_uml.model import Model, read_model
from tez2gspn.transforms.from_uml.to_job import Overrides, to_job


@dataclass(frozen=True)
class Loaded:
    """A model, with the values of the parameter file beside it."""

    path: Path
    model: Model
    beside: Settings

    def job(self, settings: Settings, overrides: Overrides) -> Job:
        return to_job(self.model, variables.layered(self.beside, settings), overrides)


def open_model(path: Path, scenario: str | None = None) -> Loaded:
    path, *others = find_models([path])
    if others:
        fault = f"its folder also holds {listed(map(str, others), 3)}"
        raise Source(str(path)).error(fault, "name one model")
    if registry.is_net(path) and path.suffix.lower() != ".xml":
        command = f"tez2gspn solve {shlex.quote(str(path))}"
        raise Source(str(path)).error("this is a net, not a model", f"type: {command}")
    _refuse_a_log(path)
    model = read_model(path, scenario)
    sidecar = path.with_suffix(".params.toml")
    beside = variables.read_parameters(sidecar) if os.path.isfile(sidecar) else {}
    variables.require_known(beside, model.variable_names)
    return Loaded(path, model, beside)


def settings_from(params: Path | None, values: Settings) -> Settings:
    from_file = variables.read_parameters(params) if params else {}
    return {**from_file, **values}


def _model_file(path: Path) -> Path:
    """Papyrus shows a model as its `.di` file, so that and the `.notation` stand for the `.uml`."""
    return path.with_suffix(".uml") if path.suffix.lower() in (".di", ".notation") else path


def find_models(paths: Iterable[Path]) -> list[Path]:
    """The files themselves, and the models below each folder, each once."""
    found: dict[str, Path] = {}
    for path in paths:
        models = list(_below(path)) if os.path.isdir(path) else [_model_file(path)]
        if not models:
            _refuse_a_log(path)
            raise Source(str(path)).error("the folder holds no .uml model", "give one that does")
        for model in models:
            found.setdefault(os.path.realpath(model), model)
    return list(found.values())


def _refuse_a_log(path: Path) -> None:
    if looks_like_a_log(path):
        command = f"tez2gspn import {shlex.quote(str(path))}"
        raise Source(str(path)).error("this looks like a log, not a model", f"type: {command}")


def _below(folder: Path) -> Iterable[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            is_model = name.lower().endswith(".uml") and not name.lower().endswith(".profile.uml")
            if is_model and not name.startswith("."):
                yield Path(parent, name)

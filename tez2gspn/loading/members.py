"""The members of a setup: each a model with its own values, from a file or from logs."""

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tez2gspn.loading.tags import without_tags
from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.metamodels.job import DEFAULT_QUEUE, Job
from tez2gspn.profiles.stereotypes import Tagged
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Source, Tez2GspnError, listed
from tez2gspn.transforms.from_uml.model import Model, read_model
from tez2gspn.transforms.from_uml.to_job import MissingValuesError, Overrides, to_job

if TYPE_CHECKING:
    from tez2gspn.history.importing import Imported

_NO_LOGS = ".uml", ".di", ".notation", ".pnml", ".pnpro"
_FILES_LOOKED_AT = 50  # in a folder, for a log


class LackingValuesError(MissingValuesError):
    """Variables with no value, in the files `models`, which may have been run `together`."""

    def __init__(
        self,
        uses: dict[str, list[Value]],
        others: tuple[str, ...],
        models: list[Path],
        together: bool = False,
    ) -> None:
        super().__init__(uses, others)
        self.models, self.together = models, together

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.uses, self.others, self.models, self.together)


@dataclass(frozen=True)
class Member:
    """A model with the values of the parameter file beside it, or with the `logs` that made it."""

    path: Path
    model: Model
    beside: Settings
    logs: "Imported | None" = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs the model alone, and logs are large."""
        return vars(self) | {"logs": None}

    @property
    def name(self) -> str:
        return name_of(self.path, self.model.scenario.name)

    @property
    def values(self) -> dict[str, Value]:
        """What the model and the file beside it give its variables."""
        return variables.layered(self.model.declared, self.beside)

    @property
    def drawn_queue(self) -> str:
        return next((v.text for v in self.model.scenario.tags.get("queue", ())), DEFAULT_QUEUE)

    @property
    def drawn_user(self) -> str | None:
        return next((v.text for v in self.model.scenario.tags.get("user", ())), None)

    @cached_property
    def uses(self) -> dict[str, list[Value]]:
        """Each variable that the activity can depend on, with the places that name it."""
        model = self.model
        edges = [edge for flow in model.flows for edge in flow.edges]
        tagged = (model.scenario, *model.hosts, *model.vertices, *edges, *model.queues)
        return self.uses_in(tagged, model.workloads)

    def uses_in(
        self, tagged: Iterable[Tagged], more: Iterable[Value] = ()
    ) -> dict[str, list[Value]]:
        places = [value for one in tagged for same in one.tags.values() for value in same]
        places, values = [*places, *more], self.values
        uses: dict[str, list[Value]] = {}
        for place in places:  # it grows by the values of the variables that are found
            for name in dict.fromkeys(variables.names_in(place.text)):
                if name not in uses and name in values:
                    places.append(values[name])
                uses.setdefault(name, []).append(place)
        return uses

    def job(self, settings: Settings, overrides: Overrides) -> Job:
        given = variables.layered(self.beside, settings)
        try:
            return to_job(self.model, given, overrides)
        except MissingValuesError as error:
            raise LackingValuesError(error.uses, error.others, [self.path]) from None


def name_of(path: Path, otherwise: str) -> str:
    """What its owner calls the model or the log in this file. Many have the same stem."""
    if path.suffix.lower() == ".uml":
        return (path.stem == "model" and path.resolve().parent.name) or path.stem
    stem = path.name.partition(".")[0]
    return otherwise if stem in ("", "history", "standard input") else stem


def is_log(path: Path, if_unsure: bool = False) -> bool:
    """Whether a file, a folder or `-` is to be read as logs, and not as models."""
    if path.suffix.lower() in _NO_LOGS and not os.path.isdir(path):
        return False
    if os.path.isdir(path) and any(_below(path)):
        return False
    if if_unsure or str(path) == "-":
        return True
    from tez2gspn.history.readers.recognizing import looks_like_a_log

    return any(map(looks_like_a_log, islice(chain([path], path.rglob("*")), _FILES_LOOKED_AT)))


def open_model(path: Path, scenario: str | None = None) -> Member:
    path, *others = find_models([path])
    if others:
        fault = f"its folder also holds {listed(map(str, others), 3)}"
        raise Source(str(path)).error(fault, "name one model")
    with expecting_a_model(path):
        model = read_model(path, scenario)
    beside = parameters_beside(path)
    names = model.variable_names
    variables.require_known(without_tags(beside, [("", model)], names), names)
    return Member(path, model, beside)


@contextmanager
def expecting_a_model(path: Path) -> Iterator[None]:
    """Where a file cannot be read as a model, say so if it is a net or a log."""
    try:
        yield
    except Tez2GspnError:
        from tez2gspn.formats import registry
        from tez2gspn.history.readers.recognizing import looks_like_a_log

        if registry.is_net(path) and path.suffix.lower() != ".xml":
            remedy = f"type: tez2gspn solve {shlex.quote(str(path))}"
            raise Source(str(path)).error("this is a net, not a model", remedy) from None
        if looks_like_a_log(path):
            fault = "this looks like a log, not a model"
            raise Source(str(path)).error(
                fault, f"give it another suffix than {path.suffix}"
            ) from None
        raise


def parameters_beside(path: Path) -> Settings:
    sidecar = path.with_suffix(".params.toml")
    return variables.read_parameters(sidecar) if os.path.isfile(sidecar) else {}


def _model_file(path: Path) -> Path:
    """Papyrus shows a model as its `.di` file, so that and the `.notation` stand for the `.uml`."""
    return path.with_suffix(".uml") if path.suffix.lower() in (".di", ".notation") else path


def find_models(paths: Iterable[Path]) -> list[Path]:
    """The files themselves, and the models below each folder, each once."""
    found: dict[str, Path] = {}
    for path in paths:
        models = list(_below(path)) if os.path.isdir(path) else [_model_file(path)]
        if not models:
            fault = "the folder holds no .uml model, and no log"
            raise Source(str(path)).error(fault, "give one that does")
        for model in models:
            found.setdefault(os.path.realpath(model), model)
    return list(found.values())


def _below(folder: Path) -> Iterable[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            is_model = name.lower().endswith(".uml") and not name.lower().endswith(".profile.uml")
            if is_model and not name.startswith("."):
                yield Path(parent, name)

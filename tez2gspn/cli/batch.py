"""Many models in one call: one bad model does not stop the rest."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from tez2gspn.cli import console
from tez2gspn.cli.options import Common
from tez2gspn.formats import registry
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Net
from tez2gspn.profiles.vsl.variables import require_known
from tez2gspn.report import parameters
from tez2gspn.studies.loading import LackingValuesError, Loaded, find_models, open_model
from tez2gspn.support import files
from tez2gspn.support.errors import Source, Tez2GspnError
from tez2gspn.transforms.to_net.assembly import to_net


@contextmanager
def asking_for_values(loaded: Loaded) -> Iterator[None]:
    """Turn the lack of values into a list of them, with the command to type next."""
    try:
        yield
    except LackingValuesError as error:
        raise Tez2GspnError(*parameters.missing(error)) from None


def report_failure(path: Path, error: Tez2GspnError, as_json: bool) -> None:
    console.fail(error.args)
    if as_json:
        console.emit({"model": str(path), "error": str(error)})


@contextmanager
def alone(path: Path, as_json: bool) -> Iterator[None]:
    """A command on one input fails as a batch of one does."""
    try:
        yield
    except Tez2GspnError as error:
        report_failure(path, error, as_json)
        raise click.exceptions.Exit(1) from None


class Batch:
    """Opens all the inputs first, since a variable's name need only be known to one of them.

    `is_net` tells the files that are to be read as nets.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        common: Common,
        is_net: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self._common = common
        self.paths = find_models(paths)
        folders = [path for path in paths if os.path.isdir(path)]
        self.several = len(self.paths) > 1 or bool(folders)
        parents = [path.absolute().parent for path in self.paths] + [f.absolute() for f in folders]
        self._root = os.path.commonpath([os.path.normpath(parent) for parent in parents])
        self._models: dict[Path, Loaded] = {}
        self._nets: dict[Path, Net] = {}
        self._failures: dict[Path, Tez2GspnError] = {}
        self._names: list[str] = []
        for path in self.paths:
            try:
                if is_net(path):
                    self._nets[path], names = registry.read(path, common.settings)
                    self._names += names
                else:
                    self._models[path] = open_model(path, common.scenario)
                    self._names += self._models[path].model.variable_names
            except Tez2GspnError as error:
                self._failures[path] = error

    def job(self, path: Path) -> Job:
        """The model's job, after its warnings have been told."""
        with asking_for_values(loaded := self._models[path]):
            job = loaded.job(self._common.settings, self._common.overrides)
        console.warn(job.warnings)
        return job

    def net(self, path: Path) -> tuple[Net, Job | None]:
        if path in self._nets:
            return self._nets[path], None
        job = self.job(path)
        return to_net(job, self._common.unfold), job

    def each(self, work: Callable[[Path], None]) -> None:
        """Do the work for every path, then exit with status 1 if any failed."""
        self._require_known_names()
        failures = 0
        for path in self.paths:
            try:
                if path in self._failures:
                    raise self._failures[path]
                work(path)
            except Tez2GspnError as error:
                report_failure(path, error, self._common.as_json)
                failures += 1
        if failures and self.several:
            console.fail([f"{failures} of {len(self.paths)} failed"])
        if failures:
            raise click.exceptions.Exit(1)

    def destination(self, path: Path, output: str | None, suffix: str) -> Path:
        """Beside the model by default. Below a folder, models keep their subfolders, since
        Papyrus calls most of them model.uml."""
        name = path.with_suffix("").name + suffix
        if not output:
            return path.with_name(name)
        if self.several or os.path.isdir(output) or output.endswith(("/", os.sep)):
            return output / Path(os.path.relpath(path, self._root)).with_name(name)
        return Path(output)

    def _require_known_names(self) -> None:
        try:
            require_known(self._common.settings, self._names)
        except Tez2GspnError as error:
            if not self._failures:
                raise
            if self._models or self._nets:  # the name may belong to a file that could not be read
                console.warn(error.args)


def require_replaceable(target: Path, inputs: Iterable[Path], chosen: bool) -> None:
    """A path that the user chose may replace a file, though never a model or an input."""
    if not os.path.isfile(target):
        return
    is_model = target.suffix.lower() in (".uml", ".di", ".notation", ".toml")
    if is_model or any(path.exists() and target.samefile(path) for path in inputs):
        raise Source(str(target)).error(
            "this is an input, and is not replaced", "choose another path"
        )
    if not chosen and not files.is_ours(target):
        fault = "tez2gspn did not write this file, and does not replace it"
        raise Source(str(target)).error(fault, "move it, or name a path with -o")

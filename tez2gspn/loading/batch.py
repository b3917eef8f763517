"""Many inputs in one command. One bad input does not stop the rest."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tez2gspn.formats import registry
from tez2gspn.loading import opening
from tez2gspn.loading.members import find_models, open_model
from tez2gspn.loading.mix import drawn_mix
from tez2gspn.loading.request import Request, no_log
from tez2gspn.loading.setup import Case, JobSetup, Setup, refuse_mistaken
from tez2gspn.loading.tags import of_class, without_tags
from tez2gspn.metamodels.net import Net
from tez2gspn.profiles.vsl.variables import require_known
from tez2gspn.support.errors import Source, Tez2GspnError, option
from tez2gspn.support.files import Outputs
from tez2gspn.transforms.from_uml.to_job import Overrides

_LONGEST_NAME = 60
_SLASHES = "/", os.sep


@dataclass(eq=False)
class Entry:
    """One job, one net, or a whole mix. `failure` is why it cannot be used."""

    paths: list[Path]
    setup: Setup | None = None
    net: Net | None = None
    names: Sequence[str] = ()
    failure: Tez2GspnError | None = None

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.paths))

    @property
    def is_from_a_log(self) -> bool:
        return bool(self.setup and any(member.logs for member in self.setup.classes.values()))

    def case(self, request: Request) -> Case:
        if self.failure:
            raise self.failure
        if self.setup:
            unchanged = self.setup.unchanged(request.settings, request.overrides)
            subject = self.setup.trusted(request.settings, request.overrides)
            return Case(subject, self.label, unchanged)
        assert self.net
        if request.overrides != Overrides():
            names = ", ".join(option(name) for name in ("cv", "with_am"))
            fault = f"{names} and workloads change a model, not a net"
            raise self.net.source.error(fault, "give the model instead")
        return Case(self.net, self.label)

    @contextmanager
    def failing(self) -> Iterator[None]:
        """Keep an error of the block for when the entry is used."""
        try:
            yield
        except Tez2GspnError as error:
            self.failure = self.failure or error


class Batch:
    """Opens all the inputs first, since a variable's name need only be known to one of them.

    `is_net` tells the files that are to be read as nets.
    """

    def __init__(self, request: Request, is_net: Callable[[Path], bool] = lambda _: False) -> None:
        self.request, self._is_net = request, is_net
        settings = request.settings  # a parameter file that cannot be read stops them all
        self.warnings: tuple[str, ...] = ()
        self.entries = [self._mix()] if request.together else list(self._apart())
        found = [path for entry in self.entries for path in entry.paths]
        folders = [path for path in request.paths if os.path.isdir(path) and path not in found]
        self.several = not request.together and (len(found) > 1 or bool(folders))
        self.outputs = Outputs([*found, request.params, *request.queues])
        parents = [path.absolute().parent for path in found] + [f.absolute() for f in folders]
        self._root = os.path.commonpath([os.path.normpath(parent) for parent in parents])
        self._stems = Counter(_without_suffix(entry.paths[0]) for entry in self.entries)
        self.warnings += self._unknown_names() if settings and not request.together else ()

    def claim(
        self, entry: Entry, output: str | None, suffix: str, complete: Callable[[Path], Path] = Path
    ) -> Path:
        """The place for one of the entry's outputs: beside it by default, or at `output`.

        Below a folder, models keep their subfolders, since Papyrus calls most of them model.uml.
        `complete` turns a file's name as it was typed into the one that is written.
        """
        path, name = entry.paths[0].absolute(), self._stem(entry) + suffix
        if entry.paths[0].name not in ("", ".."):
            path = entry.paths[0]
        is_folder = output and (self.several or os.path.isdir(output) or output.endswith(_SLASHES))
        if not output:
            target = path.with_name(name)
        elif is_folder:
            below = Path(os.path.relpath(path, self._root)).parent if self.several else Path()
            target = output / below / name
        else:
            target = complete(Path(output))
        is_chosen = bool(output) and not is_folder
        return no_log(self.outputs.claim(target, is_chosen, entry.label))

    def _mix(self) -> Entry:
        request, entry = self.request, Entry(list(self.request.paths))
        with entry.failing():
            self._refuse_a_choice_of_net(entry.paths[0])
            entry.setup = opening.open_setup(request)
            entry.paths = entry.setup.models
            entry.setup.require_known(entry.setup.untagged(request.settings))
        return entry

    def _apart(self) -> Iterator[Entry]:
        request = self.request
        logs, others = opening.logs_and_models(request)
        others += [path for path in logs if self._is_net(path)]
        logs = [path for path in logs if path not in others]
        for path in find_models(others):
            yield self._opened(path)
        for path in dict.fromkeys(logs):
            try:
                members = opening.from_logs([path], request)
            except Tez2GspnError as error:
                yield Entry([path], failure=error)
                continue
            for member in members:
                yield Entry(
                    [member.path], JobSetup({"": member}), None, member.model.variable_names
                )

    def _opened(self, path: Path) -> Entry:
        request, entry = self.request, Entry([path])
        with entry.failing():
            if self._is_net(path):
                entry.net, entry.names = registry.read(path, request.settings, request.net)
            else:
                self._refuse_a_choice_of_net(path)
                entry.setup = JobSetup({"": open_model(path, request.scenario)})
        # A file in a folder that draws several activities and their queues is run as one mix.
        is_free = request.scenario is None and request.net is None
        if entry.failure and is_free and path not in request.paths and (mix := drawn_mix(path)):
            entry.setup, entry.failure = mix, None
            fault = "it draws several activities and their queues, so it is taken as one mix"
            remedy = (
                f"to name this file alone, add {option('together', True)} or {option('scenario')}"
            )
            self.warnings += (Source(str(path)).says(fault, remedy),)
        if entry.setup:
            entry.names = entry.setup.names({})
        return entry

    def _refuse_a_choice_of_net(self, path: Path) -> None:
        if self.request.net is not None:
            fault = f"{option('net')} chooses among the nets of a file"
            remedy = f"choose an activity of a model with {option('scenario')}"
            raise Source(str(path)).error(fault, remedy)

    def _stem(self, entry: Entry) -> str:
        path, *others = entry.paths
        if self.request.replay:
            return "replay"
        if others and entry.setup:
            names = [name.replace("/", "-").replace("\\", "-") for name in entry.setup.classes]
            joined = "+".join(names)
            return joined if len(joined) <= _LONGEST_NAME else f"{path.stem}+{len(names) - 1}"
        # Inputs such as a.xml and a.pnpro keep their suffixes, so that each gets its own output.
        stem = path.stem if self._stems[_without_suffix(path)] == 1 else path.name
        return stem.replace("-*", "")  # a log is shown with this in place of a user and a query

    def _unknown_names(self) -> tuple[str, ...]:
        """An error, or only a warning where the name may belong to a file that was not read."""
        settings = self.request.settings
        known = [name for entry in self.entries for name in entry.names]
        classes = [pair for e in self.entries if e.setup for pair in e.setup.classes.items()]
        models = [(name, member.model) for name, member in classes]
        tags = {key for name, model in models for key in of_class(settings, name, model)}
        if classes:
            refuse_mistaken(settings, {*known, *tags}, [member for _, member in classes])
        failed = [bool(entry.failure) for entry in self.entries]
        try:
            require_known(without_tags(settings, models, known) if models else settings, known)
        except Tez2GspnError as error:
            if not any(failed):
                raise
            return () if all(failed) else error.args
        return ()


def _without_suffix(path: Path) -> str:
    return os.path.normcase(path.absolute().parent / path.stem)

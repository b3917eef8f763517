"""Many inputs in one command. One bad input does not stop the rest."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tez2gspn.api.inputs import Case, Reading, case_of, refuse_mistaken_settings
from tez2gspn.formats import registry
from tez2gspn.metamodels.net import Net
from tez2gspn.profiles.vsl.variables import require_known
from tez2gspn.studies.loading import Loaded, find_models, open_model
from tez2gspn.studies.mixes.loading import LoadedMix, drawn_mix, open_mix, require_once
from tez2gspn.support.errors import Source, Tez2GspnError, option
from tez2gspn.support.files import Outputs

_LONGEST_NAME = 60
_SLASHES = "/", os.sep


@dataclass(eq=False)
class Entry:
    """One model, one net, or all the models of a mix. `failure` is why it cannot be used."""

    paths: list[Path]
    reading: Reading
    opened: Loaded | LoadedMix | Net | None = None
    names: Sequence[str] = ()
    failure: Tez2GspnError | None = None

    @property
    def label(self) -> Path | str:
        return self.paths[0] if len(self.paths) == 1 else ", ".join(map(str, self.paths))

    def case(self) -> Case:
        if self.failure:
            raise self.failure
        assert self.opened
        return case_of(self.opened, self.reading, self.label)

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

    def __init__(
        self,
        paths: Sequence[Path],
        reading: Reading,
        is_net: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        require_once(paths if reading.together else ())
        found, folders = find_models(paths), [path for path in paths if os.path.isdir(path)]
        groups = [found] if reading.together else [[path] for path in found]
        self.entries = [Entry(group, reading) for group in groups]
        self.several = not reading.together and (len(found) > 1 or bool(folders))
        self.outputs = Outputs([*found, *reading.files])
        parents = [path.absolute().parent for path in found] + [f.absolute() for f in folders]
        self._root = os.path.commonpath([os.path.normpath(parent) for parent in parents])
        self._stems = Counter(_without_suffix(entry.paths[0]) for entry in self.entries)
        for entry in self.entries:
            with entry.failing():
                _open(entry, is_net)
            if entry.failure and folders and entry.paths[0] not in paths:
                _open_as_mix(entry)
        self.warnings = () if reading.together else self._unknown_names(reading)

    def claim(
        self, entry: Entry, output: str | None, suffix: str, complete: Callable[[Path], Path] = Path
    ) -> Path:
        """The place for one of the entry's outputs: beside it by default, or at `output`.

        Below a folder, models keep their subfolders, since Papyrus calls most of them model.uml.
        `complete` turns a file's name as it was typed into the one that is written.
        """
        path, name = entry.paths[0], self._stem(entry) + suffix
        is_folder = output and (self.several or os.path.isdir(output) or output.endswith(_SLASHES))
        if not output:
            target = path.with_name(name)
        elif is_folder:
            below = Path(os.path.relpath(path, self._root)).parent if self.several else Path()
            target = output / below / name
        else:
            target = complete(Path(output))
        return self.outputs.claim(target, bool(output) and not is_folder, str(entry.label))

    def _stem(self, entry: Entry) -> str:
        path, *others = entry.paths
        if others and isinstance(entry.opened, LoadedMix):
            names = [name.replace("/", "-").replace("\\", "-") for name in entry.opened.classes]
            joined = "+".join(names)
            return joined if len(joined) <= _LONGEST_NAME else f"{path.stem}+{len(names) - 1}"
        # Inputs such as a.xml and a.pnpro keep their suffixes, so that each gets its own output.
        return path.stem if self._stems[_without_suffix(path)] == 1 else path.name

    def _unknown_names(self, reading: Reading) -> tuple[str, ...]:
        """An error, or only a warning where the name may belong to a file that was not read."""
        known = [name for entry in self.entries for name in entry.names]
        if models := [e.opened.model for e in self.entries if isinstance(e.opened, Loaded)]:
            refuse_mistaken_settings(reading.settings, models)
        failed = [bool(entry.failure) for entry in self.entries]
        try:
            require_known(reading.settings, known)
        except Tez2GspnError as error:
            if not any(failed):
                raise
            return () if all(failed) else error.args
        return ()


def _open(entry: Entry, is_net: Callable[[Path], bool]) -> None:
    path, reading = entry.paths[0], entry.reading
    if reading.net is not None and (reading.together or not is_net(path)):
        remedy = f"choose an activity of a model with {option('scenario')}"
        raise Source(str(path)).error(f"{option('net')} chooses among the nets of a file", remedy)
    if reading.together:
        entry.opened = open_mix(entry.paths, reading.scenario, reading.queues)
        entry.opened.require_known(reading.settings)
    elif is_net(path):
        entry.opened, entry.names = registry.read(path, reading.settings, reading.net)
    else:
        entry.opened = open_model(path, reading.scenario)
        entry.names = entry.opened.model.variable_names


def _open_as_mix(entry: Entry) -> None:
    """A file in a folder that draws several activities and their queues is run as one mix."""
    reading = entry.reading
    if reading.together or reading.scenario is not None or reading.net is not None:
        return
    if mix := drawn_mix(entry.paths[0]):
        entry.opened, entry.names, entry.failure = mix, mix.names({}), None


def _without_suffix(path: Path) -> str:
    return os.path.normcase(path.absolute().parent / path.stem)

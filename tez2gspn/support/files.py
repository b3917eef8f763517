"""Writing files: whole or not at all, and never over someone else's."""

import os
import stat
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tez2gspn.support import limits
from tez2gspn.support.errors import Source, option

SIGNATURE = "Written by tez2gspn"
"""Every file that we write says this near its top."""

_MODEL_SUFFIXES = {".uml", ".di", ".notation", ".toml"}
_STALE = 60  # seconds


def head_of(path: Path, size: int) -> bytes:
    """The first bytes, or none. A pipe is left alone, since it can be read only once."""
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as stream:
            return stream.read(size)
    return b""


def is_ours(path: Path) -> bool:
    return SIGNATURE.encode() in head_of(path, 400)


def most_of_net(path: Path) -> int:
    """How many bytes of a net file are read."""
    return limits.NET_BYTES if is_ours(path) else limits.FILE_BYTES


class Outputs:
    """The files that one command is going to write. Each is claimed before any is written.

    Where one of the `inputs` is a folder, so is each file below it that we did not write.
    """

    def __init__(self, inputs: Iterable[str | os.PathLike[str] | None] = ()) -> None:
        paths = [Path(path) for path in inputs if path]
        self._inputs = set(map(_identity, paths))
        self._folders = [os.path.realpath(path) for path in paths if os.path.isdir(path)]
        self._claimed: dict[object, str] = {}

    def claim(self, path: Path, chosen: bool = True, owner: str = "") -> Path:
        """Refuse a path where writing would lose a file, or the output for another `owner`.

        A path that the user has `chosen` may replace another program's file, though never an
        input or a model.
        """
        at, identity = Source(str(path)), _identity(path)
        if os.path.isdir(path):
            raise at.error("cannot be written (is a directory)", "choose another path")
        if os.path.exists(path) and not os.path.isfile(path):
            return path  # such as /dev/null, where nothing is lost
        if os.path.isfile(path):
            is_below = any(map(Path(os.path.realpath(path)).is_relative_to, self._folders))
            if identity in self._inputs or _is_model(path) or (is_below and not is_ours(path)):
                raise at.error("this is an input, and is not replaced", "choose another path")
            if not chosen and not is_ours(path):
                fault = "tez2gspn did not write this file, and does not replace it"
                raise at.error(fault, f"move it, or name a path with {option('output')}")
        if identity in self._claimed:
            first = self._claimed[identity]
            both = f", for {first} and for {owner}" if first != owner else ""
            raise at.error(f"it would be written twice{both}", "give each output its own path")
        self._claimed[identity] = owner
        return path


def _identity(path: Path) -> object:
    """What is equal for all the names of one file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _is_model(path: Path) -> bool:
    suffixes = {Path(name).suffix.lower() for name in (path, os.path.realpath(path))}
    return bool(suffixes & _MODEL_SUFFIXES) or b"www.eclipse.org/uml2/" in head_of(path, 4000)


def write_whole(files: Mapping[Path, bytes | None]) -> None:
    """Write each file beside its place, then move them all in. None removes a file.

    A file that is replaced keeps its mode, and a link keeps leading to it.
    """
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            if content is None:
                continue
            mode = _mode(path)
            if mode is not None and not stat.S_ISREG(mode):
                path.write_bytes(content)  # such as /dev/stdout, which must not be replaced
                continue
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            _remove_stale_drafts(target.parent)
            drafts[target] = draft = target.with_name(
                f".{target.name[:50]}.{os.urandom(4).hex()}.tez2gspn.part"
            )
            draft.touch(0o666 if mode is None else 0o600, exist_ok=False)
            draft.write_bytes(content)
            if mode is not None:
                draft.chmod(stat.S_IMODE(mode))
        for path, draft in drafts.items():
            draft.replace(path)
        for path, content in files.items():
            if content is None:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


@lru_cache(maxsize=64)
def _remove_stale_drafts(folder: Path) -> None:
    """Those of a process that was killed. A draft lives for moments, so an old one has no owner."""
    for draft in folder.glob(f".*.{'[0-9a-f]' * 8}.tez2gspn.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _STALE:
                draft.unlink()


def _mode(path: Path) -> int | None:
    try:
        return path.stat().st_mode
    except FileNotFoundError:
        return None


def unwritable(path: Path, error: OSError) -> Exception:
    reason = (error.strerror or str(error)).lower()
    return Source(str(path)).error(f"cannot be written ({reason})", "choose another path")

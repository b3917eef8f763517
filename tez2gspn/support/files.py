"""Writing files: whole or not at all, and never over someone else's."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tez2gspn.support import limits
from tez2gspn.support.errors import Source

SIGNATURE = "Written by tez2gspn"
"""Every file that we write says this near its top."""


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


def write_whole(files: Mapping[Path, bytes | None]) -> None:
    """Write each file beside its place, then move them all in. None removes a file."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            if content is None:
                continue
            if path.exists() and not path.is_file():
                path.write_bytes(content)  # such as /dev/stdout, which must not be replaced
                continue
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
            drafts[target].write_bytes(content)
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


def unwritable(path: Path, error: OSError) -> Exception:
    reason = (error.strerror or str(error)).lower()
    return Source(str(path)).error(f"cannot be written ({reason})", "choose another path")

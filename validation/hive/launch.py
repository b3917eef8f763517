"""Brings a cluster up in a folder of its own, and leaves nothing of it behind."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from hive.server import BenchError, Server
from hive.settings import Shape, configuration
from hive.work import Work


@contextmanager
def launched(
    work: Work,
    shape: Shape,
    java_options: list[str],
    scheduler: Path | str | None = None,
    settings: Mapping | None = None,
) -> Iterator[Server]:
    """After a failure the folder stays, for YARN's own logs."""
    folder = Path(tempfile.mkdtemp(prefix=f"{shape}-", dir=work.runs))
    failed = False
    try:
        if work.metastore.exists():
            shutil.copytree(work.metastore, folder / "metastore")
        with closing(Server(work, folder, java_options)) as server:
            whole = configuration(shape, folder, scheduler) | server.launch_settings
            server.ask("start", nodes=shape.nodes, settings=whole | dict(settings or {}))
            yield server
    except BenchError:
        failed = True
        raise
    finally:
        if not failed:
            shutil.rmtree(folder, ignore_errors=True)

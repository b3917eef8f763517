"""Where a script begins: a built work folder that gives clusters."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from hive.cluster import Cluster
from hive.governor import Governor
from hive.launch import launched
from hive.rehearsal import rehearse
from hive.results import Results
from hive.settings import Shape
from hive.work import Work

QUERY_DATA = ("needed", "whole", "raw")


class Bench:
    """Builds what `work` lacks. The runs of all its clusters are added to the folder `out`."""

    def __init__(
        self, work: Path | str, out: Path | str, timed: bool = True, query_data: str = "needed"
    ):
        if query_data not in QUERY_DATA:
            raise ValueError(f"query_data is one of {', '.join(QUERY_DATA)}.")
        self._work = Work(work)
        self._work.build()
        if not self._work.archive.exists():
            rehearse(self._work)
        self._results = Results(out, self._work.private_paths)
        self._options = {"timed": timed, "query_data": query_data}

    @contextmanager
    def cluster(
        self,
        nodes: int = 2,
        node_slots: int = 2,
        scheduler: Path | str | None = None,
        settings: Mapping | None = None,
    ) -> Iterator[Cluster]:
        """`scheduler` is a capacity-scheduler.xml, and `settings` are YARN's, Tez's or Hive's."""
        shape = Shape(nodes, node_slots)
        options = [f"-XX:SharedArchiveFile={self._work.archive}"]
        with (
            launched(self._work, shape, options, scheduler, settings) as server,
            closing(Governor(server.process.pid)) as governor,
        ):
            yield Cluster(shape, server, governor, self._results, **self._options)

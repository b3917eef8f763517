"""Tasks that work on one host slow one another. This part of P7 adds no node and no arc.

    (A.working) --> [A.work]        load = A.working + A.failing + B.working
    (A.failing) --> [A.fail]
    (B.working) --> [B.work]        each runs at the speed 1 / factor(load)

A curve need only reach as far as the load can, which is known once every job is built.
"""

from collections.abc import Iterable, Mapping

from tez2gspn.metamodels import contention
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Slowdown


class Contention:
    """The jobs of a net that can run at once, and the places in which their tasks work."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._working: dict[str, tuple[Job, Vertex]] = {}

    def add(self, job: Job, working: Mapping[str, Vertex]) -> None:
        self._jobs.append(job)
        self._working |= {place: (job, v) for place, v in working.items()}

    def slowdowns(self) -> dict[str, Slowdown]:
        """By the place of the tasks that are slowed."""
        found, most = {}, {}
        for place, (job, v) in self._working.items():
            if not contention.applies_to(v):
                continue
            if v.host not in most:
                most[v.host] = contention.most_working(v.host, self._jobs)
            if points := contention.curve(v, most[v.host]):
                found[place] = Slowdown(_load(v), points, contention.in_full_wave(job, v))
        return found

    def loads(self, slowdowns: Iterable[Slowdown]) -> dict[str, str]:
        """The load that each place counts towards. A task that is not slowed still slows others."""
        used = {slowdown.load for slowdown in slowdowns}
        return {place: _load(v) for place, (_, v) in self._working.items() if _load(v) in used}


def _load(v: Vertex) -> str:
    return v.host.name or "cluster"

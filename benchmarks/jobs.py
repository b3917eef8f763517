"""The work that is measured: stages of exponential tasks behind barriers, on one host."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from tez2gspn.metamodels.application import Edge, Movement, Terminal, Vertex
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import Exponential, with_cv
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import INFINITE, Net, Place, Transition


@dataclass(frozen=True)
class Stages:
    name: str
    cores: int
    stages: tuple[tuple[int, float], ...]  # tasks, and their mean time

    @property
    def tasks(self):
        return sum(tasks for tasks, _ in self.stages)

    @property
    def exact(self):
        """While k tasks run, the next one ends after mean / k."""
        return sum(
            mean / min(left, self.cores)
            for tasks, mean in self.stages
            for left in range(1, tasks + 1)
        )

    def job(self, cv=1.0, slow_start=False, parallel=False):
        host = Host("cluster", self.cores)
        fractions = (Fraction(1, 4), Fraction(3, 4)) if slow_start else (Fraction(1), Fraction(1))
        vertices = tuple(
            Vertex(f"S{n}", tasks, with_cv(mean, cv), host, 1, 1024, *fractions)
            for n, (tasks, mean) in enumerate(self.stages)
        )
        names = tuple(v.name for v in vertices)
        edges = (
            ()
            if parallel
            else tuple(Edge(*ends, Movement.SCATTER_GATHER) for ends in pairwise(names))
        )
        first, last = (names, names) if parallel else (names[:1], names[-1:])
        return Job(
            self.name,
            vertices,
            edges,
            (host,),
            (Terminal("initial", first),),
            (Terminal("final", last),),
        )

    def lean_net(self):
        """The least that a peer needs: three places and three transitions a stage."""
        places, transitions = [Place("cores", "cores", self.cores)], []
        for n, (tasks, mean) in enumerate(self.stages):
            following = (n + 1) % len(self.stages)
            queued, running, done = (f"{name}{n}" for name in ("queued", "running", "done"))
            places += [Place(p, p, tasks * (p == "queued0")) for p in (queued, running, done)]
            refill = {f"queued{following}": self.stages[following][0]}
            transitions += [
                Transition(
                    f"take{n}", f"take{n}", takes={queued: 1, "cores": 1}, puts={running: 1}
                ),
                Transition(
                    f"run{n}",
                    f"run{n}",
                    Exponential(mean),
                    INFINITE,
                    takes={running: 1},
                    puts={done: 1, "cores": 1},
                ),
                Transition(f"barrier{n}", f"barrier{n}", takes={done: tasks}, puts=refill),
            ]
        return Net(self.name, tuple(places), tuple(transitions))


SMALL = Stages("small", 16, ((200, 10), (50, 5), (10, 2)))  # tests/cases/bench-small.uml
LARGE = Stages("large", 120, ((500, 10),) * 20)  # tests/cases/bench-large.uml

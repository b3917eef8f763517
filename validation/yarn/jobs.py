"""Jobs of sleeping tasks, each of which takes a fixed cost plus its share of its vertex's work."""

import random
from dataclasses import dataclass, replace
from itertools import count, pairwise

KEYS = 20_000
BYTES_PER_SECOND = 32 * 2**20
NOISE = 0.03  # the coefficient of variation of one task's time, from run to run


@dataclass(frozen=True)
class Vertex:
    """`work` seconds are spread over keys, and each key goes whole to one task.

    `spread` is the coefficient of variation of a key's work, so a task's is about
    `spread * sqrt(tasks / KEYS)`. `heavy` is the part of the work that is all in one key.
    """

    tasks: int
    fixed: float
    work: float
    spread: float = 1
    heavy: float = 0

    def shares(self, seed: str) -> list[float]:
        """Each task's seconds of work. The keys depend on the seed alone."""
        rng = random.Random(seed)
        keys = [rng.gammavariate(self.spread**-2, 1) for _ in range(KEYS)]
        unit = self.work * (1 - self.heavy) / sum(keys)
        shares = [unit * sum(keys[task :: self.tasks]) for task in range(self.tasks)]
        shares[0] += self.work * self.heavy
        return shares


@dataclass(frozen=True)
class Job:
    """A chain of vertices with scatter-gather edges. An attempt fails with `failure_rate`."""

    name: str
    vertices: dict[str, Vertex]
    failure_rate: float = 0

    def with_tasks(self, tasks: dict[str, int]) -> "Job":
        changed = {name: replace(self.vertices[name], tasks=n) for name, n in tasks.items()}
        return replace(self, vertices=self.vertices | changed)

    def description(self, seed: str, scale: float = 1) -> dict:
        """The DAG as RunDags.java reads it. The seed draws this run's noise and failures."""
        rng = random.Random(seed)

        def sleep_ms(seconds: float) -> int:
            return round(1000 * scale * seconds * rng.gammavariate(NOISE**-2, NOISE**2))

        def failures() -> int:
            return next(n for n in count() if rng.random() >= self.failure_rate)

        vertices = []
        for name, vertex in self.vertices.items():
            shares = vertex.shares(f"{self.name} {name}")
            vertices.append(
                {
                    "name": name,
                    "sleep_ms": [sleep_ms(vertex.fixed + share) for share in shares],
                    "failures": [failures() for _ in shares],
                    "input_bytes": [round(BYTES_PER_SECOND * share) for share in shares],
                }
            )
        edges = [[*ends, "SCATTER_GATHER"] for ends in pairwise(self.vertices)]
        return {"name": self.name, "vertices": vertices, "edges": edges}


def chain(name: str, maps: Vertex, *reducers: Vertex) -> Job:
    """A job whose vertices are named as Hive names them."""
    later = {f"Reducer {number}": vertex for number, vertex in enumerate(reducers, 2)}
    return Job(name, {"Map 1": maps} | later)

"""The DAGs that are run on real Tez. Sleeps are gamma times, drawn once for all slot counts."""

import random
from dataclasses import dataclass, field

SG, BC, OO = "SCATTER_GATHER", "BROADCAST", "ONE_TO_ONE"
CAP = "tez.am.vertex.max-task-concurrency"


@dataclass(frozen=True)
class Dag:
    """Vertices are (tasks, mean seconds) by name. An edge is a pair of names, such as "AB"."""

    name: str
    vertices: dict
    edges: dict
    fractions: tuple = (0.25, 0.75)
    slots: tuple = (3, 6, 12)
    cv: float = 0.25
    settings: dict = field(default_factory=dict)

    def description(self, slots):
        rng = random.Random(self.name)

        def sleep(mean):
            return round(
                1000 * mean * (rng.gammavariate(self.cv**-2, self.cv**2) if self.cv else 1)
            )

        settings = {
            "tez.am.inline.task.execution.max-tasks": slots,
            "tez.shuffle-vertex-manager.min-src-fraction": self.fractions[0],
            "tez.shuffle-vertex-manager.max-src-fraction": self.fractions[1],
        }
        return {
            "name": self.name,
            "settings": {key: str(value) for key, value in (settings | self.settings).items()},
            "vertices": [
                {"name": name, "sleep_ms": [sleep(mean) for _ in range(tasks)]}
                for name, (tasks, mean) in self.vertices.items()
            ],
            "edges": [[*ends, kind] for ends, kind in self.edges.items()],
        }


GENERAL = (
    Dag("barrier", {"A": (24, 2), "B": (8, 2)}, {"AB": SG}, fractions=(1, 1)),
    Dag("slow-start", {"A": (20, 2), "B": (10, 2)}, {"AB": SG}),
    Dag(
        "ramp", {"A": (14, 2), "B": (9, 2), "C": (4, 2)}, {"AB": SG, "BC": SG}, fractions=(0.1, 0.9)
    ),
    Dag(
        "join",
        {"A": (16, 2), "B": (7, 3), "C": (8, 1.5)},
        {"AC": SG, "BC": SG},
        fractions=(0.5, 0.8),
    ),
    Dag("map-join", {"A": (2, 3), "B": (22, 2), "C": (4, 2)}, {"AB": BC, "BC": SG}),
    Dag("mixed-inputs", {"A": (15, 1.5), "B": (3, 5), "C": (10, 2)}, {"AC": SG, "BC": BC}),
    Dag("pipeline", {"A": (10, 2), "B": (10, 3), "C": (10, 1.5)}, {"AB": OO, "BC": OO}),
    Dag("zip", {"A": (10, 2), "B": (10, 3), "C": (10, 1.5)}, {"AC": OO, "BC": OO}),
    Dag(
        "zip-and-table",
        {"A": (12, 1.5), "B": (2, 4), "C": (12, 2), "D": (3, 2)},
        {"AC": OO, "BC": BC, "CD": SG},
    ),
    Dag(
        "diamond",
        {"A": (8, 2), "B": (9, 2), "C": (6, 3), "D": (5, 2)},
        {"AB": SG, "AC": SG, "BD": SG, "CD": SG},
    ),
    Dag(
        "eviction",
        {"A": (2, 3), "B": (14, 2), "C": (14, 2)},
        {"AB": SG, "BC": BC},
        fractions=(1, 1),
    ),
    Dag(
        "word-count",
        {"A": (6, 2.5), "B": (14, 2), "C": (6, 1.5), "D": (4, 2.5), "E": (2, 1.5)},
        {"AC": OO, "BD": SG, "CE": BC, "DE": BC},
    ),
)

# One DAG for each place where our semantics depart from Tez on purpose. Times are fixed.
DEPARTURES = (
    Dag("cap", {"A": (12, 2), "B": (12, 2)}, {}, slots=(12,), cv=0, settings={CAP: 3}),
    Dag("fractions", {"A": (3, 3), "B": (6, 2)}, {"AB": SG}, slots=(12,), cv=0.3),
    Dag("broadcast", {"A": (2, 5), "B": (8, 2)}, {"AB": BC}, slots=(12,), cv=0),
    Dag("yield", {"A": (1, 3), "B": (6, 3), "C": (6, 2)}, {"AB": SG, "BC": BC}, (1, 1), (6,), cv=0),
)

# The run behind samples/imported.
SAMPLE = Dag(
    "sales",
    {"Map 1": (2, 2), "Map 2": (44, 2), "Reducer 3": (3, 8), "Reducer 4": (1, 1)},
    {("Map 1", "Map 2"): BC, ("Map 2", "Reducer 3"): SG, ("Reducer 3", "Reducer 4"): SG},
    slots=(8,),
)

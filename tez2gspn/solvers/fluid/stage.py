"""A vertex as the fluid engine sees it: sets of task numbers in each phase."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from tez2gspn.metamodels.job import Job, Movement, Vertex
from tez2gspn.solvers.fluid.ranges import Ranges

UNLIMITED = 2**62
_MOST_STEPS = 10_000  # a longer staircase is thinned


@dataclass(slots=True)
class _Room:
    cores: int
    memory: int


@dataclass(eq=False, slots=True)
class Stage:
    """A vertex's tasks. `waited` and `idled` are task-seconds once the job has ended."""

    vertex: Vertex
    rank: int
    room: _Room
    preparation: float
    work: float
    unfinished_inputs: int
    remaining: int
    steps: list[tuple[float, int]]
    consumers: list[tuple["Stage", bool]] = field(default_factory=list)  # and whether one-to-one
    partners: list["Stage"] = field(default_factory=list)  # its one-to-one producers
    paces: list["Pace"] = field(default_factory=list)
    asking: Ranges = field(default_factory=Ranges)
    matched: Ranges = field(default_factory=Ranges)  # their partners have ended
    idle: Ranges = field(default_factory=Ranges)
    done: Ranges = field(default_factory=Ranges)
    released: int = 0
    launches: int = 0
    stride: int = 1
    start: float = math.inf
    waited: float = 0.0
    idled: float = 0.0

    def __lt__(self, other: "Stage") -> bool:
        return self.rank < other.rank

    def fitting(self, cap: int) -> int:
        """How many more of its tasks would get a container."""
        return min(
            cap, self.room.cores // self.vertex.cores, self.room.memory // self.vertex.memory
        )

    def waits_only_for(self, partner: "Stage") -> bool:
        return not self.unfinished_inputs and all(
            p is partner or not p.remaining for p in self.partners
        )

    def due(self, source: "Stage | None" = None, remaining: Sequence[int] = (0,)) -> list[int]:
        """The tasks that slow start has released: now, or for each `remaining` of one source."""
        most, wanted = self.vertex.tasks, None
        for pace in self.paces:
            if pace.source is source:
                wanted = pace
            else:
                most = min(most, *pace.allows([pace.source.remaining], most))
        return wanted.allows(remaining, most) if wanted else [most] * len(remaining)

    def note_steps(self, steps: list[tuple[float, int]]) -> None:
        own = self.steps
        if len(own) > 1 and (own[-1][0] == steps[0][0] or own[-2][1] - own[-1][1] < self.stride):
            own.pop()
        own += steps
        while len(own) > _MOST_STEPS:
            del own[1:-1:2]
            self.stride = (self.vertex.tasks - self.remaining) // len(own) + 1


@dataclass(frozen=True, slots=True)
class Pace:
    """n * (k / m - min) / (max - min) in whole numbers: (full - remaining * slope) / divisor."""

    source: Stage
    full: int
    slope: int
    divisor: int

    def allows(self, remaining: Sequence[int], most: int) -> list[int]:
        full, slope, divisor = self.full, self.slope, self.divisor
        if not divisor:
            return [most if left * slope <= full else 0 for left in remaining]
        counts = [-((left * slope - full) // divisor) for left in remaining]
        return [0 if count < 0 else most if count > most else count for count in counts]


def stages_of(job: Job) -> list[Stage]:
    rooms = {
        h.name: _Room(h.free_cores or UNLIMITED, h.free_memory or UNLIMITED) for h in job.hosts
    }
    stages: dict[str, Stage] = {}
    for rank, v in enumerate(job.vertices):
        stages[v.name] = stage = Stage(
            v,
            rank,
            rooms[v.host.name],
            preparation=sum(time.mean for _, time in job.preparation(v)),
            work=v.time.mean,
            unfinished_inputs=len(job.inputs_by(v, Movement.SCATTER_GATHER, Movement.BROADCAST)),
            remaining=v.tasks,
            steps=[(0.0, v.tasks)],
        )
        for edge in job.inputs[v.name]:
            producer, one_to_one = stages[edge.producer], edge.movement is Movement.ONE_TO_ONE
            producer.consumers.append((stage, one_to_one))
            stage.partners += [producer] * one_to_one
        low, span = v.min_fraction, v.max_fraction - v.min_fraction
        scale = math.lcm(low.denominator, span.denominator)
        for source in (stages[edge.producer] for edge in job.pacing(v)):
            m = source.vertex.tasks
            stage.paces.append(
                Pace(
                    source,
                    int(v.tasks * m * (1 - low) * scale),
                    v.tasks * scale,
                    int(m * span * scale),
                )
            )
    return list(stages.values())

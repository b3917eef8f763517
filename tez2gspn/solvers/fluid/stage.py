"""A vertex as the fluid engine sees it: sets of task numbers in each phase."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from tez2gspn.metamodels.application import Movement, Vertex
from tez2gspn.metamodels.cluster import Container
from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.fluid.ranges import Ranges
from tez2gspn.solvers.fluid.room import UNLIMITED, Room

_MOST_STEPS = 10_000  # a longer staircase is thinned


@dataclass(eq=False, slots=True)
class Stage:
    """A vertex's tasks. `waited`, `prepared` and `idled` are task-seconds once the job has ended.

    A task prepares for the time `preparation` in a new container, and `in_spare` in a reused one.
    """

    vertex: Vertex
    rank: int
    room: Room
    size: Container
    preparation: float
    in_spare: float
    delay: float
    concurrency: int  # how many more tasks may ask for a container
    work: float
    unfinished_inputs: int
    remaining: int
    steps: list[tuple[float, int]]
    consumers: list[tuple["Stage", bool]] = field(default_factory=list)  # and whether one-to-one
    partners: list["Stage"] = field(default_factory=list)  # its one-to-one producers
    paces: list["Pace"] = field(default_factory=list)
    held_back: Ranges = field(default_factory=Ranges)
    asking: Ranges = field(default_factory=Ranges)
    matched: Ranges = field(default_factory=Ranges)  # their partners have ended
    idle: Ranges = field(default_factory=Ranges)
    done: Ranges = field(default_factory=Ranges)
    released: int = 0
    stride: int = 1
    start: float = math.inf
    waited: float = 0.0
    prepared: float = 0.0
    idled: float = 0.0

    def __lt__(self, other: "Stage") -> bool:
        return self.rank < other.rank

    @property
    def is_throttled(self) -> bool:
        return bool(self.delay or self.vertex.max_concurrency)

    def fitting(self, cap: int) -> int:
        """How many more of its tasks would get a new container."""
        return min(cap, self.room.fitting(self.size))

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
    sizes: dict[str, dict[Container, None]] = {h.name: {} for h in job.hosts}
    for v in job.vertices:
        sizes[v.host.name][v.container] = None
    rooms = {h.name: Room(h, list(sizes[h.name])) for h in job.hosts}
    stages: dict[str, Stage] = {}
    for rank, v in enumerate(job.vertices):
        fetching = sum(edge.fetch.mean for edge in job.inputs[v.name])
        stages[v.name] = stage = Stage(
            v,
            rank,
            rooms[v.host.name],
            v.container,
            preparation=v.host.launch.mean + fetching,
            in_spare=job.application.reuse_time.mean + fetching,
            delay=v.release_delay.mean,
            concurrency=v.max_concurrency or UNLIMITED,
            work=v.time.mean,
            unfinished_inputs=len(job.inputs_by(v, Movement.SCATTER_GATHER, Movement.BROADCAST)),
            remaining=v.tasks,
            steps=[(0.0, v.tasks)],
        )
        for edge in job.inputs[v.name]:
            producer, one_to_one = stages[edge.producer], edge.movement is Movement.ONE_TO_ONE
            producer.consumers.append((stage, one_to_one))
            stage.partners += [producer] * one_to_one
        low, span = v.slow_start[0], v.slow_start[1] - v.slow_start[0]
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

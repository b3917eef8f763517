"""What the fluid engine keeps: of a host what is free, and of a vertex the tasks in each phase."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from tez2gspn.metamodels.application import Movement, Vertex
from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.metamodels.contention import in_full_wave
from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.fluid.ranges import Ranges

UNLIMITED = 2**62
_MOST_STEPS = 10_000  # a longer staircase is thinned


@dataclass(eq=False, slots=True)
class Spares:
    """The spares of one size, as (when they were left, how many), the oldest first."""

    count: int = 0
    seconds: float = 0.0  # for which they were held in all, once none is left
    left: deque[tuple[float, int]] = field(default_factory=deque)

    def add(self, count: int, now: float) -> None:
        self.left.append((now, count))
        self.count, self.seconds = self.count + count, self.seconds - count * now

    def take(self, count: int, now: float) -> None:
        self.count, self.seconds = self.count - count, self.seconds + count * now
        while count:
            since, some = self.left.popleft()
            if some > count:
                self.left.appendleft((since, some - count))
            count -= min(some, count)


class Room:
    def __init__(self, job: Job, host: Host) -> None:
        self.name, self.pause, self.is_paused = host.name, host.pause.mean, False
        limits, sizes = job.limits[host.name], job.sizes_on(host)
        self.spares = {size: Spares() for size in sizes}
        self._free = [limit.free for limit in limits]
        self._takes = {
            size: [(n, limit.takes[size]) for n, limit in enumerate(limits) if size in limit.takes]
            for size in sizes
        }

    def fitting(self, size: Container) -> int:
        return min((self._free[n] // amount for n, amount in self._takes[size]), default=UNLIMITED)

    def hold(self, size: Container, count: int) -> None:
        for n, amount in self._takes[size]:
            self._free[n] -= count * amount

    def give_up(self, size: Container, count: int, now: float) -> None:
        self.spares[size].take(count, now)
        self.hold(size, -count)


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
    slow_starts: list["SlowStart"] = field(default_factory=list)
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
        for slow_start in self.slow_starts:
            if slow_start.source is source:
                wanted = slow_start
            else:
                most = min(most, *slow_start.allows([slow_start.source.remaining], most))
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
class SlowStart:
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
    rooms = {h.name: Room(job, h) for h in job.hosts}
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
            work=v.time.mean * (in_full_wave(job, v) if v.name in job.worst_slowdowns else 1),
            unfinished_inputs=len(job.inputs_by(v, Movement.SCATTER_GATHER, Movement.BROADCAST)),
            remaining=v.tasks,
            steps=[(0.0, v.tasks)],
        )
        for edge in job.inputs[v.name]:
            producer, one_to_one = stages[edge.producer], edge.movement is Movement.ONE_TO_ONE
            producer.consumers.append((stage, one_to_one))
            if one_to_one:
                stage.partners.append(producer)
        low, width = v.slow_start[0], v.slow_start[1] - v.slow_start[0]
        scale = math.lcm(low.denominator, width.denominator)
        for source in (stages[edge.producer] for edge in job.pacing(v)):
            m = source.vertex.tasks
            stage.slow_starts.append(
                SlowStart(
                    source,
                    int(v.tasks * m * (1 - low) * scale),
                    v.tasks * scale,
                    int(m * width * scale),
                )
            )
    return list(stages.values())

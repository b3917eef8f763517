"""One job with fixed times. Tasks that start together end together, so they move as one wave.

The rules are those of the net (docs/semantics.md); the cost is that of the waves.
"""

import math
from bisect import insort
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from tez2gspn.metamodels.job import Job, Movement, Vertex
from tez2gspn.solvers.fluid.ranges import Ranges, Span

_SAME_INSTANT = 1 + 1e-12
_UNLIMITED = 2**62
MOST_STEPS = 10_000
"""A longer staircase is thinned."""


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
    paces: list[tuple["Stage", int, int, int]] = field(default_factory=list)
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


class Waves:
    def __init__(self, job: Job) -> None:
        self.now = job.startup.mean
        self._cap = job.cap or _UNLIMITED
        self._events: list[tuple[float, int, Stage, list[Span], int, bool]] = []
        self._serial = count()
        self._asking: list[Stage] = []  # in rank order
        self._idling: list[Stage] = []
        self.stages = _stages(job)
        for stage in self.stages:
            self._release_due(stage)
        self._run()

    def _run(self) -> None:
        events = self._events
        self._hand_out()
        while events:
            self.now = events[0][0]
            horizon = self.now * _SAME_INSTANT
            while events and events[0][0] <= horizon:
                _, _, stage, tasks, size, worked = heappop(events)
                if worked:
                    self._end(stage, tasks, size)
                else:
                    self._prepared(stage, tasks, size)
            self._hand_out()

    def _hand_out(self) -> None:
        while True:
            waiting, at = [], 0
            # A task that takes no time can add its consumers to the list, always further on.
            while at < len(self._asking):
                stage = self._asking[at]
                if not stage.unfinished_inputs:
                    self._launch(stage, self._cap)
                    if not stage.asking.size:
                        continue
                    waiting.append(stage)
                at += 1
            if not (waiting and self._idling and self._evict(waiting)):
                break
        if len(waiting) < len(self._asking):
            blocked = {id(stage.room) for stage in waiting}
            for stage in list(self._asking):
                if stage.unfinished_inputs and id(stage.room) not in blocked:
                    self._launch(stage, self._cap - bool(waiting))

    def _launch(self, stage: Stage, cap: int) -> None:
        v, room = stage.vertex, stage.room
        size = min(stage.asking.size, cap, room.cores // v.cores, room.memory // v.memory)
        if size <= 0:
            return
        if not (stage.preparation or stage.work or stage.unfinished_inputs):
            size = stage.asking.size  # each returns its container at once
        tasks = stage.asking.take(size)
        if not stage.asking.size:
            self._asking.remove(stage)
        self._hold(stage, size)
        stage.start = min(stage.start, self.now)
        stage.launches += size
        stage.waited += size * self.now
        if stage.preparation:
            due = self.now + stage.preparation
            heappush(self._events, (due, next(self._serial), stage, tasks, size, False))
        else:
            self._prepared(stage, tasks, size)

    def _prepared(self, stage: Stage, tasks: list[Span], size: int) -> None:
        if stage.unfinished_inputs:
            if not stage.idle.size:
                insort(self._idling, stage)
            stage.idle.add(tasks)
            stage.idled -= size * self.now
        elif stage.work:
            due = self.now + stage.work
            heappush(self._events, (due, next(self._serial), stage, tasks, size, True))
        else:
            self._end(stage, tasks, size)

    def _end(self, stage: Stage, tasks: list[Span], size: int) -> None:
        ended = [(stage, tasks, size)]  # a list, not recursion: idle tasks may take no time
        while ended:
            stage, tasks, size = ended.pop()
            self._hold(stage, -size)
            stage.remaining -= size
            self._note_step(stage)
            for consumer, one_to_one in stage.consumers:
                if one_to_one:
                    matched = tasks
                    for partner in consumer.partners:
                        matched = matched if partner is stage else partner.done.common(matched)
                    consumer.matched.add(matched)
                elif not stage.remaining:
                    consumer.unfinished_inputs -= 1
                self._release_due(consumer)
                if (idle := consumer.idle.size) and not consumer.unfinished_inputs:
                    woken = self._leave_idle(consumer, idle)
                    if consumer.work:
                        self._prepared(consumer, woken, idle)
                    else:
                        ended.append((consumer, woken, idle))
            if any(len(consumer.partners) > 1 for consumer, _ in stage.consumers):
                stage.done.add(tasks)

    def _release_due(self, stage: Stage) -> None:
        if stage.partners:
            if stage.matched.size and not stage.unfinished_inputs:
                size = stage.matched.size
                self._ask(stage, stage.matched.take(size), size)
            return
        due = stage.vertex.tasks
        for source, slope, offset, divisor in stage.paces:
            excess = (source.vertex.tasks - source.remaining) * slope - offset
            due = min(due, -(-excess // divisor) if divisor else due * (excess >= 0))
        if due > stage.released:
            self._ask(stage, [(stage.released, due)], due - stage.released)
            stage.released = due

    def _ask(self, stage: Stage, tasks: list[Span], size: int) -> None:
        if not stage.asking.size:
            insort(self._asking, stage)
        stage.asking.add(tasks)
        stage.waited -= size * self.now

    def _evict(self, waiting: list[Stage]) -> bool:
        rooms, first = {id(stage.room) for stage in waiting}, waiting[0]
        for stage in reversed(self._idling):
            if self._cap == 0 or id(stage.room) in rooms:
                sizes = {(id(s.room), s.vertex.cores, s.vertex.memory) for s in (stage, first)}
                # Equal containers change hands one for one, so all of them can at once.
                size = min(stage.idle.size, first.asking.size) if len(sizes) == 1 else 1
                self._ask(stage, self._leave_idle(stage, size), size)
                self._hold(stage, -size)
                return True
        return False

    def _leave_idle(self, stage: Stage, size: int) -> list[Span]:
        stage.idled += size * self.now
        if size == stage.idle.size:
            self._idling.remove(stage)
        return stage.idle.take(size, highest=True)

    def _hold(self, stage: Stage, size: int) -> None:
        stage.room.cores -= size * stage.vertex.cores
        stage.room.memory -= size * stage.vertex.memory
        self._cap -= size

    def _note_step(self, stage: Stage) -> None:
        steps = stage.steps
        if len(steps) > 1 and (
            steps[-1][0] == self.now or steps[-2][1] - steps[-1][1] < stage.stride
        ):
            steps.pop()
        steps.append((self.now, stage.remaining))
        if len(steps) > MOST_STEPS:
            del steps[1:-1:2]
            stage.stride = (stage.vertex.tasks - stage.remaining) // len(steps) + 1


def _stages(job: Job) -> list[Stage]:
    rooms = {
        h.name: _Room(h.free_cores or _UNLIMITED, h.free_memory or _UNLIMITED) for h in job.hosts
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
        # n * (k / m - min) / (max - min), as (k * slope - offset) / divisor in whole numbers.
        low, span = v.min_fraction, v.max_fraction - v.min_fraction
        scale = math.lcm(low.denominator, span.denominator)
        for source in (stages[edge.producer] for edge in job.pacing(v)):
            m = source.vertex.tasks
            stage.paces.append(
                (source, v.tasks * scale, int(v.tasks * m * low * scale), int(m * span * scale))
            )
    return list(stages.values())

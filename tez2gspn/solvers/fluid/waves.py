"""One job with fixed times. Tasks that start together end together, so they move as one wave.

The rules are those of the net (docs/semantics.md); the cost is that of the waves.
"""

import math
from bisect import insort
from enum import IntEnum, auto
from heapq import heapify, heappop, heappush
from itertools import accumulate, count
from operator import mul, sub

from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.fluid.ranges import Range
from tez2gspn.solvers.fluid.stage import UNLIMITED, Stage, stages_of
from tez2gspn.solvers.options import SAME_INSTANT

_LONGEST_SKIP = 5_000  # waves


class _Event(IntEnum):
    WORKED = auto()
    PREPARED = auto()
    RELEASED = auto()
    RESUMED = auto()


class Waves:
    """`now` is the job's time once it has been made."""

    def __init__(self, job: Job) -> None:
        application = job.application
        self._reuses, self._timeout = application.reuse, application.idle_timeout
        self._cap = job.cap or UNLIMITED
        self._events: list[tuple[float, int, Stage, list[Range], int, _Event]] = []
        self._serial = count()
        self._asking: list[Stage] = []  # in rank order
        self._idling: list[Stage] = []
        self.stages = stages_of(job)
        self.rooms = list(dict.fromkeys(stage.room for stage in self.stages))
        self.now = job.startup.mean + job.with_am * application.master_start.mean
        on_first = (stage for stage in self.stages if stage.room.name == job.hosts[0].name)
        if job.with_am and (first := next(on_first, None)) and first.room.pause > self.now:
            first.room.is_paused = True  # since the master's grant
            self._after(first.room.pause - self.now, first, [], 0, _Event.RESUMED)
        for stage in self.stages:
            self._release_due(stage)
        self._run()
        self.now += application.close_time.mean
        self._expire(self.now)

    def _run(self) -> None:
        events, next_try = self._events, 0.0
        self._hand_out()
        unfinished = list(self.stages)
        while events:
            while unfinished and not unfinished[-1].remaining:
                unfinished.pop()
            if not unfinished:
                break
            # Trying costs as much as a period does, so it is done once in a period.
            if self._asking and self.now >= next_try:
                first = self._asking[0]
                self._skip_repeats(first)
                next_try = self.now + self._period(first)
            self.now = min(events[0][0], self._next_expiry())
            horizon = self.now * SAME_INSTANT
            while events and events[0][0] <= horizon:
                _, _, stage, tasks, size, event = heappop(events)
                match event:
                    case _Event.WORKED:
                        self._end(stage, tasks, size)
                    case _Event.PREPARED:
                        self._prepared(stage, tasks, size)
                    case _Event.RELEASED:
                        self._let_through(stage, tasks)
                    case _Event.RESUMED:
                        stage.room.is_paused = False
            self._hand_out()

    def _after(
        self, time: float, stage: Stage, tasks: list[Range], size: int, event: _Event
    ) -> None:
        heappush(self._events, (self.now + time, next(self._serial), stage, tasks, size, event))

    def _period(self, stage: Stage) -> float:
        return (stage.in_spare if self._reuses else stage.preparation) + stage.work

    def _hand_out(self) -> None:
        while True:
            if self._reuses:
                self._launch_ready(in_spare=True)
                self._launch_early(in_spare=True)
                self._expire(self.now * SAME_INSTANT - self._timeout)
            if self._launch_ready(in_spare=False) and self._reuses:
                continue
            waiting = [stage for stage in self._asking if not stage.unfinished_inputs]
            if not (waiting and (self._give_up(waiting) or self._evict(waiting))):
                break
        self._launch_early(in_spare=False)

    def _launch_ready(self, in_spare: bool) -> bool:
        # A task that takes no time can add its consumers to the list, always further on.
        at, launched = 0, False
        while at < len(self._asking):
            stage = self._asking[at]
            if stage.unfinished_inputs or not self._launch(stage, self._cap, in_spare):
                at += 1
            elif (launched := True) and self._reuses and not in_spare:
                break  # it may have left a spare, or cleared the way for an early task to take one
        return launched

    def _launch_early(self, in_spare: bool) -> None:
        if early := [stage for stage in self._asking if stage.unfinished_inputs]:
            blocked = {stage.room for stage in self._asking if not stage.unfinished_inputs}
            for stage in early:
                if stage.room not in blocked:
                    self._launch(stage, self._cap - bool(blocked), in_spare)

    def _launch(self, stage: Stage, cap: int, in_spare: bool) -> bool:
        room, spares = stage.room, stage.room.spares[stage.size]
        most = spares.count if in_spare else room.fitting(stage.size)
        if room.pause and not in_spare:
            most = min(most, not room.is_paused)
        if (size := min(stage.asking.size, cap, most)) <= 0:
            return False
        preparation = stage.in_spare if in_spare else stage.preparation
        if in_spare:
            spares.take(size, self.now)
        elif room.pause:
            room.is_paused = True
            self._after(room.pause, stage, [], 0, _Event.RESUMED)
        elif not (self._reuses or preparation or stage.work or stage.unfinished_inputs):
            size = stage.asking.size  # each returns its container at once
        elif self._reuses and not (preparation or stage.work or stage.unfinished_inputs):
            size = 1  # and the next takes it as a spare
        tasks = stage.asking.take(size)
        if not stage.asking.size:
            self._asking.remove(stage)
        room.hold(stage.size, 0 if in_spare else size)
        self._cap -= size
        stage.start = min(stage.start, self.now)
        stage.prepared += size * preparation
        stage.waited += size * self.now
        if preparation:
            self._after(preparation, stage, tasks, size, _Event.PREPARED)
        else:
            self._prepared(stage, tasks, size)
        return True

    def _prepared(self, stage: Stage, tasks: list[Range], size: int) -> None:
        if stage.unfinished_inputs:
            if not stage.idle.size:
                insort(self._idling, stage)
            stage.idle.add(tasks)
            stage.idled -= size * self.now
        elif stage.work:
            self._after(stage.work, stage, tasks, size, _Event.WORKED)
        else:
            self._end(stage, tasks, size)

    def _end(self, stage: Stage, tasks: list[Range], size: int, held: bool = True) -> None:
        ended = [(stage, tasks, size)]  # a list, not recursion: idle tasks may take no time
        while ended:
            stage, tasks, size = ended.pop()
            if held:
                self._cap += size
                if self._reuses:
                    stage.room.spares[stage.size].add(size, self.now)
                else:
                    stage.room.hold(stage.size, -size)
            stage.remaining, held = stage.remaining - size, True
            if stage.vertex.max_concurrency:
                stage.concurrency += size
                self._let_through(stage, [])
            if stage.remaining < stage.steps[-1][1]:
                stage.note_steps([(self.now, stage.remaining)])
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
                self._release(stage, stage.matched.take(size), size)
            return
        (due,) = stage.due()
        if due > stage.released:
            self._release(stage, [(stage.released, due)], due - stage.released)
            stage.released = due

    def _release(self, stage: Stage, tasks: list[Range], size: int) -> None:
        if stage.delay:
            self._after(stage.delay, stage, tasks, size, _Event.RELEASED)
        elif stage.vertex.max_concurrency:
            self._let_through(stage, tasks)
        else:
            self._ask(stage, tasks, size)

    def _let_through(self, stage: Stage, tasks: list[Range]) -> None:
        stage.held_back.add(tasks)
        if size := min(stage.held_back.size, stage.concurrency):
            stage.concurrency -= size
            self._ask(stage, stage.held_back.take(size), size)

    def _ask(self, stage: Stage, tasks: list[Range], size: int) -> None:
        if not stage.asking.size:
            insort(self._asking, stage)
        stage.asking.add(tasks)
        stage.waited -= size * self.now

    def _next_expiry(self) -> float:
        if not (self._reuses and self._timeout):
            return math.inf
        kept = (spares for room in self.rooms for spares in room.spares.values() if spares.count)
        return min((spares.left[0][0] for spares in kept), default=math.inf) + self._timeout

    def _expire(self, before: float) -> None:
        """Give up the spares that were left by then, each when its timeout is over or now."""
        for room in self.rooms:
            for size, spares in room.spares.items():
                while spares.count and (oldest := spares.left[0])[0] <= before:
                    room.give_up(size, oldest[1], min(self.now, oldest[0] + self._timeout))

    def _give_up(self, waiting: list[Stage]) -> bool:
        for stage in waiting if self._reuses and self._cap else ():
            for size, spares in stage.room.spares.items():
                if spares.count and not stage.room.fitting(stage.size):
                    stage.room.give_up(size, 1, self.now)
                    return True
        return False

    def _evict(self, waiting: list[Stage]) -> bool:
        rooms, first = {stage.room for stage in waiting}, waiting[0]
        for stage in reversed(self._idling):
            if (self._cap == 0 or stage.room in rooms) and not stage.room.is_paused:
                # Equal containers change hands one for one, so all of them can at once.
                alike = (stage.room, stage.size) == (first.room, first.size)
                at_once = alike and not (stage.room.pause or self._reuses)
                size = min(stage.idle.size, first.asking.size) if at_once else 1
                self._ask(stage, self._leave_idle(stage, size), size)
                stage.room.hold(stage.size, -size)
                self._cap += size
                return True
        return False

    def _leave_idle(self, stage: Stage, size: int) -> list[Range]:
        stage.idled += size * self.now
        if size == stage.idle.size:
            self._idling.remove(stage)
        return stage.idle.take(size, highest=True)

    def _skip_repeats(self, stage: Stage) -> None:
        """While one vertex has the cluster to itself, each of its waves is followed by an equal
        one a period later. Book many periods at once, which is several times faster."""
        events, period = self._events, self._period(stage)
        if stage.unfinished_inputs or any(
            e[2] is not stage or e[5] > _Event.PREPARED for e in events
        ):
            return
        if not self._undisturbed(stage):
            return
        waves = sorted(
            (due + stage.work if event is _Event.PREPARED else due, serial, size, ranges)
            for due, serial, _, ranges, size, event in events
        )
        width = sum(size for _, _, size, _ in waves)
        periods = min((stage.asking.size - 1) // width, _LONGEST_SKIP // len(waves))
        if periods < 2 or waves[-1][0] > (self.now + period) * SAME_INSTANT:
            return
        sizes = [size for _, _, size, _ in waves] * periods
        times = [end + n * period for n in range(periods) for end, _, _, _ in waves]
        left = list(accumulate(sizes, sub, initial=stage.remaining))[1:]
        self.now += periods * period
        stage.prepared += periods * width * (period - stage.work)
        stage.waited += sum(map(mul, sizes, times))
        ended = [part for *_, ranges in waves for part in ranges] + stage.asking.take(
            (periods - 1) * width
        )
        tasks = {serial: stage.asking.take(size) for _, serial, size, _ in waves}
        events[:] = [
            (due + periods * period, serial, stage, tasks[serial], size, event)
            for due, serial, _, _, size, event in events
        ]
        heapify(events)

        # The tasks are ended all at once below, so credit each consumer with its earlier releases.
        gaps = list(map(sub, [*times[1:], self.now], times))
        for consumer, one_to_one in stage.consumers:
            if consumer.slow_starts:
                released = consumer.due(stage, left)
                consumer.waited += sum(map(mul, released, gaps)) - consumer.released * sum(gaps)
            elif one_to_one and consumer.waits_only_for(stage):
                consumer.waited += stage.remaining * sum(gaps) - sum(map(mul, left, gaps))
        stage.note_steps(list(zip(times, left, strict=True)))
        self._end(stage, ended, periods * width, held=False)

    def _undisturbed(self, stage: Stage) -> bool:
        """Whether no consumer can get a container while this vertex still has tasks waiting."""
        if stage.is_throttled or (stage.room.pause and not self._reuses):
            return False
        if self._reuses and self._next_expiry() < math.inf:
            return False
        for consumer, one_to_one in stage.consumers:
            if consumer.is_throttled:
                return False
            if one_to_one and any(
                0 < p.remaining < p.vertex.tasks for p in consumer.partners if p is not stage
            ):
                return False
            ready = one_to_one and consumer.waits_only_for(stage)
            early = consumer.vertex.slow_start[0] < 1 and consumer.room is not stage.room
            if (ready or early) and consumer.fitting(self._cap) > 0:
                return False
        return not self._idling

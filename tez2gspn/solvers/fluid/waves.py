"""One job with fixed times. Tasks that start together end together, so they move as one wave.

The rules are those of the net (docs/semantics.md); the cost is that of the waves.
"""

from bisect import insort
from heapq import heapify, heappop, heappush
from itertools import accumulate, count
from operator import mul, sub

from tez2gspn.metamodels.job import Job
from tez2gspn.solvers.fluid.ranges import Span
from tez2gspn.solvers.fluid.stage import UNLIMITED, Stage, stages_of

_SAME_INSTANT = 1 + 1e-12
_LONGEST_SKIP = 5_000  # waves


class Waves:
    def __init__(self, job: Job) -> None:
        self.now = job.startup.mean
        self._cap = job.cap or UNLIMITED
        self._events: list[tuple[float, int, Stage, list[Span], int, bool]] = []
        self._serial = count()
        self._asking: list[Stage] = []  # in rank order
        self._idling: list[Stage] = []
        self.stages = stages_of(job)
        for stage in self.stages:
            self._release_due(stage)
        self._run()

    def _run(self) -> None:
        events, next_try = self._events, 0.0
        self._hand_out()
        while events:
            # Trying costs as much as a period does, so it is done once in a period.
            if self._asking and self.now >= next_try:
                first = self._asking[0]
                self._skip_repeats(first)
                next_try = self.now + first.preparation + first.work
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
        size = min(stage.asking.size, stage.fitting(cap))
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
                self._ask(stage, stage.matched.take(size), size)
            return
        (due,) = stage.due()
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

    def _skip_repeats(self, stage: Stage) -> None:
        """While one vertex has the cluster to itself, each of its waves is followed by an equal
        one a period later. Book many periods at once, which is several times faster."""
        events, period = self._events, stage.preparation + stage.work
        if stage.unfinished_inputs or any(event[2] is not stage for event in events):
            return
        if not self._undisturbed(stage):
            return
        waves = sorted(
            (due + stage.work * (not worked), serial, size, spans)
            for due, serial, _, spans, size, worked in events
        )
        width = sum(size for _, _, size, _ in waves)
        periods = min((stage.asking.size - 1) // width, _LONGEST_SKIP // len(waves))
        if periods < 2:
            return
        sizes = [size for _, _, size, _ in waves] * periods
        times = [end + n * period for n in range(periods) for end, _, _, _ in waves]
        left = list(accumulate(sizes, sub, initial=stage.remaining))[1:]
        self.now += periods * period
        stage.launches += periods * width
        stage.waited += sum(map(mul, sizes, times))
        ended = [span for *_, spans in waves for span in spans] + stage.asking.take(
            (periods - 1) * width
        )
        tasks = {serial: stage.asking.take(size) for _, serial, size, _ in waves}
        events[:] = [
            (due + periods * period, serial, stage, tasks[serial], size, worked)
            for due, serial, _, _, size, worked in events
        ]
        heapify(events)

        # The tasks are ended all at once below, so credit each consumer with its earlier releases.
        gaps = list(map(sub, [*times[1:], self.now], times))
        for consumer, one_to_one in stage.consumers:
            if consumer.paces:
                released = consumer.due(stage, left)
                consumer.waited += sum(map(mul, released, gaps)) - consumer.released * sum(gaps)
            elif one_to_one and consumer.waits_only_for(stage):
                consumer.waited += stage.remaining * sum(gaps) - sum(map(mul, left, gaps))
        stage.note_steps(list(zip(times, left, strict=True)))
        self._hold(stage, periods * width)
        self._end(stage, ended, periods * width)

    def _undisturbed(self, stage: Stage) -> bool:
        """Whether no consumer can get a container while this vertex still has tasks waiting."""
        for consumer, one_to_one in stage.consumers:
            if one_to_one and any(
                0 < p.remaining < p.vertex.tasks for p in consumer.partners if p is not stage
            ):
                return False
            ready = one_to_one and consumer.waits_only_for(stage)
            early = consumer.vertex.min_fraction < 1 and consumer.room is not stage.room
            if (ready or early) and consumer.fitting(self._cap) > 0:
                return False
        return not self._idling

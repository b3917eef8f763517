"""Runs blocks on threads, and hands their results back in order.

A block's random numbers depend only on the seed and its number, so threads change no digit.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import TypeVar

import numpy as np

from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.options import Options, cores
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.kernel import run_blocks
from tez2gspn.solvers.tables import NONE, Tables

_T = TypeVar("_T")
_MOST_ENTRIES = 2**26  # of timers, of open spans or of kept times


@dataclass(frozen=True)
class Chunk:
    """The rows of some blocks, the times of their primary spans, and any logged firings."""

    rows: Floats
    times: Records
    log: Records


class OutOfTimeError(Exception):
    pass


class Simulator:
    """A net ready to run. The time limit counts from when the kernel is loaded.

    `shares` tell how much of a block's spans each primary name must have.
    """

    def __init__(self, tables: Tables, options: Options, shares: Sequence[float] = (1,)) -> None:
        self.tables, self._options = tables, options
        self._stop = np.zeros(1, np.uint8)
        self._room = {state.TIMERS_FULL: 1, state.OPEN_FULL: 1024, state.TIMES_FULL: 1024}
        measures, weights = tables.net.measures, tables.transitions["weights"]
        self._names = np.zeros(len(measures.names) if measures else 0, state.NAME)
        self._run = run = np.zeros((), state.RUN)
        if measures:
            run["primaries"] = len(measures.primary)
            self._names["share"][: len(measures.primary)] = shares
        run["seed"] = options.seed % 2**64
        run["immediates"] = tables.immediates
        run["longest_burst"] = tables.longest_burst
        run["races"] = tables.races
        run["restarts"] = tables.spans["primary"].sum() == 1
        run["ordered"] = (weights != NONE).sum() > len(tables.weights) and not tables.races
        self._width = state.AREAS + len(tables.places) + len(tables.order) + 2 * len(self._names)
        run["width"], run["places"] = self._width, len(tables.places)
        if not run_blocks.is_ready:
            nothing = np.zeros(0, state.BLOCK)
            run_blocks.prepare(
                self._arguments(nothing, state.Lengths(0, 0, 0, 0)), options.progress
            )
        self.started = perf_counter()

    def run(self, blocks: Records, log: int = 0) -> Chunk:
        expected = 2 * int(blocks["length"].sum() * self._run["primaries"])
        while True:
            sizes = dict(self._room)
            sizes[state.TIMES_FULL] = max(sizes[state.TIMES_FULL], expected)
            room = state.Lengths(
                sizes[state.TIMERS_FULL], sizes[state.OPEN_FULL], sizes[state.TIMES_FULL], log
            )
            s, _, rows = arguments = self._arguments(blocks, room)
            status = run_blocks(*arguments)
            if status == state.DONE:
                return Chunk(rows, s.times[: s.run["kept"]], s.log[: s.run["logged"]])
            if sizes.get(status, _MOST_ENTRIES) >= _MOST_ENTRIES:
                raise self._failure(status, s, rows)
            # The blocks are seeded, so a second try with more room gives the same numbers.
            self._room[status] = max(self._room[status], 2 * sizes[status])

    def each(
        self, chunks: Iterable[Records], digest: Callable[[Chunk], _T], log: int = 0
    ) -> Generator[_T, None, None]:
        """The digests of the chunks in order, until the caller leaves or OutOfTimeError.

        Even one thread is not this one, which must stay free to hear Ctrl-C.
        """
        threads, chunks = self._options.threads or cores(), iter(chunks)
        ends = self.started + self._options.max_seconds - self._options.spent
        running: deque[Future[_T]] = deque()
        self._stop[0] = False
        with ThreadPoolExecutor(threads) as pool:
            try:
                while True:
                    for blocks in islice(chunks, 2 * threads - 1 - len(running)):
                        running.append(pool.submit(lambda b: digest(self.run(b, log)), blocks))
                    if not running:
                        return
                    left = min(ends - perf_counter(), threading.TIMEOUT_MAX)
                    try:
                        yield running.popleft().result(max(left, 0))
                    except TimeoutError:
                        raise OutOfTimeError from None
            finally:
                self._stop[0] = True
                pool.shutdown(cancel_futures=True)
                self._stop[0] = False

    def _arguments(self, blocks: Records, room: state.Lengths) -> tuple[Records, ...]:
        s = state.allocate(self.tables, self._names, room, self._stop, self._run)
        return s, blocks, np.zeros((len(blocks), self._width))

    def _failure(self, status: int, s: state.State, rows: Floats) -> Exception:
        source, last = self.tables.net.source, self.tables.order[s.run["last"]].name
        if status == state.STOPPED:
            return OutOfTimeError()
        if status == state.DEAD:
            when = rows[rows[:, state.DIED] > 0][-1, state.DURATION]
            return self.tables.dead(f"no transition is enabled after {when:g} s")
        if status == state.LOOP:
            return self.tables.endless_loop(last)
        if status == state.MISMATCH:
            return source.error(
                "a job of the net ends that never began", "write it again from its model"
            )
        if status in (state.OPEN_FULL, state.TIMES_FULL):
            return source.error(
                "millions of jobs go by while others never end",
                "lower the load, or check that every class of jobs gets containers",
            )
        return self.tables.unbounded(last if status == state.OVERFLOW else "a timed transition")


def blocks_of(numbers: Records, warm_up: Records, length: Records) -> Records:
    blocks = np.zeros(len(numbers), state.BLOCK)
    blocks["number"], blocks["warm_up"], blocks["length"] = numbers, warm_up, length
    return blocks

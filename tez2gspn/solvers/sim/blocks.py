"""Runs blocks on threads, and hands their results back in order."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import TypeVar

import numpy as np

from tez2gspn.solvers.jit import Records, prepare
from tez2gspn.solvers.options import Options, cores
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.sim import state
from tez2gspn.solvers.sim.kernel import run_blocks
from tez2gspn.solvers.tables import Tables

_T = TypeVar("_T")
_MOST_ENTRIES = 2**28  # of timers or of queued jobs: 4 GB


@dataclass(frozen=True)
class Chunk:
    """The rows of some blocks, the response times of their jobs, and any logged firings."""

    rows: Floats
    times: Floats
    log: Records


class OutOfTimeError(Exception):
    pass


class Simulator:
    """A net ready to run. The time limit counts from when the kernel is loaded."""

    def __init__(self, tables: Tables, options: Options, drains: bool = False) -> None:
        self.tables, self._options = tables, options
        self._stop = np.zeros(1, np.uint8)
        self._timers = 1024
        measures = tables.net.measures
        self._run = np.zeros(1, state.RUN)
        self._run["seed"] = options.seed % 2**64
        self._run["immediates"] = tables.immediates
        self._run["longest_burst"] = tables.longest_burst
        self._run["has_jobs"] = measures is not None
        self._run["has_queue"] = measures is not None and measures.submit is not None
        self._run["races"] = tables.transitions["preempts"].any()
        self._run["drains"] = drains
        self._width = state.AREAS + len(tables.places) + len(tables.transitions) + tables.milestones
        prepare(run_blocks, self._arguments(np.zeros(0, state.BLOCK), 0, 0), options.progress)
        self.started = perf_counter()

    def run(self, blocks: Records, log: int = 0) -> Chunk:
        jobs = 0
        if self._run["has_jobs"][0]:
            jobs = 2 * int(blocks["length"].sum() + blocks["warm_up"].max()) + 64
        while True:
            arrays, run, _, rows = arguments = self._arguments(blocks, jobs, log)
            status, s = run_blocks(*arguments), state.State._make((*arrays, run[0]))
            if status == state.DONE:
                return Chunk(rows, s.times[: s.run["kept"]], s.log[: s.run["logged"]])
            if status != state.FULL or max(jobs, self._timers) > _MOST_ENTRIES:
                raise self._failure(status, s, rows)
            # The blocks are seeded, so a second try with more room gives the same numbers.
            if jobs and s.run["kept"] + s.run["submitted"] == jobs:
                jobs *= 4
            else:
                self._timers = max(self._timers, 4 * len(s.timers))

    def each(
        self, chunks: Iterable[Records], digest: Callable[[Chunk], _T]
    ) -> Generator[_T, None, None]:
        """The digests of the chunks in order, until the caller leaves or OutOfTimeError.

        Even one thread is not this one, which must stay free to hear Ctrl-C.
        """
        threads, chunks = self._options.threads or cores(), iter(chunks)
        ends = self.started + self._options.max_seconds
        running: deque[Future[_T]] = deque()
        self._stop[0] = False
        with ThreadPoolExecutor(threads) as pool:
            try:
                while True:
                    for blocks in islice(chunks, 2 * threads - 1 - len(running)):
                        running.append(pool.submit(lambda b: digest(self.run(b)), blocks))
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

    def _arguments(self, blocks: Records, jobs: int, log: int) -> tuple[Records, ...]:
        arrays = state.allocate(
            self.tables, len(self.tables.order) + self._timers, jobs, log, self._stop
        )
        return arrays, self._run.copy(), blocks, np.zeros((len(blocks), self._width))

    def _failure(self, status: int, s: state.State, rows: Floats) -> Exception:
        source, last = self.tables.net.source, self.tables.order[s.run["last"]].name
        if status == state.STOPPED:
            return OutOfTimeError()
        if status == state.DEAD:
            when = rows[rows[:, state.DIED] > 0][-1, state.DURATION]
            return source.error(
                f"the net is dead: no transition is enabled after {when:g} s",
                "check its initial marking and arc weights",
            )
        if status == state.LOOP:
            return self.tables.endless_loop(last)
        if status == state.MISMATCH:
            return source.error(
                "the net's jobs do not begin and end in turn", "write it again from its model"
            )
        return self.tables.unbounded(last if status == state.OVERFLOW else "a timed transition")


def blocks_of(numbers: Records, warm_up: Records, length: Records) -> Records:
    blocks = np.zeros(len(numbers), state.BLOCK)
    blocks["number"], blocks["warm_up"], blocks["length"] = numbers, warm_up, length
    return blocks

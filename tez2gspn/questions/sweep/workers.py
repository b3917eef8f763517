"""Where the points of a sweep are solved: local processes or a Dask cluster, both as executors."""

import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from itertools import islice
from typing import Any, TypeVar

from tez2gspn.support.errors import NOWHERE, Source, option

_T = TypeVar("_T")
_R = TypeVar("_R")
PATIENCE = 10.0
"""Seconds to wait for a scheduler, or for it to have a worker."""


def go_on() -> str:
    both = f"{option('csv')} and {option('resume', True)}"
    return f"run the sweep again; with {both} it goes on from here"


@dataclass(frozen=True)
class Workers:
    """`on_loss` is what to do if they are lost. `check` raises an error if waiting has no hope."""

    executor: Executor
    count: int
    on_loss: str
    check: Callable[[], None] = lambda: None

    def map(self, function: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
        """The results in order. Unlike `Executor.map`, it keeps only some items in flight."""
        items, running = iter(items), deque[Future[_R]]()
        try:
            while True:
                for item in islice(items, 16 * self.count - len(running)):
                    running.append(self.executor.submit(function, item))
                if not running:
                    return
                while not wait([running[0]], timeout=1).done and not running[0].cancelled():
                    self.check()
                yield running.popleft().result()
        except (BrokenExecutor, CancelledError):
            raise NOWHERE.error("the workers were lost", self.on_loss) from None


@contextmanager
def local(count: int, may_spawn: bool, on_loss: str) -> Iterator[Workers]:
    """Processes, or threads where no process can be forked and none may be spawned."""
    from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

    # A fork inherits the loaded kernel, but is safe only on Linux and with no other thread.
    forks = sys.platform == "linux" and threading.active_count() == 1
    if not (forks or may_spawn):
        threads = ThreadPoolExecutor(count)
        try:
            yield Workers(threads, count, on_loss)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return
    context = multiprocessing.get_context("fork" if forks else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, context, initializer=_follow_parent) as pool:
        pool.submit(int)  # forks now, before a progress bar starts its thread
        try:
            yield Workers(pool, count, on_loss)
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """Dask gives the points of a worker that dies to another."""
    source = Source(option("scheduler"), element=address)
    how = "give a Dask scheduler's address, as in tcp://HOST:8786"
    if not re.fullmatch(r"((tcp|tls)://)?([\w.-]+|\[[\w:]+\]):\d{1,5}", address):
        raise source.error("this is no host and port", how)
    try:
        dask: Any = import_module("distributed")
    except ImportError:
        raise source.error("Dask is not installed", "install tez2gspn's extra [dask]") from None
    with ExitStack() as stack:
        logging.disable()  # Dask logs tracebacks of the faults that are told below
        stack.callback(logging.disable, logging.NOTSET)
        try:
            client = dask.Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError):
            raise source.error("no Dask scheduler answers there", how) from None
        stack.callback(client.close)
        try:
            yield _workers_of(client, source)
        except dask.KilledWorker:
            fault = "one point ended each worker that took it"
            raise source.error(fault, "give them more memory") from None
        except Exception:
            if _is_connected(client):
                raise
            raise source.error("the scheduler went away", go_on()) from None


def _workers_of(client: Any, source: Source) -> Workers:
    def check() -> None:
        if not _is_connected(client):
            raise BrokenExecutor
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise source.error("the scheduler has no worker", "start one") from None

    check()
    ours = version("tez2gspn")
    for worker, theirs in client.run(version, "tez2gspn", on_error="return").items():
        if theirs != ours:
            raise source.error(f"{worker} lacks tez2gspn {ours}", "install it on every worker")
    count = sum(client.nthreads().values())
    return Workers(client.get_executor(pure=False), count, go_on(), check)


def _is_connected(client: Any) -> bool:
    return bool(client.status == "running" and not client.scheduler_comm.closed())

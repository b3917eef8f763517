"""Makes each node of one cluster a machine of two slow cores, by stopping and continuing its JVMs.

It is a process of its own, so that nothing the driver does can delay a tick. A line `govern` or
`watch` starts it, and the next line pauses it. It answers each with the CPU seconds used so far.
"""

import os
import re
import select
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

NODE, CONTAINER = 0.4, 0.2  # real cores
SLOWDOWN = round(1 / CONTAINER)
TICK = 0.02  # seconds
BURST = 0.03  # the CPU seconds that an idle container may save up
TICKS_BETWEEN_SEARCHES = 5


@dataclass
class Use:
    """What the containers and the whole machine used, filled in when the span ends."""

    container_cpu_seconds: float = 0
    busy_cores: float = 0


class Governor:
    """The driver's end. `parent` is the process whose children are the cluster."""

    def __init__(self, parent: int):
        self._process = subprocess.Popen(
            [sys.executable, "-I", __file__, str(parent)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    @contextmanager
    def span(self, governed: bool):
        use = Use()
        cpu = self._tell("govern" if governed else "watch")
        busy, start = _busy_seconds(), time.monotonic()
        try:
            yield use
        finally:
            use.container_cpu_seconds = round(self._tell("pause") - cpu, 2)
            use.busy_cores = round((_busy_seconds() - busy) / (time.monotonic() - start), 2)

    def close(self) -> None:
        self._process.communicate()

    def _tell(self, line: str) -> float:
        print(line, file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())


def _busy_seconds() -> float:
    user, nice, system, _idle, _iowait, *rest = Path("/proc/stat").read_text().split()[1:9]
    return sum(map(int, (user, nice, system, *rest))) / os.sysconf("SC_CLK_TCK")


class Container:
    def __init__(self, pid: int, node: str):
        self.node = node
        self.handle = os.pidfd_open(pid)  # so that a reused id is never signalled
        self.clock = (~pid << 3) | 2  # Linux's id of that process's CPU clock
        # What it used before it was found counts against it.
        self.cpu, self.credit, self.stopped = 0.0, BURST, False

    def hold(self, stop: bool) -> None:
        if stop != self.stopped:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self.handle, signal.SIGSTOP if stop else signal.SIGCONT)
            self.stopped = stop


class Containers:
    """The task JVMs in the cluster's process namespace. No other process is ever signalled."""

    def __init__(self, parent: int):
        # While it is open, no other namespace can get its number.
        self.namespace = os.fstat(os.open(f"/proc/{parent}/ns/pid_for_children", os.O_RDONLY))
        self.known: dict[int, Container] = {}
        self.others: set[int] = set()
        self.used = 0.0

    def search(self) -> None:
        pids = {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()}
        self.others &= pids
        for pid in pids - self.others - self.known.keys():
            folder = Path("/proc", str(pid))
            try:
                if not os.path.samestat((folder / "ns" / "pid").stat(), self.namespace):
                    self.others.add(pid)
                # A shell is looked at again, since it may yet become a JVM.
                elif (folder / "comm").read_text() == "java\n":
                    node = re.search(r"nm-(\d+)_", str((folder / "cwd").readlink()))
                    if node and b"TezChild" in (folder / "cmdline").read_bytes():
                        self.known[pid] = Container(pid, node[1])
            except OSError:
                self.others.add(pid)

    def charge(self) -> None:
        for pid, container in list(self.known.items()):
            try:
                spent = time.clock_gettime(container.clock) - container.cpu
            except OSError:
                os.close(self.known.pop(pid).handle)
                continue
            container.cpu += spent
            container.credit -= spent
            self.used += spent

    def share(self, seconds: float) -> None:
        """Deals out each node's allowance in max-min fair shares, and stops those in debt."""
        nodes = defaultdict(list)
        for container in sorted(self.known.values(), key=lambda one: -one.credit):
            nodes[container.node].append(container)
        for group in nodes.values():
            supply = NODE * seconds
            for served, container in enumerate(group):
                fair = supply / (len(group) - served)
                gift = min(CONTAINER * seconds, BURST - container.credit, fair)
                container.credit += gift
                supply -= gift
                container.hold(container.credit < 0)

    def release(self) -> None:
        for container in self.known.values():
            container.credit = BURST
            container.hold(False)


def serve(containers: Containers) -> None:
    for line in sys.stdin:
        containers.search()
        containers.charge()
        containers.release()
        print(containers.used, flush=True)
        if line == "pause\n":
            continue
        last = time.monotonic()
        for tick in count():
            if select.select([sys.stdin], [], [], TICK)[0]:
                break
            if tick % TICKS_BETWEEN_SEARCHES == 0:
                containers.search()
            containers.charge()
            now = time.monotonic()
            if line == "govern\n":
                containers.share(now - last)
            last = now


if __name__ == "__main__":
    serve(Containers(int(sys.argv[1])))

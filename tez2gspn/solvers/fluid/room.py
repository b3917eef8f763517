"""A host as the fluid engine sees it: what is free, and the spare containers that the job keeps."""

from collections import deque
from dataclasses import dataclass, field

from tez2gspn.metamodels.cluster import Container, Host

UNLIMITED = 2**62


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
    def __init__(self, host: Host, sizes: list[Container]) -> None:
        self.name, self.pause, self.is_paused = host.name, host.pause.mean, False
        self.cores, self.memory = host.free_cores or UNLIMITED, host.free_memory or UNLIMITED
        self.slots = {size: host.slots(size) or UNLIMITED for size in sizes}
        self.spares = {size: Spares() for size in sizes}

    def fitting(self, size: Container) -> int:
        return min(self.cores // size.cores, self.memory // size.memory, self.slots[size])

    def hold(self, size: Container, count: int) -> None:
        self.cores -= count * size.cores
        self.memory -= count * size.memory
        self.slots[size] -= count

    def give_up(self, size: Container, count: int, now: float) -> None:
        self.spares[size].take(count, now)
        self.hold(size, -count)

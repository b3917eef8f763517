"""What a run's settings come to, with the defaults of Tez, Hive, MapReduce and YARN."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tez2gspn.hadoop import properties as p
from tez2gspn.hadoop.frameworks import MAPREDUCE, Framework


class Memory(NamedTuple):
    """The MB that were asked for, and the MB that YARN gave."""

    asked: int
    rounded: int


@dataclass(frozen=True)
class Configuration:
    """`logged` has the properties that a log holds; true is 1, and false is 0."""

    framework: Framework
    logged: Mapping[str, float]

    def value(self, name: str) -> float:
        """As logged, or else the default, or else 0."""
        return self.logged.get(name, p.KNOWN[name].default or 0)

    def positive(self, *names: str) -> float:
        """The first that is above 0, or else the last one's default. Hadoop writes -1 for unset."""
        values = (self.logged.get(name, 0) for name in names)
        return next((value for value in values if value > 0), p.KNOWN[names[-1]].default or 0)

    def whole(self, *names: str) -> int:
        return min(math.ceil(self.positive(*names)), 2**50)

    def container(self, vertex: str) -> Memory:
        return self._memory(*self.framework.of(vertex).memory)

    @property
    def master(self) -> Memory:
        return self._memory(self.framework.master_memory)

    def concurrency(self, vertex: str) -> int:
        """The most tasks of the vertex that may run at once, or 0."""
        return self.whole(self.framework.of(vertex).concurrency)

    @property
    def slow_start(self) -> tuple[float, float]:
        """The ended shares of its sources at which a shuffle's first and last task are released."""
        if self.framework is MAPREDUCE:
            return (min(max(self.value(p.MR_SLOW_START), 0), 1),) * 2
        low = self.value(p.SLOW_START_MIN)
        high = self.logged.get(p.SLOW_START_MAX, max(low, self.value(p.SLOW_START_MAX)))
        return (
            (low, high) if 0 <= low <= high <= 1 else Configuration(self.framework, {}).slow_start
        )

    @property
    def heartbeat(self) -> float:
        return self.positive(p.HEARTBEAT) / 1000

    @property
    def idle_timeout(self) -> float:
        """Tez keeps an unused container for a time between two settings; this is the mean."""
        low = self.value(p.IDLE_MIN)
        high = max(self.value(p.IDLE_MAX), low)
        return (low + high) / 2000 if low >= 0 else 86400  # below 0, it is kept for good

    def _memory(self, *names: str) -> Memory:
        asked, step = self.whole(*names), self.whole(p.MIN_ALLOCATION)
        return Memory(asked, math.ceil(asked / step) * step)

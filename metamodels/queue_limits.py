"""What YARN lets a queue, its users and its masters hold of a host."""

import math
from dataclasses import dataclass
from fractions import Fraction

from tez2gspn.metamodels.cluster import Host, Queue


@dataclass(frozen=True)
class QueueLimits:
    """In the host's units of use. YARN rounds each limit up to `unit`, its least allocation."""

    queue: Queue
    host: Host
    unit: int
    moves: bool  # whether the limit on masters depends on the other queues

    @property
    def guarantee(self) -> Fraction:
        return Fraction(self.queue.capacity or 0) * self.host.capacity / 100

    @property
    def maximum(self) -> Fraction:
        return self.queue.maximum * self.host.capacity / 100

    @property
    def user(self) -> int | None:
        """A user who holds more gets nothing. None where the queue's maximum binds first."""
        factor = self.queue.user_limit_factor
        if factor is None or factor < 0 or not self.guarantee:
            return None
        limit = self._up(max(self.guarantee, Fraction(self.unit)) * factor)
        return limit if limit < self.maximum else None

    @property
    def user_minimum(self) -> int | None:
        """Users who hold no more go before all others. None where users are not told apart."""
        percent = self.queue.minimum_user_limit
        return self._up(self.guarantee * percent / 100) if percent < 100 else None

    @property
    def masters_when_idle(self) -> int:
        """What the queue's masters may take while no other queue holds anything."""
        if not self.moves:
            return math.floor(self.queue.master_share * self.maximum)
        return self._up(self.queue.master_share * max(self.guarantee, self.maximum))

    @property
    def masters_when_busy(self) -> int:
        """What they may take whatever the other queues hold."""
        if not self.moves:
            return self.masters_when_idle
        return self._up(self.queue.master_share * self.guarantee)

    @property
    def masters_of_user(self) -> int | None:
        factor = self.queue.user_limit_factor
        if factor is None:
            return None
        return self._up(self.queue.master_share * self.guarantee * abs(factor))

    def _up(self, amount: Fraction) -> int:
        return math.ceil(amount / self.unit) * self.unit

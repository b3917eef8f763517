"""The settings of YARN's scheduler that belong to no one queue."""

from dataclasses import dataclass
from fractions import Fraction

from tez2gspn.metamodels import quantities
from tez2gspn.support.errors import NOWHERE


@dataclass(frozen=True, slots=True)
class Preemption:
    """How containers are killed for a queue below its capacity. The defaults are Apache's.

    Args:
        interval: The seconds between two rounds.
        wait: The seconds from when a container is chosen until it may be killed.
        per_round: The most that one round takes, as a share of the cluster from 0 to 1.
        termination_factor: The share of what is owed that one round takes.
        dead_zone: By what share of its capacity a queue may pass it, and lose nothing.
    """

    interval: float = 3.0
    wait: float = 15.0
    per_round: Fraction = Fraction(1, 10)
    termination_factor: Fraction = Fraction(1, 5)
    dead_zone: Fraction = Fraction(1, 10)

    def __post_init__(self) -> None:
        quantities.settle(
            self,
            interval=quantities.seconds(self.interval, "interval"),
            wait=quantities.seconds(self.wait, "wait"),
            per_round=quantities.fraction(self.per_round, "per_round"),
            termination_factor=quantities.fraction(self.termination_factor, "termination_factor"),
            dead_zone=quantities.fraction(self.dead_zone, "dead_zone", most=10**6),
        )
        if not self.interval:
            raise NOWHERE.error("rounds of preemption need an interval", "give one above 0")


@dataclass(frozen=True, slots=True)
class Scheduling:
    """How the scheduler hands out room. The defaults are YARN's.

    Args:
        preemption: A `Preemption`, to switch that on.
        reservations: The request that is first in order waits for its room, and none passes it.
        heartbeat_lag: Room that comes free can be granted only half a heartbeat later.
        moving_master_limit: Masters may take their share of the room that other queues leave, or
            at least of the queue's capacity. Otherwise they have that share of its maximum.
        minimum_allocation: The MB to which limits are rounded up. By default 1,024, or the
            smallest container where that is less.
    """

    preemption: Preemption | None = None
    reservations: bool = True
    heartbeat_lag: bool = True
    moving_master_limit: bool = True
    minimum_allocation: int | None = None

    def __post_init__(self) -> None:
        if self.preemption is not None:
            quantities.one(self.preemption, Preemption, "preemption")
        for rule in ("reservations", "heartbeat_lag", "moving_master_limit"):
            quantities.flag(getattr(self, rule), rule)
        if (least := self.minimum_allocation) is not None:
            quantities.settle(
                self, minimum_allocation=quantities.count(least, "minimum_allocation")
            )


PLAIN = Scheduling(reservations=False, heartbeat_lag=False, moving_master_limit=False)
"""That of a mix which is given none: free room goes at once to the first request that fits."""

"""Workloads: when jobs are submitted. With none, each job starts as the last one ends."""

from dataclasses import dataclass

from tez2gspn.metamodels import quantities
from tez2gspn.support import limits


@dataclass(frozen=True, slots=True)
class Closed:
    """`users` who each submit a job, wait for it, and `think` for an exponential time."""

    users: int
    think: float = 0.0

    def __post_init__(self) -> None:
        users = quantities.count(self.users, "users", most=limits.USERS)
        quantities.settle(self, users=users, think=quantities.seconds(self.think, "think"))


@dataclass(frozen=True, slots=True)
class Open:
    """Poisson arrivals, at a `rate` in jobs a second, or such as "18/h"."""

    rate: float

    def __post_init__(self) -> None:
        rate = quantities.rate(self.rate, "the arrival rate")
        quantities.settle(self, rate=quantities.number(rate, "the arrival rate", least=1e-18))


@dataclass(frozen=True, slots=True)
class Once:
    """One job of a mix, which is submitted at the time `start`."""

    start: float = 0.0

    def __post_init__(self) -> None:
        quantities.settle(self, start=quantities.seconds(self.start, "start"))


@dataclass(frozen=True, slots=True)
class Logged(Once):
    """A run of a replay, which took `measured` seconds from its submission.

    The runs of one `session` share a master, which is asked for at the time `opened`.
    """

    opened: float = 0.0
    measured: float = 0.0
    session: str = ""


Workload = Closed | Open | Once

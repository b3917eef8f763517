"""What the engines can be told."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from tez2gspn.support.errors import Message, require_within

ENGINES = ("sim", "exact", "fluid")
AUTOMATIC = "auto"
"""As an engine: `exact` for another tool's net that has few states, and else `sim`."""

SAME_INSTANT = 1 + 1e-12
"""Times whose ratio is within this are one instant."""

Progress = Callable[[str, float | None], None]
"""Hears what is going on, and how much of it is done where that is known."""


class TimeRanOut(Message):
    """The warning that a simulation was ended by its time limit, and not by its precision."""


def silent(what: str, done: float | None) -> None:
    pass


def engine_for(engine: str | None, *of_simulation: object) -> str:
    """The engine that a user means. Giving `runs`, `seed` or `precision` asks for a simulation."""
    is_asked = any(value is not None for value in of_simulation)
    return engine if engine is not None else "sim" if is_asked else AUTOMATIC


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Deadline:
    """A bound in seconds on the mean response time, or on a percentile of it.

    In a mix it is for the class `job`, or for every class where that is empty.
    """

    seconds: float
    percentile: float | None = None
    job: str = ""

    @property
    def limit(self) -> float:
        """The longest time that meets it, allowing for rounding."""
        return self.seconds * SAME_INSTANT


@dataclass(frozen=True)
class Options:
    """How long and how precisely to solve.

    The chance of meeting each of the `deadlines` is measured. With `until_decided` a simulation
    stops once it is plain whether they are met. `every_node` asks for the mean of each place and
    the throughput of each transition. Without `percentiles`, the exact engine gives means only.
    With `may_abandon`, a simulation of a mix ends as soon as its net proves to have too few copies.
    """

    precision: float = 0.01
    runs: int | None = None
    max_seconds: float = 60.0
    seed: int = 1
    threads: int | None = None
    max_states: int = 5_000_000
    deadlines: tuple[Deadline, ...] = ()
    until_decided: bool = False
    every_node: bool = False
    percentiles: bool = True
    progress: Progress = silent
    may_abandon: bool = False
    spent: float = 0.0  # of `max_seconds`, on earlier tries

    def __post_init__(self) -> None:
        require_within("precision", self.precision, 1e-9, 1)
        require_within("runs", self.runs, 1, 10**12, whole=True)
        require_within("max_seconds", self.max_seconds, 1e-3, 1e9)
        require_within("seed", self.seed, -(2**63), 2**64, whole=True)
        require_within("threads", self.threads, 1, 1024, whole=True)
        require_within("max_states", self.max_states, 1, 2**30, whole=True)

    def deadline_of(self, job: str) -> Deadline | None:
        """A class's own deadline, or else the one for all."""
        by_job = {deadline.job: deadline for deadline in self.deadlines}
        return by_job.get(job) or by_job.get("")

"""What each of several runs shows of a vertex's tasks, and which runs can be pooled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tez2gspn.history.fitting.draft import mean
from tez2gspn.history.jobs import are_alike
from tez2gspn.history.observed import Observed, Tasks
from tez2gspn.history.run import Floats

DISTINCT = 1.5
"""Two runs' tasks differ for certain where their inputs or times do by this factor."""


@dataclass(frozen=True)
class Sample:
    """A vertex in one run: each task's work, warm and alone, and what the log says of it."""

    work: Floats
    tasks: Tasks

    @property
    def total(self) -> float:
        return mean(self.work) * len(self.work)

    @property
    def size(self) -> float:
        return mean(self.tasks.input_bytes) * len(self.work)

    def size_beside(self, other: "Sample") -> float:
        """Its input as a multiple of the other's; 1 where the logs have no sizes."""
        return self.size / other.size if self.size and other.size else 1.0

    def is_like(self, other: "Sample") -> bool:
        return len(self.work) == len(other.work) and abs(self.size_beside(other) - 1) < 0.1


def alike(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.is_like(samples[0])]


def comparable(runs: Sequence[Observed], samples: Sequence[list[Sample]]) -> list[bool]:
    """Which runs can tell about the first one's tasks. `samples` has each run's, by vertex.

    One that was set up otherwise cannot, if the same tasks took far longer or shorter in it.
    """
    set_up_alike = [are_alike(run, runs[0]) for run in runs]
    usual = np.mean([[s.total for s in run] for run in compress(samples, set_up_alike)], axis=0)

    def is_near(run: list[Sample]) -> bool:
        same = list(map(Sample.is_like, run, samples[0]))
        theirs, ours = sum(s.total for s in compress(run, same)), usual[same].sum()
        return bool(max(theirs, ours) <= DISTINCT * min(theirs, ours))

    return [is_alike or is_near(run) for is_alike, run in zip(set_up_alike, samples, strict=True)]

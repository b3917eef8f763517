"""How a simulation is cut into blocks, each of which starts from the initial marking.

Blocks are independent, and intervals come from them. Where the net starts afresh whenever no span
is open, a block ends at such a point. Elsewhere, as with users, it first drops a warm-up.

With N users the warm-up is 10 + 5N jobs, and in a mix with arrivals it also grows with the queue. A
mix with a warm-up may stop after 8 blocks in place of 24, where its intervals are well within what
was asked for. With a given number of runs its blocks are whole multiples of its users, since jobs
end in waves.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tez2gspn.metamodels.measures import Name
from tez2gspn.metamodels.net import Net, Transition
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.sim.blocks import blocks_of

LEAST_BLOCKS = 24
LEAST_LONG_BLOCKS = 8
_MANY_BLOCKS = 500
_LONG_WARM_UP = 1_000  # jobs
_TASKS_IN_A_BLOCK = 1_000
_TASKS_IN_A_CHUNK = 400_000


class NetWorkload:
    """The transitions that submit a net's jobs, by the primary name that their spans lead to.

    One with no input place is `open`. The tokens in the input places of the others are users.
    """

    def __init__(self, net: Net) -> None:
        assert net.measures
        measures, tokens = net.measures, {place.id: place.tokens for place in net.places}
        transitions = {t.id: t for t in net.transitions}
        self.net, self.measures = net, measures
        self.submit: dict[Name, Transition] = {}
        self.copies = Counter(span.name for span in measures.spans if span.primary)
        for span in (span for span in measures.spans if span.primary and span.continues):
            first = span
            while first.continues:
                first = measures.span[first.continues]
            self.submit[span.name] = transitions[first.begin[0]]
        self.open = {name: t for name, t in self.submit.items() if not t.takes}
        self.overlap = self.copies.total() > 1
        # As many jobs as a name has in the net at once, if they ever meet there.
        self.population = {
            name: sum(tokens[place] for place in t.takes) if t.takes else self.copies[name]
            for name, t in self.submit.items()
        } or {name: copies for name, copies in self.copies.items() if copies > 1}
        steps = measures.tasks + len(measures.facts) + 1
        self.tasks = steps // len(self.copies) + 1  # about the work of one job

    @property
    def shares(self) -> list[float]:
        """A part of each block for each name, so that the rarest class is warmed up too."""
        sizes = [max(self.population.get(name, 1), 1) for name in self.measures.primary]
        return [size / sum(sizes) for size in sizes]

    @property
    def starts_afresh(self) -> bool:
        return not any(self.population.values()) or (bool(self.open) and not self.overlap)


@dataclass(frozen=True)
class BlockPlan:
    """In jobs: a block's warm-up and length, the least that is trusted, and any fixed number."""

    warm_up: int
    length: int
    least: int
    runs: int | None
    exact: bool
    stagger: int  # what each block adds to the warm-up, where all would else run alike
    workload: NetWorkload

    @classmethod
    def of(
        cls, workload: NetWorkload, deterministic: bool, memory: float, runs: int | None
    ) -> "BlockPlan":
        """`memory` is about how many jobs it takes for open arrivals to forget a queue."""
        exact, names = deterministic and workload.starts_afresh, len(workload.copies)
        warm_up, length = 0, names if exact else max(names, _TASKS_IN_A_BLOCK // workload.tasks)
        # Percentiles need more jobs than a mean does, so run a thousand where that is cheap.
        least = math.ceil(1000 * memory) or min(1000, 2_000_000 // workload.tasks)
        if not workload.starts_afresh:
            # A queue of N users forgets where it started in about N jobs.
            warm_up = 10 + 5 * sum(workload.population.values()) + math.ceil(8 * memory)
            length = max(length, (4 if workload.overlap else 2) * warm_up)
        if runs:
            # A long run has blocks enough, and longer ones cost less to set up and to sum.
            longer = 0 if workload.submit else min(runs // _MANY_BLOCKS, 16 * length)
            length = max(1, longer, min(length, runs // LEAST_BLOCKS))
            if workload.overlap and warm_up:
                # Jobs that began together end in waves, and part of a wave has no true throughput.
                wave = sum(workload.population.values())
                length = wave * max(length // wave, 2)
        stagger = warm_up + 1 if deterministic and workload.overlap and warm_up else 0
        return cls(
            warm_up, length, least, runs or (names if exact else None), exact, stagger, workload
        )

    @property
    def is_long(self) -> bool:
        """Whether a block has many jobs side by side, so that its means are close to normal."""
        return self.workload.overlap and self.warm_up > 0

    @property
    def least_runs(self) -> int:
        """The fewest jobs that make enough blocks, where those cannot be cut short."""
        return LEAST_LONG_BLOCKS * 2 * sum(self.workload.population.values()) * self.is_long

    def chunks(self) -> Iterator[Records]:
        """Blocks in chunks that grow by a quarter of what went before, whatever the threads."""
        runs, workload = self.runs, self.workload
        most = max(1, _TASKS_IN_A_CHUNK // (workload.tasks * (self.warm_up + self.length)))
        if len(workload.copies) > 1 and self.warm_up:  # a frequent class runs far past its share
            most = min(most, 4)
        first = max(LEAST_BLOCKS, self.least // self.length + 1) // 2 + 1
        total = math.inf if runs is None else -(-runs // self.length)
        block = 0
        while block < total:
            count = min(most, max(first if block <= first else 1, block // 4), total - block)
            numbers = np.arange(block, block + count, dtype=np.int64)
            left = math.inf if runs is None else runs - numbers * self.length
            lengths = np.minimum(self.length, left)
            if runs is None and self.is_long and self.warm_up > _LONG_WARM_UP:
                # With so many jobs in each, a few short blocks may already be precise enough.
                lengths = np.where(numbers < LEAST_BLOCKS // 2, self.warm_up, lengths)
            # Job j has the same seed in any plan, so that sweeps share their random numbers.
            seeds = numbers * (2**32 if workload.submit else self.length)
            yield blocks_of(
                seeds,
                self.warm_up + self.stagger * (numbers % LEAST_BLOCKS),
                lengths,
            )
            block += int(count)

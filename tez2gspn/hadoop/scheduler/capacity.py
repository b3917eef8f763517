"""YARN's capacity-scheduler.xml, as the leaf queues of a mix.

The keys and their defaults are those of `CapacitySchedulerConfiguration` in Hadoop 3.4.1.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from tez2gspn.hadoop.scheduler import shares
from tez2gspn.hadoop.scheduler.files import PREFIX, Properties, Property, read_properties
from tez2gspn.hadoop.scheduler.shares import Share
from tez2gspn.metamodels.cluster import Ordering, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.support.errors import Problems, Source

_ORDERINGS: dict[str, Ordering] = {
    "fair": "fair",
    "FairOrderingPolicy": "fair",
    "fifo": "fifo",
    "FifoOrderingPolicy": "fifo",
    "fifo-with-partitions": "fifo",
    "fifo-for-pending-apps": "fifo",
}


@dataclass(frozen=True)
class Scheduler:
    """The file's properties, and the path of each leaf queue by its name.

    A leaf's name is the last part of its path, or the whole path where two leaves share that.
    """

    path: Path
    properties: Properties
    leaves: Mapping[str, str]

    @property
    def names(self) -> list[str]:
        return list(self.leaves)

    def leaf(self, name: str) -> str:
        """The name of the leaf that has this path, with or without `root.`; else the name."""
        found = (leaf for leaf, path in self.leaves.items() if path in (name, f"root.{name}"))
        return name if name in self.leaves else next(found, name)

    def shares(self, jobs: Collection[Job], problems: Problems) -> dict[str, Share]:
        """By path. Absolute sizes count against the host of the first job's master."""
        return shares.shares(self.properties, next(iter(jobs)).hosts[0], problems)

    def queue(self, name: str, share: Share) -> Queue:
        """A leaf that a class is submitted to."""
        path = self.leaves[name]
        for each in lineage(path):
            if (state := self.properties.get(f"{each}.state")) and state.text.upper() != "RUNNING":
                fault = f"it is {state.text}, so YARN takes no job for {name}"
                raise state.source.error(fault, "choose another queue, or make it RUNNING")
        masters = self._setting(name, "maximum-am-resource-percent")
        if masters and masters.number < 0:
            raise masters.wrong("give a share from 0 to 1")
        return Queue(
            name,
            share.capacity,
            share.maximum,
            self._ordering(path),
            master_share=min(masters.number, Fraction(1)) if masters else Fraction(1, 10),
            source=Source(str(self.path), element=f"queue {name}"),
        )

    def user_limit_factor(self, name: str) -> Fraction:
        entry = self._setting(name, "user-limit-factor")
        if entry and entry.number <= 0 and entry.number != -1:
            raise entry.wrong("give a number above 0, or -1 for no limit")
        return entry.number if entry else Fraction(1)

    def most_running(self, name: str, capacity: Fraction) -> int:
        """The most jobs that max-parallel-apps and maximum-applications let the leaf run."""
        limits = [self.most_submitted(name, capacity)[0]]
        for path in lineage(self.leaves[name]):
            if entry := self.parallel_apps(path):
                if entry.number < 1:
                    raise entry.wrong(f"let {name} run a job")
                limits.append(int(entry.number))
        return max(1, min(limits))

    def parallel_apps(self, path: str) -> Property | None:
        own = self.properties.get(f"{path}.max-parallel-apps")
        return own or self.properties.get("max-parallel-apps")

    def most_submitted(self, name: str, capacity: Fraction) -> tuple[int, Property | None]:
        """The number of jobs above which the leaf rejects more, and the property that says so."""
        for key in (f"{self.leaves[name]}.maximum-applications", "global-queue-max-application"):
            if (entry := self.properties.get(key)) and entry.number >= 0:
                return int(entry.number), entry
        entry = self.properties.get("maximum-applications")
        return int((entry.number if entry else 10_000) * (capacity or 100) / 100), entry

    def _setting(self, name: str, key: str) -> Property | None:
        """A leaf inherits nothing from its parent, but takes what is set for all queues."""
        return self.properties.get(f"{self.leaves[name]}.{key}") or self.properties.get(key)

    def _ordering(self, path: str) -> Ordering:
        if not (entry := self.properties.get(f"{path}.ordering-policy")):
            return "fifo"
        if not (ordering := _ORDERINGS.get(entry.text.rpartition(".")[2])):
            raise entry.wrong("use fifo or fair")
        return ordering


def lineage(path: str) -> list[str]:
    """`root`, `root.a` and `root.a.b` for the last."""
    parts = path.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def read_scheduler(path: Path) -> Scheduler:
    properties = read_properties(path)
    if not shares.children(properties, "root"):
        fault = f"it has no queue, since {PREFIX}root.queues names none"
        raise Source(str(path)).error(fault, "give YARN's capacity-scheduler.xml")
    leaves = [each for each in shares.paths(properties) if not shares.children(properties, each)]
    repeats = Counter(leaf.rpartition(".")[2] for leaf in leaves)
    named = {}
    for leaf in leaves:
        name = leaf.rpartition(".")[2]
        named[leaf if repeats[name] > 1 else name] = leaf
    return Scheduler(path, properties, named)

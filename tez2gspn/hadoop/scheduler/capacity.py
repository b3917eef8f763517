"""YARN's capacity-scheduler.xml, as the queues of a mix.

The keys and their defaults are those of `CapacitySchedulerConfiguration` in Hadoop 3.4.1.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from tez2gspn.hadoop.scheduler import created, shares, site
from tez2gspn.hadoop.scheduler.files import PREFIX, Properties, Property, read_properties
from tez2gspn.hadoop.scheduler.shares import Share
from tez2gspn.metamodels.cluster import Ordering, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.support.errors import Problems, Source
from tez2gspn.support.limits import USERS
from tez2gspn.support.names import identifier

_MINIMUM = "minimum-user-limit-percent"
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
    """The properties of YARN's files."""

    paths: tuple[Path, ...]
    properties: Properties

    @property
    def source(self) -> Source:
        """The file that has the queues."""
        return Source(self.properties["root.queues"].source.file)

    @cached_property
    def creating(self) -> list[str]:
        """The parents that create a leaf when a job names it."""
        return [p for p in shares.paths(self.properties) if created.creates(self.properties, p)]

    @cached_property
    def leaves(self) -> Mapping[str, str]:
        """Each leaf's path by its name: the path's last part, or all of it where two share that."""
        ends = (p for p in shares.paths(self.properties) if not shares.children(self.properties, p))
        paths = [path for path in ends if path not in self.creating]
        repeats = Counter(_last(path) for path in paths)
        return {path if repeats[_last(path)] > 1 else _last(path): path for path in paths}

    @property
    def names(self) -> list[str]:
        return list(self.leaves)

    def placed(self, wishes: Mapping[str, tuple[str, str]]) -> tuple["Scheduler", dict[str, str]]:
        """With the leaves that these classes make YARN create, and each class's leaf.

        A class wishes for a queue, as a user. Where that is a parent, the leaf is the user's.
        """
        properties, paths = self.properties, {}
        for name, (queue, user) in wishes.items():
            above, _, last = queue.rpartition(".")
            if self.leaf(queue) in self.leaves:
                paths[name] = self.leaves[self.leaf(queue)]
                continue
            if parent := self.creator(queue):
                last = identifier(user)
            if parent := parent or (self.creator(above or "root") if last else None):
                properties = created.with_leaf(properties, parent, last)
            paths[name] = f"{parent}.{last}" if parent else queue
        grown = self if properties is self.properties else replace(self, properties=properties)
        return grown, {name: grown.leaf(path) for name, path in paths.items()}

    def creator(self, name: str) -> str | None:
        """The path of the parent of this name, if it creates leaves."""
        found = (p for p in self.creating if name in (p, p.removeprefix("root."), _last(p)))
        return next(found, None)

    def leaf(self, name: str) -> str:
        """The name of the leaf that has this path, with or without `root.`; else the name."""
        found = (leaf for leaf, path in self.leaves.items() if path in (name, f"root.{name}"))
        return name if name in self.leaves else next(found, name)

    def shares(self, jobs: Collection[Job], problems: Problems) -> dict[str, Share]:
        """By path. Absolute sizes count against the host of the first job's master."""
        return shares.shares(self.properties, next(iter(jobs)).hosts[0], problems)

    def queues(self, used: Collection[str], found: Mapping[str, Share]) -> list[Queue]:
        """The whole tree. A queue that no class uses has only its place and its capacity."""
        names = {path: name for name, path in self.leaves.items()}
        in_use = {path for name in used for path in lineage(self.leaves[name])}
        queues = []
        for path, share in list(found.items())[1:]:
            above = path.rpartition(".")[0]
            parent = above if above != "root" or self._parallel_apps("root") else None
            queue = Queue(
                names.get(path, path),
                share.capacity if path in names else None,
                source=Source(self.source.file, element=f"queue {names.get(path, path)}"),
                parent=parent,
            )
            if path in in_use:
                apps = self._parallel_apps(path)
                queue = replace(queue, maximum=share.maximum, parallel_apps=apps)
            queues.append(self._in_use(queue) if names.get(path) in used else queue)
            if path in self.creating:  # the rest of it is for leaves that do not exist yet
                taken = sum(
                    found[child].capacity for child in shares.children(self.properties, path)
                )
                if taken < share.capacity or not taken:
                    queues.append(Queue(f"{path}.*", share.capacity - taken, parent=path))
        if apps := self._parallel_apps("root"):
            queues.append(Queue("root", parallel_apps=apps))
        return queues

    def _in_use(self, queue: Queue) -> Queue:
        name, path = queue.name, self.leaves[queue.name]
        preemptable = True
        for each in lineage(path):
            if (state := self.properties.get(f"{each}.state")) and state.text.upper() != "RUNNING":
                fault = f"it is {state.text}, so YARN takes no job for {name}"
                raise state.source.error(fault, "choose another queue, or make it RUNNING")
            if (key := f"{each}.disable_preemption") in self.properties:
                preemptable = not site.is_on(self.properties, key)
        masters, factor, minimum = (
            self._setting(name, key)
            for key in ("maximum-am-resource-percent", "user-limit-factor", _MINIMUM)
        )
        if masters and masters.number < 0:
            raise masters.wrong("give a fraction from 0 to 1")
        if factor and factor.number <= 0 and factor.number != -1:
            raise factor.wrong("give a number above 0, or -1 for no limit")
        if minimum and not 0 <= minimum.number <= 100:
            raise minimum.wrong("give a percentage from 0 to 100")
        return replace(
            queue,
            ordering=self._ordering(path),
            master_share=min(masters.number, Fraction(1)) if masters else Fraction(1, 10),
            user_limit_factor=factor.number if factor else Fraction(1),
            minimum_user_limit=minimum.number if minimum else Fraction(100),
            preemptable=preemptable,
        )

    def accepting(self, queue: Queue) -> Queue:
        """A leaf in use, which runs no more jobs than it accepts at the capacity that it has."""
        most, entry = self.most_submitted(queue.name, queue.capacity or Fraction(0))
        if most < 1:
            key = f"{PREFIX}{self.leaves[queue.name]}.maximum-applications"
            raise (entry.source if entry and queue.capacity else queue.source).error(
                f"YARN rejects every job for {queue.name}, since it may have 0 applications",
                f"raise its capacity, or set {key} above 0",
            )
        return replace(queue, parallel_apps=min(most, queue.parallel_apps or USERS))

    def _parallel_apps(self, path: str) -> int | None:
        own = self.properties.get(f"{path}.max-parallel-apps")
        if (entry := own or self.properties.get("max-parallel-apps")) and entry.number < 1:
            raise entry.wrong(f"let {path} run a job")
        return min(int(entry.number), USERS) if entry else None

    def most_submitted(self, name: str, capacity: Fraction) -> tuple[int, Property | None]:
        """The number of jobs above which the leaf rejects more, and the property that says so."""
        for key in (f"{self.leaves[name]}.maximum-applications", "global-queue-max-application"):
            if (entry := self.properties.get(key)) and entry.number >= 0:
                return int(entry.number), entry
        entry = self.properties.get("maximum-applications")
        return int((entry.number if entry else 10_000) * capacity / 100), entry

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


def _last(path: str) -> str:
    return path.rpartition(".")[2]


def read_scheduler(paths: Sequence[Path]) -> Scheduler:
    properties = read_properties(paths)
    if not shares.children(properties, "root"):
        fault = f"it has no queue, since {PREFIX}root.queues names none"
        raise Source(str(paths[0])).error(fault, "give YARN's capacity-scheduler.xml")
    return Scheduler(tuple(paths), properties)

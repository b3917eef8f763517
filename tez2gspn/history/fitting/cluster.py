"""The cluster of a run: its nodes, their memory, and the slots that follow from them."""

import math
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from tez2gspn.hadoop import properties
from tez2gspn.history.fitting.draft import Draft
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Run
from tez2gspn.support import limits
from tez2gspn.support.errors import listed
from tez2gspn.transforms.to_uml.project import Tags


class Shared(NamedTuple):
    """The cluster of a replay. `grant` is the seconds that YARN takes if no one is in the way."""

    nodes: int
    memory: int
    grant: float


class Cluster:
    """Equal nodes, of which the job had `share`. As in YARN by default, only memory counts."""

    def __init__(
        self,
        runs: Sequence[Observed],
        others: Sequence[Observed],
        draft: Draft,
        shared: Shared | None = None,
    ) -> None:
        first, run = runs[0], runs[0].run
        self._draft, self._step = draft, run.configuration.whole(properties.MIN_ALLOCATION)
        self._master = run.configuration.master.rounded
        self._asked = {name: run.configuration.container(name).asked for name in first.vertices}
        self._container = int(first.attempts.memory.max())
        if shared:  # the queues will decide what the job gets
            self.nodes, self._memory, self._is_capped = shared.nodes, shared.memory, False
            self.slots = max(_room(first, shared.nodes, shared.memory), 1)
            self._slots = self._declare(Fraction(1))
            return
        seen = [first, *(other for other in (*runs, *others) if _on_one_cluster(run, other.run))]
        self.nodes = max(1, *(observed.run.nodes for observed in seen))
        self._memory = self._node_memory(list({id(one): one for one in seen}.values()))
        # The session's idle containers may be on nodes that ran none of this run's tasks.
        spare = min(run.held, limits.TOKENS) - _room(first, self.nodes, self._memory)
        if spare > 0:
            self.nodes += math.ceil(spare / (self._memory // self._container))
        room = _room(first, self.nodes, self._memory)
        self.slots = min(max(first.slots, run.held), room) if first.was_held_back else room
        self._note(runs, room)
        # A share caps the job and leaves the host whole, so that a mix can put others beside it.
        self._is_capped = self.slots < room and len(set(self._asked.values())) == 1
        self._slots = self._declare(Fraction(self.slots, room))

    def declare_cores(self, cores: int) -> None:
        self._draft.declare("node_cores", cores)
        if not cores:
            self._draft.notes.append(
                "The log does not show a node's cores, so more containers on a node may gain "
                "nothing. Set node_cores to make them slow one another."
            )

    def host(self) -> Tags:
        """The `slots` tag is 0, for no limit, unless `$slots` differs from what the rest gives."""
        pooled = f"floor(($nodes*$node_memory-{self._master})/$container_size)"
        fitting = f"max(1, min($nodes*floor($node_memory/$container_size), {pooled}))"
        return {
            "nodes": "$nodes",
            "resMult": f"max(1, floor($node_memory/{self._step}))",
            "memSize": "(expr=$node_memory, unit=MB)",
            "physicalCores": "$node_cores",
            "masterAllowance": "true",
            "slots": f"if($slots-{self._slots if self._is_capped else fitting}, $slots, 0)",
        }

    def scenario(self) -> Tags:
        return {
            "taskVirtualCores": f"$container_size/{self._step}",
            "taskMemory": "$container_size",
            "amVirtualCores": str(self._master // self._step),
            "amMemory": str(self._master),
            **({"maxTaskParallelism": "$slots"} if self._is_capped else {}),
        }

    def vertex(self, name: str) -> Tags:
        """The size of a MapReduce task that asks for less than the other kind."""
        if (size := self.size_of(name)) == "$container_size":
            return {}
        return {"virtualCores": f"{size}/{self._step}", "memory": size}

    def size_of(self, name: str) -> str:
        asked, most = self._asked[name], max(self._asked.values())
        if asked == most:
            return "$container_size"
        return self._rounded(f"{asked}/{most}*$container_memory")

    def _rounded(self, memory: str) -> str:
        return f"{self._step}*ceil({memory}/{self._step})"

    def _declare(self, share: Fraction) -> str:
        """Declares the variables, and gives the expression that `slots` follows."""
        declare = self._draft.declare
        declare("nodes", self.nodes)
        declare("node_memory", self._memory)
        declare(
            "container_size", self._rounded(declare("container_memory", max(self._asked.values())))
        )
        beside_master = f"floor(($node_memory-{self._master})/$container_size)"
        room = f"($nodes-1)*floor($node_memory/$container_size)+{beside_master}"
        if share < 1:
            room = f"floor({declare('share', str(share))}*({room}))"
        declare("slots", slots := f"max(1, {room})")
        return slots

    def _node_memory(self, seen: Sequence[Observed]) -> int:
        """As the log states it, unless more ran than that allows; else the least that would do."""

        def suffices(memory: int) -> bool:
            return all(_fitted(observed, self.nodes, memory) for observed in seen)

        run, note = seen[0].run, self._draft.notes.append
        stated = run.configuration.whole(properties.NODE_MEMORY)
        if suffices(stated):
            return stated
        unsettled = "The log does not settle a node's memory: {:,} MB is assumed, which {}."
        largest = run.configuration.whole(properties.MAX_ALLOCATION)
        if suffices(largest):
            note(unsettled.format(largest, "is the largest container that YARN allows"))
            return largest
        memory, slots = max((_least_memory(one, self.nodes), one.slots) for one in seen)
        note(unsettled.format(memory, f"holds the master and the {slots} tasks that ran at once"))
        return memory

    def _note(self, runs: Sequence[Observed], room: int) -> None:
        first, note = runs[0], self._draft.notes.append
        if not first.run.nodes:
            note("The log names no nodes, so the cluster is taken to be one node.")
        if self.slots < room:
            note(
                f"Tasks waited although only {self.slots} of the nodes' {room} slots were in use, "
                "as in a capped queue or under the query's own cap on its tasks. "
                "The job is assumed to get that share of any cluster, unless you set share to 1."
            )
        elif not first.was_held_back:
            note(
                f"No task waited long for a slot, so there may have been more than {self.slots}: "
                "the model has only the nodes that the logs name."
            )
        if others := sorted({run.slots for run in runs} - {first.slots}):
            note(f"The model has the first run's slots; other runs had {listed(map(str, others))}.")


def witnesses(runs: Iterable[Observed]) -> list[Observed]:
    """The few of many runs that show the most of each cluster, for each size of container."""
    best: dict[Hashable, tuple[int, Observed]] = {}
    for one in runs:
        kind = one.run.id.split("_")[1], int(one.attempts.memory.max())
        for measure, value in enumerate((one.run.nodes, one.slots, one.fullest_node)):
            if value > best.get((kind, measure), (-1,))[0]:
                best[kind, measure] = value, one
    return [one for _, one in best.values()]


def _on_one_cluster(run: Run, other: Run) -> bool:
    """An id holds the time at which its ResourceManager started."""
    started, other_started = (one.id.split("_")[1:2] for one in (run, other))
    return bool(run.nodes and other.nodes and started) and started == other_started


def _room(observed: Observed, nodes: int, memory: int) -> int:
    """YARN packs each node on its own, and one of them also holds the master."""
    container = int(observed.attempts.memory.max())
    beside_master = (memory - observed.run.configuration.master.rounded) // container
    return (nodes - 1) * (memory // container) + beside_master if beside_master >= 0 else 0


def _fitted(observed: Observed, nodes: int, memory: int) -> bool:
    """Whether nodes of this memory could have held what ran at once."""
    return _room(observed, nodes, memory) >= observed.slots and observed.fullest_node <= memory


def _least_memory(observed: Observed, nodes: int) -> int:
    each = math.ceil(observed.slots / nodes) * int(observed.attempts.memory.max())
    has_room = _room(observed, nodes, each) >= observed.slots
    return each if has_room else each + observed.run.configuration.master.rounded

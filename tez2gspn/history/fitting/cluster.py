"""The cluster of a run: its nodes, their memory, and the slots that follow from them."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tez2gspn.history import settings
from tez2gspn.history.fitting.draft import Draft
from tez2gspn.history.observed import Observed, peak
from tez2gspn.support.errors import listed
from tez2gspn.transforms.to_uml.project import Tags


class Cluster:
    """Equal nodes, of which the job had `share`. As in YARN by default, only memory counts."""

    def __init__(self, runs: Sequence[Observed], draft: Draft) -> None:
        first, run = runs[0], runs[0].run
        self._draft, self._step = draft, settings.memory_step(run)
        self._master = settings.master(run).rounded
        self._asked = {name: settings.container(run, name).asked for name in first.vertices}
        self._container = int(first.attempts.memory.max())
        self.nodes = max(run.nodes, 1)
        self._memory = self._node_memory(first)
        room = self._room(self._memory)
        self.slots = first.slots if first.was_full else room
        self._note(runs, room)
        self._declare(Fraction(self.slots, room))

    def host(self) -> Tags:
        """The `slots` tag is 0, which is none, while the nodes alone give as many."""
        pooled = f"floor(($nodes*$node_memory-{self._master})/$container_size)"
        fitting = f"min($nodes*floor($node_memory/$container_size), {pooled})"
        return {
            "nodes": "$nodes",
            "resMult": f"floor($node_memory/{self._step})",
            "memSize": "(expr=$node_memory, unit=MB)",
            "masterAllowance": "true",
            "slots": f"if($slots-{fitting}, $slots, 0)",
        }

    def scenario(self) -> Tags:
        return {
            "taskVirtualCores": f"$container_size/{self._step}",
            "taskMemory": "$container_size",
            "amVirtualCores": str(self._master // self._step),
            "amMemory": str(self._master),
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

    def _declare(self, share: Fraction) -> None:
        declare = self._draft.declare
        declare("nodes", self.nodes)
        declare("node_memory", self._memory)
        declare(
            "container_size", self._rounded(declare("container_memory", max(self._asked.values())))
        )
        beside_master = f"floor(($node_memory-{self._master})/$container_size)"
        room = f"($nodes-1)*floor($node_memory/$container_size)+{beside_master}"
        if share < 1:
            room = f"max(1, floor({declare('share', str(share))}*({room})))"
        declare("slots", room)

    def _room(self, memory: int) -> int:
        """YARN packs each node on its own, and one of them also holds the master."""
        beside_master = (memory - self._master) // self._container
        return (self.nodes - 1) * (memory // self._container) + beside_master

    def _node_memory(self, observed: Observed) -> int:
        """As the log states it, unless more ran than that allows; else the least that would do."""
        run, a = observed.run, observed.attempts
        stated = settings.whole(run, "yarn.nodemanager.resource.memory-mb", default=0)
        if stated >= self._master and self._room(stated) >= observed.slots:
            order = np.argsort(a.node, kind="stable")
            by_node = np.split(order, np.flatnonzero(np.diff(a.node[order])) + 1)
            if all(peak(a.start[on], a.end[on], a.memory[on]) <= stated for on in by_node):
                return stated
        each = math.ceil(observed.slots / self.nodes) * self._container
        memory = each + self._master
        if each >= self._master and self._room(each) >= observed.slots:
            memory = each
        self._draft.notes.append(
            f"The log does not settle a node's memory: {memory:,} MB is assumed, which holds the "
            f"{observed.slots} containers that ran at once, and the master."
        )
        return memory

    def _note(self, runs: Sequence[Observed], room: int) -> None:
        first, note = runs[0], self._draft.notes.append
        if not first.run.nodes:
            note("The log names no nodes, so the cluster is taken to be one node.")
        if self.slots < room:
            note(
                f"Tasks waited although only {self.slots} of the nodes' {room} slots were in use. "
                "The job is assumed to get that share of any cluster."
            )
        elif not first.was_full:
            note(
                f"No task waited for a slot, so there may have been more than {self.slots}: "
                "the model has only the nodes that ran a task."
            )
        if others := sorted({run.slots for run in runs} - {first.slots}):
            note(f"The model has the first run's slots; other runs had {listed(map(str, others))}.")

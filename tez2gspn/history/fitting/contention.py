"""How a run's tasks slowed one another, and what each would have taken alone on its node."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tez2gspn.hadoop import properties
from tez2gspn.history.fitting.containers import Costs
from tez2gspn.history.fitting.draft import known, number
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats, Ints
from tez2gspn.metamodels.contention import factor
from tez2gspn.transforms.to_uml.project import Tags

_COUNTED = 0.9  # of a busy node's CPU shows in its tasks' counters; daemons take the rest
_ROUNDS = 30
_STREAMING = 5e6  # bytes for each second of waiting, from which on a task waits for its disk
_QUEUED = 0.85  # of such waiting is taken to be behind the node's other tasks
_IDLE = 4  # times its CPU; in a task that takes longer, the CPU is no measure of its work
_SPREAD = 0.6  # the deviation of the loads at which a line counts as much as the guess
_LEAST_TASKS = 8
_LEAST_CROWDING = 0.1  # at the logged load; less is within what cold starts and locality explain


@dataclass(frozen=True)
class Sharing:
    """What a vertex's tasks do to one another: the fields of `Vertex` of the same names."""

    cpu_share: float = 1.0
    crowding: tuple[float, ...] = ()

    def tags(self) -> Tags:
        tags = {"cpuShare": number(self.cpu_share)}
        if self.crowding:
            tags["crowding"] = f"{{{', '.join(map(number, self.crowding))}}}"
        return tags


class Contention:
    """The load of one run, which as in the net is the working tasks over all its `nodes`."""

    def __init__(self, run: Observed, costs: Costs, nodes: int) -> None:
        self._run, self._nodes = run, nodes
        warm_up = np.append(costs.warm_up, 0)
        self._begun = {
            name: np.minimum(
                np.maximum(tasks.ready, tasks.start + warm_up[tasks.attempt]), tasks.end
            )
            for name, tasks in run.vertices.items()
        }
        self._load = _Load(*self._all())
        self.cores = self._cores()

    def work(self, name: str) -> Floats:
        """The seconds of each task in a warm container, as it ran."""
        work: Floats = self._run.vertices[name].end - self._begun[name]
        return work

    def alone(self, name: str, sharing: Sharing) -> Floats:
        """The same, with no other task on its node."""
        share, crowding = sharing.cpu_share, sharing.crowding
        if not (crowding or 0 < self.cores < self._load.most / self._nodes):
            return self.work(name)
        begun, end = self._begun[name], self._run.vertices[name].end
        load = self._load.between(np.nanmin(begun), np.nanmax(end))
        levels, which = np.unique(load.tasks, return_inverse=True)
        factors = [factor(n / self._nodes, self.cores, share, crowding) for n in levels.tolist()]
        return load.integral(1 / np.array(factors)[which], begun, end)

    def sharing(self, name: str) -> Sharing:
        """Without CPU counters, all of a task's time is taken to be CPU."""
        cpu, work = self._run.counter(name, "cpu"), self.work(name)
        if not (counted := (cpu > 0) & (work > 0)).any():
            return Sharing()
        spent, share = cpu[counted].sum(), 1.0
        for _ in range(_ROUNDS):  # a smaller share slows tasks less, which makes it smaller yet
            alone = self.alone(name, Sharing(share))[counted].sum()
            is_contended = alone < 0.99 * work[counted].sum()
            share, before = min(spent / alone / (_COUNTED if is_contended else 1), 1), share
            if before - share < 0.002:
                break
        if not is_contended and (crowding := self._crowding(name, counted)):
            alone = self.alone(name, Sharing(share, crowding))[counted].sum()
            return Sharing(round(min(spent / alone, 1), 3), crowding)
        return Sharing(round(share, 3))

    def _crowding(self, name: str, counted: NDArray[np.bool_]) -> tuple[float, ...]:
        """A line through each task's time for a second of CPU, against the load on its node.

        The loads of one run often differ little, so the line is weighed against a guess. Real
        MapReduce tasks that stream data wait for one another's disks; of others it is not known.
        """
        run = self._run
        cpu, work = run.counter(name, "cpu")[counted], self.work(name)[counted]
        if len(work) < _LEAST_TASKS or not 1 < work.sum() / cpu.sum() < _IDLE:
            return ()
        load, pace = self._on_own_node(name)[counted], work / cpu
        usual_load, usual_pace = np.average(load, weights=work), work.sum() / cpu.sum()
        streamed = np.nansum(run.vertices[name].input_bytes[counted]) / (work - cpu).sum()
        most = (usual_pace - 1) / max(usual_load - 1, 1)
        waits_for_disks = run.run.framework == "mapreduce" and streamed > _STREAMING
        guess = _QUEUED * most if waits_for_disks else 0
        measured = np.cov(load, pace, bias=True)[0, 1] / max(load.var(), 1e-9)
        weight = load.var() ** 2 / (load.var() ** 2 + _SPREAD**4)
        slope = min(max(guess + weight * (measured - guess), 0), most)
        first = usual_pace - slope * (usual_load - 1)
        if usual_pace < (1 + _LEAST_CROWDING) * first:
            return ()
        return tuple(round(1 + slope / first * n, 3) for n in range(round(2 * usual_load)))

    def _on_own_node(self, name: str) -> Floats:
        """The mean number of tasks that worked on each task's node, itself included."""
        own = self._run.nodes_of(name)
        nodes = np.concatenate([self._run.nodes_of(each) for each in self._run.vertices])
        # Each node gets a stretch of the time axis to itself, so that one load serves them all.
        begun, end = self._all()
        span = np.nanmax(end) - np.nanmin(begun) + 1
        load = _Load(begun + span * nodes, end + span * nodes)
        begun, end = self._begun[name] + span * own, self._run.vertices[name].end + span * own
        tasks: Floats = load.integral(load.tasks, begun, end) / np.maximum(end - begun, 1e-9)
        return tasks

    def _all(self) -> tuple[Floats, Floats]:
        ends = [tasks.end for tasks in self._run.vertices.values()]
        return np.concatenate([*self._begun.values()]), np.concatenate(ends)

    def _cores(self) -> int:
        """YARN's setting, or 0 where the log lacks it or its tasks computed far more than that."""
        run = self._run
        stated = run.run.configuration.whole(properties.NODE_CORES)
        cpu = sum(known(run.counter(name, "cpu")).sum() for name in run.vertices)
        return stated if cpu <= 1.5 * stated * self._nodes * run.last_end else 0


class _Load:
    """`tasks` worked from each of the `times` until the next."""

    def __init__(self, begun: Floats, end: Floats) -> None:
        ran = begun <= end
        order = np.argsort(times := np.concatenate([begun[ran], end[ran]]), kind="stable")
        self.times, self.tasks = times[order], np.repeat([1, -1], ran.sum())[order].cumsum()
        self.most = int(self.tasks.max(initial=0))

    def between(self, first: float, last: float) -> "_Load":
        part = copy(self)
        rows = slice(np.searchsorted(self.times, first), np.searchsorted(self.times, last, "right"))
        part.times, part.tasks = self.times[rows], self.tasks[rows]
        return part

    def integral(self, rates: Floats | Ints, begun: Floats, end: Floats) -> Floats:
        """Of a rate for each of the times, over each spell."""
        sums = np.append(0, (np.diff(self.times) * rates[:-1]).cumsum())
        spent: Floats = np.interp(end, self.times, sums) - np.interp(begun, self.times, sums)
        return spent

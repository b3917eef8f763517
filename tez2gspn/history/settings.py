"""What a run's settings come to, with the defaults of Tez, Hive, MapReduce and YARN."""

import math
from typing import NamedTuple

from tez2gspn.history.run import Run


class Container(NamedTuple):
    """The memory that was asked for and the memory that YARN gave, in MB."""

    asked: int
    rounded: int
    cores: int


def positive(run: Run, *keys: str, default: float) -> float:
    """The first of the settings that is above 0. Hadoop writes -1 for one that is not set."""
    return next((run.settings[key] for key in keys if run.settings.get(key, 0) > 0), default)


def whole(run: Run, *keys: str, default: int) -> int:
    return min(math.ceil(positive(run, *keys, default=default)), 2**50)


def memory_step(run: Run) -> int:
    """YARN rounds each container up to a multiple of this many MB."""
    return whole(run, "yarn.scheduler.minimum-allocation-mb", default=1024)


def container(run: Run, vertex: str) -> Container:
    if run.framework == "mapreduce":
        kind = f"mapreduce.{'reduce' if vertex == 'Reduce' else 'map'}"
        return _container(run, [f"{kind}.memory.mb"], [f"{kind}.cpu.vcores"])
    if run.is_hive:
        memory = ["hive.tez.container.size", "mapreduce.map.memory.mb"]
        return _container(run, memory, ["hive.tez.cpu.vcores", "mapreduce.map.cpu.vcores"])
    return _container(run, ["tez.task.resource.memory.mb"], ["tez.task.resource.cpu.vcores"])


def master(run: Run) -> Container:
    if run.framework == "mapreduce":
        key = "yarn.app.mapreduce.am.resource"
        return _container(run, [f"{key}.mb"], [f"{key}.cpu-vcores"], 1536)
    return _container(run, ["tez.am.resource.memory.mb"], ["tez.am.resource.cpu.vcores"])


def _container(run: Run, memory: list[str], cores: list[str], default: int = 1024) -> Container:
    asked, step = whole(run, *memory, default=default), memory_step(run)
    return Container(asked, math.ceil(asked / step) * step, whole(run, *cores, default=1))


def concurrency(run: Run, vertex: str) -> int:
    """The most tasks of the vertex that may run at once, or 0."""
    if run.framework == "mapreduce":
        kind = "reduce" if vertex == "Reduce" else "map"
        return whole(run, f"mapreduce.job.running.{kind}.limit", default=0)
    return whole(run, "tez.am.vertex.max-task-concurrency", default=0)


def slow_start(run: Run) -> tuple[float, float]:
    """The shares of its sources' tasks at which a shuffle's first and last tasks are released."""
    if run.framework == "mapreduce":
        share = run.settings.get("mapreduce.job.reduce.slowstart.completedmaps", 0.05)
        return (min(max(share, 0), 1),) * 2
    low = run.settings.get("tez.shuffle-vertex-manager.min-src-fraction", 0.25)
    high = run.settings.get("tez.shuffle-vertex-manager.max-src-fraction", max(low, 0.75))
    return (low, high) if 0 <= low <= high <= 1 else (0.25, 0.75)


def heartbeat(run: Run) -> float:
    key = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
    return positive(run, key, default=1000) / 1000


def idle_timeout(run: Run) -> float:
    """Tez keeps an unused container for a time between two settings; this is the mean."""
    key = "tez.am.container.idle.release-timeout-{}.millis"
    low = run.settings.get(key.format("min"), 5000)
    high = max(run.settings.get(key.format("max"), 10000), low)
    return (low + high) / 2000 if low >= 0 else 86400  # below 0, it is kept for good

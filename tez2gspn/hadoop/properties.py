"""Hadoop's properties: the only ones that are read from a log, and what each stands for."""

from typing import NamedTuple

from tez2gspn.metamodels.origin import Origin

PREFIXES = "hive.", "tez.", "yarn.", "mapreduce."


class Property(NamedTuple):
    """`role` is the field of an `Origin` whose variable stands for it in an imported model."""

    default: float | None
    role: str
    is_switch: bool


KNOWN: dict[str, Property] = {}


def _number(name: str, default: float | None = None, role: str = "") -> str:
    KNOWN[name] = Property(default, role, False)
    return name


def _switch(name: str, default: bool | None = None, role: str = "") -> str:
    KNOWN[name] = Property(default, role, True)
    return name


# Release of tasks
SLOW_START_MIN = _number("tez.shuffle-vertex-manager.min-src-fraction", 0.25, "slow_start")
SLOW_START_MAX = _number("tez.shuffle-vertex-manager.max-src-fraction", 0.75, "slow_start_max")
CONCURRENCY = _number("tez.am.vertex.max-task-concurrency")
PRUNING = _switch("hive.tez.dynamic.partition.pruning", True)
MR_SLOW_START = _number("mapreduce.job.reduce.slowstart.completedmaps", 0.05, "slow_start")
MAP_LIMIT = _number("mapreduce.job.running.map.limit")
REDUCE_LIMIT = _number("mapreduce.job.running.reduce.limit")
RAMP_UP = _number("yarn.app.mapreduce.am.job.reduce.rampup.limit", 0.5)

# Sizes of containers
HEAP_SHARE = 0.8  # of a container, unless its options name a heap
TASK_MEMORY = _number("tez.task.resource.memory.mb", 1024, "container_memory")
MASTER_MEMORY = _number("tez.am.resource.memory.mb", 1024)
HIVE_MEMORY = _number("hive.tez.container.size", role="container_memory")
MAP_MEMORY = _number("mapreduce.map.memory.mb", 1024)
REDUCE_MEMORY = _number("mapreduce.reduce.memory.mb", 1024)
MR_MASTER_MEMORY = _number("yarn.app.mapreduce.am.resource.mb", 1536)

# Reuse of containers
REUSE = _switch("tez.am.container.reuse.enabled", True, "reuse")
IDLE_MIN = _number("tez.am.container.idle.release-timeout-min.millis", 5000)
IDLE_MAX = _number("tez.am.container.idle.release-timeout-max.millis", 10000)
LOCALITY_DELAY = _number("tez.am.container.reuse.locality.delay-allocation-millis", 250)
HELD_CONTAINERS = _number("tez.am.session.min.held-containers")
UBER = _switch("mapreduce.job.ubertask.enable")

# Counts of map tasks
SPLIT_WAVES = _number("tez.grouping.split-waves", 1.7, "split_waves")
SPLIT_MIN = _number("tez.grouping.min-size", 50 * 2**20, "split_min")
SPLIT_MAX = _number("tez.grouping.max-size", 2**30, "split_max")
SPLIT_COUNT = _number("tez.grouping.split-count")
FILE_SPLIT_MIN = _number("mapreduce.input.fileinputformat.split.minsize")
FILE_SPLIT_MAX = _number("mapreduce.input.fileinputformat.split.maxsize")
BLOCK_SIZE = _number("dfs.blocksize", 2**27)

# Counts of reducers
REDUCES = _number("mapreduce.job.reduces")
OLD_REDUCES = "mapred.reduce.tasks"  # the same, by the name that Hive's whitelist lets pass
BYTES_PER_REDUCER = _number("hive.exec.reducers.bytes.per.reducer", 256e6, "bytes_per_reducer")
MAX_REDUCERS = _number("hive.exec.reducers.max", 1009, "max_reducers")
AUTO_PARALLELISM = _switch("hive.tez.auto.reducer.parallelism", False)
MAX_PARTITION_FACTOR = _number("hive.tez.max.partition.factor", 2)
MIN_PARTITION_FACTOR = _number("hive.tez.min.partition.factor", 0.25)

# The plan
VECTORIZATION = _switch("hive.vectorized.execution.enabled")
MAP_JOIN_SIZE = _number("hive.auto.convert.join.noconditionaltask.size", 1e7)

# The cluster
NODE_MEMORY = _number("yarn.nodemanager.resource.memory-mb", role="node_memory")
NODE_CORES = _number("yarn.nodemanager.resource.cpu-vcores", role="node_cores")
MIN_ALLOCATION = _number("yarn.scheduler.minimum-allocation-mb", 1024)
MAX_ALLOCATION = _number("yarn.scheduler.maximum-allocation-mb")
HEARTBEAT = _number("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 1000)

# Speculation and sort buffers
SPECULATION = _switch("tez.am.speculation.enabled", False)
MAP_SPECULATION = _switch("mapreduce.map.speculative", True)
REDUCE_SPECULATION = _switch("mapreduce.reduce.speculative", True)
SORT_BUFFER = _number("tez.runtime.io.sort.mb", 100)
MR_SORT_BUFFER = _number("mapreduce.task.io.sort.mb", 100)

# No rule needs these, but a comparison of two runs shows where they differ.
for _name in (
    "tez.task.resource.cpu.vcores",
    "tez.am.resource.cpu.vcores",
    "hive.tez.cpu.vcores",
    "mapreduce.map.cpu.vcores",
    "mapreduce.reduce.cpu.vcores",
    "yarn.app.mapreduce.am.resource.cpu-vcores",
    "hive.prewarm.numcontainers",
    "tez.grouping.rack-split-reduction",
    "hive.tez.auto.reducer.parallelism.min.threshold",
    "tez.shuffle-vertex-manager.desired-task-input-size",
    "tez.shuffle-vertex-manager.min-task-parallelism",
    "yarn.scheduler.minimum-allocation-vcores",
    "yarn.scheduler.maximum-allocation-vcores",
    "yarn.scheduler.increment-allocation-mb",
    "hive.llap.daemon.num.executors",
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms",
    "tez.am.am-rm.heartbeat.interval-ms.max",
    "tez.task.am.heartbeat.interval-ms.max",
    "tez.task.get-task.sleep.interval-ms.max",
    "tez.am.task.max.failed.attempts",
    "mapreduce.map.maxattempts",
    "mapreduce.reduce.maxattempts",
    "tez.runtime.unordered.output.buffer.size-mb",
):
    _number(_name)
for _name in (
    "tez.am.mode.session",
    "hive.prewarm.enabled",
    "tez.grouping.by-length",
    "tez.grouping.by-count",
    "tez.shuffle-vertex-manager.enable.auto-parallel",
):
    _switch(_name)


def of_a_query(name: str, is_hive_4: bool) -> bool:
    """Whether a query's own SET acts. Tez reads its other settings when a master starts."""
    if name in (SLOW_START_MIN, SLOW_START_MAX, CONCURRENCY, SPECULATION):
        return is_hive_4
    return name.startswith(("hive.", "mapred", "tez.grouping.", "tez.runtime.", "dfs."))


def spelt(name: str, value: float) -> str:
    """A value as it is written in a configuration."""
    if KNOWN[name].is_switch and value in (0, 1):
        return "true" if value else "false"
    return f"{value:.15g}"


def variable_for(name: str, origin: Origin) -> str:
    """The variable of an imported model that stands for the property, or nothing."""
    if name == REDUCES and origin.framework == "mapreduce":
        return next((own.tasks for own in origin.vertices.values() if not own.reads_table), "")
    return getattr(origin, KNOWN[name].role, "") if name in KNOWN else ""

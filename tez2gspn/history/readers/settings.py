"""The only settings that are read from a log, and only where they are numbers or booleans."""

import math
from collections.abc import Mapping

from tez2gspn.history.readers.notes import number

SETTINGS = (
    # Release of tasks
    "tez.shuffle-vertex-manager.min-src-fraction",
    "tez.shuffle-vertex-manager.max-src-fraction",
    "tez.am.vertex.max-task-concurrency",
    "hive.tez.dynamic.partition.pruning",
    "mapreduce.job.reduce.slowstart.completedmaps",
    "mapreduce.job.running.map.limit",
    "mapreduce.job.running.reduce.limit",
    "yarn.app.mapreduce.am.job.reduce.rampup.limit",
    # Sizes of containers
    "tez.task.resource.memory.mb",
    "tez.task.resource.cpu.vcores",
    "tez.am.resource.memory.mb",
    "tez.am.resource.cpu.vcores",
    "hive.tez.container.size",
    "hive.tez.cpu.vcores",
    "mapreduce.map.memory.mb",
    "mapreduce.map.cpu.vcores",
    "mapreduce.reduce.memory.mb",
    "mapreduce.reduce.cpu.vcores",
    "yarn.app.mapreduce.am.resource.mb",
    "yarn.app.mapreduce.am.resource.cpu-vcores",
    # Reuse of containers
    "tez.am.container.reuse.enabled",
    "tez.am.container.idle.release-timeout-min.millis",
    "tez.am.container.idle.release-timeout-max.millis",
    "tez.am.session.min.held-containers",
    "tez.am.mode.session",
    "hive.prewarm.enabled",
    "hive.prewarm.numcontainers",
    # Counts of map tasks
    "tez.grouping.split-waves",
    "tez.grouping.min-size",
    "tez.grouping.max-size",
    "tez.grouping.split-count",
    "tez.grouping.by-length",
    "tez.grouping.by-count",
    "tez.grouping.rack-split-reduction",
    "mapreduce.input.fileinputformat.split.minsize",
    "mapreduce.input.fileinputformat.split.maxsize",
    "dfs.blocksize",
    # Counts of reducers
    "mapreduce.job.reduces",
    "hive.exec.reducers.bytes.per.reducer",
    "hive.exec.reducers.max",
    "hive.tez.auto.reducer.parallelism",
    "hive.tez.auto.reducer.parallelism.min.threshold",
    "hive.tez.max.partition.factor",
    "hive.tez.min.partition.factor",
    "tez.shuffle-vertex-manager.enable.auto-parallel",
    "tez.shuffle-vertex-manager.desired-task-input-size",
    "tez.shuffle-vertex-manager.min-task-parallelism",
    # The cluster
    "yarn.nodemanager.resource.memory-mb",
    "yarn.nodemanager.resource.cpu-vcores",
    "yarn.scheduler.minimum-allocation-mb",
    "yarn.scheduler.minimum-allocation-vcores",
    "yarn.scheduler.maximum-allocation-mb",
    "yarn.scheduler.maximum-allocation-vcores",
    "yarn.scheduler.increment-allocation-mb",
    "hive.llap.daemon.num.executors",
    # Heartbeats
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms",
    "tez.am.am-rm.heartbeat.interval-ms.max",
    "tez.task.am.heartbeat.interval-ms.max",
    "tez.task.get-task.sleep.interval-ms.max",
    # Retries and speculation
    "tez.am.task.max.failed.attempts",
    "tez.am.speculation.enabled",
    "mapreduce.map.maxattempts",
    "mapreduce.reduce.maxattempts",
    "mapreduce.map.speculative",
    "mapreduce.reduce.speculative",
    # Sort buffers
    "tez.runtime.io.sort.mb",
    "tez.runtime.unordered.output.buffer.size-mb",
    "mapreduce.task.io.sort.mb",
)
_BOOLEANS = {"true": 1.0, "false": 0.0}


def allowed(config: Mapping[str, object]) -> dict[str, float]:
    texts = {key: str(config[key]).strip().lower() for key in SETTINGS if key in config}
    values = {key: _BOOLEANS.get(text, number(text)) for key, text in texts.items()}
    return {key: value for key, value in values.items() if not math.isnan(value)}

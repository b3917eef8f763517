"""The shape of a cluster, and the settings of YARN, Tez and Hive that follow from it."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from hive.governor import CONTAINER, NODE

TASK_MB, MASTER_MB = 1024, 512
HOOK = "org.apache.hadoop.hive.ql.hooks.HiveProtoLoggingHook"
ONE_QUEUE = {
    "yarn.scheduler.capacity.maximum-am-resource-percent": 0.5,
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": 100,
}
# These are far below the defaults, as the data is.
SIZES = {
    "tez.grouping.min-size": 500_000,
    "tez.grouping.max-size": 4_000_000,
    "tez.runtime.io.sort.mb": 32,
    "tez.runtime.unordered.output.buffer.size-mb": 16,
    "hive.exec.reducers.bytes.per.reducer": 8_000_000,
    "hive.auto.convert.join.noconditionaltask.size": 3_000_000,
}
FIXED = {
    "fs.defaultFS": "file:///",
    "fs.file.impl": "Unplaced",
    "yarn.nodemanager.resource.cpu-vcores": round(NODE / CONTAINER),
    "yarn.nodemanager.container-monitor.enabled": False,
    "yarn.nodemanager.disk-health-checker.enable": False,
    "yarn.scheduler.minimum-allocation-mb": MASTER_MB,
    "tez.am.resource.memory.mb": MASTER_MB,
    "tez.am.tez-ui.webservice.enable": False,
    "tez.am.node-blacklisting.enabled": False,
    "tez.am.sleep.time.before.exit.millis": 0,
    "tez.am.log.level": "WARN",
    "tez.task.resource.memory.mb": TASK_MB,
    "tez.task.log.level": "WARN",
    "tez.task.timeout-ms": 0,
    "tez.session.am.dag.submit.timeout.secs": -1,
    "tez.session.client.timeout.secs": 900,
    "tez.ignore.lib.uris": True,
    "mapreduce.job.reduces": -1,  # Hive's default, which the cluster's configuration would hide
    "hive.execution.engine": "tez",
    "hive.tez.container.size": TASK_MB,
    "hive.tez.java.opts": "-Xmx500m -Xms500m",
    "hive.tez.log.level": "WARN",
    "hive.query.results.cache.enabled": False,
    "hive.disable.unsafe.external.table.operations": False,  # or it ignores their statistics
    "hive.materializedview.rewriting": False,
    "hive.stats.autogather": False,  # it fails on Derby for a partitioned table
    "hive.exec.pre.hooks": HOOK,
    "hive.exec.post.hooks": HOOK,
    "hive.hook.proto.file.per.event": True,  # a local file can be read only once it is closed
    "hive.metastore.schema.verification": False,
    "javax.jdo.option.ConnectionURL": "jdbc:derby:metastore;create=true",
}
FOLDERS = {
    "hadoop.tmp.dir": "tmp",
    "yarn.app.mapreduce.am.staging-dir": "staging",
    "tez.staging-dir": "staging",
    "tez.simple.history.logging.dir": "history",
    "hive.exec.scratchdir": "scratch",
    "hive.exec.local.scratchdir": "local-scratch",
    "hive.metastore.warehouse.dir": "warehouse",
    "hive.user.install.directory": "users",
    "hive.hook.proto.base-directory": "query_data",
}


class Shape(NamedTuple):
    nodes: int
    node_slots: int

    @property
    def node_mb(self) -> int:
        """Any node has room for a master beside its tasks."""
        return self.node_slots * TASK_MB + MASTER_MB

    @property
    def slots(self) -> int:
        return self.nodes * self.node_slots

    def __str__(self) -> str:
        return f"{self.nodes}x{self.node_slots}"


def configuration(shape: Shape, folder: Path, scheduler: Path | str | None) -> dict:
    memory = (
        "yarn.minicluster.yarn.nodemanager.resource.memory-mb",
        "yarn.nodemanager.resource.memory-mb",
        "yarn.scheduler.maximum-allocation-mb",
    )
    return (
        FIXED
        | SIZES
        | dict.fromkeys(memory, shape.node_mb)
        | {key: str(folder / name) for key, name in FOLDERS.items()}
        | (_properties(scheduler) if scheduler else ONE_QUEUE)
    )


def _properties(file: Path | str) -> dict:
    found = ElementTree.parse(file).iter("property")
    return {one.findtext("name").strip(): one.findtext("value", "").strip() for one in found}

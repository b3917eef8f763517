"""Starts MiniTezClusters, each in namespaces of its own that have no network but loopback."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import java

HERE = Path(__file__).resolve().parent
TASK_MB = 1024
PACKAGES = "lang lang.reflect io net nio util util.concurrent util.concurrent.atomic util.regex"
JVM = [
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in PACKAGES.split()),
    # These make a JVM start sooner.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
]
NAMESPACES = [
    *("unshare", "--map-root-user", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'hostname localhost && ip link set lo up && "$@"; exit $?', "sh"),
]
# When the driver ends, so does the shell, and with it every process of its namespace.
ISOLATED = ["setpriv", "--pdeathsig=KILL", *NAMESPACES]


@dataclass(frozen=True)
class Cluster:
    """A cluster, and the `plan` that its Java program follows."""

    name: str
    nodes: int = 3
    node_mb: int = 2560
    master_mb: int = 512
    settings: dict = field(default_factory=dict)
    plan: dict = field(default_factory=dict)

    @property
    def slots(self) -> int:
        """The tasks that fit beside one master."""
        beside_master = (self.node_mb - self.master_mb) // TASK_MB
        return beside_master + (self.nodes - 1) * (self.node_mb // TASK_MB)

    def configuration(self, folder: Path) -> dict:
        return {
            "fs.defaultFS": "file:///",
            "hadoop.tmp.dir": f"{folder}/tmp",
            "yarn.app.mapreduce.am.staging-dir": f"{folder}/staging",
            "yarn.minicluster.yarn.nodemanager.resource.memory-mb": self.node_mb,
            "yarn.nodemanager.container-monitor.enabled": False,
            "yarn.nodemanager.disk-health-checker.enable": False,
            "yarn.scheduler.minimum-allocation-mb": 512,
            "yarn.scheduler.maximum-allocation-mb": self.node_mb,
            "yarn.scheduler.capacity.maximum-am-resource-percent": 0.5,
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
            "tez.staging-dir": f"{folder}/staging",
            "tez.simple.history.logging.dir": f"{folder}/history",
            "tez.am.tez-ui.webservice.enable": False,
            "tez.am.node-blacklisting.enabled": False,
            "tez.am.resource.memory.mb": self.master_mb,
            "tez.am.launch.cmd-opts": " ".join(["-Xmx400m", *JVM]),
            "tez.task.resource.memory.mb": TASK_MB,
            "tez.task.launch.cmd-opts": " ".join(["-Xmx400m", *JVM]),
            "tez.task.log.level": "WARN",
            "tez.session.am.dag.submit.timeout.secs": 1800,
        } | self.settings


def build(main: str, profile: str = "") -> tuple[str, str]:
    """Compiles a program, and returns its class path and main class."""
    sources = HERE / f"{main}.java", HERE / "Cluster.java", HERE.parent / "tez" / "RunDags.java"
    return java.build(*sources, profile=profile), main


def run(program: tuple[str, str], clusters: list[Cluster], scratch: Path) -> None:
    """Runs the clusters side by side, each in the folder of its name.

    JVMs that start together slow each other down. So the clusters start and warm up one at a
    time, and their plans go on when the last is ready.
    """
    with ExitStack() as stack:
        started = {}
        for cluster in clusters:
            folder = scratch / cluster.name
            started[folder] = process = _start(program, cluster, folder)
            stack.callback(process.kill)
            while not (folder / "ready").exists():
                if process.poll() is not None:
                    raise _failure(folder)
                time.sleep(0.2)
            print(f"{time.strftime('%X')} {cluster.name} is ready", flush=True)
        for process in started.values():
            process.stdin.close()
        for folder, process in started.items():
            if process.wait():
                raise _failure(folder)


def _start(program: tuple[str, str], cluster: Cluster, folder: Path) -> subprocess.Popen:
    for name in ("conf", "history", "tmp"):
        (folder / name).mkdir(parents=True)
    plan = {"nodes": cluster.nodes, "settings": cluster.configuration(folder)} | cluster.plan
    (folder / "plan.json").write_text(json.dumps(plan))
    libraries, main = program
    options = [f"-Djava.io.tmpdir={folder}/tmp", f"-Dtest.build.data={folder}/tmp", "-Xmx1g"]
    options.append("-Duser.name=user")  # Hive puts it in each query's id
    home = Path(shutil.which("java")).resolve().parents[1]
    with (folder / "output.txt").open("w") as output:
        return subprocess.Popen(
            [*ISOLATED, "java", *JVM, *options, "-cp", f"{folder}/conf:{libraries}", main],
            cwd=folder,
            env={"PATH": f"{os.environ['PATH']}:/usr/sbin", "JAVA_HOME": str(home)},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )


def _failure(folder: Path) -> SystemExit:
    return SystemExit(f"The cluster {folder.name} failed: see {folder / 'output.txt'}.")

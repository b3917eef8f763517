"""Starts Server.java in namespaces of its own that have only loopback, and talks to it."""

import json
import os
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path

from yarn.cluster import NAMESPACES

from hive.work import JVM, Work


class BenchError(Exception):
    """A cluster or a query failed."""


class Server:
    """It ends with its input, so it outlives no driver, and its namespace ends with it."""

    def __init__(self, work: Work, folder: Path, java_options: list[str]):
        self.folder = folder
        for name in ("conf", "history", "tmp"):
            (folder / name).mkdir()
        # The libraries lead the class path, or a JVM would not use the archive of their classes.
        common = [*JVM, *java_options, "-Duser.name=user"]
        classpath = f"{work.libraries}:{work.classes}"
        arguments = folder / "java-arguments"
        arguments.write_text("\n".join([*common, "-cp", classpath]))
        self.launch_settings = {
            "tez.am.launch.cmd-opts": f"-Xmx400m -Xms200m @{arguments} -XX:+UseSerialGC",
            "tez.task.launch.cmd-opts": f"@{arguments} -XX:+UseSerialGC",
        }
        own = [
            "-Xmx1g",
            "-Xms300m",
            f"-Djava.io.tmpdir={folder}/tmp",
            f"-Dtest.build.data={folder}/tmp",
            f"-Dlog4j.configuration={work.classes.as_uri()}/log4j.properties",
            "-DHADOOP_USER_NAME=user",
            "-Dderby.system.durability=test",
            # Standard output is for answers alone.
            "-Xlog:disable",
            "-XX:+DisplayVMOutputToStderr",
        ]
        with (folder / "output.txt").open("w") as output:
            self.process = subprocess.Popen(
                [*NAMESPACES, "java", *common, *own, "-cp", f"{classpath}:{folder}/conf", "Server"],
                cwd=folder,
                env={
                    "PATH": f"{os.environ['PATH']}:/usr/sbin",
                    "JAVA_HOME": str(work.java_home),
                },
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                text=True,
                start_new_session=True,  # Ctrl-C is for the driver, which then ends it in order
            )
        self._ids, self._waiting, self._lock = count(), {}, threading.Lock()
        self._ended = False
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, action: str, **request) -> dict:
        """Any thread may ask. The requests of one `session` are served in turn."""
        future = Future()
        with self._lock:
            number = next(self._ids)
            self._waiting[number] = future
            if self._ended:
                raise self._failure("The cluster has ended")
            with suppress(BrokenPipeError):  # the listener reports it
                line = json.dumps({"id": number, "action": action, **request})
                print(line, file=self.process.stdin, flush=True)
        answer = future.result()
        if "error" in answer:
            raise self._failure(answer["error"][:1000])
        return answer

    def close(self) -> None:
        with self._lock, suppress(BrokenPipeError):
            self._ended = True
            self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _listen(self) -> None:
        try:
            for answer in map(json.loads, self.process.stdout):
                self._waiting.pop(answer["id"]).set_result(answer)
        finally:
            with self._lock:
                self._ended = True
                for future in self._waiting.values():
                    future.set_result({"error": "The cluster has ended"})

    def _failure(self, message: str) -> BenchError:
        return BenchError(f"{message}\nSee {self.folder / 'output.txt'}.")

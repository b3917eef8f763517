"""The work folder: libraries, compiled classes and data, each made only when it is missing."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from yarn import cluster as yarn

HERE = Path(__file__).resolve().parent
PACKAGES = ("pyarrow>=17", "tpchgen-cli>=4,<5")
JVM = [*yarn.JVM, "-XX:ReservedCodeCacheSize=128m", "-Xverify:none"]


class Work:
    def __init__(self, root: Path | str):
        self.root = Path(root).resolve()
        self.classpath = self.root / "build" / "classpath"
        self.classes = self.root / "build" / "classes"
        self.archive = self.root / "build" / "classes.jsa"
        self.metastore = self.root / "build" / "metastore"
        self.tables = self.root / "data" / "tables.sql"
        self.runs = self.root / "run"
        self.java_home = Path(shutil.which("java")).resolve().parents[1]

    @property
    def libraries(self) -> str:
        jars = (file for file in self.classpath.read_text().split(":") if file.endswith(".jar"))
        # Hive's bridge from Log4j 1 clashes with Hadoop's own Log4j 1.
        return ":".join(jar for jar in jars if "log4j-1.2-api" not in jar)

    @property
    def private_paths(self) -> list[tuple[str, str]]:
        """This machine's folders, and what a kept file shows in their place."""
        return [
            (str(self.root), "/data"),
            (str(self.java_home), "/java"),
            (f"{Path.home()}/", "/home/user/"),
        ]

    def build(self) -> None:
        self.runs.mkdir(parents=True, exist_ok=True)
        if not self.classpath.exists():
            print("Fetching the libraries", flush=True)
            goal = ["dependency:build-classpath", f"-Dmdep.outputFile={self.classpath}"]
            _call("mvn", "-q", "-B", "-Phive", "-f", yarn.HERE / "pom.xml", *goal)
        self._compile()
        if not self.tables.exists():
            print("Making the data", flush=True)
            self._make_data()

    def _compile(self) -> None:
        sources = sorted((HERE / "java").iterdir())
        stamp = self.classes / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
        if not stamp.exists():
            shutil.rmtree(self.classes, ignore_errors=True)
            programs = [source for source in sources if source.suffix == ".java"]
            _call("javac", "-proc:none", "-cp", self.libraries, "-d", self.classes, *programs)
            shutil.copy(HERE / "java" / "log4j.properties", self.classes)
            stamp.touch()

    def _make_data(self) -> None:
        python = self.root / "venv" / "bin" / "python"
        _call(sys.executable, "-m", "venv", self.root / "venv")
        _call(python, "-m", "pip", "install", "-q", *PACKAGES)
        shutil.rmtree(self.tables.parent, ignore_errors=True)
        self.tables.parent.mkdir()
        _call(python, HERE / "make_tables.py", self.tables.parent)


def _call(*command) -> None:
    subprocess.run(command, check=True)

"""Writes tests/data/hadoop with Hadoop's own code. It needs Maven and a JDK."""

import subprocess
import tempfile
from pathlib import Path

import java

HERE = Path(__file__).parent.absolute()
DATA = HERE.parent / "tests" / "data"
MAIN = "org.apache.hadoop.mapreduce.jobhistory.WriteLogs"

if __name__ == "__main__":
    libraries = java.build(HERE / "hadoop" / "WriteLogs.java")
    history = DATA / "faults" / "logs" / "non-latin-sql" / "shanghai.txt"
    with tempfile.TemporaryDirectory() as scratch:
        arguments = DATA / "hadoop", scratch, history
        subprocess.run(["java", "-cp", libraries, MAIN, *arguments], check=True)

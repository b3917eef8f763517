"""Runs a one-file Java program with the libraries of the pom.xml beside it."""

import os
import subprocess
from pathlib import Path


def command(source: Path, *options: str) -> list[str]:
    classpath = source.parent / "target" / "classpath"
    if not classpath.exists():
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={classpath}"]
        subprocess.run(["mvn", "-q", "-B", *goal], cwd=source.parent, check=True)
    libraries = f"{classpath.parent}{os.pathsep}{classpath.read_text()}"
    subprocess.run(
        ["javac", "-proc:none", "-cp", libraries, "-d", classpath.parent, source], check=True
    )
    return ["java", *options, "-cp", libraries, source.stem]

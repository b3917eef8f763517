"""Compiles small Java programs with the libraries of the pom.xml beside them."""

import os
import subprocess
from pathlib import Path


def build(*sources: Path, profile: str = "") -> str:
    """Compiles the sources into `target`, beside the first, and returns their class path."""
    folder = sources[0].parent
    classpath = folder / "target" / profile / "classpath"
    if not classpath.exists():
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={classpath}"]
        profiles = ["-P", profile] if profile else []
        subprocess.run(["mvn", "-q", "-B", *profiles, *goal], cwd=folder, check=True)
    libraries = f"{classpath.parent}{os.pathsep}{classpath.read_text()}"
    subprocess.run(
        ["javac", "-proc:none", "-cp", libraries, "-d", classpath.parent, *sources], check=True
    )
    return libraries


def command(source: Path, *options: str) -> list[str]:
    return ["java", *options, "-cp", build(source), source.stem]

"""Checks our profile and models with the Eclipse UML2 library. Needs Java 17 and Maven."""

import subprocess
import sys
import tempfile
from pathlib import Path

import java

import tez2gspn

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    models = [path.with_suffix(".uml") for path in sorted(ROOT.glob("samples/**/*.di"))]
    with tempfile.TemporaryDirectory() as folder:
        drawn = Path(folder, "drawn.uml")
        files = [ROOT / "profiles" / "Tez.profile.uml", drawn, *models, *sys.argv[1:]]
        program = java.command(ROOT / "validation" / "uml2" / "CheckModels.java")
        status = subprocess.run([*program, *files], check=False).returncode
        seconds = tez2gspn.solve(tez2gspn.load(drawn)).response_time.mean
    print(f"The model that UML2 saved with our profile takes {seconds:g} s, and should take 12 s.")
    sys.exit(status or seconds != 12)

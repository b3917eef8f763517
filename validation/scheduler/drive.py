"""Draws cases, and has Hadoop's scheduler answer them: python drive.py FOLDER SEED"""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import java  # noqa: E402

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder, seed = sys.argv[1:]
    Path(folder).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as inputs:
        subprocess.run([sys.executable, HERE / "make_cases.py", inputs, seed], check=True)
        cases = sorted(Path(inputs).iterdir())
        subprocess.run([*java.command(HERE / "Drive.java"), folder, *cases], check=True)

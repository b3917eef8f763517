"""Runs our exports in GreatSPN's GSPNSIM (if on PATH) and LINE's SolverSSA (if installed).

python validation/other_tools.py [MODEL.uml [VALUES.toml]]
"""

import contextlib
import io
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import tez2gspn

SAMPLES = Path(__file__).resolve().parent.parent / "samples"


def gspnsim(path, net):
    """The time of a job and its half-width, from the tool's own interval for `t_end`."""
    options = "-f 5000 -t 100 -m 100000 -M 100001 -X 30 -a 1 -c 95 -s 1"
    flags = options.split()
    log = subprocess.check_output(["GSPNSIM", path.name, *flags], cwd=path.parent, text=True)
    low, high = map(float, re.findall(r"of t_end .*: (\S+) <= X <= (\S+)", log)[-1])
    return (1 / low + 1 / high) / 2, (1 / low - 1 / high) / 2


def line(path, net):
    """LINE gives no interval, so it runs 8 times. Its throughputs are those of places."""
    from line_solver import SolverSSA
    from line_solver.io.pnml_io import load_pnml

    first, times = net.measures.vertices[0], []
    for seed in range(1, 9):
        with contextlib.redirect_stdout(io.StringIO()):
            model = load_pnml(str(path))
            rates = SolverSSA(model, samples=8000, seed=seed).getAvgTput().ravel()
        names = [station.getName() for station in model.getStations()]
        times.append(first.tasks / rates[names.index(first.phases["working"][0].replace(".", "_"))])
    return statistics.fmean(times), 2.365 * statistics.stdev(times) / 8**0.5


if __name__ == "__main__":
    tools = [("greatspn", gspnsim, cv) for cv in (1, 0.5) if shutil.which("GSPNSIM")]
    tools += [("line", line, 1)] * bool(find_spec("line_solver"))
    model, values, *_ = *sys.argv[1:], None, None
    samples = [SAMPLES / f"{name}.uml" for name in ("starter/model", "wordcount", "two-hosts")]
    agree = []
    for path, (to, run, cv) in product([model] if model else samples, tools):
        job = tez2gspn.load(path, params=values, cv=cv)
        ours = tez2gspn.solve(job, precision=0.0005).response_time
        with tempfile.TemporaryDirectory() as folder:
            tez2gspn.write(net := tez2gspn.transform(job), Path(folder, "net"), to)
            mean, width = run(Path(folder, "net"), net)
        agree.append(abs(mean - ours.mean) <= width + ours.half_width)
        print(
            f"{job.name}, --cv {cv}, --to {to}: {mean:.3f} ± {width:.3f} s, ours",
            f"{ours.mean:.3f} ± {ours.half_width:.3f} s{'' if agree[-1] else ': they differ'}",
        )
    sys.exit(not (agree and all(agree)))

"""Whole commands, each in a process of its own."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from measuring import in_a_process, table, timed

from tez2gspn.support.files import write_whole
from tez2gspn.transforms.to_uml.project import Sketch, project_files

ROOT = Path(__file__).parent.parent
WORD_COUNT = ROOT / "samples" / "wordcount.uml"


def command(*arguments):
    return partial(in_a_process, "-m", "tez2gspn", *arguments)


def wall(calls, repeats=3):
    return timed(calls, time.perf_counter, repeats).values()


def start():
    sample = command(WORD_COUNT, "--no-pnml")
    sample()
    (numba, _), (ours, _) = wall(
        {"numba": partial(in_a_process, "-c", "import numba"), "ours": sample}, 5
    )
    row = f"{ours:.2f}", f"{numba:.2f}", f"{ours / numba:.1f}"
    table("Start-up", ("The word counter, s", "`import numba`, s", "Ratio"), [row])


def memory():
    model = ROOT / "tests" / "cases" / "pipeline.uml"
    few, many = (command(model, "--no-pnml", "--runs", runs)() for runs in (500_000, 10_000_000))
    row = f"{few:.0f}", f"{many:.0f}", f"{many / few:.2f}"
    table("Memory of a simulation", ("500,000 jobs, MB", "10 million jobs, MB", "Ratio"), [row])


def _chain(count, path):
    names = [f"V{n}" for n in range(count)]
    vertices = {
        name: ("h", {"parallelism": "8", "hostDemand": str(n + 1)}) for n, name in enumerate(names)
    }
    edges = dict.fromkeys(pairwise(names), {"dataMovementType": "ScatterGather"})  # noqa: RUF024
    sketch = Sketch("Chain", "A chain.", [], {}, {"h": {"resMult": "4"}}, vertices, edges)
    write_whole(project_files(sketch, path))
    return path


def conversion():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        calls = {
            count: command("convert", _chain(count, folder / f"{count}.uml"))
            for count in (1, 500, 5000)
        }
        (base, least), (small, some), (large, most) = wall(calls)
        rows = [
            (
                "seconds",
                f"{small - base:.2f}",
                f"{large - base:.2f}",
                f"{(large - base) / (small - base):.1f}",
            ),
            (
                "MB",
                f"{some - least:.0f}",
                f"{most - least:.0f}",
                f"{(most - least) / (some - least):.1f}",
            ),
        ]
        table(
            "Load, transform and write a chain, beyond start-up",
            ("", "500 vertices", "5,000", "Ratio"),
            rows,
        )
        (folder / "many").mkdir()
        for number in range(200):
            shutil.copy(WORD_COUNT, folder / "many" / f"{number}.uml")
        (one, _), (all_, _) = wall(
            {
                1: command("convert", folder / "many" / "0.uml"),
                200: command("convert", folder / "many"),
            }
        )
        table(
            "Convert a folder",
            ("One word counter, s", "200, s", "Ratio"),
            [(f"{one:.2f}", f"{all_:.2f}", f"{all_ / one:.1f}")],
        )


def sweep():
    def points(cores):
        grid = "--vary", "cores=2:101", "--vary", "reducers=1:10", "--threads", str(cores)
        arguments = sys.executable, "-m", "tez2gspn", "sweep", WORD_COUNT, *grid, "--json"
        return subprocess.run(arguments, capture_output=True, check=True).stdout

    (one, lines), (two, _) = wall({cores: partial(points, cores) for cores in (1, 2)})
    solving = [json.loads(line)["solve_seconds"] for line in lines.splitlines()]
    beyond = (one - sum(solving)) / len(solving) * 1e3
    table(
        f"A sweep of {len(solving):,} points of the word counter at 1 % precision",
        ("One core, s", "Of it simulation, s", "The rest, ms a point", "Two cores, s", "Times one"),
        [(f"{one:.1f}", f"{sum(solving):.1f}", f"{beyond:.1f}", f"{two:.1f}", f"{one / two:.2f}")],
    )


def long_log():
    sys.path.append(str(ROOT / "tests"))
    import logbook

    def parse(path):
        with gzip.open(path) as lines:
            return sum(len(json.loads(line[:-2])) for line in lines)

    tasks = [(0, 1 + n // 1000 * 10, 9 + n // 1000 * 10 + n % 7 / 4) for n in range(1_000_000)]
    with tempfile.TemporaryDirectory() as folder:
        with gzip.open(log := Path(folder, "history.txt.gz"), "wb", compresslevel=1) as stream:
            stream.writelines(logbook.simple_history([one]) for one in logbook.run({"Map": tasks}))
        importing = command("import", log, "-o", Path(folder, "model.uml"), "--runs", 2)
        (ours, memory), (bare, _) = wall({"ours": importing, "bare": partial(parse, log)}, 1)
    table(
        "Import a log of a million tasks",
        ("Peak memory, MB", "Seconds", "Only parsing its JSON, s", "Ratio"),
        [(f"{memory:.0f}", f"{ours:.0f}", f"{bare:.0f}", f"{ours / bare:.1f}")],
    )

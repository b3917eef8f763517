"""Whole commands, each in a process of its own."""

import os
import shutil
import statistics
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest import mock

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
    def first_run():
        with (
            tempfile.TemporaryDirectory() as cache,
            mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache),
        ):
            sample()

    sample, peer = command(WORD_COUNT, "--no-pnml"), partial(in_a_process, "-c", "import numba")
    sample()
    calls = {"numba": peer, "ours": sample}
    pairs = [[seconds for seconds, _ in wall(calls, 1)] for _ in range(9)]
    ratios = [ours / numba for numba, ours in pairs]
    numba, ours = map(statistics.median, zip(*pairs, strict=True))
    (again, _), (first, _) = wall({"numba": peer, "first": first_run})
    rows = [
        (
            "The word counter, start to finish",
            f"{ours:.2f}",
            f"{ours / numba:.2f}; single pairs {min(ratios):.2f} to {max(ratios):.2f}",
        ),
        ("Compiling, on the first run", f"{first - ours:.1f}", f"{(first - ours) / again:.1f}"),
    ]
    table("Start-up", ("", "Seconds", f"Times `import numba`, which takes {numba:.2f} s"), rows)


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
        grid = "--vary", "cores=2:41", "--vary", "reducers=1:10"
        return command("sweep", WORD_COUNT, *grid, "--threads", cores)

    (one, _), (two, _) = wall({cores: points(cores) for cores in (1, 2)}, 1)
    table(
        "A sweep of 400 points of the word counter at 1 % precision",
        ("One core, s", "Two cores, s", "Times as fast"),
        [(f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}")],
    )

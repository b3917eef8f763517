"""The cache of compiled kernels: whatever is wrong with it costs time, and nothing else."""

import os
import resource
import subprocess
import sys

from support import ROOT

PROGRAM = """
import sys, numpy as np
from tez2gspn.solvers.exact.search import rehash
old, new = np.array([0, 7 << 32 | 1], np.uint64), np.zeros(8, np.uint64)
rehash.prepare((old, new), lambda what, done: print(what))
rehash(old, new)
print(new.nonzero()[0], "numba" in sys.modules)
"""


def run(cache, **options):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
        **options,
    )
    *notes, answer = done.stdout.splitlines()
    assert (answer, done.stderr) == ("[7] False", "")
    return bool(notes)


def test_a_kernel_is_compiled_once_and_again_if_its_file_is_cut(tmp_path):
    assert [run(tmp_path), run(tmp_path)] == [True, False]
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:-40])
    assert [run(tmp_path), run(tmp_path)] == [True, False]


def test_a_cache_that_cannot_be_written_leaves_no_file(tmp_path):
    assert run(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []

"""The compiled kernels: whatever is wrong with our object code costs time, and nothing else."""

import json
import os
import resource
import subprocess
import sys

import pytest
from support import CASES, ROOT, SAMPLES

from tez2gspn.solvers.native import objects
from tez2gspn.solvers.native.kernels import CHECK_INDEXES

KERNELS = """
import numpy as np
from tez2gspn.solvers.native.kernels import Kernel, noinline

SQUARES = np.arange(4) ** 2

@noinline
def copy(numbers, source, target):
    numbers[target] = numbers[source]

@Kernel
def probe(numbers, source, target, root):
    copy(numbers, source, target)
    return numbers[target] + SQUARES[root]
"""
PROBE = """
import json, sys, numpy as np
from probes import probe
from tez2gspn.solvers.native.kernels import warnings
numbers, notes = np.array([5, 6, 7]), []
probe.prepare((numbers, 0, 0, 0), lambda what, done: notes.append(what))
assert (probe(numbers, 2, 0, 3), numbers.tolist()) == (16, [7, 6, 7])
print(json.dumps([notes, warnings(), "numba" in sys.modules]))
"""
CACHED = [[], [], False]
COMPILED = [["compiling, on this first run only"], [], False]


@pytest.fixture
def python(tmp_path):
    """Runs Python with an empty cache. `start_up` is run first, and by the compiler too."""

    def run(*arguments, start_up="", kernels=KERNELS, variables=None, **options):
        (tmp_path / "probes.py").write_text(kernels)
        (tmp_path / "sitecustomize.py").write_text(start_up)
        ours = {
            "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
            "PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)]),
            "PYTHONDONTWRITEBYTECODE": "1",
            CHECK_INDEXES: "",
        }
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | ours | (variables or {}),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            **options,
        )

    return run


def probed(python, **options):
    """What it said while it compiled, its warnings, and whether it imported Numba."""
    done = python("-c", PROBE, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.splitlines()[-1])


def assert_falls_back(python, reason, **options):
    _, (warning,), has_numba = probed(python, **options)
    assert has_numba
    assert reason in warning
    assert "plain Numba compiles it for every run, which is slow; reinstall" in warning


def in_compiler(statement):
    return f"import os, sys\nif '-P' in sys.orig_argv:\n    {statement}"


@pytest.mark.slow
def test_a_kernel_is_compiled_once_and_again_if_its_file_is_cut(python, tmp_path):
    assert [probed(python), probed(python)] == [COMPILED, CACHED]
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:-40])
    assert [probed(python), probed(python)] == [COMPILED, CACHED]


def test_a_cache_that_cannot_be_written_is_told_of_and_keeps_no_file(python, tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    _, (warning,), has_numba = probed(python, preexec_fn=fill_the_disk)
    assert warning == (
        f"the cache in {tmp_path / 'cache' / 'tez2gspn'} cannot be written (file too large), so "
        "every run compiles the engine; set NUMBA_CACHE_DIR to a folder that can be written"
    )
    assert not has_numba
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []


@pytest.mark.slow
def test_a_compiler_that_is_killed_leaves_the_work_to_plain_numba(python):
    assert_falls_back(
        python, "gave no object code", start_up=in_compiler("os.kill(os.getpid(), 9)")
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start_up", "reason"),
    [
        ("import sys; sys.executable = 'no-python'", "no-python"),
        (in_compiler("print('Welcome')"), "gave no object code"),
        (
            in_compiler("import llvmlite.binding as b; del b.ExecutionEngine.finalize_object"),
            "finalize_object",
        ),
        (in_compiler("import numba.extending as e; del e.lower_builtin"), "lower_builtin"),
        ("import llvmlite.binding as b; del b.ObjectFileRef", "ObjectFileRef"),
    ],
    ids=["no interpreter", "stray output", "patched method", "Numba's insides", "no loader"],
)
def test_what_is_not_as_the_compiler_expects_leaves_the_work_to_plain_numba(
    python, tmp_path, start_up, reason
):
    assert_falls_back(python, reason, start_up=start_up)
    assert not [*tmp_path.rglob("*.nbc")]


@pytest.mark.slow
def test_code_that_holds_an_address_of_the_compiler_is_not_used(python):
    callback = "import numba\nsquare = numba.cfunc('i8(i8)')(lambda n: n * n).ctypes\n"
    kernels = callback + KERNELS.replace("SQUARES[root]", "square(root)")
    assert_falls_back(python, "holds an address", kernels=kernels)


@pytest.mark.slow
def test_a_cached_object_that_does_not_load_leaves_the_work_to_plain_numba(python, tmp_path):
    assert probed(python) == COMPILED
    (file,) = tmp_path.rglob("*.nbc")
    code = file.read_bytes().removeprefix(file.read_bytes()[: len(objects.signed(b""))])
    file.write_bytes(objects.signed(code.replace(b"tez2gspn_kernel", b"tez2gspn_colonl")))
    assert_falls_back(python, "no entry point")


@pytest.mark.slow
def test_plain_numba_gives_the_same_digits_and_a_command_says_so_once(python, cli):
    program = """
import sys
from tez2gspn.cli.main import commands
sys.executable = "no-python"
for line in sys.argv[1:]:
    commands(line.split("|"), standalone_mode=False)
"""
    lines = [
        [SAMPLES / "imported" / "model.uml"],
        [SAMPLES / "hive-join.uml", "--together", "--users", 2, "--think", 60, "--runs", 200],
        [CASES / "eviction.uml", "--cv", 1, "--engine", "exact", "--users", 2, "--think", 9],
    ]
    lines = [[*map(str, line), "--json", "--no-pnml"] for line in lines]
    done = python("-c", program, *map("|".join, lines))
    assert done.stderr.count("warning: the engine's own machine code") == len(lines)
    for line, text in zip(lines, done.stdout.splitlines(), strict=True):
        ours, plain = cli(*line).record, json.loads(text)
        assert "plain Numba" in plain["warnings"].pop()
        assert plain | {"solve_seconds": 0} == ours | {"solve_seconds": 0}


def test_with_indexes_checked_none_is_out_of_range_unnoticed(python):
    program = """
import numpy as np
from probes import probe
memory = np.arange(5)
for indexes in (0, 2, 3), (3, 0, 0), (-1, 0, 0), (0, 3, 0), (0, -1, 0), (0, 0, 4):
    try:
        print(probe(memory[1:4], *indexes))
    except IndexError as error:
        print(error)
print(memory)
"""
    done = python("-c", program, variables={CHECK_INDEXES: "1"})
    faults = [f"probe used index {n} of its argument 0, whose length is 3" for n in (3, -1, 3, -1)]
    beyond = "probe used an index beyond a constant table"
    assert done.stdout.splitlines() == ["10", *faults, beyond, "[0 1 2 1 4]"]


def test_a_check_of_indexes_never_falls_back_on_code_without_it(python):
    done = python("-c", PROBE, start_up=in_compiler("os._exit(1)"), variables={CHECK_INDEXES: "1"})
    assert "Tez2GspnError: the engine cannot be compiled with its indexes checked" in done.stderr

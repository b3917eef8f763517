"""No command loses a file, and a fault of the machine is one line with no draft left."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from drawing import draw, vertex
from support import SAMPLES

MODEL = draw({"A": vertex("$n", 3)}, context=["in$n=2"])
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and signals")


@pytest.fixture(autouse=True)
def _model(cli, save):
    save(MODEL, "m.uml")


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@posix
@pytest.mark.parametrize(
    "line",
    [
        "m.uml --params values.txt -o values.txt",
        "m.uml --params values.txt --no-pnml --html values.txt",
        "m.uml -o link.pnml",
        "m.uml -o hard.pnml",
        "m.uml -o same.out --html same.out",
        "advise theirs --html theirs/m.dot",
        "sweep m.uml --vary n=1,2 --csv link.pnml",
        "convert m.uml -o link.pnml",
        "convert m.uml -o m.xml --to pipe",
        "convert m.uml -o theirs/ --to dot",
        "convert m.uml --to greatspn -o mine",
    ],
)
def test_a_refused_command_changes_no_file(cli, save, line):
    save("n = 3", "values.txt")
    save(MODEL, "m.xml")
    save("digraph {}", "theirs/m.dot")
    save("a measure of my own", "mine.def")
    Path("link.pnml").symlink_to(save(MODEL, "other.uml"))
    Path("hard.pnml").hardlink_to("m.uml")
    before, outcome = contents(), cli(*line.split())
    assert (outcome.status, len(outcome.err.splitlines()), contents()) == (1, 1, before)
    assert re.search("not replace|written twice", outcome.err)


def test_no_output_replaces_another_input_or_shares_a_file(cli, save):
    cli("convert", "m.uml", "--to", "pipe")
    before = contents()
    assert cli("convert", "m.uml", "m.xml", "--to", "pipe", "-o", ".").status == 0
    assert before.items() < contents().items()
    cli("convert", "m.uml", "-o", "m.PNPRO")
    assert cli("convert", "m.xml", "m.PNPRO", "--to", "dot", "-o", "out").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["m.PNPRO.dot", "m.xml.dot"]


def test_only_our_own_dis_file_is_removed_or_replaced(cli, save):
    convert = "convert", "m.uml", "--to", "greatspn"
    assert cli(*convert, "--cv", 0.5).status == 0
    assert Path("m.dis").exists()
    assert cli(*convert).err == ""
    assert not Path("m.dis").exists()
    save("mine", "m.dis")
    assert "would be read with m.net" in cli(*convert).err
    assert cli(*convert, "--cv", 0.5).status == 1
    assert Path("m.dis").read_text() == "mine"


@posix
def test_a_replaced_file_keeps_its_mode(cli):
    cli("convert", "m.uml")
    Path("m.pnml").chmod(0o600)
    cli("convert", "m.uml", "--set", "n=77")
    assert (Path("m.pnml").stat().st_mode & 0o777, "77" in Path("m.pnml").read_text()) == (
        0o600,
        True,
    )


@posix
@pytest.mark.parametrize("target", ["loop", "loop/a.pnml", "m.uml/a.pnml", "x" * 300])
def test_a_path_that_cannot_be_written_is_one_line(cli, target):
    Path("loop").symlink_to("loop")
    outcome = cli("convert", "m.uml", "-o", target)
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert "cannot be written" in outcome.err
    assert sorted(path.name for path in Path().iterdir()) == ["loop", "m.uml"]


def process(*words, before="", **streams):
    """The real entry point, after the code `before` has prepared a fault."""
    code = f"{before}\nfrom tez2gspn.__main__ import main\nmain()"
    streams = {"stdout": subprocess.PIPE} | streams
    done = subprocess.run([sys.executable, "-c", code, *words], stderr=subprocess.PIPE, **streams)
    return done.returncode, done.stderr.decode().splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names of any bytes")
@pytest.mark.slow
def test_a_file_name_need_not_be_utf_8(save):
    name = os.fsdecode(b"caf\xe9")
    save(MODEL, f"{name}.uml")
    status, told = process(f"{name}.uml", "--engine", "fluid", "--html", f"{name}.html")
    assert (status, len(told)) == (0, 1)
    assert process("convert", f"{name}.pnml", "--to", "greatspn", "--json") == (0, [])
    assert {f"{name}.html", f"{name}.net"} <= contents().keys()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["params m.uml", "check m.uml --json", "--help"])
def test_output_to_a_full_disk_is_one_line(line):
    with Path("/dev/full").open("w") as full:
        status, told = process(*line.split(), stdout=full)
    assert (status, len(told), "no space left" in told[0]) == (1, 1, True)


@posix
def test_a_file_that_does_not_fit_leaves_the_old_one(cli):
    cli("convert", "m.uml")
    before = contents()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))"
    status, told = process("convert", "m.uml", "--set", "n=9", before=limit)
    assert (status, len(told), contents()) == (1, 1, before)


@posix
@pytest.mark.parametrize(
    ("event", "mark", "name", "told"),
    [
        ("import", "click", "SIGINT", "interrupted"),
        ("import", "lark", "SIGINT", "interrupted"),
        ("os.rename", ".part", "SIGINT", "interrupted"),
        ("os.rename", ".part", "SIGTERM", "terminated"),
    ],
)
def test_a_signal_at_any_moment_is_one_line_and_leaves_no_draft(event, mark, name, told):
    hook = f"""import signal, sys
def hook(event, arguments):
    if event == {event!r} and str(arguments[0]).endswith({mark!r}):
        signal.raise_signal(signal.{name})
sys.addaudithook(hook)"""
    assert process("convert", "m.uml", before=hook) == (128 + getattr(signal, name), [told])
    assert list(contents()) == ["m.uml"]


def test_the_drafts_that_a_killed_command_left_are_removed_by_the_next(cli, tmp_path):
    old, recent = (tmp_path / f".a.pnml.0123abc{n}.tez2gspn.part" for n in (1, 2))
    old.touch()
    recent.touch()
    os.utime(old, (0, 0))
    cli("convert", SAMPLES / "wordcount.uml", "-o", "b.pnml")
    assert (old.exists(), recent.exists()) == (False, True)

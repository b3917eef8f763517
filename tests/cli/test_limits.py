import os
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest
from drawing import OO, SG, draw, fixed, job_of, vertex
from support import CASES

import tez2gspn
from tez2gspn.support import limits

ONE = draw({"A": vertex(1, 1)})
LANES = {name: vertex(7000, 1) for name in "ABC"}, {("A", "C"): OO, ("B", "C"): OO}
FINE = {"A": vertex(9_999_991, 1), "B": vertex(9_999_973, 1, minSrcFraction="0.123456789012345")}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ONE + " " * 2**26, "limit of 64 MB"),
        (
            lambda: draw({"A": vertex(1, 1)}, beside="<p>" * 300 + "</p>" * 300),
            "nest deeper than the limit of 256",
        ),
        (lambda: ONE.replace("<xmi:XMI", "<!DOCTYPE x>\n<xmi:XMI"), ":2: a DOCTYPE"),
        (lambda: draw({f"V{n}": {} for n in range(10_001)}), "limit of 10,000"),
        (lambda: draw({"A": vertex(10_000_001, 1)}), "limit of 10,000,000"),
        (lambda: draw(*LANES), "limit of 20,000 lanes"),
        (lambda: draw({"A": vertex(1, "1" + " " * 2000 + "+1")}), "limit of 2000 characters"),
        (lambda: draw({"A": vertex(1, "-" * 65 + "1")}), "limit of 64 operations"),
        (lambda: draw(FINE, {("A", "B"): SG}), "overflow a marking"),
        (lambda: draw({"A": vertex(1, "1e9*1e9*1e9")}), "out of range"),
        (lambda: draw({"A": vertex(1, "1e999999999")}), "out of range"),
        (lambda: draw({"A": vertex(1, "NaN")}), "not a finite number"),
        (lambda: draw({"A": vertex("inf", 1)}), "not a finite number"),
        (lambda: draw({"A": vertex(1, 1)}, workload="closed(100001)"), "limit of 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_is_refused_by_name(cli, save, make, words):
    outcome = cli(save(make()))
    assert outcome.status == 1
    assert words in outcome.err
    assert len(outcome.err) < 500


@pytest.mark.parametrize("to", ["pnml", "pnpro", "greatspn"])
def test_every_net_that_is_written_can_be_read_back(cli, save, monkeypatch, to):
    model = save(ONE)
    net = Path(cli("convert", model, "--to", to, "--json").record["net"]["file"])
    monkeypatch.setattr(limits, "FILE_BYTES", net.stat().st_size - 1)
    assert tez2gspn.read(net).places
    theirs = save(net.read_text().replace("by tez2gspn", "by somebody"), f"theirs{net.suffix}")
    assert "larger than the limit" in cli("solve", theirs).err
    monkeypatch.setattr(limits, "NET_BYTES", limits.FILE_BYTES)
    assert "its net is larger than the limit" in cli("convert", model, "--to", to).err


def test_the_fluid_engine_needs_no_lanes(cli, save):
    got = cli(save(draw(*LANES)), "--engine", "fluid", "--json").record
    assert got["response_time"]["mean"] == 3 * 7000 / 4


@pytest.mark.slow
def test_a_chain_of_5000_vertices_meets_no_recursion_limit(tmp_path):
    vertices = {f"V{n}": vertex(1, fixed(1)) for n in range(5000)}
    job = job_of(draw(vertices, dict.fromkeys(pairwise(vertices), OO)))
    net = tez2gspn.transform(job)
    tez2gspn.write(net, tmp_path / "chain.pnml")
    assert (
        tez2gspn.solve(net).response_time.mean
        == tez2gspn.solve(job, "fluid").response_time.mean
        == 5000
    )


def test_a_folder_that_cannot_be_written_to_still_gets_its_results(cli, save, monkeypatch):
    save(ONE)

    def denied(*_):  # permissions would not stop a test that runs as root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "write_bytes", denied)
    got = cli("model.uml", "--json").record
    assert "permission denied" in got["warnings"][0]
    assert got["net"]["file"] is None
    assert cli("model.uml", "-o", "net.pnml").status == 1


def test_a_write_that_fails_midway_leaves_the_old_file_and_no_other(cli, save, monkeypatch):
    save(ONE)
    old = save("old", "net.pnml")

    def disk_full(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    assert "no space left" in cli("model.uml", "-o", "net.pnml").err
    assert (old.read_text(), len(list(old.parent.iterdir()))) == ("old", 2)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_stops_a_job_that_would_run_for_minutes(save, tmp_path):
    tez2gspn.solve(tez2gspn.load(CASES / "waves.uml"))  # compile
    model = save(draw({f"V{n}": vertex(10_000_000, 1) for n in range(400)}))
    command = [sys.executable, "-m", "tez2gspn", model, "--max-seconds", "900"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not model.with_suffix(".pnml").exists() and process.poll() is None:
                time.sleep(0.05)
            time.sleep(2.5)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=30)[1], process.returncode) == (
                "interrupted\n",
                130,
            )
        finally:
            process.kill()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.pnml", "model.uml"]
    assert tez2gspn.read(model.with_suffix(".pnml")).measures


@pytest.mark.parametrize("through", [None, "ForkNode"])
def test_too_many_edges_are_refused_before_any_object_is_made(cli, save, monkeypatch, through):
    monkeypatch.setattr(limits, "EDGES", 8)
    ends = [(a, b) for a in "ABC" for b in "XYZ"]
    forks = "".join(f'<node xmi:type="uml:{through}" xmi:id="f{a}"/>' for a in "ABC" if through)
    if through:
        ends = [(a, f"f{a}") for a in "ABC"] + [(f"f{a}", b) for a, b in ends]
    model = save(draw({n: vertex(1, 1) for n in "ABCXYZ"}, dict.fromkeys(ends), inside=forks))
    with monkeypatch.context() as patch:
        patch.delattr("tez2gspn.metamodels.uml.subset.create")
        assert "the limit of 8 edges" in cli("check", model).err
    monkeypatch.setattr(limits, "EDGES", 9)
    assert cli("check", model).status == 0


def test_edges_are_counted_where_a_join_multiplies_them(cli, save, monkeypatch):
    monkeypatch.setattr(limits, "EDGES", 8)
    ends = dict.fromkeys([(a, "j") for a in "ABC"] + [("j", b) for b in "XYZ"])
    join = '<node xmi:type="uml:JoinNode" xmi:id="j"/>'
    model = save(draw({n: vertex(1, 1) for n in "ABCXYZ"}, ends, inside=join))
    assert "the limit of 8 edges" in cli("check", model).err

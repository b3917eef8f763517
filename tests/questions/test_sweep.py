import csv
import json
import math
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from drawing import draw, fixed, vertex
from support import SAMPLES

from tez2gspn.questions.sweep import workers

WORD_COUNT = SAMPLES / "wordcount.uml"
WAVES = draw(
    {"A": vertex("$n", fixed(10), virtualCores=2)},
    hosts="$cores",
    context=["in$n={4,8}", "in$cores=4", "in$spare=1"],
)


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def numbers(outcome):
    assert outcome.status == 0, outcome.err
    return [{**record, "solve_seconds": None} for record in outcome.records]


@pytest.mark.parametrize(
    ("vary", "values"),
    [
        ("cores=8, 2,4,8", [8, 2, 4]),
        ("$cores=2:4", [2, 3, 4]),
        ("cores=4:14:4", [4, 8, 12, 14]),
        ("cores=2:16:x2,20", [2, 4, 8, 16, 20]),
        ("n", [4, 8]),
        ("cv=0.1:0.3", [0.1, 0.2, 0.3]),
        ("think=500ms,2min", [0.5, 120]),
    ],
)
def test_ranges_include_both_ends(cli, save, vary, values):
    records = cli("sweep", save(WAVES), "--vary", vary, "--users", 1, "--json").records
    assert [record["variables"][vary.partition("=")[0].lstrip("$")] for record in records] == values


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ("core=1:4", "did you mean cores?"),
        ("cores", "has no values"),
        ("cores=4:1", "runs downwards"),
        ("cores=1:4:0", "leads nowhere"),
        ("cores=0:4:x2", "leads nowhere"),
        ("cores=1:1e9", "more than 1,000,000 points"),
        ("cores=1,000", "no separator between thousands"),
        ("cores=4GB", "not a plain number"),
        ("cores=1,,2", "not a plain number"),
        ("cores=1:2:3:4", "too many parts"),
        ("cores=1", "no point could run"),
    ],
)
def test_a_bad_range_says_what_is_wrong(cli, save, vary, words):
    outcome = cli("sweep", save(WAVES), "--vary", vary)
    assert (outcome.status, words in outcome.err) == (1, True)


def test_a_grid_has_each_points_time_and_a_reason_where_it_has_none(cli, save):
    arguments = "sweep", save(WAVES), "--vary", "n", "--vary", "cores=1,2,8,16"
    records = cli(*arguments, "--json", "--csv", "s.csv").records
    assert len(records) == 8
    for record, row in zip(records, rows("s.csv"), strict=True):
        n, cores = record["point"].values()
        assert (row["n"], row["cores"]) == (str(n), str(cores))
        if cores == 1:
            assert "a task needs 2 cores" in record["error"]
            assert "a task needs 2 cores" in row["error"]
            continue
        seconds = 10 * math.ceil(n / (cores // 2))
        assert record["response_time"]["mean"] == float(row["response_time"]) == seconds
        assert record["core_seconds"] == float(row["core_seconds"]) == seconds * cores
    table = cli(*arguments).out
    assert "* Fastest: n = 4, cores = 8, with 10 s and 80 core-seconds." in table
    assert "a task needs 2 cores" in table
    assert sorted(path.name for path in Path().iterdir()) == ["model.uml", "s.csv"]


def test_the_declared_ranges_are_the_default_and_an_idle_variable_is_named(cli, save):
    outcome = cli("sweep", save(WAVES), "--json")
    assert ([r["point"] for r in outcome.records], outcome.err) == ([{"n": 4}, {"n": 8}], "")
    assert "spare has no effect" in cli("sweep", "model.uml", "--vary", "spare=1,2").err


def test_the_point_of_diminishing_returns_is_marked(cli):
    out = cli("sweep", WORD_COUNT, "--vary", "cores=8:128:x2").out
    assert "+ Cheapest within 10 % of that: cores = 32," in out
    assert "--cv" in out


def test_a_point_is_the_run_with_those_values(cli):
    (point,) = cli("sweep", WORD_COUNT, "--vary", "users=3", "--vary", "cores=9", "--json").records
    run = cli(WORD_COUNT, "--users", 3, "--set", "cores=9", "--json", "--no-pnml").record
    assert point["response_time"] == run["response_time"]


def test_shared_random_numbers_keep_a_curve_smooth(cli):
    """The steps are far smaller than the intervals, so independent runs would zigzag."""
    outcome = cli("sweep", WORD_COUNT, "--vary", "countWork=30:30.2:0.01", "--runs", 300, "--json")
    means = [record["response_time"]["mean"] for record in outcome.records]
    assert means == sorted(set(means))


def test_processes_give_the_numbers_of_one(cli, monkeypatch):
    monkeypatch.setattr("tez2gspn.questions.sweep.points._WORTH_A_POOL", 0)
    pools = []
    monkeypatch.setattr(
        workers, "local", lambda n, *a, real=workers.local: pools.append(n) or real(n, *a)
    )
    one, two = (
        numbers(cli("sweep", WORD_COUNT, "--vary", "cores=1:12", "--json", "--threads", threads))
        for threads in (1, 2)
    )
    assert (one, pools) == (two, [2])


def test_a_spreadsheet_finds_no_formula(cli, save):
    save(draw({"A": vertex(1, 1, virtualCores=2)}, hosts={"=h": {"resMult": "$c"}}), "=cmd.uml")
    cli("sweep", "=cmd.uml", "--vary", "c=1,2", "--csv", "s.csv")
    cells = [cell for row in rows("s.csv") for pair in row.items() for cell in pair]
    assert any(cell.startswith("'=cmd.uml") for cell in cells)
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@")) or ";" in cell]


def test_resume_solves_only_what_is_missing_wherever_the_file_was_cut(cli):
    arguments = "sweep", WORD_COUNT, "--vary", "cores=1:4", "--runs", 50, "--csv", "s.csv", "--json"
    cli(*arguments)
    whole = Path("s.csv").read_bytes()
    for cut in range(0, len(whole) + 1, 37):
        Path("s.csv").write_bytes(whole[:cut])
        solved = cli(*arguments, "--resume").records
        assert Path("s.csv").read_bytes() == whole
        assert len(solved) == 4 - max(whole[: cut + 1].count(b"\n") - 1, 0)


@pytest.mark.parametrize("other", [("--seed", 2), ("--set", "lines=9"), ("--vary", "lines=9")])
def test_resume_never_mixes_two_sweeps(cli, other):
    arguments = "sweep", WORD_COUNT, "--vary", "cores=4,5", "--csv", "s.csv", "--resume"
    cli(*arguments)
    before = Path("s.csv").read_bytes()
    outcome = cli(*arguments, *other)
    assert (outcome.status, "start afresh" in outcome.err) == (1, True)
    assert Path("s.csv").read_bytes() == before


def test_a_sweep_that_cannot_start_leaves_files_alone(cli, save):
    save(draw({"A": vertex("$n", "$t")}))
    save("mine", "s.csv")
    assert "--set t=NUMBER" in cli("sweep", "model.uml", "--vary", "n=1:3", "--csv", "s.csv").err
    assert Path("s.csv").read_text() == "mine"
    assert "is an input" in cli("sweep", "model.uml", "--vary", "n=1", "--csv", "model.uml").err


def start(*arguments, module="tez2gspn", **more):
    return subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **more)


def wait_for_rows(count, process):
    while not (Path("s.csv").exists() and len(rows("s.csv")) >= count):
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
@pytest.mark.slow
def test_an_interrupted_sweep_keeps_its_rows_and_leaves_no_worker(cli, stop, status):
    arguments = "sweep", WORD_COUNT, "--csv", "s.csv", "--threads", 2, "--vary"
    with start(*arguments, "cores=2:9999", stderr=subprocess.PIPE) as process:
        wait_for_rows(8, process)
        process.send_signal(getattr(signal, stop))
        # The pipe closes only when the workers, who share it, have gone too.
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    outcome = cli(*arguments, "cores=2:9", "--resume", "--json")
    assert (outcome.status, outcome.records) == (0, [])


@pytest.fixture
def unused_address():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{reserved.getsockname()[1]}"


def test_an_address_where_nothing_listens(cli, monkeypatch, unused_address):
    monkeypatch.setattr(workers, "PATIENCE", 0.5)
    outcome = cli("sweep", WORD_COUNT, "--vary", "cores=4", "--scheduler", unused_address)
    assert (outcome.status, "no Dask scheduler answers" in outcome.err) == (1, True)


@pytest.fixture
def dask(tmp_path):
    """Starts a scheduler on loopback, and gives its address and a way to add workers."""
    processes, file = [], tmp_path / "scheduler.json"

    def run(program, *more):
        quiet = {"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        module = f"distributed.cli.dask_{program}"
        processes.append(start(*local, "--scheduler-file", file, *more, module=module, **quiet))
        return processes[-1]

    try:
        scheduler = run("scheduler", "--port", 0)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        yield address, scheduler, lambda: run("worker", "--no-nanny", "--nthreads", 1)
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(cli, dask, monkeypatch):
    from distributed import Client

    address, scheduler, add_worker = dask
    arguments = "sweep", WORD_COUNT, "--vary", "cores=1:80", "--csv"
    monkeypatch.setattr(workers, "PATIENCE", 2)
    assert "has no worker" in cli(*arguments, "s.csv", "--scheduler", address).err

    doomed, _ = add_worker(), add_worker()
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
    with start(*arguments, "s.csv", "--scheduler", address, stdout=subprocess.DEVNULL) as sweep:
        wait_for_rows(10, sweep)
        doomed.kill()
        assert len(rows("s.csv")) < 80
        assert sweep.wait(120) == 0
    cli(*arguments, "local.csv")
    assert Path("s.csv").read_text() == Path("local.csv").read_text()

    Path("s.csv").unlink()
    endless = "sweep", WORD_COUNT, "--vary", "cores=1:9999", "--csv", "s.csv"
    with start(*endless, "--scheduler", address, stderr=subprocess.PIPE, text=True) as sweep:
        wait_for_rows(3, sweep)
        scheduler.kill()
        (message,) = sweep.communicate(timeout=120)[1].splitlines()
    assert (sweep.returncode, "--resume" in message) == (1, True)


@pytest.mark.parametrize("is_marked", [True, False], ids=["now", "as release 1.0.0 wrote it"])
@pytest.mark.slow
def test_resume_solves_again_what_ran_out_of_time(cli, is_marked):
    arguments = "sweep", WORD_COUNT, "--vary", "cores=0,4", "--precision", 1e-6, "--json"
    arguments += "--csv", "s.csv", "--resume", "--max-seconds"
    assert "was ended after" in cli(*arguments, 0.5).err
    if is_marked:
        again = cli(*arguments, 0.5)
        assert (again.records, "time ran out at 1 of its points" in again.err) == ([], True)
    else:
        Path("s.csv").write_text(Path("s.csv").read_text().replace("@0.5", ""))
    assert [record["point"] for record in cli(*arguments, 0.6).records] == [{"cores": 4}]
    assert [row["cores"] for row in rows("s.csv")] == ["0", "4"]


def test_resume_solves_again_what_had_too_many_states(cli, save):
    model = save(draw({"A": vertex(4, 1)}, hosts="$cores"))
    arguments = "sweep", model, "--vary", "cores=2", "--engine", "exact", "--csv", "s.csv"
    assert cli(*arguments, "--max-states", 2).status == 1
    assert cli(*arguments, "--resume", "--json").record["states"] > 2

"""Replays, held against times worked out by hand and against real YARN."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from scheduler import days

import tez2gspn
from tez2gspn import Container, Deterministic, Host, Job, Mix, Queue, Tez2GspnError, Vertex
from tez2gspn.metamodels.workload import Logged

LOGS = Path(__file__).parents[1] / "data" / "yarn-logs"
WEEK = Path(__file__).parents[2] / "samples" / "week" / "logs"
FEWER = "--set", "nodes=2"
PREFIX = "yarn.scheduler.capacity.root."


def times_of(*runs, cores=3, queue=Queue("default", jobs=2), **more):  # noqa: B008
    """Each run has two tasks of 10 s, and a master that takes 4 s to start."""
    host = Host("cluster", cores, launch=Deterministic(1))
    vertices = [Vertex("work", 2, Deterministic(10))]
    jobs = [
        Job(
            f"r{n}",
            vertices,
            [],
            [host],
            workload=run,
            master=Container(1),
            master_start=Deterministic(4),
            **more,
        )
        for n, run in enumerate(runs)
    ]
    found = tez2gspn.solve(Mix(jobs, [queue])).measures
    return [found[f"replayed.r{n}"].mean for n in range(len(runs))]


def test_a_session_starts_one_master_and_runs_one_dag_at_a_time():
    runs = (Logged(start, session="s") for start in (0, 5, 100))
    assert times_of(*runs) == pytest.approx([15, 15 - 5 + 11, 11])


def test_a_master_that_is_up_before_its_dag_costs_that_no_time():
    assert times_of(Logged(50, opened=10, session="s")) == pytest.approx([11])


@pytest.mark.parametrize("ordering", ["fifo", "fair"])
def test_an_idle_master_holds_its_room(ordering):
    runs = Logged(0, session="s"), Logged(30, 30, session="other"), Logged(100, session="s")
    queue = Queue("default", ordering=ordering, jobs=2)
    assert times_of(*runs, queue=queue) == pytest.approx([15, 4 + 2 * 11, 11])


def test_an_idle_master_keeps_others_from_being_admitted():
    runs = Logged(0, session="s"), Logged(30, 30, session="other"), Logged(100, session="s")
    assert times_of(*runs, queue=Queue("default", jobs=1))[1] == pytest.approx(111 - 30 + 15)


def test_the_next_dag_gets_the_idle_containers():
    runs = Logged(0, session="s"), Logged(20, session="s")
    queue = Queue("default", ordering="fair", jobs=2)
    assert times_of(*runs, queue=queue, reuse=True, idle_timeout=1e9) == pytest.approx([15, 10])


@pytest.fixture
def day(tmp_path):
    """One user has 12 tasks of 30 s, in a queue that lets him hold half of 8 GB."""
    job = {"master_mb": 1024, "task_mb": 1024, "reuse": True, "user": "annabel"}
    shares = {"queues": "payroll,adhoc", "payroll.capacity": "50", "adhoc.capacity": "50"}
    case = {
        "nodes": 2,
        "node_mb": 4096,
        "capacity_scheduler": {PREFIX + key: value for key, value in shares.items()},
        "yarn_site": {},
        "jobs": [
            job | {"name": "a", "queue": "payroll", "start": 0, "stages": [[12, 30]]},
            job | {"name": "b", "queue": "adhoc", "start": 4000, "stages": [[2, 30]]},
        ],
    }
    return days.write(case, tmp_path)


def command(*arguments):
    line = [sys.executable, "-m", "tez2gspn", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr * ("--json" not in line)


def test_json_has_each_run_and_the_net_solves_to_the_same_times(day, tmp_path):
    (logs, queues), net = day, tmp_path / "day.pnml"
    given = "--queues", queues, "--set", "nodes=2", "--price", 2, "--runs", 24
    found = json.loads(command(logs, "--replay", *given, "-o", net, "--json"))
    first, second = found["replayed"]
    assert (first["submitted"], second["submitted"], first["measured"]) == (0, 4000, 30)
    assert first["predicted"] == pytest.approx(3 * 30, rel=0.05)  # YARN lets him pass by one
    assert found["monthly_cost"] == 2 * 2 * 730
    again = json.loads(command("solve", net, "--runs", 24, "--json"))["jobs"]["payroll"]
    assert again["response_time"]["mean"] == pytest.approx(first["predicted"])


@pytest.mark.slow
def test_a_change_is_held_against_the_replay_without_it(day):
    given = day[0], "--replay", "--queues", day[1]
    plain, changed = (json.loads(command(*given, *more, "--json")) for more in ((), FEWER))
    assert [run["unchanged"] for run in plain["replayed"]] == [None, None]
    assert [run["unchanged"] for run in changed["replayed"]] == [
        run["predicted"] for run in plain["replayed"]
    ]
    told = command(*given, *FEWER)
    tail = changed["jobs"]["payroll"]["response_time"]["p95"]
    assert re.search(rf"payroll .* {tail:.3g} s\n", told)
    assert re.search(r"against 30.6 s without \(\+\d+ %\). In the logs it took 30 s", told)


def test_a_replay_too_long_to_make_twice_says_what_it_is_held_against(cli, day, monkeypatch):
    monkeypatch.setattr("tez2gspn.loading.replay._MOST_TWICE", 1)
    outcome = cli(day[0], "--replay", *FEWER)
    assert "in the logs (" in outcome.out
    assert "replay without it too" in outcome.err


@pytest.mark.slow
def test_no_name_is_shown_or_written_unless_it_is_asked_for(day, tmp_path):
    net, page = tmp_path / "day.pnml", tmp_path / "day.html"
    text = command(day[0], "--replay", "-o", net, "--html", page)
    assert "1 to 2" in text
    text += net.read_text() + page.read_text()
    assert "annabel" not in text
    assert "payroll" not in text
    job, _ = tez2gspn.load(day[0], replay=True, names=True).jobs.values()
    assert (job.user, job.queue) == ("annabel", "payroll")
    mix = tez2gspn.load(day[0], {"queue.payroll.capacity": 30}, replay=True)
    assert mix.in_use[0].name == "payroll"


def test_sweep_and_size_measure_by_queue(day, tmp_path):
    given = {"replay": True, "queues": day[1], "html": tmp_path / "page.html"}
    rows = tez2gspn.sweep(
        day[0], {"data": [1, 2]}, {"nodes": 8}, csv=tmp_path / "a.csv", **given
    ).rows()
    assert 1.5 < rows[1]["response_time adhoc"] / rows[0]["response_time adhoc"] <= 2
    # Half of 3 nodes holds the master and 6 tasks, which is two waves.
    sized = tez2gspn.size(day[0], {"nodes": "1:8"}, deadline={"payroll": 70}, **given)
    assert sized.values == {"nodes": 3}


def test_advice_finds_the_user_limit(day, tmp_path):
    page = tmp_path / "advice.html"
    advice = tez2gspn.advise(day[0], {"nodes": 2}, replay=True, queues=day[1], html=page)
    best = advice.changes[0]
    assert best.settings == {f"{PREFIX}payroll.user-limit-factor": "2"}
    assert best.queues["payroll"] == pytest.approx((90, 60), rel=0.06)
    assert "payroll.user-limit-factor&lt;/name&gt;" in page.read_text()


def test_a_masters_slow_start_is_a_wait_only_until_another_run_made_room(tmp_path):
    job = {"master_mb": 1024, "task_mb": 1024, "reuse": True, "user": "u", "queue": "default"}
    submitted = {"a": 0, "b": 100, "slow": 200, "blocking": 300, "behind": 324}
    late = {"slow": 8, "behind": 8}  # the blocking job ends 6 s into the latter's launch
    jobs = [job | {"name": n, "start": at, "stages": [[1, 30]]} for n, at in submitted.items()]
    up = {name: 1000 * (at + late.get(name, 0)) for name, at in submitted.items()}
    grants = {name: [(at, "master", 0), (at, "grant", 1)] for name, at in up.items()}
    case = {"nodes": 1, "node_mb": 65536, "capacity_scheduler": {}, "yarn_site": {}, "jobs": jobs}
    mix = tez2gspn.load(days.write(case, tmp_path, grants)[0], replay=True)
    times = tez2gspn.solve(mix, runs=8).measures
    predicted = [times[f"replayed.{name}"].mean for name in mix.logged]
    assert predicted == pytest.approx([30, 30, 38, 30, 32], abs=1.1)  # a heartbeat


def test_a_container_that_came_after_a_wait_shows_what_a_launch_takes():
    """Two came over 20 s late. A grant takes 2 s, a JVM took 7.5, and a first task 9 s more."""
    job = tez2gspn.load(WEEK / "day-2-4.txt.gz")
    assert job.hosts[0].launch.mean == pytest.approx(2 + 7.5 + 9, abs=1)


def test_a_real_session_takes_as_long_as_it_did():
    mix = tez2gspn.load(LOGS / "session-6.txt.gz", replay=True)
    found = tez2gspn.solve(mix).measures
    assert len(mix.sessions) == 1
    for name, logged in mix.logged.items():
        assert found[f"replayed.{name}"].mean == pytest.approx(logged.measured, rel=0.15)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"users": 3}, "submitted when it really was"),
        ({"values": {"slots": 3}}, "the queues decide"),
        ({"queues": LOGS.parent / "sharing" / "one-queue.xml"}, r"no leaf for queue-\w{6}"),
    ],
)
def test_what_a_replay_cannot_take(day, given, said):
    with pytest.raises(Tez2GspnError, match=said):
        tez2gspn.load(day[0], replay=True, **given)

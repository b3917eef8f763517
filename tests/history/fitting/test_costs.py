"""What a task costs: contention, its fixed cost and caps, against made-up and real runs."""

import shutil

import pytest
from scheduled import Task, logged, tasks
from sets import tpch
from support import ROOT, shared

import tez2gspn

FAULTS = ROOT / "tests" / "data" / "faults" / "logs"
TWO_CORES = {"yarn.nodemanager.resource.cpu-vcores": "2"}


def seconds(log, **values):
    return tez2gspn.solve(tez2gspn.load(log, values), runs=64).response_time.mean


def computing(count, took, cpu, **more):
    return [Task(took, {"CPU_MILLISECONDS": 1000 * cpu, **more})] * count


@pytest.mark.parametrize(("cpu", "on_twice"), [(20, 160), (1, 80)])
def test_twice_the_containers_on_the_same_cores_help_only_tasks_that_wait(save, cpu, on_twice):
    log = save(logged({"Map": computing(64, 20, cpu)}, config=TWO_CORES)[0], "a.txt")
    assert seconds(log, container_memory=2048) == pytest.approx(on_twice, rel=0.08)


def test_the_logged_contention_is_taken_out(save):
    log = save(logged({"Map": computing(64, 40, 20)}, each=4, config=TWO_CORES)[0], "a.txt")
    assert tez2gspn.load(log).vertex["Map"].time.mean == pytest.approx(20, rel=0.01)
    assert seconds(log) == pytest.approx(160, rel=0.06)
    assert seconds(log, node_cores=4) == pytest.approx(80, rel=0.08)


def test_without_the_cores_a_report_says_that_more_containers_may_gain_nothing(cli, save):
    save(logged({"Map": computing(64, 20, 20)})[0], "a.txt")
    outcome = cli("a.txt", "--set", "container_memory=2048", "--no-pnml", "--json", "--runs", 8)
    assert any("may really gain nothing" in note for note in outcome.record["notes"])


def test_a_log_shows_its_own_curve(save):
    """The lone tasks of the second wave take two thirds as long for the same CPU."""
    job = {"Map": [*computing(16, 30, 15), *computing(4, 20, 15)]}
    vertex = tez2gspn.load(save(logged(job, each=4)[0], "a.txt")).vertex["Map"]
    assert vertex.crowding[3] == pytest.approx(1.5, rel=0.05)


def test_a_reducer_that_fetched_next_to_nothing_shows_the_fixed_cost(save):
    job = {
        "Map": computing(16, 30, 30, HDFS_BYTES_READ=3e8),
        "Reducer": computing(1, 0.05, 1.1, SHUFFLE_BYTES=900),  # it set up while it waited
    }
    fixed = tez2gspn.load(save(logged(job)[0], "a.txt")).variables["Map_fixed"]
    assert fixed == pytest.approx(1, rel=0.05)


def test_a_reducer_pays_for_each_source_task():
    log = tpch.TUNED_ON / "four-1-038-window.txt.gz"
    few, many = (
        tez2gspn.load(log, {"Map_1_tasks": n}).variables["Reducer_2_fixed"] for n in (16, 960)
    )
    assert many > 3 * few


def test_tiny_real_reducers_are_nearly_all_fixed_cost():
    log = shared("more-logs/mapreduce/tiny-reducers")
    assert seconds(log, Reduce_tasks=1) == pytest.approx(17.6, rel=0.14)


def test_every_task_of_a_real_map_join_loads_the_whole_broadcast():
    log = shared("more-logs/hive/q85.txt.gz")
    base, more, larger = (
        (job := tez2gspn.load(log, values)).vertex["Map 1"].time.mean * job.vertex["Map 1"].tasks
        for values in ({}, {"Map_1_tasks": 100}, {"Map_7_data": 2})
    )
    assert more > 1.4 * base
    assert larger > 1.4 * base


def test_an_unsettled_fixed_cost_gives_a_range_that_holds_the_real_time(cli):
    log = tpch.TUNED_ON / "four-1-049-mapjoin.txt.gz"
    same, fewer = (
        cli(log, *more, "--no-pnml", "--json", "--runs", 64).record
        for more in ((), ("--set", "Map_1_tasks=16"))
    )
    assert "range" not in same
    assert fewer["range"]["low"] < 5.24 < fewer["response_time"]["mean"] * 1.2
    assert fewer["range"]["low"] < fewer["response_time"]["mean"] < fewer["range"]["high"]


def test_a_short_last_group_is_no_pattern_for_other_groups():
    log = tpch.TUNED_ON / "four-1-057-q1.txt.gz"  # of 30, 30 and 0.6 MB
    assert seconds(log, Map_1_tasks=12) == pytest.approx(3.27, rel=0.15)


def test_a_wait_shorter_than_a_heartbeat_shows_no_cap():
    assert seconds(FAULTS / "false-share.txt.gz", data=10, Scan_tasks=100) == pytest.approx(
        39, rel=0.1
    )


def test_every_answer_that_rests_on_a_cap_says_so(save):
    config = {"yarn.nodemanager.resource.memory-mb": "32768"}
    log = save(logged({"Map": tasks(32, 10)}, config=config)[0], "a.txt")
    capped, free = (tez2gspn.load(log, values).warnings for values in ({"data": 2}, {"share": 1}))
    assert [any("keeps to 26 %" in warning for warning in w) for w in (capped, free)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("job", "share"),
    [("1475401111718_0200", 1), ("1475449732703_0063", 0.5), ("1475449732703_0051", 0.05)],
)
def test_without_its_settings_a_jobs_slow_start_is_read_off_its_log(tmp_path, job, share):
    log = shutil.copy(shared(f"mapreduce-logs/job_{job}.jhist.gz"), tmp_path)
    assert float(tez2gspn.load(log).variables["slow_start"]) == share


@pytest.mark.parametrize(
    ("values", "warns"), [({"failure_rate": 0.1}, True), ({"nodes": 2}, False)]
)
def test_a_question_that_was_not_measured_on_real_data_warns(values, warns):
    job = tez2gspn.load(tpch.TUNED_ON / "four-1-034-q3.txt.gz", values)
    assert any("not been measured on real data" in warning for warning in job.warnings) == warns

"""What an imported model takes from the tasks of a run, case by case."""

import pytest
from logbook import attempt, entity, run, simple_history

import tez2gspn
from tez2gspn.metamodels import distributions

SG = "SCATTER_GATHER"


@pytest.fixture
def fit(cli, save):
    def imported(*logs, flags=()):
        paths = [save(log, f"log{number}") for number, log in enumerate(logs)]
        return cli("import", *paths, "--json", "--force", *flags).record, tez2gspn.load("model.uml")

    return imported


def won(vertex, task, number, start, end):
    id_ = f"1_0001_1_{vertex:02}_{task:06}"
    winner = f"attempt_{id_}_{number}"
    finished = entity(f"task_{id_}", "TASK_ID", "TASK_FINISHED", end, successfulAttemptId=winner)
    return [*attempt(1, vertex, task, number, start, end), finished]


def test_of_two_attempts_that_succeeded_the_tasks_own_counts(fit):
    got, _ = fit(simple_history(run({"A": [(0, 1, 5)]}), attempt(1, 0, 0, 1, 3, 6)))
    assert got["variables"]["A_work"] == 4
    assert "1 speculative" in got["warnings"][0]


@pytest.mark.parametrize(("kind", "work"), [(SG, 2 + 2), ("ONE_TO_ONE", 3 + 2)])
def test_a_source_that_ran_again_later_is_not_what_was_waited_for(fit, kind, work):
    tasks = {"A": [(0, 1, 4), (0, 1, 6)], "B": [(0, 5, 8), (0, 5, 8)]}
    got, _ = fit(simple_history(run(tasks, [("A", "B", kind)]), won(0, 0, 1, 9, 12)))
    assert got["variables"]["B_work"] == work


def test_a_one_to_one_task_waits_only_for_its_own_source(fit):
    tasks = {"A": [(0, 1, 3), (0, 1, 5)], "B": [(0, 1, 8), (0, 1, 8)]}
    got, _ = fit(simple_history(run(tasks, [("A", "B", "ONE_TO_ONE")])))
    assert got["variables"]["B_work"] == 5 + 3


def test_the_time_until_a_retry_is_no_launch(fit):
    tasks = {"A": [(0, 1, 3), (0, 4, 6), (0, None, None)]}
    failed = attempt(1, 0, 2, 0, 7, 8, "FAILED")
    _, job = fit(simple_history(run(tasks), failed, won(0, 2, 1, 30, 32)))
    assert job.hosts[0].launch == distributions.Deterministic(1)


def test_the_first_wave_pays_the_start_up_and_later_ones_the_launch(fit):
    _, job = fit(simple_history(run({"A": [(0, 9, 10), (0, 11, 12), (0, 13, 14)]})))
    assert (job.startup.mean, job.hosts[0].launch) == (8, distributions.Deterministic(1))


@pytest.mark.parametrize(("released", "noted"), [(0, False), (4, True)])
def test_it_says_so_when_the_cluster_was_never_full(fit, released, noted):
    got, _ = fit(simple_history(run({"A": [(0, 1, 3), (released, 5, 7)]})))
    assert any("may have been more than 1" in note for note in got["notes"]) == noted


def test_a_task_with_no_end_holds_its_slot_and_gets_the_mean_work(fit):
    started = attempt(1, 0, 1, 0, 1, 99)[:1]
    log = simple_history(run({"A": [(0, 1, 5), (0, None, None)]}, status=None), started)
    got, _ = fit(log, flags=["--partial"])
    assert {"slots": 2, "A_tasks": 2, "A_work": 8}.items() <= got["variables"].items()


@pytest.mark.parametrize(("version", "order"), [(2, ["A", "B"]), (1, ["B", "A"])])
def test_equal_depths_rank_by_the_plan_or_in_old_tez_by_what_ran_first(fit, version, order):
    log = simple_history(run({"A": [(0, 4, 6)], "B": [(0, 1, 3)]}))
    _, job = fit(log.replace(b'"version": 2', b'"version": %d' % version))
    assert [v.name for v in job.vertices] == order


@pytest.mark.parametrize(("size", "memory"), [("4096", 4096), ("-1", 3072)])
def test_hive_has_its_own_container_size(fit, size, memory):
    config = {"hive.tez.container.size": size, "mapreduce.map.memory.mb": "3072"}
    config["tez.task.resource.memory.mb"] = "512"
    plan = {"A": {"processorClass": "org.apache.hadoop.hive.ql.exec.tez.MapTezProcessor"}}
    _, job = fit(simple_history(run({"A": [(0, 1, 3)]}, config=config, plan=plan)))
    assert job.vertices[0].memory == memory


def test_pooled_runs_give_the_first_ones_cluster_and_counts(fit):
    one, three = run({"A": [(0, 1, 7)]}), run({"A": [(0, 1, 3)] * 3}, dag=2)
    got, job = fit(simple_history(one), simple_history(three))
    assert (got["measured"], job.vertices[0].tasks, job.vertices[0].time.mean) == (7, 1, 6)
    assert any("other runs had 3" in note for note in got["notes"])


@pytest.mark.parametrize(
    ("kind", "released", "fractions"), [("BROADCAST", 3, (0.25, 0.75)), ("CUSTOM", 0, (0, 0))]
)
def test_beside_a_shuffle_a_broadcast_sets_no_pace_and_a_custom_edge_ends_slow_start(
    fit, kind, released, fractions
):
    tasks = {"A": [(0, 1, 3)], "Other": [(0, 1, 9)], "B": [(released, 4, 12)]}
    got, job = fit(simple_history(run(tasks, [("A", "B", SG), ("Other", "B", kind)])))
    assert (job.vertices[2].min_fraction, job.vertices[2].max_fraction) == fractions
    assert not [note for note in got["notes"] if "read off" in note]

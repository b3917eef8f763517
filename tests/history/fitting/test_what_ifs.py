"""How an imported model follows its variables."""

import pytest
from logbook import run
from predictions import OWN, YARN, predict
from support import ROOT

import tez2gspn

TOGETHER = YARN / "together"


def waves(seconds, tasks, slots=2, dag=1):
    """Equal tasks that all are released at once, and follow one another with no gap."""
    starts = [1 + seconds * (task // slots) for task in range(tasks)]
    return run({"A": [(1, start, start + seconds) for start in starts]}, dag=dag)


def seconds(job):
    return tez2gspn.solve(job).response_time.mean


@pytest.mark.parametrize(
    ("values", "slots"),
    [
        ({}, 6),
        ({"node_memory": 1536}, 3),  # as real YARN packed them; pooled memory would give 4 and 13
        ({"node_memory": 4608}, 12),
        ({"nodes": 1}, 2),
        ({"container_memory": 512}, 14),
        ({"container_memory": 600}, 6),  # which YARN rounds up to 1,024
        ({"node_memory": 2048}, 5),  # the master takes a task's room
        ({"slots": 7, "nodes": 1}, 7),
    ],
)
@pytest.mark.parametrize("with_am", [False, True])
def test_slots_follow_from_nodes_as_yarn_packs_them(model, values, slots, with_am):
    job = model(YARN / "session-6.txt.gz", dag=2)

    def of(tasks):
        return job(with_am, 0, Map_tasks=tasks, Map_work=1000 * tasks, **values)

    assert of(1).variables["slots"] == slots
    # One task more than there are slots takes a second wave.
    ends = [
        tez2gspn.solve(of(tasks), runs=2).vertices["Map"].end.mean for tasks in (slots, slots + 1)
    ]
    assert [round(end / 1000) for end in ends] == [1, 2]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"slots": 0}, "slots cannot be 0"),
        ({"slots": -1}, "slots cannot be -1"),
        ({"nodes": 1, "node_memory": 1024}, "beside the application master"),
        ({"container_memory": 4096}, "does not fit on a node of 2,560 MB"),
    ],
)
def test_a_cluster_with_no_slot_is_an_error(model, values, words):
    job = model(YARN / "cold-chain.txt.gz")
    with pytest.raises(tez2gspn.Tez2GspnError, match=words):
        job(**values)


def test_two_task_counts_give_the_fixed_cost(model):
    job = model(waves(2 + 40 / 4, 4), waves(2 + 40 / 10, 10, dag=2))
    assert job().variables["A_fixed"] == pytest.approx(2, abs=0.002)
    assert seconds(job(cv=0, A_tasks=20)) == pytest.approx(1 + 10 * (2 + 40 / 20), abs=0.02)
    assert seconds(job(cv=0, data=3)) == pytest.approx(1 + 2 * (2 + 120 / 4), abs=0.02)
    assert "comes from runs with other task counts" in job.notes


def test_input_sizes_give_the_fixed_cost(model):
    job = model(OWN / "what-ifs" / "task-counts.txt.gz", dag=4)
    assert job().variables["Map_1_fixed"] == pytest.approx(1, abs=0.2)  # it sleeps 1 s and a share
    assert "the tasks' input sizes" in job.notes


def test_work_that_is_set_is_the_total_for_any_count_and_data(model):
    job = model(waves(12, 4))
    assert "comes from the run's shortest tasks" in job.notes
    assert job(A_work=30, A_tasks=10, data=5).vertex["A"].time.mean == 3


def test_a_heavy_task_keeps_its_place(model):
    job = model(run({"A": [(0, 1, 3), (0, 3, 5), (0, 5, 13)]}))
    assert job().vertex["A"].weights == pytest.approx((0.5, 0.5, 2), abs=0.01)
    assert predict(job(slots=2)) == pytest.approx(1 + 2 + 8, rel=0.02)


def test_hives_counts_follow_data_and_slots_until_they_are_set(model):
    job = model(OWN / "hive" / "nodes-1.txt.gz", dag=3)

    def counts(**values):
        return [vertex.tasks for vertex in job(**values).vertices]

    assert counts() == [6, 7]
    assert counts(nodes=3) == [11, 7]  # 1.7 waves of 6 slots, and what is left over
    assert counts(data=3) == [15, 20]  # 53 MB in groups of at most 4 MB
    assert counts(data=3, nodes=3, Map_1_tasks=5, max_reducers=9) == [5, 9]


def test_failures_are_the_logs_until_a_rate_is_set(model):
    job = model(YARN / "failures.txt.gz", dag=2)
    chances = [vertex.failure_probability for vertex in job().vertices]
    failed = [v.tasks * p / (1 - p) for v, p in zip(job().vertices, chances, strict=True)]
    assert sum(failed) == pytest.approx(5)
    assert {vertex.failure_probability for vertex in job(failure_rate=0.3).vertices} == {0.3}
    assert not any(vertex.failure_probability for vertex in job(failure_rate=0).vertices)


def test_the_cap_the_heartbeat_and_the_masters_start_come_from_the_log(model):
    assert {v.max_concurrency for v in model(YARN / "cap.txt.gz")().vertices} == {2}
    job = model(TOGETHER / "chain.txt.gz")(with_am=True)
    assert job.hosts[0].heartbeat.mean == 1
    assert job.application.master_start.mean == pytest.approx(164.5 - 161.7, abs=0.1)


def test_a_vertex_whose_splits_took_long_starts_late(model):
    job = model(run({"A": [(1, 2, 30)], "B": [(9, 10, 12)]}))
    assert [vertex.release_delay.mean for vertex in job().vertices] == [0, 8]


def test_a_job_that_a_queue_capped_keeps_its_share_of_a_whole_host(model):
    job = model(TOGETHER / "capped-chain.txt.gz")
    assert [job(**v).variables["slots"] for v in ({}, {"nodes": 4}, {"share": 1})] == [7, 14, 10]
    assert (job().hosts[0].nodes, job().hosts[0].memory) == (2, 5632)
    assert predict(job()) == pytest.approx(215.4, rel=0.02)
    for values in {"share": 1}, {"slots": 10}:
        assert predict(job(**values)) == pytest.approx(161.7, rel=0.05)  # as it ran alone


@pytest.mark.parametrize(
    "logs",
    [
        [TOGETHER / "fair-chain.txt.gz", TOGETHER / "fair-diamond.txt.gz"],  # one ran on one node
        [TOGETHER / "capped-chain.txt.gz", TOGETHER / "capped-diamond.txt.gz"],
    ],
)
def test_the_jobs_of_one_cluster_agree_on_their_host(tmp_path, logs):
    models = tez2gspn.import_log(logs, tmp_path, runs=2).models
    (host,) = tez2gspn.load([model.path for model in models], together=True).hosts.values()
    assert (len(models), host.nodes, host.memory) == (2, 2, 5632)


def test_a_nodes_memory_is_assumed_aloud_where_no_setting_gives_it(model):
    job = model(OWN / "users" / "fair-3-2.txt.gz")  # which only ever had two containers
    assert job().variables["node_memory"] == 4096
    assert "4,096 MB is assumed, which is the largest container" in job.notes
    job = model(ROOT / "samples" / "imported" / "history.txt.gz")
    assert "9,216 MB is assumed, which holds the master and the 8 tasks" in job.notes


@pytest.mark.parametrize(
    ("values", "nodes"),
    [({}, 3), ({"slots": 3}, 3), ({"slots": 7}, 4), ({"slots": 8}, 4), ({"slots": 9}, 5)],
)
def test_a_price_is_for_the_nodes_that_hold_the_slots(model, cli, values, nodes):
    """The log has three nodes. A node holds two slots, with the master or without."""
    model(YARN / "session-6.txt.gz", dag=2)
    given = [f"--set={name}={value}" for name, value in values.items()]
    record = cli("model.uml", *given, "--price", 3600, "--runs", 20, "--json").record
    assert record["cost"]["mean"] == pytest.approx(nodes * record["response_time"]["mean"])


def test_each_model_of_a_folder_of_unlike_runs_predicts_the_runs_that_it_stands_for(tmp_path):
    """These differ in slots, warm containers, caps, queues and, fivefold, in their tasks' work."""
    models = tez2gspn.import_log(YARN, tmp_path, runs=200).models
    pooled = [model.record() for model in models if len(model.record()["dags"]) > 2]
    assert len(pooled) >= 4
    for record in pooled:
        assert record["predicted"] == pytest.approx(record["measured"], rel=0.06)
    assert any("took far longer or shorter" in note for r in pooled for note in r["notes"])


def test_a_run_without_reuse_lends_its_launches_but_leaves_the_first_wave(model):
    alone = model(YARN / "cold-chain.txt.gz")
    own, without = seconds(alone()), seconds(alone(reuse=0, node_memory=1536))
    both = model(YARN / "cold-chain.txt.gz", YARN / "no-reuse.txt.gz")
    assert seconds(both()) == pytest.approx(own, rel=0.02)
    measured = 104.256
    assert abs(seconds(both(reuse=0, node_memory=1536)) - measured) < abs(without - measured) / 2

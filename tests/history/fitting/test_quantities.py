"""Single quantities of a model, from made-up runs in which the right value is plain."""

import pytest
from logbook import attempt, run
from predictions import YARN, predict

ONE = {"A": [(0, 1, 5)]}
SHUFFLE = [("A", "B", "SCATTER_GATHER")]
HIVE = {"processorClass": "org.apache.hadoop.hive.ql.exec.tez.MapTezProcessor"}
TABLE = {"additionalInputs": [{"initializer": "Splits"}]}
MB = 2**20


def counted(tasks, vertex, **counters):
    """The vertex's attempts once more, each with these counters."""
    listed = [{"counterName": name, "counterValue": value} for name, value in counters.items()]
    groups = {"counterGroups": [{"counterGroupName": "x.TaskCounter", "counters": listed}]}
    return [
        record
        for task, (_, start, end) in enumerate(tasks[vertex])
        for record in attempt(1, [*tasks].index(vertex), task, 0, start, end, counters=groups)
    ]


def test_settings_give_the_idle_timeout_and_the_containers_size(model):
    key = "tez.am.container.idle.release-timeout-{}.millis"
    config = {key.format("min"): 2000, key.format("max"): 4000, "tez.task.resource.memory.mb": 1500}
    job = model(run({"A": [(0, 1, 5)] * 2}, config=config))(reuse=1)
    assert (job.application.idle_timeout, job.vertex["A"].memory) == (3, 2048)
    assert (job.variables["slots"], job.variables["node_memory"]) == (2, 1024 + 2 * 2048)


def test_a_minimum_fraction_above_the_default_maximum_raises_that(model):
    config = {"tez.shuffle-vertex-manager.min-src-fraction": 0.9}
    job = model(run(ONE | {"B": [(5, 6, 7)]}, SHUFFLE, config))()
    assert [*map(float, job.vertex["B"].slow_start)] == [0.9, 0.9]


def test_the_time_after_the_last_task_is_the_closing(model):
    assert model(run(ONE, tail=3))().application.close_time.mean == 3


def test_the_memory_that_tasks_used_is_in_megabytes(model):
    log = [*run(ONE), *counted(ONE, "A", PHYSICAL_MEMORY_BYTES=700 * MB)]
    assert "in$memory_used=700" in model(log).text


def test_a_task_that_waited_for_its_cap_does_not_show_a_full_cluster(model):
    job = model(
        run({"A": [(0, 1, 3), (0, 4, 6)]}, config={"tez.am.vertex.max-task-concurrency": 1})
    )
    assert "No task waited long for a slot" in job.notes


def test_a_failure_costs_what_its_attempt_worked_after_its_input_came(model):
    tasks = {"A": [(0, 1, 10)], "B": [(0, 2, 18), (0, None, None)]}
    failed, retry = attempt(1, 1, 1, 0, 2, 12, "FAILED"), attempt(1, 1, 1, 1, 13, 21)
    vertex = model([*run(tasks, SHUFFLE, tail=3), *failed, *retry])().vertex["B"]
    assert (vertex.time.mean, vertex.failure_time.mean) == (8, 2)


def test_launches_vary_as_they_did(model):
    job = model(run({"A": [(0, 1, 2), (0, 3, 4), (0, 7, 8)]}))()  # later ones took 1 s and 3 s
    assert (job.hosts[0].launch.mean, job.hosts[0].launch.shape) == pytest.approx((2, 2**2 / 1))


def test_tasks_keep_the_usual_noise_and_runs_the_spread_that_they_show(model):
    one = model(run({"A": [(0, 1, 9), (0, 1, 13)]}))().vertex["A"].time
    assert one.shape**-0.5 == pytest.approx(0.05, abs=0.002)
    job = model(run({"A": [(0, 1, 9)]}), run({"A": [(0, 1, 13)]}, dag=2))()
    assert job.application.run_variation == pytest.approx(0.167, abs=0.001)  # 20 %, and 4 % twice


def test_a_table_with_too_few_splits_to_group_gains_no_task_from_more_slots(model):
    tasks = {"A": [(0, 1, 5)] * 2}
    log = [*run(tasks, plan={"A": TABLE}), *counted(tasks, "A", INPUT_SPLIT_LENGTH_BYTES=500 * MB)]
    job = model(log)
    assert [job(slots=20, data=data).vertex["A"].tasks for data in (1, 2)] == [2, 4]


@pytest.mark.parametrize(("shuffled", "reducers"), [(100_000_000, 4), (900_000_000, 1)])
def test_a_lone_reducer_follows_the_data_unless_its_input_shows_that_the_plan_fixed_it(
    model, shuffled, reducers
):
    tasks = ONE | {"B": [(5, 6, 9)]}
    log = [*run(tasks, SHUFFLE, plan={"A": HIVE}), *counted(tasks, "B", SHUFFLE_BYTES=shuffled)]
    assert model(log)(data=10).vertex["B"].tasks == reducers


def late(end, dag=1, plan=HIVE):
    """B reads a table and is released after 10 s. A ends at `end`."""
    return run({"A": [(0, 1, end)], "B": [(10, 11, 15)]}, dag=dag, plan={"B": TABLE | plan})


@pytest.mark.parametrize(
    ("runs", "is_pruned"),
    [
        ([(9,)], True),
        ([(9,), (8, 2)], True),
        ([(3,)], False),  # most of the delay came after A's end
        ([(9,), (12, 2)], False),  # once, B did not wait
        ([(9, 1, {})], False),  # only Hive prunes
    ],
)
def test_slow_splits_are_told_from_pruning(model, runs, is_pruned):
    job = model(*(late(*one) for one in runs))
    assert (bool(job().edges), "pruning" in job.notes) == (is_pruned, is_pruned)
    assert is_pruned or job().vertex["B"].release_delay.mean == 10


def test_a_slow_first_wave_is_not_charged_to_every_later_container(model):
    job = model(YARN / "cold-chain.txt.gz")
    assert predict(job()) == pytest.approx(51.4, rel=0.03)
    assert predict(job(reuse=0, node_memory=1536)) == pytest.approx(104.3, rel=0.3)


def test_a_nodes_stated_memory_is_not_believed_if_more_ran_on_one(model):
    config = {"yarn.nodemanager.resource.memory-mb": 2600, "tez.am.resource.memory.mb": 512}
    config["yarn.scheduler.minimum-allocation-mb"] = 512

    def notes(nodes):
        log, hosts = [*run({"A": [(0, 1, 5)] * 4}, config=config)], iter(nodes)
        for record in log:
            if [e for e in record["events"] if e["eventtype"] == "TASK_ATTEMPT_STARTED"]:
                record["otherinfo"]["nodeId"] = next(hosts)
        return model(log).notes

    assert "does not settle a node's memory" in notes("aaab")
    assert "does not settle a node's memory" not in notes("aabb")

"""Advice on real runs with known flaws, on made-up runs, and on drawn models."""

import json

import pytest
from drawing import BARRIER, OO, SG, draw, fixed, vertex
from scheduled import Task, logged, splits, tasks
from support import SAMPLES, shared
from yarn import advice_table

import tez2gspn


def advice_on(save, vertices, **cluster):
    return tez2gspn.advise(save(logged(vertices, **cluster)[0], "history.txt"), runs=96)


def change_of(advice, kind):
    (change,) = (change for change in advice.changes if change.kind == kind)
    return change


@pytest.mark.parametrize("log", ["q50-01", "q50-02", "q50-10"])
@pytest.mark.slow
def test_the_first_advice_for_q50_is_more_tasks_in_reducer_2(log):
    first = tez2gspn.advise(shared(f"hive-logs/{log}.txt.gz"), runs=96).changes[0]
    assert first.tasks == {"Reducer 2": (3, 16)}
    assert "Reducer 2" in first.reason
    assert first.settings == {"mapred.reduce.tasks": "16"}


@pytest.mark.parametrize("job", ["0194", "0218"])
def test_a_lone_mapreduce_reducer_becomes_8_to_32(job):
    log = shared(f"mapreduce-logs/job_1475401111718_{job}.jhist.gz")
    first = tez2gspn.advise(log, runs=96).changes[0]
    assert 8 <= first.set["Reduce_tasks"] == int(first.settings["mapreduce.job.reduces"]) <= 32


def test_a_later_slow_start_is_not_advised_since_real_runs_gained_nothing_by_it():
    advice = tez2gspn.advise(shared("mapreduce-logs/job_1475449732703_0051.jhist.gz"), runs=96)
    assert "slow_start" not in [change.kind for change in advice.changes]


@pytest.mark.parametrize(
    ("job", "flaw", "vertices"),
    [
        ("few-reducers", "too few tasks", ["Reducer 2"]),
        ("last-wave", "a nearly empty last wave", ["Map 1"]),
        ("tiny-tasks", "too many tasks", ["Map 1"]),
        ("no-reuse", "reuse off", []),
    ],
)
@pytest.mark.slow
def test_the_flaw_of_a_job_on_real_yarn_is_named(job, flaw, vertices):
    advice = advice_table.advice_on(job)
    assert (flaw, vertices) in [(change.flaw, list(change.tasks)) for change in advice.changes]
    assert advice.findings == ()


def test_a_heavy_task_is_skew_and_gets_no_more_tasks():
    advice = advice_table.advice_on("heavy-task")
    assert [(f.kind, f.vertices) for f in advice.findings] == [("skew", ("Reducer 2",))]
    assert advice.changes == ()
    assert advice.answer.startswith("Skew in Reducer 2")


def test_the_sound_job_gets_no_advice():
    advice = advice_table.advice_on("sound")
    assert (advice.changes, advice.findings, advice.together) == ((), (), None)


def test_the_changes_that_were_applied_on_yarn_are_those_that_are_advised():
    assert advice_table.APPLIED.read_text() == advice_table.applied()


def test_applied_advice_keeps_its_promise():
    if not any(advice_table.LOGS.glob("*-applied.txt.gz")):
        pytest.skip("the advice has not been run on YARN")
    errors = {row.flaw: row.error for row in advice_table.rows() if row.promised}
    assert len(errors) == 5
    assert {flaw: e for flaw, e in errors.items() if e is None or abs(e) > 0.1} == {}


@pytest.mark.slow
def test_a_model_gets_the_advice_of_its_log_and_its_variables_give_the_promised_times(cli):
    log = shared("hive-logs/q50-02.txt.gz")
    cli("import", log, "--runs", 48)
    of_log, of_model = (
        cli("advise", one, "--json", "--runs", 48).record for one in (log, "model.uml")
    )
    assert of_log["changes"] == of_model["changes"]
    times = [c["response_time"]["mean"] for c in of_model["changes"] if c["kind"] != "nodes"]
    assert times == sorted(times)
    for change in *of_model["changes"], of_model["together"]:
        result = tez2gspn.solve(tez2gspn.load("model.uml", change["set"]), runs=48)
        assert result.response_time.mean == change["response_time"]["mean"]


def test_a_hive_setting_acts_on_every_reducer(save):
    job = {
        "Map 1": splits(8, 5),
        "Reducer 2": tasks(2, 200, 250),
        "Reducer 3": tasks(40, 1, 249),
    }
    change = change_of(advice_on(save, job, hive=True), "reducers")
    count = int(change.settings["mapred.reduce.tasks"])
    assert change.tasks == {"Reducer 2": (2, count), "Reducer 3": (40, count)}
    assert "Reducer 3 as" in change.action
    assert count >= 8


def test_a_count_that_was_forced_is_changed_by_the_same_setting(save):
    job = {"Map 1": splits(8, 5), "Reducer 2": tasks(2, 80), "Reducer 3": tasks(2, 1)}
    job["Reducer 4"] = tasks(1, 1)
    advice = advice_on(save, job, hive=True, config={"mapreduce.job.reduces": "2"})
    change = change_of(advice, "reducers")
    assert change.settings == {"mapred.reduce.tasks": "8"}
    assert change.tasks == {"Reducer 2": (2, 8), "Reducer 3": (2, 8)}


def test_a_lone_hive_reducer_is_named_but_not_promised(save):
    advice = advice_on(save, {"Map 1": splits(8, 5), "Reducer 2": tasks(1, 80)}, hive=True)
    assert advice.changes == ()
    assert [finding.kind for finding in advice.findings] == ["one reducer"]


def test_split_sizes_give_the_advised_count_by_the_rule_of_tez(save):
    config = {"tez.grouping.min-size": "1000000000"}
    job = {"Map 1": splits(2, 100, 900), "Reducer 2": tasks(8, 1)}
    change = change_of(advice_on(save, job, hive=True, config=config), "splits")
    least, most = (int(change.settings[f"tez.grouping.{end}-size"]) for end in ("min", "max"))
    assert 0 < least <= most
    assert change.tasks == {"Map 1": (2, 1_800_000_000 // most + 1)}
    assert change.seconds <= change.at_worst < 60


def test_more_tasks_divide_the_rest_but_not_a_heavy_key(save):
    job = {"Map 1": tasks(8, 1), "Reducer 2": [Task(200), *tasks(2, 80)]}
    change = change_of(advice_on(save, job), "parallelism")
    count = change.tasks["Reducer 2"][1]
    assert change.seconds == pytest.approx(2 + 120 + 240 / count, rel=0.05)


@pytest.mark.parametrize(
    ("used", "cores", "size"), [(1000, 4, "2048"), (3500, 4, None), (0, 4, None), (1000, 2, None)]
)
def test_smaller_containers_need_spare_memory_and_spare_cores(save, used, cores, size):
    task = Task(10, {"PHYSICAL_MEMORY_BYTES": used * 2**20})
    config = {"yarn.nodemanager.resource.cpu-vcores": str(cores)}
    advice = advice_on(save, {"Map 1": [task] * 32}, config=config)
    sizes = [c.settings["tez.task.resource.memory.mb"] for c in advice.changes if c.settings]
    assert sizes == [size] * bool(size)


def test_a_cap_on_a_vertex_is_lifted():
    advice = tez2gspn.advise(shared("yarn-logs/cap.txt.gz"), runs=96)
    assert advice.changes[0].settings == {"tez.am.vertex.max-task-concurrency": "-1"}


def test_a_job_in_a_capped_queue_is_promised_the_time_that_it_took_alone():
    capped, alone = (
        tez2gspn.advise(shared(f"yarn-logs/together/{name}.txt.gz"), runs=48)
        for name in ("capped-diamond", "diamond")
    )
    assert capped.changes[0].kind == "queue"
    assert capped.changes[0].seconds == pytest.approx(alone.measured, rel=0.15)


def test_a_truncated_log_needs_partial(cli):
    log = shared("hive-logs/truncated.txt")
    assert "--partial" in cli("advise", log).err
    assert cli("advise", log, "--partial", "--json", "--runs", 24).record["measured"] is None


def test_a_drawn_model_is_changed_by_its_own_variables(save):
    vertices = {"Map": vertex(8, fixed(5)), "Reduce": vertex("$r", fixed("$t"), **BARRIER)}
    model = save(draw(vertices, {("Map", "Reduce"): SG}, 8, context=["in$r=2", "in$t=40"]))
    (change,) = tez2gspn.advise(model).changes
    assert (change.set, change.seconds) == ({"r": 8, "t": 10}, 15)


def test_a_drawn_model_without_variables_is_changed_by_its_tags(cli, save):
    vertices = {"A 1": vertex(5, fixed(8)), "B": vertex(5, fixed(8), on="cluster")}
    hosts = {"cluster": {"resMult": 4, "speedFactor": 2}}
    model = save(draw(vertices, {("A 1", "B"): OO}, hosts))
    change = change_of(tez2gspn.advise(model), "parallelism")
    assert (change.tasks, change.seconds) == ({"A 1": (5, 4), "B": (5, 4)}, 10)
    assert change.set == {}
    pasted = next(line for line in cli("advise", model).out.splitlines() if "A_1.par" in line)
    arguments = pasted.partition("In the model:")[2].split()
    assert "A_1.hostDemand=10" in arguments
    assert cli(model, *arguments, "--no-pnml", "--json").record["response_time"]["mean"] == 10


@pytest.mark.parametrize(
    ("own", "scenario"), [({"maxConcurrency": 2}, {}), ({}, {"maxTaskParallelism": 2})]
)
def test_a_drawn_cap_is_lifted(save, own, scenario):
    advice = tez2gspn.advise(
        save(draw({"A": vertex(8, fixed(10), **own)}, {}, 8, scenario=scenario))
    )
    assert change_of(advice, "concurrency").seconds == 10


def test_a_variable_for_the_mean_alone_does_not_divide_a_tasks_work(save):
    time = ["(expr=$t, unit=s, statQ=mean)", "(expr=900, unit=s, statQ=variance)"]
    model = save(draw({"A": vertex("$n", time)}, {}, 8, context=["in$n=2", "in$t=60"]))
    (task,) = change_of(tez2gspn.advise(model), "parallelism").job.vertices
    assert task.time.shape == pytest.approx(60**2 / 900)


def test_every_change_to_a_drawn_model_can_be_pasted_and_a_doubt_is_said_once(cli, save):
    vertices = {"A": vertex("$n", fixed(2)), "B": vertex(2, fixed(30), **BARRIER)}
    hosts = {"cluster": {"resMult": 8, "cntxtSwT": fixed(9)}}
    model = save(draw(vertices, {("A", "B"): SG}, hosts, context=["in$n=64"]))
    advice = tez2gspn.advise(model)
    assert {"reuse", "parallelism"} <= {change.kind for change in advice.changes}
    for change in *advice.changes, *advice.rejected, advice.together:
        job = tez2gspn.load(model, change.set | change.tags)
        assert tez2gspn.solve(job).response_time.mean == change.seconds
    assert {"A.parallelism": 8, "A.hostDemand": 16} in [change.tags for change in advice.changes]
    assert " ".join(cli("advise", model).out.split()).count("divides evenly") == 1


def test_twice_the_cores_cost_twice_as_much_an_hour(cli, save):
    model = save(draw({"A": vertex(64, fixed(225))}, hosts="$c", context=["in$c=4"]))
    record = cli("advise", model, "--price", 3, "--json").record
    (change,) = record["changes"]
    assert (change["set"], change["response_time"]["mean"]) == ({"c": 8}, 1800)
    for one in record["baseline"], change:
        assert (one["node_hours"]["mean"], one["cost"]["mean"]) == pytest.approx((1, 3))


def test_hive_gets_set_lines_and_no_secret_is_shown(cli, save, tmp_path):
    job = {"Map 1": splits(8, 5), "Reducer 2": tasks(2, 80, 250)}
    outcome = cli(
        "advise", save(logged(job, hive=True)[0], "q.txt"), "--html", "a.html", "--runs", 48
    )
    page = (tmp_path / "a.html").read_text()
    for text in outcome.out, page:
        assert "SET mapred.reduce.tasks=8;" in text
        assert "planted-secret" not in text
    assert f'<p class="answer">{outcome.out.splitlines()[0]}</p>' in page
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", "q.txt"]


def test_names_stay_text(save, tmp_path):
    name = "<script>[red]"
    log = save(logged({"Map": tasks(8, 1), name: tasks(2, 50)})[0], "history.txt")
    advice = tez2gspn.advise(log, html=tmp_path / "a.html", runs=48)
    assert name in json.dumps(advice.record())
    for page in (tmp_path / "a.html").read_text(), advice._repr_html_():
        assert "&lt;script&gt;" in page
        assert "<script" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["log.txt", "--html", "log.txt"], "log.txt: this is an input"),
        (["log.txt", "--set", "node=2"], "did you mean nodes"),
        (["log.txt", "--set", "container_memory=99999"], "log.txt: a container of"),
        (["log.txt", "--dag", "7"], "the log has no DAG"),
        (["log.txt", SAMPLES / "wordcount.uml"], "advice is for one job"),
        ([SAMPLES / "wordcount.uml", "--dag", "1"], "a model has no DAGs"),
        (["absent.txt"], "absent.txt: "),
    ],
)
def test_bad_input_names_its_place(cli, save, arguments, message):
    save(logged({"Map": tasks(8, 1)})[0], "log.txt")
    outcome = cli("advise", *arguments)
    assert outcome.status == 1
    assert message in outcome.err

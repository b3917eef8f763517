"""Two runs that differ in one known way, real or scheduled task by task."""

import pytest
from scheduled import Task, logged, splits, tasks
from support import SAMPLES, shared

import tez2gspn

JOB = {"Map 1": splits(32, 10, 100), "Reducer 2": tasks(8, 20, 50)}


def hive(old, new):
    return tez2gspn.compare(*(shared(f"hive-logs/{n}.txt.gz") for n in (old, new)), runs=96)


def test_container_reuse_comes_first_and_swapping_the_runs_changes_only_signs():
    forth, back = hive("q12-02", "q12-10"), hive("q12-10", "q12-02")
    assert (forth.causes[0].kind, forth.alike) == ("container reuse", False)
    assert "container reuse" in forth.answer
    assert forth.settings == {"tez.am.container.reuse.enabled": (0, 1)}
    assert {c.kind: -c.seconds for c in back.causes} == pytest.approx(
        {c.kind: c.seconds for c in forth.causes}
    )


def test_runs_that_differ_by_chance_are_alike():
    compared = hive("q12-05", "q12-06")
    assert compared.alike
    assert "alike" in compared.answer


@pytest.mark.parametrize(
    ("kind", "vertices", "changed", "cluster"),
    [
        ("data", ["Map 1"], {"Map 1": splits(64, 10, 100)}, {}),
        ("task speed", ["Reducer 2"], {"Reducer 2": tasks(8, 40, 50)}, {}),
        ("containers", [], {}, {"nodes": 2}),
        ("slow node", [], {}, {"slow": {2: 3}}),
        ("task counts", ["Map 1"], {"Map 1": splits(4, 80, 800)}, {}),
    ],
)
def test_one_change_is_the_main_cause(save, kind, vertices, changed, cluster):
    job = {**JOB, "Reducer 3": tasks(1, 0.1, 1)}
    (old, before), (new, after) = logged(job), logged(job | changed, **cluster)
    compared = tez2gspn.compare(save(old, "old.txt"), save(new, "new.txt"), runs=96)
    first = compared.causes[0]
    assert (first.kind, list(first.vertices), compared.alike) == (kind, vertices, False)
    assert first.seconds == pytest.approx(after - before, rel=0.15)
    assert sum(row["seconds"] for row in compared.rows()) == pytest.approx(after - before)


def test_causes_that_cancel_do_not_make_runs_alike(save):
    old, new = logged(JOB)[0], logged(JOB | {"Map 1": splits(64, 10, 100)}, nodes=8)[0]
    compared = tez2gspn.compare(save(old, "old.txt"), save(new, "new.txt"), runs=96)
    assert (compared.difference, compared.alike) == (0, False)
    assert {cause.kind for cause in compared.causes[:2]} == {"data", "containers"}
    assert "cancel" in compared.answer


@pytest.mark.parametrize(
    ("log", "dags", "kind"), [("failures", 2, "failures"), ("cap", (3, 1), "concurrency")]
)
def test_causes_on_real_yarn(log, dags, kind):
    old, new = (shared(f"yarn-logs/{name}.txt.gz") for name in ("session-6", log))
    assert tez2gspn.compare(old, new, dag=dags, runs=96).causes[0].kind == kind


def test_a_wait_behind_another_application_on_real_yarn():
    old, new = (shared(f"yarn-logs/together/{name}.txt.gz") for name in ("diamond", "fifo-diamond"))
    compared = tez2gspn.compare(old, new, runs=96)
    assert compared.causes[0].kind == "waiting for YARN"
    assert compared.causes[0].seconds == pytest.approx(compared.difference, rel=0.2)


def test_the_command_gives_json_and_a_page(cli, save, tmp_path):
    save(logged(JOB)[0], "monday.txt")
    save(logged(JOB | {"Reducer 2": [Task(30)] * 8})[0], "friday.txt")
    record = cli("compare", "monday.txt", "friday.txt", "--json", "--html", "c.html").record
    assert (record["old"]["measured"], record["new"]["measured"]) == (61, 71)
    assert record["vertices"]["Reducer 2"]["new"]["task_seconds"] == 30
    page = (tmp_path / "c.html").read_text()
    assert "<title>friday against monday</title>" in page
    assert "planted-secret" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other.txt"], "not the same job as old.txt: only one has Reducer 2"),
        ([SAMPLES / "wordcount.uml"], "this is no log"),
        (["old.txt", "--html", "old.txt"], "this is an input"),
        (["old.txt", *["--dag", "1"] * 3], "one for both logs"),
    ],
)
def test_bad_input(cli, save, arguments, message):
    save(logged(JOB)[0], "old.txt")
    save(logged({"Map 1": JOB["Map 1"]})[0], "other.txt")
    outcome = cli("compare", "old.txt", *arguments)
    assert outcome.status == 1
    assert message in outcome.err


def compared(save, old, new, hive=False, edits=(None, None)):
    logs = (
        logged(job, hive=hive, edit=edit)[0] for job, edit in zip((old, new), edits, strict=True)
    )
    return tez2gspn.compare(*map(save, logs, ("old.txt", "new.txt")), runs=48)


def test_the_headline_gives_a_vertex_only_its_own_part(save):
    slower = {"Map 1": splits(32, 20, 100), "Reducer 2": tasks(8, 45, 50)}
    assert "adds 65 s, 40 s of it in Map 1" in compared(save, JOB, slower).answer


@pytest.mark.parametrize(("cpu", "words"), [(19, "mostly computing"), (9, "mostly waiting")])
def test_slower_tasks_computed_more_or_waited_more(save, cpu, words):
    old, new = (
        {"Map": [Task(s, {"CPU_MILLISECONDS": c * 1000})] * 32} for s, c in ((10, 9), (20, cpu))
    )
    assert words in compared(save, old, new).causes[0].text


def test_a_large_growth_of_data_is_written_out(save):
    old, new = ({"Map 1": splits(8, seconds, 5 * seconds)} for seconds in (1, 120))
    assert compared(save, old, new).causes[0].text == "Map 1 read 120 times as much"


def test_a_longer_wait_leads_the_answer(save):
    def edit(records):
        next(r for r in records if "dagPlan" in r["otherinfo"])["events"][0]["ts"] -= 600_000

    comparison = compared(save, JOB, JOB, edits=(None, edit))
    assert comparison.answer.startswith("The new run waited 601 s")
    assert [comparison.record()[side]["waited"] for side in ("old", "new")] == [1, 601]
    assert comparison.difference == 0


def test_a_slow_commit_is_named(save):
    def edit(records):
        records[-1]["otherinfo"]["endTime"] += 100_000

    assert "committing the output" in compared(save, JOB, JOB, edits=(None, edit)).answer


def test_two_plans_of_one_query_are_compared_as_far_as_they_match(save):
    """Hive has numbered the reducers anew, and added one."""
    new = {
        "Map 1": splits(64, 10, 100),
        "Reducer 5": JOB["Reducer 2"],
        "Reducer 2": tasks(8, 25, 50),
    }
    comparison = compared(save, JOB, new, hive=True)
    causes = {cause.kind: cause.seconds for cause in comparison.causes}
    assert (causes["data"], causes["plan"]) == pytest.approx((40, 25), rel=0.15)
    assert comparison.vertices["Reducer 2"][1].task_seconds == 20


def test_the_same_work_in_more_tasks_is_no_change_of_speed(save):
    old, new = (JOB | {"Reducer 2": tasks(n, 400 / n, 400 / n)} for n in (2, 8))
    (cause,) = compared(save, old, new).causes
    assert (cause.kind, cause.seconds) == ("task counts", pytest.approx(-150, rel=0.05))


def test_a_run_that_needed_few_nodes_does_not_show_a_smaller_cluster(save):
    few = {"Map 1": splits(1, 10, 100), "Reducer 2": tasks(1, 80, 400)}
    found = compared(save, few, few | {"Reducer 2": tasks(16, 5, 25)})
    assert found.causes[0].kind == "task counts"
    assert "containers" not in [cause.kind for cause in found.causes]


def test_a_split_that_grew_at_the_others_cost_is_skew_and_not_speed(save):
    uneven = {"Map 1": splits(7, 10, 100) + splits(1, 90, 900)}
    (cause,) = compared(save, {"Map 1": splits(8, 20, 200)}, uneven).causes
    assert (cause.kind, cause.seconds) == ("skew", pytest.approx(70, rel=0.1))
    assert "read 1 → 9 times the usual input" in cause.text

"""Settings that act: the counts that they give, who may set them, and the rules against advice."""

import pytest
from scheduled import Task, logged, splits, tasks, with_counters, with_sql
from sets import tpch
from support import ROOT, shared

import tez2gspn
from tez2gspn.hadoop import laws
from tez2gspn.hadoop.conditions import conditions
from tez2gspn.hadoop.frameworks import HIVE, TEZ

FAULTS = ROOT / "tests" / "data" / "faults" / "logs"


def advice_on(save, job, **cluster):
    return tez2gspn.advise(save(logged(job, hive=True, **cluster)[0], "q.txt"), runs=48)


def kinds(changes):
    return [change.kind for change in changes]


def test_a_named_count_is_not_lowered_by_auto_parallelism():
    (change,) = tez2gspn.advise(FAULTS / "auto-parallel.txt.gz", runs=32).changes
    assert (change.settings, change.uncertain) == ({"mapred.reduce.tasks": "16"}, ())


def test_text_is_cut_by_a_lower_least_size():
    (change,) = tez2gspn.advise(FAULTS / "few-text-splits.txt.gz", runs=32).changes
    assert change.tasks == {"Map 1": (4, 16)}
    assert 15 < 209_715_200 / int(change.settings["tez.grouping.min-size"]) <= 16


def test_sizes_that_the_log_does_not_bear_out_give_way_to_a_count_with_room_to_spare():
    change = tez2gspn.advise(tpch.TUNED_ON / "four-1-055-q1.txt.gz", runs=32).changes[0]
    ((key, wanted),) = change.settings.items()
    assert (key, change.uncertain) == ("tez.grouping.split-count", ())
    assert 96 % int(wanted)
    assert change.tasks["Map 1"][1] == laws.packed(96, int(wanted))


def test_a_count_that_is_not_certain_is_said_to_be_so(save):
    job = {"Map 1": splits(8, 5), "Reducer 2": tasks(2, 80, 250), "Reducer 3": tasks(1, 1, 900)}
    change = advice_on(save, job).changes[0]
    assert change.uncertain == ("Reducer 3",)
    assert "Reducer 3 is not certain" in change.caveat
    assert advice_on(save, job, edit=with_sql("select 1 order by 1")).changes[0].uncertain == ()


def test_splits_of_unknown_packing_are_also_priced_with_a_quarter_more_tasks(save, tmp_path):
    config = {"tez.grouping.min-size": "1000000000"}
    change = advice_on(save, {"Map 1": splits(2, 400, 900)}, config=config).changes[0]
    more = tez2gspn.load(tmp_path / "q.txt", {"Map_1_tasks": int(1.25 * change.tasks["Map 1"][1])})
    assert change.uncertain == ("Map 1",)
    assert change.at_worst == pytest.approx(tez2gspn.solve(more).response_time.mean, rel=0.05)
    assert change.at_worst > 1.1 * change.seconds


def test_every_vertex_that_changes_is_announced(save):
    job = {"Map 1": splits(8, 5), "Reducer 2": tasks(2, 200, 250)}
    job |= {f"Reducer {n}": tasks(2, 1, 250) for n in range(3, 9)}
    change = advice_on(save, job).changes[0]
    assert len(change.tasks) == 7
    assert [name for name in change.tasks if name not in change.action + change.caveat] == []


@pytest.mark.parametrize(
    ("name", "framework", "is_hive_4", "said"),
    [
        ("mapred.reduce.tasks", HIVE, False, ["this query alone"]),
        ("mapreduce.job.reduces", HIVE, True, ["this query alone", "confwhitelist"]),
        ("tez.grouping.split-count", HIVE, True, ["this query alone", "confwhitelist"]),
        ("tez.grouping.split-count", TEZ, False, ["this job alone"]),
        ("tez.am.container.reuse.enabled", HIVE, True, ["new session"]),
        ("tez.am.speculation.enabled", HIVE, False, ["Before Hive 4"]),
        ("tez.am.speculation.enabled", HIVE, True, []),
        (
            "tez.shuffle-vertex-manager.min-src-fraction",
            HIVE,
            False,
            ["Before Hive 4", "auto-parallelism", "confwhitelist"],
        ),
    ],
)
def test_who_may_set_a_property_and_when(name, framework, is_hive_4, said):
    sentences = list(conditions([name], framework, is_hive_4))
    assert [words in sentence for words, sentence in zip(said, sentences, strict=True)] == [
        True
    ] * len(said)


def test_smaller_containers_come_before_more_nodes():
    advice = tez2gspn.advise(FAULTS / "large-containers.txt.gz", runs=32)
    assert kinds(advice.changes) == ["container_memory", "nodes"]
    assert advice.changes[0].set["container_memory"] in (3072, 4096)
    assert advice.changes[0].seconds < advice.measured / 2


def test_the_users_own_changes_come_first_even_if_nodes_save_more():
    advice = tez2gspn.advise(FAULTS / "early-reducers", runs=32)
    assert (advice.changes[0].kind, advice.changes[-1].kind) == ("slow_start", "nodes")
    assert advice.changes[-1].seconds < advice.changes[0].seconds
    assert all("before its input" in c.reason for c in advice.changes if c.kind == "reducers")


@pytest.mark.parametrize(
    ("heap", "buffer", "is_advised"), [(1000, 100, True), (2100, 100, False), (1000, 1600, False)]
)
def test_a_smaller_container_must_hold_the_heap_and_the_sort_buffer(save, heap, buffer, is_advised):
    job = {"Map 1": [Task(10, {"PHYSICAL_MEMORY_BYTES": heap * 2**20})] * 64}
    config = {"yarn.nodemanager.resource.cpu-vcores": "4", "tez.runtime.io.sort.mb": str(buffer)}
    advice = advice_on(save, job, config=config)
    assert ("container_memory" in kinds(advice.changes)) == is_advised


def test_more_containers_than_cores_are_not_advised(save):
    job = {"Map 1": [Task(10, {"PHYSICAL_MEMORY_BYTES": 2**27, "CPU_MILLISECONDS": 3000})] * 64}
    advice = advice_on(save, job, config={"yarn.nodemanager.resource.cpu-vcores": "2"})
    assert "container_memory" in kinds(advice.rejected)


@pytest.mark.parametrize(
    ("seconds", "listed", "leads"), [(1, 0, False), (1.9, 1, False), (4, 1, True)]
)
def test_a_saving_of_a_second_is_no_headline(save, seconds, listed, leads):
    advice = advice_on(save, {"Map 1": splits(8, 0.1), "Reducer 2": tasks(2, seconds, 250)})
    assert (len(advice.changes), advice.answer.startswith("Run")) == (listed, leads)


def test_fewer_tasks_are_not_advised_on_a_fixed_cost_that_is_only_a_bound(save):
    edit = with_counters(0, RAW_INPUT_SPLITS=64, INPUT_FILES=64)
    assert "splits" not in kinds(
        advice_on(save, {"Map 1": splits(64, 10, 1000)}, edit=edit).changes
    )


def test_a_saving_within_the_error_is_not_advised(save):
    advice = advice_on(save, {"Map 1": splits(8, 200), "Reducer 2": tasks(4, 50, 250)})
    assert (kinds(advice.changes), "reducers" in kinds(advice.rejected)) == ([], True)


@pytest.mark.slow
def test_a_real_log_with_all_its_counters_gets_advice():
    assert tez2gspn.advise(shared("more-logs/hive/q21.txt.gz"), runs=16).changes[0].kind == "reuse"


@pytest.mark.slow
def test_size_also_gives_the_answer_with_tuned_counts_and_says_what_it_assumed(cli, save):
    job = {"Map 1": splits(64, 10, 1000), "Reducer 2": tasks(2, 100, 250)}
    save(logged(job, hive=True)[0], "q.txt")
    asked = (
        "size",
        "q.txt",
        "--vary",
        "nodes=1:32",
        "--deadline",
        130,
        "--set",
        "data=2",
        "--runs",
        32,
    )
    record = cli(*asked, "--json").record
    tuned = record["tuned"]
    assert tuned["value"] < record["size"]["value"] / 2
    job = tez2gspn.load("q.txt", {"data": 2, "nodes": tuned["value"], **tuned["set"]})
    assert tez2gspn.solve(job, runs=32).response_time.mean == tuned["time"] <= 130
    assert "given 2 times the data" in " ".join(cli(*asked).out.split())

"""Task counts as Hive and Tez make them: against Tez's own loop, and against real Hive."""

import json
import random
from itertools import permutations

import pytest
from scheduled import Task, logged, plan_of, splits, tasks, with_counters, with_sql
from sets import tpch
from support import ROOT, shared

import tez2gspn
from tez2gspn.hadoop import laws
from tez2gspn.history.readers import sql
from tez2gspn.history.readers.reading import read_runs

DATA = ROOT / "tests" / "data"
FAULTS = DATA / "faults" / "logs"


def count(log, vertex, **values):
    return tez2gspn.load(log, values).vertex[vertex].tasks


def filled(lengths, wanted):
    """Tez fills a group while the next split keeps it within the mean size."""
    most, groups, room = sum(lengths) / wanted, 0, 0
    for length in lengths:
        groups, room = (groups, room - length) if length <= room else (groups + 1, most - length)
    return groups


def test_groups_hold_whole_splits():
    chance = random.Random(1)
    for _ in range(300):
        n, wanted = chance.randint(2, 300), chance.randint(2, 60)
        if 0.1 < n / wanted % 1 < 0.9:
            lengths = [chance.uniform(0.999, 1.001) for _ in range(n)]
            assert laws.packed(n, wanted) == filled(lengths, wanted)
        values = {"data": 1, "bytes": 1e9, "slots": wanted, "split_waves": 1}
        values |= {"split_min": 1, "split_max": 1e12}
        assert laws.Packing(n).value(values) == laws.packed(n, wanted)


@pytest.mark.parametrize(
    "law",
    [laws.Packing(9, 2**27, 0.5, 1, 1.25), laws.AutoReducers(1e9, 5e7, 0.25, 2), laws.Planned(1)],
)
def test_a_law_is_read_as_it_was_written(law):
    assert laws.read_count(str(law)) == law


@pytest.mark.parametrize("query", ["q1", "window"])
def test_real_hive_gives_the_predicted_counts_on_other_nodes_and_data(query):
    rows = [r for r in tpch.rows(tpch.TUNED_ON / "index.csv") if r["query"] == query]
    plain = {
        (r["nodes"], r["data"]): r for r in rows if not r["settings"] and r["node_mb"] == "2560"
    }
    assert len(plain) >= 5
    for one, other in permutations(plain.values(), 2):
        values = {"nodes": other["nodes"], "data": f"{other['data']}/{one['data']}"}
        made = tpch.job_from(tpch.TUNED_ON / one["file"], values).vertex["Map 1"].tasks
        assert made == pytest.approx(tpch.counts(other)["Map 1"], rel=0.13)


def test_raw_splits_of_text_follow_the_least_size():
    log = FAULTS / "few-text-splits.txt.gz"
    assert count(log, "Map 1", split_min=13_200_000, split_max=13_200_000) == 16


def test_files_that_are_one_split_each_are_not_cut(save):
    edit = with_counters(0, RAW_INPUT_SPLITS=4, INPUT_FILES=4)
    log = save(logged({"Map 1": splits(4, 150, 52.4288)}, hive=True, edit=edit)[0], "q.txt")
    assert count(log, "Map 1", split_min=1e6, split_max=1e6) == 4


@pytest.mark.parametrize(("scheme", "logged_tasks", "on_twice"), [("S3A", 14, 28), ("HDFS", 3, 3)])
def test_splits_with_no_host_ignore_the_least_size(save, scheme, logged_tasks, on_twice):
    job = {"Map 1": tasks(logged_tasks, 5, 90 / logged_tasks, f"{scheme}_BYTES_READ")}
    config = {"tez.grouping.split-waves": "1.7"}
    edit = with_counters(0, RAW_INPUT_SPLITS=1000, INPUT_FILES=1000)
    log = save(logged(job, hive=True, config=config, edit=edit)[0], "q.txt")
    assert count(log, "Map 1", nodes=8) == on_twice


def test_sizes_that_do_not_explain_a_count_are_scaled_to_it():
    log = tpch.TUNED_ON / "four-1-049-mapjoin.txt.gz"  # the query had set a tenth of the size
    assert [count(log, "Map 1", **v) for v in ({}, {"nodes": 1}, {"data": 2})] == [96, 96, 192]


def test_auto_parallelism_plans_twice_the_count_and_merges_by_the_real_bytes():
    law = laws.AutoReducers(estimate=250e6, real=44e6, low=0.25, high=2)
    made = {
        each: law.value({"data": 1, "max_reducers": 8, "bytes_per_reducer": each})
        for each in (256e6, 32e6, 5.4e6)
    }
    assert made == {256e6: 2, 32e6: 2, 5.4e6: 8}  # as on Hive 4.1.0


def test_a_reducer_that_the_plan_fixes_stays_alone_and_grows_longer():
    one, ten = (tez2gspn.load(FAULTS / "order-by.txt.gz", {"data": d}) for d in (1, 10))
    assert ten.vertex["Reducer 2"].tasks == 1
    assert ten.vertex["Reducer 2"].time.mean > 9.5 * one.vertex["Reducer 2"].time.mean


@pytest.mark.parametrize(
    ("text", "counters", "on_more"),
    [
        ("select k, count(*) from t group by k", {"REDUCE_INPUT_GROUPS": 9}, 8),
        ("select * from t order by k", {"REDUCE_INPUT_GROUPS": 9}, 1),
        ("select sum(x) from t", {"REDUCE_INPUT_GROUPS": 1, "REDUCE_INPUT_RECORDS": 8}, 1),
        ("select sum(x) from t", {"INPUT_RECORDS_PROCESSED": 8}, 1),
    ],
)
def test_the_sql_and_the_keys_tell_which_lone_reducers_are_fixed(save, text, counters, on_more):
    job = {"Map 1": splits(8, 5), "Reducer 2": [Task(50, {"SHUFFLE_BYTES": 2e8, **counters})]}
    log = save(logged(job, hive=True, edit=with_sql(text))[0], "q.txt")
    assert count(log, "Reducer 2", data=10) == on_more


@pytest.mark.parametrize(
    ("text", "is_ordered", "has_lone_stage"),
    [
        ("select 'order by' from t -- order by x", False, False),
        ("select rank() over (partition by a order by b) from t ORDER\nBY 1 limit 5", True, False),
        ("select rank() over (order by b) from t", False, True),
        ("select * from (select * from t order by a) u", False, True),
        ("insert into u select * from t limit 5", False, True),
    ],
)
def test_what_the_sql_demands(text, is_ordered, has_lone_stage):
    assert sql.read(text)[1:] == (is_ordered, has_lone_stage)


def test_a_file_that_cannot_be_split_stays_one_task():
    assert count(FAULTS / "unsplittable", "Map", data=3) == 1


def test_each_table_grows_on_its_own():
    log = tpch.TUNED_ON / "four-1-034-q3.txt.gz"
    work = [
        {v.name: v.tasks * v.time.mean for v in tez2gspn.load(log, values).vertices}
        for values in ({}, {"Map_7_data": 2})
    ]
    growth = {name: work[1][name] / work[0][name] for name in work[0]}
    assert [growth[name] for name in ("Map 1", "Map 6", "Reducer 2")] == [1, 1, 1]
    assert growth["Map 7"] == pytest.approx(2, rel=0.02)
    assert 1.8 < growth["Reducer 3"] < 2.2


def test_hives_record_gives_the_querys_own_settings():
    (alone,), (both,) = (read_runs([DATA / "query-data" / name]) for name in ("history.txt.gz", ""))
    keys = "mapreduce.job.reduces", "tez.grouping.max-size"
    assert [alone.settings[key] for key in keys] == [-1, 4e6]
    assert [both.settings[key] for key in keys] == [5, 1.5e6]


def test_a_plans_payload_gives_them_too_but_not_those_that_a_master_reads(save):
    own = {"tez.grouping.max-size": "7", "tez.am.container.reuse.enabled": "false"}

    def edit(records):
        payload = json.dumps({"config": own})
        plan_of(records)["vertices"][0]["additionalInputs"][0]["userPayloadAsText"] = payload

    (run,) = read_runs([save(logged({"Map 1": splits(2, 1)}, hive=True, edit=edit)[0], "q.txt")])
    assert {key: run.settings.get(key) for key in own} == dict(zip(own, (7, None), strict=True))


def test_the_loss_from_packing_shrinks_as_groups_grow():
    """The real run made 50 groups where Tez wanted 27, and does not count its splits."""
    log = shared("more-logs/hive/q85.txt.gz")
    assert [count(log, "Map 1", split_min=size, split_max=size) for size in (1.39e9, 2e10)] == [
        7,
        1,
    ]


def test_sizes_that_tez_refuses_get_a_warning():
    job = tez2gspn.load(FAULTS / "few-text-splits.txt.gz", {"split_max": 1e6})
    assert any("Tez would fail the query" in warning for warning in job.warnings)


def test_sizes_that_a_set_count_leaves_unused_get_none():
    job = tez2gspn.load(FAULTS / "few-text-splits.txt.gz", {"Map_1_wanted": 2})
    assert not any("Tez would fail the query" in warning for warning in job.warnings)


def test_reducers_beyond_the_sessions_limit_all_keep_their_counts(save):
    job = {"Map 1": splits(2, 5), "Reducer 2": tasks(4, 5), "Reducer 3": tasks(9, 5)}
    log = save(logged(job, hive=True, config={"hive.exec.reducers.max": "2"})[0], "q.txt")
    assert [vertex.tasks for vertex in tez2gspn.load(log).vertices] == [2, 4, 9]


def test_text_files_that_each_end_in_a_short_split_keep_their_count(save):
    edit = with_counters(0, RAW_INPUT_SPLITS=16, INPUT_FILES=5)
    log = save(logged({"Map 1": splits(16, 5, 62.5)}, hive=True, edit=edit)[0], "q.txt")
    assert count(log, "Map 1") == 16


def test_a_heavy_key_with_no_work_can_have_another_count(save):
    job = {"Map 1": splits(2, 5), "Reducer 2": [*tasks(3, 5, 1), *tasks(1, 50, 10)]}
    log = save(logged(job, hive=True)[0], "q.txt")
    assert count(log, "Reducer 2", Reducer_2_tasks=8, Reducer_2_work=0, Reducer_2_fixed=0) == 8

"""Runs that look like a trouble and are none, and what a trouble's words depend on."""

import logbook
import pytest
from drawing import draw, fixed, vertex
from scheduled import Task, plan_of, splits, tasks, with_counters, with_sql
from support import ROOT, shared

import tez2gspn
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.findings import findings

FAULTS = ROOT / "tests" / "data" / "faults" / "logs"
LONG = {"Map 1": splits(8, 400, 100)}
BATCHES_OFF = {"config": {"hive.vectorized.execution.enabled": "false"}}


def some(count, seconds, megabytes=100, **counters):
    size = {"INPUT_SPLIT_LENGTH_BYTES": megabytes * 1e6, "SHUFFLE_BYTES": megabytes * 1e6}
    return [Task(seconds, size | counters)] * count


def remote(count, seconds, megabytes=100, **counters):
    return some(count, seconds, megabytes, RACK_LOCAL_TASKS=1, **counters)


def by_row(cpu):
    return some(8, 9, CPU_MILLISECONDS=cpu, INPUT_RECORDS_PROCESSED=5e6)


def killed(cause, count, seconds):
    def edit(records):
        for task in range(count):
            attempt = 1, 0, task, 1, 1, 1 + seconds
            records += logbook.attempt(*attempt, "KILLED", taskAttemptErrorEnum=cause)

    return edit


def broadcast(records):
    plan = plan_of(records)
    plan["edges"][0]["dataMovementType"] = "BROADCAST"
    plan["vertices"][1]["additionalInputs"] = [{"name": "u", "initializer": "HiveSplitGenerator"}]


def kinds(subject):
    return [finding.kind for finding in findings(subject)]


NO_TROUBLES = {
    "cheap garbage": (LONG | {"Reducer 2": some(8, 20, GC_TIME_MILLIS=3000)}, {}),
    "cheap waiting": (LONG | {"Reducer 2": some(8, 40, CPU_MILLISECONDS=2000)}, {}),
    "cheap shuffle": (LONG | {"Reducer 2": some(8, 30, 10, MERGE_PHASE_TIME=25_000)}, {}),
    "cheap skew": (LONG | {"Reducer 2": some(1, 35, 400) + some(7, 10)}, {}),
    "cheap spills": (LONG | {"R": some(4, 22, ADDITIONAL_SPILL_COUNT=1) + some(4, 20)}, {}),
    "cheap slow node": ({"Map 1": splits(1, 400), "R": tasks(16, 5)}, {"slow": {1: 1.4}}),
    "cheap remote reads": ({"Map 1": remote(4, 30) + some(4, 15), "R": tasks(8, 400)}, {}),
    "cheap empty splits": ({"Map 1": splits(4, 30, 9) + splits(12, 0.5), "R": tasks(8, 99)}, {}),
    "cheap whole file": ({"Map 1": splits(1, 20, 5000), "R": tasks(8, 400)}, {}),
    "cheap broadcast": (LONG | {"Map 2": some(4, 30) + splits(4, 20, 100)}, {"edit": broadcast}),
    "a small broadcast": (
        {"Map 1": splits(8, 1), "Map 2": some(4, 30, 5) + splits(4, 20, 5)},
        {"edit": broadcast},
    ),
    "cheap preemption": (LONG, {"edit": killed("EXTERNAL_PREEMPTION", 1, 5)}),
    "cheap own preemption": (LONG, {"edit": killed("INTERNAL_PREEMPTION", 2, 200)}),
    "cheap session": (
        {"Map 1": splits(8, 2000, 100)},
        {"edit": with_sql("select 1", "hive_20231114221000_1")},
    ),
    "the usual time to compile": (
        {"Map 1": splits(8, 5, 100)},
        {"edit": with_sql("select 1", "hive_20231114221311_1")},
    ),
    "a node that is a little slower": ({"Map 1": splits(64, 10, 100)}, {"slow": {1: 1.25}}),
    "remote and as fast": ({"Map 1": remote(12, 12) + some(4, 10)}, {"nodes": 1, "each": 4}),
    "remote with more input": ({"Map 1": remote(8, 18, 180) + some(8, 10)}, {}),
    "all remote": ({"Map 1": remote(16, 20)}, {}),
    "an object store": ({"Map 1": remote(8, 18, S3A_BYTES_READ=1e8) + some(8, 10)}, {}),
    "short tasks that wait": ({"Map 1": some(8, 8, CPU_MILLISECONDS=200)}, {}),
    "a program that waits": ({"Map 1": some(8, 60, CPU_MILLISECONDS=2000)}, {"hive": False}),
    "a program's one task": ({"Map 1": splits(8, 5), "R": tasks(1, 80)}, {"hive": False}),
    "one slot": ({"Map 1": splits(1, 5), "Reducer 2": tasks(1, 80)}, {"nodes": 1, "each": 1}),
    "a reducer that a setting divides": (
        {"Map 1": splits(8, 5), "Reducer 2": some(1, 80, REDUCE_INPUT_GROUPS=9)},
        {"edit": with_sql("select a from t group by a")},
    ),
    "few splits of a usual size": ({"Map 1": splits(2, 100, 100), "R": tasks(8, 1)}, {}),
    "many large files": ({"Map 1": some(8, 9, 1000)}, {"edit": with_counters(0, INPUT_FILES=2000)}),
    "a few small files": ({"Map 1": some(8, 9, 1)}, {"edit": with_counters(0, INPUT_FILES=64)}),
    "whole files for every slot": ({"Map 1": some(8, 100, 5000), "R": tasks(8, 1)}, {}),
    "few rows": (
        {"Map 1": some(8, 9, CPU_MILLISECONDS=8000, INPUT_RECORDS_PROCESSED=9)},
        BATCHES_OFF,
    ),
    "rows that may be in batches": ({"Map 1": by_row(cpu=8000)}, {}),
    "rows that are waited for": ({"Map 1": by_row(cpu=3000)}, BATCHES_OFF),
    "rows of a reducer": ({"Map 1": splits(8, 5), "Reducer 2": by_row(cpu=8000)}, BATCHES_OFF),
    "rows in batches all the same": (
        {"Map 1": by_row(cpu=8000)},
        BATCHES_OFF | {"edit": with_counters(0, RECORDS_IN=4e10)},
    ),
}


@pytest.mark.parametrize("case", NO_TROUBLES)
def test_this_is_no_trouble(subject_of, case):
    job, cluster = NO_TROUBLES[case]
    assert kinds(subject_of(job, **cluster)) == []


@pytest.mark.parametrize(
    ("log", "mistaken"),
    [
        ("empty-splits.txt.gz", {"skew", "straggler"}),
        ("memory-kills-failed.txt.gz", {"failures", "slow commit"}),
        ("partition-pruning", {"slow splits"}),
    ],
)
def test_one_trouble_is_not_also_named_as_another(subject_of, log, mistaken):
    assert mistaken.isdisjoint(kinds(subject_of(FAULTS / log)))


def test_a_run_that_was_killed_late_had_no_slow_commit(subject_of):
    def edit(records):
        records[-1]["otherinfo"] |= {"status": "KILLED", "endTime": logbook.ms(900)}

    assert "slow commit" not in kinds(subject_of(LONG, edit=edit))


def test_a_node_with_some_usual_tasks_is_not_slow(subject_of):
    job = {"Map 1": (some(1, 10) + some(1, 15)) * 5 + some(6, 10)}
    assert cures.slow_nodes(subject_of(job, nodes=2, each=8).runs[0]) == []


def test_vectorization_that_is_turned_off_gets_its_setting(subject_of):
    (finding,) = findings(subject_of({"Map 1": by_row(cpu=8000)}, **BATCHES_OFF))
    assert finding.settings == {"hive.vectorized.execution.enabled": "true"}


@pytest.mark.parametrize(
    ("name", "megabytes", "hive", "said", "unsaid"),
    [
        ("Map 1", 100, True, ["splittable files", "read 8.0 times as much"], "key"),
        ("Reducer 2", 100, True, ["one key", "hive.groupby.skewindata"], "no sizes"),
        ("Reducer 2", 0, False, ["one key", "With no sizes"], "hive"),
    ],
)
def test_the_remedy_for_skew_fits_the_vertex(subject_of, name, megabytes, hive, said, unsaid):
    skewed = some(1, 80, 8 * megabytes) + some(7, 10, megabytes)
    (finding,) = findings(subject_of({"Map 1": splits(8, 1), name: skewed}, hive=hive))
    words = finding.text + finding.remedy
    assert [part for part in said if part not in words] == []
    assert unsaid not in words


def test_a_drawn_model_shows_skew_and_failures_without_a_log(save):
    weights = "{9,1,1,1,1,1,1,1}"
    model = draw({"A": vertex(8, fixed(9), taskWeights=weights, failureProbability=0.1)}, hosts=8)
    found = {f.kind: f for f in tez2gspn.advise(save(model), runs=16).findings}
    assert "splittable files" in found["skew"].remedy
    assert found["failures"].text == "Attempts fail: 10 % in A."


@pytest.mark.parametrize(("name", "empty"), [("Map", 12), ("Other", 0)])
def test_only_a_vertex_that_reads_files_has_empty_splits(subject_of, name, empty):
    run = subject_of({name: splits(4, 30, 9) + splits(12, 1)}, hive=False).runs[0]
    assert cures.empty_tasks(run, name) == empty


def test_lost_work_is_not_blamed_for_what_more_nodes_would_save(subject_of):
    job = {"Map 1": splits(64, 20, 100), "Reducer 2": tasks(8, 1)}
    more = subject_of(job, {"nodes": 16}, edit=killed("EXTERNAL_PREEMPTION", 1, 2))
    assert kinds(more) == []
    (lost,) = findings(subject_of(job, edit=killed("EXTERNAL_PREEMPTION", 16, 19)))
    assert (lost.kind, lost.vertices) == ("preemption", ("Map 1",))


def test_preemption_by_the_master_must_cost_more_since_the_model_has_it(subject_of):
    edit = killed("INTERNAL_PREEMPTION", 8, 120)
    assert kinds(subject_of(LONG, edit=edit)) == []


def test_a_job_is_well_off_in_its_master_if_containers_start_slowly(subject_of, save, monkeypatch):
    (log,) = (ROOT / "tests" / "data" / "hadoop").glob("*-json.jhist")
    inside = save(log.read_text().replace('"uberized":false', '"uberized":true'), log.name)
    subject = subject_of(inside)
    monkeypatch.setattr("tez2gspn.history.fitting.containers.USUAL_LAUNCH", 1000)
    assert "uber" not in kinds(subject)


def test_a_wait_behind_another_application_is_the_same_whatever_is_set(subject_of):
    log = shared("yarn-logs/together/fifo-diamond.txt.gz")
    (logged,), (grown,) = (
        [f.seconds for f in findings(subject_of(log, values)) if f.kind == "waiting for YARN"]
        for values in ({}, {"data": 4})
    )
    assert logged == grown > 10


@pytest.mark.parametrize(
    ("launch", "work", "processor", "reuse", "held", "is_named"),
    [
        (15, 8, "hive", "true", 0, True),
        (15, 8, "pig", "true", 0, False),
        (15, 8, "hive", "false", 0, False),
        (15, 8, "hive", "true", 4, False),
        (4, 2, "hive", "true", 0, False),
    ],
)
def test_a_cold_session_is_of_hive_with_reuse_and_costs_some_seconds(
    subject_of, save, launch, work, processor, reuse, held, is_named
):
    plan = {"Map 1": {"processorClass": f"org.apache.{processor}.MapTezProcessor"}}
    config = {"tez.am.container.reuse.enabled": reuse}
    records = list(logbook.run({"Map 1": [(0, launch, launch + work)] * 4}, (), config, plan=plan))
    for n, record in enumerate(records):
        if record["events"] and record["events"][0]["eventtype"] == "TASK_ATTEMPT_STARTED":
            record["otherinfo"]["containerId"] = f"container_1_0001_01_{n:06}"
    counters = [{"counterName": "INITIAL_HELD_CONTAINERS", "counterValue": held}]
    records[-1]["otherinfo"]["counters"] = {"counterGroups": [{"counters": counters}]}
    subject = subject_of(save(logbook.simple_history(records), "q.txt"))
    assert ("cold session" in kinds(subject)) == is_named


@pytest.mark.parametrize(("prunes", "is_named"), [("true", False), ("false", True)])
def test_waiting_to_prune_partitions_is_not_computing_splits(subject_of, save, prunes, is_named):
    reads = {"additionalInputs": [{"name": "t", "initializer": "HiveSplitGenerator"}]}
    times = {"Map 1": [(0, 1, 60), (0, 1, 2)], "Map 2": [(61, 61, 120)]}
    config = {"hive.tez.dynamic.partition.pruning": prunes}
    records = list(logbook.run(times, (), config, plan=dict.fromkeys(times, reads)))
    (second,) = (r for r in records if r["otherinfo"].get("vertexName") == "Map 2")
    second["events"][0]["ts"] = logbook.ms(61)
    subject = subject_of(save(logbook.simple_history(records), "q.txt"))
    assert ("slow splits" in kinds(subject)) == is_named


def test_a_mapreduce_jobs_wait_for_its_master_is_part_of_its_time(save):
    (log,) = (ROOT / "tests" / "data" / "hadoop").glob("*-json.jhist")
    submitted = f'"submitTime":{logbook.EPOCH}'
    late = log.read_text().replace(submitted, f'"submitTime":{logbook.EPOCH - 100_000}')
    logs = save(log.read_text(), "old/job.jhist"), save(late, "new/job.jhist")
    main = tez2gspn.compare(*logs, runs=16).causes[0]
    # Of its launch of 102 s, 5 are what a master takes anyway.
    assert (main.kind, main.seconds) == ("waiting for YARN", pytest.approx(97))


def test_a_run_that_was_killed_for_no_known_reason_is_still_said_to_be(subject_of):
    def edit(records):
        records[-1]["otherinfo"]["status"] = "KILLED"

    assert kinds(subject_of(LONG, edit=edit)) == ["failed"]

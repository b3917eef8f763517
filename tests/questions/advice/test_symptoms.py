"""Each trouble is named where a log shows it, and not where a log falls just short of it."""

import logbook
import pytest
from scheduled import Task, logged, splits, tasks, with_counters, with_sql
from support import ROOT, shared

import tez2gspn
from tez2gspn.hadoop.diagnostics import Cause, cause_of

FAULTS = ROOT / "tests" / "data" / "faults" / "logs"
SOUND = {"Map 1": splits(16, 20, 100), "Reducer 2": tasks(8, 20, 50)}


def advice_on(save, job=SOUND, **cluster):
    return tez2gspn.advise(save(logged(job, hive=True, **cluster)[0], "q.txt"), runs=32)


def found(advice):
    return {finding.kind: finding for finding in advice.findings}


def maps(seconds, **counters):
    return {"Map 1": [Task(seconds, counters)] * 16}


def test_a_sound_job_has_no_finding(save):
    assert advice_on(save).findings == ()


@pytest.mark.parametrize(
    ("log", "kind", "seconds", "evidence"),
    [
        ("order-by.txt.gz", "one reducer", 112, "no setting"),
        ("master-wait.txt.gz", "waiting for the master", 897, "maximum-am-resource-percent"),
        ("slow-splits.txt.gz", "slow splits", 900, "small files"),
        ("empty-splits.txt.gz", "empty splits", 160, "1,500 of the 1,508"),
        ("unsplittable.txt.gz", "unsplittable", 1160, "2,500 MB"),
        ("unsplittable", "unsplittable", 1160, "gzip"),
        ("memory-kills.txt.gz", "failures", 170, "hive.tez.java.opts"),
        ("speculation-on.txt.gz", "straggler", 90, "on already"),
    ],
)
def test_the_largest_cause_leads_the_answer(log, kind, seconds, evidence):
    advice = tez2gspn.advise(FAULTS / log, runs=32)
    first = advice.findings[0]
    assert (first.kind, first.seconds) == (kind, pytest.approx(seconds, rel=0.15))
    assert evidence in f"{first.text} {first.remedy}"
    assert advice.answer.startswith(first.name)
    if kind in ("one reducer", "unsplittable", "straggler"):
        assert (advice.changes, first.settings) == ((), {})


def test_the_wait_from_submission_is_in_the_json():
    record = tez2gspn.advise(FAULTS / "master-wait.txt.gz", runs=8).record()
    assert record["waited"] == pytest.approx(903.4)
    assert record["measured"] < 60


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ("memory-kills-failed.txt.gz", ["too much memory", "hive.tez.container.size"]),
        ("failed-mapreduce", ["the job ended as FAILED", "4 attempts", "mapreduce.map.java.opts"]),
        ("stuck-task.txt.gz", ["1 task of Reducer 2 still ran", "29 had taken"]),
    ],
)
def test_a_run_that_did_not_succeed_gets_its_reason(cli, log, words):
    outcome = cli("advise", FAULTS / log)
    assert outcome.status == 1
    assert [word for word in words if word not in " ".join(outcome.err.split())] == []


def test_a_run_that_has_not_ended_is_not_told_to_add_nodes():
    advice = tez2gspn.advise(FAULTS / "stuck-task.txt.gz", partial=True, runs=16)
    assert advice.answer.startswith("The run has not ended in this log. 1 task of Reducer 2")
    assert advice.changes == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("is running 4096B beyond the 'PHYSICAL' memory limit", Cause.CONTAINER_MEMORY),
        ("Hive Runtime Error while processing row: java.lang.OutOfMemoryError", Cause.HEAP),
        ("Hive Runtime Error while processing row {secret}", Cause.BAD_ROW),
        ("AttemptID:attempt_1 Timed out after 600 secs", Cause.TIMEOUT),
        ("secret", Cause.UNKNOWN),
    ],
)
def test_a_diagnostic_is_reduced_to_a_known_cause(text, cause):
    assert cause_of(text) is cause


@pytest.mark.parametrize(
    ("asked", "is_named"), [("20231114221000", True), ("20231114221315", False)]
)
@pytest.mark.parametrize("hour", ["22", "17"])  # the server's clock may be in another zone
def test_a_wait_for_a_session(save, asked, is_named, hour):
    caller = f"hive_{asked.replace('1422', f'14{hour}')}_1"
    advice = advice_on(save, edit=with_sql("select 1", caller))
    assert advice.answer.startswith("The time before the DAG took about 199 s") == is_named


def test_a_slow_commit(save):
    def edit(records):
        records[-1]["otherinfo"]["endTime"] += 100_000

    assert found(advice_on(save, edit=edit))["slow commit"].seconds == 100


@pytest.mark.parametrize(
    ("cause", "kind"), [("EXTERNAL_PREEMPTION", "preemption"), ("OUTPUT_LOST", "lost output")]
)
def test_lost_attempts(save, cause, kind):
    def edit(records):
        for task in range(8):
            records += logbook.attempt(1, 0, task, 1, 1, 20, "KILLED", taskAttemptErrorEnum=cause)

    assert "8 attempts" in found(advice_on(save, edit=edit))[kind].text


def test_a_master_that_preempts_its_own_warm_containers_on_real_hive():
    advice = tez2gspn.advise(shared("tpch/logs/two-1-090-mapjoin.txt.gz"), runs=32)
    assert advice.answer.startswith("Preemption by the master")


@pytest.mark.slow
def test_a_large_broadcast_on_a_real_cluster():
    advice = tez2gspn.advise(shared("more-logs/hive/q85.txt.gz"), runs=32)
    assert "50 tasks of Map 1 each loaded a broadcast of 106 MB" in found(advice)["broadcast"].text


@pytest.mark.parametrize(("records", "is_named"), [(5e6, True), (5e3, False)])
def test_rows_that_are_not_taken_in_batches(save, records, is_named):
    job = maps(20, CPU_MILLISECONDS=19_000, INPUT_RECORDS_PROCESSED=records)
    advice = advice_on(save, job, edit=with_counters(0, RECORDS_IN=16 * 5e6))
    assert ("no vectorization" in found(advice)) == is_named


@pytest.mark.parametrize(
    ("kind", "counter", "troubled", "sound"),
    [
        ("waiting tasks", "CPU_MILLISECONDS", 2_000, 30_000),
        ("garbage collection", "GC_TIME_MILLIS", 20_000, 2_000),
        ("spills", "ADDITIONAL_SPILL_COUNT", 3, 0),
    ],
)
def test_a_counter_that_shows_a_trouble(save, kind, counter, troubled, sound):
    kinds = [list(found(advice_on(save, maps(60, **{counter: n})))) for n in (troubled, sound)]
    assert kinds == [[kind], []]


@pytest.mark.parametrize(("megabytes", "is_named"), [(10, True), (2000, False)])
def test_a_shuffle_that_is_slow_for_its_size(save, megabytes, is_named):
    task = Task(60, {"SHUFFLE_BYTES": megabytes * 1e6, "MERGE_PHASE_TIME": 50_000})
    advice = advice_on(save, {"Map 1": splits(8, 5), "Reducer 2": [task] * 8})
    assert ("slow shuffle" in found(advice)) == is_named


@pytest.mark.parametrize(("files", "is_named"), [(50_000, True), (64, False)])
def test_small_files(save, files, is_named):
    advice = advice_on(save, edit=with_counters(0, INPUT_FILES=files))
    assert ("small files" in found(advice)) == is_named


def test_a_slow_node(save):
    advice = advice_on(save, {"Map 1": splits(64, 10, 100)}, slow={2: 3})
    assert "3.0 times as long" in found(advice)["slow node"].text


def test_a_job_that_ran_inside_its_master(save):
    (log,) = (ROOT / "tests" / "data" / "hadoop").glob("*-json.jhist")
    text = log.read_text()
    assert '"uberized":false' in text
    advice = tez2gspn.advise(
        save(text.replace('"uberized":false', '"uberized":true').encode(), log.name), runs=16
    )
    assert found(advice)["uber"].settings == {"mapreduce.job.ubertask.enable": "false"}
    assert "uber" not in found(tez2gspn.advise(log, runs=16))


def test_the_sql_does_not_leak(save):
    edit = with_sql(f"select {logbook.SECRET} from t order by 1")
    advice = advice_on(save, {"Map 1": splits(8, 5), "Reducer 2": tasks(1, 80)}, edit=edit)
    assert logbook.SECRET not in str(advice.record())

"""MapReduce's history. validation/hadoop/WriteLogs.java has the job that Hadoop wrote down."""

import csv
import gzip
import json
import re

import pytest
from log_checks import facts, model_text, read
from log_formats import BINARY_JHIST, JHIST, JOB_CONF, zipped
from logbook import EPOCH, SECRET
from support import shared

from tez2gspn.history.importing import import_logs
from tez2gspn.history.readers import jhist
from tez2gspn.history.run import Outcome
from tez2gspn.support.errors import Tez2GspnError

JSON, BINARY = JHIST.read_bytes(), BINARY_JHIST.read_bytes()
BOTH = pytest.mark.parametrize("log", [JHIST, BINARY_JHIST], ids=["JSON", "binary"])


def since_submission(times):
    return [round(time - EPOCH / 1000, 3) for time in times]


@BOTH
def test_the_record_has_what_the_job_did(log):
    (run,), warnings = read(log)
    maps, reduces = run.vertices["Map"].attempts, run.vertices["Reduce"].attempts
    assert (run.id, run.status, run.nodes, warnings) == (f"job_{EPOCH}_0001", "SUCCEEDED", 2, "")
    assert since_submission([run.start, run.masters[0].launched, run.end]) == [0, 2, 56.1]
    assert since_submission(maps.start) == [6, 6, 6, 10, 17, 18, 21, 29]
    assert since_submission(maps.end) == [16, 17, 9, 20, 27, 28, 33, 33]
    assert maps.outcome[[2, 7]].tolist() == [Outcome.FAILED, Outcome.SPECULATION]
    kept = run.vertices["Map"].tasks.winner
    assert maps.counters.input_records[kept].tolist() == [*range(1000, 1006)]
    assert (maps.counters.read_bytes[0], maps.counters.cpu[0]) == (2**32, 9)
    assert since_submission([*reduces.shuffle_end, *reduces.sort_end]) == [38, 38, 40, 40]
    assert run.settings["mapreduce.job.reduce.slowstart.completedmaps"] == 1


def test_without_its_settings_a_job_has_the_container_sizes_that_it_counted(tmp_path):
    counted = {"MILLIS_MAPS": 70, "MB_MILLIS_MAPS": 70 * 4800, "MILLIS_REDUCES": 9}
    counted["MB_MILLIS_REDUCES"] = 9 * 2048
    counts = [{"name": name, "value": value} for name, value in counted.items()]
    *lines, last = JSON.strip().splitlines()
    (ending,) = (record := json.loads(last))["event"].values()
    ending["totalCounters"]["groups"] = [{"name": "JobCounter", "counts": counts}]
    (log := tmp_path / "job.jhist").write_bytes(b"\n".join([*lines, json.dumps(record).encode()]))
    imported = import_logs([log])
    sizes = [imported.runs[0].run.configuration.container(name) for name in ("Map", "Reduce")]
    assert sizes == [(4800, 5120), (2048, 2048)]
    assert "its settings are missing" in imported.warnings[0]


def test_both_encodings_give_the_same_record_and_model():
    assert facts(read(JHIST)) == facts(read(BINARY_JHIST))
    assert model_text(JHIST) == model_text(BINARY_JHIST)


@pytest.mark.parametrize("window", [1, 7, 100, 333])
def test_a_binary_event_may_straddle_what_is_read_at_once(monkeypatch, window):
    monkeypatch.setattr(jhist, "_WINDOW", window)
    assert facts(read(BINARY_JHIST)) == facts(read(JHIST))


@pytest.mark.parametrize(
    "content",
    [
        JSON.replace(b"\n", b"\r\n"),
        JSON.replace(b'\n\n{"type"', b'\n {"type"'),
        re.sub(rb'("successfulAttemptId":)\{"string":(".*?")\}', rb"\1\2", JSON),
        re.sub(rb',"successfulAttemptId":\{.*?\}', b"", JSON),
    ],
    ids=["Windows", "spaces", "a bare winner", "no winner"],
)
def test_older_spellings_give_the_same_model(save, content):
    assert content != JSON
    save(JOB_CONF.read_bytes(), JOB_CONF.name)
    assert model_text(save(content, "log")) == model_text(JHIST)


def test_the_settings_are_found_when_packed_and_missed_aloud(save):
    assert "put the job's _conf.xml beside" in import_logs([save(BINARY, "log")]).warnings[0]
    save(gzip.compress(JOB_CONF.read_bytes()), f"{JOB_CONF.name}.gz")
    assert model_text(save(BINARY, "log")) == model_text(JHIST)
    archive = zipped({"a.jhist": BINARY, JOB_CONF.name: JOB_CONF.read_bytes()})
    assert model_text(save(archive, "apart/job.zip")) == model_text(JHIST)


def test_the_settings_open_no_file_that_they_name(save):
    value = save("4096", "value")
    save(
        f'<!DOCTYPE c [<!ENTITY e SYSTEM "{value.as_uri()}">]><configuration><property>'
        "<name>mapreduce.map.memory.mb</name><value>&e;</value></property></configuration>",
        JOB_CONF.name,
    )
    assert read(save(JSON, "log"))[0][0].settings == {}


def test_a_job_with_no_reducer_has_one_vertex(save):
    lines = JSON.replace(b'"totalReduces":2', b'"totalReduces":0').splitlines(keepends=True)
    log = save(b"".join(line for line in lines if b"_r_0000" not in line), "log")
    assert list(import_logs([log]).ends) == ["Map"]


@pytest.mark.parametrize("content", [JSON, BINARY], ids=["JSON", "binary"])
def test_a_cut_file_is_read_up_to_the_cut(save, content):
    (run,), warnings = read(save(content[:-9], "log"))
    assert (run.status, "truncated" in warnings) == ("", True)
    assert run.vertices["Reduce"].tasks.winner.tolist() == [0, 1]
    with pytest.raises(Tez2GspnError, match=r"no event of a job|schema is truncated"):
        read(save(content[:100], "log"))


def record_of(kind):
    return {"type": "record", "name": "Event", "fields": [{"name": "type", "type": kind}]}


@pytest.mark.parametrize(
    "schema",
    [record_of("Event"), record_of("null"), record_of({"type": "array", "items": "null"}), 7],
    ids=["holds itself", "takes no bytes", "counts nothing", "no schema"],
)
def test_a_schema_whose_decoding_would_not_end_is_refused(save, schema):
    content = b"Avro-Binary\n" + json.dumps(schema).encode() + b"\n\xfe\xff\xff\xff\xff\x7f"
    with pytest.raises(Tez2GspnError, match="log:2: the schema is"):
        read(save(content, "log"))


def test_a_file_is_named_without_the_user_and_sql_in_its_name(save):
    name = f"job_{EPOCH}_0001-{EPOCH}-{SECRET}-select+{SECRET}-{EPOCH}-6-2-SUCCEEDED-default.jhist"
    for log in save(JSON[:-9], name), save(zipped({name: JSON[:-9]}), "a.zip"):
        warnings = read(log)[1]
        assert (f"job_{EPOCH}_0001-*.jhist" in warnings, SECRET in warnings) == (True, False)


def test_real_jobs_have_the_tasks_and_time_that_their_index_gives():
    folder = shared("mapreduce-logs")
    runs = {run.id: run for run in read(folder)[0]}
    with (folder / "index.csv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index))
    assert len(rows) == len(runs) == 8
    for row in rows:
        run = runs[row["file"].partition(".")[0]]
        assert len(run.vertices["Reduce"].tasks.winner) == int(row["reducers"])
        assert run.seconds == pytest.approx(float(row["submit_to_finish_seconds"]), abs=1e-3)


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        (b"Container preempted", Outcome.PREEMPTED_BY_YARN),
        (b"Reducer preempted", Outcome.PREEMPTED_BY_MASTER),
        (b"By hand", Outcome.KILLED),
    ],
)
def test_the_cause_of_a_kill_comes_from_its_words(save, words, outcome):
    (run,), _ = read(save(JSON.replace(b"Speculation:", words), "log"))
    assert run.vertices["Map"].attempts.outcome[7] == outcome


def test_a_phase_by_a_workers_fast_clock_stays_within_its_attempt(save):
    late = re.sub(rb'("sortFinishTime":)\d+', rb"\g<1>%d" % (EPOCH + 10**6), JSON)
    reduces = read(save(late, "log"))[0][0].vertices["Reduce"].attempts
    assert reduces.sort_end.tolist() == reduces.end.tolist()


def test_the_setup_task_of_an_old_job_is_no_map(save):
    start = next(line for line in JSON.splitlines() if b'"type":"MAP_ATTEMPT_STARTED"' in line)
    setup = start.replace(b"_m_000000", b"_m_000009").replace(b'"MAP"', b'"JOB_SETUP"')
    assert b"_m_000009" in setup
    assert facts(read(save(JSON + setup, "log"))) == facts(read(save(JSON, "plain")))

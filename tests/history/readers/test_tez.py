"""Simple history and Timeline, and what the record of a run keeps of them."""

import csv
import gzip
import json
import re

import numpy as np
import pytest
from log_checks import FAULTS, PLAIN, YARN, facts, model_text, read, records
from log_formats import zipped
from logbook import SECRET, attempt, ms, simple_history, timeline
from support import shared

from tez2gspn.history.importing import import_logs
from tez2gspn.history.run import Outcome
from tez2gspn.support import limits
from tez2gspn.support.errors import Tez2GspnError


def logged(name, event):
    lines = gzip.decompress((YARN / name).read_bytes()).split(b"\x01\n")
    return [json.loads(line) for line in lines if b'"eventtype":"%b"' % event.encode() in line]


def test_the_record_has_each_attempts_container_node_times_and_counters():
    name = "hive-4.1.txt.gz"
    (run, _), warnings = read(YARN / name)
    assert (run.is_hive, run.status, warnings) == (True, "SUCCEEDED", "")
    submitted = logged(name, "AM_LAUNCHED")[0]["otherinfo"]["appSubmitTime"]
    assert run.application_submitted == submitted / 1000
    launched = {
        one["entity"].removeprefix("tez_"): one["events"][0]["ts"] / 1000
        for one in logged(name, "CONTAINER_LAUNCHED")
    }
    related = {
        one["entity"]: {other["entitytype"]: other["entity"] for other in one["relatedEntities"]}
        for one in logged(name, "TASK_ATTEMPT_STARTED")
    }
    rows = {
        (a.start[row], a.end[row]): (a, row)
        for a in (vertex.attempts for vertex in run.vertices.values())
        for row in range(len(a.task))
    }
    ends = [e for e in logged(name, "TASK_ATTEMPT_FINISHED") if "_0010_1_" in e["entity"]]
    assert len(ends) == len(rows) == 11
    nodes = set()
    for end in ends:
        info, place = end["otherinfo"], related[end["entity"]]
        attempts, row = rows[info["startTime"] / 1000, info["endTime"] / 1000]
        assert attempts.created[row] == info["creationTime"] / 1000
        assert run.containers.launched[attempts.container[row]] == launched[place["containerId"]]
        nodes.add((attempts.node[row], place["nodeId"]))
        counted = {
            counter["counterName"]: counter["counterValue"]
            for group in info["counters"]["counterGroups"]
            if group["counterGroupName"].endswith(".TaskCounter")
            for counter in group["counters"]
        }
        ours = attempts.counters
        assert ours.cpu[row] == counted["CPU_MILLISECONDS"] / 1000
        assert ours.garbage_collection[row] == counted.get("GC_TIME_MILLIS", 0) / 1000
        assert ours.split_bytes[row] == counted.get("INPUT_SPLIT_LENGTH_BYTES", 0)
        assert ours.input_records[row] == counted.get("INPUT_RECORDS_PROCESSED", 0)
        assert ours.spilled_records[row] == counted.get("SPILLED_RECORDS", 0)
    assert sorted(number for number, _ in nodes) == [*range(1, run.nodes + 1)]


def test_real_runs_take_the_time_that_their_index_gives():
    with (YARN / "index.csv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index))
    runs = {name: read(YARN / name)[0] for name in {row["file"] for row in rows}}
    assert len(rows) > 20
    for row in rows:
        run = runs[row["file"]][int(row["dag"]) - 1]
        assert run.seconds == pytest.approx(float(row["dag_seconds"]), abs=1e-3)


@pytest.mark.parametrize(
    ("log", "outcome", "count"),
    [
        (YARN / "failures.txt.gz", Outcome.FAILED, 5),
        (YARN / "speculation.txt.gz", Outcome.SPECULATION, 5),
        (FAULTS / "rerun-succeeded", Outcome.OUTPUT_LOST, 1),
        (FAULTS / "rerun-succeeded", Outcome.SPECULATION, 0),
    ],
)
def test_each_attempt_gets_its_outcome(log, outcome, count):
    vertices = [vertex for run in read(log)[0] for vertex in run.vertices.values()]
    assert sum((vertex.attempts.outcome == outcome).sum() for vertex in vertices) == count


@pytest.mark.parametrize(("value", "kept"), [(7, 7), (-7, None), (1e308, None)])
def test_a_counter_that_cannot_be_true_is_unknown(save, value, kept):
    counter = {"counterName": "INPUT_SPLIT_LENGTH_BYTES", "counterValue": value}
    groups = {"counterGroups": [{"counterGroupName": "x.TaskCounter", "counters": [counter]}]}
    again = attempt(1, 1, 0, 0, 8, 17, counters=groups)
    (run,), _ = read(save(PLAIN + simple_history(again), "log"))
    assert facts(run.vertices["Reducer 2"].attempts.counters.split_bytes) == [kept]


def test_a_change_of_parallelism_is_kept():
    (_, run), _ = read(YARN / "auto-parallel.txt.gz")
    assert [count for _, count in run.vertices["Reduce"].parallelism] == [12, 4]
    assert len(run.vertices["Reduce"].tasks.winner) == 4


KINDS = timeline(records())
(DAG,), (APPLICATION,) = KINDS["TEZ_DAG_ID"], KINDS["TEZ_APPLICATION"]
PARTS = {
    "vertices": KINDS["TEZ_VERTEX_ID"],
    "tasks": KINDS["TEZ_TASK_ID"],
    "task_attempts": KINDS["TEZ_TASK_ATTEMPT_ID"],
}
ENTITIES = [entity for some in KINDS.values() for entity in some]
NEW_KEYS = {
    b'"entity"': b'"entityId"',
    b"entitytype": b"entityType",
    b"eventtype": b"eventType",
    b"otherinfo": b"otherInfo",
}


def download(**parts):
    return zipped({f"{name}.json": json.dumps(part, indent=2) for name, part in parts.items()})


FORMS = {
    "new spellings": re.sub(b"|".join(NEW_KEYS), lambda key: NEW_KEYS[key[0]], PLAIN),
    "Windows": b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n"),
    "PowerShell": PLAIN.decode().replace("\n", "\r\n").encode("utf-16"),
    "no separators": PLAIN.replace(b"\x01", b""),
    "each record twice": PLAIN + PLAIN,
    "an array": json.dumps(records()),
    "an indented array": json.dumps(records(), indent=2),
    "one Timeline reply": json.dumps({"entities": ENTITIES}),
    "the Tez UI": download(
        application={"application": APPLICATION},
        dag={"dag": DAG},
        tasks_part_1={"tasks": []},
        **{f"{kind}_part_0": {kind: some} for kind, some in PARTS.items()},
    ),
    "ATSImportTool": download(dag_1_0001_1={"dag": DAG, "application": APPLICATION}, part=PARTS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model(save, form):
    log = save(FORMS[form], "log")
    assert model_text(log) == model_text(save(PLAIN, "plain"))
    assert read(log)[1] == ""


@pytest.mark.parametrize("top", [ENTITIES, {"entities": ENTITIES}], ids=["array", "reply"])
def test_a_long_document_is_streamed_to_the_same_run(save, monkeypatch, top):
    expected = read(log := save(json.dumps(top), "log"))
    monkeypatch.setattr(limits, "RECORD_BYTES", 200)
    assert facts(read(log)) == facts(expected)


def test_a_json_array_is_a_log():
    assert import_logs([FAULTS / "json-array" / "history.json"]).measured == 25


def test_sql_that_is_not_latin_costs_nothing():
    imported = import_logs([FAULTS / "non-latin-sql" / "shanghai.txt"])
    assert (imported.measured, imported.slots, imported.warnings) == (6.25, 4, ())


@pytest.mark.parametrize("place", ["x%bx", "x%b", "%b"])
@pytest.mark.slow
def test_no_low_byte_of_a_character_loses_the_plan(save, place):
    apart = "source", "files", "program", "names"  # the byte is in the DAG's name
    expected = facts(read(save(PLAIN, "plain")), apart)
    for byte in [*range(128), 0xC3, 0xFF]:
        text = place.encode() % bytes([byte])
        log = save(PLAIN.replace(b"select " + SECRET.encode(), text), "log")
        assert facts(read(log), apart) == expected, byte


def test_a_damaged_record_is_counted_by_its_line_and_never_quoted(save):
    lines = PLAIN.splitlines(keepends=True)
    lines.insert(3, b'{"entity": "%b" oops\x01\n' % SECRET.encode())
    (run,), warnings = read(save(b"".join(lines), "log"))
    assert (run.seconds, SECRET in warnings) == (17, False)
    assert "log:4: 1 damaged record" in warnings


def test_a_record_of_another_shape_is_counted(save):
    odd = {"entity": "task_1_0001_1_00_" + "9" * 400, "events": [{"ts": ms(1), "eventtype": "X"}]}
    log = save(PLAIN + simple_history([odd, {"entity": 7}]), "log")
    assert "2 records are skipped, since Tez" in read(log)[1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (re.sub(rb"(1[67]\d{8})\d{3}", rb"\1", PLAIN), "its times are in seconds"),
        (simple_history(records()[3:]), "lacks the run's first events"),
        (json.dumps(records(), indent=1)[:-5], r"log:\d{3}: the file's JSON is truncated"),
    ],
    ids=["seconds", "no beginning", "a cut array"],
)
def test_a_log_that_was_edited_is_refused_with_the_cause(save, content, words):
    with pytest.raises(Tez2GspnError, match=words):
        import_logs([save(content, "log")])


def test_a_record_past_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 200)
    with pytest.raises(Tez2GspnError, match="a record is longer than the limit"):
        read(save(PLAIN, "log"))


def test_the_logs_of_two_masters_are_one_run():
    imported = import_logs([FAULTS / "am-restart"])
    ((run,), _), (warning,) = read(FAULTS / "am-restart"), imported.warnings
    assert [master.number for master in run.masters] == [1, 2]
    assert (imported.measured, imported.slots, "restart" in warning) == (45, 2, True)


def test_a_dag_with_no_task_says_so():
    with pytest.raises(Tez2GspnError, match="succeeded with no task") as raised:
        import_logs([FAULTS / "empty-dag"])
    assert "log.level" not in str(raised.value)


def test_a_missing_part_of_timeline_is_named_with_the_limit():
    parts = FAULTS / "timeline-parts"
    assert import_logs([parts / "whole"]).warnings == ()
    (warning,) = import_logs([parts / "no-tasks"]).warnings
    assert re.search("lacks the TEZ_TASK_ID entities.* limit=", warning)
    with pytest.raises(Tez2GspnError, match=r"ATTEMPT_ID entities of only 100 of 241.* limit=2410"):
        import_logs([parts / "limit-100"])


def test_replies_fetched_as_the_manual_says_give_the_same_model(save):
    for name, entity in ("app", APPLICATION), ("dag", DAG):
        save(json.dumps(entity), f"logs/{name}.json")
    for kind, entities in PARTS.items():
        folder = save(json.dumps({"entities": entities}), f"logs/{kind}.json").parent
    assert model_text(folder) == model_text(save(PLAIN, "plain"))
    (folder / "tasks.json").unlink()
    assert "lacks the TEZ_TASK_ID entities" in import_logs([folder]).warnings[0]


def test_a_part_that_the_tez_ui_could_not_download_is_named(save):
    log = save(zipped({"error.tasks.json": "{}", "error.log": PLAIN}), "d.zip")
    runs, warnings = read(log)
    assert len(runs) == 1
    assert "d.zip/error.tasks.json: the Tez UI could not download this part" in warnings


def test_a_real_download_of_the_tez_ui_is_read_whole():
    (run,), warnings = read(shared("hive-logs/tez-ui-download.zip"))
    ends = np.concatenate([vertex.attempts.end for vertex in run.vertices.values()])
    assert (len(ends), np.isfinite(ends).all(), warnings) == (3, True, "")

"""Folders of logs, a model for each job, and runs that are pooled."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from log_checks import FAULTS, PLAIN, TASKS, YARN, records
from log_formats import DATA, protobuf_history, tarred
from logbook import EPOCH, SECRET, simple_history
from support import shared

import tez2gspn
from tez2gspn.history.importing import import_jobs, import_logs
from tez2gspn.support.errors import Problems, Tez2GspnError

QUICK = "--runs", 20


def reading(table, dag):
    inputs = {"Map 1": {"additionalInputs": [{"name": table, "initializer": "Splits"}]}}
    return simple_history(records(dag, plan=inputs))


@pytest.mark.parametrize(
    ("names", "processor", "count"),
    [
        (("load", "query"), "Own", 2),
        (("load 2024-01-01", "load 2024-01-02"), "Own", 1),
        (("select a", "select b"), "org.apache.hadoop.hive.Map", 1),
    ],
)
def test_programs_but_not_hives_queries_are_told_apart_by_name(save, names, processor, count):
    for dag, name in enumerate(names, 1):
        log = simple_history(records(dag, plan={"Map 1": {"processorClass": processor}}))
        path = save(log.replace(f"select {SECRET}".encode(), name.encode()), f"in/{dag}")
    assert len(import_jobs([path.parent], (), False, Problems())) == count
    assert ("their names" in " ".join(import_logs([path.parent]).warnings)) == (count > 1)


def test_two_queries_with_the_same_vertex_names_get_a_model_each(cli):
    outcome = cli("import", FAULTS / "two-queries", "-o", "models/", "--json", *QUICK)
    assert [round(record["measured"]) for record in outcome.records] == [4, 1505]
    for record in outcome.records:
        assert record["predicted"] == pytest.approx(record["measured"], rel=0.05)
        assert tez2gspn.load(record["model"]).name == record["name"] == record["dags"][0]
    refused = cli("import", FAULTS / "two-queries", "-o", "one.uml")
    assert re.search("2 different jobs.* --dag ID, or .* --output FOLDER/", refused.err)


def test_a_folder_gives_a_table_of_its_jobs(cli, save):
    save(reading("orders", 1) + reading("people", 2), "in/session")
    save(gzip.compress(reading("orders", 3)), "in/later/history.txt.gz")
    outcome = cli("import", "in", "-o", "models", *QUICK)
    rows = [line.split()[:8] for line in outcome.out.splitlines() if line.endswith("%")]
    assert (outcome.out.splitlines()[0], outcome.err) == ("2 jobs in 3 runs", "")
    assert rows == [
        ["models/dag_1_0001_1.uml", "session", "2", "2", "4", "2", "17", "s"],
        ["models/dag_1_0001_2.uml", "session", "1", "2", "4", "2", "17", "s"],
    ]
    assert cli(*outcome.out.splitlines()[-2].split()[1:], "--no-pnml", *QUICK).status == 0


@pytest.mark.parametrize("output", ["m.uml", "models/"])
@pytest.mark.parametrize(
    ("folder", "words"),
    [
        ("folder-one-truncated", "history.txt.run2: .* passed over, since its log is truncated"),
        ("folder-foreign-json", "people.json: the file is no Tez history log"),
    ],
)
def test_a_cut_or_foreign_file_is_named_and_the_rest_is_used(cli, folder, words, output):
    outcome = cli("import", FAULTS / folder, "-o", output, "--json", *QUICK)
    assert outcome.record["measured"] == 25
    assert re.search(words, outcome.err)
    assert ("truncated" in outcome.err) == ("truncated" in folder)


def test_a_failed_run_is_passed_over_unless_it_is_asked_for(cli, save):
    save(PLAIN, "in/good")
    save(simple_history(records(2, status="FAILED")), "in/bad")
    outcome = cli("import", "in", "-o", "a/", "--json", *QUICK)
    assert outcome.record["dags"] == ["dag_1_0001_1"]
    assert "dag_1_0001_2: the run is passed over, since it ended as FAILED" in outcome.err
    both = cli("import", "in", "-o", "b/", "--json", "--partial", *QUICK).record
    assert (len(both["dags"]), both["measured"]) == (2, 17)


def test_a_folder_with_no_run_to_model_writes_nothing(cli, save):
    save(simple_history(records(status="KILLED")), "in/bad")
    outcome = cli("import", "in", "-o", "models/")
    assert (outcome.status, "ended as KILLED" in outcome.err) == (1, True)
    assert not Path("models").exists()


def test_name_is_the_title_and_in_a_folder_the_file_too(cli, save):
    title = "Nightly <orders> & ../more"
    cli("import", save(PLAIN, "log"), "-o", "m.uml", "--name", title, *QUICK)
    assert tez2gspn.load("m.uml").name == title
    save(reading("orders", 1) + reading("people", 2), "session")
    models = tez2gspn.import_log("session", "out", name=title, runs=20).models
    assert [(model.path.as_posix(), model.job.name) for model in models] == [
        ("out/Nightly_orders_more.uml", title),
        ("out/Nightly_orders_more_2.uml", f"{title} 2"),
    ]


def test_no_model_of_a_folder_is_written_if_one_exists_and_no_log_is_ever_replaced(cli, save):
    save(reading("orders", 1) + reading("people", 2), "session")
    mine = save("mine", "out/dag_1_0001_2.uml")
    assert "add --force" in cli("import", "session", "-o", "out/").err
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
    Path("link.uml").symlink_to(save(PLAIN, "log"))
    assert "is not replaced" in cli("import", "log", "-o", "link.uml", "--force").err
    assert Path("log").read_bytes() == PLAIN


def test_the_page_replaces_no_log_and_no_model(cli, save):
    log = save(PLAIN, "in/log")
    assert "is not replaced" in cli("import", "in", "--html", log).err
    assert "written twice" in cli("import", "in", "--html", "model.uml").err
    assert (log.read_bytes(), Path("model.uml").exists()) == (PLAIN, False)


def test_the_api_gives_what_the_command_prints(cli, save):
    save(reading("orders", 1) + reading("people", 2), "session")
    printed = cli("import", "session", "-o", "out/", "--dag", 2, "--json", *QUICK).record
    imported = tez2gspn.import_log(Path("session"), "out/", dag=2, force=True, runs=20)
    assert imported.models[0].record() == printed
    assert [(row["runs"], row["tasks"], row["measured"]) for row in imported.rows()] == [(1, 4, 17)]


@pytest.mark.parametrize(
    "wrong", [{"logs": []}, {"logs": 7}, {"output": None}, {"name": 7}, {"force": "no"}]
)
def test_the_api_names_an_argument_of_the_wrong_kind(wrong):
    with pytest.raises(Tez2GspnError, match=f"^{next(iter(wrong))} cannot be"):
        tez2gspn.import_log(**{"logs": "log", **wrong})


def later(log, days):
    return re.sub(rb"\b1[67]\d{11}\b", lambda t: b"%d" % (int(t[0]) + days * 86_400_000), log)


SECOND = simple_history(records(2))
WIDER = TASKS | {"Map 1": [(2, 3, 12)] * 4}
SLOWER = TASKS | {"Reducer 2": [(7, 8, 30)]}


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (SECOND, None),
        (later(SECOND, 7), None),
        (later(SECOND, 90), "date (by 90 days)"),
        (
            simple_history(records(2, SLOWER)),
            "time (from 17.0 s in dag_1_0001_1 to 30.0 s in dag_1_0001_2)",
        ),
        (simple_history(records(1, SLOWER)), "time (from 17.0 s in a to 30.0 s in b)"),
        (simple_history(records(2, WIDER)), "slots (2 in dag_1_0001_1, 5 in dag_1_0001_2)"),
        (
            SECOND.replace(b"1_0001", b"1_0002").replace(b'"2048"', b'"4096"'),
            "tez.task.resource.memory.mb (2048 in dag_1_0001_1, 4096 in dag_1_0002_2)",
        ),
        (
            simple_history(records(2, config={"tez.am.container.reuse.enabled": "false"})).replace(
                b"1_0001", b"1_0002"
            ),
            "container reuse (off in dag_1_0002_2, on in dag_1_0001_1)",
        ),
    ],
    ids=["alike", "a week on", "date", "time", "time under one id", "slots", "size", "reuse"],
)
def test_pooled_runs_that_differ_get_a_warning_that_says_how(cli, save, second, words):
    logs = [Path(save(PLAIN, "a").name), Path(save(second, "b").name)]
    faults = [warning.fault for warning in import_logs(logs).warnings]
    assert faults == ([f"the 2 pooled runs differ in {words}"] if words else [])


def test_runs_of_other_tables_are_pooled_only_by_name_and_with_a_warning(save):
    log = save(reading("orders", 1) + reading("people", 2), "session")
    (warning,) = import_logs([log], ["1", "2"]).warnings
    assert "differ in the tables that they read" in warning


def test_the_measured_time_is_of_the_runs_that_the_model_stands_for():
    logs = [YARN / f"session-{slots}.txt.gz" for slots in (3, 12)]
    assert import_logs(logs, ["2"]).measured == 69.567


def test_a_model_in_memory_is_the_one_that_is_written(cli, save):
    imported = import_logs([save(PLAIN, "log")])
    variables = cli("import", "log", "--json", *QUICK).record["variables"]
    assert set(imported.model("log").declared) >= set(variables) >= {"slots", "Map_1_tasks"}


def everything_said(cli, *logs, page=()):
    """All that importing prints and writes, in each way that it can be asked."""
    said = ""
    for more in ("-o", "one.uml"), ("-o", "a/", *page), ("-o", "b/", "--json", "--partial"):
        outcome = cli("import", *logs, *more, "--runs", 2)
        said += outcome.out + outcome.err
    written = [path for folder in "ab" for path in Path(folder).iterdir()]
    return said + "".join(path.read_text(encoding="utf-8") for path in written)


def test_the_planted_secret_is_in_no_model_report_or_error(cli, save):
    secret = {
        "additionalInputs": [{"name": SECRET, "initializer": SECRET}],
        "vertexManagerPluginClass": SECRET,
    }
    plan = {"Map 1": secret, "Reducer 2": secret}
    logs = {
        "simple": simple_history(records(11, plan=plan)),
        "cut": PLAIN.replace(b"1_0001", b"1_0002")[:-500] + b'{"entity": "' + SECRET.encode(),
        "odd": simple_history(records(13, status=SECRET)),
        "protobuf": protobuf_history(records(14, plan=plan)),
        "array": json.dumps(records(15))[:-99].encode(),
        "foreign": SECRET.encode(),
        f"job_{EPOCH}_0002_conf.xml": b"<configuration><" + SECRET.encode(),
    }
    archive = save(tarred(logs), "logs.tar")
    said = everything_said(cli, archive, DATA / "hadoop", page=("--html", "a/page.html"))
    assert "<svg" in said
    assert all(f"logs.tar/{name}" in said for name in ("cut", "odd", "array", "foreign"))
    assert f"job_{EPOCH}_0001" in said
    assert SECRET not in said


def test_nothing_private_leaves_real_logs(cli):
    logs = [*shared("mapreduce-logs").glob("*_0051.jhist.gz"), YARN / "protobuf" / "hive-4.1"]
    said = everything_said(cli, *logs, shared("hive-logs/q12-01.txt.gz"))
    assert "4 jobs in 4 runs" in said
    assert not re.search(rf"{SECRET}|localhost|node\d:|select ", said, re.IGNORECASE)


def test_help_and_telling_a_log_load_no_numpy(save):
    code = (
        "import pathlib, sys, tez2gspn.cli.logs;"
        "from tez2gspn.history.readers.recognizing import looks_like_a_log;"
        "print(looks_like_a_log(pathlib.Path(sys.argv[1])), 'numpy' in sys.modules)"
    )
    command = [sys.executable, "-c", code, save(PLAIN, "log")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "True False\n"

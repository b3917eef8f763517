import gzip
import io
import json
import random
import re
import zipfile
from fractions import Fraction
from pathlib import Path

import logbook
import pytest
from damage import damage
from logbook import SECRET, attempt, entity, run, simple_history, timeline
from support import ROOT, shared

import tez2gspn
from tez2gspn.history.importing import import_logs
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.application import Movement
from tez2gspn.support import limits

SG = "SCATTER_GATHER"
# Two slots, a start-up of 2 s and launches of 1 s. The reducer starts early, and works for 5 s.
TASKS = {"Map 1": [(2, 3, 7), (2, 3, 7), (2, 8, 12)], "Reducer 2": [(7, 8, 17)]}
EDGES = [("Map 1", "Reducer 2", SG)]
PLAIN = simple_history(run(TASKS, EDGES))


def imported(cli, *arguments):
    record = cli("import", *arguments, "-o", "out/m.uml", "--json", "--force").record
    return record, tez2gspn.load("out/m.uml")


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content, indent=2))
    return data.getvalue()


def test_the_model_holds_what_the_tasks_did(cli, save):
    config = {
        "tez.task.resource.memory.mb": "1500",
        "yarn.scheduler.minimum-allocation-mb": "1024",
        "tez.task.resource.cpu.vcores": "2",
    }
    got, job = imported(cli, save(simple_history(run(TASKS, EDGES, config)), "log"))
    assert (got["measured"], got["predicted"], got["warnings"]) == (17, 17, [])
    assert got["variables"] == {
        "slots": 2,
        "Map_1_tasks": 3,
        "Map_1_work": 12,
        "Reducer_2_tasks": 1,
        "Reducer_2_work": 5,
    }
    reducer = job.vertices[1]
    assert (job.startup.mean, job.hosts[0].launch) == (2, distributions.Deterministic(1))
    assert (reducer.cores, reducer.memory, reducer.min_fraction) == (2, 2048, Fraction(1, 4))
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "Tez.profile.uml",
        "m.di",
        "m.notation",
        "m.uml",
    ]


def test_changing_a_task_count_keeps_the_work_and_its_spread(cli, save):
    imported(cli, save(simple_history(run({"A": [(0, 1, 3), (0, 1, 7)]})), "log"))
    assert tez2gspn.load("out/m.uml").vertices[0].time == distributions.Gamma(4, 4)
    assert tez2gspn.load("out/m.uml", {"A_tasks": 8}).vertices[0].time == distributions.Gamma(4, 1)


def test_the_report_and_the_errors_lead_to_the_slots(cli, save):
    *_, what_if, sizing = cli("import", save(PLAIN, "log")).out.splitlines()
    assert cli(*what_if.split()[1:], "--json").record["variables"]["slots"] == 4
    assert "slots = 3 is the smallest" in cli(*sizing.split()[1:]).out
    assert "use one of slots, " in cli("model.uml", "--set", "cpu=1").err
    assert "such as --vary slots=" in cli("sweep", "model.uml").err
    hopeless = "size", "model.uml", "--deadline", 1, "--vary"
    assert "widen the range" in cli(*hopeless, "slots=1:2").err
    assert "; shorten those vertices" in cli(*hopeless, "slots=1:9").err


def test_the_runs_total_time_does_not_reach_the_model(cli, save):
    imported(cli, save(PLAIN, "log"))
    model = Path("out/m.uml").read_bytes()
    got, _ = imported(cli, save(simple_history(run(TASKS, EDGES, tail=50)), "log"))
    assert Path("out/m.uml").read_bytes() == model
    assert "more than 15 % for the job's time" in got["warnings"][0]


KINDS = timeline(run(TASKS, EDGES))
(DAG,), (APPLICATION,) = KINDS["TEZ_DAG_ID"], KINDS["TEZ_APPLICATION"]
PARTS = {
    "vertices": KINDS["TEZ_VERTEX_ID"],
    "tasks": KINDS["TEZ_TASK_ID"],
    "task_attempts": KINDS["TEZ_TASK_ATTEMPT_ID"],
}
NEW_KEYS = {
    b'"entity"': b'"entityId"',
    b"entitytype": b"entityType",
    b"eventtype": b"eventType",
    b"otherinfo": b"otherInfo",
}
FORMS = {
    "gzip": {"log.gz": gzip.compress(PLAIN)},
    "new spellings": {"log": re.sub(b"|".join(NEW_KEYS), lambda m: NEW_KEYS[m[0]], PLAIN)},
    "Windows": {"log": b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n")},
    "no separators": {"log": PLAIN.replace(b"\x01", b"")},
    "bytes that are no UTF-8": {"log": PLAIN.replace(b"select", b"s\xe9lect\x02")},
    "the Tez UI": {
        "d.zip": zipped(
            {
                "application.json": {"application": APPLICATION},
                "dag.json": {"dag": DAG},
                **{f"{k}_part_0.json": {k: v} for k, v in PARTS.items()},
            }
        )
    },
    "ATSImportTool": {
        "d.zip": zipped(
            {"dag_1_0001_1": {"dag": DAG, "application": APPLICATION}, "part-0.json": PARTS}
        )
    },
    "Timeline": {f"{kind}.json": json.dumps({"entities": some}) for kind, some in KINDS.items()},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_log_gives_the_same_model(cli, save, form):
    expected, _ = imported(cli, save(PLAIN, "plain"))
    paths = [save(content, f"in/{name}") for name, content in FORMS[form].items()]
    assert imported(cli, *paths)[0] == expected
    if paths[0].suffix == ".zip":
        zipfile.ZipFile(paths[0]).extractall("unpacked")
        assert imported(cli, "unpacked")[0] == expected


def test_a_long_timeline_file_is_streamed(save, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 200)
    path = save(json.dumps({"entities": [e for some in KINDS.values() for e in some]}), "all.json")
    assert import_logs([path]).ends == {"Map 1": 12, "Reducer 2": 17}


def test_a_log_that_unpacks_beyond_the_limit_is_refused(cli, save, monkeypatch):
    monkeypatch.setattr(limits, "LOG_BYTES", 2**20)
    assert (
        "more than the limit"
        in cli("import", save(gzip.compress(PLAIN + b"\n" * 2**21), "log.gz")).err
    )


AT_ONCE = {"A": [(0, 1, 5), (0, 1, 9)], "B": [(0, 1, 12)]}
SETTINGS = {
    "tez.shuffle-vertex-manager.min-src-fraction": "1",
    "tez.am.shuffle-vertex-manager.min-src-fraction": "0.2",
}


@pytest.mark.parametrize(
    ("kind", "plan", "released", "movement", "fractions", "note"),
    [
        (SG, {}, 9, Movement.SCATTER_GATHER, 1, None),
        (
            SG,
            {"additionalInputs": [{"initializer": "Splits"}]},
            0,
            Movement.SCATTER_GATHER,
            0,
            None,
        ),
        ("BROADCAST", {}, 0, Movement.BROADCAST, 0, None),
        ("CUSTOM", {}, 0, Movement.SCATTER_GATHER, 0, "custom edge A -> B"),
        (SG, {}, 0, Movement.SCATTER_GATHER, 0, "read off its release times"),
        (
            "CUSTOM",
            {"vertexManagerPluginClass": "x.ShuffleVertexManager"},
            9,
            Movement.SCATTER_GATHER,
            1,
            "custom",
        ),
    ],
)
def test_each_vertex_gets_the_release_that_tez_gave_it(
    cli, save, kind, plan, released, movement, fractions, note
):
    tasks = AT_ONCE | {"B": [(released, released + 1, 12)]}
    got, job = imported(
        cli, save(simple_history(run(tasks, [("A", "B", kind)], SETTINGS, plan={"B": plan})), "log")
    )
    assert (job.edges[0].movement, job.vertices[1].min_fraction, job.vertices[1].max_fraction) == (
        movement,
        fractions,
        fractions,
    )
    assert [note in text for text in got["notes"] if "slot" not in text] == [True] * bool(note)


def test_one_to_one_ends_share_their_count_and_wait_for_their_own_source(cli, save):
    tasks = {"A": [(0, 1, 3), (0, 1, 9)], "B": [(3, 3, 6), (9, 9, 12)], "Empty": []}
    got, _ = imported(
        cli, save(simple_history(run(tasks, [("A", "B", "ONE_TO_ONE"), ("Empty", "B", SG)])), "log")
    )
    assert got["variables"] == {"slots": 2, "A_tasks": 2, "A_work": 10, "B_work": 6}
    assert "Empty had no task" in got["warnings"][0]


def test_the_last_parallelism_counts(cli, save):
    update = entity("vertex_1_0001_1_01", "VERTEX_ID", "VERTEX_CONFIGURE_DONE", 6)
    update["events"][0]["eventinfo"] = {"numTasks": 1}
    log = PLAIN.replace(b'"numTasks": 1}', b'"numTasks": 40}') + simple_history([update])
    assert imported(cli, save(log, "log"))[0]["variables"]["Reducer_2_tasks"] == 1


def test_logs_of_one_dag_pool_and_others_do_not(cli, save):
    slower = run(TASKS | {"Reducer 2": [(7, 8, 19)]}, EDGES, dag=2)
    got, job = imported(cli, save(PLAIN, "a"), save(simple_history(slower), "b"))
    assert (got["measured"], job.vertices[1].time.mean) == (18, 6)
    assert job.vertices[1].time.shape == pytest.approx(36, rel=1e-3)
    assert (
        "cannot be pooled" in cli("import", "a", save(simple_history(run(AT_ONCE, dag=3)), "c")).err
    )


def test_several_dags_are_listed_and_one_is_picked(cli, save):
    log = save(PLAIN + simple_history(run(AT_ONCE, dag=2)), "log")
    outcome = cli("import", log)
    assert outcome.status == 1
    assert "dag_1_0001_2  2 vertices, succeeded after 12.0 s" in outcome.err
    for name in ("2", "dag_1_0001_2"):
        assert imported(cli, log, "--dag", name)[0]["measured"] == 12
    assert "has no DAG '7'" in cli("import", log, "--dag", 7).err


def test_attempts_that_did_not_count_are_named_and_left_out(cli, save):
    extra = [
        *attempt(1, 0, 0, 1, 0, 1, "FAILED"),
        *attempt(1, 0, 1, 1, 0, 1, "KILLED"),
        *attempt(
            1, 0, 2, 1, 0, 1, "KILLED", taskAttemptErrorEnum="TERMINATED_INEFFECTIVE_SPECULATION"
        ),
        *attempt(1, 1, 0, 1, 1, 2, "KILLED", taskAttemptErrorEnum="INTERNAL_PREEMPTION"),
    ]
    got, _ = imported(cli, save(PLAIN + simple_history(extra), "log"))
    assert "1 failed, 1 killed, 1 preempted, 1 speculative" in got["warnings"][0]
    assert (got["variables"]["Map_1_work"], got["variables"]["Reducer_2_work"]) == (12, 5)


UNFINISHED = TASKS | {"Map 1": [*TASKS["Map 1"], (2, 13, None)]}
CUT = simple_history(run(UNFINISHED, EDGES, status=None)) + b'{"entity":"' + SECRET.encode()


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (CUT, "truncated before the DAG's end, and tasks of Map 1 (1 of 4)"),
        (gzip.compress(CUT)[:-9], "truncated"),
        (simple_history(run(UNFINISHED, EDGES, status="FAILED")), "ended as FAILED"),
    ],
    ids=["truncated", "truncated gzip", "failed"],
)
def test_a_run_with_gaps_is_fitted_only_on_request(cli, save, log, words):
    outcome = cli("import", save(log, "log"))
    assert (outcome.status, words in outcome.err, SECRET in outcome.err) == (1, True, False)
    assert not Path("model.uml").exists()
    got, _ = imported(cli, "log", "--partial")
    assert got["measured"] is None
    assert any(words in warning for warning in got["warnings"])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (SECRET.encode(), "no Tez history log"),
        (b'{"a": 1}', "no Tez history log"),
        (b'{"entities": []}', "holds no DAG"),
        (b"PK\x03\x04x", "damaged"),
    ],
)
def test_what_is_no_log_says_so(cli, save, content, words):
    outcome = cli("import", save(content, "log"))
    assert (outcome.status, words in outcome.err, SECRET in outcome.err) == (1, True, False)


def test_a_model_is_replaced_only_by_force_and_a_log_is_not_run(cli, save):
    save("mine", "model.uml")
    assert "add --force" in cli("import", save(PLAIN, "history.txt")).err
    assert Path("model.uml").read_text() == "mine"
    assert "tez2gspn import history.txt" in cli("history.txt").err


def test_no_damage_to_a_log_gives_a_traceback_or_lets_a_secret_out(cli, save):
    statuses = set()
    for seed in range(120):
        outcome = cli(
            "import",
            save(damage(PLAIN.decode().replace(SECRET, "s3cr3t"), random.Random(seed)), "log"),
            "--force",
            "--runs",
            2,
        )
        statuses.add(outcome.status)
        assert "s3cr3t" not in outcome.out + outcome.err
    assert statuses == {0, 1}


@pytest.mark.parametrize("name", ["q71-01.txt.gz", "tez-ui-download.zip", "truncated.txt"])
def test_nothing_private_leaves_a_real_log(cli, name):
    outcome = cli("import", shared(f"hive-logs/{name}"), "--partial")
    assert outcome.status == 0
    written = "".join(path.read_text(encoding="utf-8") for path in Path().iterdir())
    assert not re.search(f"{logbook.SECRET}|node\\d:|ubuntu", outcome.out + outcome.err + written)


def test_a_model_that_release_1_imported_still_gives_its_time():
    job = tez2gspn.load(ROOT / "tests" / "released" / "imported-1.uml")
    assert (tez2gspn.solve(job).response_time.mean, job.warnings) == (17, ())

import gzip
from fractions import Fraction
from pathlib import Path

import pytest
from logbook import SECRET, attempt, entity, run, simple_history
from support import ROOT

import tez2gspn
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.application import Movement

SG = "SCATTER_GATHER"
# Two slots, a start-up of 2 s and launches of 1 s. The reducer starts early, and works for 5 s.
TASKS = {"Map 1": [(2, 3, 7), (2, 3, 7), (2, 8, 12)], "Reducer 2": [(7, 8, 17)]}
EDGES = [("Map 1", "Reducer 2", SG)]
PLAIN = simple_history(run(TASKS, EDGES))


def imported(cli, *arguments):
    record = cli("import", *arguments, "-o", "out/m.uml", "--json", "--force").record
    return record, tez2gspn.load("out/m.uml")


def test_the_model_holds_what_the_tasks_did(cli, save):
    config = {
        "tez.task.resource.memory.mb": "1500",
        "yarn.scheduler.minimum-allocation-mb": "1024",
    }
    got, job = imported(cli, save(simple_history(run(TASKS, EDGES, config)), "log"))
    assert (got["measured"], got["warnings"]) == (17, [])
    assert tez2gspn.solve(tez2gspn.load("out/m.uml", cv=0)).response_time.mean == 17
    expected = {"slots": 2, "Map_1_tasks": 3, "Map_1_work": 12, "Reducer_2_work": 5}
    assert expected.items() <= got["variables"].items()
    reducer = job.vertices[1]
    assert (job.startup.mean, job.hosts[0].launch) == (2, distributions.Deterministic(1))
    assert (reducer.memory, reducer.min_fraction) == (2048, Fraction(1, 4))
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "Tez.profile.uml",
        "m.di",
        "m.notation",
        "m.uml",
    ]


def test_the_report_leads_to_advice_and_nodes_and_the_errors_to_the_slots(cli, save):
    *_, advice, what_if, sizing = cli("import", save(PLAIN, "log")).out.splitlines()
    assert "Run on 2 nodes, not 1" in cli(*advice.split()[1:]).out
    assert cli(*what_if.split()[1:], "--json").record["variables"]["nodes"] == 2
    assert "nodes = 2 is the smallest" in cli(*sizing.split()[1:]).out
    assert " slots, " in cli("model.uml", "--set", "cpu=1").err
    assert "such as --vary slots=" in cli("sweep", "model.uml").err
    hopeless = "size", "model.uml", "--deadline", 1, "--vary"
    assert "widen the range" in cli(*hopeless, "slots=1:2").err
    assert "; shorten those vertices" in cli(*hopeless, "slots=1:9").err


def test_the_runs_total_time_reaches_only_the_closing_time(cli, save):
    imported(cli, save(PLAIN, "log"))
    model = Path("out/m.uml").read_text()
    imported(cli, save(simple_history(run(TASKS, EDGES, tail=50)), "log"))
    assert Path("out/m.uml").read_text() == model.replace(
        "<closeTime>(expr=0,", "<closeTime>(expr=50,"
    )


def test_a_gap_that_nothing_explains_is_not_fitted_but_warned_of(cli, save):
    late = TASKS | {"Reducer 2": [(20, 21, 26)]}
    got, _ = imported(cli, save(simple_history(run(late, EDGES)), "log"))
    assert got["predicted"] == pytest.approx(17, rel=0.02)
    assert "15 % for the job's time; trust its what-ifs less" in got["warnings"][0]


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
    notes = [text for text in got["notes"] if "edge" in text or "slow start" in text]
    assert [note in text for text in notes] == [True] * bool(note)


def test_one_to_one_ends_share_their_count_and_wait_for_their_own_source(cli, save):
    tasks = {"A": [(0, 1, 3), (0, 1, 9)], "B": [(3, 3, 6), (9, 9, 12)], "Empty": []}
    got, _ = imported(
        cli, save(simple_history(run(tasks, [("A", "B", "ONE_TO_ONE"), ("Empty", "B", SG)])), "log")
    )
    assert {"A_tasks": 2, "A_work": 10, "B_work": 6}.items() <= got["variables"].items()
    assert "B_tasks" not in got["variables"]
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
    assert job.application.run_variation > 0.04  # which is what one run would give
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
    assert "leaves out: 1 killed, 1 speculative;" in got["warnings"][0]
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


def test_a_model_is_replaced_only_by_force(cli, save):
    save("mine", "model.uml")
    assert "add --force" in cli("import", save(PLAIN, "history.txt")).err
    assert Path("model.uml").read_text() == "mine"


def test_a_model_that_release_1_imported_still_gives_its_time():
    job = tez2gspn.load(ROOT / "tests" / "released" / "imported-1.uml")
    assert (tez2gspn.solve(job).response_time.mean, job.warnings) == (17, ())

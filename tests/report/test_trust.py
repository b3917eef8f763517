"""What a report says about the error of an imported model."""

import json

import pytest
from logbook import run, simple_history
from predictions import OWN, YARN
from support import ROOT

import tez2gspn
from tez2gspn.loading import trust

FIGURES = json.loads(trust.FIGURES.read_bytes())


@pytest.fixture(scope="module")
def hive(tmp_path_factory):
    path = tmp_path_factory.mktemp("trust") / "hive.uml"
    tez2gspn.import_log(OWN / "hive" / "nodes-1.txt.gz", path, dag=3, runs=2)
    return path


@pytest.fixture
def ask(cli, hive):
    def asked(*values, model=hive):
        flags = [part for value in values for part in ("--set", value)]
        outcome = cli(model, *flags, "--no-pnml", "--runs", 40)
        assert outcome.status == 0, outcome.err
        return " ".join(outcome.out.split()), " ".join(outcome.err.split())

    return asked


@pytest.mark.parametrize(
    ("values", "measured_on", "words"),
    [
        ((), "hive_others", "another run"),
        (("nodes=1",), "hive_others", "another run"),
        (("nodes=2",), "tpch_nodes", "another number of nodes"),
        (("reuse=0",), "hive_reuse", "turning reuse"),
        (("data=2",), "tpch_data", "more or less data"),
        (("node_memory=4608",), "tpch_containers", "more or fewer containers"),
        (("Reducer_2_tasks=3",), "tpch_tasks", "another task count"),
        (("bytes_per_reducer=8000000",), "tpch_tasks", "another task count"),
    ],
)
def test_a_report_quotes_the_error_of_its_kind_of_question(ask, values, measured_on, words):
    out, err = ask(*values)
    assert f"{100 * FIGURES[measured_on]['error']:.0f} % for {words}" in out
    assert (out.count(" % for "), err) == (1, "")


def test_it_says_that_it_does_not_know_the_cores_that_smaller_containers_share(ask):
    assert "may really gain nothing" in ask("container_memory=512")[0]
    assert "gain nothing" not in ask("nodes=2")[0]


def test_it_lists_the_counts_that_changed(ask):
    assert "logged run's: Map 1 from 6 to 11." in ask("nodes=3")[0]
    assert "Task counts" not in ask("reuse=0")[0]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (("slots=4", "nodes=3"), "slots is set, so nodes cannot change"),
        (("container_memory=128",), "MB, and a container has 128 MB"),
        (("slow_start=1",), "which a later start undoes"),
        (("slots=9",), "slots is 4.5 times the logged run's"),
        (("data=10",), "data is 10 times the logged run's"),
        (("Map_1_tasks=600",), "Map_1_tasks is 100 times the logged run's"),
    ],
)
def test_it_warns_where_a_question_leaves_what_was_measured(ask, values, words):
    assert words in ask(*values)[1]


def test_a_mix_is_told_of_a_share_that_came_from_the_log(cli):
    cli("import", YARN / "together" / "capped-chain.txt.gz", "-o", "a.uml", "--runs", 2)
    command = "a.uml", "--together", "--no-pnml", "--runs", 40
    outcome = cli(*command)
    assert "for single jobs that share a cluster" in " ".join(outcome.out.split())
    assert "keeps to 70 % of the slots" in outcome.err
    assert "keeps to" not in cli(*command, "--set", "share=1").err


def test_a_mix_is_told_of_containers_that_the_logged_session_had_started(cli):
    log = ROOT / "samples" / "logs" / "after.txt.gz"
    cli("import", log, "--dag", 2, "-o", "a.uml", "--runs", 2)
    command = "a.uml", "--no-pnml", "--runs", 40
    assert "set warm to 0" in cli(*command, "--together").err
    assert "warm" not in cli(*command, "--together", "--set", "warm=1").err
    assert "warm" not in cli(*command).err


def test_no_error_is_claimed_for_an_old_model_or_a_drawn_one(ask):
    out, _ = ask("slots=4", model=ROOT / "tests" / "released" / "imported-1.uml")
    assert ("Import the log again" in out, " % for " in out) == (True, False)
    assert "real runs" not in ask(model=ROOT / "samples" / "mapreduce.uml")[0]


def test_a_sweep_quotes_the_errors_of_both_its_ends(cli, hive):
    out = " ".join(cli("sweep", hive, "--vary", "data=1,2", "--runs", 20).out.split())
    assert ("% for more or less data" in out, "another run" in out) == (True, False)


def test_a_slow_start_that_ends_before_it_begins_is_told_of(ask):
    assert "slow_start_max is below slow_start" in ask("slow_start=0.25", "slow_start_max=0.1")[1]
    assert "slow_start_max" not in ask("slow_start=1")[1]


def test_a_model_of_part_of_a_run_says_so_whenever_it_is_run(cli, ask, save):
    cut = run({"A": [(1, 1, 5), (1, 1, None)]}, status="")
    cli("import", save(simple_history(cut), "log"), "--partial", "-o", "cut.uml")
    assert "only what ended of a run" in ask(model="cut.uml")[1]


def test_a_model_that_missed_its_own_run_says_so_whenever_it_is_run(cli, ask, save):
    """Nothing in the log says why the second task was released so late."""
    late = run({"A": [(1, 1, 11), (90, 90, 100)]})
    found = cli("import", save(simple_history(late), "log"), "-o", "late.uml", "--json").record
    error = round(100 * (found["predicted"] / 100 - 1))
    assert error < -50
    assert f"off by {error} % for the run that it came from" in ask(model="late.uml")[1]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("data=0", "data cannot be 0; give more than 0"),
        ("failure_rate=5", "failure_rate cannot be 5; give a chance"),
        ("slow_start=2", "slow_start cannot be 2; give a fraction"),
        ("slots=0", "slots cannot be 0"),
        ("nodes=1.5", "nodes cannot be 1.5; give a whole number"),
        ("Map_1_tasks=0", "Map_1_tasks cannot be 0"),
        ("reuse=2", "reuse cannot be 2"),
        ("container_memory=30000", "lower container_memory, or raise node_memory"),
    ],
)
def test_a_bad_value_gets_one_line_that_names_its_variable(cli, hive, value, words):
    outcome = cli(hive, "--set", value, "--no-pnml")
    assert (outcome.status != 0, words in outcome.err, outcome.err.count("\n")) == (True, True, 1)

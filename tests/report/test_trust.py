"""What a report says about the error of an imported model."""

import json

import pytest
from predictions import OWN, YARN
from support import ROOT

import tez2gspn
from tez2gspn.report import trust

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
        (("nodes=2",), "local_slots", "other slot counts"),
        (("reuse=0",), "hive_reuse", "turning reuse"),
        (("data=2",), "word_count_both_ways", "twice or half the data"),
        (("slow_start=0",), "jhist_slow_starts", "another slow start"),
        (("failure_rate=0.1",), "failure_rates", "another failure rate"),
        (("Reducer_2_tasks=3",), "jhist_from_one", "another task count"),
        (("bytes_per_reducer=8000000",), "jhist_from_one", "another task count"),
    ],
)
def test_a_report_quotes_the_error_of_its_kind_of_question(ask, values, measured_on, words):
    out, err = ask(*values)
    assert "± is only the simulation's noise" in out
    assert f"{100 * FIGURES[measured_on]['error']:.1f} % for {words}" in out
    assert (out.count(" % for "), err) == (1, "")


def test_it_says_that_it_knows_no_contention_between_smaller_containers(ask):
    assert "shares each node's cores and disks" in ask("container_memory=512")[0]
    assert "cores and disks" not in ask("nodes=2")[0]


def test_it_lists_the_counts_that_changed(ask):
    assert "logged run's: Map_1 from 6 to 11." in ask("nodes=3")[0]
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
    assert "noise" not in ask(model=ROOT / "samples" / "mapreduce.uml")[0]

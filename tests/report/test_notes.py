"""A report names what its numbers assume, and what they leave for the user to try."""

import json

import pytest
from predictions import YARN
from support import SAMPLES

import tez2gspn
from tez2gspn.report.document import Document
from tez2gspn.report.html.rendering import page

SHARING = SAMPLES / "sharing" / "model.uml"


@pytest.fixture(scope="module")
def two_reducers(tmp_path_factory):
    path = tmp_path_factory.mktemp("notes") / "query.uml"
    tez2gspn.import_log(SAMPLES / "logs" / "before.txt.gz", path, dag=2, runs=2)
    return path


def notes_of(cli, *arguments):
    return " ".join(cli(*arguments, "--runs", 96, "--json").record["notes"])


def test_borrowing_is_named_unless_the_user_limit_forbids_it(cli):
    command = SHARING, "--together", "--no-pnml"
    assert "One job may borrow" in notes_of(cli, *command)
    limits = [f"--set=queue.{name}.user-limit-factor=1" for name in ("etl", "adhoc")]
    assert "borrow" not in notes_of(cli, *command, *limits)


def test_a_split_of_queues_names_every_share_and_is_not_called_cheapest(cli):
    vary = "--vary", "queue.adhoc.capacity=99,100", "--vary", "queue.adhoc.ordering=fifo,fair"
    command = "size", SHARING, "--together", *vary, "--deadline", "9h", "--runs", 96
    out = cli(*command).out
    assert ("most time to spare" in out, "cheapest" in out) == (True, False)
    only = "size", SHARING, "--together", "--vary", "queue.adhoc.capacity=100", "--deadline", "9h"
    notes = notes_of(cli, *only)
    assert "etl 0 %" in notes
    assert "Nothing is guaranteed to etl" in notes


def test_an_imported_cluster_is_counted_in_memory_and_not_in_cores(cli, two_reducers):
    command = "sweep", two_reducers, "--vary", "nodes=3,4", "--runs", 24
    seconds = json.loads(cli(*command, "--json").out.splitlines()[0])["response_time"]["mean"]
    out = cli(*command).out
    assert (f" {3 * 2.5 * seconds / 3600:.3g}" in out, "GB-hours" in out, "ore-" in out) == (
        True,
        True,
        False,
    )


def test_users_get_the_error_that_was_measured_for_users(cli, two_reducers):
    command = two_reducers, "--together", "--no-pnml"
    assert "for single jobs that share" in notes_of(cli, *command)
    assert "for users who share" in notes_of(cli, *command, "--users", 2)


def test_a_notebook_shows_the_findings_and_where_the_time_goes():
    advice = tez2gspn.advise(YARN / "failures.txt.gz", dag=2, runs=24)
    assert advice.findings
    for words in (advice.findings[0].remedy, "Where the time goes", "The logged run took"):
        assert words in advice._repr_html_()


def test_an_import_explains_a_vertex_that_is_far_off_but_harmless(cli):
    outcome = cli("import", YARN / "hive-4.1.txt.gz", "--dag", 2, "--runs", 24)
    assert "The predicted end of Map 7 is far off" in outcome.out
    assert "Map 7" not in outcome.err


def test_a_folder_of_models_names_the_log_of_each(tmp_path):
    (row,) = tez2gspn.import_log(SAMPLES / "logs" / "load.txt.gz", tmp_path, runs=2).rows()
    assert row["log"].endswith("load.txt.gz")


@pytest.mark.parametrize(("cv", "has_intervals"), [(0, False), (1, True)])
def test_an_interval_is_explained_only_where_there_is_one(cli, cv, has_intervals):
    out = cli(SAMPLES / "wordcount.uml", "--cv", cv, "--runs", 8, "--no-pnml").out
    table, _, method = out.rpartition("Simulated")
    assert ("±" in table, "±" in method) == (has_intervals, has_intervals)
    assert ("±" in page(Document(table, []))) == has_intervals

"""An imported model is spoken of in the terms of the cluster that it came from."""

import re
from pathlib import Path

import pytest
from support import SAMPLES

import tez2gspn as tez

MODEL = SAMPLES / "imported" / "model.uml"
QUICK = "--runs", 20, "--no-pnml"


def test_a_mix_is_on_nodes_and_memory(cli):
    report = cli(MODEL, "--together", "--set", "nodes=3", "--set", "node_memory=8192", *QUICK).out
    assert "on 3 nodes with 24 GB in all" in report
    assert "starts a master of its own" in report


def test_the_page_draws_memory_and_not_cores(cli):
    cli(MODEL, "--set", "nodes=10", "--set", "node_memory=10240", "--html", "page.html", *QUICK)
    page = Path("page.html").read_text(encoding="utf-8")
    assert "Memory in use" in page
    assert "Cores in use" not in page


@pytest.mark.parametrize(("factor", "is_limited"), [(1, True), (-1, False)])
def test_a_user_limit_is_shown_where_it_binds(cli, factor, is_limited):
    limit = f"queue.default.user-limit-factor={factor}"
    values = "--set", "nodes=4", "--set", "queue.default.capacity=40", "--set", limit
    report = cli(MODEL, "--together", *values, *QUICK).out
    assert bool(re.search(r"40 % +100 % +40 %", report)) == is_limited
    assert ("holds a job back" in report, "may borrow" in report) == (is_limited, not is_limited)
    assert "queue.default.user-limit-factor" in report


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("hive.tez.container.size", "did you mean container_memory?"),
        ("hive.auto.convert.join", "the model has no variable for it"),
    ],
)
def test_a_property_of_hadoop_is_not_taken_for_a_class(cli, name, said):
    outcome = cli(MODEL, "--set", f"{name}=1")
    assert outcome.status == 1
    assert said in outcome.err


def test_a_loaded_job_is_not_sent_to_save_which_would_lose_its_variables():
    with pytest.raises(tez.Tez2GspnError, match=re.escape(f"give {MODEL}, with the values")):
        tez.size(tez.load(MODEL), {"nodes": "1:4"}, deadline=20)


def test_a_file_of_values_is_sent_to_params():
    with pytest.raises(tez.Tez2GspnError, match="as params"):
        tez.load(MODEL, "values.toml")


@pytest.mark.parametrize("together", [False, True])
def test_python_gives_the_notes_of_the_command(cli, together):
    typed = "--set", "data=2", "--set", "nodes=2", *["--together"] * together
    notes = cli(MODEL, *typed, *QUICK, "--json").record["notes"]
    subject = tez.load(MODEL, {"data": 2, "nodes": 2}, together=together)
    assert any("off on average" in note for note in notes)
    assert list(tez.solve(subject, runs=20).notes) == notes

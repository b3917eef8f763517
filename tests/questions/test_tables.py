"""`sweep --points`, and the table that closes a batch."""

import csv
from math import ceil

import pytest
from drawing import draw, fixed, vertex
from support import SAMPLES

import tez2gspn as tez

MODEL = draw({"A": vertex("$n", fixed(10))}, hosts="$cores", context=["in$n=4", "in$cores=4"])


def test_the_fluid_papers_table_is_its_formula():
    table = SAMPLES / "mapreduce.csv"
    rows = tez.sweep(SAMPLES / "mapreduce.uml", points=table, engine="fluid", threads=1).rows()
    cases = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == 45
    for row, case in zip(rows, cases, strict=True):
        stages = ("maps", "mapTime"), ("reduces", "reduceTime")
        ms = sum(ceil(int(case[n]) / int(case["containers"])) * int(case[t]) for n, t in stages)
        assert (row["#query"], row["response_time"]) == (case["#query"], pytest.approx(ms / 1000))


def test_a_spreadsheets_table_with_a_grid_a_page_and_a_resumed_file(cli, save, tmp_path):
    text = '\ufeff#case;$n;A.hostDemand\r\n<b>;8;1min\r\n;;\r\n=1;4;"uniform(1, 3)"\r\n'
    command = "sweep", save(MODEL), "--points", save(text, "p.csv"), "--vary", "cores=2,4"
    command += "--engine", "fluid", "--csv", "out.csv"
    assert cli(*command, "--html", "p.html").status == 0
    rows = list(csv.DictReader((out := (tmp_path / "out.csv").read_text()).splitlines()))
    found = [(row["#case"], float(row["response_time"])) for row in rows]
    assert found == [("<b>", 240), ("<b>", 120), ("'=1", 4), ("'=1", 2)]
    assert "&lt;b&gt;" in (tmp_path / "p.html").read_text()
    assert cli(*command, "--resume", "--json").records == []
    assert (tmp_path / "out.csv").read_text() == out


def test_excels_line_on_its_separator_and_an_empty_last_column_are_passed_over(save):
    table = save("sep=;\r\n$n;A.hostDemand;\r\n8;1min;\r\n", "p.csv")
    (row,) = tez.sweep(save(MODEL), values={"cores": 2}, points=table, engine="fluid").rows()
    assert row["response_time"] == 240


def test_the_fluid_engine_shows_no_percentile_of_random_times_and_says_why(cli, save):
    told = cli("sweep", save(MODEL), "--vary", "cores=2,4", "--engine", "fluid", "--cv", 1).out
    assert "p95" not in told
    assert "all jobs take the same time" in told


@pytest.mark.parametrize(
    ("text", "more", "said"),
    [
        ("n\n", [], "p.csv: the table has no cases"),
        ("n,n\n1,2", [], "p.csv:1: a column has no name of its own"),
        ("coers\n1", [], "p.csv:1: no variable is named coers; did you mean cores?"),
        ("n,cores\n1,2\n3", [], "p.csv:3: the row has 1 cell, for 2 columns"),
        ("n,cores\n1,", [], "p.csv:2: cores has no value"),
        ("n\nmany", [], "p.csv:2: n 'many'"),
        ("n\n1", ["--vary", "n=1,2"], "n is also a column"),
        ("n\n1", ["--csv", "p.csv"], "p.csv"),
    ],
)
def test_a_bad_table_is_refused_and_kept(cli, save, text, more, said):
    outcome = cli("sweep", save(MODEL), "--points", table := save(text, "p.csv"), *more)
    assert (outcome.status, table.read_text()) == (1, text)
    assert said in outcome.err


def test_a_batch_closes_with_a_table_and_says_things_once(cli, save):
    for name, time in {"a": 2, "b": 30}.items():
        save(draw({"A": vertex(1, time, colour="red")}), f"{name}.uml")
    save("", "c.uml")
    outcome = cli("a.uml", "b.uml", "c.uml", "--engine", "exact", "--deadline", 10)
    rows = [line.split() for line in outcome.out.partition("All 3 inputs")[2].splitlines()]
    rows = [(row[0], row[1], row[-1]) for row in rows if row and row[0].endswith(".uml")]
    assert rows == [("a.uml", "2", "met"), ("b.uml", "30", "missed"), ("c.uml", "failed", "failed")]
    assert outcome.out.count("All task times are exponential") == 1
    assert outcome.err.count("did you mean") == 1
    assert "likewise b.uml: the tag colour" in outcome.err

"""Sweeps and sizings of a mix, and both as a notebook uses them."""

import csv
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from drawing import draw, fixed, vertex
from support import CASES, SAMPLES

import tez2gspn
from tez2gspn import Tez2GspnError

PAIR = CASES / "cluster" / "long.uml", CASES / "cluster" / "short.uml"
TOGETHER = *PAIR, "--together", "--set", "short.start=0.5"
WORD_COUNT = SAMPLES / "wordcount.uml"


def times(record):
    return [job["response_time"]["mean"] for job in record["jobs"].values()]


def test_words_can_be_varied(cli):
    """The times are those of `cases/cluster/expected.json`."""
    vary = "--vary", "queue.default.ordering=fifo,fair", "--vary", "queue.default.jobs=1,2"
    arguments = "sweep", *TOGETHER, *vary, "--csv", "s.csv"
    records = cli(*arguments, "--json", "--html", "s.html").records
    assert list(map(times, records)) == [[58, 71.5], [58, 69.5], [58, 71.5], [70, 33.5]]
    rows = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert [float(row["response_time short"]) for row in rows] == [71.5, 69.5, 71.5, 33.5]
    resumed = cli(*arguments, "--resume")
    assert "Best balance: queue.default.ordering = fair, queue.default.jobs = 2" in resumed.out
    assert "start afresh" in cli(*arguments, "--resume", "--set", "long.start=1").err


def test_a_class_can_be_moved_between_queues(cli):
    more = "--vary", "short.queue=default,own", "--set", "queue.default.jobs=1"
    records = cli("sweep", *TOGETHER, *more, "--json").records
    assert [list(record["queues"]) for record in records] == [["default"], ["default", "own"]]


@pytest.fixture
def capped(save):
    """Two jobs of 100 tasks on 102 cores, which queues split between them by `$share`."""

    def job(name, share):
        queue = f'<packagedElement xmi:type="uml:Component" xmi:id="q" name="{name}"/>'
        applied = (
            f'<Tez:YarnQueue xmi:id="yq" base_NamedElement="q" maximum="{share}" capacity="1"/>'
        )
        stages = {"A": vertex(100, "gamma($shape, 10)")}
        return save(
            draw(stages, None, 100, {"queue": name}, beside=queue, applied=applied), f"{name}.uml"
        )

    return job("a", "$share"), job("b", "100-$share"), "--together", "--set", "shape=10000"


@pytest.mark.parametrize("cv", [["--cv", 0], []])
@pytest.mark.parametrize(("largest", "share"), [([], 35), (["--largest"], 74)])
@pytest.mark.slow
def test_the_window_in_which_both_meet_their_deadlines(cli, capped, cv, largest, share):
    """Beside its master, a needs 34 cores for three waves, and b needs 25 for four."""
    deadlines = "--deadline", "a=35", "--deadline", "b=45s"
    record = cli(
        "size", *capped, "--vary", "share=2:98", *deadlines, *cv, *largest, "--json"
    ).record
    assert (record["size"]["value"], record["variables"]["share"]) == (share, share)
    assert (record["deadline"]["met"], record["warnings"]) == (True, [])
    assert [job["deadline"]["seconds"] for job in record["jobs"].values()] == [35, 45]


@pytest.mark.slow
def test_deadlines_that_cannot_both_be_met(cli, capped):
    question = "size", *capped, "--vary", "share=2:98", "--deadline"
    outcome = cli(*question, 25, "--html", "s.html")
    assert (outcome.status, "no value of share" in outcome.err) == (1, True)
    assert "did you mean a?" in cli(*question, "aa=25").err
    assert "not a mix" in cli(*question, 25, "--engine", "fluid").err


def test_rows_are_what_the_command_line_gives(cli):
    swept = tez2gspn.sweep(WORD_COUNT, {"cores": np.array([0, 4, 8])}, cv=0, users=np.int64(2))
    records = cli("sweep", WORD_COUNT, "--vary", "cores=4,8", "--cv", 0, "--users", 2, "--json")
    failed, *rows = swept.rows()
    assert [row["response_time"] for row in rows] == [
        record["response_time"]["mean"] for record in records.records
    ]
    assert (failed["response_time"], "too small" in failed["error"]) == (None, True)
    assert (list(failed), swept.best) == (list(rows[0]), {"cores": 8})


def test_a_notebook_shows_names_as_text(save):
    path = save(draw({"<b>": vertex(8, fixed(10), virtualCores=2)}, hosts="$c"))
    shown = tez2gspn.sweep(path, {"c": range(1, 3)})._repr_html_()
    assert (">80 s</td>" in shown, "&lt;b&gt;" in shown) == (True, True)
    found = tez2gspn.size(path, {"c": range(1, 99)}, deadline="0.5min")
    assert (found.values, ">met</td>" in found._repr_html_()) == ({"c": 6}, True)


@pytest.mark.parametrize("function", [tez2gspn.sweep, tez2gspn.size])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"vary": ["cores"]}, "give values by name"),
        ({"vary": {"cores": []}}, "no values"),
        ({"vary": {"cores": [None]}}, "cores 'None'"),
        ({"vary": {"cores": range(10**12)}}, "more than 1,000,000"),
        ({"vary": {"cores": 4}, "precison": 0.1}, "did you mean precision"),
        ({"vary": {"cores": 4}, "engine": "fuid"}, "did you mean fluid"),
        ({"vary": {"cores": 4}, "html": WORD_COUNT}, "is an input"),
    ],
)
def test_a_wrong_argument(function, arguments, words):
    with pytest.raises(Tez2GspnError, match=words):
        function(WORD_COUNT, **arguments)


@pytest.mark.parametrize("platform", ["linux", "darwin"], ids=["processes", "threads"])
def test_a_pool_gives_the_numbers_of_one_core(monkeypatch, platform):
    monkeypatch.setattr("tez2gspn.questions.sweep.points._WORTH_A_POOL", 0)
    monkeypatch.setattr("tez2gspn.questions.sweep.workers.sys", SimpleNamespace(platform=platform))
    one, two = (
        tez2gspn.sweep(PAIR, {"short.start": "0:50:10"}, together=True, threads=threads).rows()
        for threads in (1, 2)
    )
    assert one == two
    assert len({row["response_time short"] for row in one}) > 1

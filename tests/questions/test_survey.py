"""Surveys of made-up weeks, whose truth is known, and of the sample's real one."""

import csv
import json
import re

import logbook
import numpy as np
import pytest
from log_formats import JHIST, field, sequence_file
from scheduled import logged, plan_of, splits, tasks
from support import ROOT, shared

import tez2gspn
from tez2gspn.history import jobs
from tez2gspn.history.readers import sql
from tez2gspn.history.readers.reading import read_runs
from tez2gspn.questions.survey.slowdowns import slowdown, usual_noise

DAY = 86_400_000
SOUND = {"Map 1": splits(16, 10, 100), "Reducer 2": tasks(8, 10, 50)}
FEW = {"Map 1": splits(16, 10, 100), "Reducer 2": tasks(2, 200, 250)}


def night(folder, day, text, job, user="ann", queue="root.etl", config=None):
    """A run of its own application, `day` days after 2023-11-14."""

    def edit(records):
        plan_of(records)["dagContext"] = {"description": text, "callerId": f"id_User:{user}"}
        records[-1]["otherinfo"]["queueName"] = queue

    number = len(list(folder.iterdir())) + 1
    log = logged(job, config=config, hive=True, edit=edit)[0].decode()
    log = log.replace("_1_0001", f"_1_{number:04}")
    log = re.sub(r"\b1[67]\d{11}\b", lambda ms: str(int(ms[0]) + day * DAY), log)
    (folder / f"{number}.txt").write_text(log)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """One query reads twice as much from the fifth day on. The other has too few reducers."""
    folder = tmp_path_factory.mktemp("week")
    for day in range(7):
        grown = SOUND | {"Map 1": splits(48, 10, 100)} if day >= 4 else SOUND
        night(folder, day, f"select a from t where d = '2023-11-{14 + day}'", grown)
        night(folder, day, "=cmd() <b>select</b> 'hunter2'", FEW, "bob", "adhoc")
    return folder


@pytest.fixture(scope="module")
def surveyed(week):
    return tez2gspn.survey(week, price=0.9).record()


def test_queries_are_ranked_by_the_memory_that_they_held(surveyed):
    few, grown = surveyed["queries"]
    # Six of its eight containers are done after the maps, and the master has 1 GB.
    assert few["gb_hours"] == pytest.approx(7 * (4 * (2 * 220 + 6 * 20) + 221) / 3600)
    assert (surveyed["runs"], len(few["dags"]), round(few["share"] + grown["share"], 9)) == (
        14,
        7,
        1,
    )
    assert surveyed["total"]["cost"] == pytest.approx(0.9 / 9 * surveyed["total"]["gb_hours"])
    assert few["seconds"] == {"median": 222, "p95": 222, "latest": 222}
    assert [user["runs"] for user in surveyed["users"]] == [7, 7]


def test_a_query_that_got_slower_has_its_first_slow_run_and_its_cause(surveyed):
    few, grown = surveyed["queries"]
    slower = grown["slower"]
    assert (few["slower"], slower["since"]) == (None, grown["dags"][4])
    assert slower["by"] == pytest.approx(72 / 32 - 1)
    assert slower["causes"][0]["kind"] == "data"


def test_a_slowdown_names_the_settings_that_changed(tmp_path):
    for day in range(5):
        job, reducers = (FEW, 2) if day >= 3 else (SOUND, 8)
        night(tmp_path, day, "select a from t", job, config={"mapreduce.job.reduces": reducers})
    (query,) = tez2gspn.survey(tmp_path).queries
    assert query.why.endswith("Settings changed: mapreduce.job.reduces from 8 to 2.")


def test_a_costly_query_gets_the_change_that_advise_gives(week, surveyed):
    advised = tez2gspn.advise(week / "14.txt", runs=24, price=0.9).record()["changes"][0]
    few = surveyed["queries"][0]
    assert json.loads(json.dumps(few["change"])) == json.loads(json.dumps(advised))
    assert few["saves"] < 0.2 * few["gb_hours"]  # the same work, only sooner


def test_runs_that_had_a_change_already_save_nothing_by_it(tmp_path):
    def saves(*jobs):
        (folder := tmp_path / str(len(jobs))).mkdir()
        for day, job in enumerate(jobs):
            night(folder, day, "select a from t", job)
        return tez2gspn.survey(folder).queries[0]

    alone, tuned = saves(FEW), FEW | {"Reducer 2": tasks(8, 50, 62.5)}
    assert alone.change["tasks"] == {"Reducer 2": {"old": 2, "new": 8}}
    assert abs(alone.saves) > 0.02 * alone.gb_hours
    assert saves(tuned, tuned, FEW).saves == pytest.approx(alone.saves)


def test_a_mapreduce_job_waits_until_its_master_runs_it_and_its_missing_settings_are_told(save):
    surveyed = tez2gspn.survey(save(JHIST.read_bytes(), "job.jhist"))
    (launched,) = re.findall(rb'"launchTime":(\d+)', JHIST.read_bytes())
    assert surveyed.rows()[0]["waited"] == (int(launched) - logbook.EPOCH) / 1000 > 0
    assert "the settings of 1 run are missing" in surveyed.warnings[0]


@pytest.mark.parametrize("name", ["query_data/date=2026-12-01/hive_1", "elsewhere"])
def test_a_query_has_its_own_settings_from_hives_record(save, name):
    own = {"hive.tez.container.size": 2048, "tez.grouping.min-size": 10**9}
    conf = field(1, "CONF") + field(2, json.dumps(own))
    event = field(1, "QUERY_SUBMITTED") + field(2, "id") + field(3, 7) + field(50, conf)
    folder = save(sequence_file([event]), f"logs/{name}").parents[name.count("/")]
    night(folder, 0, "select a from t", {"Map 1": splits(2, 400, 900)})
    surveyed = tez2gspn.survey(folder, runs=4).record()
    (query,) = surveyed["queries"]
    assert query["gb_hours"] == pytest.approx((2 * 2 * 400 + 401) / 3600)
    assert query["change"] == tez2gspn.advise(folder, runs=4).record()["changes"][0]
    assert "tez.grouping.min-size" in query["change"]["settings"]
    assert surveyed["damaged"] == ()


@pytest.mark.slow
def test_names_are_shown_only_on_request_and_literals_never(cli, week, tmp_path):
    for more, is_shown in ([], False), (["--names"], True):
        outcome = cli("survey", week, "--csv", "a.csv", "--html", "a.html", *more)
        for text in outcome.out, *((tmp_path / name).read_text() for name in ("a.csv", "a.html")):
            assert [word in text for word in ("bob", "adhoc", "from t")] == [is_shown] * 3
            assert [word in text for word in ("hunter2", logbook.SECRET, "'2023")] == [False] * 3
    assert "<b>select" not in (tmp_path / "a.html").read_text()
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (len(rows), {row["title"][:5] for row in rows}) == (14, {"'=cmd", "selec"})


@pytest.mark.parametrize(("limit", "status"), [("25%", 1), ("200%", 0)])
def test_it_gates_a_nightly_job_after_its_full_answer(cli, week, limit, status):
    outcome = cli("survey", week, "--fail-if-slower", limit)
    assert (outcome.status, "1 query got slower" in outcome.out) == (status, True)


def test_a_period_includes_its_last_day(week):
    found = tez2gspn.survey(week, since="2023-11-15", until="2023-11-17")
    assert ({row["submitted"][:10] for row in found.rows()}, found.slower) == (
        {"2023-11-15", "2023-11-16", "2023-11-17"},
        [],
    )


def test_damaged_files_are_one_line_and_a_failed_run_has_its_reason(cli, week, tmp_path):
    (folder := tmp_path / "more").mkdir()
    for number in range(40):
        (folder / f"{number}.txt").write_text("no log")
    night(folder, 9, "select 1", SOUND)
    whole = (folder / "41.txt").rename(folder / "cut.txt")
    whole.write_text(whole.read_text()[:-3000])
    failed = ROOT / "tests" / "data" / "faults" / "logs" / "failed-mapreduce"
    outcome = cli("survey", week, folder, failed, week / "1.txt", "--json")
    assert (outcome.record["runs"], outcome.err.count("warning:")) == (16, 1)
    assert "1 log could not be read in full (" in outcome.err
    assert "cut.txt), and 40 files held no log" in outcome.err
    assert len(outcome.record["unfinished"]) == 1
    assert "The logs lack the end of 1 run." in outcome.record["answer"]
    assert "the Java heap ran out" in outcome.record["failed"][0]["reason"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--since", "yesterday"], 2, "give a date"),
        (["--since", "2030-01-01"], 1, "the logs are of 2023-11-14 to 2023-11-20"),
        (["--fail-if-slower", "25"], 2, "such as 25%"),
        (["-"], 1, "reads a log more than once"),
        (["absent"], 1, "absent: there is no such file"),
    ],
)
def test_bad_input(cli, week, arguments, status, message):
    outcome = cli("survey", week, *arguments)
    assert (outcome.status, message in " ".join(outcome.err.split())) == (status, True)


def test_ordinary_noise_raises_hardly_any_alarm_and_a_real_step_is_found():
    chance = np.random.default_rng(1)
    steady = 100 * np.exp(chance.normal(0, 0.11, (1000, 14)))
    steady[:, 5] *= 2  # one bad night
    noise = usual_noise(steady)
    assert sum(bool(slowdown(times, noise)) for times in steady) <= 2
    steady[:, 10:] *= 1.6
    found = [slowdown(times, noise) for times in steady]
    assert sum(bool(one) and one.since == 10 for one in found) > 750


def test_a_slowdown_that_has_passed_is_none():
    assert slowdown([100] * 6 + [200] * 5 + [100]) is None
    assert slowdown([100] * 6 + [300]).since == 6


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("select a from t where n in (1, 2)", "SELECT  a FROM t /* x */ WHERE n IN (-3.5);", True),
        ("select a from t1", "select a from t2", False),
    ],
)
def test_a_query_is_known_by_its_sql_without_literals(one, other, is_same):
    assert (sql.read(one).digest == sql.read(other).digest) == is_same


@pytest.mark.parametrize(
    "text", ["a `it's` 'secret'", "a 'secret", 'a "se\\"cret"', "a -- secret", "a...secret'"]
)
def test_a_title_has_no_literal(text):
    assert "cret" not in sql.title(text)


@pytest.mark.parametrize(
    "logs",
    [
        ["tpch/logs/two-1-079-q1.txt.gz", "tpch/logs/two-1-076-window.txt.gz"],
        ["more-logs/mapreduce/two-stages"],
    ],
)
def test_different_queries_with_one_plan_are_not_pooled(cli, logs):
    paths = list(map(shared, logs))
    assert "2 different jobs" in cli("import", *paths).err
    records = cli("import", *paths, "-o", "models/", "--json", "--runs", 4).out.splitlines()
    assert {json.loads(line)["query"] for line in records} == set(
        map(jobs.query_id, read_runs(paths))
    )
    assert len(records) == 2


def test_with_names_a_page_takes_its_title_from_the_sql(week, tmp_path):
    tez2gspn.advise(week / "1.txt", names=True, html=tmp_path / "a.html", runs=8)
    assert (
        "<title>How to speed up select a from t where d = ?</title>"
        in (tmp_path / "a.html").read_text()
    )


@pytest.mark.parametrize(("days", "growth"), [(7, 2), (7, 1.3), (14, 1.05)])
def test_a_query_that_slows_every_day_is_found(days, growth):
    times = [100 * growth**day for day in range(days)]
    assert slowdown(times, usual_noise([times])).by > 0.25


def test_a_query_that_cannot_be_studied_says_why(save, monkeypatch):
    log = save(logged(FEW)[0], "a.txt")

    def rotate(what, done):
        log.write_bytes(logged(FEW)[0].replace(b"_1_0001", b"_1_0002"))

    (query,) = tez2gspn.survey(log, progress=rotate).queries
    assert query.advice == "It gets no advice, since its log changed during the survey."


def test_two_runs_with_one_id_are_two_runs(save):
    paths = [save(logged(job)[0], name) for job, name in ((SOUND, "a.txt"), (FEW, "b.txt"))]
    assert len(tez2gspn.survey([*paths, paths[0]], runs=4).runs) == 2

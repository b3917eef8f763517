"""`--together` for `run`, `check`, `params` and `convert`."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from support import CASES, SAMPLES, assert_covers

from tez2gspn import Measure

EXPECTED = json.loads((CASES / "cluster" / "expected.json").read_text())
USERS = "etl.uml query.uml --together --set users=2 --set think=1min --set queue.default.jobs=3"


@pytest.fixture(autouse=True)
def _models(tmp_path):
    shutil.copytree(CASES / "cluster", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("line", [line for line in EXPECTED if "--together" in line])
def test_each_case_has_its_known_value(cli, line):
    jobs = cli(*line.split(), "--json").record["jobs"]
    for name, known in EXPECTED[line].items():
        mean, width = (jobs[name]["response_time"][key] for key in ("mean", "half_width"))
        assert_covers(Measure(mean, width + 2 * known["standard_error"]), known["response_time"])


def test_the_net_of_a_mix_gives_the_same_numbers(cli):
    solving = "--runs", 500, "--deadline", "query=40s", "--json"
    ran = cli(*USERS.split(), *solving).record
    assert ran["net"]["file"] == "etl+query.pnml"
    solved = cli("solve", "etl+query.pnml", *solving).record
    assert (solved["hosts"], solved["queues"]) == (ran["hosts"], ran["queues"])
    for name, job in ran["jobs"].items():
        for key in ("response_time", "queueing_time", "throughput", "deadline"):
            assert solved["jobs"][name].get(key) == job.get(key)
    assert 0 < ran["jobs"]["query"]["deadline"]["probability"]["mean"] < 1
    assert cli("convert", *USERS.split(), "-o", "converted.pnml").status == 0
    assert Path("converted.pnml").read_bytes() == Path("etl+query.pnml").read_bytes()


def test_check_tells_the_values_and_writes_nothing(cli):
    record = cli("check", *USERS.split(), "--set", "etl.users=1", "--json").record
    values = [record["variables"][key] for key in ("etl.users", "query.users", "query.think")]
    assert values == [1, 2, 60]
    assert "etl + query is ready to run" in cli("check", *USERS.split()).out
    assert list(Path().glob("*.pnml")) == []


def test_the_template_has_a_table_for_each_class_and_runs_once_it_is_filled_in(cli):
    models = "long.uml", "short.uml", "--together"
    template = cli("params", *models).out
    assert list(tomllib.loads(template)) == ["long", "short"]
    filled = template.replace("[short]", '[short]\nstart = "500ms"') + "[queue.default]\njobs = 2"
    Path("mix.toml").write_text(filled)
    jobs = cli(*models, "--params", "mix.toml", "--json").record["jobs"]
    assert jobs["short"]["response_time"]["mean"] == 69.5


def test_a_file_in_a_folder_that_draws_its_queues_is_run_as_a_mix(cli):
    shutil.copytree(SAMPLES / "sharing", "models/sharing")
    shutil.copy("ramp.uml", "models")
    single, mix = cli("models", "--runs", 100, "--json").records
    assert (single["response_time"]["mean"], len(mix["jobs"])) == (11.5, 2)
    assert "--together" in cli("models/sharing/model.uml").err


@pytest.mark.parametrize(
    ("more", "status", "said"),
    [
        ("--together --set lung.users=2", 1, "did you mean long?"),
        ("--together --deadline shot=1min", 1, "did you mean short?"),
        ("--together --engine fluid", 1, "one job at a time"),
        ("--queues queues.xml", 2, "add --together"),
        ("--set arrival-rate=2", 1, "use --arrival-rate"),
        ("--set long.users=2", 1, "add --together"),
    ],
)
def test_a_mistake_names_its_remedy(cli, more, status, said):
    outcome = cli("long.uml", "short.uml", *more.split())
    assert (outcome.status, said in outcome.err) == (status, True), outcome.err


def test_a_model_that_is_named_twice_is_not_run_as_one_job(cli):
    outcome = cli("etl.uml", "./etl.uml", "--together")
    assert (outcome.status, "etl.uml: it is named twice" in outcome.err) == (1, True)


def test_a_sweep_says_when_every_class_overrules_its_axis(cli):
    sweep = "sweep", "etl.uml", "query.uml", "--together", "--vary", "users=1,2", "--runs", 20
    own = "--set", "etl.users=1", "--set", "think=1min"
    assert "users has no effect" not in cli(*sweep, *own).err
    assert "users has no effect" in cli(*sweep, *own, "--set", "query.users=1").err

"""Models with known values: fixed times, closed forms, and a simulation that uses no net."""

import json
import math

import pytest
from support import CASES, SAMPLES, shared

EXPECTED = json.loads((CASES / "expected.json").read_text())


def arguments(case):
    words = case.split()
    if words[0].startswith("../papyrus"):
        return [shared("papyrus/tez/model.uml"), "--params", CASES / "values.toml", *words[3:]]
    return [CASES / words[0]]


@pytest.mark.parametrize("case", EXPECTED)
def test_the_simulator_gives_the_known_values(cli, case):
    expected = EXPECTED[case]
    got = cli(*arguments(case), "--json", "--no-pnml", "--precision", 0.003).record
    response = got["response_time"]
    error = math.hypot(expected["standard_error"], response["half_width"] / 1.96)
    assert response["half_width"] <= 0.003 * response["mean"]
    assert response["mean"] == pytest.approx(expected["response_time"], abs=4 * error, rel=1e-12)
    assert got["throughput"]["mean"] == pytest.approx(1 / response["mean"])
    for measure in ("utilization", "busy"):
        shares = {name: host[measure]["mean"] for name, host in got["hosts"].items()}
        assert shares == pytest.approx(expected[measure], abs=0.01 if error else 1e-5)


def test_the_papers_model_fills_its_own_output_variables(cli):
    got = cli(*arguments("../papyrus"), "--cv", 0, "--json", "-o", "wordcount.pnml").record
    assert got["outputs"] == pytest.approx({"throughput": 1 / 18.5, "UNode1": 0.76014}, abs=1e-5)
    assert got["warnings"] == []
    assert got["critical_path"] == ["Tokenizer2", "Summation2", "Grouping"]


def test_the_papers_model_without_values_lists_each_variable_it_needs(cli):
    outcome = cli(shared("papyrus/tez/model.uml"))
    assert outcome.status == 1
    assert "25 variables have no value" in outcome.err
    assert "$vertex4T  hostDemand of Summation2, in ms (line 379)" in outcome.err
    assert "amvCore" not in outcome.err
    assert "tez2gspn params " in outcome.err


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("spark", "SparkScenario"),
        ("hadoop", "HadoopOperation"),
        ("storm", "StormBolt (10)"),
        ("activity", "GaStep"),
        ("sequence", "PaRunTInstance"),
        ("fork-join", "SparkTransformation"),
        ("defined.profile", "a profile"),
    ],
)
def test_a_model_of_another_profile_says_what_it_holds(cli, name, held):
    outcome = cli("check", shared(f"papyrus/other/{name}.uml"))
    assert outcome.status == 1
    assert "holds no Tez application" in outcome.err
    assert held in outcome.err


def test_every_sample_runs_as_it_is_and_only_the_mix_warns(cli):
    outcome = cli(SAMPLES, "--json", "--no-pnml")
    assert (outcome.status, outcome.err.count("warning:")) == (0, 1)
    assert "sharing" in outcome.err  # which says that its activities run as a mix
    assert len(outcome.records) == len([*SAMPLES.rglob("*.di")]) >= 5

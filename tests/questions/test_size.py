import math
import random

import pytest
from drawing import BARRIER, SG, draw, fixed, vertex
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Simulation, random_dag
from support import SAMPLES

TASKS, MEAN = 400, 10
ONE_STAGE = draw({"A": vertex(TASKS, MEAN)}, hosts="$cores")


def exact_time(cores):
    return sum(MEAN / min(left, cores) for left in range(1, TASKS + 1))


def size(cli, save, model, vary, deadline, *more):
    return cli("size", save(model), "--vary", vary, "--deadline", deadline, "--json", *more)


@pytest.mark.slow
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), largest=st.booleans(), knob=st.sampled_from(["cores", "tasks"]))
def test_with_fixed_times_it_equals_trying_every_value(cli, save, seed, largest, knob):
    rng = random.Random(seed)
    dag = random_dag(rng)
    owner = rng.choice(dag.vertices).host if knob == "cores" else rng.choice(dag.vertices)
    times = {}
    for value in range(1, 41):
        setattr(owner, knob, value)
        paired = all(s.tasks == v.tasks for v in dag.vertices for s in v.sources("OneToOne"))
        if paired and all(v.cores <= v.host.cores for v in dag.vertices):
            times[value] = Simulation(dag).now
    setattr(owner, knob, "$x")
    deadline = rng.choice(sorted(set(times.values())))
    outcome = size(cli, save, dag.xml(), "x=1:40", float(deadline), *["--largest"] * largest)
    meeting = [value for value, time in times.items() if time <= deadline]
    assert outcome.record["variables"]["x"] == (max if largest else min)(meeting)


def saw(time):
    """Each task pays a launch, so 37 tasks, one for each core, beat both 36 and 38."""
    hosts = {"h": {"resMult": 37, "cntxtSwT": fixed(5)}}
    return draw({"A": vertex("$n", time)}, hosts=hosts)


@pytest.mark.parametrize("time", [fixed("3700/$n"), "gamma(1000000, 3700/$n)"])
def test_a_single_value_that_meets_the_deadline_is_found(cli, save, time):
    record = size(cli, save, saw(time), "n=1:512", 106).record
    assert (record["variables"]["n"], record["size"]["neighbour"]["value"]) == (37, 36)


@pytest.mark.parametrize("deadline", [70, 75, 90, 140, 500, 5000])
@pytest.mark.slow
def test_with_random_times_it_is_right_to_within_the_interval(cli, save, deadline):
    record = size(cli, save, ONE_STAGE, "cores=1:512", deadline).record
    cores, width = record["variables"]["cores"], 2 * record["response_time"]["half_width"]
    assert record["response_time"]["mean"] <= deadline
    assert exact_time(cores) <= deadline + width
    assert cores == 1 or exact_time(cores - 1) > deadline - width
    assert record["size"]["solved"] + record["size"]["fluid"] < 512 / 5


def test_the_exact_engine_gives_the_exact_answer(cli, save):
    record = size(cli, save, ONE_STAGE, "cores=1:512", 75, "--engine", "exact").record
    assert record["size"]["value"] == next(c for c in range(1, 513) if exact_time(c) <= 75)


def test_a_percentile(cli, save):
    """One exponential task of mean 600 / x has its 95th percentile at 600 ln 20 / x."""
    model = draw({"A": vertex(1, "600/$x")})
    record = size(cli, save, model, "x=1:99", "2min", "--percentile", 95).record
    assert record["variables"]["x"] == pytest.approx(600 * math.log(20) / 120, abs=1.1)
    assert record["response_time"]["p95"] <= 120 < record["size"]["neighbour"]["time"]
    exact = size(cli, save, model, "x=1:99", 120, "--percentile", 95, "--engine", "exact")
    assert exact.record["variables"]["x"] == math.ceil(600 * math.log(20) / 120)


@pytest.mark.parametrize("engine", ["sim", "fluid"])
@pytest.mark.slow
def test_the_largest_rate_and_the_most_users(cli, save, engine):
    model, more = draw({"A": vertex(1, fixed(10))}), ("--largest", "--engine", engine)
    # M/D/1 takes 17.5 s at a load of 0.6, and 21.7 s at 0.7. Above 0.1 the queue has no end.
    rate = size(cli, save, model, "arrival-rate=0.01:0.5", 20, *more).record
    assert rate["variables"]["arrival-rate"] == rate["workload"]["arrival_rate"] == 0.06
    users = size(cli, save, model, "users=1:200", 75, "--think", 0, *more).record
    assert (users["variables"]["users"], users["size"]["neighbour"]["value"]) == (7, 8)


def test_values_that_cannot_run_are_stepped_over(cli, save):
    model = draw({"A": vertex(TASKS, MEAN)}, hosts="$x/7")
    found = size(cli, save, model, "x=1:700", 270).record["size"]
    assert found["value"] == 7 * next(c for c in range(1, 99) if exact_time(c) <= 270)
    assert "not a whole number" in found["neighbour"]["error"]


@pytest.mark.parametrize("cv", [0, 0.01])
def test_no_value_will_do(cli, save, cv):
    stages = {"A": vertex(8, 10), "B": vertex(1, 1), "C": vertex(2, 5, **BARRIER)}
    model = draw(stages, {("A", "C"): SG, ("B", "C"): SG}, "$c")
    outcome = size(cli, save, model, "c=1:64", 14, "--cv", cv)
    (record,) = outcome.records
    assert outcome.status == 1
    assert "no value of c from 1 to 64" in outcome.err
    assert "set by A > C" in record["error"]
    assert record["best"]["response_time"]["mean"] == pytest.approx(15, rel=2 * cv + 1e-9)


@pytest.mark.slow
def test_the_models_own_deadline_is_the_default(cli, save):
    model = SAMPLES / "hive-join.uml"
    cores = cli("size", model, "--vary", "cores=8:256", "--json").record["variables"]["cores"]
    for value, verdict in ((cores, "120 s is met"), (cores - 1, "120 s is missed")):
        assert verdict in cli(model, "--set", f"cores={value}", "--no-pnml").out
    assert (
        f"cores = {cores} is the smallest value" in cli("size", model, "--vary", "cores=8:256").out
    )
    assert "there is no deadline" in cli("size", save(ONE_STAGE), "--vary", "cores=1:4").err


def test_a_fault_of_the_model_is_not_taken_for_a_missed_deadline(cli, save):
    outcome = size(cli, save, draw({"A": vertex(4, -1)}, hosts="$c"), "c=1:9", 5)
    assert (outcome.status, "cannot be negative" in outcome.err) == (1, True)
    assert "no value of" not in outcome.err

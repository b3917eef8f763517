"""Sizing over several variables, and the bounds that sizing relies on."""

import random
from itertools import product

import pytest
from drawing import BARRIER, OO, SG, draw, fixed, job_of, vertex
from reference import Simulation, random_dag
from support import SAMPLES

import tez2gspn
from tez2gspn.questions.sizing.floor import floor


def on_nodes(time):
    """Each task pays a launch, so neither the fewest nor the most tasks are the best."""
    hosts = {"cluster": {"resMult": 4, "cntxtSwT": fixed(3)}}
    cluster = '<Tez:YarnCluster xmi:id="y" base_Classifier="h0" nodes="$nodes"/>'
    stages = {"A": vertex("$n", time), "B": vertex(1, fixed(5), **BARRIER)}
    return draw(stages, {("A", "B"): SG}, hosts, applied=cluster)


@pytest.mark.parametrize("seed", range(100, 110))
@pytest.mark.slow
def test_with_fixed_times_it_equals_trying_every_pair(save, seed):
    rng = random.Random(seed)
    dag = random_dag(rng)
    host, stage = rng.choice(dag.vertices).host, rng.choice(dag.vertices)
    points, counts = {}, sorted({1, 2, 3, 5, 8, stage.tasks})
    for host.cores, stage.tasks in product(range(1, 23), counts):
        paired = all(s.tasks == v.tasks for v in dag.vertices for s in v.sources("OneToOne"))
        if paired and all(v.cores <= v.host.cores for v in dag.vertices):
            hosts = {id(v.host): v.host.cores for v in dag.vertices}
            points[host.cores, stage.tasks] = (
                (time := Simulation(dag).now),
                time * sum(hosts.values()),
            )
    host.cores, stage.tasks = "$c", "$n"
    deadline = rng.choice(sorted({time for time, _ in points.values()}))
    found = tez2gspn.size(save(dag.xml()), {"c": "1:22", "n": counts}, deadline=float(deadline))
    time, cost = points[found.values["c"], found.values["n"]]
    assert time <= deadline
    assert cost == min(cost for time, cost in points.values() if time <= deadline)


def test_a_price_is_for_nodes_and_hours(cli, save):
    vary = "--vary", "nodes=1:12", "--vary", "n=1:40", "--price", 0.36, "--json"
    record = cli("size", save(on_nodes(fixed("1200/$n"))), *vary, "--deadline", 70).record
    # Five nodes run 20 tasks in 3 + 60 s, and then the last in 3 + 5 s, which is too late.
    assert record["size"]["values"] == {"nodes": 6, "n": 24}
    assert record["cost"]["mean"] == pytest.approx(6 * 61 * 0.36 / 3600)
    (point,) = cli("sweep", "model.uml", "--vary", "n=24", "--set", "nodes=6", *vary[4:]).records
    assert point["cost"] == record["cost"]


@pytest.mark.slow
def test_with_random_times_it_finds_what_a_sweep_finds(save):
    path, vary = save(on_nodes("gamma(25, 1200/$n)")), {"nodes": "2:9", "n": "4:48:2"}
    found = tez2gspn.size(path, vary, deadline=85)
    rows = tez2gspn.sweep(path, vary, runs=100, threads=1).rows()
    cheapest = min(row["core_seconds"] for row in rows if row["response_time"] <= 85)
    (answer,) = [row for row in found.rows() if found.values.items() <= row.items()]
    assert answer["meets"]
    assert answer["core_seconds"] == pytest.approx(cheapest, rel=0.02)
    assert len(found.rows()) < len(rows) / 3


def test_a_price_that_cannot_see_cores_is_named(cli):
    vary = "--vary", "cores=8,16", "--price", 1, "--cv", 0
    assert "the price is for nodes" in cli("sweep", SAMPLES / "wordcount.uml", *vary).err


@pytest.mark.parametrize("vary", [{"cores": "1:512"}, {"cores": "1:512", "reducers": "1:64"}])
@pytest.mark.slow
def test_a_hopeless_range_is_given_up_early(vary):
    found = tez2gspn.size(SAMPLES / "hive-join.uml", vary, deadline=10, precision=0.03)
    assert (found.values, found.result, "best in reach" in str(found)) == (None, None, True)
    assert len(found.rows()) <= 25


@pytest.mark.parametrize("vary", [{"c": "1:12"}, {"c": "1:12", "n": [6]}])
def test_uneven_tasks_are_not_left_to_the_fluid_engine(save, vary):
    """Six tasks of 10 s would end in time on two cores, but the last of these takes 25 s."""
    uneven = vertex("$n", fixed(10), taskWeights="{7, 7, 7, 7, 7, 25}")
    path = save(draw({"A": uneven}, hosts="$c", context=["in$n=6"]))
    found = tez2gspn.size(path, vary, deadline=33)
    assert (found.values["c"], found.result.response_time.mean) == (3, pytest.approx(32))


def test_the_fluid_engine_has_no_percentiles_of_random_times(cli):
    question = "size", SAMPLES / "hive-join.uml", "--vary", "cores=1:128", "--percentile", 95
    outcome = cli(*question, "--deadline", "3min", "--engine", "fluid")
    assert (outcome.status, "no percentiles" in outcome.err) == (1, True)
    assert cli(*question, "--deadline", "3min", "--engine", "fluid", "--cv", 0).status == 0


@pytest.mark.parametrize("cv", [0, 0.25, 1])
@pytest.mark.parametrize("edge", [OO, SG])
def test_the_floor_holds_where_whole_waves_do_not(cv, edge):
    job = job_of(draw({"A": vertex(9, 10), "B": vertex(9, 1)}, {("A", "B"): edge}, 8), cv=cv)
    time = tez2gspn.solve(job, precision=0.02).response_time
    assert 0.3 * time.mean < floor(job) <= time.mean
    assert cv != 0.25 or time.mean + time.half_width < tez2gspn.solve(job, "fluid").bounds[0]


@pytest.mark.parametrize("vary", ["cores=1:1000001", "cores=1:2:x1.0000001"])
def test_too_many_values_are_refused_before_they_are_listed(cli, monkeypatch, vary):
    monkeypatch.delattr("tez2gspn.questions.ranges.Range.__iter__")
    outcome = cli("size", SAMPLES / "wordcount.uml", "--vary", vary, "--deadline", 9)
    assert "more than 1,000,000 points" in outcome.err


@pytest.mark.slow
def test_an_imported_model_says_how_far_to_trust_the_answer(cli):
    model = SAMPLES / "imported"
    time = cli(model, "--set", "nodes=2", "--no-pnml", "--json").record["response_time"]["mean"]
    for share, is_tight in ((1.01, True), (1.25, False)):
        question = "size", model, "--vary", "nodes=1:2", "--deadline", share * time, "--json"
        notes = " ".join(cli(*question).record["notes"])
        assert ("Against real runs" in notes, "to spare" in notes) == (True, is_tight)

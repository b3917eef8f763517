"""One job with the tags of a real cluster, against known values and a task-by-task simulation."""

import json
import random
import statistics
from dataclasses import replace
from fractions import Fraction

import pytest
from drawing import BARRIER, SG, draw, fixed, job_of, vertex
from reference import Simulation, on_real_cluster, random_dag
from support import CASES, assert_covers

import tez2gspn
from tez2gspn import Tez2GspnError, solve

EXPECTED = json.loads((CASES / "cluster" / "expected.json").read_text())


def real_dag(seed, weights=True):
    rng = random.Random(seed)
    dag = on_real_cluster(random_dag(rng), rng, weights)
    with_am = rng.random() < 0.3
    if with_am:
        dag.hosts[0].cores += 1
        dag.hosts[0].memory = dag.hosts[0].memory and dag.hosts[0].memory + 1
    return dag, with_am


def assert_alike(result, reference, dag):
    assert result.response_time.mean == pytest.approx(float(reference.now), rel=1e-9)
    for name, found in result.vertices.items():
        assert found.start.mean == pytest.approx(float(reference.start[name]), abs=1e-9)
        assert found.end.mean == pytest.approx(float(reference.end[name]), abs=1e-9)
    for host in (host for host in dag.hosts if host.name in result.hosts):
        found, busy = result.hosts[host.name], reference.share(host, ("preparing", "working"))
        assert found.utilization.mean == pytest.approx(float(reference.utilization(host)), abs=1e-9)
        assert found.busy.mean == pytest.approx(float(busy), abs=1e-9)


@pytest.mark.parametrize("file", [name for name in EXPECTED if " " not in name])
def test_each_case_has_its_known_value(file):
    (expected,) = EXPECTED[file].values()
    found = solve(tez2gspn.load(CASES / "cluster" / file), precision=0.001).response_time
    slack = 2 * found.half_width + 4 * expected["standard_error"] + 1e-9
    assert found.mean == pytest.approx(expected["response_time"], abs=slack)


@pytest.mark.parametrize("seed", range(150))
def test_the_net_does_what_a_task_by_task_simulation_does(seed):
    dag, with_am = real_dag(seed)
    result = solve(job_of(dag.xml(), with_am=with_am))
    assert_alike(result, Simulation(dag, with_am=with_am), dag)


@pytest.mark.parametrize("seed", range(150))
def test_the_fluid_engine_does_too_and_stays_within_its_bounds(seed):
    dag, with_am = real_dag(seed, weights=False)
    result = solve(job_of(dag.xml(), with_am=with_am), "fluid")
    assert_alike(result, Simulation(dag, with_am=with_am), dag)
    low, high = result.bounds
    assert low - 1e-9 <= result.response_time.mean <= high + 1e-9
    assert not [warning for warning in result.warnings if "fluid" in warning]


@pytest.mark.parametrize("seed", range(40))
def test_the_fluid_engine_skips_repeated_waves_without_changing_them(seed):
    rng = random.Random(seed)
    dag = on_real_cluster(random_dag(rng, most_vertices=3, most_tasks=300), rng, weights=False)
    waves, net = (solve(job_of(dag.xml()), engine) for engine in ("fluid", "sim"))
    assert {row["measure"]: pytest.approx(row["mean"], abs=1e-7) for row in waves.rows()} == {
        row["measure"]: row["mean"] for row in net.rows()
    }


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_failures_timeouts_and_run_variation_agree_with_the_simulation(seed):
    rng = random.Random(seed)
    dag = on_real_cluster(random_dag(rng, most_vertices=3, most_tasks=5), rng)
    dag.idle_timeout, dag.variation = Fraction(rng.choice([1, 5])), Fraction(seed % 2, 4)
    for v in dag.vertices:
        v.failure, v.failure_time = Fraction(rng.choice([0, 1, 3]), 10), rng.choice([None, 1])
    times = [float(Simulation(dag, rng=rng).now) for _ in range(300)]
    found = solve(job_of(dag.xml()), runs=20_000).response_time
    error = statistics.stdev(times) / len(times) ** 0.5
    assert found.mean == pytest.approx(
        statistics.mean(times), abs=4 * error + 2 * found.half_width + 1e-3
    )


def test_failed_attempts_add_a_geometric_number_of_failure_times():
    job = job_of(draw({"a": vertex(1, 10, failureProbability=0.2, failureTime=4)}))
    assert solve(job, "exact").response_time.mean == pytest.approx(10 + 4 * 0.2 / 0.8)
    assert_covers(solve(job).response_time, 11)


def test_run_variation_is_one_gamma_factor_on_the_whole_job():
    text = draw({"a": vertex(8, fixed(5))}, scenario={"runVariation": 1, "hostDemand": fixed(2)})
    result = solve(job_of(text), runs=100_000)
    assert_covers(result.response_time, 12)
    assert result.percentile(90) == pytest.approx(12 * 2.302585, rel=0.02)


def test_weights_scale_exponential_times_task_by_task():
    job = job_of(draw({"a": vertex(2, 2, taskWeights="{1, 3}")}))
    assert_covers(solve(job).response_time, 1 + 3 - 1 / (1 + 1 / 3))


UNEVEN = draw(
    {
        "a": vertex(4, fixed(5), taskWeights="{3, 1}", failureProbability=0.1),
        "b": vertex(1, 1, **BARRIER),
    },
    {("a", "b"): SG},
    scenario={"runVariation": 0.1},
)


def test_what_cannot_follow_weights_says_so(tmp_path):
    job = job_of(UNEVEN)
    (warning,) = solve(job, "fluid").warnings
    assert "leaves out taskWeights, failureProbability, runVariation" in warning
    with pytest.raises(Tez2GspnError, match=r"a\.work has task weights.*cv=1"):
        solve(job, "exact")
    with pytest.raises(Tez2GspnError, match=r"cannot hold the task weights of a\.work"):
        tez2gspn.write(tez2gspn.transform(job), tmp_path / "a.pnpro", "pnpro")
    assert solve(job_of(UNEVEN, cv=1), "exact").states > 1


def test_failures_stay_random_with_fixed_times():
    job = job_of(UNEVEN, cv=0)
    assert job.irregularities == ["failureProbability"]
    assert not job.is_fixed
    assert solve(job).response_time.half_width > 0


@pytest.mark.parametrize("seed", range(10))
def test_pnml_holds_the_whole_net(seed, tmp_path):
    dag, with_am = real_dag(seed)
    net = tez2gspn.transform(job_of(replace(dag, variation=0.25).xml(), with_am=with_am))
    tez2gspn.write(net, tmp_path / "a.pnml")
    assert tez2gspn.read(tmp_path / "a.pnml") == net


@pytest.mark.parametrize(
    ("tags", "fault"),
    [
        ({"failureProbability": 1}, "every attempt fails"),
        ({"failureProbability": 1.5}, "1.5 is out of range"),
        ({"taskWeights": "{1, 0}"}, "the weight 0 is not above 0"),
        ({"taskWeights": "{" + "1, " * 1000 + "2}"}, "1,001 weights are above the limit"),
        ({"maxConcurrency": 1.5}, "not a whole number"),
    ],
)
def test_a_wrong_tag_is_refused_by_name(tags, fault):
    with pytest.raises(Tez2GspnError, match=fault) as caught:
        job_of(draw({"a": vertex(2, 1, **tags)}))
    assert caught.value.place.element == "a"
    assert next(iter(tags)) in caught.value.fault

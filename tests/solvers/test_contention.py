"""Tasks that slow one another, against closed forms and a task-by-task simulation."""

import random

import pytest
from drawing import job_of
from reference import Simulation, on_real_cluster, random_dag, with_contention

import tez2gspn
from tez2gspn import solve


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


def contended_dag(seed, weights=True, **sizes):
    rng = random.Random(seed)
    return with_contention(on_real_cluster(random_dag(rng, **sizes), rng, weights), rng)


@pytest.mark.parametrize("seed", seeds(60, 600))
def test_the_net_does_what_a_task_by_task_simulation_does(seed):
    dag = contended_dag(seed)
    result, reference = solve(job_of(dag.xml())), Simulation(dag)
    assert result.response_time.mean == pytest.approx(float(reference.now), rel=1e-9)
    for name, found in result.vertices.items():
        assert found.end.mean == pytest.approx(float(reference.end[name]), rel=1e-9, abs=1e-9)
        working = float(reference.seconds[name, "working"]) / found.tasks
        assert found.phases["working"].mean == pytest.approx(working, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_pnml_holds_the_whole_net(seed, tmp_path):
    net = tez2gspn.transform(job_of(contended_dag(seed).xml()))
    tez2gspn.write(net, tmp_path / "a.pnml")
    assert tez2gspn.read(tmp_path / "a.pnml") == net

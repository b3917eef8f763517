"""Where the time goes, on jobs that can be worked out by hand and on a real log."""

import random
from dataclasses import replace

import pytest
from drawing import job_of
from reference import on_real_cluster, random_dag
from support import shared

from tez2gspn import Job, solve
from tez2gspn.metamodels.application import Edge, Movement, Vertex
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import Deterministic, Exponential
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.workload import Closed, Once
from tez2gspn.solvers.elapsed import split


def fixed(name, tasks, seconds, **more):
    return Vertex(name, tasks, Deterministic(seconds), **more)


def parts(job, result):
    found = vars(split(job, result)).copy()
    return {name: s for name, s in (found.pop("vertices") | found).items() if abs(s) > 1e-9}


@pytest.mark.parametrize("engine", ["sim", "fluid"])
def test_a_long_task_takes_the_time_and_not_many_short_ones_beside_it(engine):
    last = fixed("C", 1, 5, release_delay=Deterministic(4), min_fraction=1, max_fraction=1)
    edges = [Edge(name, "C", Movement.SCATTER_GATHER) for name in "AB"]
    times = {"startup": Deterministic(2), "close_time": Deterministic(3)}
    job = Job("j", [fixed("A", 50, 10), fixed("B", 1, 100), last], edges, **times)
    expected = {"startup": 2, "B": 100, "waiting": 4, "C": 5, "closing": 3}
    assert parts(job, solve(job, engine)) == pytest.approx(expected)


def test_a_wait_for_containers_goes_to_the_vertex_that_holds_them():
    job = Job("j", [fixed("A", 8, 10), fixed("B", 4, 3)], hosts=[Host("h", 4)])
    assert parts(job, solve(job)) == pytest.approx({"A": 20, "B": 3})


def test_a_wait_for_another_jobs_containers_is_waiting():
    first = Job("a", [fixed("A", 4, 10)], hosts=[Host("h", 6)])
    second = replace(first, vertices=[fixed("B", 1, 3)], workload=Once(1))
    mix = Mix({"a": first, "b": replace(second, queue="other")})
    assert parts(mix.jobs["b"], solve(mix).jobs["b"]) == pytest.approx({"waiting": 9, "B": 3})


def test_the_slower_of_two_random_branches_is_not_called_waiting():
    job = Job("j", [Vertex(name, 1, Exponential(10)) for name in "AB"])
    result = solve(job)
    assert list(parts(job, result).values()) == pytest.approx([result.response_time.mean])


@pytest.mark.parametrize("seed", range(30))
def test_no_part_is_negative_and_they_add_up(seed):
    rng = random.Random(seed)
    job = job_of(on_real_cluster(random_dag(rng), rng).xml(), cv=0.5 * (seed % 2))
    job = replace(job, workload=Closed(2, 5) if seed % 3 == 0 else None)
    result = solve(job, runs=50)
    found = parts(job, result)
    assert min(found.values()) > 0
    assert sum(found.values()) == pytest.approx(result.response_time.mean)


def test_q50_spends_its_time_in_reducer_2(cli):
    cli("import", shared("hive-logs/q50-01.txt.gz"), "-o", "q50.uml")
    record = cli("q50.uml", "--json", "--no-pnml").record
    assert record["elapsed"]["vertices"]["Reducer 2"] > 0.6 * record["response_time"]["mean"]
    lines = cli("q50.uml", "--no-pnml").out.split("Where the time goes")[1].splitlines()
    assert lines[1].startswith("Reducer 2 ")

"""What a simulation of jobs says where it has seen too little."""

import math
from dataclasses import replace

import pytest
from drawing import SG, draw, fixed, job_of, vertex
from support import assert_covers

import tez2gspn
from tez2gspn import Deterministic, Edge, Host, Job, Mix, Open, Queue, Vertex

FIXED = draw({"A": vertex(1, fixed(10))})


def test_a_failure_that_no_job_met_still_widens_the_interval():
    job = job_of(draw({"A": vertex(1, fixed(10), failureProbability=1e-6)}))
    result = tez2gspn.solve(job, precision=0.001)
    assert result.response_time.mean == pytest.approx(10)
    assert_covers(result.response_time, 10 / (1 - 1e-6), widths=1)
    assert_covers(result.vertices["A"].end, 10 / (1 - 1e-6), widths=1)
    assert result.response_time.half_width <= 0.001 * 10 * (1 + 1e-9)
    assert result.vertices["A"].start == tez2gspn.Measure(0, 0)


def test_a_queue_that_no_job_met_still_widens_the_interval():
    result = tez2gspn.solve(job_of(FIXED, arrival_rate=1e-7))
    wait = 1e-7 * 10**2 / (2 * (1 - 1e-6))  # Pollaczek and Khinchine
    assert result.queueing_time.mean == 0
    assert_covers(result.queueing_time, wait, widths=1)
    assert_covers(result.response_time, 10 + wait, widths=1)


def test_a_random_task_that_never_was_the_last_still_widens_the_interval():
    result = tez2gspn.solve(job_of(draw({"A": vertex(1, fixed(15)), "B": vertex(1, 1)})))
    assert result.response_time.half_width > 0
    assert result.vertices["A"].end == tez2gspn.Measure(15, 0)


def test_what_follows_a_random_task_that_never_was_the_last_has_an_interval():
    vertices = [Vertex("A", 1, Deterministic(15)), Vertex("B", 1, 1), Vertex("C", 1, 1)]
    edges = [Edge("A", "C", "broadcast"), Edge("B", "C", "broadcast")]
    start = tez2gspn.solve(Job("join", vertices, edges)).vertices["C"].start
    assert start.mean == pytest.approx(15, abs=1e-9)
    assert_covers(start, 15 + math.exp(-15), widths=1)  # the mean of max(15, B)


def test_a_wait_for_containers_that_no_job_met_has_an_interval():
    """Two jobs fit with their masters, but only one of their tasks."""
    job = Job("rare", [Vertex("A", 1, Deterministic(10))], hosts=[Host("h", 3)])
    mix = Mix({"rare": replace(job, workload=Open(1e-8))}, queues=[Queue("default", jobs=2)])
    own = tez2gspn.solve(mix).jobs["rare"].vertices["A"]
    wait = 1e-8 * 10**2 / 2  # Pollaczek and Khinchine
    assert own.phases["waiting"].mean == 0
    for measure, truth in ((own.phases["waiting"], wait), (own.start, wait), (own.end, 10 + wait)):
        assert_covers(measure, truth, widths=1)


def test_a_fixed_time_has_no_interval_on_a_host_that_random_tasks_share():
    vertices = [Vertex("A", 1, Deterministic(15)), Vertex("B", 9, 1)]
    own = tez2gspn.solve(Job("job", vertices, hosts=[Host("h", 2)])).vertices["A"]
    assert (own.start.half_width, own.phases["working"].half_width) == (0, 0)


def test_one_user_with_fixed_times_has_no_interval():
    result = tez2gspn.solve(job_of(FIXED, users=1, think=5))
    assert (result.response_time.half_width, result.queueing_time.half_width) == (0, 0)


def test_too_short_a_run_of_a_long_queue_says_so():
    """At a load of 0.95, only about 59 in 100 intervals from 2,000 jobs hold the true 20 s."""
    job = job_of(draw({"A": vertex(1, 1)}), arrival_rate=0.95)
    for seed in range(5):
        (warning,) = tez2gspn.solve(job, runs=2000, seed=seed).warnings
        assert "too few for so long a queue" in warning.fault
    result = tez2gspn.solve(job, runs=int(warning.remedy.split()[-1].replace(",", "")) * 2)
    assert result.warnings == ()
    assert_covers(result.response_time, 20)


@pytest.mark.parametrize("workload", [{}, {"users": 2, "think": 1e9}, {"arrival_rate": 1e-7}])
def test_the_names_of_the_measures_change_no_mean_and_no_interval(workload):
    def renamed(name):
        return name and tuple(part.upper() for part in name)

    vertices = {"A": vertex(2, fixed(15)), "B": vertex(1, 1), "C": vertex(1, fixed(1))}
    net = tez2gspn.transform(job_of(draw(vertices, {("A", "C"): SG, ("B", "C"): SG}), **workload))
    spans = tuple(replace(span, name=renamed(span.name)) for span in net.measures.spans)
    rewards = tuple(
        replace(reward, name=renamed(reward.name), per=renamed(reward.per))
        for reward in net.measures.rewards
    )
    other = replace(net, measures=replace(net.measures, spans=spans, rewards=rewards))
    ours, theirs = (
        {
            row["measure"].lower().removeprefix("measures."): (row["mean"], row["half_width"])
            for row in tez2gspn.solve(each, runs=200).rows()
        }
        for each in (net, other)
    )
    assert ours["vertices.c.end"][1] > 0.01  # though B never was the last
    assert theirs == ours

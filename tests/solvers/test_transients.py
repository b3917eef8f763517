"""The exact distribution of a response time, against closed forms and the simulator."""

import math

import pytest
from scipy import stats
from support import SAMPLES, assert_covers

import tez2gspn
from tez2gspn import Closed, Gamma, Host, Job, Mix, Once, Queue, Vertex


def job(tasks, time, cores, workload=None, **tags):
    return Job("j", [Vertex("v", tasks, time, **tags)], hosts=[Host("h", cores)], workload=workload)


def repair(t, users=4, think=5, service=2):
    """A job finds the queue of one user less, and then waits for an Erlang time."""
    found = [math.perm(users - 1, k) * (service / think) ** k for k in range(users)]
    return sum(p * stats.gamma.cdf(t, k + 1, scale=service) for k, p in enumerate(found)) / sum(
        found
    )


@pytest.mark.parametrize(
    ("subject", "chance"),
    [
        (job(1, 3, 1), stats.expon(scale=3).cdf),
        (job(400, 3, 1), stats.gamma(400, scale=3).cdf),
        (job(6, 3, 6), lambda t: stats.expon.cdf(t, scale=3) ** 6),
        (job(3, Gamma(4, 8), 3), lambda t: stats.gamma.cdf(t, 4, scale=2) ** 3),
        (job(5, 3, 5, failure_probability=0.25), lambda t: stats.expon.cdf(t, scale=4) ** 5),
        (job(1, 2, 1, Closed(4, 5)), repair),
        (job(1, 2, 1, Closed(3, 0)), stats.gamma(3, scale=2).cdf),
    ],
)
def test_closed_forms(subject, chance):
    deadline = 1.05 * tez2gspn.solve(subject, "exact").response_time.mean
    result = tez2gspn.solve(subject, "exact", deadline=deadline)
    time = result.response_time
    assert (result.on_time.mean, result.on_time.half_width) == (pytest.approx(chance(deadline)), 0)
    times = time.p50, time.p95, time.p99, result.percentile(10)
    assert [*map(chance, times)] == pytest.approx([0.5, 0.95, 0.99, 0.1])
    assert [p for _, p in result.distribution] == pytest.approx(
        [chance(t) for t, _ in result.distribution]
    )
    assert (result.percentile(0), result.percentile(100), result.warnings) == (0, math.inf, ())


@pytest.mark.parametrize("loads", [(Closed(2, 3), Closed(2, 6)), (Once(0), Once(0))])
def test_each_class_of_a_mix_agrees_with_the_simulator(loads):
    mix = Mix(
        {"a": job(2, 1, 4, loads[0]), "b": job(2, 3, 4, loads[1])}, [Queue("default", jobs=2)]
    )
    deadlines = {"a": 3, "b": 8}
    exact = tez2gspn.solve(mix, "exact", deadline=deadlines)
    simulated = tez2gspn.solve(mix, runs=100_000, seed=1, deadline=deadlines)
    for name, ours in exact.jobs.items():
        assert_covers(simulated.jobs[name].on_time, ours.on_time.mean)
        assert simulated.jobs[name].response_time.p95 == pytest.approx(
            ours.response_time.p95, rel=0.03
        )


def test_costly_percentiles_are_left_out_unless_there_is_a_deadline():
    long = job(30_000, 1, 1)
    result = tez2gspn.solve(long, "exact", max_seconds=1)
    assert (result.response_time.mean, result.response_time.p50) == (pytest.approx(30_000), None)
    assert "percentiles of the job are out of reach" in result.warnings[0]
    on_time = tez2gspn.solve(long, "exact", deadline=30_100).on_time.mean
    assert on_time == pytest.approx(stats.gamma.cdf(30_100, 30_000))


def test_the_command_gives_the_chance_and_the_distribution(cli):
    asked = "--engine", "exact", "--deadline", 40, "--no-pnml", "--json"
    record = cli(SAMPLES / "wordcount.uml", *asked).record
    below = max(chance for time, chance in record["distribution"] if time <= 40)
    assert below <= record["deadline"]["probability"]["mean"] <= below + 0.02
    assert record["warnings"] == []

"""Users and arrivals against queueing theory, and the honesty of the intervals."""

import math

import pytest
from drawing import BARRIER, SG, draw, job_of, vertex
from support import assert_covers

import tez2gspn

# Three tasks on two cores, then one: the job's time is a sum of exponentials of these means.
MODEL = draw({"A": vertex(3, 4), "B": vertex(1, 2, **BARRIER)}, {("A", "B"): SG}, hosts=2)
PHASES = (2, 2, 4, 2)
MEAN, FIXED = sum(PHASES), 10
SECOND_MOMENT = MEAN**2 + sum(mean**2 for mean in PHASES)


def takacs(users, think, mean, transform):
    """The response time of M/G/1//N, from the Laplace transform of the service time."""
    terms = (
        math.comb(users - 1, k) * math.prod(1 / transform(i / think) - 1 for i in range(1, k + 1))
        for k in range(users)
    )
    idle = 1 / (1 + users * mean / think * sum(terms))
    return users * mean / (1 - idle) - think


def closed_truth(users, think):
    return takacs(users, think, MEAN, lambda s: math.prod(1 / (1 + s * mean) for mean in PHASES))


def open_truth(rate, mean=MEAN, second_moment=SECOND_MOMENT):
    return mean + rate * second_moment / (2 * (1 - rate * mean))


@pytest.mark.parametrize("engine", ["sim", "exact"])
@pytest.mark.parametrize(("users", "think"), [(1, 5), (4, 30), (12, 120), (40, 20)])
def test_users_follow_takacs(engine, users, think):
    result = tez2gspn.solve(job_of(MODEL, users=users, think=think), engine)
    response = closed_truth(users, think)
    assert_covers(result.response_time, response)
    assert_covers(result.queueing_time, response - MEAN)
    assert_covers(result.throughput, users / (response + think))
    assert_covers(result.hosts["cluster"].busy, 14 / 2 * users / (response + think))
    assert_covers(result.vertices["B"].start, 8)


@pytest.mark.parametrize("engine", ["sim", "fluid"])
@pytest.mark.parametrize(("users", "think"), [(1, 5), (4, 30), (12, 120), (40, 20)])
def test_users_with_fixed_times_follow_takacs(engine, users, think):
    result = tez2gspn.solve(job_of(MODEL, cv=0, users=users, think=think), engine)
    response = takacs(users, think, FIXED, lambda s: math.exp(-s * FIXED))
    assert_covers(result.response_time, response)
    assert_covers(result.hosts["cluster"].utilization, 14 / 2 * users / (response + think))


@pytest.mark.parametrize("engine", ["sim", "exact", "fluid"])
def test_users_who_do_not_think_keep_the_queue_full(engine):
    assert_covers(tez2gspn.solve(job_of(MODEL, users=5), engine).response_time, 5 * MEAN)


def test_a_hundred_thousand_users_do_not_overflow_the_formula():
    result = tez2gspn.solve(job_of(MODEL, users=100_000, think=50), "fluid")
    assert result.response_time.mean == pytest.approx(100_000 * FIXED - 50)


@pytest.mark.parametrize("rate", [0.02, 0.07])
def test_arrivals_follow_pollaczek_khinchine(rate):
    result = tez2gspn.solve(job_of(MODEL, arrival_rate=rate))
    assert_covers(result.response_time, open_truth(rate))
    assert_covers(result.throughput, rate)
    for engine in ("sim", "fluid"):
        result = tez2gspn.solve(job_of(MODEL, cv=0, arrival_rate=rate), engine)
        assert_covers(result.response_time, open_truth(rate, FIXED, FIXED**2))


def test_percentiles_include_the_queue():
    response = tez2gspn.solve(
        job_of(draw({"A": vertex(1, 1)}), arrival_rate=0.5), precision=0.005
    ).response_time
    assert (response.p50, response.p95) == pytest.approx(
        (2 * math.log(2), 2 * math.log(20)), rel=0.02
    )


@pytest.mark.parametrize("engine", ["sim", "fluid"])
@pytest.mark.parametrize("rate", [0.1, 3])
def test_arrivals_at_or_above_capacity_are_an_error_that_states_it(engine, rate):
    with pytest.raises(tez2gspn.Tez2GspnError, match=r"the capacity is 0\.1 jobs a second"):
        tez2gspn.solve(job_of(MODEL, cv=0, arrival_rate=rate), engine)


def test_the_report_says_how_much_is_queueing(cli, save):
    out = cli(save(MODEL), "--users", 4, "--think", "0.5min", "--engine", "exact").out
    share = round(100 * (1 - MEAN / closed_truth(4, 30)))
    assert f"({share} %)" in next(line for line in out.splitlines() if "queueing" in line)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workload", "precision", "truth"),
    [
        ({}, 0.02, MEAN),
        ({"users": 6, "think": 50}, 0.03, closed_truth(6, 50)),
        ({"arrival_rate": 0.06}, 0.04, open_truth(0.06)),
    ],
    ids=["alone", "closed", "open"],
)
def test_intervals_cover_the_truth_95_times_in_100(workload, precision, truth):
    net = tez2gspn.transform(job_of(MODEL, **workload))
    responses = [
        tez2gspn.solve(net, precision=precision, seed=seed, threads=1).response_time
        for seed in range(400)
    ]
    covered = sum(abs(r.mean - truth) <= r.half_width for r in responses) / 400
    print(f"covered {covered:.2%}")
    assert 0.92 <= covered <= 0.98

import math

import pytest
from drawing import SG, draw, fixed, job_of, vertex
from hypothesis import given, settings
from reference import dags
from support import SAMPLES

import tez2gspn
from tez2gspn.questions.records import plain


def numbers(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {
        k: v for key, inner in value.items() for k, v in numbers(inner, f"{path}/{key}").items()
    }


def assert_waves_equal_the_net(dag):
    job = job_of(dag.xml())
    fluid, simulated = tez2gspn.solve(job, "fluid"), tez2gspn.solve(job)
    for part in ("response_time", "hosts", "vertices"):
        expected = numbers(plain(getattr(simulated, part)))
        assert numbers(plain(getattr(fluid, part))) == pytest.approx(expected, abs=1e-7)
    low, high = fluid.bounds
    assert low - 1e-9 <= fluid.response_time.mean <= high + 1e-9
    for name, steps in fluid.remaining.items():
        times, left = zip(*steps, strict=True)
        assert list(times) == sorted(times)
        assert list(left) == sorted(set(left), reverse=True)
        assert (left[0], left[-1]) == (job.vertex[name].tasks, 0)


@settings(max_examples=30)
@given(dags(most_tasks=120))
def test_many_waves_equal_the_net_with_fixed_times_and_stay_within_the_bounds(dag):
    assert_waves_equal_the_net(dag)


@pytest.mark.slow
@settings(max_examples=270)
@given(dags(most_tasks=120))
def test_they_do_on_many_more_dags(dag):
    assert_waves_equal_the_net(dag)


def test_the_mapreduce_sample_follows_the_papers_staircase(cli):
    got = cli(SAMPLES / "mapreduce.uml", "--engine", "fluid", "--json", "--no-pnml").record
    assert got["response_time"]["mean"] == pytest.approx(
        25.970 * math.ceil(144 / 40) + 2.346 * math.ceil(151 / 40)
    )
    assert len(got["remaining"]["Map"]) == 5
    for time, left in got["remaining"]["Map"]:
        assert left == max(0, 144 - math.floor(time / 25.970 + 1e-9) * 40)


def test_the_bounds_of_one_stage_are_arias():
    result = tez2gspn.solve(job_of(draw({"A": vertex(12, fixed(3))}, hosts=4)), "fluid")
    assert result.bounds == pytest.approx((12 * 3 / 4, 11 * 3 / 4 + 3))


def test_a_million_waves_keep_a_staircase_of_bounded_length():
    text = draw({"A": vertex(2_000_000, 2), "B": vertex(3, 1)}, {("A", "B"): SG}, hosts=2)
    result = tez2gspn.solve(job_of(text), "fluid")
    assert result.response_time.mean == 2_000_002
    assert 2_000 < len(result.remaining["A"]) <= 10_000
    assert all(left == 2_000_000 - time for time, left in result.remaining["A"])


def test_a_net_file_cannot_be_solved_in_waves(cli):
    cli(SAMPLES / "mapreduce.uml", "-o", "net.pnml")
    assert "needs the model" in cli("solve", "net.pnml", "--engine", "fluid").err

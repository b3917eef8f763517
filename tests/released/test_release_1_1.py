"""The files that release 1.1.0 wrote keep opening, and keep their answers.

The two nets are those of models in `cases/cluster`, whose times were worked out without a net.
"""

from pathlib import Path

import pytest

import tez2gspn

HERE = Path(__file__).parent


def test_a_net_with_uneven_tasks():
    result = tez2gspn.solve(tez2gspn.read(HERE / "version-2-weights.pnml"))
    assert (result.response_time.mean, result.warnings) == (pytest.approx(30), ())


def test_the_net_of_a_mix():
    result = tez2gspn.solve(tez2gspn.read(HERE / "version-2-mix.pnml"))
    times = {name: job.response_time.mean for name, job in result.jobs.items()}
    assert times == pytest.approx({"long": 70, "short": 33.5})
    assert (list(result.queues), result.makespan.mean, result.warnings) == (["a", "b"], 70, ())


@pytest.mark.parametrize(
    ("values", "seconds"),
    [({}, 28.01), ({"nodes": 3, "data": 2}, 37.63), ({"reuse": 1, "Reducer_3_tasks": 8}, 22.11)],
)
def test_an_imported_model(values, seconds):
    result = tez2gspn.solve(tez2gspn.load(HERE / "imported-2.uml", values))
    assert (result.response_time.mean, result.warnings) == (pytest.approx(seconds, rel=0.015), ())

"""Files that release 1.2.0 wrote: a model imported from real Hive, and the net of a replay."""

import pytest

import tez2gspn

from .frozen import HERE


@pytest.mark.parametrize(
    ("values", "seconds"),
    [
        ({}, 32.17),
        ({"node_cores": 4}, 18.67),
        ({"nodes": 2, "Map_7_data": 2, "Reducer_3_tasks": 8}, 27.98),
    ],
)
def test_an_imported_model_with_its_origin_and_contention(values, seconds):
    result = tez2gspn.solve(tez2gspn.load(HERE / "imported-3.uml", values))
    assert (result.response_time.mean, result.warnings) == (pytest.approx(seconds, rel=0.015), ())


@pytest.mark.parametrize("name", ["contention", "preemption"])
def test_all_of_a_net_is_read(name):
    assert tez2gspn.read(HERE / f"version-3-{name}.pnml").warnings == ()


def test_the_net_of_a_replayed_session():
    result = tez2gspn.solve(tez2gspn.read(HERE / "version-2-replay.pnml"), runs=2000)
    assert result.jobs["etl"].response_time.mean == pytest.approx(28.3, rel=0.03)

"""Predictions against real runs, held to the targets of docs/accuracy.md."""

import math
import statistics
from fractions import Fraction

import predictions
import pytest
from dags import GENERAL, OO, SG
from support import shared


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(predictions, "PRECISION", 0.01)


def mean_error(points):
    return statistics.fmean(abs(point.error) for point in points)


def test_hive_runs_from_their_own_log_and_from_another():
    own, others = predictions.hive(shared("hive-logs"))
    assert len(own) == 32
    assert mean_error(own) <= 0.06
    assert max(abs(point.error) for point in own) <= 0.20
    assert mean_error(others) <= 0.07


def test_real_tez_on_other_slot_counts():
    points = predictions.real_tez()
    assert len({point.group for point in points}) >= 10
    assert mean_error(points) <= 0.08


def releases(dag, run, name, nudge):
    """By the semantics, from the fractions that Tez was given and the ends that it logged."""
    inputs = {ends[0]: kind for ends, kind in dag.edges.items() if ends[1] == name}
    count, pacing = len(run[name].end), [run[p].end for p in inputs if inputs[p] == SG]
    low, high = (Fraction(str(fraction)) for fraction in dag.fractions)

    def due(time):
        f = min(Fraction(int((ends <= time).sum()), len(ends)) for ends in pacing) + nudge
        return count if f >= high else math.ceil(count * max(f - low, 0) / (high - low or 1))

    if OO in inputs.values():
        ends = [run[p].end if inputs[p] == OO else [max(run[p].end)] * count for p in inputs]
        return sorted(map(max, zip(*ends, strict=True)))
    if pacing:
        moments = sorted(time for ends in pacing for time in ends)
        return [next(time for time in moments if due(time) > n) for n in range(count)]
    return [0] * count  # Tez does not hold back the consumers of a broadcast


@pytest.mark.parametrize("dag", GENERAL, ids=lambda dag: dag.name)
def test_tez_releases_each_task_when_the_semantics_say(dag):
    for slots in dag.slots:
        run = predictions.observed(f"{dag.name}-{slots}").vertices
        for name, tasks in run.items():
            # Tez's 32-bit floats can round a fraction up.
            exact, rounded = (releases(dag, run, name, nudge) for nudge in (0, Fraction(1, 10**6)))
            for logged, *allowed in zip(sorted(tasks.released), exact, rounded, strict=True):
                assert min(abs(logged - time) for time in allowed) < 0.1, (name, slots)


@pytest.mark.parametrize(
    ("name", "fractions"), [("barrier", (1, 1)), ("join", (0.5, 0.8)), ("slow-start", (0.25, 0.75))]
)
def test_a_slow_start_that_the_log_does_not_state_is_found(name, fractions):
    consumer = predictions.job_from(predictions.LOGS / f"{name}-6.txt.gz").vertices[-1]
    assert (float(consumer.min_fraction), float(consumer.max_fraction)) == fractions

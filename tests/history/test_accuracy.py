"""Predictions against real runs, held to the figures of docs/accuracy.md."""

import json
import math
import statistics
from fractions import Fraction

import predictions
import pytest
from dags import GENERAL, OO, SG
from predictions import mean_error
from sets import catalogue, hive, local, sharing
from support import ROOT, shared

from tez2gspn.loading import trust

PUBLISHED = {name: one["error"] for name, one in json.loads(trust.FIGURES.read_bytes()).items()}
NOISE = 0.002  # of the simulation, which would be more than a fifth of the smallest errors
TARGETS = {
    "hive_others": 0.035,
    "hive_reuse": 0.06,
    "jhist_own": 0.05,
    "jhist_from_two": 0.06,
    "jhist_from_one": 0.15,
    "hard_cases": 0.06,
    "word_count": 0.08,
    "local_slots": 0.08,
    "together": 0.06,
    "replayed_days": 0.08,
    "replayed_days_without_waits": 0.08,
}


def check(name, points):
    allowed = max(1.2 * PUBLISHED[name], PUBLISHED[name] + NOISE)
    assert mean_error(points) <= min(allowed, TARGETS.get(name, allowed))


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.IN_THE_REPOSITORY)
def test_no_error_has_grown_by_a_fifth(name):
    check(name, catalogue.IN_THE_REPOSITORY[name]())


@pytest.mark.slow
@pytest.mark.parametrize("name", catalogue.FROM_ELSEWHERE)
def test_no_error_on_real_queries_has_grown_by_a_fifth(name):
    folder, measure = catalogue.FROM_ELSEWHERE[name]
    check(name, measure(shared(folder)))


def test_no_job_that_shared_the_cluster_is_far_off():
    assert [abs(point.error) <= 0.15 for point in sharing.together()] == [True] * 12


@pytest.mark.slow
def test_the_95th_percentile_covers_other_runs_and_is_not_slack():
    repeats = hive.repeats(shared("hive-logs"))
    assert 0.02 <= repeats.above_p95 <= 0.10
    assert statistics.fmean(point.error for point in repeats.p95) <= 0.10
    assert [abs(point.error) <= 0.20 for point in repeats.own] == [True] * 32


def test_reports_quote_the_figures_of_the_page():
    page = (ROOT / "docs" / "accuracy.md").read_text(encoding="utf-8")
    assert PUBLISHED.keys() == catalogue.IN_THE_REPOSITORY.keys() | catalogue.FROM_ELSEWHERE.keys()
    for name, error in PUBLISHED.items():
        assert f"| {100 * error:.1f} % |" in page, name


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
        run = local.observed(f"{dag.name}-{slots}").vertices
        for name, tasks in run.items():
            # Tez's 32-bit floats can round a fraction up.
            exact, rounded = (releases(dag, run, name, nudge) for nudge in (0, Fraction(1, 10**6)))
            for logged, *allowed in zip(sorted(tasks.released), exact, rounded, strict=True):
                assert min(abs(logged - time) for time in allowed) < 0.1, (name, slots)


@pytest.mark.parametrize(
    ("name", "fractions"), [("barrier", (1, 1)), ("join", (0.5, 0.8)), ("slow-start", (0.25, 0.75))]
)
def test_a_slow_start_that_the_log_does_not_state_is_found(name, fractions):
    consumer = predictions.job_from(local.LOGS / f"{name}-6.txt.gz").vertices[-1]
    assert (float(consumer.min_fraction), float(consumer.max_fraction)) == fractions

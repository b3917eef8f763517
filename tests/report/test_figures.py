"""Numbers are rounded to what is known."""

import math

import pytest

from tez2gspn.report.wording import chance
from tez2gspn.solvers.result import Measure
from tez2gspn.support.figures import PERCENT, part_of, time_unit

SECONDS = time_unit(1)


@pytest.mark.parametrize(
    ("unit", "mean", "width", "text"),
    [
        (PERCENT, 0.384349, 0.000049, "38.4 %"),
        (PERCENT, 0.384349, 0.0031, "38.4 ± 0.3 %"),
        (SECONDS, 692.73, 4.04, "693 ± 4 s"),
        (SECONDS, 339.62, 1.23, "339.6 ± 1.2 s"),
        (SECONDS, 182.25, 0, "182.25 s"),
        (SECONDS, 182.25, math.nan, "182.25 s"),
        (SECONDS, 0, 0.3, "0.0 ± 0.3 s"),
    ],
)
def test_a_measure_has_the_digits_of_its_interval(unit, mean, width, text):
    assert unit.measure(Measure(mean, width)) == text


def test_a_models_error_takes_digits_away():
    assert [SECONDS.within(692.73, error) for error in (0.08, 0.01)] == ["690 s", "693 s"]


def test_a_short_part_of_a_long_time_is_in_seconds():
    assert [part_of(seconds, 1200) for seconds in (3.2, 90)] == ["3.2 s", "1.5 min"]


def test_a_simulated_chance_is_never_certain():
    found = [chance(Measure(*pair)) for pair in ((1, 0.003), (0, 0.003), (1, 0), (0.8, 0.02))]
    assert found == ["over 99.7 %", "under 0.3 %", "100 %", "80 ± 2 %"]

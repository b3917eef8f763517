"""Holds a replay's runs against their logs."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tez2gspn.metamodels.mix import Mix
from tez2gspn.questions.costs import nodes_of
from tez2gspn.solvers.result import Result

_HOURS_IN_A_MONTH = 730


class Replayed(NamedTuple):
    """`submitted` is in seconds from the first run, and the other times are from that.

    Where values were given, `unchanged` is what the replay predicts without them.
    """

    dag: str
    submitted: float
    measured: float
    predicted: float
    queue: str
    user: str
    unchanged: float | None = None


def replayed(mix: Mix, result: Result, unchanged: Result | None = None) -> list[Replayed]:
    return [
        Replayed(
            name,
            logged.start,
            logged.measured,
            result.measures[f"replayed.{name}"].mean,
            mix.jobs[name].queue,
            mix.jobs[name].user or "",
            unchanged.measures[f"replayed.{name}"].mean if unchanged else None,
        )
        for name, logged in mix.logged.items()
    ]


def means(runs: Sequence[Replayed]) -> tuple[float, float]:
    """The measured and the predicted time."""
    return fmean(run.measured for run in runs), fmean(run.predicted for run in runs)


def monthly_cost(mix: Mix, price: float) -> float:
    """Of nodes that are paid for all the time."""
    return price * nodes_of(mix) * _HOURS_IN_A_MONTH

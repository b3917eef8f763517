"""Holds a replay's runs against their logs."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tez2gspn.metamodels.mix import Mix
from tez2gspn.questions.costs import nodes_of
from tez2gspn.solvers.result import Result
from tez2gspn.support.tables import grouped as grouped

_HOURS_IN_A_MONTH = 730


class Replayed(NamedTuple):
    """`submitted` is in seconds from the first run, and both times are from that."""

    dag: str
    submitted: float
    measured: float
    predicted: float
    queue: str
    user: str


def replayed(mix: Mix, result: Result) -> list[Replayed]:
    return [
        Replayed(
            name,
            logged.start,
            logged.measured,
            result.measures[f"replayed.{name}"].mean,
            mix.jobs[name].queue,
            mix.jobs[name].user or "",
        )
        for name, logged in mix.logged.items()
    ]


def means(runs: Sequence[Replayed]) -> tuple[float, float]:
    """The measured and the predicted time."""
    return fmean(run.measured for run in runs), fmean(run.predicted for run in runs)


def monthly_cost(mix: Mix, price: float) -> float:
    """Of nodes that are paid for all the time."""
    return price * nodes_of(mix) * _HOURS_IN_A_MONTH

"""The axes of a study's charts: their scale, their ticks, and how many points they show."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from tez2gspn.support.figures import number


def scale(axes: Any, side: str, values: Sequence[float]) -> None:
    """Logarithmic where the values span too much to tell the small ones apart; else y is from 0."""
    known = [value for value in values if math.isfinite(value)]
    if known and 0 < 20 * min(known) < max(known):
        axes.set(**{f"{side}scale": "log"})
        plain_ticks(getattr(axes, f"{side}axis"))
    elif side == "y":
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    else:
        whole_ticks(axes.xaxis, known)


def whole_ticks(axis: Any, values: Sequence[float]) -> None:
    if all(value == int(value) for value in values):
        axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))


def plain_ticks(axis: Any) -> None:
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        axis.get_major_locator().set_params(subs=(1, 2, 5) if high < 2000 * low else (1,))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        axis.set_minor_formatter(NullFormatter())


def thinned(items: Sequence[Any], most: int) -> list[Any]:
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(most, len(items)))]

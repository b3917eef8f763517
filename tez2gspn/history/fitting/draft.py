"""The variables and notes of a model that is being written, and how its values are spelt."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from tez2gspn.history.run import Floats


@dataclass
class Draft:
    variables: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def declare(self, name: str, value: float | str) -> str:
        """The variable, as an expression names it. It keeps the first value that it is given."""
        self.variables.setdefault(name, value if isinstance(value, str) else number(value))
        return f"${name}"


def number(value: float, decimals: int = 3) -> str:
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


def fixed(seconds: float | str) -> str:
    text = seconds if isinstance(seconds, str) else number(seconds)
    return f"(expr={text}, unit=s, statQ=determ)"


def known(values: Floats | Iterable[float]) -> Floats:
    array = values if isinstance(values, np.ndarray) else np.fromiter(values, float)
    return array[np.isfinite(array)]


def mean(values: Floats | Iterable[float], otherwise: float = 0.0) -> float:
    """The mean of the values that are known."""
    return float(some.mean()) if len(some := known(values)) else otherwise


def median(values: Floats | Iterable[float], otherwise: float = 0.0) -> float:
    return float(np.median(some)) if len(some := known(values)) else otherwise

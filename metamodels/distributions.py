"""How long something takes. Times are seconds, and may be given as text such as "3min"."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, assert_never

from tez2gspn.metamodels import quantities
from tez2gspn.support.errors import NOWHERE, Source


class _Parameters:
    __slots__ = ()
    __match_args__: tuple[str, ...]

    def __post_init__(self) -> None:
        for name in self.__match_args__:
            if type(value := getattr(self, name)) is not float or not abs(value) < 1e100:
                what = f"the {name} of a {type(self).__name__}"
                read = quantities.number if name == "shape" else quantities.seconds
                object.__setattr__(self, name, read(value, what))


@dataclass(frozen=True, slots=True)
class Deterministic(_Parameters):
    """A fixed time."""

    mean: float


@dataclass(frozen=True, slots=True)
class Exponential(_Parameters):
    """An exponential time of this `mean`. A bare number stands for one."""

    mean: float


@dataclass(frozen=True, slots=True)
class Gamma(_Parameters):
    """A gamma time of this `mean`. Its `shape` is 1 / cv², so real tasks have about 16."""

    shape: float
    mean: float

    @property
    def stages(self) -> int | None:
        """The number of exponential stages, where this is an Erlang distribution."""
        return int(self.shape) if self.shape == int(self.shape) else None


@dataclass(frozen=True, slots=True)
class Uniform(_Parameters):
    """A time that is equally likely anywhere from `low` to `high`."""

    low: float
    high: float

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True, slots=True)
class Triangular(_Parameters):
    """A time from `low` to `high` that is likeliest at `mode`."""

    low: float
    high: float
    mode: float

    @property
    def mean(self) -> float:
        return (self.low + self.high + self.mode) / 3


@dataclass(frozen=True, slots=True)
class Normal(_Parameters):
    """A normal time of this `centre` and `deviation`.

    Negative values are drawn again, which raises the mean.
    """

    centre: float
    deviation: float

    @property
    def mean(self) -> float:
        z = self.centre / self.deviation
        return self.centre + self.deviation * NormalDist().pdf(z) / NormalDist().cdf(z)


Distribution = Deterministic | Exponential | Gamma | Uniform | Triangular | Normal

INSTANT = Deterministic(0.0)


def duration(value: Any, what: str, source: Source = NOWHERE) -> Distribution:
    """A distribution from a program. As in a model, a bare time is an exponential one's mean."""
    if not isinstance(value, Distribution):
        value = Exponential(quantities.seconds(value, what, source))
    try:
        return simplified(value)
    except ValueError as error:
        raise source.error(f"{what} is impossible: {error}", "correct it") from None


def name_of(distribution: Distribution) -> str:
    return type(distribution).__name__.lower()


def parameters(distribution: Distribution) -> dict[str, float]:
    return {name: getattr(distribution, name) for name in distribution.__match_args__}


def describe(distribution: Distribution) -> str:
    values = ", ".join(f"{value:.4g}" for value in parameters(distribution).values())
    return f"{name_of(distribution)}({values})"


def with_cv(mean: float, cv: float) -> Distribution:
    """The distribution of this mean and coefficient of variation."""
    return Deterministic(mean) if cv == 0 else simplified(Gamma((1 / cv) ** 2, mean))


def scaled(distribution: Distribution, factor: float) -> Distribution:
    times = {k: v if k == "shape" else v * factor for k, v in parameters(distribution).items()}
    return type(distribution)(**times)


def simplified(distribution: Distribution) -> Distribution:
    """The same distribution under its plainest name. ValueError says why it is none."""
    if any(value < 0 for value in parameters(distribution).values()):
        raise ValueError("a time cannot be negative")
    match distribution:
        case Uniform(low, high) if low > high:
            raise ValueError("the minimum is above the maximum")
        case Triangular(low, high, mode) if not low <= mode <= high:
            raise ValueError("the mode is not between the minimum and the maximum")
        case Gamma(0, _):
            raise ValueError("the shape must be above 0")
        case Exponential(0) | Gamma(_, 0):
            return INSTANT
        case Gamma(shape, mean) if math.isclose(shape, round(shape), rel_tol=1e-12):
            return Exponential(mean) if round(shape) == 1 else Gamma(float(round(shape)), mean)
        case Uniform(low, high) | Triangular(low, high, _) if low == high:
            return Deterministic(low)
        case Normal(centre, 0):
            return Deterministic(centre)
        case Deterministic() | Exponential() | Gamma() | Uniform() | Triangular() | Normal():
            return distribution
        case _:
            assert_never(distribution)

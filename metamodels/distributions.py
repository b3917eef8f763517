"""How long something takes, in seconds."""

import math
from dataclasses import dataclass
from statistics import NormalDist


@dataclass(frozen=True, slots=True)
class Deterministic:
    mean: float


@dataclass(frozen=True, slots=True)
class Exponential:
    mean: float


@dataclass(frozen=True, slots=True)
class Gamma:
    shape: float
    mean: float

    @property
    def stages(self) -> int | None:
        """The number of exponential stages, where this is an Erlang distribution."""
        return int(self.shape) if self.shape == int(self.shape) else None


@dataclass(frozen=True, slots=True)
class Uniform:
    low: float
    high: float

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True, slots=True)
class Triangular:
    low: float
    high: float
    mode: float

    @property
    def mean(self) -> float:
        return (self.low + self.high + self.mode) / 3


@dataclass(frozen=True, slots=True)
class Normal:
    """A normal distribution whose negative values are drawn again, which raises its mean."""

    centre: float
    deviation: float

    @property
    def mean(self) -> float:
        z = self.centre / self.deviation
        return self.centre + self.deviation * NormalDist().pdf(z) / NormalDist().cdf(z)


Distribution = Deterministic | Exponential | Gamma | Uniform | Triangular | Normal

INSTANT = Deterministic(0.0)


def name_of(law: Distribution) -> str:
    return type(law).__name__.lower()


def parameters(law: Distribution) -> dict[str, float]:
    return {name: getattr(law, name) for name in law.__match_args__}


def describe(law: Distribution) -> str:
    return f"{name_of(law)}({', '.join(f'{value:.4g}' for value in parameters(law).values())})"


def with_cv(mean: float, cv: float) -> Distribution:
    """The distribution of this mean and coefficient of variation."""
    return Deterministic(mean) if cv == 0 else simplified(Gamma((1 / cv) ** 2, mean))


def scaled(law: Distribution, factor: float) -> Distribution:
    times = {k: v if k == "shape" else v * factor for k, v in parameters(law).items()}
    return type(law)(**times)


def simplified(law: Distribution) -> Distribution:
    """The same distribution under its plainest name. ValueError says why it is none."""
    if any(value < 0 for value in parameters(law).values()):
        raise ValueError("a time cannot be negative")
    match law:
        case Uniform(low, high) if low > high:
            raise ValueError("the minimum is above the maximum")
        case Triangular(low, high, mode) if not low <= mode <= high:
            raise ValueError("the mode is not between the minimum and the maximum")
        case Gamma(0, _):
            raise ValueError("the shape must be above 0")
        case Exponential(0) | Gamma(_, 0):
            return INSTANT
        case Gamma(shape, mean) if math.isclose(shape, round(shape), rel_tol=1e-12):
            return Exponential(mean) if round(shape) == 1 else Gamma(round(shape), mean)
        case Uniform(low, high) | Triangular(low, high, _) if low == high:
            return Deterministic(low)
        case Normal(centre, 0):
            return Deterministic(centre)
    return law

"""The laws by which tasks and their work follow the data and the settings.

Each gives its VSL, which an imported model holds; its value; and its inverse, which is the
settings for a value that is wanted. A law is anchored to its run: with nothing changed, it gives
what was logged.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Self

from tez2gspn.metamodels import expressions
from tez2gspn.metamodels.expressions import ExpressionError, Form
from tez2gspn.metamodels.origin import CountLaw, VertexOrigin, roles_of

Values = Mapping[str, float]
"""By role, those of the job and those of one vertex."""

_BY_ROLE = VertexOrigin(**{role: role for role in roles_of(VertexOrigin)})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Count(CountLaw):
    def vsl(self, own: VertexOrigin) -> str:
        raise NotImplementedError

    def value(self, values: Values) -> int:
        expression = expressions.parse(self.vsl(_BY_ROLE))
        return int(expressions.evaluate(expression, lambda role: Fraction(str(values[role]))))

    def __str__(self) -> str:
        """As the profile stores it, such as `Proportional(tasks=24, most=0)`."""
        parts = (f"{each.name}={getattr(self, each.name):.15g}" for each in fields(self))
        return f"{type(self).__name__}({', '.join(parts)})"


@dataclass(frozen=True)
class Fixed(Count):
    """A count that the plan or the program sets."""

    tasks: int

    def vsl(self, own: VertexOrigin) -> str:
        return str(self.tasks)


@dataclass(frozen=True)
class Proportional(Count):
    """The logged `tasks` grow with the data, up to `most` where that is not 0."""

    tasks: int
    most: int = 0

    def vsl(self, own: VertexOrigin) -> str:
        grown = f"ceil({self.tasks}*$data)"
        return f"min({self.most}, {grown})" if self.most else grown


@dataclass(frozen=True)
class Grouping(Count):
    """Tez wants some waves of tasks, each within two sizes, and divides none of the `splits`.

    In the logged run it `wanted` so many groups, and packing `made` so many.
    """

    splits: int = 0
    wanted: int = 1
    made: int = 1

    def vsl(self, own: VertexOrigin) -> str:
        groups = (
            f"max(floor(${own.bytes}/$split_max)+1, "
            f"min(floor($slots*$split_waves), floor(${own.bytes}/$split_min)+1))"
        )
        if self.made > self.wanted:  # groups are not quite full, and what is left makes one more
            groups = f"ceil({self.made - 1}/{self.wanted}*{groups})+1"
        elif self.made < self.wanted:
            groups = f"ceil({self.made}/{self.wanted}*{groups})"
        return f"min({Proportional(self.splits).vsl(own)}, {groups})" if self.splits else groups

    def inverse(self, tasks: int, values: Values) -> Values:
        size = tidy(values["bytes"] / (tasks - 0.5), math.ceil)
        made = self.value({**values, "split_min": size, "split_max": size})
        if made > tasks:
            size = tidy(size * made / tasks, math.ceil)
        return {"split_min": size, "split_max": size}


@dataclass(frozen=True)
class HiveReducers(Count):
    """Hive divides its `estimate` of the input, in bytes. The logged count bounds that."""

    estimate: float

    def vsl(self, own: VertexOrigin) -> str:
        return f"min($max_reducers, ceil({self.estimate:.15g}*$data/$bytes_per_reducer))"

    def inverse(self, tasks: int, values: Values) -> Values:
        """The bytes are few enough for the least estimate that fits; the cap does the rest."""
        each, now = values["bytes_per_reducer"], int(values["tasks"])
        if tasks <= now:
            return {"max_reducers": tasks}
        least = each * (now - 1) or self.estimate * values["data"]
        return {"bytes_per_reducer": tidy(least / tasks, math.floor), "max_reducers": tasks}


@dataclass(frozen=True)
class Work:
    """The seconds that each task takes whatever its input, and those that the tasks divide."""

    fixed: float
    divisible: float

    @classmethod
    def inverse(cls, total: float, tasks: int, fixed: float) -> Self:
        return cls(fixed, max(total - tasks * fixed, 0))

    def value(self, tasks: int, data: float = 1) -> float:
        return tasks * self.fixed + self.divisible * data

    def vsl(self, own: VertexOrigin) -> str:
        return f"${own.tasks}*${own.fixed}+{round(self.divisible, 3):.15g}*$data"


def read_count(text: str) -> Count:
    """The inverse of `str`."""
    kinds = {kind.__name__.lower(): kind for kind in Count.__subclasses__()}
    wrong = ExpressionError("it is no law of a task count", "import the log again")
    law = expressions.parse(text)
    if not (isinstance(law, Form) and law.head in kinds):
        raise wrong
    types = {each.name: each.type for each in fields(kinds[law.head])}
    given = {}
    for name, value in filter(None, map(expressions.field_of, law.operands)):
        if name not in types or not isinstance(value, Fraction):
            raise wrong
        given[name] = int(value) if types[name] is int else float(value)
    if len(given) < len(types):
        raise wrong
    return kinds[law.head](**given)


def tidy(size: float, rounding: Callable[[float], int]) -> int:
    """To three digits."""
    unit = 10 ** max(len(str(int(size))) - 3, 0)
    return max(rounding(size / unit) * unit, 1)

"""The laws by which tasks and their work follow the data and the settings.

Each gives its VSL, which an imported model holds, and its value. A law is anchored to its run:
with nothing changed, it gives what was logged.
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
LEAST_FIXED = 0.1
"""The seconds that Tez takes over a task that does nothing."""

_WAVES = "max(1, floor($slots*$split_waves))"


@dataclass(frozen=True)
class Count(CountLaw):
    def vsl(self, own: VertexOrigin) -> str:
        raise NotImplementedError

    def steps(self, own: VertexOrigin) -> dict[str, str]:
        """The VSL of the variables that `vsl` rests on, by role. Each may use those before it."""
        return {}

    def value(self, values: Values) -> int:
        return self.values(values)["tasks"]

    def values(self, values: Values) -> dict[str, int]:
        """Of its steps and its `tasks`."""
        known = {role: Fraction(str(value)) for role, value in values.items()}
        texts = self.steps(_BY_ROLE) | {"tasks": self.vsl(_BY_ROLE)}
        for role, text in texts.items():
            known[role] = expressions.evaluate(expressions.parse(text), known.__getitem__)
        return {role: int(known[role]) for role in texts}

    def __str__(self) -> str:
        """As the profile stores it, such as `Proportional(tasks=24, most=0)`."""
        parts = (f"{each.name}={getattr(self, each.name):.15g}" for each in fields(self))
        return f"{type(self).__name__}({', '.join(parts)})"


@dataclass(frozen=True)
class Fixed(Count):
    """A count that a setting or the program names, or whose reason the log does not show."""

    tasks: int

    def vsl(self, own: VertexOrigin) -> str:
        return str(self.tasks)


@dataclass(frozen=True)
class Planned(Count):
    """A count that no setting changes: for ORDER BY, say, or for files that cannot be split."""

    tasks: int

    def vsl(self, own: VertexOrigin) -> str:
        return str(self.tasks)


@dataclass(frozen=True)
class Proportional(Count):
    """The logged `tasks` grow with the data, up to `most` where that is not 0."""

    tasks: int
    most: int = 0

    def vsl(self, own: VertexOrigin) -> str:
        grown = f"ceil({self.tasks}*{_data(own)})"
        return f"min({self.most}, {grown})" if self.most else grown


@dataclass(frozen=True)
class Grouping(Count):
    """Tez wants some waves of tasks, each within two sizes, and divides none of the `splits`.

    In the logged run it `wanted` so many groups, and packing `made` so many. This is for a log
    that shows nothing of the splits; an import now gives it only where packing added none.
    """

    splits: int = 0
    wanted: int = 1
    made: int = 1

    def vsl(self, own: VertexOrigin) -> str:
        groups = _groups(f"${own.bytes}")
        if self.made > self.wanted:  # groups are not quite full, and what is left makes one more
            groups = f"ceil({self.made - 1}/{self.wanted}*{groups})+1"
        elif self.made < self.wanted:
            groups = f"ceil({self.made}/{self.wanted}*{groups})"
        return f"min({Proportional(self.splits).vsl(own)}, {groups})" if self.splits else groups


@dataclass(frozen=True)
class Packing(Count):
    """Tez wants some waves of groups, each within two sizes, and fills them with whole splits.

    The table has `files` that make one split each, or else text that Hive cuts by the settings,
    in blocks of `block` bytes. Tez takes its size to be `scale` times its bytes: for ORC it goes by
    the columns that are read, uncompressed. With `is_remote`, no split has a host, as on S3, and
    Tez ignores the least size. Locality made `ratio` times the groups that even splits would.
    Where the log does not count the splits, their number `is_guessed`.
    """

    files: int
    block: int = 0
    scale: float = 1
    is_remote: int = 0
    ratio: float = 1
    is_guessed: int = 0

    def steps(self, own: VertexOrigin) -> dict[str, str]:
        splits, size = Proportional(self.files).vsl(own), f"${own.bytes}"
        if self.block:
            least, even = f"min({self.block // 2}, $split_min)", f"{size}/{_WAVES}"
            splits = f"max({splits}, ceil({size}/max({least}, min({even}, {self.block}))))"
        size = size if self.scale == 1 else f"{self.scale:.15g}*{size}"
        return {"splits": splits, "wanted": _groups(size, bool(self.is_remote))}

    def vsl(self, own: VertexOrigin) -> str:
        splits, wanted = f"${own.splits}", f"${own.wanted}"
        each = f"max(1, (floor({splits}/{wanted})+floor(({splits}-1)/{wanted}))/2)"
        groups = f"if({wanted}-1, ceil({splits}/{each}), 1)"
        if self.ratio == 1:
            return groups
        return f"min({splits}, max(1, floor({self.ratio:.15g}*{groups}+0.5)))"

    def tasks(self, splits: int, wanted: int) -> int:
        return min(splits, max(1, math.floor(self.ratio * packed(splits, wanted) + 0.5)))


def packed(splits: int, wanted: int) -> int:
    """The groups of whole splits, as in `Packing`.

    Splits differ a little, so where they should fit exactly, half the groups hold one less.
    """
    each = max(1, (splits // wanted + (splits - 1) // wanted) / 2)
    return math.ceil(splits / each) if wanted > 1 else 1


@dataclass(frozen=True)
class HiveReducers(Count):
    """Hive divides its `estimate` of the input, in bytes. The logged count bounds that."""

    estimate: float

    def vsl(self, own: VertexOrigin) -> str:
        return f"min($max_reducers, ceil({self.estimate:.15g}*{_data(own)}/$bytes_per_reducer))"


@dataclass(frozen=True)
class AutoReducers(Count):
    """With auto-parallelism, Hive plans `high` times its count, and Tez merges neighbours.

    Tez goes by the `real` bytes, and leaves at least `low` times Hive's count. Where that is less
    than one task, Hive does not let it merge any.
    """

    estimate: float
    real: float
    low: float
    high: float

    def steps(self, own: VertexOrigin) -> dict[str, str]:
        return {"wanted": HiveReducers(self.estimate).vsl(own)}

    def vsl(self, own: VertexOrigin) -> str:
        planned = f"min($max_reducers, max(1, floor({self.high:.15g}*${own.wanted})))"
        least = f"floor({self.low:.15g}*${own.wanted})"
        needed = f"max(1, {least}, ceil({self.real:.15g}*{_data(own)}/$bytes_per_reducer))"
        return f"if({least}, ceil({planned}/max(1, floor({planned}/{needed}))), {planned})"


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
        return f"${own.tasks}*${own.fixed}+{round(self.divisible, 3):.15g}*{_data(own)}"


def _data(own: VertexOrigin) -> str:
    """The models of older releases have one variable for all their data."""
    return f"${own.data or 'data'}"


def _groups(size: str, is_remote: bool = False) -> str:
    most = "floor($slots*$split_waves)"
    if not is_remote:
        most = f"min({most}, floor({size}/$split_min)+1)"
    return f"max(floor({size}/$split_max)+1, {most})"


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

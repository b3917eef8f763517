"""Where an imported model came from: what its log said, and which variable stands for what.

The fields that `_variable` makes are the one table of an import's variables. Each is a role, and
holds the name of the variable that plays it, or nothing where the model has none. An import names a
variable after its role, and a user may rename it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple


class Range(NamedTuple):
    """From `least` to `most`, without the numbers in `but`."""

    remedy: str
    least: float = 0
    most: float = math.inf
    but: tuple[float, ...] = ()
    is_whole: bool = False

    def holds(self, number: Fraction) -> bool:
        is_within = self.least <= number <= self.most and number not in self.but
        return is_within and (number.denominator == 1 or not self.is_whole)


_ANY = Range("", -math.inf)
_COUNT = Range("give a whole number of at least 1", 1, is_whole=True)
_POSITIVE = Range("give more than 0", but=(0,))
_AMOUNT = Range("give 0 or more")
_SHARE = Range("give a fraction from 0 to 1", most=1)
_PART = Range("give a fraction above 0, and at most 1", most=1, but=(0,))
_CHANCE = Range("give a chance from 0 to below 1, such as 0.05 for 5 %", most=1, but=(1,))
_SWITCH = Range("give 1 or 0", most=1, is_whole=True)


class Role(NamedTuple):
    """What a variable means, the values that it can take, and the kind of question that it asks."""

    meaning: str
    range: Range
    question: str = ""


def _variable(meaning: str, within: Range, question: str = "") -> Any:
    return field(default="", metadata={"role": Role(meaning, within, question)})


@dataclass(frozen=True)
class CountLaw:
    """How a vertex's tasks follow the data and the settings. `hadoop.laws` has the kinds."""


@dataclass(frozen=True)
class VertexOrigin:
    """With `heavy_key`, its longest task also had the most input, so more data makes it longer.

    With `free_count`, the log shows that settings decide its count, and not the plan.
    """

    tasks: str = _variable("The tasks of {}", _COUNT, "tasks")
    fixed: str = _variable("The seconds that a task of {} takes whatever its input", _AMOUNT)
    work: str = _variable("The seconds of all the tasks of {} together", _AMOUNT, "data")
    data: str = _variable("The input of {}, as a multiple of the logged run's", _POSITIVE, "data")
    splits: str = _variable("The splits that the files of {} make, before grouping", _COUNT)
    wanted: str = _variable("The tasks that Hive or Tez first asks for in {}", _COUNT)
    fixed_least: str = _variable("The least seconds for an empty task of {}", _AMOUNT)
    fixed_most: str = _variable("The most seconds for an empty task of {}", _AMOUNT)
    bytes: str = _variable("The input of {}, in bytes", _AMOUNT)
    fixed_known: str = _variable("1 if the logs settle what an empty task of {} takes", _SWITCH)
    count: CountLaw | None = None
    reads_table: bool = False
    heavy_key: bool = False
    free_count: bool = False


@dataclass(frozen=True)
class Origin:
    """`framework` is "hive", "tez" or "mapreduce".

    `logged` has the model's own values, which are the logged run's, and `derived` the variables
    that it defines by others. In a job, `given` has those that the user set.
    """

    framework: str = "tez"
    vertices: Mapping[str, VertexOrigin] = field(default_factory=dict)
    logged: Mapping[str, Fraction] = field(default_factory=dict)
    derived: frozenset[str] = frozenset()
    given: frozenset[str] = frozenset()

    nodes: str = _variable("The nodes of the cluster", _COUNT)
    node_memory: str = _variable("The MB that each node offers to YARN", _POSITIVE)
    node_cores: str = _variable(
        "The real cores of a node, or 0 if not known", _AMOUNT, "containers"
    )
    container_memory: str = _variable("The MB that a task asks for", _POSITIVE)
    container_size: str = _variable("The same, rounded up as YARN does", _POSITIVE)
    share: str = _variable("The part of the slots that the job gets", _PART)
    slots: str = _variable("The number of task containers", _COUNT, "slots")
    reuse: str = _variable("1 if a container runs one task after another, or 0", _SWITCH, "reuse")
    warm: str = _variable("The fraction of its containers that the session holds", _SHARE, "reuse")
    data: str = _variable("The input, as a multiple of the logged run's", _POSITIVE, "data")
    slow_start: str = _variable(
        "The fraction of a shuffle's source tasks that end before its first task starts",
        _SHARE,
        "slow start",
    )
    slow_start_max: str = _variable(
        "The fraction that end before its last task starts", _SHARE, "slow start"
    )
    failure_rate: str = _variable("The chance that an attempt fails", _CHANCE, "failures")
    split_min: str = _variable("The least bytes of a grouped split", _POSITIVE, "tasks")
    split_max: str = _variable("The most bytes of a grouped split", _POSITIVE, "tasks")
    split_waves: str = _variable("The splits that Tez wants for each slot", _POSITIVE, "tasks")
    bytes_per_reducer: str = _variable(
        "The bytes for which Hive adds a reducer", _POSITIVE, "tasks"
    )
    max_reducers: str = _variable("The most reducers that Hive gives a vertex", _COUNT, "tasks")
    early_share: str = _variable("The most of the slots that early reducers take", _SHARE)
    early_slots: str = _variable("The slots that early reducers hold on average", _AMOUNT)
    memory_used: str = _variable("The most MB that a logged task used", _AMOUNT)
    sort_buffer: str = _variable("The MB of a task's sort buffer", _AMOUNT)
    hive_version: str = _variable("4 if the log is of Hive 4 or later", _COUNT)
    partial: str = _variable("1 if the logged run was cut short or failed", _SWITCH)
    fit_error: str = _variable("The fraction by which the model missed its own run", _ANY)

    @cached_property
    def roles(self) -> Mapping[str, Role]:
        """By the name of the variable."""
        found = dict(_played(self, ""))
        for name, vertex in reversed(list(self.vertices.items())):  # of two, the first names it
            found.update(_played(vertex, name))
        return found

    @property
    def has_cluster(self) -> bool:
        """Whether its slots follow from nodes. In a model of the first release they do not."""
        sizes = self.nodes, self.node_memory, self.container_memory, self.container_size
        return all((*sizes, self.slots, self.reuse, self.data))


def roles_of(kind: type[Origin] | type[VertexOrigin]) -> dict[str, Role]:
    return {each.name: each.metadata["role"] for each in fields(kind) if each.metadata}


def _played(owner: Origin | VertexOrigin, vertex: str) -> Iterator[tuple[str, Role]]:
    for name, role in roles_of(type(owner)).items():
        if variable := getattr(owner, name):
            yield variable, role._replace(meaning=role.meaning.format(vertex))

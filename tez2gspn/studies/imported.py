"""The variables of an imported model, which mean the same in every one."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

from tez2gspn.metamodels.expressions import Settings, Variable
from tez2gspn.profiles.vsl.variables import Scope, as_number
from tez2gspn.support.errors import Problems, Tez2GspnError

Values = Mapping[str, Fraction]

_SHARES = ("slow_start", "slow_start_max", "warm")
_COUNTS = ("nodes", "slots")
_POSITIVE = ("data", "node_memory", "container_memory")


def is_imported(declared: Collection[str]) -> bool:
    works = [name.removesuffix("_work") for name in declared if name.endswith("_work")]
    return "slots" in declared and any(f"{name}_tasks" in declared for name in works)


def values_of(settings: Settings) -> Values:
    """Every variable that has a value, also those that no tag uses."""
    scope = Scope(settings, Problems())
    for name, value in settings.items():
        with suppress(Tez2GspnError):  # an edited model may leave a value to its user
            scope.evaluate(Variable(name), value)
    return scope.values


def faults(values: Values, given: Collection[str]) -> Iterator[tuple[str, str]]:
    """Why a job cannot be made, in terms of the `given` variables and not of the tags they feed."""
    for name in given:
        if name in values and (remedy := _range(name, values[name])):
            yield f"{name} cannot be {as_number(values[name]):,}", remedy
    size, room = values.get("container_size", 0), values.get("node_memory", 0)
    if size > room > 0:
        fault = f"a container of {float(size):,.0f} MB does not fit on a node of {float(room):,.0f}"
        yield f"{fault} MB", "lower container_memory, or raise node_memory"


def _range(name: str, value: Fraction) -> str:
    if name in _SHARES and not 0 <= value <= 1:
        return "give a share from 0 to 1"
    if name == "failure_rate" and not 0 <= value < 1:
        return "give a chance from 0 to below 1, such as 0.05 for 5 %"
    if name == "reuse" and value not in (0, 1):
        return "give 1 or 0"
    if (name in _COUNTS or name.endswith("_tasks")) and (value < 1 or value.denominator > 1):
        return "give a whole number of at least 1"
    return "give more than 0" if name in _POSITIVE and value <= 0 else ""

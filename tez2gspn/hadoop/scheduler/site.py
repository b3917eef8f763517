"""What yarn-site.xml says of scheduling: preemption, and the least allocation."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from tez2gspn.hadoop.scheduler.files import Properties
from tez2gspn.metamodels.scheduling import Preemption, Scheduling

SWITCH = "yarn.resourcemanager.scheduler.monitor.enable"
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
MINIMUM = "yarn.scheduler.minimum-allocation-mb"
_Rule = tuple[Callable[[Fraction], bool], str]
_SHARE: _Rule = lambda number: 0 <= number <= 1, "give a fraction from 0 to 1"
# By key: our name, what our unit is in the file's, and what is in range.
_SETTINGS: dict[str, tuple[str, int, _Rule]] = {
    "monitoring_interval": ("interval", 1000, (lambda ms: ms > 0, "give milliseconds above 0")),
    "max_wait_before_kill": ("wait", 1000, (lambda ms: ms >= 0, "give milliseconds")),
    "total_preemption_per_round": ("per_round", 1, _SHARE),
    "natural_termination_factor": ("termination_factor", 1, _SHARE),
    "max_ignored_over_capacity": ("dead_zone", 1, (lambda n: 0 <= n <= 1e6, "give 0 or more")),
}


def scheduling(properties: Properties, preempts: bool | None) -> Scheduling:
    """`preempts` wins over the files' switch."""
    if preempts is None:
        preempts = is_on(properties, SWITCH) and not is_on(properties, f"{PREEMPTION}observe_only")
    given: dict[str, Any] = {}
    for key, (name, unit, (is_right, remedy)) in _SETTINGS.items():
        if preempts and (entry := properties.get(PREEMPTION + key)):
            if not is_right(entry.number):
                raise entry.wrong(remedy)
            given[name] = entry.number / unit
    least = properties.get(MINIMUM)
    if least and (least.number < 1 or least.number.denominator > 1):
        raise least.wrong("give a whole number of MB")
    return Scheduling(
        Preemption(**given) if preempts else None,
        minimum_allocation=int(least.number) if least else None,
    )


def is_on(properties: Properties, key: str) -> bool:
    entry = properties.get(key)
    if entry and entry.text.lower() not in ("true", "false"):
        raise entry.wrong("write true or false")
    return bool(entry and entry.text.lower() == "true")

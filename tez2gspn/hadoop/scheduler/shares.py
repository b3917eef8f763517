"""A tree of queues with percentages, weights or absolute sizes, as shares of the whole cluster."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

from tez2gspn.hadoop.scheduler.files import NUMBER, Properties, Property
from tez2gspn.metamodels.cluster import Host
from tez2gspn.support.errors import Problems, listed

_ROUNDING = Fraction(1, 20)  # YARN takes percentages that miss 100 by this much
_MEGABYTES = {"": Fraction(1)}
for _power, _letter in enumerate("kMGTP", 1):
    _MEGABYTES[_letter] = Fraction(1000**_power, 2**20)
    _MEGABYTES[f"{_letter.upper()}i"] = Fraction(1024**_power, 2**20)
_FORMS = "write a percentage such as 30, a weight such as 2w, or [memory=10240,vcores=12]"


class Share(NamedTuple):
    """In percent of the cluster."""

    capacity: Fraction
    maximum: Fraction


class _Amount(NamedTuple):
    """An absolute amount is in percent of the cluster."""

    kind: Literal["absolute", "percent", "weight"]
    value: Fraction


def children(properties: Properties, path: str) -> list[str]:
    entry = properties.get(f"{path}.queues")
    names = dict.fromkeys(name.strip() for name in entry.text.split(",")) if entry else {}
    return [f"{path}.{name}" for name in names if name]


def paths(properties: Properties) -> list[str]:
    """Every queue, after its parent."""
    found = ["root"]
    for path in found:
        if any("." in child[len(path) + 1 :] for child in children(properties, path)):
            raise properties[f"{path}.queues"].wrong("list the children by name, with no dot")
        found += children(properties, path)
    return found


def shares(properties: Properties, host: Host, problems: Problems) -> dict[str, Share]:
    """By path. Absolute sizes count against the host."""
    found = {"root": Share(Fraction(100), Fraction(100))}
    for parent in paths(properties):
        for path, capacity in _divided(properties, parent, found[parent], host, problems):
            maximum = _maximum(properties, path, found[parent].maximum, host)
            found[path] = Share(capacity, maximum)
    return found


def _divided(
    properties: Properties, parent: str, share: Share, host: Host, problems: Problems
) -> Iterator[tuple[str, Fraction]]:
    """Absolute sizes come first, percentages are of what they leave, and weights get the rest."""
    amounts = {}
    for path in children(properties, parent):
        entry = properties.get(f"{path}.capacity")
        amounts[path] = _amount(entry, host) if entry else _Amount("percent", Fraction(0))
    absolute, percent, weight = (
        sum((amount.value for amount in amounts.values() if amount.kind == kind), Fraction(0))
        for kind in ("absolute", "percent", "weight")
    )
    if abs(percent - 100) <= _ROUNDING:
        whole = percent
    else:
        whole = Fraction(100)
        if percent > 100 or (percent and not weight):
            parts = listed(f"{path} {float(amount.value):g}" for path, amount in amounts.items())
            source = properties[f"{parent}.queues"].source
            fault = f"the capacities come to {float(percent):g} % ({parts})"
            if percent > 100:
                raise source.error(fault, "make them add up to 100")
            if f"{parent}.auto-create-child-queue.enabled" not in properties:  # more may come
                problems.warn(source, f"{fault}, and are taken as written", "YARN wants 100")
    fixed = min(absolute, share.capacity)  # YARN shrinks sizes that the cluster cannot give
    left = share.capacity - fixed
    units = {
        "absolute": fixed / (absolute or 1),
        "percent": left / whole,
        "weight": left * (1 - percent / whole) / (weight or 1),
    }
    return ((path, amount.value * units[amount.kind]) for path, amount in amounts.items())


def _maximum(properties: Properties, path: str, of_parent: Fraction, host: Host) -> Fraction:
    entry = properties.get(f"{path}.maximum-capacity")
    if not entry or re.fullmatch(r"-1(\.0*)?|\[\s*\]", entry.text):
        return of_parent
    kind, value = _amount(entry, host)
    if kind == "weight" or (kind == "percent" and value > 100):
        raise entry.wrong("write a percentage up to 100, -1, or [memory=10240,vcores=12]")
    return min(value, of_parent) or of_parent if kind == "absolute" else of_parent * value / 100


def _amount(entry: Property, host: Host) -> _Amount:
    text = "".join(entry.text.split())
    if not text.startswith("["):
        if match := re.fullmatch(rf"(?!-)({NUMBER})([%w]?)", text):
            return _Amount("weight" if match[2] == "w" else "percent", Fraction(match[1]))
        raise entry.wrong(_FORMS)
    sizes = {k: v for k, _, v in (part.partition("=") for part in text.strip("[]").split(","))}
    resource = "memory" if host.memory else "vcores"
    if not (size := sizes.get(resource) or (host.memory and sizes.get("memory-mb"))):
        limited = "memory" if host.memory else "cores, since it has no memSize"
        raise entry.wrong(f"give {resource}: capacities on {host.name} are counted in {limited}")
    match = re.fullmatch(rf"(?!-)({NUMBER})(%|w|[kMGTP]|[KMGTP]i|)", size)
    if not match:
        raise entry.wrong(_FORMS)
    number, unit = Fraction(match[1]), match[2]
    if unit in ("%", "w"):
        return _Amount("weight" if unit == "w" else "percent", number)
    return _Amount("absolute", 100 * number * _MEGABYTES[unit] / (host.capacity or 1))

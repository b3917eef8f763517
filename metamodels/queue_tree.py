"""Queues as a tree, with the defaults of those in use filled in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from tez2gspn.metamodels.cluster import Queue
from tez2gspn.support.errors import Source, listed, suggest

Lineage = tuple[Queue, ...]
"""A leaf, after its parents from the top down."""


def lineages(given: Iterable[Queue], used: Iterable[str], source: Source) -> dict[str, Lineage]:
    """For each leaf that is `used`. A leaf's maximum is cut to those of its parents."""
    used = list(used)
    queues = {name: Queue(name) for name in used} | {queue.name: queue for queue in given}
    parents = {queue.parent for queue in queues.values()}
    for name in (name for name in used if name in parents):
        children = listed(queue.name for queue in queues.values() if queue.parent == name)
        raise queues[name].source.error("a parent takes no job", f"submit it to {children}")
    paths = {name: _path(name, queues) for name in queues if name not in parents}
    capacities = _capacities([queues[name] for name in paths], source)
    below = defaultdict[str, Fraction](Fraction)
    for leaf, path in paths.items():
        for name in path:
            below[name] += capacities[leaf]

    def settled(name: str, path: list[str]) -> Queue:
        queue, above = queues[name], path[: path.index(name) + 1]
        if queue.capacity is not None and queue.capacity < below[name]:
            fault = (
                f"its leaves have {float(below[name]):g} % of the cluster, which is more than it"
            )
            raise queue.source.error(fault, "leave its capacity out; all are shares of the cluster")
        maximum = min(queues[each].maximum for each in above)
        return replace(queue, capacity=queue.capacity or below[name], maximum=maximum)

    return {leaf: tuple(settled(name, paths[leaf]) for name in paths[leaf]) for leaf in used}


def _path(leaf: str, queues: dict[str, Queue]) -> list[str]:
    path = [leaf]
    while parent := (queue := queues[path[0]]).parent:
        if parent not in queues:
            raise queue.source.error(f"its parent {parent} is no queue", suggest(parent, queues))
        if parent in path:
            raise queue.source.error("it is among its own parents", "give it another")
        path.insert(0, parent)
    return path


def _capacities(leaves: list[Queue], source: Source) -> dict[str, Fraction]:
    stated = {queue.name: queue.capacity for queue in leaves if queue.capacity is not None}
    if (whole := sum(stated.values())) > 100:
        shares = listed(f"{name} {float(share):g}" for name, share in stated.items() if share)
        fault = f"the capacities come to {float(whole):g} % ({shares})"
        raise source.error(fault, "keep them within 100 in all")
    part = Fraction(100 - whole) / max(len(leaves) - len(stated), 1)
    return {queue.name: stated.get(queue.name, part) for queue in leaves}

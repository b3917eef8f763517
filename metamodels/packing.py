"""Containers of several sizes on a host's nodes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.support.errors import Message


class Limit(NamedTuple):
    """Something of which a host has so much `free`, and what each size of container `takes`."""

    kind: Literal["cores", "memory", "slots", "shared slots"]
    free: int
    takes: dict[Container, int]


def limits(host: Host, sizes: Collection[Container]) -> Iterator[Limit]:
    """All that a container must find room in."""
    if host.free_cores is not None:
        yield Limit("cores", host.free_cores, {size: size.cores for size in sizes})
    if host.free_memory is not None:
        yield Limit("memory", host.free_memory, {size: size.memory for size in sizes})
    for size in sizes:
        if (slots := host.slots(size)) is not None:
            yield Limit("slots", slots, {size: 1})
    for group, most in _shared_slots(host, sizes).items():
        yield Limit("shared slots", most, {size: 1 for size in group if size in sizes})


def _shared_slots(host: Host, sizes: Iterable[Container]) -> dict[tuple[Container, ...], int]:
    """Groups of sizes, each with the most containers of the group that the host has room for.

    If a node's memory holds k containers of each size in a group, it holds no k + 1 of them in any
    mixture, and so for its cores. A limit that the pool of all nodes keeps anyway is left out.
    """
    if not host.nodes:
        return {}
    master = host.reserved_cores and host.size(Container(host.reserved_cores, host.reserved_memory))
    limited = {key: there for key in ("cores", "memory") if (there := getattr(host, key))}
    groups = defaultdict(list)
    for size in sorted({*sizes, *([master] if master else [])}):
        for key, there in limited.items():
            groups[key, int(there) // getattr(size, key)].append(size)
    found: dict[tuple[Container, ...], int] = {}
    for (_, on_a_node), group in groups.items():
        most = host.nodes * on_a_node
        if len(group) > 1 and all(
            (most + 1) * min(getattr(size, key) for size in group) <= host.nodes * there
            for key, there in limited.items()
        ):
            left = most - (master in group)
            found[tuple(group)] = min(left, found.get(tuple(group), left))
    return found


def cautions(host: Host, sizes: Collection[Container]) -> list[Message]:
    """A warning where tasks of these sizes could fit the pool and its slots, but not the nodes."""
    if (host.nodes or 1) == 1 or len(sizes) < 2:
        return []
    for key in ("cores", "memory"):
        node, needs = int(getattr(host, key) or 0), sorted({getattr(size, key) for size in sizes})
        are_alike = len({node // need for need in needs}) == 1
        if not (are_alike or all(b % a == 0 for a, b in pairwise([*needs, node]))):
            fault = (
                "its tasks' sizes do not divide one another and a node, so too many may fit here"
            )
            return [host.source.says(fault, "make each a multiple of the next smaller")]
    return []

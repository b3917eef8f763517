"""Containers of several sizes on a host's nodes."""

from collections import defaultdict
from collections.abc import Iterable

from tez2gspn.metamodels.cluster import Container, Host


def shared_slots(host: Host, sizes: Iterable[Container]) -> dict[tuple[Container, ...], int]:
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

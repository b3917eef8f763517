"""Matches the vertices of two runs whose plans differ. Hive numbers them anew in each plan."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Run


def are_of_one_job(one: Observed, other: Observed) -> bool:
    """By their SQL, or else by their tables, or else by their name and most of their vertices."""
    a, b = one.run, other.run
    if a.configuration.framework != b.configuration.framework:
        return False
    if a.sql and b.sql and a.sql.digest == b.sql.digest:
        return True
    if a.is_hive:
        tables = [{vertex.inputs for vertex in run.vertices.values()} - {""} for run in (a, b)]
        return bool(tables[0]) and tables[0] == tables[1]
    shared = len(one.vertices.keys() & other.vertices.keys())
    return a.program == b.program and 2 * shared > max(len(one.vertices), len(other.vertices))


def named_like(old: Observed, new: Observed) -> Run:
    """The new run, with the old one's name for each vertex that does the same."""
    run = new.run
    if run.framework == "mapreduce" or not run.is_hive:
        return run
    olds, roles = {role: name for name, role in _roles(old).items()}, _roles(new)
    names = {
        name: olds.get(roles.get(name)) or name + " (new)" * (name in old.run.vertices)
        for name in run.vertices
    }
    return replace(
        run,
        vertices={names[name]: replace(v, name=names[name]) for name, v in run.vertices.items()},
        edges={(names[a], names[b]): edge for (a, b), edge in run.edges.items()},
        unions=(),
    )


def _roles(run: Observed) -> dict[str, Hashable]:
    """A vertex is known by its table, the tables before it, and how it gets their rows."""
    before: dict[str, frozenset[str]] = {}
    roles: dict[str, Hashable] = {}
    seen: Counter[Hashable] = Counter()
    for name in run.vertices:
        own = run.run.vertices[name].inputs
        inputs = [(producer, kind) for (producer, to), kind in run.edges.items() if to == name]
        before[name] = frozenset({own}).union(*(before[producer] for producer, _ in inputs)) - {""}
        role = own, before[name], tuple(sorted(kind for _, kind in inputs))
        seen[role] += 1
        roles[name] = role, seen[role]
    return roles

"""Gives a host one size in all the classes of a mix, or finds the values that would."""

import math
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations, islice
from typing import TypeVar

from tez2gspn.loading.members import Member
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.cluster import Cluster, Container, Host
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import HostsDifferError
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Tez2GspnError, option
from tez2gspn.transforms.from_uml.to_job import Overrides

_T = TypeVar("_T")
_TRIALS = 64
_SIZES = "nodes", "node_memory"  # the roles that give an imported host its size
_Changes = dict[tuple[str, str], Fraction]  # by class and variable
_Own = Mapping[str, tuple[Settings, Overrides]]


def shared(jobs: dict[str, Job]) -> dict[str, Job]:
    """The jobs, with imported ones on one host where they have the same nodes."""
    sizes = {(host.nodes, host.cores, host.memory) for job in jobs.values() for host in job.hosts}
    if len(sizes) == 1 or not _are_imported(jobs) or _resized(jobs, next(iter(jobs.values()))):
        return jobs
    return on_one_host(jobs)


def _are_imported(jobs: Mapping[str, Job]) -> bool:
    return all(map(_has_imported_host, jobs.values()))


def _resized(jobs: Mapping[str, Job], leader: Job) -> _Changes:
    """The values that give each imported job the leader's nodes."""
    changes = {}
    for role in _SIZES:
        size = leader.variables[_variable(leader, role)]
        for name, job in jobs.items():
            if job.variables[key := _variable(job, role)] != size:
                changes[name, key] = size
    return changes


def with_remedy(
    error: HostsDifferError, classes: Mapping[str, Member], jobs: Mapping[str, Job], own: _Own
) -> Tez2GspnError:
    """The error, with settings that were tried and do settle it."""
    sharing = {name: job for name, job in jobs.items() if _host(job, error.host)}
    for leader, job in sharing.items():
        if _are_imported(jobs):
            changes = _resized(jobs, job)
        else:
            changes = _changes(classes, sharing, own, job, error.host)
        if changes:
            typed = dict(_as_typed(changes, sharing, own, job))
            remedy = f"for the size that it has in {leader}, add {option('values', typed)}"
            return error.place.error(error.fault, remedy)
    remedy = "give it the same resMult, memSize and nodes in each model, or make them variables"
    return error.place.error(error.fault, remedy)


def _changes(
    classes: Mapping[str, Member], jobs: Mapping[str, Job], own: _Own, leader: Job, host: str
) -> _Changes:
    """None at all, if some class cannot be given the leader's host."""
    found = {name: _matching(classes[name], own[name], j, leader, host) for name, j in jobs.items()}
    if None in found.values():
        return {}
    return {(name, key): value for name, its in found.items() for key, value in (its or {}).items()}


def _as_typed(
    changes: _Changes, jobs: Mapping[str, Job], own: _Own, leader: Job
) -> Iterator[tuple[str, float]]:
    """A name is bare where all classes have it, and none has a setting of its own for it."""
    for (name, key), value in changes.items():
        for_all = all(
            key in job.variables and f"{each}.{key}" not in _typed(own[each][0])
            for each, job in jobs.items()
        )
        is_bare = for_all and leader.variables.get(key) == value
        yield shlex.quote(key if is_bare else f"{name}.{key}"), variables.as_number(value)


def _typed(settings: Settings) -> list[str]:
    return [value.tag.removeprefix("$") for value in settings.values()]


def _host(job: Job, name: str) -> Host | None:
    return next((host for host in job.cluster.hosts if host.name == name), None)


def _size(job: Job, name: str) -> dict[str, float | None]:
    host = _host(job, name)
    assert host
    return {"nodes": host.nodes or 1, "memSize": host.memory, "resMult": host.cores}


def _matching(
    member: Member, own: tuple[Settings, Overrides], job: Job, leader: Job, host: str
) -> dict[str, Fraction] | None:
    """The fewest changes to the member's variables that give it the leader's host, if possible
    by the leader's own values."""
    (settings, overrides), wanted = own, _size(leader, host)
    candidates = [
        (name, value)
        for name, value in dict.fromkeys(_candidates(member, settings, leader, host))
        if name in job.variables and job.variables[name] != value
    ]
    alike = [(name, value) for name, value in candidates if leader.variables.get(name) == value]
    for trial in map(dict, chain(_subsets(alike), _subsets(candidates))):
        with suppress(Tez2GspnError):
            changed = member.job({**settings, **variables.given(trial)}, overrides)
            if _size(changed, host) == wanted:
                return trial
    return None


def _subsets(items: list[_T]) -> Iterator[tuple[_T, ...]]:
    """The smallest first."""
    sizes = range(len(items) + 1)
    return islice(chain.from_iterable(combinations(items, size) for size in sizes), _TRIALS)


def _candidates(
    member: Member, settings: Settings, leader: Job, host: str
) -> Iterator[tuple[str, Fraction]]:
    """A variable in a tag of the host's size may take the leader's value of it, or of the tag."""
    tags = next(each.tags for each in member.model.hosts if each.name == host)
    values, sizes = variables.layered(member.values, settings), _size(leader, host)
    for tag in (*sizes, "slots"):
        names = [name for value in tags.get(tag, ()) for name in variables.names_in(value.text)]
        for name in names:  # it grows by those that a variable follows from
            sources = variables.names_in(values[name].text) if name in values else []
            names += [each for each in sources if each not in names]
            if not sources and name in leader.variables:
                yield name, leader.variables[name]
            if not sources and sizes.get(tag):
                yield name, Fraction(str(sizes[tag]))


def _variable(job: Job, role: str) -> str:
    return str(getattr(job.origin, role))


def _has_imported_host(job: Job) -> bool:
    """Whether the host is as it was imported, with its slots following from its nodes."""
    origin = job.origin
    if not (origin and origin.has_cluster and len(job.hosts) == 1):
        return False
    are_used = {origin.nodes, origin.node_memory, origin.container_size} <= job.variables.keys()
    return are_used and origin.slots in origin.derived - origin.given


def on_one_host(jobs: Mapping[str, Job]) -> dict[str, Job]:
    """The jobs on their whole nodes, where a core is the memory that divides all containers.

    Each has its own "core", the smallest container of its log, and may leave out room that its
    tasks cannot use.
    """
    sizes = [v.memory for job in jobs.values() for v in job.vertices]
    core = math.gcd(*sizes, *(job.application.master.memory for job in jobs.values()))
    return {name: _recut(job, core) for name, job in jobs.items()}


def _recut(job: Job, core: int) -> Job:
    (host,), master = job.cluster.hosts, job.application.master.memory
    nodes, memory = (int(job.variables[_variable(job, role)]) for role in _SIZES)
    heartbeat = distributions.scaled(host.pause, nodes)
    whole = replace(host, cores=memory // core, memory=memory, nodes=nodes, heartbeat=heartbeat)
    application = replace(
        job.application,
        vertices=tuple(replace(v, cores=v.memory // core) for v in job.application.vertices),
        master=Container(master // core, master),
    )
    return replace(job, application=application, cluster=Cluster((whole,)))

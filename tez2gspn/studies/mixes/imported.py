"""Puts models that were imported from different logs on one host.

An imported host is `nodes` times `node_memory`, and only its memory counts. But each model has its
own "core", the smallest container of its log, and may leave out room that its tasks cannot use.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.cluster import Cluster, Container
from tez2gspn.metamodels.job import Job

SIZES = ("nodes", "node_memory")
"""The roles of the variables that give an imported host its size."""


def variable(job: Job, role: str) -> str:
    return str(getattr(job.origin, role))


def has_imported_host(job: Job) -> bool:
    """Whether the host is as it was imported, with its slots following from its nodes."""
    origin = job.origin
    if not (origin and origin.has_cluster and len(job.hosts) == 1):
        return False
    are_used = {origin.nodes, origin.node_memory, origin.container_size} <= job.variables.keys()
    return are_used and origin.slots in origin.derived - origin.given


def on_one_host(jobs: Mapping[str, Job]) -> dict[str, Job]:
    """The jobs on their whole nodes, where a core is the memory that divides all containers."""
    sizes = [v.memory for job in jobs.values() for v in job.vertices]
    core = math.gcd(*sizes, *(job.application.master.memory for job in jobs.values()))
    return {name: _recut(job, core) for name, job in jobs.items()}


def _recut(job: Job, core: int) -> Job:
    (host,), master = job.cluster.hosts, job.application.master.memory
    nodes, memory = (int(job.variables[variable(job, role)]) for role in SIZES)
    heartbeat = distributions.scaled(host.pause, nodes)
    whole = replace(host, cores=memory // core, memory=memory, nodes=nodes, heartbeat=heartbeat)
    application = replace(
        job.application,
        vertices=tuple(replace(v, cores=v.memory // core) for v in job.application.vertices),
        master=Container(master // core, master),
    )
    return replace(job, application=application, cluster=Cluster((whole,)))

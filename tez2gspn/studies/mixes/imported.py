"""Puts models that were imported from different logs on one host.

An imported host is `nodes` times `node_memory`, and only its memory counts. But each model has its
own "core", the smallest container of its log, and may leave out room that its tasks cannot use.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.cluster import Cluster, Container
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl import variables
from tez2gspn.studies.loading import Loaded

SIZES = ("nodes", "node_memory")


def has_imported_host(member: Loaded, settings: Settings, job: Job) -> bool:
    """Whether the host is as it was imported, with `slots` following from its nodes."""
    slots = variables.layered(member.values, settings).get("slots")
    follows = bool(slots and variables.names_in(slots.text))
    return follows and len(job.hosts) == 1 and {*SIZES, "container_size"} <= job.variables.keys()


def on_one_host(jobs: Mapping[str, Job]) -> dict[str, Job]:
    """The jobs on their whole nodes, where a core is the memory that divides all containers."""
    sizes = [v.memory for job in jobs.values() for v in job.vertices]
    core = math.gcd(*sizes, *(job.application.master.memory for job in jobs.values()))
    return {name: _recut(job, core) for name, job in jobs.items()}


def _recut(job: Job, core: int) -> Job:
    (host,), master = job.cluster.hosts, job.application.master.memory
    nodes, memory = (int(job.variables[name]) for name in SIZES)
    heartbeat = distributions.scaled(host.pause, nodes)
    whole = replace(host, cores=memory // core, memory=memory, nodes=nodes, heartbeat=heartbeat)
    application = replace(
        job.application,
        vertices=tuple(replace(v, cores=v.memory // core) for v in job.application.vertices),
        master=Container(master // core, master),
    )
    return replace(job, application=application, cluster=Cluster((whole,)))

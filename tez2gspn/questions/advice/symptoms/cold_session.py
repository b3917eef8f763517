"""A short query that first had to start its containers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.hadoop.frameworks import HIVE
from tez2gspn.history.fitting.draft import known
from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.questions.advice import tasks
from tez2gspn.questions.advice.case import Case, Finding

_LEAST = 0.3, 5  # a share of the job's time, and seconds


def find(case: Case) -> Iterator[Finding]:
    job, run = case.job, case.run
    launch = job.hosts[0].launch.mean
    is_warm = run.warm > 0.5 or run.run.held or not launch
    if case.subject.framework is not HIVE or is_warm or not job.application.reuse:
        return
    first = min(float(known(own.released).min(initial=np.inf)) for own in run.vertices.values())
    startup = Deterministic(min(job.startup.mean, max(first, 0)))
    ready = replace(
        job.cluster.hosts[0], launch=job.application.reuse_time, heartbeat=Deterministic(0)
    )
    warm = tasks.with_hosts(
        replace(job, application=replace(job.application, startup=startup)), [ready]
    )
    saved = job.startup.mean - startup.mean + launch  # a bound, which spares most jobs a simulation
    if case.matters(saved, _LEAST[0]) and (seconds := case.cost(warm)) > _LEAST[1]:
        text = f"The session held no containers, so the query first started {run.slots:,}."
        remedy = "Keep the session open between queries, and let it hold containers."
        settings = {properties.HELD_CONTAINERS: str(run.slots)}
        if case.matters(seconds, _LEAST[0]):
            yield Finding("cold session", text, remedy, seconds, (), settings, "A cold session")

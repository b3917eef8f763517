"""Mixes for tests, and what to hold them against."""

import math
from dataclasses import replace

import pytest
from capacity_scheduler import Scheduler
from drawing import job_of

from tez2gspn import Job, solve
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host, Queue
from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.scheduling import Scheduling
from tez2gspn.metamodels.workload import Closed, Once


def mix_of(classes):
    jobs = {
        c.name: replace(
            job_of(c.dag.xml(), with_am=True),
            workload=Closed(c.users, c.think) if c.users else Once(float(c.start)),
            queue=c.queue.name,
            user=c.user,
            hold_time=Deterministic(float(c.hold)),
        )
        for c in classes
    }
    queues = dict.fromkeys(queue for c in classes for queue in c.queue.lineage)
    return Mix(
        jobs,
        [Queue(**vars(q) | {"parent": q.parent and q.parent.name}) for q in queues],
        scheduling=Scheduling(reservations=False, heartbeat_lag=False, minimum_allocation=1),
    )


def one_task(workload, time=1, cores=100, **more):
    return Job("a", [Vertex("v", 1, time)], hosts=[Host("h", cores)], workload=workload, **more)


def assert_as_scheduled(classes):
    reference, mix = Scheduler(classes), mix_of(classes)
    result = solve(mix)
    assert result.runs == len(classes)
    for name, found in result.jobs.items():
        assert found.response_time.mean == pytest.approx(float(*reference.times[name]))
        assert found.queueing_time.mean == pytest.approx(float(*reference.waits[name]), abs=1e-9)
    assert result.makespan.mean == pytest.approx(float(reference.now))
    for name, found in result.queues.items():
        held = reference.held[name] / reference.now / sum(h.total_cores for h in mix.hosts.values())
        assert found.utilization.mean == pytest.approx(float(held))


def erlang_c(rate, servers):
    last = rate**servers / math.factorial(servers) / (1 - rate / servers)
    waits = last / (last + sum(rate**k / math.factorial(k) for k in range(servers)))
    return 1 + waits / (servers - rate)


def machine_repair(users, think, servers):
    weights = [1.0]
    for n in range(1, users + 1):
        weights.append(weights[-1] * (users - n + 1) / think / min(n, servers))
    busy = sum(min(n, servers) * w for n, w in enumerate(weights)) / sum(weights)
    return users / busy - think

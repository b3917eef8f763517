"""What one job costs, where nodes are paid for by the hour."""

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, hosts_of, jobs_of
from tez2gspn.metamodels.workload import Logged
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.support.figures import Unit


def cost(subject: Job | Mix, result: Result, price: float, name: str = "") -> Measure | None:
    """The cost of one job at `price` for a node-hour; at a price of 1, its node-hours.

    A job alone pays for all nodes while it runs. A mix pays for them all the time, and its bill is
    divided among its jobs: evenly, or for the class `name` by how much of the cluster each holds.
    Unlimited cores have no cost.
    """
    if not all(host.cores for host in hosts_of(subject)):
        return None
    seconds = _in_mix(result, name) if isinstance(subject, Mix) else _alone(result)
    rate = price * nodes_of(subject) / 3600
    return seconds and Measure(rate * seconds.mean, rate * seconds.half_width)


def nodes_of(subject: Job | Mix) -> int:
    return sum(host.paid_nodes for host in hosts_of(subject))


def cores_of(subject: Job | Mix) -> int:
    return sum(host.total_cores or 0 for host in hosts_of(subject))


def core_seconds(subject: Job | Mix, result: Result) -> float | None:
    """What one job costs with no price: all the cores, for the time that it pays for the nodes."""
    node_seconds = cost(subject, result, 3600)
    return node_seconds.mean * (cores_of(subject) / nodes_of(subject)) if node_seconds else None


def counts_memory(job: Job) -> bool:
    """Whether the job is an imported one, in which a "core" stands for one smallest container."""
    is_imported = bool(job.origin) or isinstance(job.workload, Logged)
    return is_imported and all(host.cores and host.memory for host in job.hosts)


def unit_of(subject: Job | Mix | None, for_a_time: bool = True) -> Unit:
    """What core-seconds, or cores, are shown as. Those of an imported cluster are not YARN's."""
    job = next(iter(jobs_of(subject).values())) if subject else None
    if not (job and counts_memory(job)):
        return Unit("core-seconds" if for_a_time else "cores")
    in_a_gb = 1024 * job.vertices[0].cores / job.vertices[0].memory
    return Unit("GB-hours", 3600 * in_a_gb) if for_a_time else Unit("GB", in_a_gb)


def heading(unit: Unit) -> str:
    return unit.name[:1].upper() + unit.name[1:]


def _alone(result: Result) -> Measure | None:
    if not (response := result.response_time):
        return None
    running = response.mean - (result.queueing_time.mean if result.queueing_time else 0.0)
    return Measure(running, response.half_width * running / response.mean)


def _in_mix(result: Result, name: str) -> Measure:
    held = {n: job.utilization.mean if job.utilization else 1.0 for n, job in result.jobs.items()}
    names = [name] if name else list(held)
    rates = [result.jobs[n].throughput for n in names]
    rate = sum(each.mean for each in rates)
    seconds = sum(held[n] for n in names) / sum(held.values()) / rate
    return Measure(seconds, seconds * sum(each.half_width for each in rates) / rate)

"""What one job costs, where nodes are paid for by the hour."""

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.solvers.result import Measure, Result


def cost(subject: Job | Mix, result: Result, price: float, name: str = "") -> Measure | None:
    """The cost of one job at `price` for a node-hour; at a price of 1, its node-hours.

    A job alone pays for all nodes while it runs. A mix pays for them all the time, and its bill is
    divided among its jobs: evenly, or for the class `name` by how much of the cluster each holds.
    Unlimited cores have no cost.
    """
    hosts = subject.hosts.values() if isinstance(subject, Mix) else subject.hosts
    if not all(host.cores for host in hosts):
        return None
    seconds = _in_mix(result, name) if isinstance(subject, Mix) else _alone(result)
    rate = price * sum(host.paid_nodes for host in hosts) / 3600
    return seconds and Measure(rate * seconds.mean, rate * seconds.half_width)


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

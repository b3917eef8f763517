"""One server with a fixed service time: the closed forms of its queue."""

import math
from itertools import accumulate

from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.support.errors import Source, Tez2GspnError


class OverloadedError(Tez2GspnError):
    """Jobs arrive faster than they can be served."""


class DeadError(Tez2GspnError):
    """A net has come to a marking in which nothing can fire."""


def fixed_service(workload: Closed | Open, service: float, source: Source) -> tuple[float, float]:
    """The mean response time and the throughput."""
    if isinstance(workload, Open):
        load = workload.rate * service
        if load >= 1 - 1e-12:
            raise overloaded(source, workload.rate, service)
        return service * (1 + load / (2 * (1 - load))), workload.rate  # Pollaczek-Khinchine
    users, think = workload.users, workload.think
    if think == 0:
        return users * service, 1 / service
    # Takacs' M/G/1//N. A busy period serves 1 + sum over k of C(N-1, k) prod (e^(iS/Z) - 1) jobs.
    steps = (math.log((users - i) / i) + _log_expm1(i * service / think) for i in range(1, users))
    logs = list(accumulate(steps))
    if max(logs, default=0) > 600:  # the server is never idle
        return users * service - think, 1 / service
    others = math.fsum(map(math.exp, logs))
    cycle = service + think / (users * (1 + others))
    return users * service - think * others / (1 + others), 1 / cycle


def _log_expm1(x: float) -> float:
    """log(e^x - 1), where e^x may overflow."""
    return x + math.log(-math.expm1(-x))


def overloaded(source: Source, rate: float, service: float) -> Exception:
    fault = (
        f"{rate:.6g} jobs a second arrive, and the capacity is {1 / service:.4g} jobs a second "
        f"(one job in {service:.4g} s), so the queue grows without end"
    )
    return OverloadedError(source.says(fault, "lower the arrival rate, or add cores"))

"""Intervals for the measures of jobs that can vary, but came out alike in every job simulated."""

from collections.abc import Mapping

from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.measures import Name
from tez2gspn.metamodels.net import Net, Transition
from tez2gspn.solvers.result import Measure
from tez2gspn.solvers.sim.estimates import never_sure
from tez2gspn.solvers.sim.plan import Sources


class Unseen:
    """What chance can do to a net's jobs, however seldom."""

    def __init__(self, net: Net) -> None:
        sources = Sources(net)
        submits = {t.id for t in sources.submit.values()}
        random = {t.id for t in net.transitions if _is_random(t)}
        can_meet = bool(sources.open) or sum(sources.crowd.values()) > 1
        self._draws = any(not t.delay and t.weight != 1 for t in net.transitions)  # as failures do
        self._queues = can_meet and bool(random)
        self.varies = self._draws or self._queues or bool(random - submits)
        """Whether the response time can."""

    def widened(
        self, values: Mapping[Name, Measure], ended: Mapping[Name, int]
    ) -> dict[Name, Measure]:
        """`ended` has the jobs of each class, by what the names of its measures begin with."""
        return {
            name: never_sure(m, ended.get(name[:2], min(ended.values())), self._size(name, values))
            for name, m in values.items()
        }

    def _size(self, name: Name, values: Mapping[Name, Measure]) -> float:
        """By how much a job that was not seen might differ in this measure."""
        kind = name[-1] if name else ""
        if kind == "queueing_time" and self._queues:
            return values.get((*name[:-1], "response_time"), values[name]).mean
        is_overall = kind in ("response_time", "throughput", "makespan")
        return values[name].mean if self._draws or (is_overall and self.varies) else 0.0


def _is_random(t: Transition) -> bool:
    return bool(t.delay_factor or (t.delay and not isinstance(t.delay, Deterministic)))

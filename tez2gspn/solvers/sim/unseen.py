"""Intervals for the measures of jobs that can vary, but came out alike in every job simulated."""

from collections import defaultdict
from collections.abc import Mapping

from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.measures import Name
from tez2gspn.metamodels.net import Net, Transition
from tez2gspn.solvers.result import Measure
from tez2gspn.solvers.sim.estimates import never_sure
from tez2gspn.solvers.sim.plan import Sources

_OF_A_VERTEX = "start", "end", "waiting", "idle"


class Unseen:
    """What chance can do to a net's jobs, however seldom."""

    def __init__(self, net: Net) -> None:
        sources = Sources(net)
        submits = {t.id for t in sources.submit.values()}
        random = {t.id for t in net.transitions if _is_random(t)}
        can_meet = bool(sources.open) or sum(sources.crowd.values()) > 1
        self._draws = any(not t.delay and t.weight != 1 for t in net.transitions)  # as failures do
        self._queues = can_meet and bool(random)
        self._overlap = sources.overlap
        self._delayed = _delayed_by(random if sources.overlap else random - submits, sources)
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
        if kind == "start" and not (values[name].mean or self._overlap):
            return 0.0  # it comes before any delay can have ended
        if name in self._delayed or (kind == "queueing_time" and self._queues):
            job = name[:2] if name[0] == "jobs" else ()
            return values.get((*job, "response_time"), values[name]).mean
        is_overall = kind in ("response_time", "throughput", "makespan")
        return values[name].mean if self._draws or (is_overall and self.varies) else 0.0


def _delayed_by(random: set[str], sources: Sources) -> set[Name]:
    """The starts, ends and waits of vertices to which arcs lead from these transitions."""
    net, measures = sources.net, sources.measures
    # A job that runs alone begins afresh, and never waits for a place with room for all its tasks.
    alone = [] if sources.overlap else [span for span in measures.spans if span.primary]
    begins, tasks = {t for span in alone for t in span.begin}, sum(v.tasks for v in measures.facts)
    room = {place.id: place.tokens if alone else 0 for place in net.places}
    scarce = {p for t in net.transitions for p, n in t.takes.items() if n * tasks > room[p]}
    onward: dict[str, list[str]] = defaultdict(list)
    for t in (t for t in net.transitions if t.id not in begins):
        onward[t.id] += t.changes
        for place in (*scarce.intersection(t.takes), *t.inhibitors):
            onward[place].append(t.id)
    reached, stack = set(), list(random)
    while stack:
        if (node := stack.pop()) not in reached:
            reached.add(node)
            stack += onward[node]
    nodes = [(span.name, span.end) for span in measures.spans if span.name]
    nodes += [(reward.name, tuple(reward.terms)) for reward in measures.rewards if reward.name]
    return {name for name, own in nodes if name[-1] in _OF_A_VERTEX and reached.intersection(own)}


def _is_random(t: Transition) -> bool:
    return bool(t.delay_factor or (t.delay and not isinstance(t.delay, Deterministic)))

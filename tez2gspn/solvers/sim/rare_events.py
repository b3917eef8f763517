"""Intervals for the measures that can vary, but came out alike in every job simulated.

A failure may be too rare to have been met. After n jobs, such a measure gets 3 / n times the
response time, or for a share or a rate times itself. A vertex's start, end or wait can vary if arcs
lead to it from a random transition, which errs on the wide side.
"""

from collections import defaultdict
from collections.abc import Mapping

from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.measures import Name, throughput_of
from tez2gspn.metamodels.net import Transition
from tez2gspn.solvers.result import Measure
from tez2gspn.solvers.sim.estimates import never_sure
from tez2gspn.solvers.sim.plan import NetWorkload


class RareEvents:
    """What chance can do to a net's measures, however seldom. It goes by the arcs alone."""

    def __init__(self, workload: NetWorkload) -> None:
        net, measures = workload.net, workload.measures
        submits = {t.id for t in workload.submit.values()}
        random = {t.id for t in net.transitions if _is_random(t)}
        can_meet = bool(workload.open) or sum(workload.population.values()) > 1
        can_queue = can_meet and bool(random)
        self._measures = measures
        self._draws = any(not t.delay and t.weight != 1 for t in net.transitions)  # as failures do
        self.primary_varies = self._draws or can_queue or bool(random - submits)

        continued = {span.continues for span in measures.spans}
        waits = {span.name for span in measures.spans if span.id in continued}
        others = {span.name for span in measures.spans if not span.primary} - waits
        # A span that belongs to one primary name times a step of it. Any other covers them all.
        steps = {name for name in others if measures.primary_of(name)}
        self._overall = {*measures.primary, *map(throughput_of, measures.primary), *others - steps}
        self._undisturbed = set() if workload.overlap else steps
        reached = _reached(random if workload.overlap else random - submits, workload)
        self._delayed = _waiting_rewards(workload, reached)
        self._delayed |= steps & {s.name for s in measures.spans if reached.intersection(s.end)}
        if can_queue:
            self._delayed |= waits

    def widened(
        self, values: Mapping[Name, Measure], ended: Mapping[Name, int]
    ) -> dict[Name, Measure]:
        """`ended` has the number of spans of each primary name."""
        widened = {}
        for name, measure in values.items():
            primary = self._measures.primary_of(name)
            samples = ended[primary] if primary else min(ended.values())
            size = self._size(name, measure.mean, values[primary or name].mean)
            widened[name] = never_sure(measure, samples, size)
        return widened

    def _size(self, name: Name, mean: float, of_primary: float) -> float:
        """By how much a job that was not seen might differ in this measure."""
        if name in self._undisturbed and not mean:
            return 0.0  # it comes before any delay can have ended
        if name in self._delayed:
            return of_primary
        if self._draws or (name in self._overall and self.primary_varies):
            return mean
        return 0.0


def _waiting_rewards(workload: NetWorkload, reached: set[str]) -> set[Name]:
    """The times that tokens spend in reached places, where they wait or are slowed."""
    transitions = workload.net.transitions
    timed = {place for t in transitions if t.delay for place in t.takes}
    vanishing = {
        place
        for t in transitions
        if not t.inhibitors and list(t.takes.values()) == [1]
        for place in t.takes
    }
    waiting = reached - timed - vanishing
    waiting |= {place for t in transitions if t.slowdown and t.id in reached for place in t.takes}
    return {r.name for r in workload.measures.rewards if r.per and waiting.intersection(r.terms)}


def _reached(random: set[str], workload: NetWorkload) -> set[str]:
    """The nodes to which arcs and loads lead from these transitions."""
    net, measures = workload.net, workload.measures
    # A job that runs alone begins afresh, and never waits for a place with room for all its tasks.
    alone = [] if workload.overlap else [span for span in measures.spans if span.primary]
    begins = {t for span in alone for t in span.begin}
    room = {place.id: place.tokens if alone else 0 for place in net.places}
    scarce = {
        p for t in net.transitions for p, n in t.takes.items() if n * measures.tasks > room[p]
    }
    onward: dict[str, list[str]] = defaultdict(list)
    for t in (t for t in net.transitions if t.id not in begins):
        onward[t.id] += t.changes
        for place in (*scarce.intersection(t.takes), *t.inhibitors):
            onward[place].append(t.id)
    for counted in net.places:
        if counted.load:
            onward[counted.id].append(f"load {counted.load}")
    for t in net.transitions:
        if t.slowdown:
            onward[f"load {t.slowdown.load}"].append(t.id)
    reached, stack = set(), list(random)
    while stack:
        if (node := stack.pop()) not in reached:
            reached.add(node)
            stack += onward[node]
    return reached


def _is_random(t: Transition) -> bool:
    return bool(t.delay_factor or (t.delay and not isinstance(t.delay, Deterministic)))

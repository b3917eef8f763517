"""A net as flat tables, for the compiled simulator and the compiled state-space search.

Immediate transitions come first, by falling priority, so a lower index fires sooner. Input and
inhibitor arcs have one form, `sign * tokens >= level`, and equal arcs share one *condition*. An
*action* is what a firing does beside moving tokens: it ends a span, begins one, or draws a factor.
Each load is counted as if it were one more place, after those of the net.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate, chain
from typing import Any, assert_never

import numpy as np

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import INFINITE, DelayFactor, DelayWeights, Net, Slowdown, Transition
from tez2gspn.solvers import dependencies, fusing
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.queues import DeadError
from tez2gspn.solvers.result import Measure
from tez2gspn.support.limits import PARALLELISM

IMMEDIATE, EXPONENTIAL, DETERMINISTIC, GAMMA, UNIFORM, TRIANGULAR, NORMAL = range(7)
ENDS, BEGINS, DRAWS = range(3)
NONE = -1


def record(**fields: str) -> np.dtype[np.void]:
    """A C struct. Whole numbers have one type, or Numba would compile each part for several."""
    return np.dtype(list(fields.items()), align=True)


PLACE = record(area="f8", initial="i8")
ARC = record(level="i8", sign="i8", place="i8", condition="i8", used="i8")  # by each firing
CONDITION = record(level="i8", start="i8", waiting="i8")
CHANGE = record(
    by="i8", place="i8", wakes_from="i8", wakes_to="i8",  # the conditions that it may make true
    lowest="i8", width="u8",  # it can do that only if it leaves the place within this range
)  # fmt: skip
ACTION = record(kind="i8", target="i8")
FUSION = record(
    follower="i8", bystander="i8", arcs_from="i8", arcs_to="i8",
    watched_from="i8", watched_to="i8", changes_from="i8", changes_to="i8",
    dependents_from="i8", dependents_to="i8",
    renews="i8",  # it leaves every timed transition's enabling as it was
)  # fmt: skip
# In the records below, a gap sets the state of a simulation apart from what is constant.
TRANSITION = record(
    arcs_from="i8", arcs_to="i8",
    changes_from="i8", changes_to="i8",
    dependents_from="i8", dependents_to="i8",  # the timed transitions whose enabling it may change
    actions_from="i8", actions_to="i8",
    distribution="u1",
    in_conflict="u1",  # its order among the transitions of its priority may matter
    preempts="u1",  # it may disable a timer that has a memory
    preemptible="u1",  # it has such timers
    loses_newest="u1",
    most_repeats="i8",  # the firings in a row that may be made at once
    weights="i8", factor="i8", curve="i8", priority="i8", servers="i8",
    a="f8", b="f8", c="f8",  # the distribution's parameters; `a` is an immediate one's weight
    key="u8",

    stream="u8", ahead="f8", running="i8", timer="i8", members="i8",
    fired="i8", times="f8",  # the sum of the times of its firings
    parked="i8", on_agenda="u1", stale="u1", is_noted="u1",
)  # fmt: skip
SPAN = record(
    name="i8", continues="i8", primary="u1", ends_from="i8", ends_to="i8",

    open="i8", first="i8", last="i8",
    epoch="f8", began="f8",  # of the one that ended last
)  # fmt: skip
WEIGHTS = record(
    steps_from="i8", steps_to="i8", period="i8",

    step="i8", left="i8",
)  # fmt: skip
FACTOR = record(a="f8", b="f8", c="f8", value="f8")
POINT = record(load="i8", factor="f8")
CURVE = record(
    load="i8", points_from="i8", points_to="i8",

    reading="f8", factor="f8", heap="i8", size="i8", is_ticking="u1",  # of its clock
)  # fmt: skip


@dataclass(frozen=True)
class Tables:
    """`order` holds the transitions in table order. The first of `factors` is always 1."""

    net: Net
    order: list[Transition]
    immediates: int
    longest_burst: int
    places: Records
    loads: Records
    transitions: Records
    fusions: Records  # one for each transition
    arcs: Records
    conditions: Records
    changes: Records
    dependents: Records
    actions: Records
    spans: Records
    ends: Records
    weights: Records
    steps: Records
    factors: Records
    curves: Records
    points: Records

    @property
    def races(self) -> bool:
        """Whether the order of timed transitions that are due at one instant may matter."""
        return bool(self.transitions["preempts"][self.immediates :].any())

    @property
    def deterministic(self) -> bool:
        timed = self.transitions["distribution"][self.immediates :]
        chance = self.transitions["in_conflict"].any() or self.races or len(self.factors) > 1
        return bool((timed == DETERMINISTIC).all() and not chance)

    def by_name(self, tokens: Sequence[Measure], rates: Sequence[Measure]) -> dict[str, Any]:
        """The `places` and `transitions` of a result, from measures in table order, if any."""
        rate_of = dict(zip((t.id for t in self.order), rates, strict=False))
        return {
            "places": dict(zip((p.name for p in self.net.places), tokens, strict=False)),
            "transitions": {t.name: rate_of[t.id] for t in self.net.transitions if rates},
        }

    def dead(self, how: str) -> Exception:
        remedy = "check its initial marking and arc weights"
        return DeadError(self.net.source.says(f"the net is dead: {how}", remedy))

    def endless_loop(self, through: str) -> Exception:
        return self.net.source.error(
            f"immediate transitions fire without end, {through} among them, and time cannot pass",
            "put a timed transition in their loop",
        )

    def unbounded(self, at: str) -> Exception:
        return self.net.source.error(
            f"the net is unbounded: tokens pile up beyond counting at {at}",
            "limit them with an inhibitor arc",
        )


def tabulate(net: Net) -> Tables:
    if not net.places or not net.transitions:
        raise net.source.error("the net is dead: it has no place or no transition", "add them")
    immediate = sorted((t for t in net.transitions if not t.delay), key=lambda t: -t.priority)
    order = immediate + [t for t in net.transitions if t.delay]
    index = {place.id: number for number, place in enumerate(net.places)}
    changes = [{index[p]: by for p, by in t.changes.items()} for t in order]
    arcs = dependencies.input_arcs(order, index)
    conditions, condition_of, wakes = dependencies.conditions(arcs[: len(immediate)])
    dependents, preempted = dependencies.dependents(order, arcs, changes)
    weights = _numbered([t.delay_weights for t in order], first=0)
    factors = _numbered([t.delay_factor for t in order], first=1)
    actions = _actions(order, net.measures, factors)
    slowdowns = _numbered([t.slowdown for t in order], first=0)
    loads = _numbered([slowdown.load for slowdown in slowdowns], first=len(net.places))
    load_of = {index[p.id]: loads[p.load] for p in net.places if p.load in loads}
    changes = [own | _by_load(own, load_of) for own in changes] if loads else changes
    initial_loads = _by_load({n: net.places[n].tokens for n in load_of}, load_of)

    rows = np.zeros(len(order), TRANSITION)
    rows["arcs_from"], rows["arcs_to"] = _extents(arcs)
    rows["changes_from"], rows["changes_to"] = _extents(changes)
    rows["dependents_from"], rows["dependents_to"] = _extents(dependents)
    rows["actions_from"], rows["actions_to"] = _extents(actions)
    rows["distribution"], rows["a"], rows["b"], rows["c"] = zip(*map(_delay, order), strict=True)
    rows["in_conflict"][dependencies.in_conflict(immediate, arcs, changes)] = True
    rows["preempts"] = [bool(victims) for victims in preempted]
    rows["preemptible"][list(chain(*preempted))] = True
    rows["loses_newest"] = [t.loses_newest for t in order]
    rows["weights"] = [weights[t.delay_weights] if t.delay_weights else NONE for t in order]
    rows["factor"] = [factors[t.delay_factor] if t.delay_factor else 0 for t in order]
    rows["curve"] = [slowdowns[t.slowdown] if t.slowdown else NONE for t in order]
    rows["priority"] = [t.priority for t in order]
    rows["most_repeats"][: len(immediate)] = dependencies.most_repeats(
        rows[: len(immediate)], arcs, changes
    )
    rows["servers"] = [
        t.servers if t.servers != INFINITE else 2**62 if t.takes else 1 for t in order
    ]
    # Streams go by id, so that a transition draws the same numbers in a net that differs.
    keys = b"".join(blake2b(t.id.encode(), digest_size=8).digest() for t in order)
    rows["key"] = np.frombuffer(keys, ">u8")

    fusions = _fuse(order, rows, arcs, changes, dependents)
    counts = [p.tokens for p in net.places] + [w for t in order for w in t.puts.values()]
    change_rows = (
        (by, place, *dependencies.wakes(by, wakes.get((place, 1 if by > 0 else -1))))
        for some in changes
        for place, by in some.items()
    )
    arc_rows = (
        (a.level, a.sign, a.place, condition_of.get(a, 0), max(-a.sign * own.get(a.place, 0), 0))
        for some, own in zip(arcs, changes, strict=False)
        for a in some
    )
    number = {t.id: n for n, t in enumerate(order)}
    spans = net.measures.spans if net.measures else ()
    totals = [sum(w.steps) for w in weights]
    steps = [step / total for w, total in zip(weights, totals, strict=True) for step in w.steps]
    return Tables(
        net,
        order,
        immediates=len(immediate),
        longest_burst=2_000_000 + 64 * sum(min(count, PARALLELISM) for count in counts),
        places=np.array([(0, p.tokens) for p in net.places], PLACE),
        loads=np.array([(0, initial_loads.get(n, 0)) for n in loads.values()], PLACE),
        transitions=rows,
        fusions=fusions,
        arcs=np.array(list(arc_rows), ARC),
        conditions=np.array(conditions, CONDITION),
        changes=np.array(list(change_rows), CHANGE),
        dependents=np.array(list(chain(*dependents)), np.int64),
        actions=np.array(list(chain(*actions)), ACTION),
        spans=_spans(net.measures),
        ends=np.array([number[t] for span in spans for t in span.end], np.int64),
        weights=_weights(list(weights)),
        steps=np.array(steps, np.float64),
        factors=np.array([(0, 0, 0, 1), *((*_gamma(f.cv**-2, 1), 1) for f in factors)], FACTOR),
        curves=_curves(list(slowdowns), loads),
        points=np.array([point for slowdown in slowdowns for point in slowdown.points], POINT),
    )


def _fuse(
    order: list[Transition],
    rows: Records,
    arcs: list[list[dependencies.Arc]],
    changes: list[dict[int, int]],
    dependents: list[list[int]],
) -> Records:
    """The three lists get entries for each fused pair, after those of the transitions."""
    free = np.flatnonzero((rows["distribution"] == IMMEDIATE) & (rows["in_conflict"] == 0))
    pairs = fusing.fusions(order, arcs, changes, dependents, free.tolist())
    fused, firsts, some = np.full(len(order), NONE, FUSION), list(pairs), pairs.values()
    fused["follower"][firsts] = [pair.follower for pair in some]
    fused["bystander"][firsts] = [NONE if p.bystander is None else p.bystander for p in some]
    fused["renews"][firsts] = [not pair.dependents for pair in some]

    def append(name: str, lists: list[Any], more: list[Any]) -> None:
        lists += more
        for end, extent in zip(("from", "to"), _extents(lists), strict=True):
            fused[f"{name}_{end}"][firsts] = extent[len(lists) - len(more) :]

    append("arcs", arcs, [pair.guards for pair in some])
    append("changes", changes, [pair.changes for pair in some])
    append("watched", changes, [pair.watched for pair in some])
    append("dependents", dependents, [pair.dependents for pair in some])
    return fused


def _extents(lists: Iterable[Sized]) -> tuple[list[int], list[int]]:
    """Where each list begins and ends, once they are laid end to end."""
    ends = list(accumulate(map(len, lists), initial=0))
    return ends[:-1], ends[1:]


def _numbered(things: Sequence[Any], first: int) -> dict[Any, int]:
    return {thing: n for n, thing in enumerate(dict.fromkeys(filter(None, things)), first)}


def _actions(
    order: list[Transition], measures: Measures | None, factors: Mapping[DelayFactor, int]
) -> list[list[tuple[int, int]]]:
    """Ends come first, so that a span can continue one that the same firing ends."""
    actions = defaultdict(list)
    for number, span in enumerate(measures.spans if measures else ()):
        for kind, transitions in ((ENDS, span.end), (BEGINS, span.begin)):
            for t in transitions:
                actions[t].append((kind, number))
    for factor, number in factors.items():
        actions[factor.drawn_by].append((DRAWS, number))
    return [sorted(actions.get(t.id, ())) for t in order]


def _spans(measures: Measures | None) -> Records:
    rows = np.zeros(len(measures.spans) if measures else 0, SPAN)
    if measures:
        names = {name: number for number, name in enumerate(measures.names)}
        spans: dict[str | None, int] = {s.id: number for number, s in enumerate(measures.spans)}
        rows["name"] = [names[span.name] for span in measures.spans]
        rows["continues"] = [spans.get(span.continues, NONE) for span in measures.spans]
        rows["ends_from"], rows["ends_to"] = _extents(span.end for span in measures.spans)
        rows["primary"] = [span.primary for span in measures.spans]
    return rows


def _weights(weights: list[DelayWeights]) -> Records:
    rows = np.zeros(len(weights), WEIGHTS)
    rows["steps_from"], rows["steps_to"] = _extents(w.steps for w in weights)
    rows["period"] = [w.period for w in weights]
    return rows


def _by_load(tokens: Mapping[int, int], load_of: Mapping[int, int]) -> dict[int, int]:
    sums: dict[int, int] = defaultdict(int)
    for place, count in tokens.items():
        if place in load_of:
            sums[load_of[place]] += count
    return {load: count for load, count in sums.items() if count}


def _curves(slowdowns: list[Slowdown], loads: Mapping[str, int]) -> Records:
    rows = np.zeros(len(slowdowns), CURVE)
    rows["load"] = [loads[slowdown.load] for slowdown in slowdowns]
    rows["points_from"], rows["points_to"] = _extents(slowdown.points for slowdown in slowdowns)
    return rows


def _gamma(shape: float, mean: float) -> tuple[float, float, float]:
    return shape, mean / shape, 1 / math.sqrt(9 * (shape + 1 if shape < 1 else shape) - 3)


def _delay(t: Transition) -> tuple[int, float, float, float]:
    match t.delay:
        case None:
            return IMMEDIATE, t.weight, 0, 0
        case distributions.Exponential(mean) if t.delay_weights:  # its servers' rates differ
            return GAMMA, *_gamma(1, mean)
        case distributions.Exponential(mean):
            return EXPONENTIAL, mean, 0, 0
        case distributions.Deterministic(mean):
            return DETERMINISTIC, mean, 0, 0
        case distributions.Gamma(shape, mean):
            return GAMMA, *_gamma(shape, mean)
        case distributions.Uniform(low, high):
            return UNIFORM, low, high, 0
        case distributions.Triangular(low, high, mode):
            return TRIANGULAR, low, high, mode
        case distributions.Normal(centre, deviation):
            return NORMAL, centre, deviation, 0
        case _:
            assert_never(t.delay)

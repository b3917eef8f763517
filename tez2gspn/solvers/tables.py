"""A net as flat tables, for the compiled simulator and the compiled state-space search.

Immediate transitions come first, by falling priority, so a lower index fires sooner.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate, chain
from typing import Any, assert_never

import numpy as np

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import INFINITE, DelayFactor, DelayWeights, Net, Transition
from tez2gspn.solvers import structure
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.records import (
    ARC,
    BEGINS,
    CHANGE,
    CONDITION,
    DETERMINISTIC,
    DRAWS,
    ENDS,
    EXPONENTIAL,
    FACTOR,
    GAMMA,
    IMMEDIATE,
    MARK,
    NONE,
    NORMAL,
    PLACE,
    SPAN,
    TRANSITION,
    TRIANGULAR,
    UNIFORM,
    WEIGHTS,
)
from tez2gspn.solvers.result import Measure
from tez2gspn.support.limits import PARALLELISM


@dataclass(frozen=True)
class Tables:
    """`order` holds the transitions in table order. The first of `factors` is always 1."""

    net: Net
    order: list[Transition]
    immediates: int
    longest_burst: int
    places: Records
    transitions: Records
    arcs: Records
    conditions: Records
    changes: Records
    dependents: Records
    marks: Records
    spans: Records
    ends: Records
    weights: Records
    steps: Records
    factors: Records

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
    arcs = structure.input_arcs(order, index)
    conditions, condition_of, wakes = structure.conditions(arcs[: len(immediate)])
    dependents, preempted = structure.dependents(order, arcs, changes)
    weights = _numbered([t.delay_weights for t in order], first=0)
    factors = _numbered([t.delay_factor for t in order], first=1)
    marks = _marks(order, net.measures, factors)

    rows = np.zeros(len(order), TRANSITION)
    lists: dict[str, Any] = {"arcs": arcs, "changes": changes, "dependents": dependents}
    for name, of_each in (lists | {"marks": marks}).items():
        ends = list(accumulate(map(len, of_each), initial=0))
        rows[f"{name}_from"], rows[f"{name}_to"] = ends[:-1], ends[1:]
    rows["distribution"], rows["a"], rows["b"], rows["c"] = zip(*map(_delay, order), strict=True)
    rows["in_conflict"][structure.in_conflict(immediate, arcs, changes)] = True
    rows["preempts"] = [bool(victims) for victims in preempted]
    rows["preemptible"][list(chain(*preempted))] = True
    rows["weights"] = [weights[t.delay_weights] if t.delay_weights else NONE for t in order]
    rows["factor"] = [factors[t.delay_factor] if t.delay_factor else 0 for t in order]
    rows["priority"] = [t.priority for t in order]
    rows["most_repeats"][: len(immediate)] = structure.most_repeats(
        rows[: len(immediate)], arcs, changes
    )
    rows["servers"] = [
        t.servers if t.servers != INFINITE else 2**62 if t.takes else 1 for t in order
    ]
    # Streams go by id, so that a transition draws the same numbers in a net that differs.
    keys = b"".join(blake2b(t.id.encode(), digest_size=8).digest() for t in order)
    rows["key"] = np.frombuffer(keys, ">u8")

    counts = [p.tokens for p in net.places] + [w for t in order for w in t.puts.values()]
    change_rows = (
        (by, place, *structure.wakes(by, wakes.get((place, 1 if by > 0 else -1))))
        for some in changes
        for place, by in some.items()
    )
    arc_rows = (
        (a.level, a.sign, a.place, condition_of.get(a, 0), max(-a.sign * own.get(a.place, 0), 0))
        for some, own in zip(arcs, changes, strict=True)
        for a in some
    )
    number, spans = (
        {t.id: n for n, t in enumerate(order)},
        net.measures.spans if net.measures else (),
    )
    steps = [step / sum(w.steps) for w in weights for step in w.steps]
    return Tables(
        net,
        order,
        immediates=len(immediate),
        longest_burst=2_000_000 + 64 * sum(min(count, PARALLELISM) for count in counts),
        places=np.array([(0, p.tokens) for p in net.places], PLACE),
        transitions=rows,
        arcs=np.array(list(arc_rows), ARC),
        conditions=np.array(conditions, CONDITION),
        changes=np.array(list(change_rows), CHANGE),
        dependents=np.array(list(chain(*dependents)), np.int64),
        marks=np.array(list(chain(*marks)), MARK),
        spans=_spans(net.measures),
        ends=np.array([number[t] for span in spans for t in span.end], np.int64),
        weights=_weights(list(weights)),
        steps=np.array(steps, np.float64),
        factors=np.array([(0, 0, 0, 1), *((*_gamma(f.cv**-2, 1), 1) for f in factors)], FACTOR),
    )


def _numbered(things: Sequence[Any], first: int) -> dict[Any, int]:
    return {thing: n for n, thing in enumerate(dict.fromkeys(filter(None, things)), first)}


def _marks(
    order: list[Transition], measures: Measures | None, factors: Mapping[DelayFactor, int]
) -> list[list[tuple[int, int]]]:
    """Ends come first, so that a span can continue one that the same firing ends."""
    marks = defaultdict(list)
    for number, span in enumerate(measures.spans if measures else ()):
        for kind, transitions in ((ENDS, span.end), (BEGINS, span.begin)):
            for t in transitions:
                marks[t].append((kind, number))
    for factor, number in factors.items():
        marks[factor.drawn_by].append((DRAWS, number))
    return [sorted(marks.get(t.id, ())) for t in order]


def _spans(measures: Measures | None) -> Records:
    rows = np.zeros(len(measures.spans) if measures else 0, SPAN)
    if measures:
        names = {name: number for number, name in enumerate(measures.names)}
        spans: dict[str | None, int] = {s.id: number for number, s in enumerate(measures.spans)}
        rows["name"] = [names[span.name] for span in measures.spans]
        rows["continues"] = [spans.get(span.continues, NONE) for span in measures.spans]
        ends = list(accumulate((len(span.end) for span in measures.spans), initial=0))
        rows["ends_from"], rows["ends_to"] = ends[:-1], ends[1:]
        rows["primary"] = [span.primary for span in measures.spans]
    return rows


def _weights(weights: list[DelayWeights]) -> Records:
    rows = np.zeros(len(weights), WEIGHTS)
    ends = list(accumulate((len(w.steps) for w in weights), initial=0))
    rows["steps_from"], rows["steps_to"] = ends[:-1], ends[1:]
    rows["period"] = [w.period for w in weights]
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

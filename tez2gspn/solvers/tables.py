"""A net as flat tables, for the compiled simulator and the compiled state-space search.

Immediate transitions come first, by falling priority, so a lower index fires sooner. Input and
inhibitor arcs have one form, `sign * tokens >= level`, and equal arcs share one *condition*. A
*mark* tells what a firing does to the books: it ends a span, begins one, or draws a factor.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple, assert_never

import numpy as np

from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.net import INFINITE, DelayFactor, DelayWeights, Net, Transition
from tez2gspn.solvers.native.kernels import Records
from tez2gspn.solvers.result import Measure
from tez2gspn.support.limits import PARALLELISM, TOKENS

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
MARK = record(kind="i8", target="i8")
# In the records below, a gap sets the state of a simulation apart from what is constant.
TRANSITION = record(
    arcs_from="i8", arcs_to="i8",
    changes_from="i8", changes_to="i8",
    dependents_from="i8", dependents_to="i8",  # the timed transitions whose enabling it may change
    marks_from="i8", marks_to="i8",
    distribution="u1",
    in_conflict="u1",  # its order among the transitions of its priority may matter
    preempts="u1",  # it may disable a timer that has a memory
    preemptible="u1",  # it has such timers
    most_repeats="i8",  # the firings in a row that may be made at once
    weights="i8", factor="i8", priority="i8", servers="i8",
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


class _Arc(NamedTuple):
    place: int
    sign: int
    level: int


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
    arcs = _arcs(order, index)
    conditions, condition_of, wakes = _conditions(arcs[: len(immediate)])
    dependents, preempted = _dependents(order, arcs, changes)
    weights = _numbered([t.delay_weights for t in order], first=0)
    factors = _numbered([t.delay_factor for t in order], first=1)
    marks = _marks(order, net.measures, factors)

    rows = np.zeros(len(order), TRANSITION)
    lists: dict[str, Any] = {"arcs": arcs, "changes": changes, "dependents": dependents}
    for name, of_each in (lists | {"marks": marks}).items():
        ends = list(accumulate(map(len, of_each), initial=0))
        rows[f"{name}_from"], rows[f"{name}_to"] = ends[:-1], ends[1:]
    rows["distribution"], rows["a"], rows["b"], rows["c"] = zip(*map(_delay, order), strict=True)
    rows["in_conflict"][_in_conflict(immediate, arcs, changes)] = True
    rows["preempts"] = [bool(victims) for victims in preempted]
    rows["preemptible"][list(chain(*preempted))] = True
    rows["weights"] = [weights[t.delay_weights] if t.delay_weights else NONE for t in order]
    rows["factor"] = [factors[t.delay_factor] if t.delay_factor else 0 for t in order]
    rows["priority"] = [t.priority for t in order]
    rows["most_repeats"][: len(immediate)] = _most_repeats(rows[: len(immediate)], arcs, changes)
    rows["servers"] = [
        t.servers if t.servers != INFINITE else 2**62 if t.takes else 1 for t in order
    ]
    # Streams go by id, so that a transition draws the same numbers in a net that differs.
    keys = b"".join(blake2b(t.id.encode(), digest_size=8).digest() for t in order)
    rows["key"] = np.frombuffer(keys, ">u8")

    counts = [p.tokens for p in net.places] + [w for t in order for w in t.puts.values()]
    change_rows = (
        (by, place, *_wakes(by, wakes.get((place, 1 if by > 0 else -1))))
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


def _arcs(order: list[Transition], index: dict[str, int]) -> list[list[_Arc]]:
    """Each transition's input and inhibitor arcs, those of the least shared place first.

    A transition waits on its first unmet arc, and few should wait on a busy place such as a host's.
    """
    always_met = _Arc(0, -1, -(2**63) + 1)
    arcs = [
        [_Arc(index[place], 1, weight) for place, weight in t.takes.items()]
        + [_Arc(index[place], -1, 1 - weight) for place, weight in t.inhibitors.items()]
        or [always_met]
        for t in order
    ]
    sharing = Counter(arc.place for some in arcs for arc in some)
    return [sorted(some, key=lambda arc: (sharing[arc.place], arc)) for some in arcs]


def _conditions(
    arcs: list[list[_Arc]],
) -> tuple[list[tuple[int, int, int]], dict[_Arc, int], dict[tuple[int, int], tuple[int, ...]]]:
    """The conditions by place, sign and level; each arc's; and the range of each place and sign."""
    rows, condition_of, start = [], {}, 0
    ranges: dict[tuple[int, int], tuple[int, ...]] = {}
    for number, (arc, waiters) in enumerate(sorted(Counter(chain(*arcs)).items())):
        rows.append((arc.level, start, 0))
        condition_of[arc], start = number, start + waiters
        first, _, lowest, _ = ranges.get(arc[:2], (number, 0, arc.level, 0))
        ranges[arc[:2]] = first, number + 1, lowest, arc.level
    return rows, condition_of, ranges


def _wakes(by: int, conditions: tuple[int, ...] | None) -> tuple[int, ...]:
    if not conditions:
        return 0, 0, 0, 0
    first, beyond, lowest, highest = conditions
    return first, beyond, lowest if by > 0 else by - highest + 1, highest - lowest + abs(by)


def _dependents(
    order: list[Transition], arcs: list[list[_Arc]], changes: list[dict[int, int]]
) -> tuple[list[list[int]], list[list[int]]]:
    """The timed transitions that each one may enable or disable, and those it may preempt."""
    timed_on = defaultdict(list)
    for number, t in enumerate(order):
        for arc in arcs[number] if t.delay else ():
            timed_on[arc.place].append((number, arc.sign, _delay(t)[0] != EXPONENTIAL))
    dependents, preempted = [], []
    for number, t in enumerate(order):
        found, victims = {number} if t.delay else set(), []
        for place, by in changes[number].items():
            for other, sign, has_memory in timed_on.get(place, ()):
                found.add(other)
                if has_memory and sign * by < 0 and (other != number or sign < 0):
                    victims.append(other)
        dependents.append(sorted(found))
        preempted.append(victims)
    return dependents, preempted


def _in_conflict(
    immediate: list[Transition], arcs: list[list[_Arc]], changes: list[dict[int, int]]
) -> list[int]:
    """The immediate transitions that must be chosen among by weight.

    Those of the top priority need not be if none can disable another: they then lead to the same
    marking in any order (Keller's theorem), and a fixed order saves draws and states.
    """
    classes = [list(g) for _, g in groupby(range(len(immediate)), lambda t: immediate[t].priority)]
    if classes:
        users = defaultdict(set)
        for t in classes[0]:
            for arc in arcs[t]:
                users[arc.place, arc.sign].add(t)
        harmed = (
            (t, users[p, -1 if by > 0 else 1]) for t in classes[0] for p, by in changes[t].items()
        )
        if all(others <= {t} for t, others in harmed):
            del classes[0]
    return [t for members in classes if len(members) > 1 for t in members]


def _most_repeats(
    rows: Records, arcs: list[list[_Arc]], changes: list[dict[int, int]]
) -> list[int]:
    """An immediate transition may repeat at once if it enables nothing that would fire sooner."""
    soonest: dict[tuple[int, int], int] = {}
    for number in range(len(rows)):
        for arc in arcs[number]:
            soonest.setdefault(arc[:2], number)
    is_special = rows["in_conflict"] | rows["preempts"] | (rows["marks_from"] < rows["marks_to"])
    is_top = rows["priority"] == rows["priority"][:1]  # where, with no conflict, any order will do
    most = []
    for number, (special, top) in enumerate(zip(is_special.tolist(), is_top.tolist(), strict=True)):
        own = changes[number]
        helped = (soonest.get((p, 1 if by > 0 else -1), number) for p, by in own.items())
        runs_out = any(arc.sign * own.get(arc.place, 0) < 0 for arc in arcs[number])
        may = runs_out and not special and (top or min(helped) >= number)
        most.append(TOKENS // max(map(abs, own.values())) if may else 1)
    return most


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

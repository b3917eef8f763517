"""The reachability graph: a compiled search, which `Graph` gives memory and keeps within limits.

A vanishing marking with one way on is stepped through and never stored. One with a choice is kept
as a state that takes no time, so that loops among them need no treatment of their own.

After its places and loads, a marking has for each span the number that are open. It is stored as
the entries that differ from the initial marking, in varints.
"""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from tez2gspn.solvers.curves import factor_at
from tez2gspn.solvers.exact.budget import Budget
from tez2gspn.solvers.exact.markov import Chain
from tez2gspn.solvers.native.kernels import Kernel, Record, Records, inline
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.rewards import Floats
from tez2gspn.solvers.tables import BEGINS, NONE, Tables, record
from tez2gspn.support.limits import TOKENS

GOING, FULL, LOOP, OVERFLOW = range(4)

CURSOR = record(
    states="i8", expanded="i8", edges="i8", last="i8", mark="i8", counted="i8",
    places="i8", immediates="i8", longest_burst="i8",
)  # fmt: skip
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_CALL_SECONDS = 0.05  # short, so that the time limit and Ctrl-C are heard
_NO_SOLUTION = np.zeros(0)


class Workspace(NamedTuple):
    transitions: Records
    arcs: Records
    changes: Records
    actions: Records
    curves: Records
    points: Records
    initial: Records
    marking: Records  # of the state being expanded
    successor: Records
    code: Records  # the stored markings, end to end
    code_starts: Records
    slots: Records  # a hash table: 32 bits of hash, then the state's number plus one
    tangible: Records
    edge_starts: Records
    targets: Records
    rates: Records
    tokens: Records  # sums, weighted by the solution
    firings: Records
    most: Records  # the most tokens that each place has held
    bits: Records  # a mark for each transition
    marks: Records  # if asked for: each edge's marks, and each state's entry `at.counted`
    counts: Records
    at: Record


@Kernel
def advance(s: Workspace, solution: Records, batch: int) -> int:
    """Expand up to `batch` states. Given a `solution`, go over them again and sum the measures."""
    at, summing = s.at, len(solution) > 0
    if at.states == 0:
        _copy(s.initial, s.successor)
        status = _settle(s, 0.0)
        if status != GOING:
            return status
        _state_of_successor(s)
    for state in range(at.expanded, at.expanded + batch):
        if state == at.states:
            break
        _decode(s, state)
        first = _first_immediate(s, s.marking)
        s.tangible[state] = first == NONE
        if summing and first == NONE:
            for place in range(len(s.marking)):
                s.tokens[place] += solution[state] * s.marking[place]
        if len(s.counts):
            s.counts[state] = s.marking[at.counted]
        edge = s.edge_starts[state]
        for index in range(at.immediates if first == NONE else first, len(s.transitions)):
            t = s.transitions[index]
            if first != NONE and (
                index >= at.immediates or t.priority != s.transitions[first].priority
            ):
                break
            busy = _busy_servers(s, t, s.marking)
            if busy == 0:
                continue
            rate = busy / t.a if first == NONE else t.a
            if t.curve != NONE:
                curve = s.curves[t.curve]
                rate /= factor_at(curve, s.points, s.marking[curve.load])
            flow = solution[state] * rate if summing else 0.0
            _copy(s.marking, s.successor)
            at.mark = 0
            status = _fire(s, index, flow)
            status = _settle(s, flow) if status == GOING else status
            if status != GOING:
                return status
            if not summing:
                if edge == len(s.targets) or not _has_room(s):
                    return FULL
                s.targets[edge], s.rates[edge] = _state_of_successor(s), rate
            elif len(s.marks):
                s.marks[edge] = at.mark
            edge += 1
        if not summing:
            s.edge_starts[state + 1] = at.edges = edge
        at.expanded = state + 1
    return GOING


@Kernel
def rehash(old: Records, new: Records) -> int:
    mask = np.uint64(len(new) - 1)
    for index in range(len(old)):
        entry = old[index]
        if entry:
            slot = (entry >> _HALF) & mask
            while new[slot]:
                slot = (slot + np.uint64(1)) & mask
            new[slot] = entry
    return 0


@inline
def _copy(source: Records, target: Records) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inline
def _busy_servers(s: Workspace, t: Record, marking: Records) -> int:
    servers: int = t.servers
    for index in range(t.arcs_from, t.arcs_to):
        arc = s.arcs[index]
        tokens = marking[arc.place]
        if arc.sign * tokens < arc.level:
            return 0
        if arc.sign > 0 and servers > 1:
            servers = min(servers, tokens if arc.level == 1 else tokens // arc.level)
    return servers


@inline
def _first_immediate(s: Workspace, marking: Records) -> int:
    for index in range(s.at.immediates):
        if _busy_servers(s, s.transitions[index], marking):
            return index
    return NONE


@inline
def _fire(s: Workspace, index: int, flow: float) -> int:
    t = s.transitions[index]
    s.firings[index] += flow
    s.at.last, t.fired = index, 1
    s.at.mark |= s.bits[index]
    for arc in range(t.changes_from, t.changes_to):
        place = s.changes[arc].place
        s.successor[place] += s.changes[arc].by
        if s.successor[place] > s.most[place]:
            s.most[place] = s.successor[place]
            if s.most[place] > TOKENS:
                return OVERFLOW
    for action in range(t.actions_from, t.actions_to):
        span = s.at.places + s.actions[action].target
        if s.actions[action].kind == BEGINS:
            s.successor[span] += 1
        elif s.successor[span]:
            s.successor[span] -= 1
    return GOING


@inline
def _settle(s: Workspace, flow: float) -> int:
    """Fire immediate transitions until there is none, or a choice among several."""
    for _ in range(s.at.longest_burst):
        first = _first_immediate(s, s.successor)
        if first == NONE:
            return GOING
        for rival in range(first + 1, s.at.immediates if s.transitions[first].in_conflict else 0):
            if s.transitions[rival].priority != s.transitions[first].priority:
                break
            if _busy_servers(s, s.transitions[rival], s.successor):
                return GOING
        if _fire(s, first, flow) != GOING:
            return OVERFLOW
    return LOOP


@inline
def _has_room(s: Workspace) -> bool:
    states = s.at.states
    return bool(
        states + 2 < len(s.code_starts)
        and 2 * states < len(s.slots)
        and s.code_starts[states] + 20 * len(s.initial) < len(s.code)
    )


@inline
def _put(code: Records, at: int, value: int) -> int:
    while value >= 128:
        code[at] = value & 127 | 128
        at, value = at + 1, value >> 7
    code[at] = value
    return at + 1


@inline
def _get(code: Records, at: int) -> tuple[int, int]:
    value, shift = 0, 0
    while code[at] >= 128:
        value |= int(code[at] & 127) << shift
        at, shift = at + 1, shift + 7
    return at + 1, value | int(code[at]) << shift


@inline
def _decode(s: Workspace, state: int) -> None:
    _copy(s.initial, s.marking)
    at, place = s.code_starts[state], 0
    while at < s.code_starts[state + 1]:
        at, gap = _get(s.code, at)
        place += gap
        at, s.marking[place] = _get(s.code, at)


@inline
def _state_of_successor(s: Workspace) -> int:
    """The number of the state, which is added if it is new."""
    start = end = s.code_starts[s.at.states]
    digest, previous = _SPREAD, 0
    for place in range(len(s.initial)):
        tokens = s.successor[place]
        if tokens != s.initial[place]:
            end = _put(s.code, _put(s.code, end, place - previous), tokens)
            digest = (digest ^ (digest >> _HALF) ^ np.uint64(tokens + (place << 40))) * _SPREAD
            previous = place
    digest = ((digest ^ (digest >> _HALF)) * _SPREAD) >> _HALF
    mask = np.uint64(len(s.slots) - 1)
    slot = digest & mask
    while s.slots[slot]:
        if s.slots[slot] >> _HALF == digest:
            state = np.int64(s.slots[slot] - (digest << _HALF)) - 1
            other = s.code_starts[state]
            same = s.code_starts[state + 1] - other == end - start
            for offset in range(end - start if same else 0):
                same &= s.code[other + offset] == s.code[start + offset]
            if same:
                return int(state)
        slot = (slot + np.uint64(1)) & mask
    s.at.states += 1
    s.code_starts[s.at.states] = end
    s.slots[slot] = (digest << _HALF) + np.uint64(s.at.states)
    return int(s.at.states - 1)


class Graph:
    def __init__(self, tables: Tables, options: Options) -> None:
        self._tables, self._options = tables, options
        tokens = np.concatenate([tables.places["initial"], tables.loads["initial"]])
        initial = np.concatenate([tokens, tables.spans["open"]])
        self._cursor = np.zeros((), CURSOR)
        self._cursor["places"], self._cursor["immediates"] = len(tokens), tables.immediates
        self._cursor["longest_burst"] = tables.longest_burst
        room = 2**12
        self._s = Workspace(
            tables.transitions.copy(),
            tables.arcs,
            tables.changes,
            tables.actions,
            tables.curves,
            tables.points,
            initial,
            marking=initial.copy(),
            successor=initial.copy(),
            code=np.empty(room * 16 + 40 * len(initial), np.uint8),
            code_starts=np.zeros(room, np.int64),
            slots=np.zeros(2 * room, np.uint64),
            tangible=np.zeros(room, np.bool_),
            edge_starts=np.zeros(room, np.int64),
            targets=np.empty(room + len(tables.order), np.int32),
            rates=np.empty(room + len(tables.order)),
            tokens=np.zeros(len(initial)),
            firings=np.zeros(len(tables.order)),
            most=initial.copy(),
            bits=np.zeros(len(tables.order), np.int64),
            marks=np.zeros(0, np.int64),
            counts=np.zeros(0, np.int64),
            at=self._cursor,
        )
        advance.prepare((self._s, _NO_SOLUTION, 0), options.progress)
        rehash.prepare((self._s.slots, self._s.slots), options.progress)
        self.budget = Budget(tables.net, options)

    @property
    def size(self) -> int:
        """The bytes that are in use."""
        s, states = self._s, int(self._s.at["states"])
        return int(s.code_starts[states] + s.slots.nbytes + 17 * states + 12 * s.at["edges"])

    @property
    def most(self) -> Records:
        return self._s.most

    @property
    def fired(self) -> Records:
        """Whether each transition has, in table order."""
        return self._s.transitions["fired"]

    def explore(self) -> Chain:
        self._walk(_NO_SOLUTION)
        s, states, edges = self._s, int(self._s.at["states"]), int(self._s.at["edges"])
        return Chain(
            s.edge_starts[: states + 1], s.targets[:edges], s.rates[:edges], s.tangible[:states]
        )

    def sums(self, solution: Floats) -> tuple[Floats, Floats]:
        """The mean of each place, load and span's counter, and each transition's throughput."""
        self._cursor["expanded"] = 0
        self._walk(solution)
        return self._s.tokens, self._s.firings

    def marks(self, groups: list[tuple[str, ...]], span: int | None) -> tuple[Records, Records]:
        """For each edge, a bit for each group that fires on it. For each state, the open spans."""
        at = self._cursor
        bits = [sum((t.id in ids) << n for n, ids in enumerate(groups)) for t in self._tables.order]
        marks, counts = np.zeros(at["edges"], np.int64), np.zeros(at["states"], np.int64)
        self._s = self._s._replace(bits=np.array(bits, np.int64), marks=marks, counts=counts)
        at["counted"] = at["places"] + (span or 0)
        self.sums(np.zeros(len(counts)))
        return marks, counts * (span is not None)

    def _walk(self, solution: Floats) -> None:
        at, tables, batch = self._s.at, self._tables, 1
        while not at["states"] or at["expanded"] < at["states"]:
            began = perf_counter()
            status = advance(self._s, solution, batch)
            if perf_counter() - began >= _CALL_SECONDS:
                batch = batch // 2 + 1
            elif status != FULL:
                batch *= 2
            if status in (LOOP, OVERFLOW):
                last = tables.order[int(at["last"])].name
                raise tables.endless_loop(last) if status == LOOP else tables.unbounded(last)
            self.budget.check(int(at["states"]), 1.5 * self.size)  # an array is copied to grow
            if status == FULL:
                self._grow()
            self._options.progress(f"exploring {int(at['states']):,} states", None)

    def _grow(self) -> None:
        s, states = self._s, int(self._s.at["states"])
        used = s.code_starts[states]
        names = ["targets", "rates"]
        if used + 20 * len(s.initial) >= len(s.code):
            names = ["code"]
        elif states + 2 >= len(s.code_starts):
            names = ["code_starts", "tangible", "edge_starts"]
            slots = np.zeros(2 * len(s.slots), np.uint64)
            rehash(s.slots, slots)
            s = s._replace(slots=slots)
        self._s = s._replace(**{name: _doubled(getattr(s, name)) for name in names})


def _doubled(array: Records) -> Records:
    larger = np.empty(2 * len(array), array.dtype)
    larger[: len(array)] = array
    return larger

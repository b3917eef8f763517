"""P19: a level, which finds the least of many numbers with a few transitions for each."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Draft, Subnet, one
from tez2gspn.transforms.to_net.patterns.ports import Condition
from tez2gspn.transforms.to_net.priorities import Priority, Step

Order = tuple[Priority, int]
"""The priority of a decision, and which it is among those of that priority."""

_STRIDE = 8  # between the sizes of two steps
_FEW = 64  # margins that one move may change
_Moves = dict[int, tuple[Draft, Draft]]  # by step: what lowers, and what raises


@dataclass(frozen=True)
class Mark:
    """A number that a level looks at. Its `margin` holds `even`, plus the level, less the number.

    It is kept up to date only while the tokens `watched` are there.
    """

    level: "Level"
    margin: str
    watched: Arcs


class Level:
    """The level moves to the least number among the jobs with a request, as water would.

    (lowering.STEP) --> |lower| <-- (margin) of every job, (height)
    (raising.STEP) ---> |raise| --> (margin) of every job, (height)

    Numbers go up to `top`, and most often change by `usual`. All up to `floor` count as equal.
    Where many `sleepers` are seldom active together, they get their margins in groups.
    """

    def __init__(
        self, sub: Subnet, of: str, top: int, usual: int = 1, floor: int = 0, sleepers: int = 0
    ) -> None:
        sizes = {1, min(math.isqrt(usual), 32), usual, _STRIDE * usual, _STRIDE**2 * usual}
        self.steps = sorted(sizes)
        self.even, self._floor = max(top, floor) + self.steps[-1], floor
        self.height = sub.place("height", of=of) if floor else None
        self.cues: dict[int, tuple[Arcs, Arcs]] = {}
        self._sub, self._of, self._members = sub, of, 0
        self._group_size = math.isqrt(sleepers) if sleepers > _FEW else 0
        self._moves: _Moves = {}
        for step in self.steps:
            name = f"{of}.{step}"
            down, up = (one(sub.place(verb, of=name)) for verb in ("lowering", "raising"))
            lower, lift = (sub.immediate(v, Priority.RETURN, of=name) for v in ("lower", "raise"))
            self.cues[step], self._moves[step] = (down, up), (lower.take(down), lift.take(up))
        if self.height:
            _follow(self.height, self._moves)
        self._group: tuple[_Moves, Arcs] = self._moves, {}

    def mark(self, sub: Subnet, name: str, number: int = 0) -> Mark:
        """(margin: even)"""
        if self._group_size and self._members % self._group_size == 0:
            self._group = self._new_group(f"{self._of}.{self._members // self._group_size + 1}")
        self._members += 1
        moves, watched = self._group
        _follow(margin := sub.place(name, self.even + self._floor - number), moves)
        return Mark(self, margin, watched)

    def _new_group(self, of: str) -> tuple[_Moves, Arcs]:
        """A group catches up with the level only while one of its jobs is admitted.

        (lag: even), (watched) <-> |fall.STEP|, |rise.STEP| <-> (margin) of each of its jobs
        """
        sub, moves = self._sub, {}
        lag, watched = sub.place("lag", self.even, of=of), one(sub.place("watched", of=of))
        _follow(lag, self._moves)
        for step in self.steps:
            fall, rise = (
                sub.immediate(verb, Priority.RETURN, -step, of=f"{of}.{step}").test(watched)
                for verb in ("fall", "rise")
            )
            fall.unless({lag: self.even - step + 1}).put({lag: step})
            moves[step] = fall, rise.take({lag: self.even + step}).put({lag: self.even})
        return moves, watched


def _follow(place: str, moves: _Moves) -> None:
    for step, (lower, lift) in moves.items():
        lower.takes[place] = lift.puts[place] = step


def seek(
    sub: Subnet, marks: Iterable[Mark], kind: str, request: Condition, cue: Arcs, order: Order
) -> Condition:
    """A job below the level lowers it first; one above raises it last. Only those at it go on.

    (margin) <-> |below| --> (lowering.STEP)        (margin) <-> |above| --> (raising.STEP)

    The result is the request, of a job that is at the level of each mark.
    """
    for depth, mark in enumerate(marks):
        level, margin = mark.level, mark.margin
        for step, larger in _with_next(level.steps, level.even + 1):
            (down, up), of = level.cues[step], f"{depth + 1}.{step}"
            below = sub.immediate(f"below_{kind}", *order, Step.APPROACH, depth, -step, of=of)
            request.guard(below).test(cue, {margin: level.even + step}).put(down)
            if level.height:
                below.test({level.height: step})
            above = sub.immediate(f"above_{kind}", *order, Step.RETREAT, -depth, step, of=of)
            request.guard(above).test(cue, {margin: level.even - larger + 1}).put(up)
        request = Condition({**request.present, margin: level.even}, request.absent)
    return request


def seek_greatest(
    sub: Subnet, mark: Mark, kind: str, request: Condition, cue: Arcs, order: Order
) -> Condition:
    """As `seek`, upside down."""
    level, margin = mark.level, mark.margin
    for step, larger in _with_next(level.steps, level.even + 1):
        down, up = level.cues[step]
        above = sub.immediate(f"above_{kind}", *order, Step.APPROACH, -step, of=str(step))
        request.guard(above).test(cue).unless({margin: level.even - step + 1}).put(up)
        below = sub.immediate(f"below_{kind}", *order, Step.RETREAT, step, of=str(step))
        request.guard(below).test(cue).unless({margin: level.even + larger}).put(down)
    return Condition(request.present, {**request.absent, margin: level.even + 1})


def _with_next(steps: Sequence[int], last: int) -> Iterable[tuple[int, int]]:
    return zip(steps, [*steps[1:], last], strict=True)

"""P24: containers of a queue above its capacity are killed for one below it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from fractions import Fraction

from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.net import Arcs
from tez2gspn.metamodels.queue_limits import QueueLimits
from tez2gspn.metamodels.scheduling import Preemption
from tez2gspn.transforms.to_net.builder import Draft, Subnet, one, total
from tez2gspn.transforms.to_net.patterns.p17_shares import Share
from tez2gspn.transforms.to_net.patterns.p19_level import seek_greatest
from tez2gspn.transforms.to_net.patterns.p20_age import Age
from tez2gspn.transforms.to_net.patterns.ports import Condition
from tez2gspn.transforms.to_net.priorities import Priority, Step

_TIERS = 16  # in which the queues' excess is compared


class _Phase(IntEnum):
    """The order within a round."""

    CLAIM = auto()
    KILL = auto()
    PICK_JOB = auto()
    PICK_QUEUE = auto()
    UNDO = auto()


@dataclass(frozen=True)
class Victim:
    """One kind of container that a job can lose: its size, its tokens, and what its loss puts."""

    name: str
    use: int
    takes: Arcs
    puts: Arcs


class Preemptor:
    """A timer runs while one queue is starving and another is beyond its dead zone.

    (armed: 1) --> [wait] --> (claiming) --> (killing) --> (resting) --> [rest] --> (armed)
                     <-> (starving), (surplus)

    YARN kills in the first round that comes `wait` after the one that chose a container. In a
    round, starving queues first claim what they ask for, up to their capacities. With a
    termination factor of n / d, `quota` then exceeds `_none` by n * (claimed - free) - d * killed.
    """

    def __init__(self, sub: Subnet, h: Host, number: int, rules: Preemption, unit: int) -> None:
        self._sub, self._rules, self._unit, self._first = sub, rules, unit, number * len(_Phase)
        self._most = int(rules.per_round * h.capacity)
        self._n, self._d = rules.termination_factor.limit_denominator(10_000).as_integer_ratio()
        self._quota = sub.place("quota", self._d * self._most)
        self._none = self._d * self._most + self._n * h.capacity
        self._killed, armed = sub.place("killed"), one(sub.place("armed", tokens=1))
        self._claiming, self._killing, self._resting, self._starving, self._surplus = (
            one(sub.place(name))
            for name in ("claiming", "killing", "resting", "starving", "surplus")
        )
        wait = sub.timed("wait", Deterministic(rules.wait + rules.interval / 2), servers=1)
        wait.take(armed).test(self._starving, self._surplus).put(self._claiming)
        rest = sub.timed("rest", Deterministic(rules.interval / 2), servers=1)
        rest.take(self._resting).put(armed)
        self._step(sub, "close_claims", _Phase.CLAIM, 2).take(self._claiming).put(self._killing)
        self._step(sub, "close", _Phase.PICK_QUEUE, 1).take(self._killing).put(self._resting)
        forget = self._step(sub, "forget", _Phase.UNDO, 0).take(one(self._killed))
        forget.put({self._quota: self._d - self._n})
        self._asked: dict[str, str] = {}
        self._pleads: dict[str, Arcs] = {}
        self._picked: dict[str, Arcs] = {}

    def watch(self, limits: QueueLimits, share: Share, tiers: bool) -> None:
        """Count what a queue holds and asks for. `tiers` rank it against other victims."""
        name = limits.queue.name
        used = self._sub.place("used", of=name)
        self._asked[name] = self._sub.place("asked", of=name)
        share.count(used)
        share.count(self._quota, self._n)
        if limits.guarantee:
            self._claim(name, used, math.ceil(limits.guarantee))
        if limits.queue.preemptable:
            excesses = (Fraction(tier * limits.host.capacity, _TIERS) for tier in range(_TIERS))
            self._give(name, used, limits.guarantee, excesses if tiers else [Fraction(0)])

    def asking(self, queue: str, use: int) -> Arcs:
        """What a request adds while it waits."""
        return {self._asked[queue]: math.ceil(use / self._unit)}

    def plead(self, sub: Subnet, queue: str, kind: str, request: Condition) -> None:
        """A queue claims only if its limits let one of its jobs have more.

        (claiming) <-> |plead| --> (pleads.Q)
        """
        if pleads := self._pleads.get(queue):
            draft = request.guard(self._step(sub, f"plead_{kind}", _Phase.CLAIM, 0))
            draft.test(self._claiming).unless(pleads).put(pleads)

    def expose(
        self, sub: Subnet, queue: str, age: Age, has_tasks: Condition, victims: Iterable[Victim]
    ) -> None:
        """The newest job with a task loses the first of `victims` that the round has room for.

        (picked.Q) --> |doom| --> (doomed) --> |kill| --> (killing), (queued), (p_R), (p_mem)
                                                 ^
                                             (working)
        """
        victims = [victim for victim in victims if victim.use <= self._most]
        if not (victims and (picked := self._picked.get(queue))):
            return
        doomed, order = one(sub.place("doomed")), (Priority.PREEMPT, self._first + _Phase.PICK_JOB)
        for mark in age.marks:
            has_tasks = seek_greatest(sub, mark, "victim", has_tasks, picked, order)
        for rank, position in age.positions.items():
            of = str(rank + 1) if position else ""
            doom = has_tasks.guard(sub.immediate("doom", *order, Step.OFFER, -rank, of=of))
            doom.test(position).take(picked).put(doomed)
        for victim in victims:
            kill = self._step(sub, "kill", _Phase.KILL, 0, victim.name)
            kill.take(doomed, victim.takes, {self._quota: (self._d - self._n) * victim.use})
            kill.put(self._killing, victim.puts, {self._killed: victim.use})
            kill.unless({self._killed: self._most - victim.use + 1})
        self._step(sub, "reprieve", _Phase.KILL, 1).take(doomed).put(self._resting)

    def _claim(self, name: str, used: str, guarantee: int) -> None:
        """(asked.Q) --> |claim| --> (claimed.Q), (used.Q), (quota) --> |unclaim|"""
        sub, asked, full = self._sub, one(self._asked[name]), {used: guarantee}
        self._flag(name, "starving", self._starving, Condition(asked, full))
        self._pleads[name] = pleads = one(sub.place("pleads", of=name))
        claimed = one(sub.place("claimed", of=name))
        claimed = total(claimed, {used: self._unit, self._quota: self._n * self._unit})
        claim = self._step(sub, "claim", _Phase.CLAIM, 1, name).test(self._claiming, pleads)
        claim.unless(full, {self._quota: self._none + self._n * self._most})
        claim.take(asked).put(claimed)
        self._step(sub, "unclaim", _Phase.UNDO, 1, name).take(claimed).put(asked)
        self._step(sub, "unplead", _Phase.UNDO, 1, name).take(pleads)

    def _give(self, name: str, used: str, guarantee: Fraction, tiers: Iterable[Fraction]) -> None:
        """(killing) --> |pick.k| --> (picked.Q), for the queue that is furthest above its share"""
        sub, zone = self._sub, math.floor(guarantee * (1 + self._rules.dead_zone))
        flag = self._flag(name, "surplus", self._surplus, Condition({used: zone + 1}))
        self._picked[name] = picked = one(sub.place("picked", of=name))
        for tier, excess in enumerate(tiers):
            pick = self._step(sub, "pick", _Phase.PICK_QUEUE, -tier, f"{name}.{tier + 1}")
            pick.test(flag, {used: math.floor(guarantee + excess) + 1, self._quota: self._none + 1})
            pick.take(self._killing).put(picked)
        no_victim = self._step(sub, "pass", _Phase.PICK_JOB, Step.CLOSE, name)
        no_victim.take(picked, flag, self._surplus).put(self._killing)

    def _flag(self, queue: str, name: str, count: Arcs, condition: Condition) -> Arcs:
        """A token for as long as the condition holds, and one more in `count`."""
        sub = self._sub
        flag = one(sub.place(name, of=queue))
        # All are set before any is cleared, so that the timer runs on from one queue to the next.
        condition.guard(sub.immediate(f"set_{name}", Priority.WATCH, 0, of=queue)).unless(flag).put(
            flag, count
        )
        lapses: Mapping[str, Condition] = {
            "low": Condition({}, condition.present),
            "high": Condition(condition.absent),
        }
        for why, lapse in lapses.items():
            if lapse.present or lapse.absent:
                clear = sub.immediate(f"clear_{name}", Priority.WATCH, 1, of=f"{queue}.{why}")
                lapse.guard(clear).take(flag, count)
        return flag

    def _step(self, sub: Subnet, name: str, phase: _Phase, turn: int, of: str = "") -> Draft:
        return sub.immediate(name, Priority.PREEMPT, self._first + phase, turn, of=of)

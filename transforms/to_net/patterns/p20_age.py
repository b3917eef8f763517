"""P20: the order of age among a queue's admitted jobs.

Where more than 20 can be admitted, each copy has a rank under a level in place of positions, so
that the net grows in proportion. No tie is ever broken by a copy's number.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, one
from tez2gspn.transforms.to_net.patterns.p19_level import Level, Mark, seek
from tez2gspn.transforms.to_net.patterns.ports import Condition
from tez2gspn.transforms.to_net.priorities import Priority, Step

MOST_POSITIONS = 20  # they are quicker to simulate than ranks, but grow with the square


@dataclass(frozen=True)
class Age:
    """The lowest of `marks` is the oldest job, and then the first of `positions` that is marked.

    The job's end puts `ended`.
    """

    positions: Mapping[int, Arcs]
    ended: Arcs
    marks: tuple[Mark, ...] = ()


def known(rank: int, p_ini: str) -> Age:
    """The age of a job that is submitted once needs no place."""
    return Age({rank: {}}, one(p_ini))


class Positions:
    """A queue has a position for each job that it can admit. The oldest job is in the first.

    (vacant.1: 1) ... (vacant.n: 1)
    """

    def __init__(self, box: Box, queue: Queue, admitted: int) -> None:
        subs = (box.subnet("P20", queue.source, number) for number in range(1, admitted + 1))
        self._vacant, self._source = [one(s.place("vacant", tokens=1)) for s in subs], queue.source

    def age(self, box: Box, p_ini: str, t_ini: Draft) -> Age:
        """A job is admitted to the last position, moves up as older jobs leave, and then leaves.

        (vacant.n) --> |t_ini| --> (position.n) --> |move_up| --> ... (position.1)
                         ^                                                 |
                      (p_ini) <------------- |leave| <---------------------+  from any position
                                                ^
                                |t_end| --> (ended)
        """
        vacant = self._vacant
        subs = [box.subnet("P20", self._source, number) for number in range(1, len(vacant) + 1)]
        positions = [one(sub.place("position")) for sub in subs]
        ended = one(box.subnet("P20", self._source).place("ended"))
        t_ini.take(vacant[-1]).put(positions[-1])
        for at, sub in enumerate(subs):
            leave = sub.immediate("leave", Priority.MOVE_UP, -1)
            leave.take(ended, positions[at]).put(vacant[at], one(p_ini))
            if at:
                move_up = sub.immediate("move_up", Priority.MOVE_UP)
                move_up.take(positions[at], vacant[at - 1]).put(positions[at - 1], vacant[at])
        return Age(dict(enumerate(positions)), ended)


class Ranks:
    """Each copy has a rank, as a number of tokens. One that takes a job moves to the back.

    (calling) --> |call| --> (called) of every copy        (passed)
    """

    def __init__(self, box: Box, queue: Queue, copies: int) -> None:
        sub, self._source, self._copies = box.subnet("P20", queue.source), queue.source, 0
        self._level = Level(box.subnet("P19", queue.source), "rank", copies)
        self._calling, self._passed = one(sub.place("calling")), one(sub.place("passed"))
        self._call = sub.immediate("call", Priority.RETURN).take(self._calling)

    def age(self, box: Box, p_ini: str, t_ini: Draft) -> Age:
        """The level goes to the newcomer's rank, and each copy behind that passes it.

        |t_ini| --> (new) --> |enter| --> (calling), (falling_back) --> |stop|
        (called) --> |stay|, or |pass| --> (passed) --> |fall_back| <-> (falling_back)
        """
        sub, order = box.subnet("P20", self._source), (Priority.MOVE_UP, -2)
        mark = self._level.mark(sub, "rank", self._copies)
        self._copies += 1
        new, falling, called = (one(sub.place(n)) for n in ("new", "falling_back", "called"))
        t_ini.put(new)
        self._call.put(called)
        seek(box.subnet("P19", self._source), [mark], "new", Condition(new), {}, order)
        rank, even = one(mark.margin), {mark.margin: self._level.even}

        def step(name: str, turn: int) -> Draft:
            return sub.immediate(name, *order, Step.OFFER, turn)

        step("enter", 0).take(new).test(even).put(self._calling, falling)
        step("pass", 1).take(called).unless(even).put(rank, self._passed)
        step("stay", 1).take(called)
        step("fall_back", 2).take(self._passed, rank).test(falling)
        step("stop", 3).take(falling)
        return Age({0: {}}, one(p_ini), (mark,))

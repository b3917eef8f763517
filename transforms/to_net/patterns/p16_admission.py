"""P16: a queue admits jobs in order of submission, and keeps track of their age."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, Draft, Subnet, one
from tez2gspn.transforms.to_net.priorities import Priority

_LONGEST_LINE = 128
_LINE_FOR_ARRIVALS = 32
_MOST_LOTS_FOR_ARRIVALS = 1000


@dataclass(frozen=True)
class Applicant:
    """A class of jobs. Those that were submitted are in `queue`."""

    queue: str
    population: float


@dataclass(frozen=True)
class Head:
    """What the admission of a class's next job takes and puts."""

    takes: Arcs
    puts: Arcs


def line(
    box: Box, queue: Queue, admitted: int, classes: Mapping[str, Applicant]
) -> dict[str, Head]:
    """Waiting jobs stand in a row of cells, each of which is empty or holds one job of a class.

    (queue) --> |join| --> (line.CLASS.n) --> |move_up| --> ... (line.CLASS.1) --> |t_ini|
                   ^                             ^
               (empty.n)                    (empty.n-1)

    With one class, or where no job has to wait, `queue` itself is the line.
    """
    waiting = sum(applicant.population for applicant in classes.values()) - admitted
    if len(classes) == 1 or waiting <= 0:
        return {name: Head(one(applicant.queue), {}) for name, applicant in classes.items()}
    length = int(min(waiting, _LONGEST_LINE)) if math.isfinite(waiting) else _LINE_FOR_ARRIVALS
    subs = [box.subnet("P16", queue.source, number) for number in range(1, length + 1)]
    empty = [one(sub.place("empty", tokens=1)) for sub in subs]
    cells = {name: [one(sub.place("line", of=name)) for sub in subs] for name in classes}
    for name, own in cells.items():
        for at in range(1, length):
            move_up = subs[at].immediate("move_up", Priority.MOVE_UP, of=name)
            move_up.take(own[at], empty[at - 1]).put(own[at - 1], empty[at])
    sub, tails = box.subnet("P16", queue.source), {name: own[-1] for name, own in cells.items()}
    if waiting > length:
        _overflow(sub, classes, tails, empty[-1])
    for name, applicant in classes.items():
        join = sub.immediate("join", Priority.JOIN_LINE, 1, of=name)
        join.take(one(applicant.queue), empty[-1]).put(tails[name])
    return {name: Head(own[0], empty[0]) for name, own in cells.items()}


def _overflow(
    sub: Subnet, classes: Mapping[str, Applicant], tails: Mapping[str, Arcs], room: Arcs
) -> None:
    """Jobs that find the line full wait beyond it, and each has a lot to join it next.

    (queue) --> |overflow| --> (beyond.CLASS) --> |rejoin.k| --> (line.CLASS.n)

    A weight cannot depend on the marking. So `rejoin.k` needs k jobs there, and the weights of
    those that a class enables add up to about the number of its jobs.
    """
    for number, (name, applicant) in enumerate(classes.items(), 1):
        beyond = sub.place("beyond", of=name)
        overflow = sub.immediate("overflow", Priority.JOIN_LINE, 2, of=name)
        overflow.take(one(applicant.queue)).put(one(beyond))
        lots = _lots(applicant.population)
        weights = {f"rejoin.{number}.{jobs}": weight for jobs, weight in lots.items()}
        for jobs, rejoin in zip(lots, sub.choice(weights, Priority.JOIN_LINE, 0), strict=True):
            others = {beyond: jobs - 1} if jobs > 1 else {}
            rejoin.test(others).take(one(beyond), room).put(tails[name])


def _lots(population: float) -> dict[int, float]:
    """The weight that a class gains at each of some numbers of jobs, which grow by a fifth."""
    most = population if math.isfinite(population) else _MOST_LOTS_FOR_ARRIVALS
    lots, jobs, before = {}, 1, 0.0
    while jobs <= most:
        step = max(jobs // 5, 1)
        middle = jobs + (step - 1) / 2
        lots[jobs], before, jobs = middle - before, middle, jobs + step
    return lots


def vacancies(box: Box, queue: Queue, admitted: int) -> list[Arcs]:
    """A queue has a position for each job that it can admit. The oldest job is in the first.

    (vacant.1: 1) ... (vacant.n: 1)
    """
    subs = (box.subnet("P16", queue.source, number) for number in range(1, admitted + 1))
    return [one(sub.place("vacant", tokens=1)) for sub in subs]


def age(
    box: Box, queue: Queue, vacant: Sequence[Arcs], p_ini: str, t_ini: Draft
) -> tuple[list[Arcs], Arcs]:
    """A job is admitted to the last position, moves up as older jobs leave, and then leaves.

    (vacant.n) --> |t_ini| --> (position.n) --> |move_up| --> ... (position.1)
                     ^                                                 |
                  (p_ini) <------------- |leave| <---------------------+  from any position
                                            ^
                            |t_end| --> (ended)

    The job's positions, and what its end is to put, are returned.
    """
    subs = [box.subnet("P16", queue.source, number) for number in range(1, len(vacant) + 1)]
    positions: list[Arcs] = [one(sub.place("position")) for sub in subs]
    ended = one(box.subnet("P16", queue.source).place("ended"))
    t_ini.take(vacant[-1]).put(positions[-1])
    for at, sub in enumerate(subs):
        leave = sub.immediate("leave", Priority.MOVE_UP, -1)
        leave.take(ended, positions[at]).put(vacant[at], one(p_ini))
        if at:
            move_up = sub.immediate("move_up", Priority.MOVE_UP)
            move_up.take(positions[at], vacant[at - 1]).put(positions[at - 1], vacant[at])
    return positions, ended

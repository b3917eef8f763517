"""P16: a queue admits jobs in order of submission, whatever their classes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from tez2gspn.metamodels.net import Arcs
from tez2gspn.support.errors import Source
from tez2gspn.transforms.to_net.builder import Box, Draft, Subnet, one, total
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
    """What the admission of a class's next job takes and puts, and what must be absent."""

    takes: Arcs
    puts: Arcs = field(default_factory=dict)
    absent: Arcs = field(default_factory=dict)

    def leave_by(self, draft: Draft) -> Draft:
        return draft.take(self.takes).put(self.puts).unless(self.absent)


def line(
    box: Box, source: Source, admitted: float, classes: Mapping[str, Applicant]
) -> dict[str, Head]:
    """Waiting jobs stand in a row of cells. A cell holds the number of a job's class, in binary.

    (queue) --> |join| --> (line.n), (bit.B.n) --> |move_up| --> ... (line.1) --> |admit|
                   ^                                   ^
               (empty.n)                          (empty.n-1)

    With one class, or where all jobs are sure to be `admitted`, `queue` itself is the line.
    """
    waiting = sum(applicant.population for applicant in classes.values()) - admitted
    if len(classes) == 1 or not waiting > 0:
        return {name: Head(one(applicant.queue)) for name, applicant in classes.items()}
    length = int(min(waiting, _LONGEST_LINE)) if math.isfinite(waiting) else _LINE_FOR_ARRIVALS
    subs = [box.subnet("P16", source, number) for number in range(1, length + 1)]
    digits = range((len(classes) - 1).bit_length())
    empty = [one(sub.place("empty", tokens=1)) for sub in subs]
    full = [one(sub.place("line")) for sub in subs]
    bits = [[sub.place("bit", of=str(digit)) for digit in digits] for sub in subs]
    for at in range(1, length):
        for digit in digits:
            carry = subs[at].immediate("carry", Priority.MOVE_UP, of=str(digit))
            carry.take(one(bits[at][digit])).test(empty[at - 1]).put(one(bits[at - 1][digit]))
        move_up = subs[at].immediate("move_up", Priority.MOVE_UP)
        move_up.take(full[at], empty[at - 1]).put(full[at - 1], empty[at])

    def cell(at: int, number: int) -> Arcs:
        return total(full[at], one(*(bits[at][digit] for digit in digits if number >> digit & 1)))

    sub, heads = box.subnet("P16", source), {}
    if waiting > length:
        _overflow(sub, classes, {name: cell(-1, n) for n, name in enumerate(classes)}, empty[-1])
    for number, (name, applicant) in enumerate(classes.items()):
        for at in dict.fromkeys((0, length - 1)):  # an empty line need not be walked
            join = subs[at].immediate("join", Priority.JOIN_LINE, 1, of=name)
            join.take(one(applicant.queue), empty[at]).put(cell(at, number))
        first = cell(0, number)
        heads[name] = Head(first, empty[0], one(*(bit for bit in bits[0] if bit not in first)))
    return heads


def _overflow(
    sub: Subnet, classes: Mapping[str, Applicant], tails: Mapping[str, Arcs], room: Arcs
) -> None:
    """Jobs that find the line full wait beyond it, and each has a lot to join it next.

    (queue) --> |overflow| --> (beyond.CLASS) --> |rejoin.k| --> (line.n)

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

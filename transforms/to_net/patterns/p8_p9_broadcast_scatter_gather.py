"""P8 (broadcast) and P9 (scatter-gather): every consumer task needs every producer task.

They differ in their defaults: P8 is a barrier, and P9 launches tasks early by slow start. Either
does what the consumer's fractions say, so they share their subnets.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.application import Edge, Movement
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.support import limits
from tez2gspn.transforms.to_net.builder import Draft, Subnet, one, overflow, summed, times, total
from tez2gspn.transforms.to_net.patterns.ports import Containers, Lane, Tasks
from tez2gspn.transforms.to_net.priorities import Priority

_NUMBER = {Movement.BROADCAST: "P8", Movement.SCATTER_GATHER: "P9"}


@dataclass(frozen=True)
class EarlyLaunch:
    """`asking` are the tokens of a task that is released and not ready, one of them `released`."""

    released: str
    asking: Arcs
    prelaunches: tuple[Draft, ...]


def all_to_all(edge: Edge, finish: Draft, consumer: Tasks) -> Arcs:
    """The consumer waits for the producer's end.

    |A.finish| --> (B.after.A) --> |B.open|
    """
    sub = consumer.box.subnet(_NUMBER[edge.movement], edge.source)
    finish.put(after := one(sub.place("after", of=edge.producer)))
    return after


def slow_start(
    job: Job,
    consumer: Tasks,
    producers: Mapping[str, Tasks],
    started: Draft,
    released: Sequence[Arcs],
) -> Arcs:
    """Release tasks as their sources end. Each source task earns a credit, each release costs b.

    [A.work] -a-> (B.credit.A) <-> |B.release| --> (B.released)
                                        ^
                   P1 -n-> (B.pending) -+

    With k of a source's m tasks ended and j of n released, one more is due when
    k > m * min + j * m * (max - min) / n. Write the last factor as b / a, and this reads
    a * k - b * j > a * m * min: a test on the credit, whatever m and n are.

    `released` has, for each lane, what a release puts. The credit that is left over is returned.
    """
    v, pacing = consumer.vertex, job.pacing(consumer.vertex)
    pattern, (low, high) = _NUMBER[pacing[0].movement], v.slow_start
    releases: list[Draft] = []
    for lane, task in zip(consumer.lanes, released, strict=True):
        if high == 0:
            started.put(times(lane.tasks, task))
            continue
        sub = consumer.box.subnet(pattern, v.source, lane.number)
        pending = sub.place("pending")
        started.put({pending: lane.tasks})
        batch = lane.tasks if low == high else 1
        releases.append(sub.immediate("release").take({pending: batch}).put(times(batch, task)))
    return summed(
        _credit(consumer.box.subnet(pattern, e.source), producers[e.producer], consumer, releases)
        for e in (pacing if releases else ())
    )


def _credit(sub: Subnet, producer: Tasks, consumer: Tasks, releases: list[Draft]) -> Arcs:
    v, m = consumer.vertex, producer.vertex.tasks
    low, high = v.slow_start
    first, gap = m * low, m * (high - low) / v.tasks
    if gap == 0 or consumer.lanes[0].number is not None:
        # Each release has a threshold of its own, so it is enough to count the ended tasks.
        earns, costs, advance = 1, 0, 0
        thresholds = [
            math.floor(first + j * gap) + 1 if gap else math.ceil(first)
            for j in range(len(releases))
        ]
    else:
        earns, costs = gap.denominator, gap.numerator
        threshold = math.floor(earns * first) + 1
        advance = max(0, costs - threshold)  # keeps the credit from going below zero
        thresholds = [threshold + advance]
    if earns * m + advance > limits.TOKENS:
        raise overflow(v.source)
    credit = sub.place("credit", tokens=advance, of=producer.vertex.name)
    for lane in producer.lanes:
        lane.work.put({credit: earns})
    for release, needed in zip(releases, thresholds, strict=True):
        release.take({credit: needed}).put({credit: needed - costs})
    return {credit: earns * m - costs * v.tasks}


def launch_early(
    job: Job, tasks: Tasks, lane: Lane, containers: Containers, ready: str
) -> EarlyLaunch:
    """A released task that is not ready takes a free container, prepares, and idles in it.

    (released) --> |promote| --> (queued)              both test (ready)
        |  ^                     (idle) --> |begin| --> (working)
        |  +------ |evict| <------ | ^
        |            <-> (waiting)   |
        +--> |prelaunch| --> preparation
               o- (waiting)

    While a ready task waits, no task launches early and idle ones give up their containers. The
    last unit of a cap over several hosts is kept for a ready task on any of them.
    """
    v, cap, waiting = tasks.vertex, containers.cap, containers.waiting
    pattern = _NUMBER[job.pacing(v)[0].movement]
    sub = tasks.box.subnet(pattern, v.source, lane.number)
    released, idle = sub.place("released"), one(lane.idle)
    asking = total(one(released), containers.early)
    sub.immediate("promote", Priority.PROMOTE).take(asking).test(one(ready)).put(lane.asking)
    sub.immediate("begin").take(idle).test(one(ready)).put(one(lane.attempt))

    prelaunches = []
    for acquisition, launched in zip(containers.acquisitions, lane.launched, strict=True):
        own = tasks.box.subnet(acquisition.pattern or pattern, v.source, lane.number)
        first = own.immediate(f"prelaunch{acquisition.suffix}", acquisition.prelaunch, lane.rank)
        variants = [first.unless(one(waiting))]
        if cap.waiting:
            first.test(one(cap.free))
            last = own.immediate(
                f"prelaunch_last{acquisition.suffix}", acquisition.prelaunch, lane.rank
            )
            variants.append(last.unless(one(cap.waiting)))
        prelaunches += [
            t.take(asking, acquisition.takes).put(one(launched), acquisition.puts) for t in variants
        ]

    supply = containers.supply

    def evict(name: str, variant: int) -> Draft:
        (draft,) = sub.choice({name: 1.0}, Priority.EVICT, supply.precedence, -lane.rank, variant)
        return draft.take(idle).put(asking, containers.killed)

    if waiting:
        evict("evict", 0).test(one(waiting)).take(supply.permit).put(supply.after_eviction)
    if cap.waiting:
        evict("evict_for_cap", 1).test(one(cap.waiting), supply.permit).unless(one(cap.free))
    return EarlyLaunch(released, asking, tuple(prelaunches))

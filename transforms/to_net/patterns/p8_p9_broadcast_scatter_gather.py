"""P8 (broadcast) and P9 (scatter-gather): every consumer task needs every producer task.

They differ in their defaults: P8 is a barrier, and P9 launches tasks early by slow start. Either
does what the consumer's fractions say, so they share their subnets.
"""

import math
from collections.abc import Mapping

from tez2gspn.metamodels.job import Edge, Job, Movement
from tez2gspn.support import limits
from tez2gspn.transforms.to_net.builder import NetBuilder, Step, Subnet, overflow
from tez2gspn.transforms.to_net.patterns.ports import (
    Lane,
    Scenario,
    Tasks,
    evict_priority,
    prelaunch_priority,
)

_NUMBER = {Movement.BROADCAST: "P8", Movement.SCATTER_GATHER: "P9"}


def all_to_all(net: NetBuilder, edge: Edge, producer: Tasks, consumer: Tasks) -> None:
    """The consumer waits for the producer's end.

    |A.finish| --> (B.after.A) --> |B.open|
    """
    sub = net.subnet(_NUMBER[edge.movement], edge.source, consumer.box)
    after = sub.place("after", (0, -1), of=edge.producer)
    producer.signals[after] = consumer.needs[after] = 1


def slow_start(
    net: NetBuilder, job: Job, consumer: Tasks, tasks: Mapping[str, Tasks], scenario: Scenario
) -> None:
    """Release tasks as their sources end. Each source task earns a credit, each release costs b.

    [A.work] -a-> (B.credit.A) <-> |B.release| --> (B.released)
                                        ^
                   P1 -n-> (B.pending) -+

    With k of a source's m tasks ended and j of n released, one more is due when
    k > m * min + j * m * (max - min) / n. Write the last factor as b / a, and this reads
    a * k - b * j > a * m * min: a test on the credit, whatever m and n are.
    """
    v, pacing = consumer.vertex, job.pacing(consumer.vertex)
    pattern = _NUMBER[pacing[0].movement]
    releases: list[Step] = []
    for lane in consumer.lanes:
        sub = net.subnet(pattern, v.source, consumer.box, lane.number)
        released = sub.place("released", (2, 2))
        _launch_early(sub, consumer, lane, released)
        if v.max_fraction == 0:
            scenario.started.put({released: lane.tasks})
            continue
        pending = sub.place("pending", (1, 1))
        scenario.started.put({pending: lane.tasks})
        batch = lane.tasks if v.min_fraction == v.max_fraction else 1
        releases.append(
            sub.immediate("release", (1, 2)).take({pending: batch}).put({released: batch})
        )
    for edge in pacing if releases else ():
        sub = net.subnet(pattern, edge.source, consumer.box)
        _credit(sub, tasks[edge.producer], consumer, releases, scenario)


def _credit(
    sub: Subnet, producer: Tasks, consumer: Tasks, releases: list[Step], scenario: Scenario
) -> None:
    v, m = consumer.vertex, producer.vertex.tasks
    first, gap = m * v.min_fraction, m * (v.max_fraction - v.min_fraction) / v.tasks
    if gap == 0 or consumer.lanes[0].number is not None:
        # Each release has a threshold of its own, so it is enough to count the ended tasks.
        earns, costs, advance = 1, 0, 0
        needs = [
            math.floor(first + j * gap) + 1 if gap else math.ceil(first)
            for j in range(len(releases))
        ]
    else:
        earns, costs = gap.denominator, gap.numerator
        threshold = math.floor(earns * first) + 1
        advance = max(0, costs - threshold)  # keeps the credit from going below zero
        needs = [threshold + advance]
    if earns * m + advance > limits.TOKENS:
        raise overflow(v.source)
    credit = sub.place("credit", (0, 2), tokens=advance, of=producer.vertex.name)
    for lane in producer.lanes:
        lane.work.put({credit: earns})
    for release, needed in zip(releases, needs, strict=True):
        release.take({credit: needed}).put({credit: needed - costs})
    scenario.leftovers[credit] = earns * m - costs * v.tasks


def _launch_early(sub: Subnet, consumer: Tasks, lane: Lane, released: str) -> None:
    """A released task that is not ready takes a spare container, prepares, and idles in it.

    (released) --> |promote| --> (queued)              both test (ready)
        |  ^                     (idle) --> |begin| --> (working)
        |  +------ |evict| <------ | ^
        |            <-> (waiting)   |
        +--> |prelaunch| --> preparation
               o- (waiting)

    While a ready task waits, no task launches early and idle ones give up their containers.
    """
    pool, idle, ready = lane.pool, lane.idle, consumer.ready
    assert idle
    assert ready
    container = pool.container(consumer.vertex)
    consumer.released.append(released)
    sub.immediate("promote", (2, 1)).take({released: 1}).test({ready: 1}).put(lane.ready_tasks(1))
    begin = sub.immediate("begin", (1000, 0 if lane.preparing else 1))
    begin.take({idle: 1}).test({ready: 1}).put({lane.working: 1})

    def prelaunch(name: str, second: bool) -> Step:
        step = sub.immediate(name, (3, 1), prelaunch_priority(lane.rank, second))
        consumer.prelaunches.append(step)
        return step.take({released: 1}, container).put({(*lane.preparing, idle)[0]: 1})

    def evict(name: str, second: bool) -> Step:
        step = sub.immediate(name, (999, 2), evict_priority(lane.rank, second))
        return step.take({idle: 1}).put({released: 1}, container)

    launch = prelaunch("prelaunch", second=False)
    if pool.waiting:
        launch.unless(pool.waiting)
        evict("evict", second=False).test({pool.waiting: 1})
    if pool.waiting_anywhere and pool.cap:
        # The last unit of the cap is kept for a ready task on any host.
        launch.test({pool.cap: 1})
        prelaunch("prelaunch_last", second=True).unless(pool.waiting_anywhere)
        evict("evict_for_cap", second=True).test({pool.waiting_anywhere: 1}).unless(pool.cap)

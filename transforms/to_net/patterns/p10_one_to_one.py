"""P10: a one-to-one edge."""

from collections.abc import Mapping, Sequence

from tez2gspn.metamodels.application import Movement
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.support import limits
from tez2gspn.support.errors import option
from tez2gspn.transforms.to_net.builder import one
from tez2gspn.transforms.to_net.patterns.ports import Tasks


def one_to_one(
    job: Job,
    consumer: Tasks,
    producers: Mapping[str, Tasks],
    ready: str | None,
    released: Sequence[Arcs],
) -> None:
    """Task i is released when task i of every one-to-one source has ended.

    [A1.work.i] --> (B.after.A1.i) --+
                                     +--> |B.release.i| --> (B.queued.i)
    [A2.work.i] --> (B.after.A2.i) --+        <-> (B.ready), if B has other inputs too

    Where lanes are folded there is one such path, and its tokens are counted. `released` has, for
    each lane, what a release puts.
    """
    v, box = consumer.vertex, consumer.box
    for index, lane in enumerate(consumer.lanes):
        release = box.subnet("P10", v.source, lane.number).immediate("release")
        release.test(one(ready)).put(released[index])
        for edge in job.inputs_by(v, Movement.ONE_TO_ONE):
            after = one(
                box.subnet("P10", edge.source, lane.number).place("after", of=edge.producer)
            )
            producers[edge.producer].lanes[index].work.put(after)
            release.take(after)


def keep_lanes(job: Job, unfold: bool, copies: int = 1) -> set[str]:
    """The vertices that need a lane for each task.

    Tasks of one vertex are alike, so a count will do, until a vertex has two one-to-one inputs:
    it must match them by number, and so must every vertex linked to it by such edges.
    """
    least = 1 if unfold else 2
    stack = [v for v in job.vertices if len(job.inputs_by(v, Movement.ONE_TO_ONE)) >= least]
    kept: set[str] = set()
    lanes = 0
    while stack:
        v = stack.pop()
        if v.name in kept:
            continue
        kept.add(v.name)
        lanes += v.tasks * copies
        if lanes > limits.LANES:
            fluid = f"use {option('engine', 'fluid')}, or " if copies == 1 else ""
            raise v.source.error(
                f"its one-to-one edges need more than the limit of {limits.LANES:,} lanes",
                f"leave out {option('unfold')}" if unfold else f"{fluid}lower the parallelism",
            )
        for edge in (*job.inputs[v.name], *job.outgoing[v.name]):
            if edge.movement is Movement.ONE_TO_ONE:
                stack += job.vertex[edge.producer], job.vertex[edge.consumer]
    return kept

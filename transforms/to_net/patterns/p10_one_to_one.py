"""P10: a one-to-one edge."""

from collections.abc import Mapping

from tez2gspn.metamodels.job import Job, Movement
from tez2gspn.support import limits
from tez2gspn.support.errors import option
from tez2gspn.transforms.to_net.builder import NetBuilder
from tez2gspn.transforms.to_net.patterns.ports import Tasks


def one_to_one(net: NetBuilder, job: Job, consumer: Tasks, tasks: Mapping[str, Tasks]) -> None:
    """Task i is released when task i of every one-to-one source has ended.

    [A1.work.i] --> (B.after.A1.i) --+
                                     +--> |B.release.i| --> (B.queued.i)
    [A2.work.i] --> (B.after.A2.i) --+        <-> (B.ready), if B has other inputs too

    Where lanes are folded there is one such path, and its tokens are counted.
    """
    edges = job.inputs_by(consumer.vertex, Movement.ONE_TO_ONE)
    for index, lane in enumerate(consumer.lanes):
        sub = net.subnet("P10", consumer.vertex.source, consumer.box, lane.number)
        release = sub.immediate("release", (1, 0)).put(lane.ready_tasks(1))
        if consumer.ready:
            release.test({consumer.ready: 1})
        for edge in edges:
            sub = net.subnet("P10", edge.source, consumer.box, lane.number)
            after = sub.place("after", (0, 0), of=edge.producer)
            tasks[edge.producer].lanes[index].work.put({after: 1})
            release.take({after: 1})


def keep_lanes(job: Job, unfold: bool) -> set[str]:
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
        lanes += v.tasks
        if lanes > limits.LANES:
            raise v.source.error(
                f"its one-to-one edges need more than the limit of {limits.LANES:,} lanes",
                f"leave out {option('unfold')}"
                if unfold
                else f"use {option('engine', 'fluid')}, or lower the parallelism",
            )
        for edge in (*job.inputs[v.name], *job.outgoing[v.name]):
            if edge.movement is Movement.ONE_TO_ONE:
                stack += job.vertex[edge.producer], job.vertex[edge.consumer]
    return kept

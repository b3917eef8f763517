"""The log of a made-up job, whose tasks are scheduled here one by one in warm containers."""

import heapq
from dataclasses import dataclass, field
from itertools import pairwise

import logbook

GROUP = "org.apache.tez.common.counters.TaskCounter"


@dataclass(frozen=True)
class Task:
    seconds: float
    counters: dict = field(default_factory=dict)


def tasks(count, seconds, megabytes=0, counter="SHUFFLE_BYTES"):
    return [Task(seconds, {counter: round(megabytes * 1e6)} if megabytes else {})] * count


def splits(count, seconds, megabytes=0):
    return tasks(count, seconds, megabytes, "INPUT_SPLIT_LENGTH_BYTES")


def logged(vertices, nodes=4, each=2, slow=None, config=None, hive=False, edit=None):
    """A chain with barriers, as a log and its time.

    `slow` has a factor for some nodes, and `edit` may change the list of records in place.
    """
    free = [(1.0, container) for container in range(nodes * each)]
    times, records, released = {}, [], 1.0
    for v, (name, some) in enumerate(vertices.items()):
        times[name] = []
        for t, task in enumerate(some):
            when, container = heapq.heappop(free)
            start, node = max(when, released), container % nodes
            place = {
                "containerId": f"container_1_0001_01_{container + 2:06}",
                "nodeId": f"n{node}:1",
            }
            end = start + task.seconds * (slow or {}).get(node, 1)
            groups = {"counterGroups": _groups(task.counters)}
            started, ended = logbook.attempt(1, v, t, 0, start, end, counters=groups)
            records += started | {"otherinfo": place}, ended
            times[name].append((released, start, end))
            heapq.heappush(free, (end, container))
        released = max(end for *_, end in times[name])
    settings = {
        "tez.shuffle-vertex-manager.min-src-fraction": "1",
        "tez.shuffle-vertex-manager.max-src-fraction": "1",
        "tez.task.resource.memory.mb": "4096",
        "hive.tez.container.size": "4096",
        "yarn.nodemanager.resource.memory-mb": str(4096 * each + 1024),
    }
    plan = {name: {"processorClass": _processor(name, hive)} for name in vertices}
    if hive:
        reads = {"additionalInputs": [{"name": "t", "initializer": "HiveSplitGenerator"}]}
        plan[next(iter(vertices))] |= reads
    edges = [(*ends, "SCATTER_GATHER") for ends in pairwise(vertices)]
    *rest, last = logbook.run(times, edges, settings | (config or {}), plan=plan)
    frame = [record for record in rest if record["entitytype"] != "TEZ_TASK_ATTEMPT_ID"]
    records = [*frame, *records, last]
    if edit:
        edit(records)
    return logbook.simple_history(records), released


def _groups(counters):
    """Tez keeps a task's locality apart from its other counters."""
    groups = {GROUP: []}
    for name, value in counters.items():
        group = GROUP.replace("Task", "DAG") if name.endswith("_LOCAL_TASKS") else GROUP
        groups.setdefault(group, []).append({"counterName": name, "counterValue": value})
    return [{"counterGroupName": group, "counters": own} for group, own in groups.items()]


def plan_of(records):
    return next(r["otherinfo"]["dagPlan"] for r in records if "dagPlan" in r["otherinfo"])


def with_sql(text, caller="hive_0_User:ann"):
    return lambda records: plan_of(records).update(
        dagContext={"description": text, "callerId": caller}
    )


def with_counters(vertex, **counters):
    """Hive's own, which end with the vertex's name."""
    named = [{"counterName": f"{name}_Map_1", "counterValue": n} for name, n in counters.items()]
    groups = {"counterGroups": [{"counterGroupName": "HIVE", "counters": named}]}
    id_ = f"vertex_1_0001_1_{vertex:02}"
    return lambda records: records.append(
        logbook.entity(id_, "VERTEX_ID", None, 0, counters=groups)
    )


def _processor(name, hive):
    kind = "Map" if name.startswith("Map") else "Reduce"
    return f"org.apache.hadoop.hive.ql.exec.tez.{kind}TezProcessor" if hive else "Sleeper"

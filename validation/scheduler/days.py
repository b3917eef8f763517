"""Writes the days of Hadoop's scheduler as Tez's history logs, and replays them.

python validation/scheduler/days.py
"""

import gzip
import heapq
import json
import tempfile
from itertools import count, pairwise
from pathlib import Path
from statistics import fmean

import tez2gspn

HERE = Path(__file__).resolve().parent
DAYS = sorted(HERE.glob("*/day-*.json"))
_EPOCH = 1_700_000_000_000


def grants_of(day):
    """By job: when it was granted a container or lost one, as `grants.py` recorded it."""
    return json.loads(gzip.decompress(day.with_suffix(".grants.gz").read_bytes()))


def attempts_of(job, events=None):
    """Each attempt's stage, task, release, container, start and end, and whether it was killed.

    Times are in ms. With no `events`, every container is granted as soon as it is asked for.
    """
    due, order, made = [], count(), count(1)
    for when, what, container in events or ():
        heapq.heappush(due, (when, 1, next(order), what, container))
    now, done = events[0][0] if events else round(1000 * job["start"]), []
    for stage, (tasks, seconds) in enumerate(job["stages"]):
        waiting, running, released = list(range(tasks)), {}, now
        free = [done[-1][3]] if done and job["reuse"] else []
        while waiting or running:
            if not events:
                free += [next(made) for _ in waiting[len(free) :]]
            while free and waiting:
                running[container := free.pop()] = waiting.pop(0), now
                heapq.heappush(due, (now + round(1000 * seconds), 0, next(order), "end", container))
            now, _, _, what, container = heapq.heappop(due)
            free = [container] if what == "grant" else []
            lost = list(running) if what == "kill-master" else [container]
            for each in (c for c in lost if c in running and what != "grant"):
                task, start = running.pop(each)
                done.append((stage, task, released, each, start, now, what != "end"))
                if what != "end":
                    waiting.append(task)
                elif job["reuse"]:
                    free = [each]
    return done


def history(case, number, job, events=None):
    """The lines of one application's history.txt."""
    app, attempts = f"{_EPOCH}_{number:04}", attempts_of(job, events)
    start, up, end = round(1000 * job["start"]), attempts[0][2], attempts[-1][5]
    names = [f"Stage {stage}" for stage in range(len(job["stages"]))]

    def line(id_, kind, event=None, when=0, more=None, **info):
        events = [{"ts": _EPOCH + when, "eventtype": event}] if event else []
        record = {"entity": id_, "entitytype": f"TEZ_{kind}", "events": events, "otherinfo": info}
        return json.dumps(record | (more or {})) + "\x01\n"

    settings = {
        **case["yarn_site"],
        "yarn.nodemanager.resource.memory-mb": str(case["node_mb"]),
        "tez.am.resource.memory.mb": str(job["master_mb"]),
        "tez.task.resource.memory.mb": str(job["task_mb"]),
        "tez.am.container.reuse.enabled": str(job["reuse"]).lower(),
        "tez.shuffle-vertex-manager.min-src-fraction": "1",
        "tez.shuffle-vertex-manager.max-src-fraction": "1",
        "tez.am.container.idle.release-timeout-min.millis": "0",
        "tez.am.container.idle.release-timeout-max.millis": "0",
    }
    yield line(f"tez_application_{app}", "APPLICATION", user=job["user"], config=settings)
    master = f"tez_appattempt_{app}_000001", "APPLICATION_ATTEMPT"
    yield line(*master, "AM_LAUNCHED", up, appSubmitTime=_EPOCH + start)
    yield line(*master, "AM_STARTED", up)
    plan = {
        "dagName": job["name"].partition("_")[0],
        "version": 2,
        "vertices": [{"vertexName": name} for name in names],
        "edges": [
            {"inputVertexName": a, "outputVertexName": b, "dataMovementType": "SCATTER_GATHER"}
            for a, b in pairwise(names)
        ],
    }
    dag, queue = (f"dag_{app}_1", "DAG_ID"), {"primaryfilters": {"queueName": job["queue"]}}
    yield line(*dag, "DAG_SUBMITTED", up, queue, dagPlan=plan)
    yield line(*dag, "DAG_STARTED", up)
    for stage, (name, (tasks, _)) in enumerate(zip(names, job["stages"], strict=True)):
        vertex = f"vertex_{app}_1_{stage:02}"
        yield line(vertex, "VERTEX_ID", "VERTEX_INITIALIZED", up, vertexName=name, numTasks=tasks)
    nodes, tries = {}, {}
    for stage, task, released, container, began, ended, killed in attempts:
        box, id_ = f"container_{app}_01_{container:06}", f"{app}_1_{stage:02}_{task:06}"
        if container not in nodes:  # a node is known by the phase of its heartbeat
            phase = round(began % 1000 * case["nodes"] / 1000)
            nodes[container] = phase % case["nodes"] if events else container
            yield line(f"tez_{box}", "CONTAINER_ID", "CONTAINER_LAUNCHED", began)
        tries[id_] = tries.get(id_, -1) + 1
        if not tries[id_]:
            at = _EPOCH + released
            yield line(f"task_{id_}", "TASK_ID", "TASK_STARTED", released, scheduledTime=at)
        attempt = f"attempt_{id_}_{tries[id_]}"
        where = [
            {"entity": f"node{nodes[container]}:1", "entitytype": "nodeId"},
            {"entity": box, "entitytype": "containerId"},
        ]
        yield line(
            attempt, "TASK_ATTEMPT_ID", "TASK_ATTEMPT_STARTED", began, {"relatedEntities": where}
        )
        how = {"status": "SUCCEEDED"}
        if killed:
            how = {"status": "KILLED", "taskAttemptErrorEnum": "EXTERNAL_PREEMPTION"}
        times = {"startTime": _EPOCH + began, "endTime": _EPOCH + ended}
        yield line(attempt, "TASK_ATTEMPT_ID", "TASK_ATTEMPT_FINISHED", ended, **times, **how)
        if not killed:
            yield line(
                f"task_{id_}", "TASK_ID", "TASK_FINISHED", ended, successfulAttemptId=attempt
            )
    times = {"startTime": _EPOCH + up, "endTime": _EPOCH + end}
    yield line(*dag, "DAG_FINISHED", end, status="SUCCEEDED", **times)


def write(case, folder, grants=None):
    """The folder of logs and the file of queues. With no `grants`, no job has to wait."""
    (logs := folder / "logs").mkdir()
    for number, job in enumerate(case["jobs"], 1):
        events = grants and grants[job["name"]]
        (logs / f"history-{number}.txt").write_text("".join(history(case, number, job, events)))
    (queues := folder / "yarn.json").write_text(json.dumps(case))
    return logs, queues


def replayed(day, as_it_ran):
    """The day's real mean response time, and that of its replay on the real nodes."""
    case = json.loads(day.read_text())
    with tempfile.TemporaryDirectory() as folder:
        logs, queues = write(case, Path(folder), grants_of(day) if as_it_ran else None)
        values = {} if as_it_ran else {"nodes": case["nodes"]}
        mix = tez2gspn.load(logs, values, replay=True, queues=queues)
    times = tez2gspn.solve(mix, runs=2, max_seconds=600).measures.values()
    return fmean(j["end"] - j["start"] for j in case["jobs"]), fmean(time.mean for time in times)


if __name__ == "__main__":
    for day in DAYS:
        pairs = [replayed(day, as_it_ran) for as_it_ran in (True, False)]
        ran, roomy = (ours / real - 1 for real, ours in pairs)
        print(f"{day.parent.name}/{day.stem}: as it ran {ran:+.1%}, with no waits {roomy:+.1%}")

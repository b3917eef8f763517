"""Builds the history log of a made-up run. Times are seconds from the DAG's start."""

import json

EPOCH = 1_700_000_000_000
SECRET = "planted-secret"


def ms(seconds):
    return EPOCH + round(1000 * seconds)


def entity(id_, kind, event, seconds, **info):
    events = [{"ts": ms(seconds), "eventtype": event}] if event else []
    return {"entity": id_, "entitytype": f"TEZ_{kind}", "events": events, "otherinfo": info}


def attempt(dag, vertex, task, number, start, end, status="SUCCEEDED", **info):
    id_ = f"attempt_1_0001_{dag}_{vertex:02}_{task:06}_{number}"
    started = [entity(id_, "TASK_ATTEMPT_ID", "TASK_ATTEMPT_STARTED", start)] if start else []
    times = {"startTime": ms(start) if start else -1, "endTime": ms(end)}
    return [
        *started,
        entity(
            id_,
            "TASK_ATTEMPT_ID",
            "TASK_ATTEMPT_FINISHED",
            end,
            status=status,
            diagnostics=SECRET,
            **times,
            **info,
        ),
    ]


def run(vertices, edges=(), config=None, dag=1, status="SUCCEEDED", plan=None, tail=0):
    """`vertices` gives each task's (released, start, end); `plan` adds to a vertex's entry."""
    dag_id = f"dag_1_0001_{dag}"
    dag_plan = {
        "dagName": f"select {SECRET}",
        "version": 2,
        "vertices": [
            {"vertexName": v, "userPayloadAsText": SECRET, **(plan or {}).get(v, {})}
            for v in vertices
        ],
        "edges": [
            {"inputVertexName": a, "outputVertexName": b, "dataMovementType": kind}
            for a, b, kind in edges
        ],
    }
    settings = {"password": SECRET, "tez.am.resource.memory.mb": SECRET, **(config or {})}
    yield entity("tez_application_1_0001", "APPLICATION", None, 0, user=SECRET, config=settings)
    yield entity(dag_id, "DAG_ID", "DAG_SUBMITTED", -1, dagPlan=dag_plan)
    yield entity(dag_id, "DAG_ID", "DAG_STARTED", 0)
    last = 0
    for v, (name, tasks) in enumerate(vertices.items()):
        yield entity(
            f"vertex_1_0001_{dag}_{v:02}",
            "VERTEX_ID",
            "VERTEX_INITIALIZED",
            0,
            vertexName=name,
            numTasks=len(tasks),
        )
        for t, (released, start, end) in enumerate(tasks):
            id_ = f"1_0001_{dag}_{v:02}_{t:06}"
            yield entity(
                f"task_{id_}", "TASK_ID", "TASK_STARTED", released, scheduledTime=ms(released)
            )
            if end:
                yield from attempt(dag, v, t, 0, start, end)
                yield entity(
                    f"task_{id_}",
                    "TASK_ID",
                    "TASK_FINISHED",
                    end,
                    successfulAttemptId=f"attempt_{id_}_0",
                )
                last = max(last, end)
    if status:
        yield entity(
            dag_id,
            "DAG_ID",
            "DAG_FINISHED",
            last + tail,
            status=status,
            startTime=ms(0),
            endTime=ms(last + tail),
        )


def simple_history(*records):
    return "".join(json.dumps(r) + "\x01\n" for some in records for r in some).encode()


def timeline(records):
    """One merged object for each entity, by type, with its events newest first."""
    merged = {}
    for record in records:
        one = merged.setdefault(record["entity"], {**record, "events": [], "otherinfo": {}})
        one["events"][:0] = [
            {"timestamp": e["ts"], "eventtype": e["eventtype"], "eventinfo": {}}
            for e in record["events"]
        ]
        one["otherinfo"] |= record["otherinfo"]
    kinds = {}
    for one in merged.values():
        kinds.setdefault(one["entitytype"], []).append(one)
    return kinds

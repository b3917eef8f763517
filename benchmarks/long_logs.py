"""Logs of one vertex with very many tasks, in each format.

The events of one task are encoded once. Each task is then a copy with its own numbers.
"""

import io
import json
import sys
from pathlib import Path

import fastavro

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))

import log_formats
import logbook
from log_formats import varint

SLOTS = 1000
# The numbers of the one task. Each is as wide as any that replaces it.
TASK, CONTAINER, NODE = 7654321, 8765432, 9876543
START, END = 5555.555, 6666.666


def _copies(events, count, encode=None, containers=SLOTS):
    """Each task's events. `encode` gives the bytes of a time in a binary format."""
    stand_ins = {
        b"task": TASK,
        b"container": CONTAINER,
        b"node": NODE,
        b"start": logbook.ms(START),
        b"end": logbook.ms(END),
    }
    templates = [event.replace(b"%", b"%%") for event in events]
    for name, number in stand_ins.items():
        templates = [one.replace(b"%d" % number, b"%%(%b)07d" % name) for one in templates]
        if encode and name in (b"start", b"end"):
            old = encode(number).replace(b"%", b"%%")
            templates = [one.replace(old, b"%%(coded %b)b" % name) for one in templates]
    for task in range(count):
        start = logbook.ms(1 + task // SLOTS * 10)
        end = start + 8000 + task % 7 * 250
        values = {b"task": task, b"container": 2 + task % containers, b"node": task % 50}
        values |= {b"start": start, b"end": end}
        if encode:
            values |= {b"coded start": encode(start), b"coded end": encode(end)}
        for template in templates:
            yield template % values


def _last_end(count):
    return 10.5 + (count - 1) // SLOTS * 10


def _tez(count, bare=False):
    """The records before the tasks, those of the one task, and the DAG's end."""
    *head, _ = logbook.run({"Map": []})
    head[-1]["otherinfo"]["numTasks"] = count
    *_, last = logbook.run({"Map": [(0, 1, _last_end(count))]})
    text = json.dumps([*logbook.run({"Map": [(0, START, END)]})][4:-1])
    task = _, started, finished, _ = json.loads(text.replace("_00_000000", f"_00_{TASK}"))
    if not bare:
        started["relatedEntities"] = [
            {"entity": f"host{NODE}:8041", "entitytype": "nodeId"},
            {"entity": f"container_1_0001_01_{CONTAINER}", "entitytype": "containerId"},
        ]
        names = "CPU_MILLISECONDS", "INPUT_SPLIT_LENGTH_BYTES", "OUTPUT_RECORDS"
        group = {
            "counterGroupName": "org.apache.tez.common.counters.TaskCounter",
            "counters": [{"counterName": name, "counterValue": 7000} for name in names],
        }
        finished["otherinfo"]["counters"] = {"counterGroups": [group]}
    return head, task, last


def simple(count, bare=False):
    head, task, last = _tez(count, bare)
    yield logbook.simple_history(head)
    yield from _copies([logbook.simple_history(task)], count)
    yield logbook.simple_history([last])


def bare_simple(count):
    return simple(count, bare=True)


def yarn_logs(count):
    files = {"history.txt.appattempt_1_0001_000001": b"HISTORY"}
    before, after = log_formats.yarn_logs_of_hadoop_2(files).split(b"HISTORY")
    yield before
    yield from simple(count)
    yield after


def timeline(count):
    head, task, last = _tez(count)
    task[2]["otherinfo"] |= {r["entitytype"]: r["entity"] for r in task[1].pop("relatedEntities")}

    def entities(records):
        merged = logbook.timeline(records).values()
        return ",".join(json.dumps(entity) for some in merged for entity in some).encode()

    yield b'{"entities":[' + entities([*head, last])
    yield from _copies([b"," + entities(task)], count)
    yield b"]}"


def protobuf(count):
    head, task, last = _tez(count)
    yield log_formats.protobuf_history(head)
    events = _copies([*map(log_formats.protobuf_event, task)], count, varint)
    yield from map(log_formats.sequence_record, events)
    yield log_formats.sequence_record(log_formats.protobuf_event(last))


def jhist(count):
    schema, head, task, last = _mapreduce(count)
    yield b"Avro-Json\n" + schema + b"\n" + b"".join(head)
    yield from _copies([b"".join(task)], count, containers=count)
    yield last


def binary_jhist(count):
    schema, head, task, last = _mapreduce(count)
    parsed = fastavro.parse_schema(json.loads(schema))

    def encoded(lines):
        data = io.BytesIO()
        for event in fastavro.json_reader(io.StringIO(b"".join(lines).decode()), parsed):
            fastavro.schemaless_writer(data, parsed, event)
        return data.getvalue()

    yield b"Avro-Binary\n" + schema + b"\n" + encoded(head)
    yield from _copies([encoded(task)], count, lambda time: varint(2 * time), count)
    yield encoded([last])


def _mapreduce(count):
    """The schema, first events, first map and last event of the job that Hadoop wrote."""
    _, schema, *lines = log_formats.JHIST.read_bytes().splitlines()
    changes = {
        '"totalMaps":6,"totalReduces":2': f'"totalMaps":{count},"totalReduces":0',
        "_m_000000": f"_m_{TASK}",
        "_01_000002": f"_01_{CONTAINER}",
        "secret0": f"secret{NODE}",
        logbook.ms(2): logbook.ms(0.5),
        logbook.ms(4): logbook.ms(0.5),
        logbook.ms(6): logbook.ms(START),
        logbook.ms(16): logbook.ms(END),
        logbook.ms(56.1): logbook.ms(_last_end(count)),
    }
    text = b"\n".join(filter(None, lines)).decode()
    for old, new in changes.items():
        text = text.replace(str(old), str(new))
    events = [line.encode() + b"\n" for line in text.splitlines()]
    return schema, events[:3], [one for one in events if b"%d" % TASK in one], events[-1]

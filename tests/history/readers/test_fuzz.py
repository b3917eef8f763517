"""A damaged log gives a model or a clear error, and never lets a secret out.

To fuzz for longer, set TEZ2GSPN_FUZZ to the number of logs of each format.
"""

import bz2
import gzip
import json
import lzma
import os
import random
import re
from contextlib import suppress

import pytest
from log_checks import facts, read, records
from log_formats import (
    BINARY_JHIST,
    JHIST,
    JOB_CONF,
    protobuf_event,
    protobuf_history,
    sequence_file,
    tarred,
    yarn_logs_of_hadoop_2,
    zipped,
)
from logbook import SECRET, simple_history, timeline

from tez2gspn.history.importing import import_jobs
from tez2gspn.support.errors import Problems, Tez2GspnError
from tez2gspn.transforms.from_uml.to_job import Overrides, to_job

LOGS = int(os.environ.get("TEZ2GSPN_FUZZ", "30"))
VALUES = [None, True, 0, -1, 1, 3, 0.5, 2**31, 2**63 - 1, 1e308, "", "x", "9" * 400, "nan", "é"]
VALUES += [[], [[]], [None], {}, {"a": 1}, "KILLED", "ONE_TO_ONE", "Map 1", "container_1_1_9_9"]
BYTES = [b"\0", b"\xff" * 4, b"\x80" * 11, b"\x7f\xff\xff\xff", b"\n", b'"', b"\\", b"[" * 2000]

pytestmark = pytest.mark.slow


def rich_records():
    """With containers, nodes, counters and a change of parallelism."""
    made = records(plan={"Map 1": {"additionalInputs": [{"name": "t", "initializer": "S"}]}})
    for number, record in enumerate(made):
        event = "".join(event["eventtype"] for event in record["events"])
        if event == "TASK_ATTEMPT_STARTED":
            place = {"containerId": f"container_1_0001_01_{number:06}", "nodeId": f"{SECRET}:1"}
            record["otherinfo"] |= place
        elif event == "TASK_ATTEMPT_FINISHED":
            counters = [{"counterName": "INPUT_SPLIT_LENGTH_BYTES", "counterValue": 10**8 + number}]
            group = {"counterGroupName": "x.TaskCounter", "counters": counters}
            record["otherinfo"] |= {
                "counters": {"counterGroups": [group]},
                "allocationTime": record["otherinfo"]["startTime"] - 500,
                "lastDataEvents": {"lastDataEvents": [{"ts": record["otherinfo"]["startTime"]}]},
            }
        elif event == "VERTEX_INITIALIZED":
            record["otherinfo"] |= {
                "servicePlugin": {"taskSchedulerName": "TezYarn"},
                "updatedEdgeManagers": {"Map 1": {"edgeManagerClass": "x.Y"}},
            }
    return made


def in_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        new = rng.choice([rng.randbytes(1), rng.choice(BYTES), data[other : other + 40], b""])
        data = data[:at] + new + data[at + rng.choice([len(new), len(new), 0, 9, len(data)]) :]
    return data


def in_values(tree, rng):
    """JSON that is still well formed, with a few values changed or dropped."""

    def spots(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from spots(node[key])

    for _ in range(rng.choice([1, 1, 2, 4])):
        node, key = rng.choice([*spots(tree)])
        old = node[key]
        if (chance := rng.random()) < 0.15:
            del node[key]
        elif chance < 0.6 and isinstance(old, int):
            node[key] = max(old + rng.choice([-20_000, -1, 1, 20_000, 10**9]), 0)
        elif chance < 0.6 and isinstance(old, str):
            node[key] = re.sub(r"\d+$", str(rng.choice([0, 1, 7, -1, 10**12])), old)
        else:
            node[key] = json.loads(json.dumps(rng.choice(VALUES)))
    return tree


def jhist_values(rng):
    first, schema, *lines = JHIST.read_text(encoding="utf-8").splitlines()
    events = in_values([json.loads(line) for line in lines if line], rng)
    return "\n".join([first, schema, *map(json.dumps, events)]).encode()


def jhist_schema(rng):
    first, schema, rest = BINARY_JHIST.read_bytes().split(b"\n", 2)
    return b"\n".join([first, json.dumps(in_values(json.loads(schema), rng)).encode(), rest])


def binary_events(rng):
    first, schema, rest = BINARY_JHIST.read_bytes().split(b"\n", 2)
    return b"\n".join([first, schema, in_bytes(rest, rng)])


def protobuf_messages(rng):
    """Damage inside the compression, whose checksum would catch it."""
    events = [*map(protobuf_event, rich_records())]
    for at in rng.sample(range(len(events)), 3):
        events[at] = in_bytes(events[at], rng)
    return sequence_file(events)


def packed(pack):
    data = pack(simple_history(rich_records()))
    return lambda rng: in_bytes(data, rng)


DAMAGED = {
    "simple": packed(bytes),
    "simple values": lambda rng: simple_history(in_values(rich_records(), rng)),
    "array": lambda rng: in_bytes(json.dumps(rich_records()).encode(), rng),
    "Timeline values": lambda rng: json.dumps(in_values(timeline(rich_records()), rng)),
    "protobuf": lambda rng: in_bytes(protobuf_history(rich_records()), rng),
    "protobuf messages": protobuf_messages,
    "jhist": lambda rng: in_bytes(JHIST.read_bytes(), rng),
    "jhist values": jhist_values,
    "binary jhist": binary_events,
    "jhist schema": jhist_schema,
    "settings": lambda rng: tarred(
        {"a": BINARY_JHIST.read_bytes(), JOB_CONF.name: in_bytes(JOB_CONF.read_bytes(), rng)}
    ),
    "yarn logs": packed(lambda log: yarn_logs_of_hadoop_2({"a": b"b"}, {"history.txt": log})),
    "gzip": packed(lambda log: gzip.compress(log, mtime=0)),
    "bz2": packed(bz2.compress),
    "xz": packed(lambda log: lzma.compress(log, preset=0)),
    "zip": packed(lambda log: zipped({"a": b"b", "é": log})),
    "tar": packed(lambda log: tarred({"a": b"b", "é": log})[:12_000]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", DAMAGED)
def test_no_damage_gives_a_traceback_or_lets_a_secret_out(save, kind):
    noticed = 0
    for seed in range(LOGS):
        log, problems, models = save(DAMAGED[kind](random.Random(seed)), "log"), Problems(), []
        try:
            jobs = import_jobs([log], (), seed % 2 == 1, problems)
            said = [*problems.warnings, *(warning for job in jobs for warning in job.warnings)]
            models = jobs if seed % 8 < 2 else []
        except Tez2GspnError as error:
            said = error.args
        for job in models:
            to_job(job.model("log"), {}, Overrides())
        assert SECRET not in f"{said} {[job.sketch for job in models]}", seed
        noticed += any(re.search("damaged|truncated|skipped|passed over", text) for text in said)
    assert noticed


@pytest.mark.parametrize("kind", ["protobuf", "gzip", "bz2", "xz", "zip"])
def test_damage_under_a_checksum_changes_no_run_in_silence(save, kind):
    expected = facts(read(save(simple_history(rich_records()), "whole"))[0])
    for seed in range(LOGS):
        with suppress(Tez2GspnError):
            runs, warnings = read(save(DAMAGED[kind](random.Random(seed)), "log"))
            # A file that is cut between two records has a run with no end, which is refused later.
            is_whole = any(run.status for run in runs)
            assert warnings or not is_whole or facts(runs) == expected, seed

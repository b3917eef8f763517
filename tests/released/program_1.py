"""A program written against release 1.0.0. It uses every public name, argument and attribute.

It must keep running as it stands. Its folder holds the files of `papyrus/` and `deadlock.pnml`.
"""

import dataclasses
import math
import pickle
from pathlib import Path

import tez2gspn
from tez2gspn import (
    Job,
    Measure,
    Net,
    Result,
    Tez2GspnError,
    load,
    read,
    solve,
    to_snakes,
    transform,
    write,
)

assert {"Job", "Net", "load", "solve", "to_snakes", "write"} <= set(tez2gspn.__all__)

# A job, and its parts.
job = load(
    path=Path("model.uml"),
    values={"$cores": 5, "parse": "2*1500"},
    params="model.params.toml",
    scenario="Clickstream",
    cv=0,
    with_am=True,
    users=None,
    think=None,
    arrival_rate=None,
)
assert isinstance(job, Job)
assert (job.name, job.cap, job.workload, job.deadline) == ("Clickstream", 12, None, 30)
assert (job.startup.mean, job.warnings, job.is_fixed, job.all_exponential) == (0, (), True, False)
assert (job.variables["cores"], job.variables["parse"]) == (5, 3000)
assert (job.source.file, job.source.line, job.source.element) == ("model.uml", 4, "Clickstream")
assert [v.name for v in job.vertices] == ["Parse", "Codes", "Filter", "Total"]
assert dict(job.depth) == {"Parse": 0, "Codes": 0, "Filter": 1, "Total": 2}
assert [(t.name, t.vertices) for t in job.final_nodes] == [("done", ("Total",))]
assert [t.vertices for t in job.initial_nodes] == [("Parse",), ("Codes",)]
assert {(o.name, o.measure, o.unit, o.host) for o in job.outputs} == {
    ("rate", "throughput", 1, ""),
    ("load", "utilization", 1, "Rack"),
}
(host,) = job.hosts
assert (host.name, host.cores, host.memory, host.launch.mean) == ("Rack", 5, 65536, 0)
assert (host.reserved_cores, host.reserved_memory, host.source.element) == (1, 512, "Rack")
assert (host.free_cores, host.free_memory) == (4, 65024)
total = job.vertex["Total"]
assert (total.tasks, total.time.mean, total.cores, total.memory) == (2, 5, 1, 4096)
assert (total.min_fraction, total.max_fraction, total.source.element) == (1, 1, "Total")
assert (total.host, total.host.cores) == (host, 5)
(edge,) = job.outgoing["Filter"]
assert (edge.producer, edge.consumer, edge.fetch.mean) == ("Filter", "Total", 0)
assert (edge.movement.value, edge.source.file) == ("ScatterGather", "model.uml")
assert (len(job.edges), len(job.inputs["Total"])) == (3, 2)
assert job.inputs_by(total, edge.movement) == job.pacing(total) == [edge]
assert (job.launches_early(total), job.preparation(total)) == (True, [])
assert pickle.loads(pickle.dumps(job)) == job
assert Job(**{f.name: getattr(job, f.name) for f in dataclasses.fields(job) if f.init}) == job
parts = job.name, job.vertices, job.edges, job.hosts, job.initial_nodes, job.final_nodes
assert solve(Job(*parts)).response_time.mean == 10
closed = load("model.uml", {"cores": 2}, users=2, think=60.0)
assert (closed.workload.users, closed.workload.think) == (2, 60)
assert load("model.di", arrival_rate=0.01).workload.rate == 0.01

# Its results.
result = solve(
    subject=job,
    engine="sim",
    precision=0.02,
    runs=None,
    max_seconds=30,
    seed=7,
    threads=1,
    max_states=1000,
)
assert isinstance(result, Result)
time = result.response_time
assert isinstance(time, Measure)
assert (time.mean, time.half_width, time.p50, time.p95, time.p99) == (10, 0, 10, 10, 10)
assert (result.engine, result.warnings, result.queueing_time) == ("sim", (), None)
assert (result.runs >= 1, result.solve_seconds >= 0, result.states) == (True, True, None)
assert math.isclose(result.throughput.mean, 1 / 10)
assert math.isclose(result.outputs["rate"], 1 / 10)
rack = result.hosts["Rack"]
assert 0 < rack.memory.mean < rack.busy.mean <= rack.utilization.mean < 1
last = result.vertices["Total"]
assert (last.tasks, last.end, last.start.half_width) == (2, Measure(mean=10, half_width=0), 0)
assert list(last.phases) == ["waiting", "preparing", "idle", "working"]
assert result.critical_path[-1] == "Total"
assert dataclasses.asdict(time)["mean"] == 10
assert Result("sim", throughput=Measure(2)).throughput.half_width == 0
waves = solve(job, "fluid")
assert waves.bounds[0] <= waves.response_time.mean == 10 <= waves.bounds[1]
assert tuple(waves.remaining["Total"][-1]) == (10, 0)
exact = solve(closed, "exact")
assert exact.states > 1
assert 0 < exact.queueing_time.mean < exact.response_time.mean
assert solve(closed, runs=500).runs >= 500
longer = dataclasses.replace(total, time=dataclasses.replace(total.time, mean=7))
changed = dataclasses.replace(job, vertices=(*job.vertices[:3], longer), deadline=None)
assert solve(changed).response_time.mean == 12

# Its net.
net = transform(job=job, unfold=True)
assert isinstance(net, Net)
assert (net.name, net.warnings, net.source.file) == ("Clickstream", (), "model.uml")
assert net.nodes == (*net.places, *net.transitions)
places = {place.id: place for place in net.places}
work = next(t for t in transform(job).transitions if t.delay and t.group == "Total")
assert (work.delay.mean, work.servers, work.weight, work.priority >= 0) == (5, 0, 1, True)
assert (work.trace.pattern, work.trace.element, work.trace.group) == ("P3", "Total", "Total")
assert work.trace.element_id == total.source.id
assert work.name == f"Total.{work.short_name}"
assert set(work.changes) <= {*work.takes, *work.puts}
assert (dict(work.inhibitors), len(work.position)) == ({}, 2)
measures = net.measures
assert {measures.begin, measures.end} <= {t.id for t in net.transitions}
assert (measures.submit, measures.queue) == (None, None)
assert [(v.name, v.tasks) for v in measures.vertices] == [(v.name, v.tasks) for v in job.vertices]
free = places[measures.hosts[0].free_cores]
assert (free.tokens, free.trace.pattern, len(free.position), bool(free.name)) == (4, "P7", 2, True)
assert solve(net).response_time.mean == 10
assert solve(Net(net.name, net.places, net.transitions, net.measures)).response_time.mean == 10
assert set(solve(net).places) == {place.name for place in net.places}
assert len(solve(net).transitions) == len(net.transitions)
assert {place.name for place in to_snakes(net=net).place()} == set(places)

# Net files.
assert write(net, "net.pnml") == write(net, "net.pnml") == ()
assert read("net.pnml") == read(path=Path("net.pnml"), values={}) == net
plain = transform(load("model.uml"))
for to in ("pnml", "dice", "pipe", "line", "pnpro", "greatspn", "dot"):
    assert isinstance(write(net=plain, path=Path(f"as-{to}"), to=to), tuple)
assert len(read("as-greatspn.net").places) == len(read("as-pnpro").places) == len(plain.places)
dead = solve(read("deadlock.pnml"), "exact").deadlock
assert (dead.probability.mean, dead.time.mean) == (1, 2)

# Errors.
try:
    load("model.uml", {"core": 1, "split": 1})
except Tez2GspnError as error:
    messages, text = error.args, str(error)
assert ["cores" in messages[0], "splits" in messages[1]] == [True, True]
assert text == "\n".join(messages)

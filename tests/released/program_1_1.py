"""A program written against release 1.1.0. It uses every public name, and nothing else.

It must keep running as it stands. Its folder holds `old/` and `logs/`, as `frozen.lay_out` makes
them. Most times in it are fixed, so that its answers can be worked out by hand.
"""

import pickle
from dataclasses import replace
from math import isclose
from pathlib import Path

import numpy as np

import tez2gspn as tez


def near(value, wanted):
    return isclose(value, wanted, rel_tol=0.05)


def shows_a_table(answer):
    return "<table" in answer._repr_html_()


def refusal(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except tez.Tez2GspnError as error:
        return error
    raise AssertionError("this should have been refused")


SIMULATING = {"precision": 0.02, "runs": 200, "max_seconds": "1min", "seed": 7, "threads": 1}
SOLVING = SIMULATING | {"engine": "sim", "max_states": 1000, "unfold": False, "price": 3600}
READING = {"params": "empty.toml", "scenario": "totals", "cv": 0, "with_am": False}
READING |= {"users": None, "think": None, "arrival_rate": None}
ALONE = {"together": False, "queues": None}
Path("empty.toml").touch()

# Times and workloads.
fixed, exponential = tez.Deterministic(mean="20s"), tez.Exponential(mean=20)
gamma, uniform = tez.Gamma(shape=16, mean="20s"), tez.Uniform(low="10s", high="0.5min")
triangular, normal = tez.Triangular(low=10, high=40, mode=10), tez.Normal(centre=20, deviation=2)
for time in fixed, exponential, gamma, uniform, triangular, normal:
    assert isclose(time.mean, 20, rel_tol=1e-6)
assert (gamma.shape, gamma.stages, uniform.low, uniform.high) == (16, 16, 10, 30)
assert (triangular.low, triangular.high, triangular.mode) == (10, 40, 10)
assert (normal.centre, normal.deviation) == (20, 2)
closed, arrivals = tez.Closed(users=2, think="10min"), tez.Open(rate=0.001)
once = tez.Once(start="30s")
assert (closed.users, closed.think, arrivals.rate, once.start) == (2, 600, 0.001, 30)

# A job with every argument.
container = tez.Container(cores=1, memory=512)
assert (container.cores, container.memory, tez.Container.of(1, 512)) == (1, 512, container)
host = tez.Host(
    name="rack",
    cores=4,
    memory=8192,
    launch=tez.Deterministic(2),
    reserved_cores=0,
    reserved_memory=0,
    nodes=2,
    heartbeat=tez.Deterministic(1),
    master_allowance=False,
    pooled_nodes=1,
)
assert (host.total_cores, host.total_memory, host.paid_nodes, host.nodes) == (8, 16384, 2, 2)
assert (host.free_cores, host.free_memory, host.capacity) == (8, 16384, 16384)
assert (host.launch.mean, host.heartbeat.mean, host.pause.mean) == (2, 1, 0.5)
assert (host.slots(container), host.use(container), host.size(container)) == (8, 512, container)
assert (host.shortage(container), tez.Host.named("rack").name) == (None, "rack")
vertex = tez.Vertex(
    name="Reduce",
    tasks=np.int64(2),
    time=uniform,
    host="rack",
    cores=1,
    memory=2048,
    min_fraction=0.5,
    max_fraction=1,
    weights=[1, 3],
    max_concurrency=1,
    release_delay=tez.Deterministic(1),
    failure_probability=0.1,
    failure_time=tez.Deterministic(5),
)
assert (vertex.memory, vertex.slow_start) == (2048, (0.5, 1))
assert (list(vertex.weights), vertex.max_concurrency) == ([1, 3], 1)
assert (vertex.release_delay.mean, vertex.failure_time.mean) == (1, 5)
assert vertex.failure_probability == 0.1
edge = tez.Edge(producer="Map", consumer="Reduce", movement="scatter-gather", fetch=fixed)
assert (edge.movement.value, edge.fetch.mean) == ("ScatterGather", 20)
for spelling, value in ("broadcast", "Broadcast"), ("one-to-one", "OneToOne"):
    assert tez.Edge("Map", "Reduce", spelling).movement.value == value
rich = tez.Job(
    name="rich",
    vertices=[tez.Vertex("Map", 8, gamma), vertex],
    edges=[edge],
    hosts=[host],
    startup=tez.Deterministic(3),
    cap=6,
    workload=closed,
    deadline="5min",
    with_am=True,
    queue="etl",
    notes=["by hand"],
    reuse=True,
    reuse_time=tez.Deterministic(0.1),
    idle_timeout=10,
    close_time=tez.Deterministic(1),
    run_variation=0.04,
    master=container,
    master_start=tez.Deterministic(4),
)
assert (rich.cap, rich.deadline, rich.workload, rich.notes) == (6, 300, closed, ("by hand",))
assert (rich.with_am, rich.queue, rich.hosts[0].reserved_memory) == (True, "etl", 512)
assert rich.vertex["Reduce"].container == tez.Container(1, 2048)
assert pickle.loads(pickle.dumps(rich)) == rich
assert near(tez.solve(rich).response_time.mean, 135.6)
tez.save(rich, "rich.uml")
assert near(tez.solve(tez.load("rich.uml", with_am=True)).response_time.mean, 135.6)
assert tez.Vertex("Map", 1, time=20).time == exponential

# A plain job: two waves of maps, and then one of reducers.
job = tez.Job(
    "totals",
    [
        tez.Vertex("Map", 8, fixed),
        tez.Vertex("Reduce", 2, tez.Deterministic(10), min_fraction=1, max_fraction=1),
    ],
    [tez.Edge("Map", "Reduce")],
    [tez.Host("cluster", cores=2, memory=8192, nodes=2)],
)
result = tez.solve(job, **SOLVING, deadline="1min", html="job.html")
measure = result.response_time
assert (measure.mean, measure.half_width, measure.p95, result.percentile(90)) == (50, 0, 50, 50)
assert (result.on_time.mean, result.critical_path) == (1, ("Map", "Reduce"))
assert isclose(result.cost.mean, 100)
assert isclose(result.hosts["cluster"].utilization.mean, 0.9)
spent = result.elapsed
assert (spent.queueing, spent.startup, spent.waiting, spent.closing) == (0, 0, 0, 0)
assert dict(spent.vertices) == {"Map": 40, "Reduce": 10}
assert (result.warnings, result.notes, result.makespan, len(result.jobs)) == ((), (), None, 0)
assert {"measure": "response_time", "mean": 50, "half_width": 0}.items() <= result.rows()[0].items()
assert shows_a_table(result)
assert tez.solve(job, "fluid").bounds[0] <= 50
assert tez.solve(replace(job, workload=arrivals), runs=200).queueing_time.mean >= 0
assert tez.Result("sim", cost=tez.Measure(mean=1, half_width=0.5)).cost.half_width == 0.5

# Model files.
assert tez.save(job=job, path=Path("totals.uml")) == tez.save(job, "totals.uml", force=True) == ()
loaded = tez.load(path="totals.uml", values={"Map_tasks": 4}, **READING, **ALONE)
assert {"Map_tasks", "Reduce_tasks", "cores", "memory", "nodes"} <= set(loaded.variables)
assert tez.solve(loaded).response_time.mean == 30
assert "Map_tasks = 8" in tez.params(path="totals.uml", scenario="totals", **ALONE)
found = tez.check(path="totals.uml", values={"nodes": 3}, unfold=True, **READING, **ALONE)
assert (bool(found), found.errors, found.warnings) == (True, (), ())

# Errors and warnings.
found = tez.check("old/wordcount.uml", {"cores": 0})
assert not found
message = found.errors[0]
place = message.place
assert (place.file, place.line, place.element) == ("old/wordcount.uml", 46, "cluster")
assert all(part and part in message for part in (message.fault, message.remedy))
error = refusal(tez.load, "old/wordcount.uml", {"cores": 0})
assert (error.args, error.place, error.fault) == (found.errors, place, message.fault)
assert (error.remedy, str(error)) == (message.remedy, "\n".join(found.errors))
assert tez.Tez2GspnError("one", "two").args[1].fault == "two"
assert refusal(tez.save, job, "totals.uml").fault
assert refusal(tez.solve, job, precision=-1).remedy
assert refusal(tez.Vertex, "Map", tasks=0, time=1).fault
assert refusal(replace, job, edges=[tez.Edge("Map", "Absent")]).fault
assert any("slots" in w for w in tez.load("old/tez.uml", {"slots": 4, "nodes": 9}).warnings)

# Sweeps and sizings.
STUDYING = READING | ALONE | SOLVING
sweep = tez.sweep(
    path="totals.uml",
    vary={"nodes": range(1, 3)},
    values={"Reduce_tasks": 1},
    csv="totals.csv",
    resume=False,
    scheduler=None,
    html="sweep.html",
    **STUDYING,
)
table = [(row["nodes"], row["response_time"], row["p95"], row["error"]) for row in sweep.rows()]
assert table == [(1, 90, 90, ""), (2, 50, 50, "")]
assert isclose(sweep.rows()[0]["cost"], 90)
assert (sweep.best, sweep.warnings, "nodes" in str(sweep)) == ({"nodes": 2}, (), True)
assert shows_a_table(sweep)
more = {"nodes": "1:4:x2"}
resumed = tez.sweep(
    "totals.uml", more, {"Reduce_tasks": 1}, csv="totals.csv", resume=True, **STUDYING
)
assert (len(resumed.rows()), resumed.best) == (3, {"nodes": 4})
sizing = tez.size(
    path="totals.uml",
    vary={"nodes": "1:8"},
    values={},
    deadline="40s",
    percentile=95,
    largest=False,
    html="size.html",
    **STUDYING,
)
assert (sizing.values, sizing.result.percentile(95), sizing.warnings) == ({"nodes": 4}, 30, ())
assert all(row["meets"] == (row["nodes"] >= 4) for row in sizing.rows())
assert (shows_a_table(sizing), "nodes" in str(sizing)) == (True, True)
most = tez.size("totals.uml", {"Map_tasks": [4, 8, 12]}, deadline=55, largest=True)
assert most.values == {"Map_tasks": 8}
beyond = tez.size("totals.uml", {"nodes": "1:2"}, deadline=1)
assert (beyond.values, beyond.result, bool(str(beyond))) == (None, None, True)

# Mixes.
queue = tez.Queue(
    name="etl", capacity=50, maximum=50, ordering="fair", jobs=2, job_maximum=50, master_share=0.5
)
assert (queue.capacity, queue.maximum, queue.ordering, queue.jobs) == (50, 50, "fair", 2)
assert (queue.job_maximum, queue.master_share) == (50, 0.5)
wide = replace(job, hosts=[tez.Host("cluster", cores=10)])
mix = tez.Mix(
    jobs={
        "nightly": replace(wide, queue="etl"),
        "urgent": replace(wide, queue="adhoc", workload=once),
    },
    queues=[queue, tez.Queue("adhoc", capacity=50, maximum=50)],
    warnings=(),
)
assert (list(mix.jobs), mix.runs_once, mix.name) == (
    ["nightly", "urgent"],
    True,
    "nightly + urgent",
)
assert (mix.queue_of("nightly").name, mix.classes_in(queue)) == ("etl", ["nightly"])
assert (mix.population("urgent"), mix.copies("urgent"), mix.admitted(queue)) == (1, 1, 1)
assert (mix.master("urgent")[0].name, mix.alone("urgent").workload) == ("cluster", None)
shared = tez.solve(mix, deadline={"urgent": "1min"}, price=1, html="mix.html")
urgent = shared.jobs["urgent"]
assert (urgent.response_time.mean, urgent.percentile(50), urgent.alone.mean) == (50, 50, 30)
assert (urgent.on_time.mean, urgent.queueing_time.mean, shared.makespan.mean) == (1, 0, 80)
assert isclose(urgent.slowdown.mean, 50 / 30)
assert min(urgent.throughput.mean, urgent.utilization.mean, urgent.cost.mean) > 0
assert (urgent.critical_path, urgent.vertices["Map"].tasks) == (("Map", "Reduce"), 8)
assert urgent.elapsed.vertices["Reduce"] == 10
assert 0 < shared.queues["etl"].utilization.mean < 0.5
assert shows_a_table(shared)
YARN = {"together": True, "queues": "old/capacity-scheduler.xml"}
drawn = tez.load(["old/sharing.uml"], {"query.users": 2, "queue.adhoc.ordering": "fifo"}, **YARN)
assert (drawn.jobs["query"].workload.users, drawn.queue_of("query").ordering) == (2, "fifo")
assert drawn.queue_of("load").capacity == 56
assert tez.check(["old/sharing.uml"], **YARN)
assert "[query]" in tez.params(["old/sharing.uml"], **YARN)
assert tez.sweep(["totals.uml"], {"nodes": [3, 5]}, together=True).best == {"nodes": 5}
enough = tez.size(["totals.uml"], {"nodes": "2:6"}, deadline={"totals": 40}, together=True)
assert enough.values == {"nodes": 5}

# Nets.
net = tez.transform(job=job, unfold=False)
assert isinstance(net, tez.Net)
assert tez.write(net=net, path="totals.pnml", to="pnml") == ()
assert tez.read(path="totals.pnml", values=None, params=None, net=None) == net
assert tez.solve(net, deadline=45).on_time.mean == 0
assert len(tez.to_snakes(net=net).place()) == len(net.places)
tez.write(tez.transform(mix), "mix.pnml")
assert tez.solve(tez.read("mix.pnml")).makespan.mean == 80
plain = tez.transform(tez.load("old/wordcount.uml"))
tez.write(plain, "wordcount.pnpro")
assert len(tez.read("wordcount.pnpro").places) == len(plain.places)

# Logs.
steps = []
WATCHED = SIMULATING | {"progress": lambda text, share: steps.append((text, share))}
imported = tez.import_log(
    logs=["logs/before.txt.gz"],
    output="query.uml",
    dag=2,
    name="Query",
    partial=False,
    force=True,
    html="import.html",
    **WATCHED,
)
(model,) = imported.models
assert (model.path, model.job.name, imported.warnings) == (Path("query.uml"), "Query", ())
assert isclose(model.measured, 45.879, abs_tol=1e-3)
assert (model.predicted, model.warnings) == (model.result.response_time.mean, ())
assert near(model.predicted, 45.6)
assert model.record()["measured"] == imported.rows()[0]["measured"] == model.measured
assert shows_a_table(imported)
assert steps
assert tez.solve(tez.load(model.path, {"data": 3}), runs=200).notes
assert len(tez.import_log("logs/before.txt.gz", "models/", runs=50).models) == 2

advice = tez.advise(
    paths="logs/before.txt.gz",
    values={"data": 1},
    dag=2,
    partial=False,
    unfold=False,
    price=0.27,
    html="advice.html",
    **READING | {"scenario": None, "cv": None},
    **WATCHED,
)
change = advice.changes[0]
assert (change.kind, change.set, change.settings) == ("parallelism", {"Reducer_2_tasks": 6}, {})
assert (change.job.vertex["Reducer 2"].tasks, change.objection) == (6, "")
assert all([change.flaw, change.action, change.reason, change.caveat, change.tasks])
assert near(change.seconds, 24.8)
assert change.seconds == change.result.response_time.mean == change.at_worst
assert near(advice.baseline.response_time.mean, advice.measured)
assert (advice.together, advice.warnings) == (None, ())
assert all(rejected.objection for rejected in advice.rejected)
assert advice.answer == advice.record()["answer"] != ""
columns = {"action", "reason", "saving", "set", "settings", "response_time", "node_hours", "cost"}
assert columns <= set(advice.rows()[0])
assert shows_a_table(advice)
finding = tez.advise("old/failures.uml", runs=200).findings[0]
assert all([finding.kind, finding.text, finding.remedy, finding.seconds])
assert (set(finding.vertices), dict(finding.settings)) == ({"Map", "Reduce"}, {})

comparison = tez.compare(
    old="logs/before.txt.gz", new="logs/after.txt.gz", dag=[2, 2], html="compare.html", **WATCHED
)
assert (round(comparison.old, 1), round(comparison.new, 1)) == (45.9, 23.7)
assert (comparison.alike, comparison.settings, comparison.warnings) == (False, {}, ())
cause = comparison.causes[0]
assert (cause.kind, list(cause.vertices), bool(cause.text)) == ("task counts", ["Reducer 2"], True)
assert near(cause.seconds, -22.4)  # -19.4 in 1.1.0; see 1.1/corrections.toml
explained = sum(cause.seconds for cause in comparison.causes)
assert isclose(explained + comparison.unexplained, comparison.difference)
assert comparison.answer == comparison.record()["answer"] != ""
assert {"cause", "seconds", "text"} <= set(comparison.rows()[0])
assert shows_a_table(comparison)

for page in "job", "sweep", "size", "mix", "import", "advice", "compare":
    assert "</html>" in Path(f"{page}.html").read_text("utf-8")

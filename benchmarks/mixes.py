"""Jobs that share a cluster."""

import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import peers
from commands import ROOT, WORD_COUNT, command
from jobs import SMALL
from measuring import table, timed

import tez2gspn
from tez2gspn import Closed, Container, Deterministic, Edge, Gamma, Host, Job, Mix, Queue, Vertex
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.tables import tabulate

HIVE_LOGS = ROOT.parent / "shared" / "hive-logs"


def _long_run(subject, tasks, in_all):
    """One long block, and its tasks. A whole solution would also run warm-ups that it drops."""
    simulator, jobs = Simulator(tabulate(tez2gspn.transform(subject)), Options()), in_all // tasks
    simulator.run(blocks_of([0], 1, 50))
    return partial(simulator.run, blocks_of([1], 1, jobs)), (jobs + 1) * tasks


def admitted():
    drawn = tez2gspn.load(ROOT / "samples" / "hive-join.uml", with_am=True)
    host = replace(drawn.cluster.hosts[0], cores=128, memory=None)
    rows = []
    for reuse in (False, True):
        job = replace(drawn, hosts=[host], reuse=reuse)
        users, tasks = replace(job, workload=Closed(16, 1)), sum(v.tasks for v in job.vertices)
        subjects = {"alone": job} | {
            ordering: Mix([users], [Queue("default", ordering=ordering, jobs=16)])
            for ordering in ("fifo", "fair")
        }
        runs = {name: _long_run(one, tasks, 3_000_000) for name, one in subjects.items()}
        seconds = timed({name: call for name, (call, _) in runs.items()})
        alone, *shared = (seconds[name][0] / count * 1e9 for name, (_, count) in runs.items())
        ratios = (f"{cost / alone:.2f}" for cost in shared)
        rows.append(("on" if reuse else "off", f"{alone:.0f}", *ratios))
    headings = "Reuse", "Alone, ns", "Times that under `fifo`", "Under `fair`"
    table("The cost of a task with 16 jobs admitted", headings, rows)


def users():
    if not shutil.which("dagsim.sh"):
        return
    job = replace(SMALL.job(), workload=Closed(16, 1))
    mix = Mix([replace(job, hosts=[Host("cluster", 32)])], [Queue("default", jobs=16)])
    ours, count = _long_run(mix, SMALL.tasks, 10_000_000)
    results = timed({"ours": ours, "dagSim": partial(peers.dagsim, SMALL, 2_000_000, users=16)})
    our_rate, its_rate = count / results["ours"][0], results["dagSim"][1][0] / results["dagSim"][0]
    table(
        "Sixteen users of the small case",
        ("Million tasks a CPU second", "dagSim's", "Times dagSim"),
        [(f"{our_rate / 1e6:.2f}", f"{its_rate / 1e6:.2f}", f"{our_rate / its_rate:.2f}")],
    )


def hive_users():
    if not HIVE_LOGS.exists():
        return
    with tempfile.TemporaryDirectory() as folder:
        models, settings = [], ["nodes=16", "node_memory=24576", "container_memory=4096"]
        for query, count in (("q12", 7), ("q50", 7), ("q85", 6)):
            models.append(Path(folder, f"{query}.uml"))
            tez2gspn.import_log(min(HIVE_LOGS.rglob(f"{query}-*")), models[-1], runs=24)
            settings += f"{query}.users={count}", f"{query}.think=60"
        calls = {"start-up": command(WORD_COUNT, "--no-pnml")}
        for ordering in ("fifo", "fair"):
            queue = "queue.default.jobs=20", f"queue.default.ordering={ordering}"
            options = (f"--set={setting}" for setting in (*settings, *queue))
            calls[ordering] = command(*models, "--together", "--no-pnml", *options)
        (start, _), *solved = timed(calls, time.perf_counter).values()
    table(
        "Twenty users of three imported Hive queries, solved to 1 %",
        ("Ordering", "Seconds", "Times the word counter's whole command"),
        [
            (name, f"{s:.1f}", f"{s / start:.1f}")
            for name, (s, _) in zip(("fifo", "fair"), solved, strict=True)
        ],
    )


def _query(number):
    """One of 100 unlike queries, of 26 to 149 tasks."""
    maps, spread = 20 + number, Gamma(16, 10 + number % 7 * 3)
    vertices = [
        Vertex("Map", maps, spread, memory=2048),
        Vertex("Join", maps // 4, spread, memory=2048),
        Vertex("Total", 1, Gamma(16, 5), memory=2048),
    ]
    host = Host("cluster", 16, 32768, Gamma(16, 2), nodes=200, heartbeat=Deterministic(1))
    return Job(
        f"q{number}",
        vertices,
        [Edge("Map", "Join"), Edge("Join", "Total")],
        [host],
        workload=Closed(3, 240),
        queue=f"team{number % 10}",
        master=Container(1, 2048),
        master_start=Gamma(16, 5),
        reuse=True,
    )


def _ten_queues():
    prefix, names = "yarn.scheduler.capacity.root", [f"team{n}" for n in range(10)]
    yield f"{prefix}.queues={','.join(names)}"
    for number, name in enumerate(names):
        yield f"{prefix}.{name}.capacity=10"
        yield f"{prefix}.{name}.ordering-policy={'fair' if number % 2 else 'fifo'}"


def large_cluster():
    with tempfile.TemporaryDirectory() as folder:
        models = [Path(folder, f"q{number}.uml") for number in range(100)]
        for number, model in enumerate(models):
            tez2gspn.save(_query(number), model)
        (queues := Path(folder, "queues.txt")).write_text("\n".join(_ten_queues()))
        options = "--together", "--queues", queues, "--precision", 0.02, "--no-pnml"
        calls = {"start-up": command(WORD_COUNT, "--no-pnml"), "mix": command(*models, *options)}
        (start, _), (seconds, peak) = timed(calls, time.perf_counter).values()
    table(
        "100 classes with 300 users in 10 queues on 200 nodes, solved to 2 %",
        ("Seconds", "Times the word counter's whole command", "Peak memory, MB"),
        [(f"{seconds:.1f}", f"{seconds / start:.1f}", f"{peak:.0f}")],
    )

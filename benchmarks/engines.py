"""The engines beside their peers."""

import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import peers
from jobs import LARGE, SMALL, Stages
from measuring import table, timed

import tez2gspn
from tez2gspn.metamodels.distributions import Deterministic, Exponential
from tez2gspn.metamodels.net import Place, Transition
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options


def simulators():
    rows = []
    for work in (SMALL, LARGE):
        calls = {
            name: partial(run, work, tasks) for name, (run, tasks) in peers.simulators().items()
        }
        varied, shape = ", `--cv 0.25` and slow start", {"cv": 0.25, "slow_start": True}
        calls[f"tez2gspn{varied}"] = partial(peers.ours, work, 10_000_000, **shape)
        if "GSPNSIM" in calls:
            calls[f"GSPNSIM{varied}"] = partial(peers.gspnsim_on_our_net, work, 1_000_000, **shape)
        for run in (peers.ours, peers.bare_loop):
            run(work, 1)  # compile
        results = timed(calls, repeats=9, pick=min)
        rates = {name: tasks / seconds for name, (seconds, (tasks, _)) in results.items()}
        for name, (_, (_, answer)) in results.items():
            ratio = f"{rates[name] / rates['GSPNSIM']:.2f}" if "GSPNSIM" in rates else "not found"
            exact = "" if name.endswith(varied) else f"{work.exact:.2f}"
            rows.append(
                (work.name, name, f"{rates[name] / 1e6:.2f}", ratio, f"{answer:.2f}", exact)
            )
    headings = (
        "Case",
        "Simulator",
        "Million tasks a CPU second",
        "Times GSPNSIM",
        "Job time",
        "Exact",
    )
    table("Simulation on one thread", headings, rows)


def threads():
    rows = []
    for work in (SMALL, LARGE):
        peers.ours(work, 1)
        calls = {n: partial(peers.ours, work, 30_000_000, threads=n) for n in (1, 2)}
        (one, first), (two, second) = timed(calls, time.perf_counter, repeats=5).values()
        rows.append((work.name, f"{one / two:.2f}", "yes" if first == second else "NO"))
    table("Two threads", ("Case", "Times one thread", "Same numbers"), rows)


def scaling():
    def vertices(count):
        return Stages("", 16, ((200, 10),) * count)

    def cores(count):
        return Stages("", count, ((10 * count, 10),) * 3)

    rows = []
    for label, small, large, shape in (
        ("10 to 1,000 vertices in a chain", vertices(10), vertices(1000), {}),
        ("10 to 1,000 vertices side by side", vertices(10), vertices(1000), {"parallel": True}),
        ("10 to 10,000 cores", cores(10), cores(10_000), {}),
    ):
        for times, more in (
            ("exponential", {}),
            ("`--cv 0.25`, slow start", {"cv": 0.25, "slow_start": True}),
        ):
            costs = []
            for work in (small, large):
                job, runs = work.job(**shape, **more), 8_000_000 // work.tasks
                seconds = min(
                    tez2gspn.solve(job, runs=runs, threads=1).solve_seconds for _ in range(3)
                )
                costs.append(seconds / (runs * work.tasks) * 1e9)
            rows.append(
                (label, times, *(f"{cost:.0f}" for cost in costs), f"{costs[1] / costs[0]:.2f}")
            )
    table(
        "The cost of a task as the net grows",
        ("From", "Times", "Small, ns", "Large, ns", "Ratio"),
        rows,
    )


def preemption():
    job = Stages("", 4000, ((40_000, 10),) * 3).job(cv=0.25)
    switch = Place("on", "on", 1), Place("off", "off")

    def net(delay):
        plain = tez2gspn.transform(job)
        moves = (
            Transition("expire", "expire", delay, takes={"on": 1}, puts={"off": 1}),
            Transition("cancel", "cancel", Exponential(5.0), takes={"on": 1}, puts={"off": 1}),
            Transition("renew", "renew", Exponential(1.0), takes={"off": 1}, puts={"on": 1}),
        )
        return replace(plain, places=plain.places + switch, transitions=plain.transitions + moves)

    calls = {
        delay: partial(tez2gspn.solve, net(delay), runs=48, threads=1)
        for delay in (Exponential(5.0), Deterministic(5.0))
    }
    memoryless, fixed = (seconds / 48 / 120_000 * 1e9 for seconds, _ in timed(calls).values())
    table(
        "The cost of a task on 4,000 slots, beside a transition that can lose its enabling",
        ("It is exponential, ns", "It has a fixed time, ns", "Ratio"),
        [(f"{memoryless:.0f}", f"{fixed:.0f}", f"{fixed / memoryless:.2f}")],
    )


def exact():
    rows = []
    for label, job in (
        ("small", SMALL.job()),
        ("large", LARGE.job()),
        ("4 stages of 25,000 tasks", Stages("long", 120, ((25_000, 10),) * 4).job()),
        (
            "2 branches of 600 on 600 cores",
            Stages("fork", 600, ((600, 10), (600, 5))).job(parallel=True),
        ),
        (
            "3 branches of 120 on 80 cores",
            Stages("wide", 80, ((120, 10), (120, 5), (120, 2))).job(parallel=True),
        ),
    ):
        tez2gspn.solve(SMALL.job(), "exact")
        means = Options(percentiles=False)  # Storm is asked for the mean alone too
        calls = {"ours": lambda job=job, means=means: solve(Problem(job), "exact", means)}
        if find_spec("stormpy"):
            calls["Storm"] = partial(peers.storm, tez2gspn.transform(job))
        (seconds, result), *storm = timed(calls).values()
        row = [label, f"{result.states:,}", f"{result.response_time.mean:.5f}", f"{seconds:.3f}"]
        for theirs, (states, answer) in storm:
            difference = abs(answer / result.response_time.mean - 1)
            row += [f"{states:,}", f"{theirs:.2f}", f"{theirs / seconds:.1f}", f"{difference:.0e}"]
        rows.append(row)
    headings = (
        "Net",
        "States",
        "Job time",
        "CPU s",
        "Storm's states",
        "Storm's CPU s",
        "Times as fast",
        "Relative difference",
    )
    table("The exact engine", headings[: len(rows[0])], rows)


def fluid():
    rows = []
    for count in (2, 5, 20):
        work = Stages("", 1000, tuple((1_000_000, 10 + n) for n in range(count)))
        job = work.job(cv=0, slow_start=True)
        calls = {engine: partial(tez2gspn.solve, job, engine) for engine in ("fluid", "sim")}
        (waves, first), (tasks, second) = timed(calls).values()
        same = (
            "yes" if abs(first.response_time.mean / second.response_time.mean - 1) < 1e-9 else "NO"
        )
        rows.append((count, f"{waves * 1e3:.1f}", f"{tasks / waves:.0f}", same))
    headings = "Vertices", "ms", "Times as fast as `sim --cv 0`", "Same time"
    table("The fluid engine: a million tasks a vertex on 1,000 cores", headings, rows)

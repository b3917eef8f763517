"""Each simulator runs about so many tasks, and returns how many it ran and its mean job time."""

import random
import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numba
import numpy as np

import tez2gspn


def ours(work, tasks, threads=1, **shape):
    result = tez2gspn.solve(work.job(**shape), runs=max(tasks // work.tasks, 1), threads=threads)
    return result.runs * work.tasks, result.response_time.mean


def _gspnsim(net, tasks):
    """Each transition's throughput, and how many firings were made."""
    with tempfile.TemporaryDirectory() as folder:
        tez2gspn.write(net, Path(folder, "net"), "greatspn")
        # At most ten long batches; the log says how many firings they came to.
        batch = tasks // 5
        flags = f"-f 1000 -t 100 -m {batch} -M {batch + 1} -X 10 -a 1 -c 95 -s 1".split()
        log = subprocess.run(
            ["GSPNSIM", "net", *flags], cwd=folder, capture_output=True, text=True, check=True
        ).stdout
        rates = re.findall(r"Thru_(\w+) = (\S+)", Path(folder, "net.sta").read_text())
    firings = int(re.findall(r"Time required for (\d+) events", log)[-1])
    return {name: float(rate) for name, rate in rates}, firings


def gspnsim(work, tasks):
    rates, firings = _gspnsim(work.lean_net(), tasks)
    jobs = firings / (2 * work.tasks + len(work.stages))
    return jobs * work.tasks, work.tasks / sum(rates[f"run{n}"] for n in range(len(work.stages)))


def gspnsim_on_our_net(work, tasks, **shape):
    rates, firings = _gspnsim(work.job(**shape), tasks)
    per_second = sum(rates[f"S{n}_work"] for n in range(len(work.stages)))
    return firings * per_second / sum(rates.values()), work.tasks / per_second


def dagsim(work, tasks, users=1):
    def names(*numbers):
        return ", ".join(f'"S{n}"' for n in numbers if 0 <= n < len(work.stages))

    jobs = tasks // work.tasks
    stages = ",\n".join(
        f'{{name = "S{n}", tasks = {count},'
        f' distr = {{type = "exp", params = {{rate = {1 / mean}}}}},'
        f" pre = {{{names(n - 1)}}}, post = {{{names(n + 1)}}}}}"
        for n, (count, mean) in enumerate(work.stages)
    )
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as model:
        model.write(
            f"Stages = {{{stages}}};\nNodes = {work.cores};\nUsers = {users};\nmaxJobs = {jobs};\n"
            'UThinkTimeDistr = {type = "exp", params = {rate = 1}};\nconfIntCoeff = 1.96;\n'
        )
        model.flush()
        out = subprocess.run(["dagsim.sh", model.name], capture_output=True, text=True, check=True)
    return jobs * work.tasks, float(out.stdout.split()[2])


def simpy_workers(work, tasks):
    """A process for each core, which is the faster of the two usual ways to write it."""
    import simpy

    clock, rng, jobs = simpy.Environment(), random.Random(1), max(tasks // work.tasks, 1)

    def core(left, mean):
        while left:
            left.pop()
            yield clock.timeout(rng.expovariate(1 / mean))

    def driver():
        for count, mean in work.stages * jobs:
            left = [None] * count
            yield clock.all_of([clock.process(core(left, mean)) for _ in range(work.cores)])

    clock.run(clock.process(driver()))
    return jobs * work.tasks, clock.now / jobs


@numba.njit
def _schedule(counts, means, cores, jobs):
    np.random.seed(1)
    free, total = np.zeros(cores + 1), 0.0  # a heap of the times at which the cores come free
    for _ in range(jobs):
        for stage in range(len(counts)):
            free[:cores], free[cores] = 0.0, np.inf
            for _ in range(counts[stage]):
                end, at, child = free[0] + np.random.exponential(means[stage]), 0, 1
                while child < cores:
                    child += free[child + 1] < free[child]
                    if free[child] >= end:
                        break
                    free[at], at, child = free[child], child, 2 * child + 1
                free[at] = end
            total += free[:cores].max()
    return total / jobs


def bare_loop(work, tasks):
    """No net and no statistics: the ceiling."""
    counts, means = zip(*work.stages, strict=True)
    jobs = max(tasks // work.tasks, 1)
    return jobs * work.tasks, _schedule(np.array(counts), np.array(means, float), work.cores, jobs)


def simulators():
    """Those that are installed, each with the tasks that keep it busy for about a second."""
    found = {"tez2gspn": (ours, 15_000_000)}
    if shutil.which("GSPNSIM"):
        found["GSPNSIM"] = gspnsim, 3_000_000
    if shutil.which("dagsim.sh"):
        found["dagSim"] = dagsim, 1_000_000
    if find_spec("simpy"):
        found["SimPy"] = simpy_workers, 200_000
    return found | {"bare loop": (bare_loop, 15_000_000)}


def storm(net):
    """The states of Storm's model, and its mean time of one job, from a PNPRO file."""
    import stormpy
    import stormpy.gspn

    with tempfile.TemporaryDirectory() as folder:
        tez2gspn.write(net, path := Path(folder, "net.pnpro"), "pnpro")
        jani, _ = stormpy.gspn.build_jani_model(stormpy.gspn.load_gspn_file(str(path)))
    query = stormpy.parse_properties("Tmin=? [F job_done=1]", jani)
    model = stormpy.build_model(jani, query)
    answer = stormpy.model_checking(model, query[0], only_initial_states=True)
    return model.nr_states, answer[model.initial_states[0]].value

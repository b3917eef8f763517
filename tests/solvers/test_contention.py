"""Tasks that slow one another, against closed forms and a task-by-task simulation."""

import random
import statistics
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from capacity_scheduler import Scheduler, random_mix
from drawing import apply, draw, fixed, job_of, vertex
from reference import Simulation, on_real_cluster, random_dag, with_contention
from support import assert_covers, net_of, step

import tez2gspn
from tez2gspn import Job, Tez2GspnError, solve
from tez2gspn.metamodels import contention
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host, Queue
from tez2gspn.metamodels.distributions import Deterministic, Exponential, Gamma, Uniform
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import INFINITE, Slowdown
from tez2gspn.metamodels.workload import Closed, Once, Open
from tez2gspn.questions.sizing.floor import floor
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.timeline import typical_run

TEN = Deterministic(10)


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


def contended_dag(seed, weights=True, **sizes):
    rng = random.Random(seed)
    return with_contention(on_real_cluster(random_dag(rng, **sizes), rng, weights), rng)


def job_on(physical_cores, *vertices, slots=64, **more):
    return Job("j", vertices, hosts=[Host("h", slots, physical_cores=physical_cores)], **more)


def drawn(physical_cores, **tags):
    cluster = apply("Tez:YarnCluster", "h0", {"nodes": 2, "physicalCores": physical_cores})
    return draw({"a": vertex(8, fixed(10), **tags)}, applied=cluster)


@pytest.mark.parametrize("share", [0.01, 0.3, 0.9])
@pytest.mark.parametrize(("tasks", "cores"), [(3, 1), (8, 4), (5, 2.5), (1, 0.5), (300, 64)])
def test_the_factor_is_that_of_the_machine_repair_chain(tasks, cores, share):
    computed = np.minimum(np.arange(tasks + 1), cores) / share
    rates = np.diag(computed[1:], -1) + np.diag(np.arange(tasks, 0, -1) / (1 - share), 1)
    balance = (rates - np.diag(rates.sum(axis=1))).T
    balance[0] = 1
    rounds = np.linalg.solve(balance, np.eye(tasks + 1)[0]) @ computed
    assert contention.factor(tasks, cores, share) == pytest.approx(tasks / rounds, rel=1e-9)


@pytest.mark.parametrize("share", [0.05, 0.7, 1])
def test_a_curve_is_the_law_at_every_load_with_few_points(share):
    host = Host("h", 500, nodes=3, physical_cores=6.5)
    v = Vertex("a", 1, 1, host=host, cpu_share=share, crowding=(1, 1.3, 1.2))
    points, loads = contention.curve(v, 1500), range(1, 1501)
    law = [contention.slowdown(v, load / 3) for load in loads]
    assert np.interp(loads, *zip(*points, strict=True)) == pytest.approx(law, rel=1e-9)
    assert len(points) < 250


@pytest.mark.parametrize(("tasks", "seconds"), [(3, 10), (4, 10), (6, 15), (64, 160), (130, 330)])
def test_tasks_that_only_compute_share_the_cores(tasks, seconds):
    job = job_on(4, Vertex("a", tasks, TEN))
    assert solve(job).response_time.mean == pytest.approx(seconds)
    assert floor(job) <= seconds


def test_a_task_speeds_up_when_its_neighbour_ends():
    job = job_on(1, Vertex("short", 1, Deterministic(2)), Vertex("long", 1, TEN))
    ends = {name: found.end.mean for name, found in solve(job).vertices.items()}
    assert ends == pytest.approx({"short": 4, "long": 12})
    timeline = typical_run(tez2gspn.transform(job), Options())
    assert timeline.times[-1] == pytest.approx(12)
    assert timeline.tasks["short"]["working"].mean() == pytest.approx(4 / 12)


def test_a_task_that_is_not_slowed_still_slows_others():
    job = job_on(1, Vertex("waits", 1, TEN, cpu_share=0), Vertex("computes", 1, TEN))
    ends = {name: found.end.mean for name, found in solve(job).vertices.items()}
    assert ends == pytest.approx({"waits": 10, "computes": 15})


@pytest.mark.parametrize("time", [Exponential(2), Gamma(3, 2), Uniform(1, 3)])
def test_one_core_takes_the_sum_of_all_work_whatever_its_times(time):
    job = job_on(1, Vertex("a", 5, time, failure_probability=0.2), slots=3)
    assert_covers(solve(job).response_time, 5 * 2 / 0.8)
    if not isinstance(time, Uniform):
        assert solve(job, "exact").response_time.mean == pytest.approx(5 * 2 / 0.8)


@pytest.mark.parametrize("cv", [1, 0.5])
@pytest.mark.parametrize("seed", seeds(4, 40))
def test_the_exact_engine_agrees_with_the_simulator(seed, cv):
    rng = random.Random(seed)
    dag = with_contention(random_dag(rng, most_vertices=2, most_tasks=3), rng)
    for host in dag.hosts:
        host.physical_cores = Fraction(1, 2)
    job = job_of(dag.xml(), cv=cv)
    assert_covers(solve(job).response_time, solve(job, "exact").response_time.mean)


@pytest.mark.parametrize("seed", seeds(60, 600))
def test_the_net_does_what_a_task_by_task_simulation_does(seed):
    dag = contended_dag(seed)
    result, reference = solve(job_of(dag.xml())), Simulation(dag)
    assert result.response_time.mean == pytest.approx(float(reference.now), rel=1e-9)
    for name, found in result.vertices.items():
        assert found.end.mean == pytest.approx(float(reference.end[name]), rel=1e-9, abs=1e-9)
        working = float(reference.seconds[name, "working"]) / found.tasks
        assert found.phases["working"].mean == pytest.approx(working, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_pnml_holds_the_whole_net(seed, tmp_path):
    net = tez2gspn.transform(job_of(contended_dag(seed).xml()))
    tez2gspn.write(net, tmp_path / "a.pnml")
    assert tez2gspn.read(tmp_path / "a.pnml") == net


@pytest.mark.parametrize("seed", seeds(2, 12))
def test_attempts_that_fail_are_slowed_and_slow_others(seed):
    rng, dag = random.Random(seed), contended_dag(seed, most_vertices=2, most_tasks=4)
    dag.variation = Fraction(seed % 2, 4)
    for v in dag.vertices:
        v.failure, v.failure_time = Fraction(3, 10), rng.choice([None, 1])
        v.host.physical_cores = Fraction(1, 2)
    times = [float(Simulation(dag, rng=rng).now) for _ in range(300)]
    found = solve(job_of(dag.xml()), runs=20_000).response_time
    slack = 4 * statistics.stdev(times) / len(times) ** 0.5 + 2 * found.half_width
    assert found.mean == pytest.approx(statistics.mean(times), abs=slack)


@pytest.mark.parametrize("seed", seeds(15, 200))
def test_a_mix_does_what_a_task_by_task_scheduler_does(seed):
    rng = random.Random(seed)
    classes = random_mix(rng, hosts=1 + (seed % 6 == 0))
    for c in classes:
        with_contention(c.dag, rng)
    jobs = {
        c.name: replace(
            job_of(c.dag.xml(), with_am=True), workload=Once(float(c.start)), queue=c.queue.name
        )
        for c in classes
    }
    queues = [Queue(**vars(queue)) for queue in dict.fromkeys(c.queue for c in classes)]
    times = Scheduler(classes).times
    for name, found in solve(Mix(jobs, queues)).jobs.items():
        assert found.response_time.mean == pytest.approx(float(*times[name]))


def test_each_job_of_a_mix_goes_by_its_own_physical_cores():
    jobs = {"one": job_on(1, Vertex("a", 1, TEN)), "two": job_on(2, Vertex("a", 1, TEN))}
    times = {name: found.response_time.mean for name, found in solve(Mix(jobs)).jobs.items()}
    assert times == pytest.approx({"one": 15, "two": 10})


def sharing_one_core(workload):
    job = job_on(1, Vertex("a", 1, Deterministic(1)), workload=workload)
    return Mix({"j": job}, [Queue("default", jobs=24)])


def test_arrivals_on_one_core_are_a_processor_sharing_queue():
    assert_covers(solve(sharing_one_core(Open(0.5))).jobs["j"].response_time, 1 / (1 - 0.5))


def test_arrivals_that_only_free_containers_could_carry_are_refused():
    with pytest.raises(Tez2GspnError, match="arrive"):
        solve(sharing_one_core(Open(1.5)))


def test_a_rare_meeting_of_jobs_widens_the_interval_of_the_time_at_work():
    (found,) = solve(sharing_one_core(Closed(2, 1e5)), runs=100).jobs.values()
    assert found.vertices["a"].phases["working"].half_width > 1e-3


def test_a_slowed_timer_can_lose_its_enabling():
    """Of two timers that each need 1 s at half speed, one is stopped after 1 s."""
    slowdown = Slowdown("load", ((1, 1.0), (2, 2.0)), 2.0)
    net = net_of(
        {"working": 2, "armed": 1},
        step("work", "working", delay=Deterministic(1), servers=INFINITE, slowdown=slowdown),
        step("kill", "working armed", delay=Deterministic(1)),
    )
    net = replace(net, places=(replace(net.places[0], load="load"), *net.places[1:]))
    assert solve(net).deadlock.time.mean == pytest.approx(1.5)


@pytest.mark.parametrize(
    "limit", [{"tasks": 4}, {"max_concurrency": 4}, {"cores": 16}, {"cpu_share": 0}]
)
def test_a_load_that_slows_nothing_leaves_the_net_as_it_was(limit):
    v = replace(Vertex("a", 100, TEN), **limit)
    assert tez2gspn.transform(job_on(4, v)) == tez2gspn.transform(job_on(None, v))
    assert job_on(4, v).is_fixed


@pytest.mark.parametrize("seed", seeds(30, 300))
def test_the_bounds_hold_the_fluid_engine_and_the_simulator(seed):
    job = job_of(contended_dag(seed, weights=False).xml())
    fluid, truth = solve(job, "fluid"), solve(job).response_time.mean
    low, high = fluid.bounds
    assert low - 1e-9 <= fluid.response_time.mean <= high + 1e-9
    assert max(low, floor(job)) - 1e-9 <= truth <= high + 1e-9
    assert not job.is_fixed or fluid.response_time.mean == pytest.approx(truth)


def test_the_fluid_engine_takes_every_wave_to_be_full_and_says_so():
    job = job_on(2, Vertex("a", 10, TEN), slots=8)
    result = solve(job, "fluid")
    assert (result.response_time.mean, solve(job).response_time.mean) == pytest.approx((80, 50))
    assert (job.irregularities, job.is_fixed) == (["physicalCores"], False)
    (warning,) = result.warnings
    assert "slows a as in a full wave" in warning


@pytest.mark.parametrize("to", ["pnpro", "greatspn", "pipe", "line", "dice"])
def test_other_formats_get_the_times_of_a_full_wave_and_say_so(to, tmp_path):
    net = tez2gspn.transform(job_on(2, Vertex("a", 10, 3), slots=8))
    path = tmp_path / {"pnpro": "a.pnpro", "greatspn": "a.net"}.get(to, "a.xml")
    (warning,) = tez2gspn.write(net, path, to)
    assert "contention of a full wave" in warning
    assert [t.delay.mean for t in tez2gspn.read(path).transitions if t.delay] == pytest.approx([12])


def test_the_tags_are_read_and_saved(tmp_path):
    job = job_of(drawn(1.5, cpuShare=0.5, crowding="{1, 1.25}"))
    tez2gspn.save(job, tmp_path / "a.uml")
    for (v,) in (job.vertices, tez2gspn.load(tmp_path / "a.uml").vertices):
        assert (v.host.physical_cores, v.cpu_share, v.crowding) == (1.5, 0.5, (1, 1.25))
    assert solve(job_of(drawn(2, crowding="{1, 1.25}"))).response_time.mean == pytest.approx(25)


def test_pooled_nodes_share_the_load():
    host = Host("h", 8, pooled_nodes=2, physical_cores=2)
    job = Job("j", [Vertex("a", 8, TEN)], hosts=[host])
    assert solve(job).response_time.mean == pytest.approx(20)


@pytest.mark.parametrize(
    ("cores", "tags", "fault"),
    [
        (-1, {}, "physicalCores"),
        ("1/100000", {}, "physical.?[cC]ores"),
        (2, {"cpuShare": 1.5}, "cpuShare.*out of range"),
        (2, {"cpuShare": -0.1}, "cpuShare"),
        (2, {"crowding": "{1, 0.5}"}, "crowding has the factor 0.5"),
        (2, {"crowding": "{1, 0}"}, "crowding"),
    ],
)
def test_a_wrong_tag_is_refused_by_name(cores, tags, fault):
    with pytest.raises(Tez2GspnError, match=fault):
        job_of(drawn(cores, **tags))

"""Several jobs under YARN's queues, against closed forms and a task-by-task simulation."""

import random
import statistics
from dataclasses import replace

import pytest
from capacity_scheduler import Scheduler, random_mix, with_users
from drawing import draw, fixed, job_of, vertex
from mixing import assert_as_scheduled, erlang_c, machine_repair, mix_of, one_task
from reference import on_real_cluster, random_dag
from support import assert_covers

import tez2gspn
from tez2gspn import Job, Tez2GspnError, solve
from tez2gspn.metamodels.application import Edge, Vertex
from tez2gspn.metamodels.cluster import Host, Queue
from tez2gspn.metamodels.distributions import Deterministic
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.timeline import typical_run


@pytest.mark.parametrize("seed", range(120))
def test_the_net_does_what_a_task_by_task_scheduler_does(seed):
    classes = random_mix(random.Random(seed), hosts=1 + (seed % 6 == 0), real=seed % 3 > 0)
    assert_as_scheduled(classes)


@pytest.mark.parametrize("seed", range(60))
def test_so_it_does_with_named_users_parents_and_limits_on_masters(seed):
    rng = random.Random(seed)
    classes = with_users(random_mix(rng, real=seed % 2, most=6), rng)
    for queue in (c.queue for c in classes if c.queue.capacity < 30):
        queue.user_limit_factor = queue.user_limit_factor and 2  # a master must fit
    assert_as_scheduled(classes)


@pytest.mark.parametrize("seed", range(25))
def test_with_users_it_never_deadlocks_nor_passes_a_maximum(seed):
    rng = random.Random(seed)
    classes = random_mix(rng)[:2]
    for c in classes:
        c.users, c.think, c.dag.idle_timeout = rng.randint(1, 3), rng.choice([1, 20]), seed % 2
        c.queue.capacity, c.queue.jobs = 10 + 10 * len(c.queue.ordering), min(c.queue.jobs, 3)
    mix = mix_of(classes)
    net = tez2gspn.transform(mix)
    assert solve(net, runs=100).runs >= 100
    timeline = typical_run(net, Options(seed=seed))
    for queue in mix.in_use:
        held = timeline.rewards["queues", queue.name, "utilization"]
        assert 0 < held.max() <= queue.maximum / 100 + 1e-9


@pytest.mark.parametrize("ordering", ["fifo", "fair"])
@pytest.mark.slow
def test_with_users_it_agrees_with_the_scheduler_on_average(ordering):
    rng = random.Random(3)
    first, second = classes = random_mix(rng)[:2]
    second.queue = first.queue = replace(first.queue, ordering=ordering, jobs=2, maximum=50)
    for c in classes:
        c.users, c.think, c.dag.vertices = 2, 5, [v for v in c.dag.vertices if not v.inputs][:1]
        c.dag.vertices[0].time += 1
    runs = [Scheduler(classes, 150, rng) for _ in range(6)]
    for name, found in solve(mix_of(classes)).jobs.items():
        means = [statistics.mean(map(float, run.times[name][10:])) for run in runs]
        slack = 4 * statistics.stdev(means) / len(means) ** 0.5 + found.response_time.half_width
        assert found.response_time.mean == pytest.approx(statistics.mean(means), abs=slack)


@pytest.mark.parametrize("seed", range(60))
def test_one_class_with_a_limit_of_one_job_is_the_single_job_with_its_master(seed):
    rng = random.Random(seed)
    dag = on_real_cluster(random_dag(rng), rng)
    for host in dag.hosts:
        host.cores, host.memory, host.heartbeat = host.cores + 1, host.memory and host.memory + 1, 0
    job = job_of(dag.xml(), with_am=True)
    together = solve(Mix({"a": job}, [Queue("default", jobs=1)])).jobs["a"]
    assert together.response_time.mean == pytest.approx(solve(job).response_time.mean)


@pytest.mark.parametrize("ordering", ["fifo", "fair"])
@pytest.mark.parametrize("jobs", [1, 3, 6])
def test_alike_classes_get_equal_times(ordering, jobs):
    vertices = [Vertex("map", 12, 3), Vertex("reduce", 4, 2, min_fraction=0, max_fraction=0)]
    host = Host("h", 12, heartbeat=Deterministic(0.1))
    job = Job("q", vertices, [Edge("map", "reduce")], [host], workload=Closed(3, 5), reuse=True)
    result = solve(Mix({"a": job, "b": job}, [Queue("default", ordering=ordering, jobs=jobs)]))
    a, b = (found.response_time for found in result.jobs.values())
    assert a.mean == pytest.approx(b.mean, abs=1.5 * (a.half_width + b.half_width))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workload", "truth"), [(Open(2.1), erlang_c(2.1, 3)), (Closed(8, 2), machine_repair(8, 2, 3))]
)
def test_intervals_cover_the_closed_forms(workload, truth):
    net = tez2gspn.transform(Mix([one_task(workload)], [Queue("default", jobs=3)]))
    found = [
        solve(net, seed=seed, precision=0.05, threads=1).jobs["a"].response_time
        for seed in range(300)
    ]
    assert 0.92 <= statistics.mean(abs(m.mean - truth) <= m.half_width for m in found) <= 0.98


def test_the_exact_engine_solves_a_small_mix():
    classes = {"a": one_task(Closed(3, 2)), "b": one_task(Closed(2, 2))}
    result = solve(Mix(classes, [Queue("default", jobs=2, ordering="fair")]), "exact")
    for found in result.jobs.values():
        assert found.response_time.mean == pytest.approx(machine_repair(5, 2, 2))
        assert found.queueing_time.mean == pytest.approx(machine_repair(5, 2, 2) - 1)


def test_two_open_classes_in_one_line_are_one_queue_of_their_joint_rate():
    classes = {"a": one_task(Open(1.2)), "b": one_task(Open(0.4))}
    for found in solve(Mix(classes, [Queue("default", jobs=2)]), precision=0.02).jobs.values():
        assert_covers(found.response_time, erlang_c(1.6, 2))


def test_more_users_than_the_line_holds_still_get_their_share():
    classes = {"a": one_task(Closed(120, 1)), "b": one_task(Closed(60, 1))}
    for found in solve(Mix(classes, [Queue("default", jobs=2)]), precision=0.05).jobs.values():
        assert found.response_time.mean == pytest.approx(machine_repair(180, 1, 2), rel=0.03)


@pytest.mark.parametrize("rates", [(2.0,), (2.5,), (1, 1.1), (0.1, 5)])
def test_arrivals_that_the_cluster_cannot_carry_are_an_error(rates):
    classes = {f"c{n}": one_task(Open(rate), Deterministic(1)) for n, rate in enumerate(rates)}
    with pytest.raises(Tez2GspnError, match="queue grows without end"):
        solve(Mix(classes, [Queue("default", jobs=2)]))


def one_server(*rates):
    """With masters on a host of their own, many jobs are admitted, and wait for one core."""
    hosts = [Host("masters", 400), Host("h", 1)]
    jobs = (Job("a", [Vertex("v", 1, 1, "h")], hosts=hosts, workload=Open(rate)) for rate in rates)
    return Mix({f"c{n}": job for n, job in enumerate(jobs)}, [Queue("default", jobs=12)])


def test_an_overload_does_not_hide_among_the_jobs_that_are_admitted():
    with pytest.raises(Tez2GspnError, match="their queue"):
        solve(one_server(0.35, 0.35, 0.36))


@pytest.mark.slow
def test_open_classes_near_the_capacity_are_warmed_up_for_long_enough():
    for found in solve(one_server(0.475, 0.475), runs=200_000).jobs.values():
        assert_covers(found.response_time, 20)


def test_its_pnml_gives_the_same_numbers(tmp_path):
    classes = random_mix(random.Random(5))
    for c in classes:
        c.users, c.think = 1, 30
    mix = mix_of(classes)
    tez2gspn.write(net := tez2gspn.transform(mix), tmp_path / "mix.pnml")
    assert (again := tez2gspn.read(tmp_path / "mix.pnml")) == net
    solved = solve(mix, precision=0.1).jobs
    assert solve(again, precision=0.1).jobs == {
        name: replace(found, alone=None, slowdown=None) for name, found in solved.items()
    }


def test_the_default_limit_is_what_a_tenth_of_the_maximum_holds_of_masters():
    def limit(cores, **settings):
        return Mix([one_task(Closed(500), cores=cores)], [Queue("default", **settings)]).copies("a")

    assert [limit(5), limit(79), limit(80, maximum=50), limit(1000)] == [1, 7, 4, 100]


@pytest.mark.parametrize(
    ("jobs", "queues", "fault"),
    [
        ({"a": one_task(None), "b": one_task(Open(1))}, [], "submitted once"),
        (
            {"a": one_task(None), "b": one_task(None, cores=8)},
            [],
            "8 cores in b, but 100 cores in a",
        ),
        ({"a": one_task(None)}, [Queue("x", 60), Queue("default", 50)], "come to 110 %"),
        ({"a": one_task(Closed(4), cores=4)}, [Queue("default", jobs=4)], "beside 4 masters"),
        ({"a": one_task(None, cores=10)}, [Queue("default", maximum=15)], "queue's maximum"),
        ({"a": one_task(None)}, [Queue("default", parent="p")], "its parent p is no queue"),
        ({"a": one_task(None)}, [Queue("x", parent="default"), Queue("default")], "takes no job"),
        ({"a": one_task(None)}, [Queue("default", parent="default")], "takes no job"),
        ({"a": one_task(None)}, [Queue("p", 30), Queue("default", 60, parent="p")], "have 60 %"),
        ({"a": Job("a", [Vertex("v", 1, 1)])}, [], "no host to share"),
    ],
)
def test_a_mix_that_cannot_run_is_refused(jobs, queues, fault):
    with pytest.raises(Tez2GspnError, match=fault):
        Mix(jobs, queues)


def test_a_job_that_was_loaded_without_its_master_has_it_in_a_mix():
    def loaded(time):
        scenario = {"amStartTime": fixed(time), "amVirtualCores": 3}
        return job_of(draw({"A": vertex(2, fixed(10))}, scenario=scenario))

    assert solve(loaded(4)).response_time.mean == 10
    assert solve(Mix([loaded(4)])).makespan.mean == 24
    with pytest.raises(Tez2GspnError, match="load it with with_am=True"):
        Mix([loaded("$unset")])


def test_the_fluid_engine_refuses_a_mix():
    with pytest.raises(Tez2GspnError, match="not a mix"):
        solve(Mix([one_task(None)]), "fluid")


def test_a_small_class_is_not_starved_beyond_the_line():
    """In one line, each of the 150 users has one turn in 140 + 10 * 3 s."""
    classes = {"a": one_task(Closed(140, 1)), "b": one_task(Closed(10, 1), 3)}
    for found in solve(Mix(classes, [Queue("default", jobs=1)]), precision=0.02).jobs.values():
        assert found.response_time.mean == pytest.approx(169, rel=0.03)


@pytest.mark.slow
def test_arrivals_beyond_the_line_all_wait_as_pollaczek_and_khinchine_say():
    classes = {"a": one_task(Open(0.3)), "b": one_task(Open(0.01), 30)}
    wait = (0.3 * 2 * 1**2 + 0.01 * 2 * 30**2) / (2 * (1 - 0.6))
    for found in solve(Mix(classes, [Queue("default", jobs=1)]), runs=1_000_000).jobs.values():
        assert_covers(found.queueing_time, wait)


def test_an_overload_names_the_limit_on_jobs():
    with pytest.raises(Tez2GspnError, match=r"raising queue\.default\.jobs from 2"):
        solve(Mix([one_task(Open(3))], [Queue("default", jobs=2)]))


def test_settings_of_a_queue_that_no_class_is_in_are_told_of():
    job = one_task(Closed(3, 1))
    (warning,) = Mix([job], [Queue("root.etl", jobs=3)]).warnings
    assert "no job uses root.etl" in warning
    assert not Mix([job], [Queue("others", capacity=40)]).warnings

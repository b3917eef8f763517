"""Rules of real clusters that generated jobs seldom meet, each in a case that is worked by hand."""

from dataclasses import replace

import pytest
from drawing import apply, draw, fixed, job_of, vertex
from support import assert_covers

from tez2gspn import (
    Closed,
    Container,
    Deterministic,
    Edge,
    Host,
    Job,
    Mix,
    Once,
    Queue,
    Tez2GspnError,
    Vertex,
    solve,
    transform,
)
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.tables import tabulate

TEN = Deterministic(10)
AT_ONCE = {"min_fraction": 0, "max_fraction": 0}


def job(tasks, host, **more):
    return Job("job", [Vertex("v", tasks, TEN)], hosts=[host], **more)


def times(mix, **options):
    return {name: job.response_time.mean for name, job in solve(mix, **options).jobs.items()}


def test_run_variation_scales_neither_heartbeat_nor_idle_timeout():
    host = Host("h", 4, heartbeat=Deterministic(1))
    varied = job(4, host, reuse=True, run_variation=0.5, master_start=1)
    for subject in (varied, Mix([varied])):
        timed = [t for t in transform(subject).transitions if t.delay]
        assert {t.short_name for t in timed if not t.delay_factor} == {"pause", "expire"}


def test_each_job_of_a_mix_draws_its_own_variation():
    varied = job(1, Host("h", 4), run_variation=1)
    result = solve(Mix({"a": varied, "b": varied}, [Queue("default", jobs=2)]))
    assert_covers(result.makespan, 15)  # the later of two exponential times


def test_a_failed_attempt_takes_its_own_time_and_loses_its_container():
    failing = Vertex("v", 1, TEN, failure_probability=0.5, failure_time=Deterministic(1))
    host = Host("h", 1, launch=Deterministic(100))
    assert_covers(solve(Job("job", [failing], hosts=[host], reuse=True)).response_time, 211)


def test_the_masters_grant_makes_the_host_pause():
    assert (
        solve(job(1, Host("h", 2, heartbeat=Deterministic(3)), with_am=True)).response_time.mean
        == 13
    )


def test_a_pause_ends_with_the_round_of_a_mix():
    slow = Job(
        "a", [Vertex("v", 1, Deterministic(1))], hosts=[Host("h", 2, heartbeat=Deterministic(5))]
    )
    net = transform(Mix([slow]))
    rounds = Simulator(tabulate(net), Options()).run(blocks_of([0], 0, 3)).times["time"]
    assert rounds.tolist() == [6, 6, 6]


def test_a_number_of_slots_keeps_the_pace_of_the_nodes():
    cluster = apply("Tez:YarnCluster", "h0", {"nodes": 4, "heartbeat": fixed(2), "slots": 3})
    model = job_of(draw({"v": vertex(4, fixed(10))}, hosts=8, applied=cluster))
    result = solve(model)
    assert (result.response_time.mean, model.hosts[0].total_cores) == (20, 3)
    assert result.vertices["v"].phases["waiting"].mean == pytest.approx((0.5 + 1 + 10) / 4)


def test_a_spare_is_kept_for_a_ready_task_that_only_the_cap_holds_back():
    small, large = Vertex("small", 1, Deterministic(1)), Vertex("large", 2, TEN, cores=2)
    hosts = [Host("h", 3)]
    model = Job("job", [small, large], hosts=hosts, cap=1, reuse=True, idle_timeout=1e9)
    assert solve(model).hosts["h"].utilization.mean == pytest.approx((1 + 20 * 3) / 21 / 3)


def test_heartbeats_that_differ_are_averaged():
    a, b = (job(1, Host("h", 8, heartbeat=Deterministic(beat))) for beat in (1, 3))
    assert Mix({"a": a, "b": b}).hosts["h"].heartbeat == Deterministic(2)


def test_queues_with_no_capacity_share_what_the_others_leave():
    jobs = {name: job(1, Host("h", 8), queue=name) for name in "abc"}
    mix = Mix(jobs, [Queue("a", 40), Queue("unused", 10)])
    assert [queue.capacity for queue in mix.in_use] == [40, 25, 25]


def early_job(hosts, **more):
    vertices = [
        Vertex("first", 1, Deterministic(1), hosts[0]),
        Vertex("second", 3, TEN, hosts[0], min_fraction=1),
        Vertex("last", 2, TEN, hosts[-1], **AT_ONCE),
    ]
    return Job("job", vertices, [Edge("first", "second"), Edge("second", "last")], hosts, **more)


def test_of_two_jobs_that_would_evict_at_one_instant_the_older_goes_first():
    def slow_first(seconds, start):
        base = early_job([Host("h", 8, heartbeat=Deterministic(1))], workload=Once(start))
        first, *rest = base.application.vertices
        return replace(base, vertices=[replace(first, time=Deterministic(seconds)), *rest])

    # Both first vertices end at 20 s, with the host full of idle tasks.
    mix = Mix({"young": slow_first(14, 4), "old": slow_first(19, 0)}, [Queue("default", jobs=2)])
    net = transform(mix)
    tables = tabulate(net)
    log = Simulator(tables, Options()).run(blocks_of([0], 0, 1), log=1000).log
    evictions = [
        t.id for t in (tables.order[n] for n in log["transition"]) if t.short_name == "evict"
    ]
    assert evictions[0].startswith("old")


def test_a_cap_over_two_hosts_is_served_as_it_is_for_a_single_job():
    """When b is ready, h has offered room for d. Still the idle task of d is evicted, and not c."""
    vertices = [
        Vertex("a", 2, Deterministic(1), "g"),
        Vertex("b", 3, TEN, "g", min_fraction=1),
        Vertex("c", 1, TEN, "g", **AT_ONCE),
        Vertex("d", 5, TEN, "h", **AT_ONCE),
    ]
    edges = [Edge("a", "b"), Edge("b", "c", fetch=Deterministic(0.5)), Edge("c", "d")]
    capped = Job("job", vertices, edges, [Host("g", 9), Host("h", 9)], cap=4, with_am=True)
    assert times(Mix([capped])) == {"job": solve(capped).response_time.mean} == {"job": 41}


def test_jobs_whose_idle_tasks_fill_each_others_hosts_do_not_block_each_other():
    """At 1 s each job needs the host that the other's idle tasks have filled."""
    hosts = [Host("masters", 20), Host("g", 3), Host("h", 3)]

    def crossing(first, last):
        vertices = [
            Vertex("first", 1, Deterministic(1), "masters"),
            Vertex("second", 3, TEN, first, min_fraction=1),
            Vertex("last", 3, TEN, last, **AT_ONCE),
        ]
        return Job("job", vertices, [Edge("first", "second"), Edge("second", "last")], hosts)

    mix = Mix({"a": crossing("g", "h"), "b": crossing("h", "g")})
    assert (times(mix), mix.warnings) == ({"a": 41, "b": 21}, ())


def test_a_mix_warns_of_unequal_tasks():
    h, queues = Host("h", 8), [Queue("default", jobs=2)]
    wide = Job("b", [Vertex("v", 1, TEN, cores=2)], hosts=[h])
    assert ["differ in size" in warning for warning in Mix([job(1, h), wide], queues).warnings] == [
        True
    ]


def test_no_job_passes_those_that_wait_beyond_the_line():
    classes = {
        "a": job(1, Host("h", 8), workload=Closed(150)),
        "b": job(1, Host("h", 8), workload=Closed(50)),
    }
    found = times(Mix(classes, [Queue("default", jobs=1)]), precision=0.05)
    assert found == pytest.approx({"a": 2000, "b": 2000}, rel=0.05)


def test_a_share_of_the_cluster_counts_unequal_hosts_by_their_cores():
    model = Job("job", [Vertex("v", 10, TEN, "large")], hosts=[Host("small", 2), Host("large", 98)])
    assert solve(Mix([model])).queues["default"].utilization.mean == pytest.approx(0.11)


def test_a_host_that_a_class_does_not_use_is_no_fault():
    model = Job("job", [Vertex("v", 1, TEN, "g")], hosts=[Host("g", 2), Host("h", 2)], reuse=True)
    assert times(Mix([model])) == {"job": 10}


def test_masters_that_leave_memory_but_no_cores_are_refused():
    def with_master(cores, memory):
        return job(1, Host("h", 8, 16384), workload=Closed(2), master=Container(cores, memory))

    with pytest.raises(Tez2GspnError, match="no room in the host h beside 2 masters"):
        Mix({"a": with_master(1, 2048), "b": with_master(4, 1024)}, [Queue("default", jobs=2)])


def test_masters_that_leave_memory_but_no_node_are_refused():
    def on(nodes):
        task, host = Vertex("v", 1, TEN, memory=4608), Host("h", 8, 8192, nodes=nodes)
        own = Job("job", [task], hosts=[host], workload=Closed(2), master=Container(1, 5120))
        return Mix([own], [Queue("default", jobs=2)])

    assert times(on(3)) == {"job": pytest.approx(20)}
    with pytest.raises(Tez2GspnError, match="no room in the host h beside 2 masters"):
        on(2)


def test_a_misspelt_queue_gets_a_warning():
    (warning,) = Mix([job(1, Host("h", 8), queue="etl")], [Queue("ETL", maximum=30)]).warnings
    assert "no job uses ETL" in warning


@pytest.mark.slow
def test_a_rare_class_has_the_interval_of_its_own_few_jobs():
    seldom = Vertex("v", 1, TEN, failure_probability=5e-4)
    rare = Job("rare", [seldom], hosts=[Host("h", 99)], workload=Closed(1, 1e4))
    mix = Mix([rare, job(1, Host("h", 99), workload=Closed(2, 1))], [Queue("default", jobs=3)])
    assert_covers(solve(mix).jobs["rare"].response_time, 10 / (1 - 5e-4))

"""YARN's finer rules: against its own scheduler's answers, and by hand."""

import random
from dataclasses import replace
from statistics import fmean

import pytest
from capacity_scheduler import random_mix, with_users
from drawing import apply, draw, fixed, vertex
from mixing import assert_as_scheduled, erlang_c, machine_repair, mix_of, one_task
from scheduler import compare
from support import ROOT, assert_covers

import tez2gspn
from tez2gspn import (
    Closed,
    Container,
    Deterministic,
    Edge,
    Host,
    Job,
    Mix,
    Once,
    Open,
    Preemption,
    Queue,
    Scheduling,
    Tez2GspnError,
    Vertex,
    solve,
    transform,
)
from tez2gspn.transforms.to_net.patterns import p19_level, p20_age


@pytest.mark.parametrize(
    "case",
    ["plain-9", "factor-5", "oneuser-6", "userpercent-2", "masters-9", "apache-7", "ambari-7"],
)
def test_a_case_of_each_family_is_as_in_yarn(case):
    assert fmean(time.error for time in compare.times_of(compare.CASES / f"{case}.json")) < 0.035


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "most"), [(compare.CASES, 0.035), (compare.UNSEEN, 0.05)])
def test_the_mean_error_over_all_cases(folder, most):
    paths = [path for path in folder.glob("*.json") if not path.name.startswith("day")]
    assert len(paths) == 63
    assert fmean(time.error for path in paths for time in compare.times_of(path)) < most


def job(tasks, seconds, start=0, cores=10, weights=(), size=1, **more):
    vertex = Vertex("v", tasks, Deterministic(seconds), cores=size, weights=weights)
    return Job("job", [vertex], hosts=[Host("h", cores)], **{"workload": Once(start)} | more)


def times(jobs, queues=(), **scheduling):
    found = solve(Mix(jobs, queues, scheduling=Scheduling(**scheduling))).jobs
    return {name: pytest.approx(each.response_time.mean) for name, each in found.items()}


def test_a_large_request_that_is_first_keeps_small_ones_from_its_room():
    """One core is free at 1 s, and two more at 10 s. With no reservation, `small` takes the one."""
    jobs = {"long": job(2, 10, cores=6), "large": job(1, 5, 1, 6, size=3), "small": job(1, 5, 2, 6)}
    queues = [Queue("default", jobs=3)]
    assert times(jobs, queues) == {"long": 10, "large": 14, "small": 13}
    assert times(jobs, queues, reservations=False)["small"] == 5


def test_room_is_granted_half_a_heartbeat_after_it_came_free():
    slow = replace(job(2, 10), hosts=[Host("h", 2, heartbeat=Deterministic(2))])
    assert (times([slow]), times([slow], heartbeat_lag=False)) == ({"job": 23}, {"job": 22})


def test_a_job_holds_its_master_and_its_spares_after_its_end():
    def first(**more):
        return job(2, 10, cores=4, hold_time=Deterministic(5), idle_timeout=1e12, **more)

    second, queues = job(2, 10, 10, cores=4), [Queue("default", jobs=2)]
    assert times({"a": first(), "b": second}, queues) == {"a": 10, "b": 10}
    assert times({"a": first(reuse=True), "b": second}, queues) == {"a": 10, "b": 15}
    assert times({"a": first(), "b": second}, [Queue("default", jobs=1)])["b"] == 15


HALVES = [Queue("a", 50), Queue("b", 50)]
AT_ONCE = Preemption(interval=2, wait=9, per_round=1, termination_factor=1)


def borrowed(**more):
    """At 5 s, `b` wants a master and four tasks of a cluster that `a` has filled."""
    return {"a": job(9, 100, queue="a", **more), "b": job(4, 20, 5, queue="b")}


def test_preemption_kills_what_is_owed_after_its_wait():
    """A task dies for the master at 15 s, and four at 26 s. The last of them starts at 55 s."""
    assert times(borrowed(), HALVES, preemption=AT_ONCE) == {"a": 146, "b": 41}
    assert times(borrowed(), HALVES)["b"] == 115


def test_a_protected_queue_or_one_in_its_dead_zone_loses_nothing():
    protected = [Queue("a", 50, preemptable=False), Queue("b", 50)]
    assert times(borrowed(), protected, preemption=AT_ONCE)["b"] == 115
    assert times(borrowed(), HALVES, preemption=replace(AT_ONCE, dead_zone=1))["b"] == 115


def test_a_container_that_is_larger_than_a_round_is_never_killed():
    assert times(borrowed(), HALVES, preemption=replace(AT_ONCE, per_round=0.09))["b"] == 115


def test_a_killed_task_is_the_newest_and_gets_its_weight_back(tmp_path):
    """The task of 500 s starts last, so it dies first, and is the last to start again."""
    mix = Mix(borrowed(weights=(1,) * 8 + (10,)), HALVES, scheduling=Scheduling(AT_ONCE))
    tez2gspn.write(transform(mix), tmp_path / "mix.pnml")
    kept = ROOT / "tests" / "released" / "version-3-preemption.pnml"
    for net in map(tez2gspn.read, (tmp_path / "mix.pnml", kept)):
        found = solve(net, runs=200).jobs["a"].response_time
        assert (found.mean, found.half_width) == (pytest.approx(546), 0)


def test_masters_that_fill_the_cluster_are_named():
    jobs = {name: job(1, 10, cores=2, master_start=1) for name in "ab"}
    with pytest.raises(Tez2GspnError, match=r"masters took all the room.*maximum-am-resource"):
        solve(Mix(jobs, [Queue("default", master_share=1)]))


def test_a_user_at_the_limit_on_masters_holds_up_no_other():
    """Ann may have 2 masters of the 10, so her jobs form an M/M/2 queue. Bob never waits."""
    jobs = {
        "a": one_task(Open(1.0), user="ann"),
        "b": one_task(Open(0.4), user="ann"),
        "c": one_task(Closed(2, 1), user="bob"),
    }
    found = solve(Mix(jobs, [Queue("default", 20, user_limit_factor=1)]), precision=0.03).jobs
    for name in "ab":
        assert_covers(found[name].response_time, erlang_c(1.4, 2))
    assert found["c"].queueing_time.mean == 0


def recurring(seed):
    rng = random.Random(seed)
    classes = with_users(random_mix(rng), rng)
    for c in classes:
        c.users, c.think, c.hold = 2, rng.choice([1, 20]), 0
        c.queue.user_limit_factor = c.queue.user_limit_factor and 2 + 8 * (c.queue.capacity < 30)
        c.queue.master_share = min(c.queue.master_share, 0.2)
    mix = mix_of(classes)
    return Mix(mix.jobs, mix.queues, scheduling=Scheduling(AT_ONCE, minimum_allocation=1))


@pytest.mark.parametrize("seed", range(0, 48, 3))
def test_ranks_give_the_order_that_positions_give_under_every_rule(seed, monkeypatch):
    by_positions = solve(transform(mix := recurring(seed)), runs=100).jobs
    monkeypatch.setattr(p20_age, "MOST_POSITIONS", 0)
    for name, found in solve(transform(mix), runs=100).jobs.items():
        assert found.response_time.mean == pytest.approx(by_positions[name].response_time.mean)


@pytest.mark.parametrize("seed", range(0, 48, 3))
def test_levels_that_are_followed_in_groups_give_the_same_order(seed, monkeypatch):
    monkeypatch.setattr(p19_level, "_FEW", 0)
    rng = random.Random(seed)
    classes = random_mix(rng, real=False, most=8)
    for c in classes:
        c.queue.ordering, c.queue.minimum_user_limit, c.queue.jobs = "fair", 10 + 90 * (seed % 2), 2
    assert_as_scheduled(classes)


def chain(workload, **more):
    vertices = [Vertex("map", 20, 10), Vertex("reduce", 4, 10)]
    hosts = [Host("h", 64, 65536, nodes=100)]
    return Job("job", vertices, [Edge("map", "reduce")], hosts, workload=workload, **more)


@pytest.mark.parametrize("ordering", ["fifo", "fair"])
@pytest.mark.parametrize(
    "classes",
    [
        lambda n: {"a": chain(Closed(n))},
        lambda n: {f"c{k}": chain(Closed(2, 30), user="hive") for k in range(n // 2)},
        lambda n: {f"c{k}": chain(Once(k), master=Container(1, 2048)) for k in range(n)},
    ],
    ids=["users", "classes", "once"],
)
@pytest.mark.slow
def test_ten_times_the_jobs_give_at_most_twenty_times_the_transitions(classes, ordering):
    queues = [Queue("default", ordering=ordering, user_limit_factor=0.02)]
    few, many = (transform(Mix(classes(n), queues, scheduling=Scheduling())) for n in (12, 120))
    assert len(many.transitions) <= 20 * len(few.transitions)


def crowded():
    """Alone a job takes 1 s, but on the one core all 60 users wait for each other."""
    hosts = [Host("masters", 1000), Host("h", 1)]
    return Job("a", [Vertex("v", 1, 1, "h")], hosts=hosts, workload=Closed(60, 30))


def test_a_net_gets_more_copies_where_its_load_needs_them():
    found = solve(Mix([crowded()]), precision=0.03)
    assert_covers(found.jobs["a"].response_time, machine_repair(60, 30, 1))
    assert (found.jobs["a"].queueing_time.mean < 0.1, found.warnings, found.measures) == (
        True,
        (),
        {},
    )


def test_a_net_that_cannot_grow_says_that_it_has_too_few():
    (warning,) = solve(transform(Mix([crowded()])), precision=0.1).warnings
    assert "too few copies of a" in warning


@pytest.mark.slow
def test_the_net_that_is_written_is_the_one_that_grew(cli):
    tez2gspn.save(crowded(), "a.uml")
    solved = cli("a.uml", "--together", "--precision", 0.05, "-o", "a.pnml", "--json").record
    again = cli("solve", "a.pnml", "--precision", 0.05, "--json").record
    assert again["jobs"]["a"]["response_time"] == solved["jobs"]["a"]["response_time"]


def under_files(cli, save, settings, *more, site=""):
    """One task of 4 GB and 10 s beside a master of 1 GB, on two nodes of 8 GB."""
    hosts = {"c": {"resMult": 8, "memSize": 8192}}
    tags = {"scenario": {"queue": "a"}, "applied": apply("Tez:YarnCluster", "h0", {"nodes": 2})}
    model = draw({"M": vertex(1, fixed(10), memory=4096)}, {}, hosts, **tags)
    lines = "".join(f"yarn.scheduler.capacity.root.{line}\n" for line in settings.split())
    files = "--queues", save(lines + site, "queues.txt")
    return cli(save(model), "--together", "--no-pnml", "--runs", 400, *files, *more)


NESTED = "queues=p,b p.capacity=50 b.capacity=50 p.queues=a p.a.capacity=100"


@pytest.mark.parametrize(
    ("settings", "more", "said"),
    [
        (f"{NESTED} p.maximum-capacity=50", ("--set", "M.memory=7.5GB"), "of its parent root.p"),
        (NESTED, ("--set", "queue.a.capacity=40"), "whole cluster, of which it had 50 %"),
        (
            "queues=a,b a.capacity=25 b.capacity=75 a.maximum-am-resource-percent=0.25",
            ("--set", "user=hive", "--arrival-rate", 0.5),
            "raising queue.a.user-limit-factor",
        ),
        (
            "queues=a a.capacity=100 a.maximum-am-resource-percent=0.7",
            ("--set", "Job.amMemory=5GB", "--users", 2),
            "masters may take every node",
        ),
    ],
)
def test_a_message_names_the_limit_that_binds(cli, save, settings, more, said):
    assert said in under_files(cli, save, settings, *more).err


@pytest.mark.parametrize(("least", "is_told"), [(1024, False), (2048, True)])
def test_containers_that_yarn_would_round_up_are_told_of(cli, save, least, is_told):
    site = f"yarn.scheduler.minimum-allocation-mb={least}"
    outcome = under_files(cli, save, NESTED, site=site)
    assert (outcome.status, "round containers of 1,024 MB up" in outcome.err) == (0, is_told)

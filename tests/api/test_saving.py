"""A job that is built in Python, saved and loaded is the same job."""

import random
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from lxml import etree
from support import ROOT

import tez2gspn as tez


def random_time(rng, optional=False):
    low, high = sorted(rng.uniform(0.1, 50) for _ in range(2))
    times = [low, "1.5min", tez.Deterministic(low / 1e4), tez.Gamma(high, low)]
    times += [tez.Uniform(low, high), tez.Triangular(low, high, low), tez.Normal(high, low)]
    return rng.choice(times + [0] * (7 * optional))


def random_job(seed):
    rng = random.Random(seed)

    def maybe(value):
        return rng.choice([None, value])

    hosts = [
        tez.Host(
            name,
            rng.randint(4, 16),
            maybe(rng.choice([8192, 16384.5])),
            random_time(rng, optional=True),
            nodes=maybe(rng.randint(1, 5)),
            heartbeat=random_time(rng, optional=True),
            master_allowance=rng.random() < 0.3,
        )
        for name in ["rack <1>", "rack_1"][: rng.randint(0, 2)]
    ]
    names = rng.sample(["Map 1", "Map_1", "a&b", "$x", "Größe", "final", "9"], rng.randint(2, 7))
    vertices = [
        tez.Vertex(
            name,
            rng.choice([3, 3, 3, 40]),
            random_time(rng),
            hosts[number % len(hosts)].name if hosts else "",
            rng.randint(1, 2) if hosts else 1,
            rng.choice([1024, 1536]),
            maybe(rng.choice([0, 0.1, Fraction(1, 3)])),
            maybe(rng.choice([0.5, 1])),
            weights=[rng.uniform(0.2, 3) for _ in range(rng.choice([0, 4]))],
            max_concurrency=maybe(2),
            release_delay=random_time(rng, optional=True),
            failure_probability=rng.choice([0, rng.random() / 2]),
            failure_time=maybe(random_time(rng, optional=True)),
        )
        for number, name in enumerate(names)
    ]
    edges = [
        tez.Edge(
            a.name,
            b.name,
            rng.choice(["broadcast", "scatter-gather", *["one-to-one"] * (a.tasks == b.tasks)]),
            random_time(rng, optional=True),
        )
        for number, a in enumerate(vertices)
        for b in vertices[number + 1 :]
        if rng.random() < 0.4
    ]
    return tez.Job(
        'the "job"',
        rng.sample(vertices, len(vertices)),
        rng.sample(edges, len(edges)),
        hosts,
        startup=random_time(rng, optional=True),
        cap=maybe(5),
        workload=rng.choice([None, tez.Closed(3, rng.choice([0, "2min"])), tez.Open(1e-5)]),
        deadline=maybe("10min"),
        with_am=bool(hosts) and rng.random() < 0.3,
        reuse=rng.random() < 0.5,
        reuse_time=random_time(rng, optional=True),
        idle_timeout=rng.choice([0, 7.5, 12]),
        close_time=random_time(rng, optional=True),
        run_variation=rng.choice([0, 0.05]),
        master=tez.Container(rng.randint(1, 2), 2048),
        master_start=random_time(rng, optional=True),
    )


def net_of(subject):
    """Without the links to UML elements, which only a model file has."""

    def bare(nodes):
        return tuple(
            replace(node, trace=replace(node.trace, element="", element_id="")) for node in nodes
        )

    net = tez.transform(subject)
    return replace(net, places=bare(net.places), transitions=bare(net.transitions))


@pytest.mark.parametrize("seed", range(60))
def test_a_job_that_is_built_saved_and_loaded_gives_the_same_net(seed, tmp_path):
    job, path = random_job(seed), tmp_path / "job.uml"
    warnings = tez.save(job, path)
    loaded = tez.load(path, with_am=job.with_am)
    assert net_of(loaded) == net_of(job)
    assert (loaded.deadline, loaded.workload) == (job.deadline, job.workload)
    assert ["with_am=True" in warning for warning in warnings] == [True] * job.with_am


@pytest.mark.parametrize(
    "model",
    [
        "samples/wordcount.uml",
        "samples/two-hosts.uml",
        "samples/imported",
        "tests/released/papyrus",
    ],
)
def test_so_does_a_job_that_was_loaded(model, tmp_path):
    job = tez.load(ROOT / model)
    tez.save(job, tmp_path / "job.uml")
    again = tez.load(tmp_path / "job.uml")
    assert (net_of(again), set(again.outputs)) == (net_of(job), set(job.outputs))


def test_a_pool_keeps_the_nodes_that_it_stands_for(tmp_path):
    host = tez.Host("h", 8, pooled_nodes=2, physical_cores=2)
    job = tez.Job("job", [tez.Vertex("Map", 8, tez.Deterministic(10))], [], [host])
    assert tez.save(job, tmp_path / "job.uml") == ()
    result = tez.solve(tez.load(tmp_path / "job.uml"), price=3600)
    # Four tasks on each node's two cores take twice as long, and both nodes are paid for.
    assert (result.response_time.mean, result.cost.mean) == pytest.approx((20, 40))


def test_saved_jobs_make_the_same_mix(tmp_path):
    def job(name, start, queue):
        vertices, hosts = [tez.Vertex("Map", 9, 5)], [tez.Host("cluster", 8)]
        return tez.Job(name, vertices, [], hosts, workload=tez.Once(start), queue=queue)

    jobs = [job("a", 0, "etl"), job("b", "2s", "adhoc")]
    for each in jobs:
        tez.save(each, tmp_path / f"{each.name}.uml")
    loaded = tez.load(tmp_path, {"queue.etl.capacity": 70}, together=True)
    assert net_of(loaded) == net_of(tez.Mix(jobs, [tez.Queue("etl", 70)]))


def test_a_saved_model_has_variables_and_a_diagram_of_each_element(cli):
    vertices = [tez.Vertex("Map 1", 8, tez.Deterministic(10)), tez.Vertex("Next", 8, 0)]
    job = tez.Job("j", vertices, [tez.Edge("Map 1", "Next", "one-to-one")], [tez.Host("c", 4)])
    tez.save(job, "project/j.uml")
    record = cli("project", "--set", "cores=2", "--set", "Map_1_tasks=6", "--json").record
    assert record["response_time"]["mean"] == 30
    model, diagrams = (etree.parse(f"project/j.{suffix}") for suffix in ("uml", "notation"))
    ids = model.xpath("//*[self::node or self::edge or self::group]/@*[local-name()='id']")
    assert {f"j.uml#{each}" for each in ids} <= set(diagrams.xpath("//element/@href"))
    assert diagrams.xpath("//styles/@stringValue") == ["1.4.0"] * 2
    assert Path("project/Tez.profile.uml").is_file()


def test_a_model_is_replaced_only_by_force(tmp_path):
    path = tmp_path / "job.uml"
    tez.save(random_job(1), path)
    before = path.read_bytes()
    with pytest.raises(tez.Tez2GspnError, match="the file exists; add force=True"):
        tez.save(random_job(2), path)
    assert path.read_bytes() == before
    tez.save(random_job(2), path, force=True)
    assert path.read_bytes() != before

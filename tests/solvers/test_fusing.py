"""Firing a timed transition and its follower as one changes no digit of a seeded run."""

import random
from dataclasses import replace

import pytest
from drawing import SG, draw, job_of, vertex
from reference import on_real_cluster, random_dag
from support import SAMPLES, random_net

import tez2gspn
from tez2gspn.metamodels.net import Trace
from tez2gspn.solvers import fusing
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.tables import NONE, tabulate


def pairs_of(tables):
    followers = zip(tables.order, tables.fusions["follower"], strict=True)
    return {t.name: tables.order[n].name for t, n in followers if n != NONE}


def assert_alike(net, monkeypatch):
    fused = tabulate(replace(net, measures=None))
    monkeypatch.setattr(fusing, "fusions", lambda *_: {})
    plain = tabulate(replace(net, measures=None))
    assert pairs_of(fused)
    assert not pairs_of(plain)
    rows = [Simulator(t, Options()).run(blocks_of([0, 1], 10, 5000)).rows for t in (fused, plain)]
    assert rows[0].tolist() == rows[1].tolist()


@pytest.mark.parametrize("name", ["wordcount", "hive-join", "two-hosts", "imported/model"])
def test_the_net_of_a_sample(name, monkeypatch):
    assert_alike(tez2gspn.transform(tez2gspn.load(SAMPLES / f"{name}.uml")), monkeypatch)


def test_the_net_of_a_mix(monkeypatch):
    mix = tez2gspn.load(SAMPLES / "sharing" / "model.uml", together=True)
    assert_alike(tez2gspn.transform(mix), monkeypatch)


def test_random_nets(monkeypatch):
    tried = 0
    for seed in range(60):
        net = random_net(random.Random(seed))
        boxed = [replace(t, trace=Trace("", "", "", "box")) for t in net.transitions]
        if pairs_of(tabulate(net := replace(net, transitions=tuple(boxed)))):
            with monkeypatch.context() as patch:
                assert_alike(net, patch)
            tried += 1
    assert tried > 15


@pytest.mark.parametrize("seed", range(12))
def test_jobs_with_random_times_and_slow_start(seed, monkeypatch):
    rng = random.Random(seed)
    dag = random_dag(rng, most_tasks=60)
    job = job_of((on_real_cluster(dag, rng) if seed % 2 else dag).xml(), cv=rng.choice([0.5, 1]))
    assert_alike(tez2gspn.transform(job), monkeypatch)


def test_a_release_stands_by_while_a_task_hands_on_its_container():
    tables = tabulate(
        tez2gspn.transform(job_of(draw(dict.fromkeys("AB", vertex(9, 1)), {("A", "B"): SG})))
    )
    names = [t.name for t in tables.order]
    fusion = tables.fusions[names.index("A.work")]
    assert (names[fusion["bystander"]], fusion["renews"]) == ("B.release", True)


def test_a_tasks_end_is_paired_with_the_next_start():
    pairs = pairs_of(tabulate(tez2gspn.transform(tez2gspn.load(SAMPLES / "wordcount.uml"))))
    assert pairs["Tokenizer2.work"] == "Tokenizer2.start"

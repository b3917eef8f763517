"""Mixes that release 1.1 got wrong or refused, with their right answers."""

import time
from dataclasses import replace

import pytest
from support import ROOT, assert_covers

import tez2gspn
from tez2gspn import Closed, Host, Job, Mix, Open, Queue, Tez2GspnError, Vertex
from tez2gspn.questions.chart_data import chart_data
from tez2gspn.questions.prediction import Prediction
from tez2gspn.report.html import subnet
from tez2gspn.solvers.options import Options

DATA = ROOT / "tests" / "data" / "sharing"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    model = tmp_path_factory.mktemp("small") / "small.uml"
    tez2gspn.import_log(DATA / "small.txt.gz", model)
    return model


def on_200_nodes(small, **options):
    return tez2gspn.load(small, {"nodes": 200}, together=True, **options)


@pytest.mark.parametrize("queues", [None, DATA / "one-queue.xml"])
@pytest.mark.slow
def test_200_users_of_a_cluster_with_room_do_not_wait(small, queues):
    mix = on_200_nodes(small, users=200, think="2min", queues=queues)
    found = tez2gspn.solve(tez2gspn.transform(mix), runs=1000).jobs["small"]
    assert found.response_time.mean == pytest.approx(33.5, rel=0.02)


def test_few_runs_give_the_throughput_that_littles_law_gives_and_a_warning(small):
    result = tez2gspn.solve(on_200_nodes(small, users=40, think=1), runs=200)
    found = result.jobs["small"]
    assert found.throughput.mean == pytest.approx(40 / (found.response_time.mean + 1), rel=0.03)
    assert any("200 jobs are too few" in warning for warning in result.warnings)


def test_nine_rare_classes_need_few_copies(small):
    job = tez2gspn.load(small, {"nodes": 200}, arrival_rate=0.0003, with_am=True)
    net = tez2gspn.transform(Mix({f"c{n}": job for n in range(9)}))
    assert sum(t.short_name == "t_ini" for t in net.transitions) == 18
    for found in tez2gspn.solve(net, runs=1000).jobs.values():
        assert found.response_time.mean == pytest.approx(33.5, rel=0.03)


def submitted(file, queue):
    return tez2gspn.load(DATA / "job.uml", {"share": 1, "queue": queue}, together=True, queues=file)


@pytest.mark.parametrize(
    ("file", "queue", "words"),
    [
        ("master-only.xml", "small", "one user hold beside its master.*small.user-limit-factor"),
        ("zero-capacity.xml", "spare", "rejects every job.*root.spare.maximum-applications"),
    ],
)
def test_a_job_that_yarn_would_never_run_is_an_error(file, queue, words):
    with pytest.raises(Tez2GspnError, match=words):
        submitted(DATA / file, queue)


def test_a_queue_with_no_capacity_that_accepts_a_job_lends_it_the_idle_cluster(save):
    accepting = "yarn.scheduler.capacity.root.spare.maximum-applications=10"
    mix = submitted([DATA / "zero-capacity.xml", save(accepting, "more.txt")], "spare")
    assert tez2gspn.solve(mix).makespan.mean == pytest.approx(62, rel=0.02)


@pytest.mark.parametrize(("queue", "warnings"), [("users", 1), ("users.ann", 0)])
def test_a_job_for_a_parent_that_creates_leaves_runs_in_one(queue, warnings):
    mix = submitted(DATA / "auto-created.xml", queue)
    assert (mix.queue_of("job").capacity, mix.queue_of("job").parent) == (6, "root.users")
    assert sum("is a parent" in warning for warning in mix.warnings) == warnings


@pytest.mark.parametrize("file", ["ambari.txt", "emr.json"])
def test_the_forms_of_ambari_and_emr(file):
    assert [(q.name, q.capacity) for q in submitted(DATA / file, "a").queues] == [
        ("a", 70),
        ("b", 30),
    ]


def test_tasks_of_which_no_two_fit_on_a_node_each_need_one():
    sizing = tez2gspn.size(DATA / "mixed-sizes.uml", {"nodes": "1:12"}, deadline=10)
    assert (sizing.values, sizing.result.warnings) == ({"nodes": 10}, ())


def test_sizes_that_could_overfill_a_node_are_told_of():
    """Two nodes of 8 GB have room for 14 GB, but not for 3 + 5.5 + 5.5."""
    vertices = [Vertex("a", 1, 1, memory=3072), Vertex("b", 2, 1, memory=5632)]
    job = Job("job", vertices, hosts=[Host("h", 8, 8192, nodes=2)])
    for warnings in (tez2gspn.solve(job, runs=50).warnings, Mix([job]).warnings):
        assert ["do not divide one another" in warning for warning in warnings] == [True]


def test_a_mix_stops_soon_after_it_is_as_precise_as_was_asked():
    job = Job("a", [Vertex("v", 200, 1)], hosts=[Host("h", 50)], workload=Closed(4, 20))
    net = tez2gspn.transform(Mix({"a": job, "b": job}))
    rough, fine = (tez2gspn.solve(net, precision=precision) for precision in (0.1, 0.01))
    assert rough.runs < 24 * 4 * (10 + 5 * 8) <= fine.runs  # the jobs of 24 blocks
    for name, found in rough.jobs.items():
        assert_covers(found.response_time, fine.jobs[name].response_time.mean)


def test_the_time_limit_holds_for_the_page_too():
    """A rare class keeps the stretch that the page draws from ending."""
    often = Job("a", [Vertex("v", 5000, 0.001)], hosts=[Host("h", 50)], workload=Open(1))
    mix = Mix({"often": often, "rare": replace(often, workload=Open(1e-6))})
    run, began = Prediction("", tez2gspn.Result("sim"), mix), time.perf_counter()
    assert chart_data(run, Options(max_seconds=0.1)).timeline is None
    assert time.perf_counter() - began < 20


@pytest.mark.slow
def test_a_page_does_not_untangle_a_box_with_hundreds_of_neighbours(tmp_path, monkeypatch):
    sizes, untangle = [], subnet.untangle
    monkeypatch.setattr(
        subnet, "untangle", lambda *a: sizes.append(len(a[0])) or untangle(*a[:2], 0)
    )
    job = Job("a", [Vertex("v", 2, 1)], hosts=[Host("h", 120)], workload=Closed(12, 10))
    tez2gspn.solve(
        Mix([job], [Queue("default", ordering="fair")]), runs=200, html=tmp_path / "p.html"
    )
    assert 0 < max(sizes) <= 80

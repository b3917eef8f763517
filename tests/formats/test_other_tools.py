"""Nets written for other tools, and nets read from them."""

import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from drawing import SG, draw, job_of, vertex
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from reference import dags
from support import SAMPLES, assert_covers, net_of, random_net, shared, step

import tez2gspn
from tez2gspn import Tez2GspnError
from tez2gspn.formats.registry import FORMATS
from tez2gspn.metamodels.distributions import Deterministic, Gamma, Uniform
from tez2gspn.metamodels.net import INFINITE

READABLE = ["dice", "pipe", "line", "pnpro", "greatspn"]


def there_and_back(net, to, folder):
    path = folder / f"net{FORMATS[to].suffix}"
    tez2gspn.write(net, path, to)
    return tez2gspn.read(path)


def means(net, like):
    """Places and transitions keep their names but for punctuation; rewriting only adds some."""
    result = tez2gspn.solve(net, "exact")
    found = {
        name.replace(".", "_"): m.mean
        for name, m in {**result.places, **result.transitions}.items()
    }
    return [found[node.name.replace(".", "_")] for node in like.nodes]


@pytest.mark.parametrize("to", READABLE)
@settings(max_examples=12)
@given(dags(most_vertices=3, most_tasks=2), st.sampled_from([1, 1, 0.5**0.5]))
def test_a_jobs_net_has_the_same_solution_after_writing_and_reading(tmp_path, to, dag, cv):
    net = tez2gspn.transform(job_of(dag.xml(), cv=cv))
    assert means(there_and_back(net, to, tmp_path), net) == pytest.approx(means(net, net), abs=1e-9)


@pytest.mark.parametrize("to", ["pnml", "line", "greatspn"])
@pytest.mark.parametrize("seed", range(5))
def test_any_net_has_the_same_solution_after_writing_and_reading(tmp_path, to, seed):
    net = random_net(random.Random(seed))
    assert means(there_and_back(net, to, tmp_path), net) == pytest.approx(means(net, net), abs=1e-9)


SERVERS = net_of(
    {"a": 7},
    step("pair", "a a", "b", rate=1, servers=INFINITE),
    step("two", "b", "c", rate=0.4, servers=2),
    step("back", "c", "a a", delay=Gamma(3, 0.5)),
)


@pytest.mark.parametrize("to", READABLE)
def test_what_a_tool_lacks_is_rewritten_into_an_equivalent(tmp_path, to):
    assert means(there_and_back(SERVERS, to, tmp_path), SERVERS) == pytest.approx(
        means(SERVERS, SERVERS)
    )


@pytest.mark.parametrize("to", ["greatspn", "pnpro"])
def test_fixed_and_uniform_times_survive_with_a_warning_of_ties(tmp_path, to):
    net = net_of(
        {"a": 1},
        step("t", "a", "b", delay=Deterministic(2)),
        step("u", "b", "a", delay=Uniform(1, 3)),
    )
    assert [t.delay for t in there_and_back(net, to, tmp_path).transitions] == [
        t.delay for t in net.transitions
    ]
    assert "ties" in tez2gspn.write(net, tmp_path / "again", to)[0]


@pytest.mark.parametrize(
    ("to", "transitions", "words"),
    [
        ("pipe", [step("t", "a", "a", delay=Deterministic(1))], "deterministic time of t"),
        ("line", [step("t", "a", "a", delay=Uniform(1, 2))], "uniform time of t"),
        ("dice", [step("t", "a", "a", delay=Gamma(2.5, 1))], "gamma time of t"),
        (
            "pnpro",
            [step("t", "a", "a", delay=Deterministic(1), servers=INFINITE)],
            "on many servers",
        ),
        ("pipe", [step("t", "", "a", unless="a a", rate=1)], "weight of an inhibitor"),
        (
            "pipe",
            [
                step("t", "a", rate=1, servers=2),
                step("u", "a", "a a", rate=1),
                step("v", "a", rate=1),
            ],
            "2 servers of t",
        ),
        (
            "greatspn",
            [
                step("t", "a b", rate=1, servers=INFINITE),
                step("u", "a", "a a b", rate=1),
                step("v", "b", rate=1),
            ],
            "several inputs",
        ),
        ("greatspn", [step(f"t{n}", "a", priority=n) for n in range(127)], "127 priorities"),
        ("greatspn", [replace(step("t", rate=1), puts={"a": 2**31})], "arc weight"),
    ],
)
def test_what_a_tool_would_solve_differently_is_refused(tmp_path, to, transitions, words):
    with pytest.raises(Tez2GspnError, match=words):
        tez2gspn.write(net_of({"a": 1}, *transitions), tmp_path / "net", to)
    assert not list(tmp_path.iterdir())


JOIN = net_of(
    {"x": 5, "y": 4},
    step("left", "x", "a", rate=1),
    step("right", "y", "b", rate=3),
    step("join", "a b", "x y", rate=0.2, servers=INFINITE),
)


@pytest.mark.parametrize("net", [JOIN, SERVERS], ids=["join", "servers"])
def test_greatspn_gets_no_transition_with_several_inputs_and_several_servers(tmp_path, net):
    """GSPNSIM gives the join a throughput of 0.70, where it is 0.65."""
    written = there_and_back(there_and_back(net, "pnpro", tmp_path), "greatspn", tmp_path)
    assert all(len(t.takes) == 1 for t in written.transitions if t.servers != 1)
    assert means(written, net) == pytest.approx(means(net, net))


def test_no_place_can_reach_the_cap_that_line_sets(tmp_path):
    """That cap is the sum of the initial marking, which is 9 here, for 24 tasks."""
    net = tez2gspn.transform(job_of(draw({"A": vertex(24, 1)}, hosts=8)))
    assert len(there_and_back(net, "line", tmp_path).places) == len(net.places)
    markings = etree.parse(tmp_path / "net.line.pnml").iterfind(".//{*}initialMarking/{*}text")
    assert sum(int(marking.text) for marking in markings) > 24


def test_a_path_that_ends_in_a_slash_is_a_folder(cli):
    got = cli("convert", SAMPLES / "wordcount.uml", "--to", "pnpro", "-o", "nets/", "--json").record
    assert got["files"] == [str(Path("nets", "wordcount.pnpro"))]


NAMES = ['a"b\\N&amp;<x>', "a b", "a_b", "日本", "中国", "1", "loc"]


@pytest.mark.parametrize("to", READABLE)
def test_names_are_made_legal_and_unique(tmp_path, to):
    net = tez2gspn.transform(job_of(draw({name: vertex(1, 1) for name in NAMES})))
    ids = [node.id for node in there_and_back(net, to, tmp_path).nodes]
    assert len(set(ids)) == len(net.nodes)
    assert all(id_.isascii() and id_.isidentifier() for id_ in ids)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_a_frame_for_each_vertex_with_its_name_as_text(tmp_path):
    net = tez2gspn.transform(
        job_of(draw({name: vertex(1, 1) for name in NAMES}, {("1", "loc"): SG}))
    )
    tez2gspn.write(net, tmp_path / "net.dot", "dot")
    svg = etree.fromstring(
        subprocess.run(
            ["dot", "-Tsvg", tmp_path / "net.dot"], capture_output=True, check=True
        ).stdout
    )
    assert set(NAMES) <= set(svg.xpath("//*[@class='cluster']/*[local-name()='text']/text()"))


def test_convert_names_its_files_and_drops_a_stale_dis(cli, save):
    save((SAMPLES / "wordcount.uml").read_text())
    assert cli("convert", "model.uml", "--to", "greatspn", "--cv", 0.5, "--json").record[
        "files"
    ] == ["model.net", "model.def", "model.dis"]
    cli("convert", "model.uml", "--to", "greatspn")
    assert not Path("model.dis").exists()
    assert "--to pnpro for Storm" in cli("convert", "model.net").err
    assert cli("convert", "model.pnml").status == 1  # it would replace its input
    assert cli("convert", "model.pnml", "--to", "dot", "--cv", 0).status == 1
    assert "tez2gspn solve model.pnml" in cli("model.pnml").err


@pytest.mark.parametrize("engine", ["sim", "exact"])
def test_the_known_results_of_real_nets(engine):
    def solve(name, **values):
        return tez2gspn.solve(tez2gspn.read(shared(f"nets/{name}"), values), engine, precision=0.04)

    places = solve("flexible-manufacturing.PNPRO", N=3).places
    for name, mean in (("M1on", 0.240234), ("M2on", 0.160158), ("M3on", 0.243987)):
        assert places[name].mean == pytest.approx(mean, abs=2 * places[name].half_width + 1e-6)
    assert_covers(solve("philosophers.4.PNPRO").deadlock.time, 550 / 101)
    for rate in solve("ClassicGSPN.xml").transitions.values():
        assert_covers(rate, 0.5)


def test_dices_net_is_read_whole(cli):
    got = cli("solve", shared("nets/dice-storm.def"), "--runs", 1000, "--json").record
    assert (len(got["places"]), len(got["transitions"])) == (88, 63)


def test_a_template_asks_for_its_value(cli):
    outcome = cli("solve", shared("nets/flexible-manufacturing.PNPRO"))
    assert (outcome.status, "add --set N=3" in outcome.err) == (1, True)

"""Small models that were once answered wrongly, or in silence."""

import shutil

import pytest
from drawing import BC, OO, SG, draw, fixed, job_of, vertex
from lxml import html
from support import SAMPLES, assert_covers

import tez2gspn as tez

DELAYED = vertex(100, fixed(10), releaseDelay=5)
FIRST = vertex(100, fixed(1))


@pytest.mark.parametrize(
    ("vertices", "edges", "expected"),
    [
        ({"B": DELAYED}, {}, 15),
        ({"A": FIRST, "B": DELAYED}, {"AB": BC}, 16),
        (
            {"A": FIRST, "B": DELAYED | {"minSrcFraction": 0.5, "maxSrcFraction": 0.5}},
            {"AB": SG},
            16,
        ),
        ({"B": DELAYED, "C": FIRST}, {"BC": OO}, 16),
    ],
)
def test_tasks_that_are_released_together_share_one_delay(vertices, edges, expected):
    job = job_of(draw(vertices, edges, hosts=200))
    assert_covers(tez.solve(job, runs=1000, unfold=True).response_time, expected)


@pytest.mark.parametrize("tag", ["schedPolicy", "commTxOvh", "msgSize"])
def test_a_tag_that_is_not_modelled_gets_a_warning(tag):
    of_vertex, of_host = ({tag: 1}, {}) if tag == "msgSize" else ({}, {tag: 1})
    (warning,) = job_of(draw({"A": vertex(1, 1, **of_vertex)}, hosts={"h": of_host})).warnings
    assert warning.fault == f"{tag} is not modelled, so it is ignored"


@pytest.mark.parametrize(
    ("time", "remedy"),
    [("erlang(3, 5)", "write gamma(k, mean)"), ("weibull(1, 2)", "use one of exp(mean), gamma")],
)
def test_another_distribution_is_pointed_to_ours(time, remedy):
    with pytest.raises(tez.Tez2GspnError) as caught:
        job_of(draw({"A": vertex(1, time)}))
    assert caught.value.remedy.startswith(remedy)


def test_outputs_have_their_units(cli, save):
    scenario = {"respT": "(expr=$r, unit=min, source=calc)", "throughput": "(expr=$x, source=calc)"}
    hosts = {"h": {"resMult": 2, "utilization": "(expr=$u, unit=%, source=calc)"}}
    path = save(draw({"A": vertex(1, fixed(30))}, hosts=hosts, scenario=scenario))
    assert "$r = 0.5 min, $x = 0.03333 Hz, $u = 50 %" in cli(path, "--engine", "fluid").out


def test_a_folder_says_that_it_takes_several_activities_as_a_mix(cli):
    shutil.copytree(SAMPLES / "sharing", "sharing")
    outcome = cli("check", "sharing")
    assert (outcome.status, "so it is taken as one mix" in outcome.err) == (0, True)


@pytest.mark.parametrize(("sizes", "nodes"), [((4608, 5120), 10), ((2800, 2900), 5)])
def test_sizes_of_which_as_many_fit_share_the_room_on_a_node(save, sizes, nodes):
    tasks = {"A": vertex(6, fixed(10), memory=sizes[0]), "B": vertex(4, fixed(10), memory=sizes[1])}
    path = save(draw(tasks, hosts={"c": {"resMult": 8, "memSize": 8192}}))
    assert tez.size(path, {"c.nodes": "1:12"}, deadline=10).values == {"c.nodes": nodes}
    for count, time in ((nodes, 10), (nodes - 1, 20)):
        waves = tez.solve(tez.load(path, {"c.nodes": count}), "fluid")
        assert (waves.response_time.mean, waves.warnings) == (time, ())
        assert waves.bounds[0] <= time <= waves.bounds[1]


def test_a_page_draws_the_whole_net(tmp_path):
    job = job_of(draw({"<A>": vertex(2, 1), "B": vertex(2, 1)}, {("<A>", "B"): SG}))
    tez.solve(job, runs=20, html=tmp_path / "a.html")
    (drawing,) = html.parse(tmp_path / "a.html").xpath("//svg[@aria-label='The whole net']")
    drawn = [(shape.get("class"), shape[0].text.split(", ")[0]) for shape in drawing.findall("g")]
    nodes = tez.transform(job).nodes
    assert drawn == [(n.trace.pattern, f"{n.trace.pattern}: {n.name}") for n in nodes]

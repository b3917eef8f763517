"""From files and settings to a mix."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from drawing import draw, fixed, vertex
from support import SAMPLES

import tez2gspn
from tez2gspn import Closed, Once, Open, Tez2GspnError

SAMPLE = SAMPLES / "sharing" / "model.uml"


def model(cores="$cores", tasks="$n", context=("in$cores=40", "in$n=4"), **more):
    return draw({"A": vertex(tasks, fixed(10))}, hosts=cores, context=context, **more)


@pytest.fixture
def pair(save):
    return [
        save(model(), "a.uml"),
        save(model(tasks="$m", context=["in$cores=40", "in$m=2"]), "b.uml"),
    ]


def load(paths, values=None, **options):
    return tez2gspn.load(paths, values, together=True, **options)


def tasks(mix):
    return {name: job.vertices[0].tasks for name, job in mix.jobs.items()}


def test_a_class_is_named_by_its_file_its_folder_or_its_activity(save):
    names = "q1.v2.uml", "sales/model.uml", "x/load.uml", "y/load.uml"
    mix = load([save(model(), name) for name in names], {"q1.v2.n": 1, "y/load.n": 9})
    assert tasks(mix) == {"q1.v2": 1, "sales": 4, "x/load": 4, "y/load": 9}
    assert list(load(SAMPLE).jobs) == ["load", "query"]


def test_a_bare_name_goes_to_each_class_that_has_it(pair):
    mix = load(pair, {"n": 7, "cores": 50, "users": 2, "b.users": 3, "think": "2min"})
    assert (tasks(mix), mix.hosts["cluster"].cores) == ({"a": 7, "b": 2}, 50)
    assert [job.workload for job in mix.jobs.values()] == [Closed(2, 120), Closed(3, 120)]


def test_a_classs_workload_takes_the_place_of_the_one_for_all(pair):
    mix = load(pair, {"b": {"arrival-rate": 0.01}}, users=2, think=5)
    assert [job.workload for job in mix.jobs.values()] == [Closed(2, 5), Open(0.01)]
    assert load(pair, {"b.start": "1min"}).jobs["b"].workload == Once(60)


def test_a_parameter_file_has_tables_and_what_is_typed_wins(pair, save):
    text = 'n = 5\n[a]\nn = 6\nusers = 2\nqueue = "x"\n[b]\narrival-rate = 0.01\n'
    file = save(f"{text}[queue.x]\ncapacity = 12.5\n", "p.toml")
    mix = load(pair, params=file)
    assert (tasks(mix)["a"], mix.jobs["b"].workload) == (6, Open(0.01))
    assert {queue.name: queue.capacity for queue in mix.in_use} == {"x": 12.5, "default": 87.5}
    typed = load(pair, {"n": 8}, params=file, users=4)
    assert (tasks(typed)["a"], typed.jobs["a"].workload) == (8, Closed(4))
    with pytest.raises(Tez2GspnError, match=r"p.toml:9: queue.x has nothing"):
        load(pair, params=save(f"{text}[queue.x]\ncapcity = 1\n", "p.toml"))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"core": 1}, "did you mean cores?"),
        ({"a.user": 1}, "did you mean users?"),
        ({"a.m": 1}, "a has nothing named m"),
        ({"aa.n": 1}, "no job is named aa; did you mean a?"),
        ({"queue.defalt.jobs": 1}, "did you mean default?"),
        ({"queue.default.capcity": 1}, "did you mean capacity?"),
        ({"default.jobs": 1}, "did you mean queue.default.jobs?"),
        ({"queue.default.ordering": "fiar"}, "did you mean fair?"),
        ({"queue.default.jobs": 1.5}, "whole number"),
        ({"queue.default.capacity": "lots"}, "queue.default.capacity 'lots'"),
        ({"a.users": 0, "b.users": 1}, "a: users cannot be 0"),
        ({"a.think": "soon"}, "is not a time"),
        ({"a.users": 1, "a.arrival-rate": 1}, "closed or open"),
        ({"a.queue": "x", "queue.x.capacity": 60, "queue.default.capacity": 60}, "120 %"),
    ],
)
def test_a_wrong_setting_is_named(pair, values, words):
    with pytest.raises(Tez2GspnError, match=re.escape(words)):
        load(pair, values)


def test_what_one_drawn_queue_gains_the_other_loses():
    mix = load(SAMPLE, {"queue.adhoc.capacity": 45})
    queues = {queue.name: (queue.capacity, queue.ordering) for queue in mix.in_use}
    assert (queues, mix.warnings) == ({"etl": (55, "fifo"), "adhoc": (45, "fair")}, ())
    assert "did you mean adhoc?" in load(SAMPLE, {"query.queue": "adhok"}).warnings[0]


@pytest.mark.parametrize(
    "other",
    [
        model(context=["in$cores=30", "in$n=4"]),
        model(cores="$c", context=["in$c=30", "in$n=4"]),
        model(cores=30),
        model(cores="$all", context=["in$all=$racks*$each", "in$racks=3", "in$each=20", "in$n=1"]),
    ],
)
def test_hosts_that_differ_come_with_the_settings_that_settle_it(cli, save, other):
    command = "check", save(model(), "a.uml"), save(other, "b.uml"), "--together"
    outcome = cli(*command)
    assert outcome.status == 1
    assert cli(*command, *shlex.split(outcome.err.partition(", add ")[2])).status == 0


def test_imported_models_are_settled_by_their_nodes(cli):
    for name in "ab":
        Path(f"{name}.uml").write_bytes((SAMPLES / "imported" / "model.uml").read_bytes())
    Path("a.params.toml").write_text("nodes = 3\nnode_memory = 4608")
    assert "--set nodes=3 --set node_memory=4608" in cli("check", ".", "--together").err


def test_hosts_with_no_variable_must_be_edited(save):
    with pytest.raises(Tez2GspnError, match="the same resMult"):
        load([save(model(cores=cores), f"{cores}.uml") for cores in (30, 40)])


def test_missing_values_are_listed_under_their_classes(cli, save):
    paths = (
        save(model(context=["in$cores=9"]), "a.uml"),
        save(model(context=["in$cores=9"]), "b.uml"),
    )
    assert "--set a.n=NUMBER --set b.n=NUMBER" in cli("check", *paths, "--together").err


@pytest.mark.parametrize("drawn", [True, False])
def test_a_saved_template_changes_nothing(cli, save, drawn):
    follower = model(cores=1000, context=["in$size=2", "in$n=2*$size"])
    paths = [SAMPLE] if drawn else [save(follower, "a.uml"), save(follower, "b c.uml")]
    file = save(cli("params", *paths, "--together").out, "mix.toml")
    assert "n" not in tomllib.loads(file.read_text()).get("a", {})
    assert load(paths, params=file) == load(paths)
    if not drawn:
        assert tasks(load(paths, {"size": 3}, params=file)) == {"a": 6, "b c": 6}


def test_imported_models_share_nodes_whatever_their_containers(save):
    """In a, a core is 1,024 MB and in b 512. A node holds two tasks of a, or four of b."""
    text = (SAMPLES / "imported" / "model.uml").read_text()
    finer = text.replace("/1024", "/512").replace("*1024", "*512")
    assert finer != text
    paths = save(text, "a.uml"), save(finer, "b.uml")
    nodes = {"nodes": 3, "node_memory": 4096, "a.container_memory": 2048, "b.start": 1000}
    mix = load(paths, nodes, cv=0)
    assert (mix.hosts["cluster"].nodes, mix.hosts["cluster"].memory) == (3, 4096)
    result = tez2gspn.solve(mix)
    for name, path, size in (("a", paths[0], 2048), ("b", paths[1], 1024)):
        values = {"nodes": 3, "node_memory": 4096, "container_memory": size}
        alone = tez2gspn.solve(tez2gspn.load(path, values, cv=0, with_am=True))
        assert result.jobs[name].response_time.mean == pytest.approx(alone.response_time.mean)

"""The functions of the API, as a researcher in a notebook uses them."""

import ast
import inspect
import math
import re
from pathlib import Path

import numpy as np
import pytest
from drawing import draw, vertex
from support import CASES, SAMPLES, assert_covers

import tez2gspn as tez

MODEL = SAMPLES / "wordcount.uml"
LOG = SAMPLES / "imported" / "history.txt.gz"
ONE_TASK = tez.Job("one", [tez.Vertex("Map", 1, 10)], hosts=[tez.Host("c", 1, nodes=3)])


def test_the_names_that_a_type_checker_sees_are_those_that_are_exported():
    tree = ast.parse(Path(tez.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    seen = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert seen == {name: getattr(tez, name).__module__ for name in tez.__all__}


@pytest.mark.parametrize("name", [n for n in tez.__all__ if inspect.isfunction(getattr(tez, n))])
def test_every_parameter_is_documented(name):
    function = getattr(tez, name)
    words = re.findall(r"\w+", function.__doc__)
    assert [p for p in inspect.signature(function).parameters if p not in words] == []


def test_a_deadline_percentiles_and_a_cost_follow_the_closed_forms():
    result = tez.solve(ONE_TASK, deadline="20s", price=1.2)
    assert_covers(result.on_time, 1 - math.exp(-2))
    assert_covers(result.cost, 3 * 1.2 * 10 / 3600)
    assert result.percentile(80) == pytest.approx(10 * math.log(5), rel=0.03)
    rows = {row["measure"]: row["mean"] for row in result.rows()}
    assert (rows["cost"], rows["on_time"]) == (result.cost.mean, result.on_time.mean)


def test_what_cannot_be_given_is_told():
    assert "gives no chance" in tez.solve(ONE_TASK, "fluid", deadline=20).warnings[0]
    unlimited = tez.solve(tez.Job("j", [tez.Vertex("Map", 1, 10)]), "fluid", price=1)
    assert (unlimited.cost, "have no cost" in unlimited.warnings[0]) == (None, True)


def test_numbers_may_be_numpys_and_times_may_be_text():
    plain = tez.load(MODEL, {"cores": 8}, users=2, think=180, cv=0.5)
    job = tez.load(
        MODEL, {"cores": np.int64(8)}, users=np.int32(2), think="3min", cv=np.float32(0.5)
    )
    assert job == plain
    options = {"runs": np.float64(100), "seed": np.uint8(3), "threads": np.int64(1)}
    assert tez.solve(job, max_seconds="1min", **options) == tez.solve(plain, runs=100, seed=3)


def test_a_mix_tells_how_much_slower_each_class_is_than_alone(tmp_path):
    models = [CASES / "cluster" / f"{name}.uml" for name in ("long", "short")]
    values = {"short": {"start": "500ms"}, "queue.default.jobs": 2}
    mix = tez.load(models, values, together=True)
    result = tez.solve(mix, deadline={"short": "1min"}, html=tmp_path / "mix.html")
    short, alone = result.jobs["short"], tez.solve(tez.load(models[1], with_am=True))
    assert (short.response_time.mean, short.on_time.mean) == (69.5, 0)
    assert short.alone.mean == alone.response_time.mean
    assert short.slowdown.mean == 69.5 / alone.response_time.mean
    assert result.jobs["long"].on_time is None
    assert "short" in (tmp_path / "mix.html").read_text()


def test_check_lists_every_problem_and_params_every_variable(save):
    path = save(draw({"A": vertex(-1, "$t"), "B": vertex(1, "5 parsecs")}))
    found = tez.check(path)
    assert (bool(found), [error.place.element for error in found.errors]) == (False, [*"ABA"])
    assert '\nt = ""\n' in tez.params(path)
    unlimited = tez.check(save(draw({"A": vertex(1, "$t")}, hosts={})), {"t": 2}, users=3)
    assert (bool(unlimited), "unlimited cores" in unlimited.warnings[0]) == (True, True)


@pytest.mark.parametrize(
    ("name", "mark"),
    [("a.pnpro", "<project"), ("a.PNPRO", "<project"), ("a.net", "|0|"), ("a.dot", "digraph"),
     ("a.xml", "<pnml"), ("a", "<pnml")],
)  # fmt: skip
def test_write_goes_by_the_suffix(tmp_path, name, mark):
    tez.write(ONE_TASK, tmp_path / name)
    assert mark in (tmp_path / name).read_text()


def test_write_and_html_replace_no_model_and_no_input(save, tmp_path):
    model = save(MODEL.read_text())
    job = tez.load(model)
    tez.write(job, tmp_path / "a.pnpro")
    net, before = tez.read(tmp_path / "a.pnpro"), model.read_bytes()
    for call in (
        lambda: tez.write(net, model),
        lambda: tez.write(net, save(before, "exported.xml")),
        lambda: tez.write(net, tmp_path / "a.pnpro", "dot"),
        lambda: tez.solve(job, html=model),
    ):
        with pytest.raises(tez.Tez2GspnError, match="is not replaced"):
            call()
    assert model.read_bytes() == before


def test_a_net_is_not_saved_over_the_file_of_another_tool_that_it_came_from(tmp_path):
    path = tmp_path / "theirs.pnml"
    tez.write(ONE_TASK, path, "dice")
    path.write_text(before := path.read_text().replace("Written by tez2gspn", "Drawn by hand"))
    with pytest.raises(tez.Tez2GspnError, match="is not replaced"):
        tez.write(tez.read(path), path)
    assert path.read_text() == before


def calls():
    net = tez.transform(ONE_TASK)
    return {
        tez.load: {"path": MODEL},
        tez.check: {"path": MODEL},
        tez.params: {"path": MODEL},
        tez.save: {"job": ONE_TASK, "path": "job.uml"},
        tez.transform: {"job": ONE_TASK},
        tez.solve: {"subject": ONE_TASK, "engine": "fluid"},
        tez.write: {"net": net, "path": "net.pnml"},
        tez.read: {"path": CASES.parent / "released" / "deadlock.pnml"},
        tez.sweep: {"path": MODEL, "vary": {"cores": [2]}, "engine": "fluid"},
        tez.size: {"path": MODEL, "vary": {"cores": [2]}, "deadline": 999, "engine": "fluid"},
        tez.import_log: {"logs": LOG},
        tez.advise: {"paths": MODEL},
        tez.compare: {"old": LOG, "new": LOG},
        tez.to_snakes: {"net": net},
        tez.Job: {"name": "j", "vertices": ONE_TASK.application.vertices},
        tez.Vertex: {"name": "v", "tasks": 1, "time": 1},
        tez.Edge: {"producer": "a", "consumer": "b"},
        tez.Host: {"name": "h", "cores": 2},
        tez.Queue: {"name": "q"},
        tez.Mix: {"jobs": [ONE_TASK]},
        tez.Container: {},
        tez.Closed: {"users": 2},
        tez.Open: {"rate": 1},
        tez.Once: {},
    }


@pytest.mark.parametrize("function", calls(), ids=lambda function: function.__name__)
def test_any_wrong_argument_raises_our_error(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right, missed = calls()[function], []
    internal = {"source", "variables", "warnings", "reserved_cores", "reserved_memory"}
    names = set(inspect.signature(function).parameters)
    if "options" in names:
        names |= {*inspect.signature(tez.load).parameters, *inspect.signature(tez.solve).parameters}
    for name in sorted(names - internal):
        for wrong in (object(), [object()], math.nan, -1.5, b"x", np.array([1j, 2j])):
            try:
                function(**right | {name: wrong})
                missed.append((name, wrong, "is taken"))
            except tez.Tez2GspnError:
                pass
            except Exception as error:
                missed.append((name, wrong, error))
    assert missed == []


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: tez.load([MODEL, SAMPLES / "pipeline.uml"]), "add together=True"),
        (lambda: tez.load(MODEL, queues="capacity-scheduler.xml"), "add together=True"),
        (lambda: tez.load(MODEL, {"a.users": 2}), "add together=True"),
        (lambda: tez.sweep(ONE_TASK, {"cores": [1, 2]}), "write it with save"),
        (lambda: tez.solve(str(MODEL)), "give a Job, a Mix or a Net"),
        (lambda: tez.solve(ONE_TASK, deadline={"etl": 5}), "no job has that name"),
        (lambda: tez.solve(tez.Mix([ONE_TASK]), deadline={"on": 5}), "did you mean one"),
        (lambda: tez.solve(tez.transform(ONE_TASK), price=1), "no nodes to pay for"),
    ],
)
def test_a_mistake_names_its_remedy(call, said):
    with pytest.raises(tez.Tez2GspnError, match=said):
        call()

"""The JSON of runs and mixes, on cases that can be worked out by hand."""

import json
import math

import pytest

import tez2gspn
from tez2gspn import Job
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host, Queue
from tez2gspn.metamodels.distributions import Deterministic, Exponential
from tez2gspn.metamodels.mix import Mix
from tez2gspn.questions.prediction import Prediction
from tez2gspn.questions.records import json_line, record
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Deadline, Options


def job(time, tasks=1, **more):
    return Job("j", [Vertex("v", tasks, time)], hosts=[Host("h", 4, nodes=3)], **more)


def json_of(subject, deadlines=(), price=None):
    result = solve(Problem(subject), "sim", Options(deadlines=deadlines))
    return json.loads(
        json_line(record(Prediction("", result, subject, price=price, deadlines=deadlines)))
    )


PAIR = Mix(
    {"a": job(Deterministic(3600), 2, queue="x"), "b": job(Deterministic(1800), queue="y")},
    [Queue("x", 70)],
)


def test_a_job_pays_for_every_node_while_it_runs():
    assert json_of(job(Deterministic(1800)), price=2)["cost"] == {"mean": 3, "half_width": 0}
    assert "cost" not in json_of(job(Deterministic(1800)))
    assert "cost" not in json_of(Job("j", [Vertex("v", 1, Deterministic(1))]), price=2)


def test_the_chance_is_that_of_the_deadline_which_was_asked():
    found = json_of(job(Exponential(10), deadline=5), (Deadline(20),))["deadline"]
    assert (found["seconds"], found["met"]) == (20, True)
    chance = found["probability"]
    assert abs(chance["mean"] - (1 - math.exp(-2))) < chance["half_width"] < 0.01


def test_a_mix_has_its_classes_queues_and_makespan_and_the_classes_share_its_bill():
    found = json_of(PAIR, (Deadline(2000),), price=1)
    assert found["makespan"]["mean"] == 3600
    assert found["queues"]["x"]["utilization"]["mean"] == pytest.approx(3 / 12)
    assert found["variables"]["queue.y.capacity"] == 30
    a, b = found["jobs"].values()
    assert {"response_time", "queueing_time", "throughput", "vertices"} <= a.keys()
    assert [a["cost"]["mean"], b["cost"]["mean"]] == pytest.approx([2.25, 0.75])
    assert found["cost"]["mean"] == pytest.approx(1.5)
    assert (a["deadline"]["met"], b["deadline"]["met"]) == (False, True)
    assert (a["deadline"]["probability"]["mean"], b["deadline"]["probability"]["mean"]) == (0, 1)


def test_the_net_of_a_mix_gives_the_same_figures(cli):
    tez2gspn.write(tez2gspn.transform(PAIR), "mix.pnml")
    solved, run = cli("solve", "mix.pnml", "--json").record, json_of(PAIR)
    assert all(solved[key] == run[key] for key in ("queues", "hosts", "makespan"))
    for name, measures in solved["jobs"].items():
        assert measures["response_time"] == run["jobs"][name]["response_time"]

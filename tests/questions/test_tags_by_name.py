"""`ELEMENT.TAG` gives the job that drawing that value would."""

import pytest
from drawing import BARRIER, BC, SG, draw, fixed, job_of, vertex
from support import SAMPLES

import tez2gspn as tez
from tez2gspn.transforms.from_uml.retagging import TAGS

VARIED = ["(expr=4, statQ=mean)", "(expr=1, statQ=variance)"]


def model(**tags):
    join = vertex(4, fixed(3), **BARRIER) | tags
    return draw({"Map 1": vertex(8, fixed(10)), "Join": join}, {("Map 1", "Join"): SG})


def seconds(job):
    return tez.solve(job, "fluid").response_time.mean


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("Join.hostDemand", "5s", 25),
        ("Map 1.hostDemand", "500ms", 4),
        ("Map_1.parallelism", 9, 33),
        ("Join.vCores", 2, 26),
        ("cluster.resMult", 8, 13),
        ("Job.closeTime", "1min", 83),
        ("Map_1->Join.hostDemand", 2, 25),
        ("Map 1 -> Join.hostDemand", "2", 25),
    ],
)
def test_the_waves_add_up(name, value, expected):
    assert seconds(job_of(model(), {name: value})) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("drawn", "given", "expected"),
    [
        (fixed("$unset"), "8s", tez.Deterministic(8)),
        ("(expr=$unset, unit=ms)", 8, tez.Exponential(8)),
        (VARIED, 8, tez.Gamma(16, 8)),
        ("uniform(1, 3)", "8s", tez.Uniform(4, 12)),
        (VARIED, "exp(8)", tez.Exponential(8)),
        (VARIED, fixed(8), tez.Deterministic(8)),
        (VARIED, 0, tez.Deterministic(0)),
    ],
)
def test_a_plain_time_keeps_the_drawn_shape(drawn, given, expected):
    assert (
        job_of(model(hostDemand=drawn), {"Join.hostDemand": given}).vertex["Join"].time == expected
    )


def test_lists_words_and_a_flow_with_no_stereotype():
    hosts = {"a": {"resMult": 1}, "b": {"resMult": 2, "memSize": 8192}}
    text = draw({"A": vertex(2, 1, on="a"), "B": vertex(2, 1, on="a")}, {"AB": None}, hosts)
    values = {"A.taskWeights": [1, 3], "B.host": "b", "B.memory": "4GB"}
    job = job_of(text, values | {"A->B.dataMovementType": "Broadcast"})
    assert job.vertex["A"].weights == (1, 3)
    assert (job.vertex["B"].host.name, job.vertex["B"].memory) == ("b", 4096)
    assert ([e.movement.value for e in job.edges], job.warnings) == ([*BC.values()], ())


def test_files_and_the_command_line_in_their_order(cli, save):
    path, fluid = save(model()), ("--engine", "fluid", "--json", "--no-pnml")

    def mean(*more):
        return cli(path, *fluid, *more).record["response_time"]["mean"]

    save('[Join]\nhostDemand = "1s"', "model.params.toml")
    other = "--params", save("Join.hostDemand = 2", "other.toml")
    assert [mean(), mean(*other), mean(*other, "--set", "Join.hostDemand=4s")] == [21, 22, 24]


def test_a_sweep_and_a_sizing(cli, save):
    path = save(model())
    vary = {"Join.hostDemand": "1s,1min", "Join.virtualCores": [1, 2]}
    swept = tez.sweep(path, vary, engine="fluid")
    assert [row["response_time"] for row in swept.rows()] == [21, 22, 80, 140]
    assert swept.warnings == ()
    sized = tez.size(path, {"cluster.resMult": "1:20"}, deadline=13)
    assert sized.values == {"cluster.resMult": 8}
    (warning,) = tez.sweep(path, {"Job.reuseTime": "1,2"}, engine="fluid").warnings
    assert "Job.reuseTime has no effect" in warning


def test_a_mix_takes_a_tag_for_every_class_or_for_one(save):
    paths = [save(model(), f"{name}.uml") for name in "abc"]
    save("Map_1.hostDemand = 7", "c.params.toml")
    mix = tez.load(paths, {"b.Join.hostDemand": 2, "Join.hostDemand": 1}, together=True)
    assert [[v.time.mean for v in job.vertices] for job in mix.jobs.values()] == [
        [10, 1],
        [10, 2],
        [7, 1],
    ]


def test_one_model_of_a_batch_is_enough(cli, save):
    paths = save(model(), "a.uml"), save(draw({"A": vertex(1, fixed(2))}), "b.uml")
    records = cli(*paths, "--set", "Join.hostDemand=1", "--json", "--engine", "fluid").records
    assert [record["response_time"]["mean"] for record in records] == [21, 2]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("Join.hostDemnd=1", "Join has no tag hostDemnd to set; did you mean hostDemand?"),
        ("Jion.hostDemand=1", "no element is named Jion; did you mean Join?"),
        ("Job.respT=1", "use --deadline"),
        ("Join.hostDemand=5GB", "'GB' is not a unit of time"),
        ("Join.parallelism=0", "Join: parallelism '0': 0 is too small"),
        ("Join.host=clustr", "no host is named clustr; did you mean cluster?"),
    ],
)
def test_a_mistake_is_named(cli, save, setting, said):
    outcome = cli("check", save(model()), "--set", setting)
    assert (outcome.status, said in outcome.err) == (1, True), outcome.err


def test_a_name_that_two_elements_share_is_refused():
    with pytest.raises(tez.Tez2GspnError, match="fits several elements"):
        job_of(draw({"Job": vertex(1, 1)}), {"Job.hostDemand": 2})


def test_an_imported_model_says_which_variable_to_set():
    job = tez.load(SAMPLES / "imported", {"Reducer_3.parallelism": 5})
    assert job.vertex["Reducer 3"].tasks == 5
    assert any("set Reducer_3_tasks" in warning for warning in job.warnings)


@pytest.mark.slow
@pytest.mark.parametrize("together", [[], ["--together"]])
def test_no_tag_of_an_imported_model_ends_in_a_traceback(cli, together):
    for tag in sorted(TAGS):
        outcomes = [
            cli("check", SAMPLES / "imported", *together, "--set", f"{element}.{tag}=1")
            for element in ("Map_2", "cluster", "dag_1798201523777_0001_1", "Map_2->Reducer_3")
        ]
        assert any("to set" not in o.err and "no element" not in o.err for o in outcomes), tag


def test_a_typed_tag_wins_over_a_files_even_where_that_names_the_job(save):
    file = save('[a.Join]\nhostDemand = "1s"\n', "p.toml")
    given = {"together": True, "params": file}
    mix = tez.load([save(model(), "a.uml")], {"Join.hostDemand": "20s"}, **given)
    assert mix.jobs["a"].vertex["Join"].time.mean == 20


def test_a_value_that_another_overrules_is_told_of(save):
    file = save(draw({"A": vertex(4, fixed("$t"))}, context=["in$t=1"]))
    (told,) = tez.load(file, {"A.hostDemand": "5s", "t": 9}).warnings
    assert "A.hostDemand is set, so t does not change that tag" in told
    assert tez.load(file, {"A.hostDemand": "2*$t", "t": 9}).warnings == ()
    (told,) = tez.load(file, {"A.taskWeights": [1, 1, 1, 9]}, cv=0).warnings
    assert "cv takes the place of A.taskWeights" in told

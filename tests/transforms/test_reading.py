"""What the tags of a model mean."""

import socket
from fractions import Fraction

import pytest
from drawing import BC, OO, SG, apply, draw, fixed, job_of, vertex

import tez2gspn
from tez2gspn.metamodels import distributions
from tez2gspn.metamodels.application import Movement
from tez2gspn.metamodels.workload import Closed, Open


@pytest.mark.parametrize(
    ("demand", "law"),
    [
        ("3", distributions.Exponential(3)),
        ("exp(3)", distributions.Exponential(3)),
        (" ( unit = MS , statq=Mean, expr=1500 )\n", distributions.Exponential(1.5)),
        ("(value=2,unit=min,statQ=determ)", distributions.Deterministic(120)),
        ("(2, hrs)", distributions.Exponential(7200)),
        ("(expr=(2*$t+1)/4,unit=h)", distributions.Exponential(3600 * 7 / 4)),
        ("max(1, floor($t/2), ceil(1.2e0)) - -1", distributions.Exponential(3)),
        ("8 - 2 - 1", distributions.Exponential(5)),
        ("(expr=gamma(4, 2000),unit=ms)", distributions.Gamma(4, 2)),
        ("uniform(1, 3)", distributions.Uniform(1, 3)),
        ("triangular(min=1, mode=2, max=6)", distributions.Triangular(1, 6, 2)),
        ("normal(5, 0)", distributions.Deterministic(5)),
        ("0", distributions.Deterministic(0)),
        (["(expr=6)", "(expr=2250000,unit=ms,statQ=variance)"], distributions.Gamma(16, 6)),
        (["(expr=0,statQ=variance)", "(expr=6)"], distributions.Deterministic(6)),
    ],
)
def test_a_duration_is_read_as(demand, law):
    text = draw({"A": vertex(1, demand), "B": vertex(1, 1)}, context=["in$t=3"])
    assert job_of(text).vertices[0].time == law


def test_speed_divides_task_times_and_no_others():
    hosts = {"h": {"speedFactor": 2, "cntxtSwT": fixed(1)}}
    job = job_of(
        draw({"A": vertex(1, "uniform(2,6)")}, hosts=hosts, scenario={"hostDemand": fixed(3)})
    )
    assert (job.vertices[0].time, job.hosts[0].launch.mean, job.startup.mean) == (
        distributions.Uniform(1, 3),
        1,
        3,
    )
    assert job.hosts[0].cores == 1


def test_cv_reshapes_every_duration_of_the_job_but_not_the_think_time():
    text = draw(
        {"A": vertex(1, "uniform(2,6)")}, scenario={"hostDemand": 3}, workload="closed(2, 7)"
    )
    job = job_of(text, cv=0.5)
    assert (job.vertices[0].time, job.startup, job.workload) == (
        distributions.Gamma(4, 4),
        distributions.Gamma(4, 3),
        Closed(2, 7),
    )


@pytest.mark.parametrize(
    ("edge", "tags", "fractions"),
    [
        (SG, {}, ("1/4", "3/4")),
        (SG, {"minSrcFraction": 0.9}, ("9/10", "9/10")),
        (SG, {"maxSrcFraction": 0.1}, ("1/10", "1/10")),
        (BC, {}, (1, 1)),
        (BC, {"maxScrFraction": 0}, (0, 0)),
        (BC, {"minSrcFraction": "1/3"}, ("1/3", 1)),
    ],
)
def test_slow_start_defaults(edge, tags, fractions):
    v = job_of(draw({"A": vertex(1, 1), "B": vertex(1, 1, **tags)}, {("A", "B"): edge})).vertices[1]
    assert (v.min_fraction, v.max_fraction) == tuple(map(Fraction, fractions))


def test_a_task_takes_its_size_from_the_scenario_and_then_the_defaults():
    hosts = {"h": {"resMult": 8, "memSize": 9000}}
    vertices = {"A": vertex(1, 1, vCores=3), "B": vertex(1, 1, memory="(value=2,unit=GB)")}
    job = job_of(draw(vertices, hosts=hosts, scenario={"taskVirtualCores": 2}))
    assert [(v.cores, v.memory) for v in job.vertices] == [(3, 1024), (2, 2048)]


@pytest.mark.parametrize(
    ("pattern", "options", "workload"),
    [
        ("closed=(population=2, extDelay=(expr=500,unit=ms))", {}, Closed(2, 0.5)),
        ("closed(3)", {"think": 4}, Closed(3, 4)),
        ("closed=(population=$unset, extDelay=2)", {"users": 5}, Closed(5, 2)),
        ("open=(arrivalRate=(expr=6, unit=rpm, statQ=mean))", {}, Open(0.1)),
        ("(open=(interArrivalTime=(value=exp(4),unit=seconds)))", {}, Open(0.25)),
        ("open(8)", {}, Open(0.125)),
        ("open(8)", {"users": 2}, Closed(2, 0)),
        ("closed(3)", {"arrival_rate": 0.5}, Open(0.5)),
    ],
)
def test_a_workload_is_read_as(pattern, options, workload):
    assert job_of(draw({"A": vertex(1, 1)}, workload=pattern), **options).workload == workload


def test_values_come_from_set_then_params_then_the_file_beside_then_the_model(save):
    vertices = {name: vertex(f"${name}", 1) for name in "abcd"}
    model = save(draw(vertices, context=[f"in${name}=1" for name in "abcd"]))
    save("a = 2\nb = 2\nc = 2\n", "model.params.toml")
    job = tez2gspn.load(model, {"$a": 4}, params=save("a = 3\nb = 3\nc = ''", "p.toml"))
    assert [v.tasks for v in job.vertices] == [4, 3, 2, 1]


def test_only_variables_that_affect_the_result_need_a_value():
    scenario = {"amMemory": "$a", "taskVirtualCores": "$b"}
    text = draw(
        {"A": vertex(2, 1, virtualCores=1, memory="$c", minSrcFraction="$d")}, scenario=scenario
    )
    assert job_of(text).variables == {}


def test_an_output_variable_is_in_the_unit_that_it_names():
    scenario = {
        "respT": ["(expr=$r,unit=ms,source=calc)", "(expr=1,unit=min,source=req)"],
        "throughput": ["(expr=$x,unit=rpm,source=calc)"],
    }
    hosts = {"h": {"resMult": 4, "utilization": ["(expr=$u,unit=%,source=calc)"]}}
    job = job_of(draw({"A": vertex(1, fixed(2))}, hosts=hosts, scenario=scenario))
    assert tez2gspn.solve(job).outputs == pytest.approx({"r": 2000, "x": 30, "u": 25})
    assert job.deadline == 60


def test_forks_and_joins_are_looked_through():
    nodes = '<node xmi:type="uml:ForkNode" xmi:id="f"/><node xmi:type="uml:JoinNode" xmi:id="j"/>'
    edges = {("A", "f"): None, ("f", "B"): BC, ("f", "j"): None, ("B", "j"): None, ("j", "C"): OO}
    job = job_of(draw({name: vertex(2, 1) for name in "ABC"}, edges, inside=nodes))
    assert {(e.producer + e.consumer, e.movement) for e in job.edges} == {
        ("AB", Movement.BROADCAST),
        ("AC", Movement.ONE_TO_ONE),
        ("BC", Movement.ONE_TO_ONE),
    }


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (draw({"A": vertex(1, 1, virtualCore=2)}), "did you mean virtualCores?"),
        (draw({"A": vertex(1, 1)}, hosts={"h": {"resmult": 2}}), "did you mean resMult?"),
        (draw({"A": vertex(1, ["1", "(expr=9,statQ=max)"])}), "statQ=max is skipped"),
        (draw({"A": vertex(1, 1, minSrcFraction=0.5)}), "no effect on a root"),
        (draw({"A": vertex(1, 1)}, hosts={}), "unlimited cores"),
        (
            draw({"A": vertex(1, 1), "B": vertex(2, 1)}, {("A", "B"): None}),
            "taken as scatter-gather",
        ),
        (draw({"A": vertex(1, 1)}, applied=apply("Tez:TezVertex", "gone", {})), "is gone"),
        (
            draw({"A": vertex(1, 1)}, applied=apply("Tez:TezVertex", "h0", {})),
            "no effect on this Device",
        ),
        (draw({"A": vertex("$n", 1)}, context=["in$n={2, 4}"]), "its first value is used"),
        (
            draw({"A": vertex(1, 1)}, scenario={"throughput": "(expr=$x,unit=s,source=calc)"}),
            "not a unit of frequency",
        ),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_what_is_doubtful_gets_one_warning(text, warning):
    (only,) = job_of(text).warnings
    assert warning in only


def test_a_model_with_no_host_runs_all_tasks_at_once():
    result = tez2gspn.solve(job_of(draw({"A": vertex(5000, fixed(2))}, hosts={})))
    assert (result.response_time.mean, result.hosts) == (2, {})


def test_no_address_or_file_that_a_model_names_is_opened(save):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/x"
        xsi = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
        located = f'{xsi} xsi:schemaLocation="urn:x {address}" xmi:version'
        beside = f'<profileApplication><appliedProfile href="{address}#p"/></profileApplication>'
        text = draw({"A": vertex(3, 1)}, beside=beside).replace("xmi:version", located, 1)
        assert job_of(text).vertices[0].tasks == 3
        secret = save("7", "secret.txt")
        doctype = (
            f'<!DOCTYPE x SYSTEM "{address}" [<!ENTITY e SYSTEM "{secret.as_uri()}">]>\n<xmi:XMI'
        )
        with pytest.raises(tez2gspn.Tez2GspnError, match="a DOCTYPE is not allowed"):
            job_of(
                draw({"A": vertex(1, ["E"])}).replace(">E<", ">&e;<").replace("<xmi:XMI", doctype)
            )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

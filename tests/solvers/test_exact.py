"""The exact engine against closed forms and against Storm."""

import math

import pytest
from drawing import draw, job_of, vertex
from scipy import integrate, stats
from support import CASES, assert_covers, net_of, step

import tez2gspn
from tez2gspn import Tez2GspnError
from tez2gspn.metamodels.distributions import Gamma
from tez2gspn.support import limits


@pytest.mark.parametrize(("case", "time"), [("small", 182.19387), ("large", 1707.10699)])
def test_the_benchmark_cases(cli, case, time):
    got = cli(CASES / f"bench-{case}.uml", "--engine", "exact", "--json", "--no-pnml").record
    mean, half_width = (got["response_time"][key] for key in ("mean", "half_width"))
    assert (mean, half_width) == (pytest.approx(time, abs=1e-5), 0)
    assert got["states"] == sum(v["tasks"] for v in got["vertices"].values())


def test_erlang_times_become_phases():
    slowest, _ = integrate.quad(lambda t: 1 - stats.gamma(4, scale=1.5).cdf(t) ** 3, 0, math.inf)
    result = tez2gspn.solve(job_of(draw({"A": vertex(3, 6)}), cv=0.5), "exact")
    assert result.response_time.mean == pytest.approx(slowest)
    assert result.vertices["A"].phases["working"].mean == pytest.approx(6)


def test_start_end_and_phases_agree_with_the_simulator_where_tasks_are_evicted():
    job = tez2gspn.load(CASES / "eviction.uml", cv=1)
    exact, simulated = tez2gspn.solve(job, "exact"), tez2gspn.solve(job, precision=0.003)
    for name, v in exact.vertices.items():
        other = simulated.vertices[name]
        for got, truth in zip(
            (other.start, other.end, *other.phases.values()),
            (v.start, v.end, *v.phases.values()),
            strict=True,
        ):
            assert_covers(got, truth.mean)


@pytest.mark.parametrize(
    ("demand", "options", "words"),
    [
        ("uniform(1,2)", {}, "use engine='sim' or fluid, or cv=1"),
        ("gamma(2.5,1)", {}, "has a gamma time"),
        ("1", {"arrival_rate": 0.1}, "open arrivals"),
    ],
)
def test_what_has_no_finite_chain_is_refused(demand, options, words):
    with pytest.raises(Tez2GspnError, match=words):
        tez2gspn.solve(job_of(draw({"A": vertex(3, demand)}), **options), "exact")


def test_an_erlang_time_that_can_be_cut_short_is_refused():
    net = net_of({"a": 1}, step("t", "a", "a", delay=Gamma(2, 1)), step("u", "a", "b", rate=1))
    with pytest.raises(Tez2GspnError, match="can be cut short"):
        tez2gspn.solve(net, "exact")


def test_the_search_stops_at_the_limit(cli):
    outcome = cli(CASES / "gamma.uml", "--engine", "exact", "--max-states", 5000, "--no-pnml")
    assert outcome.status == 1
    assert "more than 5,000 states" in outcome.err


@pytest.mark.parametrize(("room", "load"), [(3, 0.5), (3000, 2), (40_000, 0.9999)])
def test_a_long_queue_whichever_end_is_likely(room, load):
    net = net_of(
        {"free": room}, step("in", "free", "q", rate=load), step("out", "q", "free", rate=1)
    )
    weights = [math.exp((n - room * (load > 1)) * math.log(load)) for n in range(room + 1)]
    mean = sum(n * weight for n, weight in enumerate(weights)) / sum(weights)
    assert tez2gspn.solve(net, "exact").places["q"].mean == pytest.approx(mean, rel=1e-7)


def test_a_large_cyclic_chain_has_its_product_form():
    rates = (1, 2, 3, 4, 5)
    ring = [
        step(f"t{n}", f"p{n}", f"p{(n + 1) % 5}", rate=rate, servers=0)
        for n, rate in enumerate(rates)
    ]
    result = tez2gspn.solve(net_of({"p0": 30}, *ring), "exact")
    assert result.states == math.comb(34, 4)
    assert result.transitions["t0"].mean == pytest.approx(30 / sum(1 / r for r in rates), rel=1e-9)


def test_closed_classes_are_weighed_by_the_chance_of_reaching_them():
    forks = step("left", "a", "b", rate=1), step("right", "a", "c", rate=3)
    loops = step("b-loop", "b", "b", rate=8), step("c-loop", "c", "c", rate=2)
    result = tez2gspn.solve(net_of({"a": 1}, *forks, *loops), "exact")
    assert (result.places["b"].mean, result.transitions["c-loop"].mean) == pytest.approx(
        (0.25, 1.5)
    )
    partly_dead = tez2gspn.solve(net_of({"a": 1}, *forks, loops[0]), "exact").deadlock
    assert (partly_dead.probability.mean, partly_dead.time) == (pytest.approx(0.75), None)


def test_the_search_keeps_to_the_time_limit():
    lanes = draw({name: vertex(200, 1) for name in "ABC"}, {("A", "C"): {}, ("B", "C"): {}}, 64)
    with pytest.raises(Tez2GspnError, match=r"not solved after 0\.2 s, with [\d,]+ states found"):
        tez2gspn.solve(job_of(lanes), "exact", max_seconds=0.2)


@pytest.mark.parametrize(("most", "states"), [(2**20, r"[\d,]+"), (2**23, "40,001")])
def test_the_search_and_the_solution_keep_to_the_memory_limit(monkeypatch, most, states):
    monkeypatch.setattr(limits, "CHAIN_BYTES", most)
    net = net_of(
        {"free": 40_000}, step("in", "free", "q", rate=1), step("out", "q", "free", rate=2)
    )
    with pytest.raises(Tez2GspnError, match=f"chain of {states} states needs more than the limit"):
        tez2gspn.solve(net, "exact")

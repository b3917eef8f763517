"""The simulator as a general GSPN tool, against closed forms and the Markov chain."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from drawing import draw, job_of, vertex
from scipy import stats
from support import CASES, SAMPLES, assert_covers, net_of, random_net, step

import tez2gspn
from tez2gspn import Tez2GspnError
from tez2gspn.metamodels.distributions import Deterministic, Gamma, Uniform
from tez2gspn.metamodels.net import INFINITE
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.sim.estimates import student_t
from tez2gspn.solvers.tables import tabulate

ENGINES = pytest.mark.parametrize("engine", ["sim", "exact"])


@pytest.mark.parametrize(
    ("written", "law"),
    [
        ("exp(2)", stats.expon(scale=2)),
        ("gamma(16, 8)", stats.gamma(16, scale=0.5)),
        ("gamma(1.3, 2.6)", stats.gamma(1.3, scale=2)),
        ("gamma(0.4, 2)", stats.gamma(0.4, scale=5)),
        ("uniform(1, 4)", stats.uniform(1, 3)),
        ("triangular(1, 5, 2)", stats.triang(0.25, 1, 4)),
        ("normal(1, 2)", stats.truncnorm(-0.5, np.inf, 1, 2)),
        ("normal(50, 2)", stats.norm(50, 2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_times_follow_their_law_into_the_tails(written, law):
    job = job_of(draw({"A": vertex(1, written)}))
    count = 400_000
    times = (
        Simulator(tabulate(tez2gspn.transform(job)), Options())
        .run(blocks_of([0], 0, count))
        .times["time"]
    )
    edges = np.array([0, 1e-4, 1e-3, *np.linspace(0.01, 0.99, 50), 1 - 1e-3, 1 - 1e-4, 1])
    seen, _ = np.histogram(law.cdf(times), edges)
    assert stats.chisquare(seen, np.diff(edges) * count).pvalue > 1e-3
    assert job.vertices[0].time.mean == pytest.approx(law.mean())


def test_percentiles_are_those_of_the_slowest_of_five_exponentials():
    response = tez2gspn.solve(
        job_of(draw({"A": vertex(5, 2)}, hosts=5)), runs=300_000
    ).response_time
    for got, share in ((response.p50, 0.5), (response.p95, 0.95), (response.p99, 0.99)):
        assert got == pytest.approx(-2 * math.log(1 - share ** (1 / 5)), rel=0.012)


def test_student_t_is_within_a_part_in_two_thousand():
    for freedom in (*range(1, 40), 1000):
        assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=5e-4)


@ENGINES
@pytest.mark.parametrize("servers", [1, 2, INFINITE])
def test_a_finite_queue_with_k_servers(engine, servers):
    net = net_of(
        {}, step("in", "", "q", unless="q q q q", rate=3), step("out", "q", rate=2, servers=servers)
    )
    weights = np.cumprod([1, *(1.5 / min(n, servers or n) for n in range(1, 5))])
    result = tez2gspn.solve(net, engine)
    assert_covers(result.places["q"], weights @ np.arange(5) / weights.sum())
    assert_covers(result.transitions["out"], 3 * (1 - weights[4] / weights.sum()))


@ENGINES
def test_the_enabling_degree_is_rounded_down(engine):
    net = net_of(
        {"a": 5}, step("pair", "a a", "b", rate=1, servers=INFINITE), step("back", "b b", "a a a a")
    )
    assert_covers(tez2gspn.solve(net, engine).transitions["back"], 1 / 1.5)


@ENGINES
def test_priority_beats_weight_and_weights_share_the_rest(engine):
    choices = [
        step(name, "b", "a", priority=p, weight=w)
        for name, p, w in (("x", 2, 1), ("y", 2, 3), ("z", 1, 99))
    ]
    rates = tez2gspn.solve(
        net_of({"a": 1}, step("t", "a", "b", rate=4), *choices), engine
    ).transitions
    for name, rate in (("x", 1), ("y", 3), ("z", 0)):
        assert_covers(rates[name], rate)


@ENGINES
def test_a_loop_of_immediate_transitions_that_ends_by_chance(engine):
    net = net_of(
        {"a": 1},
        step("t", "a", "b", rate=1),
        step("again", "b", "b", weight=9),
        step("leave", "b", "a"),
    )
    assert_covers(tez2gspn.solve(net, engine).transitions["again"], 9)


def test_a_firing_that_crosses_many_thresholds_wakes_them_all():
    gates = {f"gate{k}": 1 for k in range(1, 13)}
    tests = [
        step(f"pass{k}", "a " * k + gate, "a " * k + "done") for k, gate in enumerate(gates, 1)
    ]
    fill = step("fill", "idle", "a " * 12, rate=2)
    reset = step("reset", "a done " * 12, " ".join(["idle", *gates]))
    result = tez2gspn.solve(net_of({"idle": 1, **gates}, fill, *tests, reset))
    assert_covers(result.transitions["reset"], 2)


def test_a_timer_is_lost_when_its_transition_is_disabled_even_for_an_instant():
    net = net_of(
        {"a": 1},
        step("timeout", "a", "a", delay=Deterministic(1)),
        step("poke", "a", "b", rate=1),
        step("back", "b", "a"),
    )
    assert_covers(tez2gspn.solve(net).transitions["timeout"], 1 / math.expm1(1))


def test_a_server_that_loses_its_token_is_chosen_at_random():
    def net(delay):
        serve = step("serve", "q", delay=delay, servers=INFINITE)
        return net_of(
            {}, step("in", "", "q", rate=3), serve, step("quit", "q", rate=1, servers=INFINITE)
        )

    assert_covers(tez2gspn.solve(net(Uniform(0, 2))).transitions["serve"], 3 * -math.expm1(-2) / 2)


def test_equal_fixed_delays_in_conflict_share_the_firings():
    rivals = [step(name, "a", "a b", delay=Deterministic(1)) for name in "xy"]
    rivals = [replace(t, puts={"b": 1}) for t in rivals]
    assert_covers(
        tez2gspn.solve(net_of({"a": 1}, *rivals, step("back", "b", "a"))).transitions["x"], 0.5
    )


@ENGINES
@pytest.mark.parametrize("servers", [1, 2, INFINITE])
def test_erlang_times_obey_the_loss_formula_whatever_the_servers(engine, servers):
    room = servers or 3
    serve = step("out", "q", "free", delay=Gamma(3, 1), servers=servers)
    net = net_of({"free": room}, step("in", "free", "q", rate=2), serve)
    terms = [2**n / math.factorial(n) for n in range(room + 1)]
    assert_covers(tez2gspn.solve(net, engine).places["q"], 2 * (1 - terms[-1] / sum(terms)))


@pytest.mark.parametrize("seed", range(12))
def test_simulation_and_markov_chain_agree_on_random_nets(seed):
    net = random_net(random.Random(seed))
    exact, simulated = tez2gspn.solve(net, "exact"), tez2gspn.solve(net, runs=500_000)
    for kind in ("places", "transitions"):
        for name, measure in getattr(simulated, kind).items():
            truth = getattr(exact, kind)[name].mean
            assert abs(measure.mean - truth) <= 2.5 * measure.half_width + 1e-4


@ENGINES
def test_a_dead_net_and_an_endless_loop_are_errors(engine):
    with pytest.raises(Tez2GspnError, match="the net is dead"):
        tez2gspn.solve(net_of({}, step("t", "a", "b", rate=1)), engine)
    for extra in ([], [step("w", "b", "a")]):
        loop = net_of({"a": 1}, step("u", "a", "b"), step("v", "b", "a"), *extra)
        with pytest.raises(Tez2GspnError, match="fire without end"):
            tez2gspn.solve(loop, engine)


@ENGINES
def test_a_job_that_gets_stuck_is_an_error(engine):
    net = tez2gspn.transform(tez2gspn.load(CASES / "pipeline.uml"))
    starved = tuple(replace(p, tokens=0) if p.id == "cluster.p_R" else p for p in net.places)
    with pytest.raises(Tez2GspnError, match="the net is dead"):
        tez2gspn.solve(replace(net, places=starved), engine)


@ENGINES
def test_a_marking_that_would_overflow_is_an_error(engine):
    net = net_of({"a": 0}, replace(step("t", rate=1), puts={"a": 2**60}))
    with pytest.raises(Tez2GspnError, match="unbounded"):
        tez2gspn.solve(net, engine)


@pytest.mark.parametrize("workload", [{}, {"users": 3, "think": 200}, {"arrival_rate": 0.002}])
def test_threads_do_not_change_the_numbers_and_the_seed_does(workload):
    job = tez2gspn.load(SAMPLES / "hive-join.uml", **workload)
    one, many = (tez2gspn.solve(job, threads=n, precision=0.02) for n in (1, 5))
    assert one == many
    assert tez2gspn.solve(job, seed=2, precision=0.02).response_time != one.response_time


def test_runs_are_counted_exactly_and_one_run_has_no_interval(cli):
    model = CASES / "pipeline.uml"
    assert cli(model, "--no-pnml", "--json", "--runs", 1237).record["runs"] == 1237
    assert (
        cli(model, "--no-pnml", "--json", "--runs", 1).record["response_time"]["half_width"] is None
    )


def test_the_time_limit_gives_the_interval_reached_and_a_warning():
    result = tez2gspn.solve(
        tez2gspn.load(CASES / "bench-small.uml"), precision=1e-7, max_seconds=0.5
    )
    assert_covers(result.response_time, 182.19387, widths=2.5)
    assert result.warnings[0].remedy.startswith("raise max_seconds")

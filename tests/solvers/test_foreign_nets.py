"""Nets of which nothing is known: several closed classes, deadlocks, rates that are far apart.

`max_states=1` keeps the simulator from looking at the Markov chain that it is compared with.
"""

import random
from dataclasses import replace

import pytest
from support import NETS, assert_covers, net_of, random_net, step

import tez2gspn
from tez2gspn import Tez2GspnError
from tez2gspn.metamodels.distributions import Deterministic, Exponential, Uniform


def blind(net, **options):
    return tez2gspn.solve(net, "sim", **{"max_states": 1, "precision": 0.05, **options})


def faults(result):
    return " | ".join(warning.fault for warning in result.warnings)


def hard_net(rng, deadlocks):
    """A choice fills a random net with one of three markings. Its rates span four powers of ten."""
    plain = random_net(rng)
    steps = [
        replace(t, delay=Exponential(10 ** rng.uniform(-2, 2))) if t.delay else t
        for t in plain.transitions
    ]
    for tokens in rng.sample(range(1, 6), 3):
        steps.append(step(f"fill{tokens}", "start", "p0 " * tokens, rate=rng.uniform(0.2, 2)))
    if deadlocks:  # for certain, or only where the last token can be paired with another
        lost = rng.choice(["p1", "p1 p1"])
        steps.append(step("lose", lost, rate=10 ** rng.uniform(-1, 1)))
    return net_of({"start": 1}, *steps)


def pairs_of(simulated, exact):
    """Each simulated measure, with the truth."""
    if exact.deadlock:
        yield simulated.deadlock.probability, exact.deadlock.probability.mean
        if exact.deadlock.time:
            yield simulated.deadlock.time, exact.deadlock.time.mean
    truths = {**exact.places, **exact.transitions}
    for name, truth in truths.items():
        yield {**simulated.places, **simulated.transitions}[name], truth.mean


@pytest.mark.parametrize(
    ("seed", "deadlocks"),
    [
        (0, False),
        (0, True),
        pytest.param(1, False, marks=pytest.mark.slow),
        pytest.param(6, True, marks=pytest.mark.slow),
    ],
)
def test_the_simulator_agrees_with_the_markov_chain_on_hard_nets(seed, deadlocks):
    net = hard_net(random.Random(seed), deadlocks)
    for measure, truth in pairs_of(blind(net, precision=0.1), tez2gspn.solve(net, "exact")):
        assert_covers(measure, truth, widths=2.5)


def test_a_small_net_is_solved_exactly_unless_a_simulation_is_asked_for(cli):
    def solved(*more):
        return cli("solve", NETS / "two-classes.pnpro", "--json", *more).record

    assert (solved()["engine"], solved()["places"]["A"]) == (
        "exact",
        {"mean": 0.5, "half_width": 0},
    )
    for more in (["--runs", 10], ["--precision", 0.2], ["--max-states", 1, "--precision", 0.2]):
        assert solved(*more)["engine"] == "sim"


def test_a_net_with_no_markov_chain_is_simulated():
    result = tez2gspn.solve(net_of({"a": 1}, step("t", "a", "a", delay=Uniform(1, 3))))
    assert result.engine == "sim"
    assert_covers(result.transitions["t"], 0.5)


def test_closed_classes_are_weighed_by_their_chance_and_not_by_their_speed():
    result = blind(tez2gspn.read(NETS / "two-classes.pnpro"), precision=0.04)
    assert_covers(result.places["A"], 0.5)
    assert_covers(result.transitions["fast"], 50)
    assert result.places["A"].half_width < 0.02


def test_a_rare_deadlock_is_found_with_its_chance():
    result = blind(tez2gspn.read(NETS / "rare-deadlock.pnpro"), precision=0.01)
    assert_covers(result.deadlock.probability, 0.02)
    assert (result.deadlock.probability.half_width < 0.006, result.deadlock.time) == (True, None)
    assert result.places == {}


def test_a_deadlock_that_no_run_meets_is_still_named():
    choice = step("on", "s", "a", weight=1e9), step("off", "s")
    for delay, words in (
        (Exponential(1.0), "can deadlock;"),
        (Uniform(1, 2), "if its times allow"),
    ):
        net = net_of({"s": 1}, *choice, step("loop", "a", "a", delay=delay))
        assert words in faults(tez2gspn.solve(net, "sim"))


def test_a_deadlock_is_certain_only_where_the_chain_says_so():
    net = net_of({"a": 2}, step("t", "a", rate=1))
    assert tez2gspn.solve(net, "sim").deadlock.probability.half_width == 0
    assert blind(net).deadlock.probability.half_width > 0


def test_a_timeout_that_never_fires_is_no_certain_deadlock():
    coin = step("heads", "s", "a"), step("tails", "s")
    race = step("work", "a", "b", delay=Deterministic(1)), step("quit", "a", delay=Deterministic(2))
    back = step("back", "b", "a")
    net = net_of({"s": 1}, *coin, *race, back)
    assert_covers(tez2gspn.solve(net, precision=0.1).deadlock.probability, 0.5)


def test_a_deadlock_that_comes_late_is_waited_for():
    net = net_of({"a": 1}, step("spin", "a", "a", rate=1), step("die", "a", rate=1e-4))
    assert_covers(blind(net, precision=0.1).deadlock.time, 1e4)


def test_a_switch_too_slow_to_be_seen_gets_a_warning_and_a_wide_interval():
    net = tez2gspn.read(NETS / "slow-switch.pnpro")
    assert tez2gspn.solve(net).places["Up"].mean == pytest.approx(0.5)
    result = blind(net, max_seconds=10)
    assert "too short for the slow degrade" in faults(result)
    assert_covers(result.places["Up"], 0.5, widths=1)


def test_a_slow_switch_within_reach_makes_the_runs_longer():
    switches = step("down", "up", "off", rate=2e-5), step("back", "off", "up", rate=2e-5)
    net = net_of({"up": 1, "a": 1}, step("spin", "a", "a", rate=1), *switches)
    result = blind(net)
    assert_covers(result.places["up"], 0.5)
    assert (result.places["up"].half_width < 0.1, result.warnings) == (True, ())


def test_a_well_that_no_run_leaves_is_shown_by_the_chain():
    """Twelve steps uphill lead to a deeper well, though no single transition is slow."""
    climb = step("up", "low", "high", rate=0.1), step("down", "high", "low", rate=1)
    net = net_of({"low": 12}, *climb, step("over", "high " * 12, "top", rate=1))
    net = net_of({"low": 12}, *net.transitions, step("stay", "top", "top", rate=1))
    assert "as the net's Markov chain shows" in faults(tez2gspn.solve(net, "sim"))


def test_an_unbounded_place_gets_no_mean():
    net = tez2gspn.read(NETS / "unbounded.pnpro")
    assert "the tokens of Q keep growing" in faults(blind(net, runs=1))
    result = blind(net, runs=12_500_000)
    assert (result.places, "the tokens of Q keep growing" in faults(result)) == ({}, True)
    assert_covers(result.transitions["arr"], 1.01)


@pytest.mark.parametrize("bound", ["tokens", "inhibitor"])
def test_a_bounded_place_that_fills_for_ages_keeps_its_mean_with_a_warning(bound):
    fill = step("in", "free", "q", rate=2)
    if bound == "inhibitor":
        fill = replace(fill, takes={}, inhibitors={"q": 10**9})
    empty = step("out", "q", "free" * (bound == "tokens"), rate=1)
    result = blind(net_of({"free": 10**9}, fill, empty), runs=1)
    assert ("q" in result.places, "still change" in faults(result)) == (True, True)


def test_a_place_that_drains_for_ages_is_no_steady_state():
    result = blind(net_of({"a": 10**9}, step("t", "a", rate=1)), runs=1)
    assert "the means of a, t still change" in faults(result)


def test_a_leak_too_slow_to_move_the_means_is_no_steady_state():
    ring = step("on", "a", "b", rate=1), step("back", "b", "a", rate=50)
    result = blind(net_of({"a": 1000}, *ring, step("leak", "b b b", rate=1)), runs=1)
    assert "the means of leak still change" in faults(result)


def test_a_leak_that_no_run_met_is_named():
    ring = step("on", "a", "b", rate=1), step("back", "b", "a", rate=100)
    result = blind(net_of({"a": 9}, *ring, step("leak", "b " * 9, rate=1)))
    assert faults(result).startswith("leak may yet fire, which cannot be undone")


@pytest.mark.slow
def test_runs_that_slowly_change_over_are_not_taken_for_closed_classes():
    result = blind(hard_net(random.Random(214), deadlocks=False), runs=1)
    assert "still change with the run's length" in faults(result)


def test_only_what_cannot_vary_has_no_interval():
    queue = step("in", "key", "key q", unless="q " * 40, rate=1), step("out", "q", rate=4)
    overflow = step("alarm", "q " * 40, "flag", rate=1), step("reset", "flag", rate=1)
    net = net_of({"key": 1}, *queue, *overflow, step("dead", "nowhere", rate=1))
    for result in (blind(net), tez2gspn.solve(net, "sim")):
        measures = {**result.places, **result.transitions}
        assert {n for n, m in measures.items() if not m.half_width} == {"key", "nowhere", "dead"}
    clock = net_of({"a": 1}, step("t", "a", "a", delay=Deterministic(2)))
    assert blind(clock).transitions["t"] == tez2gspn.Measure(0.5, 0)


def test_threads_do_not_change_the_numbers():
    net = tez2gspn.read(NETS / "two-classes.pnpro")
    assert blind(net, threads=1) == blind(net, threads=3)


def test_a_net_that_is_dead_at_once_is_an_error():
    with pytest.raises(Tez2GspnError, match="the net is dead"):
        blind(net_of({"a": 1}, step("t", "a", "b"), step("u", "c", rate=1)))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_a_queue_near_its_capacity_is_run_until_it_has_filled(seed):
    arrive, serve = step("in", "", "q", rate=0.995, servers=1), step("out", "q", rate=1, servers=1)
    assert_covers(blind(net_of({}, arrive, serve), seed=seed).places["q"], 199, widths=1.5)

"""`inspect`, against linear algebra, a token game of its own, GreatSPN and closed forms."""

import os
import random
import shutil
import subprocess
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import optimize
from scipy.linalg import null_space
from support import CASES, SAMPLES, net_of, random_net, shared, step

import tez2gspn
from tez2gspn import Closed, Deterministic, Edge, Host, Job, Mix, Uniform, Vertex


def arbitrary_net(seed):
    rng, places = random.Random(seed), list("abcde")

    def some(*sizes):
        return " ".join(rng.choices(places, k=rng.choice(sizes)))

    steps = []
    for n in range(rng.randint(3, 7)):
        size = rng.choice([1, 1, 2, 3])
        puts = some(size, size, size, size - 1)
        steps.append(step(f"t{n}", some(size), puts, some(0, 0, 0, 1), rate=1))
    return net_of({place: rng.randint(0, 2) for place in places}, *steps)


def minimal_supports(matrix, names):
    """The sets of rows that cancel in just one way, and that with positive weights."""
    for size in range(1, len(names) + 1):
        for rows in combinations(range(len(names)), size):
            space = null_space(matrix[list(rows)].T)
            if space.shape[1] == 1 and (space * space[0] > 1e-9).all():
                yield frozenset(names[row] for row in rows)


@pytest.mark.parametrize("seed", range(30))
def test_the_invariants_are_all_the_minimal_ones(seed):
    net = arbitrary_net(seed)
    found = tez2gspn.inspect(net)
    changes = [
        [t.puts.get(p.id, 0) - t.takes.get(p.id, 0) for t in net.transitions] for p in net.places
    ]
    for invariants, nodes, matrix in (
        (found.place_invariants, net.places, np.array(changes)),
        (found.transition_invariants, net.transitions, np.array(changes).T),
    ):
        names = [node.name for node in nodes]
        expected = minimal_supports(matrix, names)
        assert sorted(map(sorted, expected)) == sorted(sorted(one.weights) for one in invariants)
        for one in invariants:
            assert not ([one.weights.get(name, 0) for name in names] @ matrix).any()
    assert found.all_invariants


def played(net):
    """The bounds, the dead transitions and the deadlock, from every marking."""
    stack, seen, fired, deadlock = [{p.id: p.tokens for p in net.places}], set(), set(), False
    while stack:
        if (key := tuple((marking := stack.pop()).values())) in seen:
            continue
        seen.add(key)
        enabled = [
            t
            for t in net.transitions
            if all(marking[p] >= n for p, n in t.takes.items())
            and all(marking[p] < n for p, n in t.inhibitors.items())
        ]
        top = max((t.priority for t in enabled if not t.delay), default=0)
        deadlock |= not enabled
        for t in (t for t in enabled if (0 if t.delay else t.priority) == top):
            fired.add(t.name)
            stack.append({p: n - t.takes.get(p, 0) + t.puts.get(p, 0) for p, n in marking.items()})
    bounds = {p.name: max(key[n] for key in seen) for n, p in enumerate(net.places)}
    return bounds, {t.name for t in net.transitions} - fired, deadlock


@pytest.mark.parametrize("seed", range(30))
def test_a_search_is_exact_and_the_structure_never_says_too_much(seed):
    net = arbitrary_net(seed) if seed % 3 else random_net(random.Random(seed))
    bounds, dead, deadlock = played(net)
    found = tez2gspn.inspect(net)
    assert (found.bounds, set(found.dead), found.deadlock) == (bounds, dead, deadlock)
    assert found.unsettled == ()
    found = tez2gspn.inspect(net, max_states=1)
    assert all(found.bounds[place] >= most for place, most in bounds.items())
    assert set(found.dead) <= dead <= {*found.dead, *found.unsettled}
    assert found.deadlock in (deadlock, None)


def test_a_queue_has_no_bound_and_cannot_deadlock():
    found = tez2gspn.inspect(net_of({}, step("come", "", "q", rate=1), step("go", "q", rate=2)))
    assert (found.bounds, found.deadlock, found.states) == ({"q": None}, False, None)
    assert found.proved_by == {"bounds": None, "dead": "search", "deadlock": "structure"}


def test_a_deadlock_beyond_reach_is_not_ruled_out():
    found = tez2gspn.inspect(net_of({"a": 10**15 + 1}, step("drain", "a a", rate=1)))
    assert (found.deadlock, found.proved_by["deadlock"]) == (None, None)


def test_a_deadlock_that_the_times_prevent_is_not_claimed():
    quick, slow = Uniform(1, 2), Uniform(3, 4)
    on, off = step("on", "a", "c", delay=quick), step("off", "a", "b", delay=slow)
    found = tez2gspn.inspect(net_of({"a": 1}, on, step("back", "c", "a"), off))
    assert (found.deadlock, found.dead, found.unsettled) == (None, (), ("off",))


def test_fixed_times_that_end_together_are_not_overlooked():
    both = step("both", "a", "b", delay=Deterministic(1), servers=2)
    found = tez2gspn.inspect(
        net_of({"a": 2}, both, step("pair", "b b", "c", priority=2), step("one", "b"))
    )
    assert (found.bounds["b"], found.dead, found.unsettled) == (2, (), ("one",))


def test_an_endless_loop_is_a_warning_beside_the_invariants():
    found = tez2gspn.inspect(net_of({"a": 1}, step("there", "a", "b"), step("back", "b", "a")))
    assert "fire without end" in found.warnings[0]
    assert [(one.weights, one.total) for one in found.place_invariants] == [({"a": 1, "b": 1}, 1)]


OUTSIDE = {
    "flexible-manufacturing.PNPRO": ({"N": 3}, 11, 4, False),
    "philosophers.4.PNPRO": ({}, 8, 4, True),
    "ClassicGSPN.xml": ({}, 1, 1, False),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_outside_nets_have_as_many_invariants_as_greatspn_finds(name):
    values, *expected = OUTSIDE[name]
    net = tez2gspn.read(shared(f"nets/{name}"), values)
    found = tez2gspn.inspect(net)
    counts = len(found.place_invariants), len(found.transition_invariants)
    assert [*counts, found.deadlock] == expected
    assert found.bounds == played(net)[0]


@pytest.mark.parametrize("name", [*OUTSIDE, "wordcount.uml", "two-hosts.uml", "pipeline.uml"])
def test_greatspn_finds_the_same_invariants(tmp_path, name):
    if not (shutil.which("pinvar") and shutil.which("tinvar")):
        pytest.skip("GreatSPN's pinvar and tinvar are not on the PATH")
    if name in OUTSIDE:
        subject = tez2gspn.read(shared(f"nets/{name}"), OUTSIDE[name][0])
    else:
        subject = tez2gspn.load(SAMPLES / name, cv=1)
    tez2gspn.write(subject, tmp_path / "n.net")
    net = tez2gspn.read(tmp_path / "n.net")
    found = tez2gspn.inspect(net)
    for tool, nodes, ours in (
        ("pin", net.places, found.place_invariants),
        ("tin", net.transitions, found.transition_invariants),
    ):
        subprocess.run([f"{tool}var", "n"], cwd=tmp_path, check=True, capture_output=True)
        lines = (tmp_path / f"n.{tool}").read_text().splitlines()[1:]
        rows = ([*map(int, line.split()[1:])] for line in lines)
        theirs = [
            {nodes[n - 1].name: w for w, n in zip(r[::2], r[1::2], strict=True)} for r in rows if r
        ]
        # For two-hosts, pinvar also lists one that is the sum of others.
        theirs = [w for w in theirs if not any(other.keys() < w.keys() for other in theirs)]
        assert sorted(sorted(w.items()) for w in theirs) == sorted(
            sorted(one.weights.items()) for one in ours
        )


@pytest.mark.parametrize(
    "name", ["wordcount", "pipeline", "two-hosts", "hive-join", "imported/model"]
)
def test_invariants_with_a_meaning_cover_the_net_of_a_job(name):
    found = tez2gspn.inspect(tez2gspn.load(SAMPLES / f"{name}.uml"))
    assert {place for one in found.place_invariants for place in one.weights} == set(found.bounds)
    assert all(one.meaning for one in (*found.place_invariants, *found.transition_invariants))
    assert (found.deadlock, found.bounds["job_done"], found.warnings) == (False, 1, ())


def test_invariants_cover_the_papers_own_model():
    job = tez2gspn.load(shared("papyrus/tez/model.uml"), params=CASES / "values.toml")
    found = tez2gspn.inspect(job)
    assert {place for one in found.place_invariants for place in one.weights} == set(found.bounds)
    assert "cores held and free on Core make 16" in [one.meaning for one in found.place_invariants]


def test_too_many_invariants_give_some_true_ones():
    vertices = [Vertex(f"v{n}", 4, 1) for n in range(14)]
    edges = [Edge(a.name, b.name, "scatter-gather") for a, b in pairwise(vertices)]
    net = tez2gspn.transform(Job("long", vertices, edges, [Host("h", 2)]))
    found, by_name = tez2gspn.inspect(net), {t.name: t for t in net.transitions}
    assert not found.all_invariants
    assert any("t_end" in one.weights for one in found.transition_invariants)
    for one in found.transition_invariants[::20]:
        for p in net.places:
            assert sum(n * by_name[t].changes.get(p.id, 0) for t, n in one.weights.items()) == 0


def job(cores=4, memory=None, more=None, **tags):
    return Job("j", [Vertex("v", 20, 3, **tags)], hosts=[Host("h", cores, memory)], **more or {})


@pytest.mark.parametrize(
    ("subject", "name", "throughput"),
    [
        (job(), "the cores of h", 4 / 60),
        (job(memory=2048), "the memory of h", 2 / 60),
        (job(max_concurrency=3), "the concurrency of v", 3 / 60),
        (job(failure_probability=0.25), "the cores of h", 4 / 80),
        (job(100), "one job at a time, along v", 1 / 3),
        (job(100, more={"run_variation": 0.2}), "one job at a time, along v", 1 / 3),
        (job(more={"workload": Closed(2, 97)}), "the users", 2 / 100),
    ],
)
def test_the_bottleneck_is_what_runs_out_first(subject, name, throughput):
    limit = tez2gspn.inspect(subject).bottleneck
    assert (limit.name, limit.throughput) == (name, pytest.approx(throughput))


def test_sizes_that_share_a_node_are_limited_by_the_nodes():
    vertices = [Vertex(f"v{memory}", 20, 3, memory=memory) for memory in (4608, 5120)]
    limit = tez2gspn.inspect(Job("j", vertices, hosts=[Host("h", 8, 8192, nodes=4)])).bottleneck
    assert (limit.name, limit.throughput) == ("the nodes of h", pytest.approx(4 / 120))


def test_what_the_solver_prints_stays_out_of_the_answer(monkeypatch, capfd):
    def noisy(*arguments, real=optimize.milp, **options):
        if "integrality" in options:
            os.write(1, b"repairing")
        return real(*arguments, **options)

    monkeypatch.setattr(optimize, "milp", noisy)
    assert tez2gspn.inspect(job(), max_states=1).deadlock is False
    os.write(1, b"answer")
    out, err = capfd.readouterr()
    assert (out, "repairing" in err) == ("answer", True)


def test_a_busy_mix_comes_close_to_its_bottleneck():
    busy = Job("j", [Vertex("v", 400, 3)], hosts=[Host("h", 20)], workload=Closed(2, 0.01))
    mix = Mix({"a": busy})
    rate = tez2gspn.solve(mix, seed=1).jobs["a"].throughput.mean
    assert 0.8 < rate / tez2gspn.inspect(mix).bottleneck.throughput < 1


def test_the_command_prints_and_gives_json(cli):
    model = SAMPLES / "wordcount.uml"
    assert "cores held and free on cluster make 16" in cli("inspect", model).out
    record = cli("inspect", model, "--set", "cores=8", "--json").record
    assert record == tez2gspn.inspect(tez2gspn.load(model, {"cores": 8})).record()
    assert (record["bounds"]["cluster.p_R"], record["deadlock"]) == (8, False)
    assert record["bottleneck"]["name"] == "the cores of cluster"
    arriving = cli("inspect", model, "--arrival-rate", 0.01, "--json").record
    assert [place for place, bound in arriving["bounds"].items() if bound is None] == ["queue"]


def test_a_notebook_shows_names_as_text():
    shown = tez2gspn.inspect(net_of({"<b>": 1}, step("t", "<b>", "<b>", rate=1)))._repr_html_()
    assert "&lt;b&gt; = 1" in shown

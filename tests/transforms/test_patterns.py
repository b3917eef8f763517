"""The net means what the semantics say, on generated DAGs."""

import random
import statistics
from collections import Counter

import pytest
from drawing import BARRIER, OO, SG, draw, fixed, job_of, vertex
from hypothesis import given, settings
from reference import HOLDING, Simulation, dags, on_real_cluster, random_dag
from snakes.nets import Substitution
from support import SAMPLES

import tez2gspn
from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.mix import Mix
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.blocks import Simulator, blocks_of
from tez2gspn.solvers.tables import tabulate


def exactly(value):
    return pytest.approx(float(value), abs=1e-9)


def assert_same_schedule(result, reference):
    assert result.response_time.mean == exactly(reference.now)
    assert result.response_time.half_width == 0
    assert list(result.vertices) == [v.name for v in reference.ranked]
    for name, v in result.vertices.items():
        assert v.start.mean == exactly(reference.start[name])
        assert v.end.mean == exactly(reference.end[name])
        for measure, state in zip(v.phases.values(), ("released", *HOLDING), strict=True):
            assert measure.mean * v.tasks == exactly(reference.seconds[name, state])
    for host in {v.host for v in reference.ranked}:
        got = result.hosts[host.name]
        assert got.utilization.mean == exactly(reference.share(host, HOLDING))
        assert got.busy.mean == exactly(reference.share(host, ("preparing", "working")))
        if host.memory:
            assert got.memory.mean == exactly(reference.share(host, HOLDING, "memory"))


def assert_net_and_waves_follow_the_reference(dag):
    job, reference = job_of(dag.xml()), Simulation(dag)
    assert_same_schedule(tez2gspn.solve(job), reference)
    assert_same_schedule(tez2gspn.solve(tez2gspn.transform(job, unfold=True), runs=2), reference)
    fluid = tez2gspn.solve(job, "fluid")
    assert_same_schedule(fluid, reference)
    low, high = fluid.bounds
    assert low - 1e-9 <= reference.now <= high + 1e-9


@settings(max_examples=40)
@given(dags())
def test_net_and_waves_agree_with_a_task_by_task_simulation(dag):
    assert_net_and_waves_follow_the_reference(dag)


@pytest.mark.slow
@settings(max_examples=360)
@given(dags())
def test_they_do_on_many_more_dags(dag):
    assert_net_and_waves_follow_the_reference(dag)


@pytest.mark.parametrize("engine", ["sim", "fluid"])
def test_equal_fractions_release_everything_when_they_are_reached(engine):
    half = vertex(2, fixed(1), minSrcFraction=0.5, maxSrcFraction=0.5, on="other")
    hosts = {"one": {"resMult": 1}, "other": {"resMult": 2}}
    text = draw({"A": vertex(4, fixed(1), on="one"), "B": half}, {("A", "B"): SG}, hosts)
    assert tez2gspn.solve(job_of(text), engine).vertices["B"].start.mean == 2


@pytest.mark.parametrize("engine", ["sim", "fluid"])
def test_times_that_differ_by_rounding_are_one_instant(engine):
    """0.1 + 0.2 is above 0.3, but both cores come free together, so Wide is not passed over."""
    times = {"A": 0.1, "B": 0.3, "After A": 0.2, "Wide": 1, "Narrow": 1}
    vertices = {name: vertex(1, fixed(time)) for name, time in times.items()}
    vertices["Wide"]["virtualCores"] = 2
    edges = dict.fromkeys([("A", "After A"), ("B", "Wide"), ("B", "Narrow")], OO)
    result = tez2gspn.solve(job_of(draw(vertices, edges, 2)), engine)
    assert result.vertices["Wide"].start.mean == exactly(0.3)


@pytest.mark.slow
def test_the_generated_dags_reach_every_pattern_and_rule():
    seen, evictions = set(), 0
    for seed in range(100):
        dag = random_dag(random.Random(seed))
        net = tez2gspn.transform(job_of(dag.xml()))
        seen |= {node.trace.pattern for node in net.nodes}
        seen |= {part for t in net.transitions for part in t.id.split(".")}
        evictions += Simulation(dag).evictions
    assert {f"P{n}" for n in range(1, 11)} | {"evict_for_cap", "prelaunch_last", "0"} <= seen
    assert evictions > 20


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_random_times_agree_with_a_task_by_task_simulation(seed):
    rng = random.Random(seed + 10)
    dag = random_dag(rng, most_vertices=4, most_tasks=4)
    times = [Simulation(dag, lambda mean: rng.expovariate(1) * float(mean)).now for _ in range(600)]
    error = statistics.stdev(times) / len(times) ** 0.5
    job = job_of(dag.xml(), cv=1)
    assert tez2gspn.solve(job, "exact").response_time.mean == pytest.approx(
        statistics.fmean(times), abs=4 * error
    )


@settings(max_examples=25)
@given(dags(most_vertices=4, most_tasks=3))
def test_unfolding_changes_no_exact_result(dag):
    job = job_of(dag.xml(), cv=1)
    folded, unfolded = (
        tez2gspn.solve(tez2gspn.transform(job, unfold=u), "exact") for u in (False, True)
    )
    assert unfolded.response_time.mean == pytest.approx(folded.response_time.mean, rel=1e-9)


@settings(max_examples=30)
@given(dags(most_vertices=5, most_tasks=5))
def test_snakes_replays_the_firings_back_to_the_initial_marking(dag):
    net = tez2gspn.transform(job_of(dag.xml(), cv=0.5))
    tables = tabulate(net)
    chunk = Simulator(tables, Options()).run(blocks_of([0], 0, 1), log=10_000)
    untimed, areas, before = tez2gspn.to_snakes(net), Counter(), 0.0
    initial = untimed.get_marking()
    firings = [(time, index) for time, index, count in chunk.log.tolist() for _ in range(count)]
    for time, index in firings:
        for place in untimed.place():
            areas[place.name] += len(place.tokens) * (time - before)
        before = time
        transition = untimed.transition(tables.order[index].id)
        assert transition.enabled(Substitution())
        transition.fire(Substitution())
    assert tables.order[index].id == "t_end"
    assert untimed.get_marking() == initial
    ours = tez2gspn.solve(net, runs=1).places
    assert {p.id: ours[p.name].mean * before for p in net.places} == pytest.approx(areas, abs=1e-6)


def test_the_size_of_the_net_does_not_depend_on_parallelism():
    def size(tasks):
        values = dict.fromkeys(("splits", "lines", "reducers"), tasks)
        net = tez2gspn.transform(tez2gspn.load(SAMPLES / "wordcount.uml", values))
        return len(net.places), len(net.transitions)

    assert size(1_000_000) == size(10)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_nor_does_that_of_any_job_or_mix_depend_on_tasks_cores_or_nodes(seed):
    def sizes(factor):
        rng = random.Random(seed)
        dag = on_real_cluster(random_dag(rng), rng)
        for host in dag.hosts:
            host.cores, host.nodes = 30 * factor, host.nodes and host.nodes * factor
            host.memory = host.memory and 30 * factor
        for v in dag.vertices:
            v.tasks *= factor
            v.inputs = [i for i in v.inputs if i[1] != "OneToOne" or i is v.inputs[0]]  # no lanes
        job = job_of(dag.xml(), users=2, with_am=True)
        mix = Mix({"a": job}, [Queue("default", ordering="fair", jobs=2)])
        return [
            (len(net.places), len(net.transitions)) for net in map(tez2gspn.transform, (job, mix))
        ]

    assert sizes(1) == sizes(1000)


def test_nothing_is_built_that_the_model_does_not_use():
    text = draw({"A": vertex(4, 1), "B": vertex(2, 1, **BARRIER)}, {("A", "B"): SG})
    places = {p.id.split(".")[-1] for p in tez2gspn.transform(job_of(text)).places}
    assert places == {"p_ini", "p_R", "queued", "working", "done", "A", "reached", "job_done"}


def test_each_node_is_traced_to_its_pattern_and_element_and_has_a_spot_of_its_own():
    text = draw({"A 1": vertex(4, 1), "B": vertex(4, 1)}, {("A 1", "B"): OO})
    net = tez2gspn.transform(job_of(text), unfold=True)
    traces = {node.id: (node.trace.pattern, node.trace.element_id) for node in net.nodes}
    assert traces["p_ini"] == ("P1", "job")
    assert traces["A_1.work.3"] == ("P3", "v0")
    assert traces["cluster.p_R"] == ("P7", "h0")
    assert traces["B.after.A_1.0"] == ("P10", "e0")
    assert len({node.position for node in net.nodes}) == len(net.nodes)


def test_each_initial_node_has_a_path_of_its_own():
    nodes = "".join(f'<node xmi:type="uml:InitialNode" xmi:id="i{n}"/>' for n in (1, 2))
    text = draw(
        {"A": vertex(1, 1), "B": vertex(1, 1)}, {("i1", "A"): None, ("i2", "B"): None}, inside=nodes
    )
    paths = [t for t in tez2gspn.transform(job_of(text)).transitions if t.trace.pattern == "P2"]
    assert {t.trace.element_id: list(t.puts) for t in paths} == {
        "i1": ["A.queued"],
        "i2": ["B.queued"],
    }


@pytest.mark.parametrize("engine", ["sim", "fluid"])
def test_the_application_master_counts_as_held_but_not_as_busy(engine):
    hosts = {"cluster": {"resMult": 4, "memSize": "(value=8,unit=GB)"}}
    text = draw({"A": vertex(6, fixed(2))}, hosts=hosts, scenario={"amMemory": 2048})
    result = tez2gspn.solve(job_of(text, with_am=True), engine)
    host = result.hosts["cluster"]
    assert result.response_time.mean == 4
    assert (host.utilization.mean, host.busy.mean, host.memory.mean) == (1, 0.75, 5 / 8)

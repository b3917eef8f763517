"""Storm, which shares none of our code, solves the nets that we write as our exact engine does."""

import re
import shlex
import shutil

import pytest
from drawing import BARRIER, SG, apply, draw, job_of, vertex
from support import CASES, ROOT, SAMPLES, net_of, shared, step

import tez2gspn
from tez2gspn import Tez2GspnError
from tez2gspn.formats.registry import FORMATS
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Host, Queue
from tez2gspn.metamodels.distributions import Gamma
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import INFINITE
from tez2gspn.metamodels.workload import Closed, Once
from tez2gspn.support.names import identifier

pytestmark = pytest.mark.slow


def storm(net, folder, *queries):
    stormpy = pytest.importorskip("stormpy", reason="Storm is in the `peers` extra")
    gspn = pytest.importorskip("stormpy.gspn")
    tez2gspn.write(net, folder / "net.pnpro", "pnpro")
    jani, _ = gspn.build_jani_model(gspn.load_gspn_file(str(folder / "net.pnpro")))
    parsed = stormpy.parse_properties(";".join(queries), jani)
    model = stormpy.build_model(jani, parsed)
    results = (stormpy.model_checking(model, one, only_initial_states=True) for one in parsed)
    return [result[model.initial_states[0]].value for result in results]


@pytest.mark.parametrize(
    "case", [*sorted(path.stem for path in CASES.glob("*.uml")), "the paper's"]
)
def test_storm_gives_our_exact_time_of_one_job(tmp_path, case):
    if case == "the paper's":
        job = tez2gspn.load(shared("papyrus/tez/model.uml"), params=CASES / "values.toml")
    else:
        job = tez2gspn.load(CASES / f"{case}.uml", cv=1)
    net = tez2gspn.transform(job)
    expected = tez2gspn.solve(job, "exact").response_time.mean
    assert storm(net, tmp_path, "Tmin=? [F job_done=1]") == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize(("first", "closing"), [("A", 0), ("A", 3), ("job", 0)])
def test_the_printed_query_waits_for_both_sinks_and_the_closing(cli, tmp_path, first, closing):
    sinks = [Vertex(first, 1, 2), Vertex("B", 1, 10)]
    job = Job("two", sinks, hosts=[Host("c", 2)], close_time=closing)
    tez2gspn.save(job, "two.uml")
    query = cli("convert", "two.uml", "--to", "pnpro", "--json").record["query"]
    assert query in cli("convert", "two.uml", "--to", "pnpro").out
    later = 2 + 10 - 1 / (1 / 2 + 1 / 10)
    assert storm(tez2gspn.load("two.uml"), tmp_path, query) == pytest.approx([later + closing])


@pytest.mark.parametrize("case", ["wordcount", "reuse", "failures", "nodes"])
def test_storm_gives_our_exact_percentiles(tmp_path, case):
    job = CLUSTERS[case]() if case in CLUSTERS else tez2gspn.load(SAMPLES / f"{case}.uml")
    time = tez2gspn.solve(job, "exact").response_time
    queries = (f"Pmin=? [F<={seconds} job_done=1]" for seconds in (time.p50, time.p95))
    assert storm(job, tmp_path, *queries) == pytest.approx([0.5, 0.95], abs=1e-4)


def test_no_query_is_printed_where_the_first_end_is_not_the_response_time(cli):
    asked = "convert", SAMPLES / "wordcount.uml", "-o", "net.pnpro", "--json"
    assert "query" not in cli(*asked, "--users", 2, "--think", 5).record


def test_storm_solves_the_rewritten_net_as_we_do(tmp_path):
    net = net_of(
        {"a": 5},
        step("pair", "a a", "loc", rate=1, servers=INFINITE),
        step("on", "loc", "b", delay=Gamma(2, 1)),
    )
    expected = tez2gspn.solve(net, "exact").deadlock.time.mean
    assert storm(net, tmp_path, "Tmin=? [F b=2]") == pytest.approx([expected], rel=1e-5)


def on_cluster(yarn=None, scenario=None, **tags):
    vertices = {"A": vertex(3, 4, **tags), "B": vertex(2, 2, **BARRIER)}
    hosts = {"h": {"resMult": 2, "cntxtSwT": 1}}
    applied = apply("Tez:YarnCluster", "h0", yarn) if yarn else ""
    job = job_of(draw(vertices, {("A", "B"): SG}, hosts, scenario, applied=applied), cv=1)
    assert job.warnings == ()  # as a misspelt tag would give
    return job


def mix(workloads, *queues):
    jobs = {
        name: Job(name, [Vertex("v", 2, time)], hosts=[Host("h", 4)], workload=w, queue=queue.name)
        for name, time, w, queue in zip("ab", (1, 3), workloads, (queues * 2), strict=False)
    }
    return Mix(jobs, queues)


CLUSTERS = {
    "reuse": lambda: on_cluster(
        scenario={"containerReuse": "true", "reuseTime": 0.2, "idleTimeout": 3}
    ),
    "failures": lambda: on_cluster(failureProbability=0.3, failureTime=1),
    "nodes": lambda: on_cluster({"nodes": 2, "heartbeat": 1}, maxConcurrency=2),
    "two queues": lambda: mix([Closed(1, 2), Closed(2, 5)], Queue("x", 25), Queue("y", 75)),
    "fair": lambda: mix([Closed(1, 2), Closed(1, 5)], Queue("x", ordering="fair", jobs=2)),
    "once": lambda: mix([Once(0), Once(0)], Queue("x", jobs=2)),
}


@pytest.mark.parametrize("case", CLUSTERS)
def test_storm_finds_as_many_free_cores_on_a_real_cluster(tmp_path, case):
    net = tez2gspn.transform(CLUSTERS[case]())
    (free,) = (place for place in net.places if place.name == "h.p_R")
    levels = range(1, free.tokens + 1)
    shares = storm(net, tmp_path, *(f"LRAmin=? [{identifier(free.name)}>={n}]" for n in levels))
    utilization = tez2gspn.solve(net, "exact").hosts["h"].utilization.mean
    assert 1 - sum(shares) / free.tokens == pytest.approx(utilization, rel=1e-4)


@pytest.mark.parametrize("to", ["dice", "pipe", "line", "pnpro", "greatspn"])
@pytest.mark.parametrize("case", CLUSTERS)
def test_every_export_of_a_real_cluster_keeps_the_numbers_or_is_refused(tmp_path, case, to):
    net, path = tez2gspn.transform(CLUSTERS[case]()), tmp_path / f"net{FORMATS[to].suffix}"
    if to == "pipe" and any(w > 1 for t in net.transitions for w in t.inhibitors.values()):
        with pytest.raises(Tez2GspnError, match="PIPE cannot hold the weight of an inhibitor arc"):
            tez2gspn.write(net, path, to)
        return
    tez2gspn.write(net, path, to)
    ours, theirs = (tez2gspn.solve(one, "exact").places for one in (net, tez2gspn.read(path)))
    theirs = {identifier(name): measure.mean for name, measure in theirs.items()}
    for name, measure in ours.items():
        assert theirs[identifier(name)] == pytest.approx(measure.mean, abs=1e-9)


def test_the_manuals_way_to_storm_prints_what_it_shows(cli, capsys):
    pytest.importorskip("stormpy", reason="Storm is in the `peers` extra")
    shutil.copytree(SAMPLES, "samples")
    page = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")
    commands, ours, program, storms = re.findall(r"```\w+\n(.*?)```", page, re.S)[:4]
    printed = "".join(cli(*shlex.split(line)[1:]).out for line in commands.splitlines())
    assert set(ours.splitlines()) <= set(printed.splitlines())
    exec(program, {})
    assert capsys.readouterr().out == storms

from dataclasses import replace

import pytest
from drawing import SG, draw, job_of, vertex
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from reference import dags
from support import ROOT, SAMPLES, shared

import tez2gspn
from tez2gspn.metamodels.net import Place

AWKWARD = ['<b>&"x"</b>', "1st", "日本語", "Map 1", "Map_1", "t_end", "page", "]]>"]


def awkward_net():
    vertices = {name: vertex(2, "normal(3, 1)") for name in AWKWARD}
    return tez2gspn.transform(job_of(draw(vertices, {(AWKWARD[0], AWKWARD[1]): SG})))


def test_the_file_is_valid_iso_pnml(tmp_path):
    grammar = etree.RelaxNG(file=str(shared("nets/pnml-grammar/ptnet.pntd")))
    nets = [tez2gspn.transform(tez2gspn.load(path, users=2)) for path in SAMPLES.glob("*.uml")]
    for net in [*nets, awkward_net()]:
        tez2gspn.write(net, tmp_path / "net.pnml")
        grammar.assertValid(etree.parse(tmp_path / "net.pnml"))


@settings(max_examples=40)
@given(
    dags(),
    st.sampled_from([None, 1, 0.5, 0.3]),
    st.sampled_from([{}, {"users": 2, "think": 49}, {"arrival_rate": 0.003}]),
)
def test_the_file_is_the_whole_net(tmp_path, dag, cv, workload):
    net = tez2gspn.transform(job_of(dag.xml(), cv=cv, **workload))
    tez2gspn.write(net, tmp_path / "net.pnml")
    assert tez2gspn.read(tmp_path / "net.pnml") == net


def test_names_stay_text(tmp_path):
    tez2gspn.write(awkward_net(), tmp_path / "net.pnml")
    assert tez2gspn.read(tmp_path / "net.pnml") == awkward_net()


def test_ids_that_pnml_forbids_cost_no_measure(tmp_path):
    job = tez2gspn.Job(
        "j", [tez2gspn.Vertex("v", 3, 10)], hosts=[tez2gspn.Host("h", 2)], run_variation=0.5
    )
    net = tez2gspn.transform(job)
    tez2gspn.write(replace(net, places=(*net.places, Place("1 more", "more"))), tmp_path / "n.pnml")
    found, expected = (
        tez2gspn.solve(n, runs=50) for n in (tez2gspn.read(tmp_path / "n.pnml"), net)
    )
    assert (found.response_time, found.hosts) == (expected.response_time, expected.hosts)


@pytest.mark.parametrize("sample", ["wordcount", "hive-join", "pipeline"])
def test_solving_the_file_gives_the_numbers_of_the_run_that_wrote_it(cli, sample):
    run = cli(SAMPLES / f"{sample}.uml", "-o", "net.pnml", "--json", "--seed", 7).record
    solved = cli("solve", "net.pnml", "--json", "--seed", 7).record
    for key in ("response_time", "throughput", "hosts", "vertices", "runs"):
        assert solved[key] == run[key]
    assert solved["transitions"]["t_end"] == run["throughput"]


def test_dice_blocks_are_written_letter_for_letter(tmp_path):
    tez2gspn.write(tez2gspn.transform(job_of(draw({"A": vertex(1, 2)}))), tmp_path / "net.pnml")
    block = (
        '<toolspecific tool="DICE PNML Extensions" version="0.1"><value grammar="http://es.unizar.'
    )
    text = (tmp_path / "net.pnml").read_text()
    assert block + 'disco/pnconstants/tkind/exponential">0.5</value></toolspecific>' in text
    assert block + 'dsico/pnconstants/tserv/infinite"/></toolspecific>' in text


def test_the_same_model_gives_the_same_bytes_from_any_path(cli, save):
    for name in ("a/x.uml", "b/y.uml"):
        cli(save((SAMPLES / "two-hosts.uml").read_text(), name), "--runs", 2)
    first, second = (next(save("", f"{folder}/z").parent.glob("*.pnml")) for folder in "ab")
    assert first.read_bytes() == second.read_bytes()


def test_a_file_of_format_version_1_still_gives_its_numbers():
    net = tez2gspn.read(ROOT / "tests" / "released" / "version-1.pnml")
    result = tez2gspn.solve(net, precision=0.005)
    model = tez2gspn.load(SAMPLES / "two-hosts.uml", users=2, think=300)
    expected = tez2gspn.solve(model, precision=0.005, seed=2)
    assert result.response_time.mean == pytest.approx(expected.response_time.mean, rel=0.015)
    assert list(result.hosts) == ["east", "west"]
    assert all(node.trace for node in net.nodes)


def test_a_later_format_version_is_refused(cli, save):
    text = (ROOT / "tests" / "released" / "version-1.pnml").read_text()
    outcome = cli("solve", save(text.replace('version="1"', 'version="4"'), "net.pnml"))
    assert outcome.status == 1
    assert "upgrade tez2gspn" in outcome.err


CONTENTION = ROOT / "tests" / "released" / "version-3-contention.pnml"


def test_a_file_of_format_version_3_still_gives_its_numbers():
    """On two cores, two tasks of 2 s and two of 10 s run at half speed until the short ones end."""
    result = tez2gspn.solve(tez2gspn.read(CONTENTION))
    ends = {name: found.end.mean for name, found in result.vertices.items()}
    assert (ends, result.warnings) == (pytest.approx({"short": 4, "long": 12}), ())


def test_only_a_net_that_needs_version_3_is_written_in_it(tmp_path):
    for net, is_needed in ((tez2gspn.read(CONTENTION), True), (awkward_net(), False)):
        tez2gspn.write(net, tmp_path / "net.pnml")
        assert (b'version="3"' in (tmp_path / "net.pnml").read_bytes()) == is_needed


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("4 2</slowdown>", "4</slowdown>", "not pairs of a rising load and a factor"),
        ("4 2</slowdown>", "2 2</slowdown>", "not pairs of a rising load and a factor"),
        ("4 2</slowdown>", "4 0</slowdown>", "its slowdown is 0"),
        ('typical="1"', "", "typical slowdown"),
        ('by="cluster"', 'by="other"', "a load that no place of the net counts towards"),
    ],
)
def test_a_wrong_slowdown_is_refused(save, old, new, fault):
    with pytest.raises(tez2gspn.Tez2GspnError, match=fault):
        tez2gspn.read(save(CONTENTION.read_text().replace(old, new), "net.pnml"))

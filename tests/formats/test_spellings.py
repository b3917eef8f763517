"""The readers take each tool's spellings, and skip nothing in silence."""

from pathlib import Path

import pytest
from net_files import DICE, FILES, ISO, NET, PNPRO
from support import CASES, NETS, assert_covers, net_of, step

import tez2gspn
from tez2gspn import Tez2GspnError
from tez2gspn.formats import greatspn, registry
from tez2gspn.metamodels.distributions import Deterministic, Exponential, Gamma


def read(path, name=None):
    return registry.read(Path(path), {}, name)[0]


def changed(save, name, old, new):
    text = FILES.get(name) or (NETS / name).read_text()
    assert old in text
    return save(text.replace(old, new, 1), name)


def queue_of(net):
    return tez2gspn.solve(net, "exact").places["queue"].mean


@pytest.mark.parametrize(
    "name", ["weighted-inhibitor.pnml", "version-110.pnpro", "version-100.pnpro", "capacity.pnml"]
)
def test_each_spelling_of_a_queue_with_three_places(name):
    net = read(NETS / name)
    assert (queue_of(net), net.warnings) == (pytest.approx(1.5), ())


def test_storms_spelling_is_read_inside_a_page_too(save):
    text = (NETS / "capacity.pnml").read_text().replace('id="n">', 'id="n"><page id="g">')
    assert queue_of(read(save(text.replace("</net>", "</page></net>"), "n.pnml"))) == 1.5


def test_one_of_several_nets_is_picked_by_name(save):
    path = changed(save, "several-nets.pnpro", 'mult="3"', 'mult="2"')
    with pytest.raises(Tez2GspnError, match=r"2 nets: 'page1', 'page2'; .* net='page1'"):
        read(path)
    assert [queue_of(read(path, name)) for name in ("page1", "page2")] == pytest.approx([1, 1.5])
    with pytest.raises(Tez2GspnError, match="no nets named 'Page2'; did you mean page2"):
        read(path, "Page2")


def test_a_pnml_file_may_hold_several_nets_too(save):
    path = changed(save, "n.pnml", "</pnml>", '<net id="other"><place id="z"/></net></pnml>')
    assert [len(read(path, name).transitions) for name in ("n", "other")] == [1, 0]
    with pytest.raises(Tez2GspnError, match="holds 2 nets"):
        read(path)


def test_a_page_that_the_editor_composes_is_named_and_not_read(save):
    path = changed(save, "n.pnpro", "</project>", '<multinet name="all"/></project>')
    assert "not 'all'" in read(path).warnings[0]
    with pytest.raises(Tez2GspnError, match="how to compose it"):
        read(path, "all")


def test_greatspns_erlang_has_the_rate_of_a_stage_and_then_the_stages(save):
    assert tez2gspn.solve(read(NETS / "erlang.pnpro"), "exact").places["a"].mean == pytest.approx(
        1 / 3
    )
    path = changed(save, "erlang.pnpro", "[2, 2]", "[2, 6]")
    assert read(path).transitions[0].delay == Gamma(6, 3)


def test_the_timing_of_prom_and_pm4py(save):
    assert tez2gspn.solve(read(NETS / "prom.pnml"), "exact").deadlock.time.mean == 10
    for kind, delay in (("DETERMINISTIC", Deterministic(0.1)), ("IMMEDIATE", None)):
        assert read(changed(save, "prom.pnml", "EXPONENTIAL", kind)).transitions[0].delay == delay
    with pytest.raises(Tez2GspnError, match="pm4py's distribution 'LOGNORMAL'"):
        read(changed(save, "prom.pnml", "EXPONENTIAL", "LOGNORMAL"))


def test_a_fixed_time_says_how_many_servers_it_was_given(tmp_path):
    many, one = (read(NETS / f"fixed-servers.{suffix}") for suffix in ("net", "PNPRO"))
    for net, rate in ((many, 1.5), (one, 0.5)):
        assert_covers(tez2gspn.solve(net).transitions["T"], rate)
    assert "T was given infinitely many servers" in many.warnings[0]
    tez2gspn.write(many, tmp_path / "ours.net", "greatspn")
    assert read(tmp_path / "ours.net").warnings == ()


def test_a_parameter_with_no_value_asks_for_one(cli):
    assert "N: the template has no value; add --set N=" in cli("solve", NETS / "template.net").err
    assert tez2gspn.read(NETS / "template.net", {"N": 4}).places[0].tokens == 4


@pytest.mark.parametrize(
    "definition",
    [
        '<color-class name="C" definition="c{1..3}"/><color-var name="x" domain="C"/>',
        '<constant name="u" value="&lt;All&gt;" domain="C"/>',
        '<constant name="u" value="Sqrt[2] * #a"/>',
        '<constant name="u" value="v"/><constant name="v" value="u"/>',
        '<template name="u" type="INTEGER"/>',
    ],
)
def test_an_unsupported_definition_matters_only_where_it_is_used(save, definition):
    text = PNPRO.replace("<nodes>", "<nodes>" + definition)
    net = read(save(text, "n.pnpro"))
    assert (net, net.warnings) == (read(save(PNPRO, "n.pnpro")), ())
    with pytest.raises(Tez2GspnError):
        read(save(text.replace('value="1"', 'value="u"'), "n.pnpro"))


def test_pipes_parameters_are_read_and_can_be_set(save):
    definitions = '<definition id="r" expression="4"/><definition id="odd" expression="#(q)"/>'
    use = '<transition id="in"><toolspecific rateDefinition="r"/>'
    path = changed(save, "n.xml", '<transition id="in">', definitions + use)
    delays = [tez2gspn.read(path, values).transitions[0].delay for values in ({}, {"r": 2})]
    assert delays == [Exponential(0.25), Exponential(0.5)]


LINE = '<toolspecific tool="LINE"><mode timing="immediate"{}/></toolspecific>'
TIMED = '<transition id="t">{}</transition>'


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("n.pnpro", 'name="b"', 'name="b" capacity="2"', "attribute 'capacity' of <place>"),
        ("n.pnpro", 'mult="K"', 'weight="K"', "attribute 'weight' of <arc>"),
        ("n.pnpro", 'mult="K"', 'multiplicity="K"', "taken as 3, but version 121 has no"),
        ("n.pnpro", "<edges>", '<edges><flow tail="a"/>', "element 'flow'"),
        ("n.pnpro", '"121"', '"130"', "its version is 130"),
        ("erlang.pnpro", '"GEN"', '"GEN" nservers="2"', "nservers is ignored"),
        ("n.xml", "<timed>", "<servers><value>2</value></servers><timed>", "element 'servers'"),
        ("n.xml", "<timed>", "<rate><value>5</value></rate><timed>", "a second element 'rate'"),
        ("n.xml", "<timed><value>true</value></timed>", "", "whether it is timed"),
        ("n.xml", '<arc source="in"', '<arc weight="2" source="in"', "attribute 'weight'"),
        ("weighted-inhibitor.pnml", '"inhibition"', '"inhibitor"', "PIPE 5 ignores the weight"),
        ("n.pnml", '<place id="a">', '<place id="a"><toolspecific tool="Oris"/>', "Oris"),
        ("n.pnml", '<place id="a">', '<place id="a">' + DICE.format("color/x", 1), "value color/x"),
        ("n.pnml", '<transition id="t"/>', TIMED.format(LINE.format(' if="x"')), "of <mode>"),
        (
            "n.pnml",
            '<transition id="t"/>',
            TIMED.format(LINE.format("") + DICE.format("tkind/exponential", 1)),
            "timings for DICE and LINE differ",
        ),
        ("prom.pnml", '"priority"', '"timeUnit"', "element 'property timeUnit'"),
        ("n.net", NET[-12:], NET[-12:] + "v 1.0 1 0\n", "goes on after its last transition"),
    ],
)  # fmt: skip
def test_what_is_not_read_gets_a_warning_with_its_line(save, name, old, new, words):
    (warning,) = (w for w in read(changed(save, name, old, new)).warnings if words in w)
    assert warning.place.line >= 1


def test_places_of_one_name_stay_apart_where_arcs_go_by_number(save):
    net = read(changed(save, "n.net", "b 0 3.0", "a 0 3.0"))
    assert tez2gspn.solve(net, "exact").transitions["u"].mean == pytest.approx(3 / 11)


def test_a_transition_with_several_modes_is_refused(save):
    text = ISO.replace('<transition id="t"/>', TIMED.format(LINE.format("") * 2))
    with pytest.raises(Tez2GspnError, match="it has 2 modes"):
        read(save(text, "n.pnml"))


@pytest.mark.parametrize("to", ["pnml", "dice", "pipe", "line", "pnpro", "greatspn"])
def test_nothing_that_we_write_is_unknown_to_us(tmp_path, to):
    path = tmp_path / f"net{registry.FORMATS[to].suffix}"
    tez2gspn.write(tez2gspn.transform(tez2gspn.load(CASES / "eviction.uml", cv=1)), path, to)
    assert read(path).warnings == ()


def test_a_dis_file_is_ours_only_as_we_wrote_it(tmp_path):
    path, net = tmp_path / "n.net", net_of({"a": 1}, step("t", "a", "a", delay=Gamma(3, 1)))
    assert not greatspn.wrote_distributions(path)
    tez2gspn.write(net, path, "greatspn")
    assert greatspn.wrote_distributions(path)
    path.with_suffix(".dis").write_text("t ENABLING RANDOM RANDOM ERL 4\n")
    assert not greatspn.wrote_distributions(path)

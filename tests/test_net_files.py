"""Hand-written files in other tools' formats: what is read, and what is refused by name."""

import pytest

NET = """|0|
a comment
|
f 1 2 1 2 1 0 0
K 3 0 0 0
a|tag -1 1.0 1.0 1.0 0.8 0
b 0 3.0 1.0 3.0 0.8 0
speed 0.5 0 0 0
G1 0.0 0.0 1
t -1 0 0 1 0 2.0 1.0 2.0 0.8 2.0 1.2 0
1 1 1 0
2.5 1.5
1
-1 2 0 0
0
u 1.0 1 1 1 0 2.0 2.0 2.0 1.8 2.0 2.2 0
20000 2 0 0
1
20000 1 0 0
0
"""
PNPRO = """<project name="n" version="121"><gspn name="n"><nodes>
<place name="a" marking="K" x="2" y="2"/><place name="b" x="10" y="2"/>
<transition name="t" type="EXP" delay="speed"/><transition name="u" type="IMM"/>
<constant name="speed" value="1 / (half + 1)"/><constant name="half" value="1"/>
<constant name="K" value="3"/></nodes><edges>
<arc kind="INPUT" tail="a" head="t"/><arc kind="OUTPUT" tail="t" head="b"/>
<arc kind="INPUT" tail="b" head="u" mult="K"/><arc kind="OUTPUT" tail="u" head="a" mult="K"/>
</edges></gspn></project>"""
PIPE = """<pnml><net><token id="Default"/>
<place id="q"><capacity><value>3</value></capacity>
<initialMarking><value>Default,0</value></initialMarking></place>
<transition id="in"><timed><value>true</value></timed><rate><value>1</value></rate></transition>
<transition id="out"><timed><value>true</value></timed><rate><value>2</value></rate></transition>
<arc source="in" target="q"><inscription><value>Default,1</value></inscription></arc>
<arc source="q" target="out"><type value="normal"/></arc></net></pnml>"""
ISO = """<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
<net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
<place id="a"><initialMarking><text>1</text></initialMarking></place><transition id="t"/>
<page id="h"><referencePlace id="r" ref="a"/><arc id="e" source="r" target="t"/>
<arc id="f" source="t" target="a"/></page></page></net></pnml>"""
DICE = (
    '<toolspecific tool="DICE PNML Extensions" version="0.1">'
    '<value grammar="http://es.unizar.dsico/pnconstants/{}">{}</value></toolspecific>'
)
FILES = {"n.net": NET, "n.pnpro": PNPRO, "n.xml": PIPE, "n.pnml": ISO}


def solved(cli, path, *more):
    return cli("solve", path, "--engine", "exact", "--json", *more).record


@pytest.mark.parametrize("name", ["n.net", "n.pnpro"])
@pytest.mark.parametrize(
    ("more", "cycle"), [([], 11 / 3), (["--set", "K=1", "--set", "speed=4"], 1 / 4)]
)
def test_parameters_are_read_and_can_be_set(cli, save, name, more, cycle):
    got = solved(cli, save(FILES[name].replace("\n", "\r\n"), name), *more)
    assert got["transitions"]["u"]["mean"] == pytest.approx(1 / cycle)


def test_a_dis_file_changes_the_law(cli, save):
    save("t ENABLING RANDOM RANDOM DET\n", "n.dis")
    got = cli("solve", save(NET, "n.net"), "--json").record
    assert got["transitions"]["u"]["mean"] == pytest.approx(2, rel=1e-3)
    save("t ENABLING RANDOM RANDOM NORM 1 2\n", "n.dis")
    assert "n.dis:1: t: 'ENABLING RANDOM RANDOM NORM 1 2' is not" in cli("solve", "n.net").err


def test_a_capacity_blocks_firing(cli, save):
    assert solved(cli, save(PIPE, "n.xml"))["places"]["q"]["mean"] == pytest.approx(11 / 15)


def test_an_untimed_net_gets_rate_1_and_a_warning(cli, save):
    got = solved(cli, save(ISO, "n.pnml"))
    assert got["transitions"]["t"]["mean"] == 1
    assert "no timing" in got["warnings"][0]


def test_dices_time_unit_is_honoured(cli, save):
    text = ISO.replace('"t"/>', f'"t">{DICE.format("tkind/exponential", 2)}</transition>', 1)
    text = text.replace('<page id="g">', DICE.format("units/basetimeunit", "ms") + '<page id="g">')
    assert solved(cli, save(text, "n.pnml"))["transitions"]["t"]["mean"] == pytest.approx(2000)


def test_a_deadlock_is_reported_with_its_mean_time(cli, save):
    path = save(PNPRO.replace('tail="u" head="a" mult="K"', 'tail="u" head="a"'), "n.pnpro")
    assert solved(cli, path)["deadlock"]["time"]["mean"] == pytest.approx(11 / 3 + 2)
    assert "deadlocks, after a mean time of 5." in cli("solve", path).out


def test_tokens_that_pile_up_are_named(cli, save):
    path = save(PIPE.replace(">3<", ">0<").replace(">2<", ">0.5<"), "n.xml")
    assert "the means of q still change" in cli("solve", path, "--json").record["warnings"][0]


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("n.net", "3.0 0.8 0", "3.0 0.8 0 Colour", "coloured"),
        ("n.net", "2.2 0", "2.2 0 1.0 1.0 [x=y]", "guards"),
        ("n.net", "t -1", "t -5.100000e+02", "marking-dependent"),
        ("n.net", "t -1 0", "t -1 -3", "marking-dependent"),
        ("n.net", "-1 2 0 0", "1 9 0 0", "does not join a place"),
        ("n.net", "1\n20000 1 0 0\n0\n", "", "output arcs is expected"),
        ("n.pnpro", 'name="b"', 'name="b" domain="C"', "coloured"),
        ("n.pnpro", 'type="IMM"', 'type="IMM" guard="x==y"', "guards"),
        ("n.pnpro", 'delay="speed"', 'delay="2*#a"', "marking-dependent"),
        ("n.pnpro", 'delay="speed"', 'delay="1,5"', "decimals with a point"),
        ("n.pnpro", 'type="EXP"', 'type="DET"', "'DET'"),
        ("n.pnpro", 'value="1"', 'value="speed"', "through itself"),
        ("n.pnpro", 'name="b"', 'name="a"', "another node's"),
        ("n.xml", "Default,0", "Default,1,Red,2", "coloured"),
        ("n.xml", ">2<", ">#(q)<", "marking-dependent"),
        ("n.xml", ">2<", ">nan<", "not a finite number"),
        ("n.xml", '"normal"', '"reset"', "'reset' is not supported"),
        ("n.pnml", "grammar/ptnet", "grammar/symmetricnet", "coloured"),
        ("n.pnml", ">1<", ">-1<", "give a whole number from 0"),
    ],
)
def test_refusals_name_their_cause_and_line(cli, save, name, old, new, words):
    assert old in FILES[name]
    save(FILES[name].replace(old, new), name)
    outcome = cli("solve", name)
    assert outcome.status == 1
    assert words in outcome.err
    assert outcome.err.split(":")[1].isdigit()

"""Hand-written files in other tools' formats: what is read, and what is refused by name."""

import pytest
from net_files import DICE, FILES, ISO, NET, PIPE, PNPRO


def solved(cli, path, *more):
    return cli("solve", path, "--engine", "exact", "--json", *more).record


@pytest.mark.parametrize("name", ["n.net", "n.pnpro"])
@pytest.mark.parametrize(
    ("more", "cycle"), [([], 11 / 3), (["--set", "K=1", "--set", "speed=4"], 1 / 4)]
)
def test_parameters_are_read_and_can_be_set(cli, save, name, more, cycle):
    got = solved(cli, save(FILES[name].replace("\n", "\r\n"), name), *more)
    assert got["transitions"]["u"]["mean"] == pytest.approx(1 / cycle)


def test_a_dis_file_changes_the_distribution(cli, save):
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

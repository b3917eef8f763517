"""`solve` on a net file, and the options that price a run or hold it to a deadline."""

import math
from pathlib import Path

import pytest
from drawing import draw, vertex
from support import assert_covers, net_of, step

import tez2gspn
from tez2gspn import Measure

LOOP = net_of({"a": 1}, step("go", "a", "b", rate=1), step("back", "b", "a", rate=3))


@pytest.mark.parametrize(
    ("given", "engine"),
    [({}, "exact"), ({"threads": 1}, "exact"), ({"engine": "sim"}, "sim"), ({"seed": 1}, "sim"),
     ({"runs": 20_000}, "sim"), ({"precision": 0.01}, "sim")],
)  # fmt: skip
def test_a_small_foreign_net_is_solved_exactly_unless_a_simulation_is_asked_for(cli, given, engine):
    tez2gspn.write(LOOP, "loop.pnpro")
    flags = [word for name, value in given.items() for word in (f"--{name}", value)]
    record = cli("solve", "loop.pnpro", *flags, "--json").record
    result = tez2gspn.solve(tez2gspn.read("loop.pnpro"), **given)
    assert (result.engine, "states" in record) == (engine, engine == "exact")
    assert Measure(**record["places"]["a"]) == result.places["a"]
    assert_covers(result.places["a"], 0.75)


def test_one_of_several_nets_is_chosen_by_name(cli):
    tez2gspn.write(LOOP, "two.pnpro")
    text = Path("two.pnpro").read_text()
    first = text[text.index("<gspn") : text.index("</gspn>") + len("</gspn>")]
    second = first.replace('name="net"', 'name="crowded"').replace('marking="1"', 'marking="4"')
    Path("two.pnpro").write_text(text.replace(first, first + second))
    assert "--net" in cli("solve", "two.pnpro").err
    places = cli("solve", "two.pnpro", "--net", "crowded", "--json").record["places"]
    assert places["a"]["mean"] + places["b"]["mean"] == pytest.approx(4)
    assert cli("convert", "two.pnpro", "--net", "crowded").status == 0
    assert tez2gspn.read("two.pnml").places[0].tokens == 4
    assert tez2gspn.read("two.pnpro", net="net").places[0].tokens == 1


def test_a_run_gives_its_cost_and_its_chance_of_meeting_a_deadline(cli, save):
    own = {"respT": ["(expr=5, unit=s, source=req)"]}
    model = save(draw({"A": vertex(1, 10)}, scenario=own))
    for flags, seconds, met in ([], 5, False), (["--deadline", "0.5min"], 30, True):
        record = cli(model, *flags, "--price", 0.36, "--json").record
        deadline = record["deadline"]
        assert (deadline["seconds"], deadline["met"]) == (seconds, met)
        assert_covers(Measure(**deadline["probability"]), 1 - math.exp(-seconds / 10))
        assert_covers(Measure(**record["cost"]), 0.36 * 10 / 3600)

"""Each fault gives one message with its file, line, cause and remedy, and writes nothing."""

import pytest
from drawing import BC, OO, SG, apply, draw, fixed, vertex
from support import line_of

A, AB = {"A": vertex(2, 1)}, {"A": vertex(2, 1), "B": vertex(2, 1)}
FORK = '<node xmi:type="uml:ForkNode" xmi:id="f"/>'


def demand(text):
    return draw({"A": vertex(2, [text])}), "<hostDemand>"


def tagged(**tags):
    return draw({"A": vertex(2, 1) | tags}), "<Tez:TezVertex"


# name: ((model, text on the line that is blamed), what the message must say)
FAULTS = {
    "cycle": ((draw(A, {("A", "A"): SG}), "<edge"), "cycle through A"),
    "decision": (
        (draw(A, inside='<node xmi:type="uml:DecisionNode" xmi:id="d"/>'), "DecisionNode"),
        "no decision node",
    ),
    "bare action": (
        (draw(A, inside='<node xmi:type="uml:OpaqueAction" xmi:id="x"/>'), '"x"'),
        "has no TezVertex",
    ),
    "unequal": (
        (draw({**A, "B": vertex(3, 1)}, {("A", "B"): OO}), "<edge"),
        "a TezEdge with no tag is one-to-one",
    ),
    "two edges": (
        (draw(AB, {("A", "f"): SG, ("f", "B"): BC}, inside=FORK), '"e1"'),
        "a different edge",
    ),
    "movement": ((draw(AB, {("A", "B"): {"dataMovement": "x"}}), "<Tez:TezEdge"), "use OneToOne"),
    "dangling flow": ((draw(A, {("A", "gone"): None}), "<edge"), "'gone' is not in the file"),
    "too many cores": (
        (draw({"A": vertex(1, 1, vCores=5)}), "<node"),
        "needs 5 cores, and its host cluster has 4",
    ),
    "too much memory": (
        (draw(A, hosts={"h": {"memSize": 512}}), "<node"),
        "needs 1024 MB, and its host h has 512",
    ),
    "which host": ((draw(A, hosts={"east": {}, "west": {}}), "<node"), "any of east, west"),
    "no cores": ((draw(A, hosts=0), "<GQAM"), "give at least 1"),
    "no time": ((draw({"A": vertex(2, 0)}), "Activity"), "takes no time"),
    "no parallelism": ((draw({"A": {"hostDemand": 1}}), "<node"), "has no parallelism"),
    "unit": (demand("(expr=3,unit=MB)"), "'MB' is not a unit of time"),
    "negative": (demand("(expr=2-3,unit=s)"), "cannot be negative"),
    "missing value": (demand("$t"), "$t has no value"),
    "no dollar": (demand("t"), "written $t"),
    "syntax": (demand("(expr=3,,unit=s)"), "at column 9"),
    "glued unit": (demand("5ms"), "unit=ms"),
    "by zero": (demand("1/(2-2)"), "divides by zero"),
    "law": (demand("poisson(3)"), "not a supported distribution"),
    "arity": (demand("uniform(3)"), "uniform(min, max)"),
    "backwards": (demand("uniform(3, 1)"), "minimum is above"),
    "fixed law": (demand(fixed("exp(3)")), "not statQ=determ"),
    "only variance": (demand("(expr=1,statQ=variance)"), "no mean"),
    "two means": ((draw({"A": vertex(2, ["1", "22"])}), ">22<"), "already a time"),
    "fraction of a task": (tagged(parallelism="5/2"), "2.5 is not a whole number"),
    "two spellings": (tagged(vCores=1, virtualCores=2), "contradicts"),
    "rep": (tagged(rep=2), "rep would change the result"),
    "execTime": (tagged(execTime="(expr=2,unit=s)"), "execTime would change the result"),
    "step": (
        (draw(A, applied=apply("GQAM:GaStep", "v0", {"prob": 0.5})), "GaStep"),
        "prob would change",
    ),
    "fractions": (
        (
            draw(
                {**A, "B": vertex(1, 1, minSrcFraction=0.9, maxSrcFraction=0.5)}, {("A", "B"): SG}
            ),
            "0.9",
        ),
        "from 0.9 to 0.5",
    ),
    "circular": (
        (draw({"A": vertex("$a", 1)}, context=["$a=$b", "$b=$a"]), "$a=$b"),
        "through itself",
    ),
    "periodic": ((draw(A, workload="periodic=(period=3)"), "pattern"), "only closed and open"),
    "fixed think": ((draw(A, workload=f"closed(2, {fixed(3)})"), "pattern"), "are exponential"),
    "same id": (
        (
            draw(A, inside='<node xmi:type="uml:InitialNode" xmi:id="e"/>\n' * 2),
            'InitialNode" xmi:id="e"/>\n</',
        ),
        "already used",
    ),
    "malformed": ((draw(A).replace("</uml:Model>", "</uml:Modl>"), "Modl"), "malformed XML"),
    "empty": (("", ""), "the file is empty"),
    "not uml": (("<html/>", "html"), "holds no UML model"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_one_clear_message(cli, save, tmp_path, name):
    (text, blamed), words = FAULTS[name]
    save(text)
    outcome = cli("model.uml")
    (message,) = [line for line in outcome.err.splitlines() if line.startswith("model.uml")]
    assert message.startswith(f"model.uml:{line_of(text, blamed)}: ")
    assert words in message
    assert "; " in message
    assert (outcome.status, outcome.out) == (1, "")
    assert [path.name for path in tmp_path.iterdir()] == ["model.uml"]


def test_check_gives_every_problem_at_once(cli, save):
    vertices = {
        "A": vertex(2, "(expr=1,unit=kg)"),
        "B": vertex(3, "$t"),
        "C": vertex(1, 1, vCores=9),
    }
    outcome = cli("check", save(draw(vertices, {("A", "B"): OO})))
    assert outcome.status == 1
    for words in ("'kg' is not a unit", "$t has no value", "needs 9 cores", "joins 2 tasks to 3"):
        assert words in outcome.err


def test_tags_that_change_nothing_are_not_refused(cli, save):
    text = draw(
        {"A": vertex(2, 1, rep="1.0", prob="(value=1)", blockT="(expr=0,unit=s)", operation="sum")}
    )
    assert cli("check", save(text), "--json").record["warnings"] == []

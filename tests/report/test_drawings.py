"""The drawings of nets: Graphviz's file, and the layout of a subnet."""

import json
import re
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
from support import SAMPLES

import tez2gspn
from tez2gspn.formats import dot, iso
from tez2gspn.report import wording
from tez2gspn.report.html.untangling import untangle


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_dot_has_every_arc_but_none_leaves_the_hosts_frame():
    net = tez2gspn.transform(tez2gspn.load(SAMPLES / "hive-join.uml"))
    done = subprocess.run(["dot", "-Tdot_json"], input=dot.write(net), capture_output=True)
    graph = json.loads(done.stdout)
    names, drawn = [node["name"] for node in graph["objects"]], []
    hosts = {place.id for place in net.places if place.trace.pattern == "P7"}
    for edge in graph["edges"]:
        ends = names[edge["tail"]], names[edge["head"]]
        assert hosts.isdisjoint(ends)
        tail, head = (end.partition(".at.")[0] for end in ends)
        weight = int(edge.get("label") or 1)
        drawn += [(tail, head, weight), *[(head, tail, weight)] * (edge.get("dir") == "both")]
    assert sorted(drawn) == sorted(arc[:3] for t in net.transitions for arc in iso.arcs(t))


def test_a_scrambled_chain_comes_out_with_short_arcs_and_no_two_nodes_in_a_cell():
    cells = (0, 0), (8, 3), (1, 3), (7, 0), (0, 2), (6, 1)
    found = untangle(cells, tuple((n, n + 1, 4) for n in range(5)), 40)
    assert all(one != other for one, other in combinations(found, 2))
    assert [x for x, _ in found] == list(range(6))
    assert len({y for _, y in found}) <= 2


def test_each_pattern_has_a_colour_of_its_own():
    """A place with none is not drawn at all."""
    style = (Path(wording.__file__).parent / "html" / "templates" / "net.css").read_text()
    colours = dict(re.findall(r"\.(P\d+) \{ --pattern: (#\w+)", style))
    assert colours.keys() == wording.PATTERN_NAMES.keys()
    assert len(set(colours.values())) == len(colours)

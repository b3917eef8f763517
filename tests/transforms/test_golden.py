"""Each pattern's subnet as text. To write them anew, run this file with PYTHONPATH=docs."""

from pathlib import Path

import draw
import pytest

from tez2gspn.metamodels.distributions import describe
from tez2gspn.metamodels.net import Place

GOLDEN = Path(__file__).with_name("golden")


def dump(net, nodes):
    def arcs(sign, weights):
        return [f"    {sign} {f'{n} ' * (n != 1)}{place}" for place, n in sorted(weights.items())]

    lines = []
    for node in nodes:
        if isinstance(node, Place):
            lines.append(f"({node.id}) {node.tokens}")
            continue
        timed = (
            node.delay and f"[{node.id}] {describe(node.delay)}, servers {node.servers or 'inf'}"
        )
        lines.append(timed or f"|{node.id}| priority {node.priority}, weight {node.weight:g}")
        lines += (
            arcs("takes", node.takes) + arcs("puts", node.puts) + arcs("unless", node.inhibitors)
        )
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def examples():
    return draw.examples()


@pytest.mark.parametrize("pattern", [f"P{number}" for number in range(1, 26)])
def test_a_pattern_builds_its_golden_subnet(examples, pattern):
    assert dump(*examples[pattern]) == (GOLDEN / f"{pattern}.txt").read_text()


if __name__ == "__main__":
    for pattern, example in draw.examples().items():
        (GOLDEN / f"{pattern}.txt").write_text(dump(*example))

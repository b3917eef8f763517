"""Paths, small nets and assertions that many tests use."""

from pathlib import Path

import pytest

from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Net, Place, Transition

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
NETS = ROOT / "tests" / "formats" / "nets"
SAMPLES = ROOT / "samples"


def shared(name):
    """A file of other people's that the repository may not hold."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent: it is other people's, and not in the repository")
    return path


def assert_covers(measure, truth, widths=2.0):
    """Two half-widths are about four standard errors."""
    assert abs(measure.mean - truth) <= widths * measure.half_width + 1e-9 * abs(truth) + 1e-12


def net_of(marking, *transitions):
    arcs = (p for t in transitions for p in (*t.takes, *t.puts, *t.inhibitors))
    places = dict.fromkeys([*marking, *arcs])
    return Net("net", tuple(Place(p, p, marking.get(p, 0)) for p in places), transitions)


def step(name, takes="", puts="", unless="", delay=None, rate=None, **more):
    """Arcs are place names, repeated for a weight: "a a b"."""

    def arcs(text):
        return {place: text.split().count(place) for place in text.split()}

    delay = Exponential(1 / rate) if rate else delay
    return Transition(
        name, name, delay, takes=arcs(takes), puts=arcs(puts), inhibitors=arcs(unless), **more
    )


def line_of(text, needle):
    return text[: text.index(needle)].count("\n") + 1


def random_net(rng):
    """Tokens are conserved, and immediate transitions only move them to higher places."""
    places = [f"p{n}" for n in range(5)]
    steps = [
        step(f"r{n}", p, places[n - 1], rate=rng.uniform(0.5, 2), servers=rng.choice([1, 2, 0]))
        for n, p in enumerate(places)
    ]
    for n in range(6):
        low, high = sorted(rng.sample(places, 2))
        count = rng.choice([1, 2, 2])
        unless = " ".join([rng.choice(places)] * rng.choice([0, 2, 3]))
        timing = rng.choice(
            [{"rate": 1}, *({"priority": p, "weight": rng.randint(1, 4)} for p in (1, 1, 2))]
        )
        steps.append(step(f"t{n}", f"{low} " * count, f"{high} " * count, unless, **timing))
    return net_of({"p0": 3, "p3": 2}, *steps)
